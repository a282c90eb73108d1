"""Public crash reports from JDK 6 to 25."""

import csv

import pytest

from hsdisctl.explain.crash.remarks import remarks, why_no_instruction
from tests.explain.crash.support import assert_cause, cause_in
from tests.listing import logs
from tests.listing.transport import FORMS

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


# Model-labelled, each by reading the report.
CAUSES = {
    "jdk6u13_windows_x86": ("vm-code", "does not settle"),
    "jdk7_windows_x86_nobytes": ("wild-jump", "JMyron.dll", "0x575c3a43"),
    "jdk7u7_windows_x86_64": ("native-library", "system's msvcr100.dll", "cvRetrieveFrame"),
    "jdk7u17_windows_x86": ("cxx-exception", "opencv_core::cvCopy"),
    "jdk7u45_windows_x86_pc0": ("wild-jump", "GL11::nglDepthRange"),
    "jdk8u121_linux_x86_64": ("interpreter", "BackupThread::run"),
    "jdk8u171_linux_x86_64_nobytes": ("glibc-on-musl", "libh3-java"),
    "jdk8u181_windows_x86_64": ("vm-code", "SocketHandle::run"),
    "jdk8u272_linux_ppc64le_words": ("compiler-crash", "exclude,sun.nio.cs.UTF_8$Encoder::encode'"),
    "jdk11.0.13_macos_x86_64_pc0": ("wild-jump", "inside the JVM"),
    "jdk11.0.14_windows_x86_64": ("collector", "GC Thread#0"),
    "jdk11.0.16_linux-musl_aarch64_unreadable": ("glibc-on-musl", "was being loaded"),
    "jdk11.0.16_linux_aarch64_bytes": ("native-library", "python3"),
    "jdk17_macos_aarch64_words-machcode": ("code-not-executable", "SafeFetchN"),
    "jdk17.0.10_windows_x86_64_oom-machcode": ("out-of-memory", "64 KB", "1 MB left", "page file"),
    "jdk18-ea_linux_x86_64_machcode": ("patched-entry", "inside a jump"),
    "jdk21_linux_x86_64_machcode": ("vsyscall", "qemu-x86_64"),
    "jdk21.0.1_macos_aarch64_bytes": ("native-library", "Speech.core.dylib"),
    "jdk21.0.5_windows_x86_64_machcode": ("native-library", "imgui-java64.dll"),
    "jdk25.0.3_linux_x86_64_arrow": ("wild-jump", "libnative-platform.so", "overwritten"),
}


def test_every_report_has_its_cause(corpus):
    for report in (corpus / "hs_err").iterdir():
        assert_cause(report, *CAUSES[report.stem.removeprefix("hs_err_")])


@pytest.mark.lab
@pytest.mark.parametrize("name", CAUSES)
def test_the_cause_survives_transport(corpus, name, tmp_path):
    text = (corpus / f"hs_err/hs_err_{name}.log").read_text(errors="replace")
    expected, saved = cause_in(text), tmp_path / "report"
    for form, transported in FORMS.items():
        saved.write_bytes(transported(text))
        assert cause_in(saved) == expected, form
