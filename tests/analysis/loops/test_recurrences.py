"""What one pass of a loop hands to the next."""

import pytest

from hsdisctl.analysis.loops import recurrences
from tests.analysis.loops.support import LOAD, POLL, X86_END, body_of

FLOAT_SUM = "vaddss 0x10(%rsi, %rbx, 4), %xmm0, %xmm0"


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("andl %eax, %r8d", {"plain"}),
        ("orl %eax, %r8d", {"plain"}),
        ("imull %eax, %r8d", {"plain"}),
        (f"addl %eax, %r8d | {POLL}", {"plain"}),
        ("addl %eax, %r8d | addl %r9d, %r8d", {"reduction"}),
        ("imull %eax, %eax | xorl %eax, %r8d", {"reduction"}),
        ("leal (%r8, %rax, 2), %r8d", {"reduction"}),
        ("imull %r8d, %r8d", {"reduction"}),
        ("movslq 0x10(%rdi, %rbx, 4), %rdx | addq %rdx, %r8", {"reduction"}),
        (f"addl %eax, %r8d | {FLOAT_SUM}", {"plain", "plain float"}),
        ("negl %r8d", {"dependence"}),
        ("addl %eax, %r8d | xorl %r8d, %r9d", {"dependence"}),
        ("addl %eax, %r8d | movl (%rdi, %r8, 4), %edx", {"dependence"}),
        ("addl %eax, %r8d | sarl $1, %r8d", {"dependence"}),
        ("vdivss %xmm1, %xmm0, %xmm0", set()),
        ("vdivss %xmm1, %xmm0, %xmm0 | vaddss %xmm1, %xmm0, %xmm0", {"dependence"}),
        ("jo @on | addl %eax, %r8d | on: nop", set()),
        ("vfmadd231ss %xmm1, %xmm2, %xmm0 | vaddss %xmm1, %xmm0, %xmm0", set()),
        ("addl $2, %r8d | movl %r8d, 0x10(%rdi, %rbx, 4)", set()),
    ],
)
def test_how_a_variable_feeds_itself(body, kinds):
    assert recurrences.kinds(body_of(f"top: {LOAD} | {body} | {X86_END}")) == kinds


def test_only_totals_in_vector_registers_are_floats():
    others = f"{LOAD} | addl %eax, %r8d | vmovss 0x10(%rdi, %rbx, 4), %xmm1"
    assert recurrences.float_totals(body_of(f"top: {FLOAT_SUM} | {others} | {X86_END}")) == 1
