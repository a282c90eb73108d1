"""The doctor's report."""

from collections.abc import Iterator

from msgspec.structs import asdict

from hsdisctl.jdk.model import Jdk
from hsdisctl.native.loader.results import Library, LoadState
from hsdisctl.plugin.doctor.findings import AttemptOutcome, DoctorReport, Finding
from hsdisctl.render.jdks import jdk_json
from hsdisctl.render.text import Line, Style

_OUTCOME_STYLES: dict[AttemptOutcome, Style] = {
    AttemptOutcome.LOADED: "good",
    AttemptOutcome.ABSENT: "dim",
    AttemptOutcome.FAILED: "bad",
}


def report_lines(report: DoctorReport) -> Iterator[Line]:
    yield _verdict(report)
    yield [(str(report.subject), "bold")]
    if report.is_own_plugin:
        yield ["The plugin is hsdisctl's own."]
    for finding in report.findings:
        yield []
        yield from _finding(finding)
    if report.attempts:
        yield []
    for attempt in report.attempts:
        yield [f"Trying to load: {attempt.path}"]
        detail = f": {attempt.detail}" if attempt.detail not in ("", "does not exist") else ""
        yield [(f"  {attempt.outcome}", _OUTCOME_STYLES[attempt.outcome]), (detail, "dim")]
    for tree in report.trees:
        yield []
        yield [
            (str(tree.path), "bold"),
            " needs" if tree.dependencies else " needs no other library",
        ]
        yield from _tree(tree)
    if report.notes:
        yield []
    for note in report.notes:
        yield [(note, "dim")]


def report_json(report: DoctorReport) -> dict[str, object]:
    subject = report.subject
    return {
        "ok": report.ok,
        "jdk": jdk_json(subject) if isinstance(subject, Jdk) else None,
        "loaded": report.loaded,
        "own_plugin": report.is_own_plugin,
        "attempts": [asdict(attempt) for attempt in report.attempts],
        "findings": [_finding_json(finding) for finding in report.findings],
        "imports": [_library_json(*entry) for tree in report.trees for entry in tree.walk()],
        "ran": report.instructions is not None,
        "instructions": report.instructions,
        "notes": report.notes,
    }


def _tree(root: Library) -> Iterator[Line]:
    shown = set()
    for depth, library in root.walk():
        if depth and (library.name not in shown or library.state is LoadState.FOUND):
            shown.add(library.name)
            delayed = " (at first use)" if library.delayed else ""
            yield ["  " * depth, f"{library.name}{delayed} ", _whereabouts(library)]


def _whereabouts(library: Library) -> tuple[str, Style]:
    match library.state:
        case LoadState.FOUND:
            return f"=> {library.path} ({library.candidates[-1].place.rule})", "dim"
        case LoadState.ALREADY_LOADED:
            return "(already loaded)", "dim"
        case LoadState.ASSUMED:
            return "(assumed: part of the system)", "dim"
        case LoadState.FAILED:
            return "=> not found", "bad"


def _finding(finding: Finding) -> Iterator[Line]:
    style: Style = "bad" if finding.severity == "error" else "warning"
    yield [(f"{finding.severity} [{finding.id}]: ", style), (finding.message, "bold")]
    for line in finding.evidence:
        yield [f"  {line}"]
    yield ["  fix:  ", (finding.fix, "command")]
    more = f"hsdisctl explain {finding.id}" if finding.link.startswith("file:") else finding.link
    if more != finding.fix:
        yield ["  more: ", (more, "dim")]


def _verdict(report: DoctorReport) -> Line:
    if not report.ok:
        return [(f"Not ok: {report.findings[0].id}.", "bad")]
    proof = f"going by the files alone, {report.loaded} will load"
    if report.instructions:
        proof = f"the JVM printed {report.instructions} instructions with {report.loaded}"
    return [("ok: ", "good"), proof]


def _finding_json(finding: Finding) -> dict[str, object]:
    keys = ("id", "severity", "message", "evidence", "fix", "link")
    return {key: getattr(finding, key) for key in keys}


def _library_json(depth: int, library: Library) -> dict[str, object]:
    candidates = [
        {"path": c.place.text, "rule": c.place.rule, "outcome": c.outcome, "reason": c.reason}
        for c in library.candidates
    ]
    return {
        "depth": depth,
        "name": library.name,
        "state": library.state,
        "path": library.path,
        "delayed": library.delayed,
        "candidates": candidates,
    }
