"""Single rows, from a plugin's text, from bytes, and from a crash report's dump."""

import pytest

from hsdisctl.listing import Instruction
from hsdisctl.listing.crash.operands import Operands, Reference
from hsdisctl.listing.decoder import as_data, decoder_for
from hsdisctl.listing.hotspot import printed
from hsdisctl.model.code import NO_ADDRESS
from hsdisctl.model.isa.cpus import CPUS
from tests.listing.logs import START, crash_in, rows


@pytest.mark.parametrize(
    ("text", "kind", "is_certain", "comments"),
    [
        ("(padding) 4 x 0xf4", "padding", True, ()),
        ("(data)  0x01", "data", True, ()),
        (".inst 0x1", "unknown", False, ()),
        ("nop  ; may be misaligned ;*iadd", "code", False, ("*iadd",)),
        ("nop  ; OopMap{} ;*iadd", "code", True, ("OopMap{}", "*iadd")),
    ],
)
def test_a_printed_row(text, kind, is_certain, comments):
    (row,), _ = printed.parse(rows({0: text}))
    assert (row.kind, row.certain, row.comments) == (kind, is_certain, comments)


@pytest.mark.parametrize(
    ("step", "texts"), [(1, ["lock incl (%rax)"]), (2, ["lock", "incl (%rax)"])]
)
def test_llvms_lock_joins_the_instruction_right_after_it(step, texts):
    code, _ = printed.parse(rows({0: "lock", step: "incl (%rax) ;*iinc"}))
    assert ([each.text for each in code], code[-1].comments) == (texts, ("*iinc",))


@pytest.mark.parametrize(("step", "texts"), [(0, ["nop"]), (16, ["nop", "(bad)"]), (17, ["nop"])])
def test_an_address_alone_is_a_row_if_it_follows_closely(step, texts):
    code, _ = printed.parse(rows({0: "nop"}) + rows({step: ""}))
    assert [each.text for each in code] == texts


def test_jitwatchs_label_stands_for_an_address():
    code, _ = printed.parse(rows({0: "jmp L0001"}) + "  L0001: retq\n")
    assert (code[0].target, code[1].address, code[1].comments) == (
        START + 1,
        START + 1,
        (NO_ADDRESS,),
    )


def test_data_comes_in_rows_of_eight():
    full, rest = as_data(bytes(range(9)), 16)
    assert (len(full.bytes), rest) == (8, Instruction(24, b"\x08", "(data)  0x08", kind="data"))


@pytest.mark.parametrize(
    ("cpu", "words", "kinds"),
    [
        ("aarch64", [0x18000020, 0xD503201F, 0xD503201F], "code data code"),  # ldr w0, .+4
        ("aarch64", [0xD4A00001, *[0xD503201F] * 3], "code data data code"),  # dcps1
        ("arm", [0xE59F0004, *[0xE1A00000] * 4], "code code code data code"),  # ldr r0, [pc, #4]
    ],
)
def test_arms_literals_are_data(cpu, words, kinds):
    code = b"".join(word.to_bytes(4, "little") for word in words)
    found = " ".join(each.kind for each in decoder_for(CPUS[cpu]).decode(code, 0x1000, [0x1000]))
    assert found == kinds


@pytest.mark.parametrize(
    ("cpu", "text", "address", "formula"),
    [
        ("x86_64", "movl -8(%rax,%rbx,4), %ecx", 0x100, "rax + rbx*4 - 0x8"),
        ("x86_64", "movl (%rax,%rbx), %ecx", 0x102, "rax + rbx"),
        ("x86_64", "movl 8(%rip), %ecx", 0x1A, "the next instruction + 0x8"),
        ("x86", "pushl %ebp", 0x1FC, "esp - 0x4"),
        ("aarch64", "ldr w0, [x29, w1, sxtw #2]", 0x2FC, "x29 + w1*4"),
    ],
)
def test_how_an_operands_address_comes_about(cpu, text, address, formula):
    values = {"rax": 0x100, "rbx": 2, "esp": 0x200, "fp": 0x300, "r1": 0xFFFFFFFF}
    operands = Operands(Instruction(0x10, b"ab", text), CPUS[cpu], values)
    assert operands.accesses() == [Reference(address, formula)]


@pytest.mark.parametrize(
    ("rax", "reported", "is_match"),
    [
        (0x5008, 0x5008, True),
        (0x5007, 0x5008, False),
        (0x4FC1, 0x5000, True),
        (0x4FC0, 0x5000, False),
        (0x5001, 0x5000, False),
    ],
)
def test_a_wide_access_is_reported_at_the_page_that_it_runs_into(rax, reported, is_match):
    crash = crash_in(
        f"siginfo: si_signo: 11 (SIGSEGV), si_addr: {reported:#018x}\n"
        f"Registers:\nRAX={rax:#018x}, RIP={START:#018x}\n\n"
        f"Instructions: (pc={START:#018x})\n{START:#018x}:   8b 08 90 90\n\n",
        arch="x86_64",
    )
    assert (crash.access.address, crash.matches_fault_address) == (rax, is_match)


@pytest.mark.parametrize(
    ("cpu", "target"), [("x86", "0x04001012"), ("x86_64", "0x0000000004001012")]
)
def test_a_branchs_target_is_as_wide_as_an_address(cpu, target):
    jump = decoder_for(CPUS[cpu]).first(b"\xeb\x10", 0x4001000)
    assert (jump.text, jump.target) == (f"jmp     {target}", 0x4001012)


def test_a_run_of_padding_is_one_row():
    code = decoder_for(CPUS["x86_64"]).decode(b"\xc3" + b"\xf4" * 7, 16, [16])
    assert code[1:] == [Instruction(17, b"\xf4" * 7, "(padding) 7 x 0xf4", kind="padding")]
