"""Each rule for why a loop is scalar, on the smallest listing that shows it."""

import pytest

from tests.analysis.loops.support import (
    CALL,
    LOAD,
    NEW,
    POLL,
    RANGE_TRAP,
    STORE,
    X86_END,
    verdict_of,
)

COPY = f"{LOAD} | {STORE}"
SUM = f"{LOAD} | addl %eax, %r8d"
FLOAT_SUM = "vaddss 0x10(%rsi, %rbx, 4), %xmm0, %xmm0"
DIVIDE = "cltd | idivl %r9d"
SELECT = f"{LOAD} | cmpl $5, %eax | movl %r8d, %eax | cmovll %r9d, %eax | {STORE}"
WIDEN = f"movsbl 0x10(%rsi, %rbx), %eax | {STORE}"
STORE_AHEAD = f"{LOAD} | movl %eax, 0x14(%rdi, %rbx, 4)"
LOAD_AHEAD = f"movl 0x14(%rsi, %rbx, 4), %eax | {STORE}"
MIDDLING = "nop | " * 14
"""Makes a body too large to seem hardly unrolled, and too small to be in the way."""


def blockers(body, end=X86_END, padding=MIDDLING, **settings):
    listing = f"top: {padding}{body} | {end} | out: retq | trap: {RANGE_TRAP}"
    (loop,) = verdict_of(listing, **settings).loops
    return [" ".join(filter(None, (x.id, x.variant, x.subject))) for x in loop.why_scalar]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (COPY, []),
        (f"{LOAD} | {DIVIDE} | {STORE}", ["operation division"]),
        (f"{LOAD} | testl %r9d, %r9d | je @on | {DIVIDE} | on: {STORE}", ["operation division"]),
        ("vdivss 0x10(%rsi, %rbx, 4), %xmm1, %xmm0 | vmovss %xmm0, 0x10(%rdi, %rbx, 4)", []),
        (f"{COPY} | {CALL}", ["call work"]),
        (f"{COPY} | {NEW}", ["allocation"]),
        (f"{COPY} | callq *%r10 ;{{runtime_call complete_monitor_locking}}", ["barrier lock"]),
        (f"{COPY} | lock addl $0, -0x40(%rsp)", ["barrier fence"]),
        (f"cmpl %edx, %ebx | jae @trap | {COPY}", ["range-check"]),
        (f"cmpl %edx, %ebx | jae @trap | {COPY} | {CALL}", ["call work", "range-check"]),
        (f"{COPY} | testl %eax, %eax | jne @on | {CALL} | on: nop", ["branch call work"]),
        (f"{COPY} | callq *%r10 ;*drem", ["call remainder SharedRuntime::drem"]),
        (CALL, []),
        (f"{LOAD} | movl 0xc(%r12, %rax, 8), %edx | {CALL}", []),
        (
            "vmovss 0x10(%rsi, %rbx, 4), %xmm1 | vfmadd231ss %xmm1, %xmm2, %xmm0",
            ["reduction fused"],
        ),
        (f"{LOAD} | movl 0x10(%rdx, %rax, 4), %eax | {STORE}", ["indirect-index"]),
        (f"{LOAD} | testl %eax, %eax | jle @on | {STORE} | on: nop", ["branch if"]),
        (f"{LOAD} | testl %eax, %eax | je @out | {STORE}", ["branch exit"]),
        (f"cmpl 0xc(%rbp), %ebx | jae @out | {COPY}", ["not-counted"]),
        (f"{LOAD} | cmpl %r8d, %eax | cmovgl %eax, %r8d", []),
        (f"{LOAD} | movl %eax, 0x14(%rsi, %rbx, 4)", ["dependence memory"]),
        (f"{SUM} | movl %r8d, 0x10(%rdi, %rbx, 4)", ["dependence variable"]),
        (f"imull $31, %r8d, %r8d | {SUM}", ["dependence variable"]),
        (f"{LOAD} | xorl %eax, %r8d | addl %eax, %r8d", ["dependence variable"]),
        ("movl %eax, 0x10(%rdi, %rbx, 8)", ["stride gaps"]),
        (f"movzbl 0x10(%rsi, %rbx, 4), %eax | {STORE}", []),
        ("movl %ebx, %edx | andl $7, %edx | movl %eax, 0x10(%rdi, %rdx, 4)", ["stride computed"]),
        ("addl %r9d, %edx | movl %eax, 0x10(%rdi, %rdx, 4)", ["stride computed"]),
        (f"decl %edx | movl 0x10(%rsi, %rdx, 4), %eax | {STORE}", ["stride backwards"]),
        (FLOAT_SUM, ["reduction float"]),
    ],
)
def test_what_is_in_the_body(body, expected):
    assert blockers(body) == expected


@pytest.mark.parametrize(
    ("body", "last_jdk", "expected"),
    [
        (f"{SUM} | {STORE}", 8, "reduction any"),
        (
            "movslq 0x10(%rsi, %rbx, 4), %rax | movq %rax, 0x10(%rdi, %rbx, 8)",
            18,
            "operation sizes",
        ),
        (WIDEN, 26, "operation subwords"),
        (LOAD_AHEAD, 20, "overlap"),
        (f"{LOAD} | movl %eax, 0x18(%rsi, %rbx, 4)", 21, "dependence memory"),
        (STORE_AHEAD, 25, "overlap"),
        (SELECT, 25, "branch select"),
        (SUM, 25, "reduction plain"),
    ],
)
def test_what_a_later_jdk_vectorises(body, last_jdk, expected):
    assert blockers(body, jdk=last_jdk) == [expected]
    assert blockers(body, jdk=last_jdk + 1) == []
    assert blockers(body, jdk=None) == []


@pytest.mark.parametrize(
    ("end", "expected"),
    [
        ("addl %r9d, %edx | cmpl %ecx, %edx | jl @top", "not-counted"),
        ("incl %edx | cmpl 0xc(%rbp), %edx | jl @top", "not-counted"),
        ("incq %rdx | cmpq %rcx, %rdx | jl @top", "not-counted long"),
    ],
)
def test_a_loop_that_polls_was_not_counted(end, expected):
    assert blockers(f"movl %eax, 0x10(%rdi, %rdx, 4) | {POLL}", end)[:1] == [expected]


def test_a_loop_that_kept_its_poll_is_not_said_to_be_too_short_to_unroll():
    assert blockers(f"{COPY} | {POLL}", padding="") == []


@pytest.mark.parametrize(("nops", "expected"), [(0, "few-iterations"), (50, "large-body")])
def test_why_a_loop_was_not_unrolled(nops, expected):
    assert blockers(COPY, padding="nop | " * nops) == [expected]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({"UseSuperWord": "false"}, ["flag -XX:-UseSuperWord"]),
        ({"LoopUnrollLimit": "0"}, ["flag -XX:LoopUnrollLimit=0"]),
        ({"MaxVectorSize": "0"}, ["flag -XX:MaxVectorSize=0"]),
        ({"MaxVectorSize": "4"}, ["flag -XX:MaxVectorSize=4"]),
        ({"MaxVectorSize": "8", "UseSuperWord": "true"}, []),
    ],
)
def test_flags(flags, expected):
    assert blockers(COPY, flags=flags) == expected


@pytest.mark.parametrize("compiler", ["c1", "jvmci", None])
def test_only_c2s_rules_are_known(compiler):
    assert blockers(FLOAT_SUM, compiler=compiler) == []


def test_the_first_call_and_the_first_barrier_are_named():
    other = CALL.replace("work", "rest")
    assert blockers(f"{COPY} | {CALL} | {other}") == ["call work"]
    atomic = "lock cmpxchgl %edx, 12(%rbp) | lock addl $0, -0x40(%rsp)"
    assert blockers(f"{COPY} | {atomic}") == ["barrier fence"]


def test_an_allocation_explains_its_own_fence():
    assert blockers(f"{COPY} | {NEW} | lock addl $0, -0x40(%rsp)") == ["allocation"]


def test_one_flag_is_named_and_nothing_else():
    flags = {"LoopUnrollLimit": "0", "UseSuperWord": "false"}
    assert blockers(f"{COPY} | {CALL}", flags=flags) == ["flag -XX:-UseSuperWord"]


def test_control_flow_is_named_before_data_flow():
    body = f"cmpl %edx, %ebx | jae @trap | {LOAD} | movl %eax, 0x14(%rsi, %rbx, 4)"
    assert blockers(body) == ["range-check", "dependence memory"]


def test_a_cast_has_branches_of_its_own():
    assert blockers(f"{COPY} | vcvttsd2si %xmm0, %r9d | jne @on | nop | on: nop") == []


def test_a_limit_that_is_read_again_at_two_exits_is_one_reason():
    end = "incl %ebx | cmpl 0xc(%rbp), %ebx | jl @top"
    assert blockers(f"cmpl 0xc(%rbp), %ebx | jae @out | {COPY} | {POLL}", end) == ["not-counted"]


@pytest.mark.parametrize(("request_", "expected"), [(~(23 << 3), ["branch exit"]), (~(1 << 3), [])])
def test_a_trap_is_an_exit_of_the_programs_unless_it_is_a_check_of_the_jvms(request_, expected):
    trap = RANGE_TRAP.replace("0xffffffe4", str(request_))
    body = f"{LOAD} | testl %eax, %eax | je @fail | {STORE}"
    assert blockers(body, f"{X86_END} | fail: {trap}") == expected


def test_an_intrinsics_loop_within_hides_the_other_reasons():
    listing = f"top: {FLOAT_SUM} | in: decq %rdx | jne @in | {X86_END}"
    assert [each.why_scalar for each in verdict_of(listing).loops] == [(), ()]


def test_two_float_totals_are_unrolled_by_hand_only_with_a_longer_step():
    assert blockers(f"{FLOAT_SUM} | vaddss 0x10(%rsi, %rbx, 4), %xmm1, %xmm1") == [
        "reduction float"
    ]
