"""Examines one library file, with no JDK."""

from pathlib import Path

from hsdisctl.jdk import manifest
from hsdisctl.native.binary import NotABinaryError, read_binary
from hsdisctl.native.loader import Machine, SimulatedProcess
from hsdisctl.plugin.doctor.findings import FindingId, Fixes, copy_command, ranked
from hsdisctl.plugin.doctor.load_problems import load_findings, missing_entry_point
from hsdisctl.plugin.doctor.report import DoctorReport
from hsdisctl.target import host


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
    served = [row for row in manifest.rows() if any(map(load.provides, row.entry_points))]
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
