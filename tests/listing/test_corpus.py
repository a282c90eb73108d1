"""Public logs from JDK 6 to 25."""

import re

from hsdisctl.listing import Crash, read_blocks, read_log
from hsdisctl.render.listing import as_text
from tests.listing import logs


def test_assembly_passes_through_unchanged_with_every_row_read(corpus):
    for path in [
        *corpus.glob("printassembly/*"),
        *corpus.glob("perfasm/*"),
        *corpus.glob("opto/*"),
    ]:
        text = path.read_text().removesuffix("\n") + "\n"
        decoded = re.sub("  ;; The log lacks .*\n", "", as_text(read_log(path)).decode())
        # Lines that broke into a method come out below it.
        assert sorted(decoded.split("\n")) == sorted(text.split("\n")), path
        assert "[Loaded " in text or decoded == text, path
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
