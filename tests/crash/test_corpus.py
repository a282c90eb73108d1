"""Public crash reports from JDK 6 to 25."""

import csv

import pytest

from hsdisctl.explain.crash.remarks import remarks, why_no_instruction
from tests.listing import logs

# Here pc is in the vsyscall page. The dump is around the return address on top of the stack, so
# the instruction that the table has for it had not run yet.
AROUND_THE_CALLER = "hs_err/hs_err_jdk21_linux_x86_64_machcode.log"


def test_a_report_that_lost_its_blank_lines_has_the_same_fault(corpus):
    for report in sorted((corpus / "hs_err").iterdir()):
        lines = report.read_text(errors="replace").splitlines(keepends=True)
        squeezed = "".join(line for line in lines if line.strip())
        assert logs.crash_in(squeezed).fault == logs.crash_in(report).fault, report.name


def test_every_crash_gives_its_instruction_or_the_reason(corpus):
    with (corpus / "faults.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert len(rows) >= 20
    for row in rows:
        crash = logs.crash_in(corpus / row["file"])
        assert crash.cpu == row["arch"], row
        if row["bytes"] == "-" or row["file"] == AROUND_THE_CALLER:
            assert crash.fault is None, row
        else:
            assert (hex(crash.fault.address), crash.fault.bytes.hex()) == (row["pc"], row["bytes"])
            assert crash.matches_fault_address is not False, row


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("jdk11.0.13_macos_x86_64_pc0", "pc is 0"),
        ("jdk11.0.16_linux-musl_aarch64_unreadable", "??"),
        ("jdk11.0.16_linux_aarch64_bytes", "cut off"),
        ("jdk17.0.10_windows_x86_64_oom-machcode", "stopped itself"),
        ("jdk17_macos_aarch64_words-machcode", "fetching the instruction failed"),
        ("jdk18-ea_linux_x86_64_machcode", "no sign of a null pointer"),
        ("jdk18-ea_linux_x86_64_machcode", "starts 2 bytes earlier"),
        ("jdk21_linux_x86_64_machcode", "around the caller"),
        ("jdk25.0.3_linux_x86_64_arrow", "around the caller"),
        ("jdk7u17_windows_x86", "C++ exception"),
    ],
)
def test_odd_crashes_are_explained(corpus, name, words):
    crash = logs.crash_in(corpus / f"hs_err/hs_err_{name}.log")
    assert words in " ".join([why_no_instruction(crash), *remarks(crash)])
