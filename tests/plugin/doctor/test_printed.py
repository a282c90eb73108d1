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
