"""Both decoders, on the instructions with which HotSpot tests its own assembler."""

import re
import struct
import tarfile
from itertools import accumulate

import pytest

from tests.heavy.listing import START, listings
from tests.lab import sources
from tests.lab.cache import cached, run

pytestmark = pytest.mark.heavy

X86_VECTORS, AARCH64_VECTORS = 1005, 1241
SAME_MNEMONIC = {"sal": "shl", "movabs": "mov"}
IMPLIED_LAST = dict.fromkeys(["shl", "shr", "sar", "rol", "ror", "rcl", "rcr"], 1)
IMPLIED_LAST |= {"shld": "cl", "shrd": "cl"}
SAME_CONDITION = {"z": "e", "nz": "ne", "c": "b", "nc": "ae", "pe": "p", "po": "np"}


def vector_file(cpu):
    def unpack(folder):
        with tarfile.open(sources.jdk(25)) as archive:
            members = (each for each in archive if each.name.endswith("/asmtest.out.h"))
            archive.extractall(folder, members, filter="data")

    return next(cached("assembler-vectors", unpack).rglob(f"{cpu}/asmtest.out.h")).read_text()


def array(text, name):
    return re.sub(r"//.*|#.*", "", re.search(rf" {name}\[\] =\s*{{(.*?)}};", text, re.DOTALL)[1])


def x86_vectors():
    """Each instruction's bytes, and the Intel-syntax line that they were assembled from."""
    text = vector_file("x86")
    code = bytes(int(byte, 16) for byte in re.findall(r"0x\w+", array(text, "insns")))
    ends = list(accumulate(map(int, re.findall(r"\d+", array(text, "insns_lens")))))
    pieces = [code[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    meanings = re.findall(r"^ *__ .*// +(.+?) +IID\d+", text, re.MULTILINE)
    assert len(pieces) == X86_VECTORS
    return list(zip(pieces, meanings, strict=True))


def aarch64_vectors():
    words = re.findall(r"0x\w+", array(vector_file("aarch64"), "insns"))
    assert len(words) == AARCH64_VECTORS
    return [struct.pack("<I", int(word, 16)) for word in words]


def meaning_of(line):
    """What an Intel-syntax line says, whichever of the equivalent spellings it uses."""
    no_flags = "{nf}" in line.lower()
    mnemonic, _, operands = re.sub(r"\{\w+\} ?", "", line).partition(" ")
    if conditional := re.fullmatch(r"(cmov|set|setzu)(n?[a-z]{1,2})", mnemonic):
        mnemonic = conditional[1] + SAME_CONDITION.get(conditional[2], conditional[2])
    operands = re.sub(r"\b(\d)\*(\w+)", r"\2*\1", operands.replace(" ", "")).replace("*1", "")
    words = re.findall(r"[a-z]\w*|-?(?:0x[0-9a-f]+|\d+)", operands)
    values = [word if word[0].isalpha() else int(word, 0) % 2**32 for word in words]
    mnemonic = SAME_MNEMONIC.get(mnemonic, mnemonic)
    unsaid = ["riz", "dwordptr", "qwordptr"] if mnemonic == "lea" else ["riz"]
    values = [value for value in values if value not in unsaid]
    if values and values[-1] == IMPLIED_LAST.get(mnemonic):
        values.pop()
    if mnemonic in ("test", "xchg"):  # either order
        values.sort(key=str)
    return no_flags, mnemonic, values


def reassembled(lines, folder):
    """By GNU as, which shares no code with either decoder."""
    near = re.compile(r"0x0{8}[0-9a-f]{8}$")
    relative = (
        near.sub(lambda m: f".{int(m[0], 16) - START:+}", line.partition(";")[0]) for line in lines
    )
    (folder / "lines.s").write_text("".join(f"{line}\n" for line in relative))
    extensions = "-march=armv9.3-a+crypto+sha3+sve2-bitperm+sve2-sha3"
    run("aarch64-linux-gnu-as", extensions, "lines.s", "-o", "lines.o", cwd=folder)
    run("aarch64-linux-gnu-objcopy", "-O", "binary", "lines.o", "lines.bin", cwd=folder)
    code = (folder / "lines.bin").read_bytes()
    return [code[offset : offset + 4] for offset in range(0, len(code), 4)]


def test_llvm_reads_every_x86_vector(built):
    pieces, meanings = zip(*x86_vectors(), strict=True)
    printed = listings(built("llvm"), "x86_64-linux", pieces, "intel")
    assert {len(lines) for lines in printed} == {1}
    pairs = zip((lines[0][1] for lines in printed), meanings, strict=True)
    assert [pair for pair in pairs if meaning_of(pair[0]) != meaning_of(pair[1])] == []


def test_capstone_reads_or_marks_every_x86_vector(built):
    """As in a real method, where a vector that is not read could spoil the next."""
    vectors = x86_vectors()
    runs = [vectors[index : index + 20] for index in range(0, len(vectors), 20)]
    pieces = [b"".join(code for code, _ in each) for each in runs]
    read = 0
    for each, lines in zip(
        runs, listings(built("capstone"), "x86_64-linux", pieces, "intel"), strict=True
    ):
        starts = accumulate((len(code) for code, _ in each), initial=0)
        meanings = dict(zip(starts, (meaning for _, meaning in each), strict=False))
        for offset, text in lines:
            if not re.search(r"; not decoded|; may be misaligned|^\(padding\)", text):
                assert offset in meanings, text
                assert meaning_of(text) == meaning_of(meanings[offset])
                read += 1
    assert read > 0


def test_capstone_reads_or_marks_each_x86_vector_alone(built):
    pieces, meanings = zip(*x86_vectors(), strict=True)
    printed = listings(built("capstone"), "x86_64-linux", pieces, "intel")
    pairs = zip(printed, meanings, strict=True)
    read = [(lines, meaning) for lines, meaning in pairs if "; not decoded" not in lines[0][1]]
    assert len(read) >= 97
    for lines, meaning in read:
        assert [meaning_of(text) for _, text in lines] == [meaning_of(meaning)]


@pytest.mark.parametrize("recipe", ["llvm", "capstone"])
def test_every_aarch64_vector_assembles_back_to_its_bytes(recipe, built, tmp_path):
    pieces = aarch64_vectors()
    printed = listings(built(recipe, "aarch64-linux"), "aarch64-linux", pieces)
    lines = [text for ((_, text),) in printed]
    found = zip(lines, pieces, reassembled(lines, tmp_path), strict=True)
    assert [(line, was.hex(), now.hex()) for line, was, now in found if was != now] == []
