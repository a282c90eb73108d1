"""What the doctor reads from a plugin's listing."""

import pytest

from hsdisctl.plugin.probe.printed import measure


@pytest.mark.parametrize(
    ("text", "is_relative"),
    [
        ("jne 0x380", True),
        ("jmp -0x2e", True),
        ("b.hs #28", True),
        ("tbnz w1, #3, #-12", True),
        ("jne 0x00007f0000001040", False),
        ("tbnz w1, #3, 0x00007f0000001040", False),
        ("callq *0x18(%rax)", False),
        ("bkpt #0", False),
        ("bt eax, 3", False),
    ],
)
def test_a_branch_to_an_offset(text, is_relative):
    header = "Compiled method (c2)\n main code [0x00007f0000001000,0x00007f0000001004] = 4\n"
    printed = measure(f"{header}  0x00007f0000001000:   {text}   ; a comment\n")
    assert (printed.instructions, printed.relative_branch) == (1, text if is_relative else None)


HEADER = "Compiled method (c2)\n main code      [0x0000000000001000,0x0000000000001040] = 64\n"


def listing(*offsets):
    return HEADER + "".join(f"  0x{0x1000 + offset:016x}:   nop\n" for offset in offsets)


@pytest.mark.parametrize(
    ("offsets", "lost"),
    [((0, 15, 30, 45, 60), 0), ((0, 16, 30, 45, 60), 16), ((0, 15), 49), ((4, 19, 34, 49), 4)],
)
def test_a_gap_longer_than_any_instruction_is_lost_code(offsets, lost):
    printed = measure(listing(*offsets))
    assert (printed.instructions, printed.code_bytes) == (len(offsets), 64)
    assert printed.lost_bytes == lost


def test_a_hex_dump_is_no_assembly():
    dump = "[MachCode]\n  0x0000000000001000: 9090 9090\n[/MachCode]\n"
    assert measure(HEADER + dump).instructions == 0


def test_the_first_relative_branch_is_the_example_with_single_spaces():
    first = f"{HEADER}  0x1000: jne    0x380\n  0x1002: jmp 0x10\n"
    assert measure(f"{first}{HEADER}  0x1000: je 0x20\n").relative_branch == "jne 0x380"


def test_a_hex_dump_ends_at_its_mark_or_with_the_output():
    dump = f"{HEADER}[MachCode]\n  0x1000: 9090\n"
    assert measure(f"{dump}[/MachCode]\n{listing(0, 1)}{dump}").instructions == 2


def test_what_comes_before_the_first_method_is_not_measured():
    assert measure(listing(0).removeprefix("Compiled method") + listing(0, 1)).instructions == 2
