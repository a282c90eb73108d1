"""The words by which a JVM's line is known inside whatever carries it."""

import pytest

from hsdisctl.listing.transport import marks


@pytest.mark.parametrize(
    "line",
    [
        "Compiled method (c2)",
        "A fatal error has been detected",
        "[Hottest Region 1]",
        "<hotspot_log version='1'>",
        "There is insufficient memory",
        "Instructions: (pc=0x1)",
        "J9Generic_Signal_Number=18",
        "siginfo: si_signo: 11",
    ],
)
def test_every_occurrence_of_a_mark_is_found(line):
    assert marks.offsets(f"{line}\n> {line}") == [0, len(line) + 3]


@pytest.mark.parametrize(
    "line",
    [
        "55    3       4       a.B::f (7 bytes)",
        "@ 3   a.B::f (7 bytes)",
        "[0.1s][info] up",
        "CompileCommand: print a.B::f",
        "<writer thread='1'/>",
        "<jitlog>",
        "0, JBiload0",
    ],
)
def test_a_line_of_the_jits_logging_is_found_with_its_indentation(line):
    assert (marks.log_line(f"words\n{line}"), marks.are_in(line)) == (6, True)
    assert marks.log_line(f"words\n  {line}") == 6
    assert not marks.are_in(f"glued_{line[:9]}")


@pytest.mark.parametrize(("size", "is_found"), [(16384, True), (16385, False)])
def test_logging_is_looked_for_only_as_far_as_a_paste_goes(size, is_found):
    assert marks.are_in("<jitlog>".rjust(size, "\n")) is is_found
