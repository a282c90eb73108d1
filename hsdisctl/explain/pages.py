"""The troubleshooting wiki: one page for each of the doctor's findings."""

import os
from pathlib import Path

from hsdisctl import paths


def page_ids() -> list[str]:
    return sorted(page.stem for page in _folder().glob("*.md") if page.stem != "README")


def page_path(finding_id: str) -> Path:
    return _folder() / f"{finding_id}.md"


def page_link(finding_id: str) -> str:
    """The installed page, unless HSDISCTL_DOCS_URL says where docs/ is published."""
    if base := os.environ.get("HSDISCTL_DOCS_URL"):
        return f"{base.rstrip('/')}/troubleshooting/{finding_id}.md"
    return page_path(finding_id).as_uri()


def _folder() -> Path:
    return paths.shipped("docs/troubleshooting")
