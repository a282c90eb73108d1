"""Which machine loops are copies of one Java loop, what each is for, and where it came from."""

import pytest

from tests.analysis.loops.support import CALL, LOAD, POLL, PREDICATE_TRAP, STORE, verdict_of


def counted(label, step, body=STORE, limit="%ecx"):
    return f"{label}: {body} | addl ${step}, %ebx | cmpl {limit}, %ebx | jl @{label}"


def roles(*pieces, **settings):
    listing = " | ".join([*pieces, "retq", f"trap: {PREDICATE_TRAP}"])
    return [each.role for each in verdict_of(listing, **settings).loops]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([1], "main"),
        ([1, 8], "pre main"),
        ([8, 1], "main post"),
        ([1, 32, 8, 1], "pre main post post"),
        ([1, 1], "main post"),
        ([1, 1, 1], "pre main post"),
        ([1, 8, 1, 4], "pre main post main"),
        ([1, 8, 1, 1], "pre main post main"),
        ([1, 8, 1, 1, 4, 1], "pre main post pre main post"),
        ([8, 32, 8, 1, 4, 1], "pre main post pre main post"),
        ([32, 8, 1, 1], "main post post main"),
        ([8, 3], "main main"),
        ([8, -1], "main main"),
    ],
)
def test_a_chain_of_loops(steps, expected):
    assert roles(*map(counted, "abcdef", steps)) == expected.split()


@pytest.mark.parametrize(
    "between", ["xorl %ebx, %ebx", CALL, "cmpl %edx, %ebx | jge @trap"], ids=str
)
def test_what_parts_two_java_loops(between):
    assert roles(counted("a", 8), between, counted("b", 1)) == ["main", "main"]


def test_copies_with_one_step_do_the_same_work():
    assert roles(counted("a", 1), counted("b", 1, LOAD)) == ["main", "main"]


def test_c1_makes_no_copies():
    assert roles(counted("a", 1), counted("b", 8), compiler="c1") == ["main", "main"]


@pytest.mark.parametrize(
    ("start", "role"),
    [
        ("nop", "strip"),
        ("xorl %ebx, %ebx", "outer"),
        (CALL, "outer"),
    ],
)
def test_a_strip_loop_resumes_its_inner_loop_and_does_nothing_else(start, role):
    cap = f"outer: {start} | leal 8000(%rbx), %edx | cmpl %ecx, %edx | cmovgl %ecx, %edx"
    end = f"{POLL} | cmpl %ecx, %ebx | jl @outer"
    assert roles(cap, counted("a", 8, limit="%edx"), end) == [role, "main"]


@pytest.mark.parametrize(("compiler", "role"), [("c2", "builtin"), ("jvmci", "main")])
def test_a_loop_that_neither_polls_nor_counts_in_an_int(compiler, role):
    assert roles("top: movq %rax, (%rdi, %rcx, 8) | decq %rcx | jge @top", compiler=compiler) == [
        role
    ]


def test_an_intrinsics_loop_may_count_in_an_int():
    assert roles(counted("a", 16, "pcmpestri $0xc, (%rsi), %xmm0", "%r9d")) == ["builtin"]


@pytest.mark.parametrize(("compiler", "expected"), [("c2", ["main"]), ("c1", [])])
def test_a_loop_in_an_exception_handler_counts_only_if_it_ran(compiler, expected):
    assert roles("retq", "xorl %ebx, %ebx", counted("a", 1), compiler=compiler) == expected


def test_a_loop_is_where_its_poll_is_and_not_at_a_call_within_it():
    (loop,) = verdict_of(counted("a", 1, f"{CALL} ; - Foo::bar@95 (line 30) | {POLL}")).loops
    assert loop.place[0].line == 27


def test_a_loop_without_a_poll_is_where_its_predicates_are():
    listing = f"""cmpl %edx, %ecx | jae @trap | {counted("a", 1)} | retq
        trap: {PREDICATE_TRAP} ;OopMap{{}} ;*iload ; - Foo::bar@8 (line 12)"""
    (loop,) = verdict_of(listing).loops
    assert loop.place[0].line == 12


def is_tail(*pieces):
    return verdict_of(" | ".join([*pieces, "retq"])).loops[-1].is_tail


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("andl $-2, %ebx", True),
        ("andl $-256, %ebx", True),
        ("andl $0x7ffffff8, %ebx", True),
        ("andl $-8, %ebx | je @on | xorl %ebx, %ebx | on: nop", True),
        ("andl $-8, %ebx | cmovll %edx, %ebx", True),
        ("andl $-512, %ebx", False),
        ("andl $-1, %ebx", False),
        ("andl $-7, %ebx", False),
        ("andl %edx, %ebx", False),
        ("orl $-8, %ebx", False),
        ("andl $-8, %edx", False),
    ],
)
def test_a_tail_starts_at_a_length_that_was_rounded_down(start, expected):
    assert is_tail("movl %ecx, %ebx", start, counted("a", 1)) is expected


LENGTH = "movl 0x10(%rbp), %r8d | movl 0xc(%r8), {}"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("nop", "nop", False),
        ("movl %ecx, %ebx", "decl %ecx", True),
        ("movl %ecx, %ebx", "addl %edx, %ebx | addl %edx, %ecx", True),
        ("movl %ecx, %ebx", "addl %edx, %ecx", False),
        ("movl %ecx, %ebx | sarl $1, %ebx", "nop", False),
        ("movl %ecx, %ebx", "movl $1000, %ecx", False),
        (LENGTH.format("%ebx"), LENGTH.format("%ecx"), True),
        (LENGTH.format("%ebx"), LENGTH.format("%ecx").replace("0x10", "0x14"), False),
    ],
)
def test_what_was_rounded_is_the_tails_own_limit(before, after, expected):
    assert is_tail(before, "andl $-8, %ebx", after, counted("a", 1)) is expected


@pytest.mark.parametrize(
    ("limit", "step", "expected"),
    [("nop", 8, True), ("nop", 1, False), ("nop", -1, False), ("andl $-8, %edx", 1, True)],
)
def test_a_tail_starts_where_a_loop_stopped_that_leaves_elements(limit, step, expected):
    assert is_tail(limit, counted("a", step, limit="%edx"), CALL, counted("b", 1)) is expected


def test_a_loop_that_resumes_an_enclosing_loops_counter_is_no_tail():
    outer_end = f"{POLL} | addl $8, %edx | cmpl %ecx, %edx | jl @outer"
    assert not is_tail("outer: movl %edx, %ebx", counted("a", 1), outer_end)


def test_a_chain_runs_in_the_order_of_control_and_not_of_addresses():
    pieces = ("jmp @b", counted("a", 1), "retq", counted("b", 8), "jmp @a")
    assert roles(*pieces) == ["post", "main"]


def test_a_guard_may_skip_a_link_of_the_chain():
    pieces = (counted("a", 1), "jge @c", counted("b", 8), counted("c", 1))
    assert roles(*pieces) == ["pre", "main", "post"]


def test_a_loop_within_a_builtin_loop_is_builtin_too():
    inner = "in: decq %rdx | jne @in"
    assert roles("top: nop", inner, "decq %rcx | jne @top") == ["builtin", "builtin"]
