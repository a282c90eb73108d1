"""The doctor's report."""

from msgspec.structs import asdict

from hsdisctl.cli.output import say
from hsdisctl.jdk.model import Jdk
from hsdisctl.native.loader import Library, LoadState
from hsdisctl.plugin.doctor.findings import Finding
from hsdisctl.plugin.doctor.report import AttemptResult, DoctorReport
from hsdisctl.render.jdks import jdk_json
from hsdisctl.render.text import Style

_RESULT_STYLES: dict[AttemptResult, Style] = {
    AttemptResult.LOADED: "good",
    AttemptResult.ABSENT: "dim",
    AttemptResult.FAILED: "bad",
}


def show_report(report: DoctorReport) -> None:
    say((str(report.subject), "bold"))
    if report.attempts:
        say()
    for attempt in report.attempts:
        say(f"Trying to load: {attempt.path}")
        detail = f": {attempt.detail}" if attempt.detail not in ("", "does not exist") else ""
        say((f"  {attempt.outcome}", _RESULT_STYLES[attempt.outcome]), (detail, "dim"))
    for tree in report.trees:
        say()
        say((str(tree.path), "bold"), " needs" if tree.dependencies else " needs no other library")
        _show_tree(tree)
    for finding in report.findings:
        say()
        _show_finding(finding)
    say()
    for note in report.notes:
        say((note, "dim"))
    _show_verdict(report)


def report_json(report: DoctorReport) -> dict[str, object]:
    subject = report.subject
    return {
        "ok": report.ok,
        "jdk": jdk_json(subject) if isinstance(subject, Jdk) else None,
        "loaded": report.loaded,
        "attempts": [asdict(attempt) for attempt in report.attempts],
        "findings": [_finding_json(finding) for finding in report.findings],
        "imports": [_library_json(*entry) for tree in report.trees for entry in tree.walk()],
        "ran": report.instructions is not None,
        "instructions": report.instructions,
        "notes": report.notes,
    }


def _show_tree(root: Library) -> None:
    shown = set()
    for depth, library in root.walk():
        if depth and (library.name not in shown or library.state is LoadState.FOUND):
            shown.add(library.name)
            delayed = " (at first use)" if library.delayed else ""
            say("  " * depth, f"{library.name}{delayed} ", _whereabouts(library))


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


def _show_finding(finding: Finding) -> None:
    style: Style = "bad" if finding.severity == "error" else "warning"
    say((f"{finding.severity} [{finding.id}]: ", style), (finding.message, "bold"))
    for line in finding.evidence:
        say(f"  {line}")
    say("  fix:  ", (finding.fix, "command"))
    say("  more: ", (finding.link, "dim"))


def _show_verdict(report: DoctorReport) -> None:
    if not report.ok:
        say((f"Not ok: {report.findings[0].id}.", "bad"))
    elif report.instructions:
        say(
            ("ok: ", "good"),
            f"the JVM printed {report.instructions} instructions with {report.loaded}",
        )
    else:
        say(("ok: ", "good"), f"going by the files alone, {report.loaded} will load")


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
