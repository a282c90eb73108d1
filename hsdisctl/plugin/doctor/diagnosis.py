"""Examines a JDK, from its files and by asking its JVM, or one library file by itself."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hsdisctl.jdk import manifest
from hsdisctl.jdk.model import Jdk
from hsdisctl.native.binary import NotABinaryError, read_binary
from hsdisctl.native.loader.machine import Machine
from hsdisctl.native.loader.process import SimulatedProcess
from hsdisctl.native.loader.results import LoadEffect, LoadFailure
from hsdisctl.plugin.doctor import behaviour, placement
from hsdisctl.plugin.doctor.case import Case
from hsdisctl.plugin.doctor.findings import (
    AttemptOutcome,
    AttemptReport,
    DoctorReport,
    Finding,
    FindingId,
    Fixes,
    Severity,
    copy_command,
    ranked,
)
from hsdisctl.plugin.doctor.load_problems import load_findings, missing_entry_point, rows_served
from hsdisctl.plugin.probe.observation import ProbeEnding, ProbeResult, observe
from hsdisctl.plugin.probe.prediction import Attempt, Prediction, predict
from hsdisctl.target import host


def diagnose(jdk: Jdk, *, run: bool = True, sysroot: Path | None = None) -> DoctorReport:
    if unsupported := jdk.unsupported:
        message = f"This JDK's VM is {jdk.vm}, which {unsupported.reason}."
        return DoctorReport(jdk, (_unfixable(FindingId(unsupported.page), "error", message),))
    try:
        prediction, seen = _predict_and_observe(jdk, run and sysroot is None, sysroot)
    except NotABinaryError as error:
        return DoctorReport(jdk, (_unfixable(FindingId.BROKEN_JDK, "error", error.message),))

    ran = seen is not None and seen.ending is not ProbeEnding.CANNOT_RUN
    case = Case(prediction, seen if ran else None)
    findings = [finding for check in _CHECKS for finding in _guarded(check, case)]
    if seen and not ran and jdk.target == host() and jdk.java.exists():
        message = f"This JDK does not start: {seen.reason}."
        findings.insert(0, _unfixable(FindingId.BROKEN_JDK, "error", message))
    files = {each.load.library.path: each.load.library for each in prediction.attempts}
    return DoctorReport(
        subject=jdk,
        findings=ranked(findings),
        attempts=_attempts(case),
        loaded=_loaded(case),
        trees=tuple(library for path, library in files.items() if path),
        instructions=seen.printed.instructions if seen and seen.printed else None,
        notes=tuple(_notes(case, seen)),
    )


def diagnose_library(path: Path, sysroot: Path | None = None) -> DoctorReport:
    try:
        library = read_binary(path, host().cpu)
    except NotABinaryError as error:
        finding = Fixes(host(), None).finding(FindingId.NOT_A_LIBRARY, "error", error.message)
        return DoctorReport(path, (finding,))

    fixes = Fixes(library.target, None)
    load = SimulatedProcess.alone(Machine.for_binary(library, sysroot), library).load(path)
    findings = list(load_findings(load, fixes, "error"))
    notes = [f"It is built for {library.target}."]
    served = rows_served(load)
    if served:
        notes.append(f"Its entry points serve JDK {served[0].major} to {served[-1].major}.")
    if load.library.path and manifest.rows()[-1] not in served:
        findings.append(missing_entry_point(load, fixes, manifest.rows()[-1]))
    if served and path.name != (name := library.target.plugin_name):
        message = f"HotSpot will look for it under the name {name}."
        rename = copy_command(path, path.with_name(name))
        findings.append(fixes.finding(FindingId.WRONG_NAME, "warning", message, by_hand=rename))
    return DoctorReport(
        subject=path,
        findings=ranked(findings),
        loaded=path if load.succeeds else None,
        trees=(load.library,) if load.library.path else (),
        notes=tuple(notes),
    )


def _predict_and_observe(
    jdk: Jdk, run: bool, sysroot: Path | None
) -> tuple[Prediction, ProbeResult | None]:
    if not run:
        return predict(jdk, sysroot), None

    with ThreadPoolExecutor(1) as pool:  # the files are read while the JVM runs
        prediction = pool.submit(predict, jdk)
        seen = observe(jdk)
        return prediction.result(), seen


def _loading(case: Case) -> Iterator[Finding]:
    prediction, seen = case.prediction, case.observation
    loaded = prediction.loaded
    if loaded and not case.works and not prediction.works:
        yield missing_entry_point(loaded, case.fixes, case.jdk.row)
    for attempt in prediction.attempts:
        # A library that loads with a symbol unbound is harmless only once the JVM has shown it.
        harmless = (seen and seen.prints_assembly) if attempt.load is loaded else case.works
        yield from load_findings(attempt.load, case.fixes, "warning" if harmless else "error")


def _startup(case: Case) -> Iterator[Finding]:
    if case.observation is None:
        for problem in case.prediction.process.startup_problems:
            if problem.effect is LoadEffect.STOPS_LOAD:
                message = f"java itself may not start: {problem.message}"
                yield _unfixable(FindingId.BROKEN_JDK, "warning", message)


_CHECKS: tuple[Callable[[Case], Iterator[Finding]], ...] = (
    _loading,
    behaviour.crash,
    placement.hidden_plugins,
    placement.missing_plugin,
    behaviour.listing_faults,
    behaviour.unreadable_apx,
    behaviour.disagreement,
    _startup,
)


def _guarded(check: Callable[[Case], Iterator[Finding]], case: Case) -> Iterator[Finding]:
    try:
        yield from check(case)
    except Exception as error:  # whatever stops one check, the others still have something to say
        name = check.__name__.strip("_").replace("_", " ")
        message = f"The check for {name} could not finish: {error}"
        yield _unfixable(FindingId.CHECK_FAILED, "warning" if case.works else "error", message)


def _unfixable(finding_id: FindingId, severity: Severity, message: str) -> Finding:
    """No installation would help, so its page stands for the fix."""
    return Finding(finding_id, severity, message, f"hsdisctl explain {finding_id}")


def _attempts(case: Case) -> tuple[AttemptReport, ...]:
    if not (seen := case.other_search):
        return tuple(_predicted(case, attempt) for attempt in case.prediction.attempts)
    return tuple(
        AttemptReport(
            each.request,
            AttemptOutcome.FAILED if each.error else AttemptOutcome.LOADED,
            each.error or "",
        )
        for each in seen.attempts
    )


def _predicted(case: Case, attempt: Attempt) -> AttemptReport:
    load, request = attempt.load, str(attempt.request)
    if load.succeeds:
        taken = load.library.candidates[-1].place if load.library.candidates else None
        details = [f"{taken.text} ({taken.rule})"] if taken and taken.text != request else []
        details += [] if case.prediction.is_usable(load) else ["it has no entry point"]
        return AttemptReport(request, AttemptOutcome.LOADED, "; ".join(details))
    problem = load.problems[0]
    if problem.cause is not LoadFailure.ABSENT:
        return AttemptReport(request, AttemptOutcome.FAILED, problem.message)
    if attempt.request.is_absolute():
        return AttemptReport(request, AttemptOutcome.ABSENT, problem.candidates[-1].reason)
    rules = dict.fromkeys(candidate.place.rule for candidate in problem.candidates)
    return AttemptReport(request, AttemptOutcome.ABSENT, f"searched: {', '.join(rules)}")


def _loaded(case: Case) -> Path | None:
    if seen := case.other_search:
        return Path(seen.loaded) if seen.loaded else None
    return case.prediction.plugin


def _notes(case: Case, seen: ProbeResult | None) -> Iterator[str]:
    if seen and case.observation is None:
        yield f"The JVM was not run: {seen.reason}."
    machine = case.prediction.machine
    if not machine.is_local and machine.sysroot is None:
        yield "The operating system's own libraries are assumed. --sysroot would check them."
