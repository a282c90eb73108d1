"""Which finding leads the doctor's report, and so what `--fix` does."""

from pathlib import Path

from hsdisctl.plugin.doctor.findings import DoctorReport, Finding, FindingId, Installation, ranked

ADVICE = Finding(FindingId.SHADOWED, "warning", "", "", installation=Installation(recipe="llvm"))
UNFIXABLE = Finding(FindingId.BROKEN_JDK, "error", "", "")
FIXABLE = Finding(FindingId.NOT_INSTALLED, "error", "", "", installation=Installation())


def test_errors_lead_in_the_order_found_and_nothing_is_said_twice():
    assert ranked([ADVICE, UNFIXABLE, FIXABLE, UNFIXABLE]) == (UNFIXABLE, FIXABLE, ADVICE)


def test_the_fix_is_that_of_the_first_error_which_has_one():
    report = DoctorReport(Path(), ranked([ADVICE, UNFIXABLE, FIXABLE]))
    assert (report.ok, report.installation) == (False, FIXABLE.installation)


def test_a_warning_alone_is_no_failure():
    report = DoctorReport(Path(), (ADVICE,))
    assert (report.ok, report.installation) == (True, ADVICE.installation)
