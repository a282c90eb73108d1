"""recipes/manifest.toml: everything that depends on a JDK's version."""

import re
from functools import cache
from itertools import accumulate
from typing import Any, Literal

from hsdisctl import data, paths
from hsdisctl.errors import InputError

Version = tuple[int, ...]
"""Major first, in today's numbering: 1.8.0_472 is (8, 0, 472)."""


class ManifestRow(data.Record, frozen=True):
    since: str
    evidence: Literal["run", "source", "inferred"]
    vm_folders: tuple[str, ...]
    search_order: tuple[str, ...]
    entry_points: tuple[str, ...]
    logs_attempts: bool
    failure_message: str
    emits_apx: bool
    runs_source_files: bool
    waits_per_method: bool
    reads_directives: bool
    has_blackholes: bool
    build_system: Literal["makefile", "configure"]
    builds: tuple[str, ...]
    boot_jdks: tuple[int, ...]
    sources: dict[str, str]

    @property
    def first(self) -> Version:
        return tuple(int(part) for part in self.since.split("."))

    @property
    def major(self) -> int:
        return self.first[0]


def parse_version(text: str) -> Version | None:
    """Reads 21, 17.0.9+9, 1.8.0_472-b08 and 8u472."""
    match = re.match(r"(?:1\.(?=\d))?(\d{1,3}(?:[._]\d{1,4})*)", text.replace("u", ".0.", 1))
    return tuple(int(part) for part in re.split(r"[._]", match[1])) if match else None


@cache
def rows() -> tuple[ManifestRow, ...]:
    return data.load(paths.shipped("recipes/manifest.toml"), tuple[ManifestRow, ...], _inherit)


def row_for(version: Version | None) -> ManifestRow:
    """A bare major means its latest update. An unknown or newer version gets the newest row."""
    if version is None:
        return rows()[-1]
    earlier = [row for row in rows() if row.first[: len(version)] <= version]
    if not earlier:
        raise InputError(
            f"JDK {version[0]} is older than the oldest that hsdisctl knows.",
            f"Use JDK {rows()[0].since} or later. `hsdisctl decode` reads older crash reports.",
        )
    return earlier[-1]


def caveat(version: Version | None) -> str | None:
    """What to tell the user when `row_for` had to guess."""
    newest = rows()[-1].major
    if version is None:
        return f"This JDK does not state its version, so the rules of JDK {newest} are used."
    if version[0] > newest:
        return f"JDK {version[0]} is newer than the manifest: the rules of JDK {newest} are used."
    return None


def _inherit(raw: dict[str, Any]) -> list[dict[str, Any]]:
    def next_row(previous: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in previous.items() if key != "evidence"} | changes

    return list(accumulate(raw.get("jdks", []), next_row))
