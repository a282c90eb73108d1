"""`python -m tests.docs.generate` rewrites the generated parts of the manual."""

import re
from pathlib import Path

from tests.docs import tables

ROOT = Path(__file__).parents[2]
_SECTION = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def pages():
    return [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def regenerated(text):
    return _SECTION.sub(lambda m: f"{m[1]}{getattr(tables, m[2])().rstrip()}\n{m[3]}", text)


if __name__ == "__main__":
    for page in pages():
        page.write_text(regenerated(page.read_text("utf-8")), "utf-8")
