"""Many crash reports, grouped by their cause and the place where they happened."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from hsdisctl.errors import InputError
from hsdisctl.explain.crash.cause import Cause, cause_of
from hsdisctl.explain.crash.finding import name_of
from hsdisctl.explain.crash.stack import responsible
from hsdisctl.listing import Crash, reader, source
from hsdisctl.listing.hotspot.blocks import Options
from hsdisctl.model.java import names


class CrashGroup(Struct):
    cause: Cause
    """That of its first report."""
    place: str | None
    members: list[int]
    """Each report's position among all of them."""


class CrashGroups(Struct):
    count: int = 0
    _groups: dict[tuple[str, str | None], CrashGroup] = {}

    def add(self, crash: Crash) -> bool:
        """Whether it is the first of its group."""
        cause, place = cause_of(crash), _place(crash)
        group = self._groups.setdefault((cause.id, place), CrashGroup(cause, place, []))
        group.members.append(self.count)
        self.count += 1
        return len(group.members) == 1

    def commonest_first(self) -> list[CrashGroup]:
        return sorted(self._groups.values(), key=lambda group: -len(group.members))


class Fleet(Struct):
    """The crash reports in several files."""

    crashes: list[Crash] = []
    files: list[Path] = []
    """The file of each crash."""
    problems: dict[Path, str] = {}
    """Why a file gave no report, or may not have given all."""


def grouped(crashes: Iterable[Crash]) -> list[CrashGroup]:
    groups = CrashGroups()
    for crash in crashes:
        groups.add(crash)
    return groups.commonest_first()


def read_fleet(paths: Sequence[Path], arch: str | None, options: Options) -> Fleet:
    """A folder stands for all the files in and below it."""
    fleet = Fleet()
    for file in (file for path in paths for file in _files(path)):
        count = len(fleet.crashes)
        try:
            for crash in _crashes_in(file, arch, options):
                fleet.crashes.append(crash)
                fleet.files.append(file)
        except InputError as error:
            if not file.exists():
                raise
            fleet.problems[file] = error.message
        if len(fleet.crashes) == count:
            fleet.problems.setdefault(file, "No crash report was found in it.")
    if not fleet.crashes:
        raise InputError(
            "No crash report was found in those files.",
            "Several files or a folder are searched only for crashes. Give any other log alone.",
            tuple(f"{file}: {why}" for file, why in fleet.problems.items())[:10],
        )
    return fleet


def _files(path: Path) -> list[Path]:
    return sorted(each for each in path.rglob("*") if each.is_file()) if path.is_dir() else [path]


def _crashes_in(file: Path, arch: str | None, options: Options) -> Iterator[Crash]:
    with source.open_argument(file) as stream:
        for page in reader.read_pages(stream, arch):
            first = next(reader.read_page(page, options), None) if page.is_crash else None
            if isinstance(first, Crash) and not first.report.is_empty:
                yield first


def _place(crash: Crash) -> str | None:
    """Without the addresses and compile ids, which differ from one run to the next."""
    report = crash.report
    if report.stop and report.stop.place:
        return re.split(r"[/\\]", report.stop.place)[-1]
    frame = responsible(report) or report.frame
    if not frame:
        return None
    if frame.method:
        return str(names.stable(frame.method))
    if frame.library and frame.symbol:
        return f"{frame.library} {frame.symbol.partition('(')[0]}"
    offset = re.search(r"\+0x\w+(?=\])", frame.text)
    return name_of(frame) + (offset[0] if offset else "")
