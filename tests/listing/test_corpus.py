"""Public logs from JDK 6 to 25."""

import csv
import re

import pytest

from hsdisctl.listing import Crash, read_blocks, read_log
from hsdisctl.render.listing import as_text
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
            assert (crash.fault, bool(crash.why_no_fault)) == (None, True), row
        else:
            assert (hex(crash.fault.address), crash.fault.bytes.hex()) == (row["pc"], row["bytes"])
            assert crash.matches_fault_address is not False, row


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("jdk11.0.13_macos_x86_64_pc0", "pc is 0"),
        ("jdk11.0.16_linux-musl_aarch64_unreadable", "??"),
        ("jdk11.0.16_linux_aarch64_bytes", "cut off"),
        ("jdk17.0.10_windows_x86_64_oom-machcode", "insufficient memory"),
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
    assert words in " ".join([crash.why_no_fault or "", *crash.remarks])


def test_assembly_passes_through_unchanged_with_every_row_read(corpus):
    for path in [
        *corpus.glob("printassembly/*"),
        *corpus.glob("perfasm/*"),
        *corpus.glob("opto/*"),
    ]:
        text = path.read_text().removesuffix("\n") + "\n"
        assert as_text(read_log(path)).decode() == text, path
        rows = re.findall(r"(?m)^[^;@\n]*?0x([0-9a-f]{8,16}):[ \t]+(?!0x)\w", text)
        read = [each.address for block in read_blocks(path) for each in block.instructions]
        assert set(read) >= {int(row, 16) for row in rows}, path


def test_hex_logs_lose_no_line_and_no_byte(corpus):
    for path in [*corpus.glob("abstract/*"), *corpus.glob("hs_err/*")]:
        text = path.read_text(errors="backslashreplace")
        items = [item for item in read_log(path) if not isinstance(item, Crash)]
        decoded = as_text(items).decode()

        remaining = iter(decoded.replace("MachCode]", "Disassembly]").split("\n"))
        for line in text.replace("MachCode]", "Disassembly]").split("\n"):
            if comment := re.match(r" *(?:0x\w+: )?(;.*\S)", line):
                assert comment[1] in decoded, (path, line)
            elif line.strip() and not re.match(r"(=>| *)0x\w+: +[0-9a-f?]{2,8}\b", line):
                assert line in remaining, (path, line)

        blocks = [block for block in read_blocks(path) if block.origin.name != "Instructions"]
        code = b"".join(each.bytes for block in blocks for each in block.instructions)
        assert code.startswith(logs.hex_bytes(text)), path


def test_jumps_are_followed_in_every_dialect(corpus):
    for path in corpus.glob("printassembly/*"):
        code = [each for block in read_blocks(path) for each in block.instructions]
        starts = {each.address for each in code}
        assert any(each.target in starts for each in code), path
