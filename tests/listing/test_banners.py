"""Where a crash report begins and ends."""

import pytest

from hsdisctl.listing.crash import banners

FATAL = "# A fatal error has been detected by the Java Runtime Environment:\n"
NO_MEMORY = "# There is insufficient memory for the Java Runtime Environment to continue.\n"
SAVED = "# An error report file with more information is saved as:\n# /a/hs_err.log\n"


@pytest.mark.parametrize(
    "line",
    [
        FATAL,
        NO_MEMORY,
        "# An unexpected error has been detected by HotSpot Virtual Machine:\n",
        f"[thread 7 also had an error]{FATAL}",
        '1TISIGINFO     Dump Event "gpf" (00002000) received\n',
        "[ [ SubstrateSegfaultHandler caught a segfault ] ]\n",
    ],
)
def test_each_vms_banner_begins_a_report(line):
    assert (banners.is_banner(line), banners.is_report(line)) == (True, True)
    assert banners.report_starts(f"up\n{line}{line}") == [3, 3 + len(line)]


@pytest.mark.parametrize(
    "line",
    [
        "# Problematic frame:\n",
        "Current thread (0x1)\n",
        "J9Generic_Signal_Number=18\n",
        "Printing instructions (ip=0x10):\n",
        f"It said: {FATAL}",
    ],
)
def test_a_line_from_inside_a_report_is_a_hint_but_no_banner(line):
    assert banners.holds_report(line)
    assert (banners.is_banner(line), banners.is_report(line)) == (False, False)


def test_openj9s_banner_is_a_line_of_its_own():
    assert banners.is_banner(" Unhandled exception\n")
    assert not banners.is_banner("Unhandled exception in main\n")


def test_the_first_report_begins_at_the_empty_mark_above_its_banner():
    assert banners.first_start(f"up\n#\n{FATAL}{FATAL}") == 3
    assert banners.first_start("up\n# Problematic frame:\n") == 0


@pytest.mark.parametrize(
    "ending",
    [
        "END.\n",
        "elapsed time: 1.5 seconds (0d 0h 0m 1s)\n",
        "JVMDUMP013I Processed dump event\n",
        "JVMDUMP056I Processed dump event\n",
        "Segfault detected, aborting process.\n",
        f"{NO_MEMORY}# Native memory allocation failed\n{SAVED}",
        f"{SAVED}#\n# If you would like to submit a bug report, please visit:\n#  x://y\n#\n",
    ],
)
def test_a_report_ends_just_past_its_first_closing_line(ending):
    assert banners.report_end(f"up\n{ending}more\nEND.\n") == len(f"up\n{ending}")
