"""Findings from the loader model's account of one load."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from hsdisctl.files import is_link
from hsdisctl.jdk import manifest
from hsdisctl.native.loader.results import Load, LoadEffect, LoadFailure, LoadProblem
from hsdisctl.patterns import regex
from hsdisctl.plugin.doctor.findings import (
    Finding,
    FindingId,
    Fixes,
    Installation,
    Severity,
    copy_command,
)
from hsdisctl.plugin.doctor.placement import files_in, nearby_folders

_VERSIONED = regex(r"(.+?)(?:\.so\.(\d+)|\.(\d+)\.dylib)")


def load_findings(load: Load, fixes: Fixes, severity: Severity) -> Iterator[Finding]:
    """`severity` is that of a problem that stops this load, or may stop the JVM."""
    for problem in load.problems:
        level = "warning" if problem.effect is LoadEffect.WARNING else severity
        if problem.cause is LoadFailure.ABSENT:
            yield from _broken_links(problem, fixes, level)
        elif problem.cause is LoadFailure.MISSING_DEPENDENCY:
            yield _missing_dependency(problem, load, fixes, level)
        else:
            clear = ["xattr", "-d", "com.apple.quarantine", str(problem.path)]
            by_hand = clear if problem.cause is LoadFailure.QUARANTINED else None
            finding_id, evidence = _finding_id(problem.cause), _evidence(problem)
            yield fixes.finding(finding_id, level, problem.message, evidence, by_hand=by_hand)
    yield from _mismatched_dependencies(load, fixes)


def missing_entry_point(load: Load, fixes: Fixes, row: manifest.ManifestRow) -> Finding:
    path = load.library.path
    served = [each.major for each in rows_served(load)]
    evidence = [f"file: {path}"]
    if served:
        evidence.append(f"It has only the old entry point, for JDK {served[0]} to {served[-1]}.")
    message = (
        f"{path.name if path else 'The library'} loads but does not export "
        f"{row.entry_points[0]}, and HotSpot looks no further."
    )
    return fixes.finding(FindingId.MISSING_ENTRY_POINT, "error", message, evidence)


def rows_served(load: Load) -> list[manifest.ManifestRow]:
    return [row for row in manifest.rows() if any(map(load.provides, row.entry_points))]


def _finding_id(cause: LoadFailure) -> FindingId:
    return FindingId.MISSING_SYMBOL if cause is LoadFailure.MISSING_VERSION else FindingId(cause)


def _evidence(problem: LoadProblem) -> list[str]:
    lines = [f"file: {problem.path}"] if problem.path else []
    if problem.needed_by:
        lines.append(f"needed by: {problem.needed_by}")
        for each in problem.candidates:
            lines.append(f"searched: {each.place.text} ({each.place.rule}) {each.reason}".rstrip())
    if problem.effect is LoadEffect.FIRST_CALL:
        lines.append("The library loads, and the JVM dies when it first needs what is missing.")
    return lines


def _broken_links(problem: LoadProblem, fixes: Fixes, severity: Severity) -> Iterator[Finding]:
    for path in (candidate.place.path for candidate in problem.candidates):
        if path and is_link(path):
            message = f"{path.name} is a broken link to {path.readlink()}."
            yield fixes.finding(FindingId.NOT_A_LIBRARY, severity, message, [f"file: {path}"])


def _missing_dependency(
    problem: LoadProblem, load: Load, fixes: Fixes, severity: Severity
) -> Finding:
    plugin, jdk = load.library.path, fixes.jdk
    name = problem.name.rpartition("/")[2]
    evidence = _evidence(problem)
    if problem.supplier:
        evidence.append(f"{name} comes from {problem.supplier}.")
    beside = [path.parent for path in (plugin, problem.needed_by) if path]
    folders = [*beside, *(nearby_folders(jdk) if jdk else ())]
    searched = [each.place.path.parent for each in problem.candidates if each.place.path]
    evidence += _other_versions(name, [*folders, *searched])

    installation, by_hand = Installation(), None
    copy = next(files_in(folders, name.lower().__eq__), None)
    destination = _destination(problem, jdk.dependency_folder) if jdk else None
    if copy:
        evidence.append(f"It lies nearby, at {copy}, where the loader does not look.")
    if destination:
        evidence.append(f"{name} has to go in {destination.parent}.")
    if copy and destination and jdk and plugin:
        by_hand = copy_command(copy, destination)
        # `install --from` takes along what lies beside the plugin, to the dependency folder.
        travels = copy.parent == plugin.parent and plugin.is_relative_to(jdk.home)
        if travels and destination.parent.resolve() == jdk.dependency_folder:
            installation = Installation(file=plugin)
    return fixes.finding(
        FindingId.MISSING_DEPENDENCY,
        severity,
        problem.message,
        evidence,
        installation=installation,
        by_hand=by_hand,
    )


def _destination(problem: LoadProblem, preferred: Path) -> Path | None:
    """Where to put the missing library. It must be a place that the loader tried."""
    paths = [each.place.path for each in problem.candidates if not each.place.is_system]
    tried = [path for path in paths if path]
    return next((path for path in tried if path.parent.resolve() == preferred), None) or next(
        (path for path in tried if path.parent.is_dir()), None
    )


def _other_versions(name: str, folders: Sequence[Path]) -> list[str]:
    if not (wanted := _VERSIONED.match(name.lower())):
        return []

    def is_another(other: str) -> bool:
        found = _VERSIONED.fullmatch(other)
        return bool(found and found[1] == wanted[1] and found.groups() != wanted.groups())

    if other := next(files_in(folders, is_another), None):
        return [f"{other} is another major version: a link to it may load, and print garbage."]
    return []


def _mismatched_dependencies(load: Load, fixes: Fixes) -> Iterator[Finding]:
    for depth, library in load.library.walk():
        soname = library.binary.soname if library.binary and depth else None
        asked, actual = (_VERSIONED.match(Path(each or "").name) for each in (library.name, soname))
        if asked and actual and asked[1] == actual[1] and asked.groups() != actual.groups():
            yield fixes.finding(
                FindingId.MISMATCHED_DEPENDENCY,
                "error" if load.succeeds else "warning",
                f"The plugin was built for {library.name}, but that file is really {soname}.",
                [f"file: {library.path}"],
            )
