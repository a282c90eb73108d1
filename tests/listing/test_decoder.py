import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hsdisctl.listing import read_blocks
from hsdisctl.listing.decoder import decoder_for
from hsdisctl.model.isa.cpus import CPUS, THUMB

BASE = 0x7F0000001000

APX = [
    "d5 58 01 c8",  # add %r17, %r16
    "d5 18 b8 88 77 66 55 44 33 22 11",  # movabs $0x1122334455667788, %r16
    "66 d5 50 89 88 78 56 34 12",  # mov %r17w, 0x12345678(%r16)
    "62 ec ec 10 01 c8",  # add %r17, %r16, %r18
    "62 f9 7e 08 6f 00",  # vmovdqu32 (%r16), %xmm0
    "62 f1 7a 08 6f 04 00",  # vmovdqu32 (%rax, %r16), %xmm0
    "62 e1 7f 08 2c c0",  # vcvttsd2si %xmm0, %r16d
    "62 f9 7d 08 6e c0",  # vmovd %r16d, %xmm0
    "62 e1 7d 08 c5 c0 01",  # vpextrw $1, %xmm0, %r16d
]


def decode(cpu, code, starts=(BASE,)):
    return decoder_for(cpu).decode(bytes.fromhex(code), BASE, starts)


def texts(instructions):
    return [" ".join(each.text.split()) for each in instructions]


def certain_code(instructions):
    return {
        (each.address, each.text) for each in instructions if each.certain and each.kind == "code"
    }


def check_cuts(blocks):
    @settings(max_examples=500)
    @given(st.sampled_from(range(len(blocks))), st.data())
    def check(number, data):
        whole = blocks[number].instructions
        code, address = b"".join(each.bytes for each in whole), whole[0].address
        start = data.draw(st.integers(0, len(code) - 1))
        piece = code[start : start + data.draw(st.integers(1, 300))]
        pc = data.draw(st.sampled_from([[], *([each.address] for each in whole if each.certain)]))

        found = decoder_for(CPUS[blocks[number].cpu]).decode(piece, address + start, pc)

        assert b"".join(each.bytes for each in found) == piece
        # A single byte of hlt padding is rightly an instruction.
        assert {text for _, text in certain_code(found) - certain_code(whole)} <= {"hlt"}

    check()


def test_nothing_certain_is_wrong_wherever_code_is_cut(hex_log):
    check_cuts(list(read_blocks(hex_log)))


def test_most_of_a_cut_is_certain(hex_log):
    block = max(read_blocks(hex_log), key=lambda block: len(block.instructions))
    code = b"".join(each.bytes for each in block.instructions)
    decoder = decoder_for(CPUS[block.cpu])
    found = [each for start in range(100) for each in decoder.decode(code[start:][:256], BASE)]
    assert sum(each.certain for each in found) > 0.8 * len(found)


@pytest.fixture(scope="module")
def code(short_hex_log):
    """The bytes of each instruction of a real method."""
    whole = next(read_blocks(short_hex_log)).instructions
    return [each.bytes for each in whole if each.kind == "code"]


@given(st.data(), st.sampled_from(APX))
def test_apx_is_never_read_as_something_else(code, data, apx):
    at = data.draw(st.integers(0, len(code)))
    before, after = b"".join(code[:at]).hex(), b"".join(code[at:]).hex()
    cpu, apx_size = CPUS["x86_64"], len(bytes.fromhex(apx))

    found = decode(cpu, before + apx + after)

    resumes = BASE + len(before) // 2 + apx_size
    rest = decoder_for(cpu).decode(bytes.fromhex(after), resumes, [resumes])
    assert certain_code(found) <= certain_code(decode(cpu, before) + rest)


@given(
    st.sampled_from([*CPUS.values(), THUMB]),
    st.binary(max_size=80),
    st.integers(0, 7),
    st.booleans(),
)
def test_any_bytes_are_all_accounted_for(cpu, code, offset, is_aligned):
    address = 0x10000 + offset
    found = decoder_for(cpu).decode(code, address, [address] if is_aligned else [])
    assert b"".join(each.bytes for each in found) == code
    assert all(code[each.address - address :].startswith(each.bytes) for each in found)


def test_certainty_returns_after_an_unknown_instruction():
    found = decode(CPUS["x86_64"], APX[0] + "4889c3" * 12)
    assert (found[0].text, found[0].certain) == ("(bad)   0xd5", False)
    assert found[-1].certain


def test_zeros_at_a_patch_site_do_not_misalign_what_follows():
    found = decode(CPUS["x86_64"], "e9 10000000 0000000000 83e201 f4f4f4")
    assert texts(found) == [
        "jmp 0x00007f0000001015",
        "(padding) 5 x 0x00",
        "andl $1, %edx",
        "(padding) 3 x 0xf4",
    ]


def test_a_trampolines_address_is_data():
    found = decode(CPUS["aarch64"], "48000058 00011fd6 00af3c1b 55000000 c0035fd6")
    assert [each.kind for each in found] == ["code", "code", "data", "data", "code"]


@pytest.mark.parametrize(
    ("cpu", "code", "text"),
    [
        (CPUS["ppc64"], "e9290000", "ld r9, 0(r9)"),
        (CPUS["ppc64le"], "000029e9", "ld r9, 0(r9)"),
        (THUMB, "0868", "ldr r0, [r1]"),
    ],
)
def test_modes_that_no_lab_jit_emits(cpu, code, text):
    assert texts(decode(cpu, code)) == [text]


def first_certain(code):
    """In x86 code that may have been cut anywhere, the offset from which it is certain."""
    found = decode(CPUS["x86_64"], code, starts=())
    return next((each.address - BASE for each in found if each.certain), None)


def test_x86_is_certain_only_past_the_longest_instruction_that_could_have_been_cut():
    assert [first_certain("90" * size) for size in (14, 15, 40)] == [None, 14, 14]


def test_bytes_that_may_begin_a_newer_instruction_put_certainty_off():
    never_valid, rex2 = "06", "d5"
    assert [first_certain("90" * 13 + each + "90" * 30) for each in (never_valid, rex2)] == [14, 28]


def test_padding_may_hide_where_the_next_instruction_starts():
    code = "90" * 13 + "000000" + "b8" + "90" * 4 + "c3" * 4  # in pairs, 00 b8 takes six bytes
    assert first_certain(code) == 21


def test_a_load_is_of_a_literal_only_on_arm():
    assert [each.kind for each in decode(THUMB, "0048" + "00bf" * 5)] == ["code"] * 6
