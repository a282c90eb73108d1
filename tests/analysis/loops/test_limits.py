"""Each rule of a loop's verdict at its edge, with a listing on either side."""

import pytest

from tests.analysis.loops.support import (
    BASE,
    CALL,
    LOAD,
    NEW,
    POLL,
    PREDICATE_TRAP,
    RANGE_TRAP,
    STORE,
    X86_END,
    reasons,
    verdict_of,
)
from tests.analysis.loops.test_blockers import COPY, FLOAT_SUM, MIDDLING, SUM, blockers
from tests.analysis.loops.test_positions import CALLER, on
from tests.analysis.loops.test_roles import counted, roles

BY_TWO = "addl $2, %ebx | cmpl %ecx, %ebx | jl @top | retq"
DOWN = "decl %ebx | cmpl %ecx, %ebx | jg @top | retq"
STUB = "callq *%r10 ;{runtime_call jint_arraycopy}"


@pytest.mark.parametrize(
    ("body", "size", "expected"),
    [
        (COPY, 8, ["few-iterations"]),
        (COPY, 9, []),
        (COPY, 44, []),
        (COPY, 45, ["large-body"]),
        (f"{COPY} | {COPY}", 14, ["few-iterations"]),
        (f"{COPY} | {COPY}", 15, []),
    ],
)
def test_the_size_of_a_body_that_was_not_unrolled(body, size, expected):
    assert blockers(body, padding="nop | " * (size - 4 - body.count("|"))) == expected


@pytest.mark.parametrize(
    ("step", "size", "expected"),
    [(2, 15, ["few-iterations"]), (2, 16, []), (3, 12, []), (2, 90, [])],
)
def test_the_size_of_an_unrolled_body_is_that_of_one_copy(step, size, expected):
    main = counted("a", step, "nop | " * (size - 5) + COPY)
    loop, _ = verdict_of(f"{main} | {counted('b', 1, COPY)} | retq").loops
    assert reasons(loop) == expected


@pytest.mark.parametrize(
    ("load", "store", "jdk", "expected"),
    [
        ("0x10(%rsi", "0x1c(%rsi", 21, ["dependence memory"]),
        ("0x10(%rsi", "0x20(%rsi", 21, []),
        ("0x10(%rsi", "0x14(%rsi", 27, ["dependence memory"]),
        ("0x10(%rsi", "0x11(%rsi", 27, ["dependence memory"]),
        ("0x10(%rsi", "0x10(%rsi", 17, []),
        ("0x1c(%rsi", "0x10(%rsi", 17, ["overlap"]),
        ("0x20(%rsi", "0x10(%rsi", 17, []),
        ("0x10(%rsi", "0x20(%rdi", 17, []),
    ],
)
def test_how_near_a_store_may_be_to_a_load(load, store, jdk, expected):
    assert (
        blockers(f"movl {load}, %rbx, 4), %eax | movl %eax, {store}, %rbx, 4)", jdk=jdk) == expected
    )


def test_ahead_means_lower_in_a_loop_that_counts_down():
    assert blockers(f"{LOAD} | movl %eax, 0xc(%rsi, %rbx, 4)", DOWN) == ["dependence memory"]
    assert blockers(f"{LOAD} | movl %eax, 0x14(%rsi, %rbx, 4)", DOWN) == []


def test_an_offset_in_a_variable_may_overlap():
    body = f"leal (%rbx, %r9), %edx | {LOAD} | movl %eax, 0x10(%rdi, %rdx, 4)"
    rest = f"top: {MIDDLING}{body} | {X86_END} | trap: {PREDICATE_TRAP}"
    assert reasons(verdict_of(f"cmpl %r8d, %r9d | jae @trap | {rest}").loops[0]) == ["overlap"]
    assert reasons(verdict_of(f"cmpl %r8d, %r9d | jge @trap | {rest}").loops[0]) == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("vmovss 0x10(%rsi, %rbx, 4), %xmm0 | movl %eax, 0x14(%rdi, %rbx, 4)", []),
        (
            "vcvtsi2ssl 0x10(%rsi, %rbx, 4), %xmm0, %xmm0 | movl %eax, 0x14(%rdi, %rbx, 4)",
            ["overlap"],
        ),
        ("movzbl 0x10(%rsi, %rbx, 8), %eax | movq %rdx, 0x10(%rdi, %rbx, 8)", []),
        ("movl 0x10(%rsi, %rbx, 8), %eax | movq %rdx, 0x10(%rdi, %rbx, 8)", ["stride gaps"]),
        ("movb %al, 0x10(%rdi, %rbx, 2)", ["stride gaps"]),
        ("addl $9, %edx | movzbl 0x10(%rsi, %rdx), %eax", ["stride gaps"]),
        ("movl %eax, 0x10(%rdi, %rbx, 8) | movl %eax, 0x14(%rdi, %rbx, 8)", []),
        ("movl %r8d, %edx | andl $7, %edx | addl %ebx, %edx | movl %eax, 0x10(%rdi, %rdx, 4)", []),
        ("movswl 0x10(%rsi, %rbx, 2), %eax | " + STORE, ["operation subwords"]),
        ("movsbl 0x10(%rsi, %rbx), %eax | addl %eax, %r8d", ["operation subwords"]),
        ("movswl 0x10(%rsi, %rbx, 2), %eax | addl %eax, %r8d", []),
        ("movsbl 0x10(%rsi, %rbx), %eax | movb %al, 0x10(%rdi, %rbx)", []),
        (f"{LOAD} | imull %eax, %eax | addl %eax, %r8d", []),
        (f"{LOAD} | leal (%r8, %rax, 2), %r8d", []),
        (f"{LOAD} | subl %eax, %r8d", ["reduction plain"]),
        (f"{LOAD} | xorl %eax, %r8d", ["reduction plain"]),
        (f"{LOAD} | shlxl %eax, %r8d, %r8d", []),
        (f"{LOAD} | leal (%rax, %r8, 2), %r8d", ["dependence variable"]),
        (f"{SUM} | addl 0x10(%rdi, %rbx, 4), %r9d", []),
        (f"{SUM} | movl %r9d, 0x10(%rsi, %rbx, 4)", []),
        (f"{FLOAT_SUM} | vaddss 0x10(%rdi, %rbx, 4), %xmm1, %xmm1", []),
        ("movl %edx, 0x10(%rdi, %rbx, 4) | movl 0xc(%rbp), %edx", []),
        (f"{STORE} | {LOAD}", ["dependence variable"]),
        (f"{STORE} | {LOAD} | {POLL}", []),
        (f"{LOAD} ;*aaload | {CALL}", []),
        (f"{STORE} ;*aaload | {CALL}", ["call work"]),
        (f"movq 0x10(%rsi), %rsi | movl %eax, 0xc(%rsi) | {CALL}", []),
        (f"imull $3, %edx, %edx | movl %eax, 0x10(%rdi, %rdx, 4) | {CALL}", ["call work"]),
        (f"{LOAD} | cmpl $5, %r10d | cmovll %r9d, %eax | {STORE}", []),
        (f"{LOAD} | cmpl $5, %eax | jp @on | jne @on | nop | on: {STORE}", ["branch if"]),
        (f"{LOAD} | cmpl $5, %eax | jp @on | ja @on | jne @on | nop | on: {STORE}", []),
        (f"{LOAD} | cmpl 0xc(%rbp), %eax | je @out | {STORE}", ["branch exit"]),
        (f"cmpl 0x10(%rsi, %rbx, 4), %ebx | jae @out | {STORE}", ["branch exit"]),
    ],
)
def test_what_is_and_is_not_in_the_way(body, expected):
    assert blockers(body) == expected


@pytest.mark.parametrize(
    ("second", "expected"),
    [("%xmm1, %xmm1", ["reduction by hand"]), ("%xmm0, %xmm0", ["reduction float"])],
)
def test_a_sum_that_was_unrolled_by_hand_has_several_totals(second, expected):
    assert blockers(f"{FLOAT_SUM} | vaddss 0x14(%rsi, %rbx, 4), {second}", BY_TWO) == expected


def test_vectors_must_be_too_short_for_every_array():
    body = f"{STORE} | movq %rdx, 0x10(%rsi, %rbx, 8)"
    assert blockers(body, flags={"MaxVectorSize": "8"}) == []


def test_a_long_counter_is_a_reason_only_in_a_loop_that_polls():
    listing = (
        f"top: cmpl %edx, %r8d | jae @trap | {STORE} | incq %rbx | cmpq %rcx, %rbx | jl @top | retq"
    )
    assert reasons(verdict_of(f"{listing} | trap: {RANGE_TRAP}").loops[0]) == ["range-check"]


UNCOUNTED = "decq %rcx | jge @top | retq"


@pytest.mark.parametrize(
    ("body", "role"),
    [
        (STUB, "builtin"),
        (CALL, "main"),
        (POLL, "main"),
        (".byte 0xd5 ; not decoded", "main"),
        ("testq %rax, %rax | je @trap", "main"),
        ("nop | " + counted("a", 1), "outer"),
    ],
)
def test_what_shows_that_the_program_wrote_a_loop(body, role):
    assert verdict_of(f"top: {body} | {UNCOUNTED} | trap: {RANGE_TRAP}").loops[0].role == role


ZERO = "movq %rax, (%rdi, %rcx)"


@pytest.mark.parametrize(
    ("body", "step", "comparison", "role"),
    [
        (f"{ZERO} | nop", 8, "cmpq %rdx, %rcx", "builtin"),
        (ZERO, 16, "cmpq %rdx, %rcx", "main"),
        (ZERO, 8, "cmpl %edx, %ecx", "main"),
        (f"{ZERO} | incq %rax", 8, "cmpq %rdx, %rcx", "main"),
        ("addq %rax, (%rdi, %rcx)", 8, "cmpq %rdx, %rcx", "main"),
        ("incq %rax", 8, "cmpq %rdx, %rcx", "main"),
    ],
)
def test_graal_zeroes_an_object_a_word_at_a_time(body, step, comparison, role):
    assert roles(
        f"top: {body} | addq ${step}, %rcx | {comparison} | jl @top", compiler="jvmci"
    ) == [role]


def graals_loop(body, test):
    (loop,) = verdict_of(
        f"top: {body} | incl %ebx | cmpl %ecx, %ebx | jl @top {test} | retq", compiler="jvmci"
    ).loops
    return loop


IN_SNIPPET = ";*if_icmpge ; - org.graalvm.compiler.hotspot.NewObjectSnippets::zero@3 ; - Foo::bar@1"


@pytest.mark.parametrize(
    ("test", "role"),
    [(on("newarray", 1, 3), "builtin"), (IN_SNIPPET, "builtin"), (on("if_icmpge", 1, 3), "main")],
)
def test_a_snippets_loop_has_no_jump_of_the_program(test, role):
    assert graals_loop(STORE, test).role == role


@pytest.mark.parametrize(
    ("body", "test", "line"),
    [
        (f"jne @on {on('ifne', 2, 4)} | nop | on: nop", on("if_icmpge", 9, 6), 6),
        (f"jne @on {on('ifne', 12, 8)} | nop | on: nop", on("if_icmpge", 1, 2, CALLER), 8),
        (
            (
                f"incl %eax {on('iadd', 1, 3)} | incl %edx {on('iinc', 1, 2, CALLER)} | "
                f"incl %esi {on('iinc', 9, 7)}"
            ),
            "",
            7,
        ),
    ],
)
def test_graals_loop_is_at_its_outermost_jump(body, test, line):
    assert graals_loop(body, test).place[0].line == line


@pytest.mark.parametrize(
    ("blocks", "trap", "line"),
    [(5, PREDICATE_TRAP, 12), (6, PREDICATE_TRAP, None), (0, RANGE_TRAP, None)],
)
def test_a_predicate_places_a_loop_from_six_blocks_away(blocks, trap, line):
    listing = (
        f"jg @trap | {'jl @out | ' * blocks}{counted('a', 1)} | out: retq | "
        f"trap: {trap} {on('iload', 8, 12)}"
    )
    (loop,) = verdict_of(listing).loops
    assert (loop.place[0].line if loop.place else None) == line


def test_a_predicate_belongs_only_to_the_first_loop_below_it():
    both = f"{counted('a', 1)} | xorl %ebx, %ebx | {counted('b', 1)}"
    first, second = verdict_of(
        f"jg @trap | {both} | retq | trap: {PREDICATE_TRAP} {on('iload', 8, 12)}"
    ).loops
    assert (first.place[0].line, second.place) == (12, ())


def test_nested_loops_have_their_depths_and_only_the_inner_a_step():
    listing = (
        f"outer: xorl %ebx, %ebx | {counted('a', 2)} | {POLL} | incl %edx | cmpl %ecx, %edx | "
        f"jl @outer | retq"
    )
    found = [
        (x.address - BASE, x.role, x.depth, x.step, x.is_endless) for x in verdict_of(listing).loops
    ]
    assert found == [(0, "outer", 0, None, False), (4, "main", 1, 2, False)]


def test_the_loop_in_which_jmh_calls_a_benchmark_claims_no_vectors():
    poll = POLL.replace("Foo::bar", "Foo_jmhTest::bar_avgt_jmhStub")
    (loop,) = verdict_of(f"top: {poll} | {X86_END}").loops
    assert (loop.role, loop.vectors.use, loop.is_from_java) == ("harness", None, False)


@pytest.mark.parametrize(
    ("other_exit", "step"),
    [
        ("addl $2, %edx | cmpl %ecx, %edx | jae @out", 1),
        ("addq $2, %rdx | cmpq %rcx, %rdx | jge @out", 1),
        ("addl $2, %edx | cmpl %ecx, %edx | jge @trap", 1),
        ("addl $2, %edx | cmpl %ecx, %edx | jge @out", 1),
    ],
)
def test_the_induction_variable_is_the_one_that_the_last_usual_signed_test_compares(
    other_exit, step
):
    (loop,) = verdict_of(
        f"top: {other_exit} | {POLL} | {X86_END} | out: retq | trap: {RANGE_TRAP}"
    ).loops
    assert loop.step == step


@pytest.mark.parametrize(
    "last",
    [
        "cmpl %ecx, %ebx | jb @top | retq",
        "cmpq %rcx, %rbx | jl @top | retq",
        f"cmpl %ecx, %ebx | jl @top | {RANGE_TRAP}",
    ],
)
def test_a_better_test_wins_over_the_last_one(last):
    listing = (
        f"top: addl $2, %edx | cmpl %edx, %ecx | jle @out | {POLL} | incl %ebx | {last} | out: retq"
    )
    assert verdict_of(listing).loops[0].step == 2


@pytest.mark.parametrize(
    ("body", "step"),
    [
        ("movl 8(%rsp), %ebx | addl $3, %ebx | movl %ebx, 8(%rsp)", 3),
        ("movl %edx, %ebx | addl $3, %edx", 3),
        ("movl %edx, %ebx | movl %esi, %edx | addl $3, %esi", 3),
        (f"addl $3, %eax | movl %eax, %ebx | {STUB}", None),
        ("addl $3, %eax | movl %eax, %ebx | callq *%r10 ;{runtime_call d2i_fixup}", 3),
        ("addl $3, %ebx | jo @on | incl %ebx | on: nop", None),
        ("addl %edx, %ebx", None),
    ],
)
def test_a_counter_is_followed_through_copies_and_spills(body, step):
    assert (
        verdict_of(f"top: {body} | {POLL} | cmpl %ecx, %ebx | jl @top | retq").loops[0].step == step
    )


@pytest.mark.parametrize(
    ("body", "rest", "is_endless"),
    [
        ("jne @slow", "slow: jmp 0x7f0000000200 ;{runtime_call SafepointBlob}", True),
        ("jne @slow", f"slow: {RANGE_TRAP}", False),
        ("jne 0x7f0000000200", "retq", False),
        ("movl (%rsi), %eax ;implicit exception: dispatches to @slow", "slow: retq", False),
        (f"xorl %ebx, %ebx | {counted('a', 1)}", "retq", False),
    ],
)
def test_what_can_end_a_loop(body, rest, is_endless):
    assert verdict_of(f"top: {POLL} | {body} | jmp @top | {rest}").loops[0].is_endless == is_endless


@pytest.mark.parametrize(
    ("body", "may_skip"),
    [
        (f"je @on | {CALL} | on: nop", True),
        (f"{CALL} | je @on | nop | on: nop", False),
        ("nop", False),
        (f"je @other | {CALL} | jmp @on | other: {CALL} | on: nop", False),
        (f"je @on | {NEW} | on: nop", False),
    ],
)
def test_whether_a_pass_can_avoid_the_calls(body, may_skip):
    assert verdict_of(f"top: {body} | {X86_END}").loops[0].may_skip_calls == may_skip


CAP = "leal 8000(%rbx), %edx | cmpl %ecx, %edx | cmovgl %ecx, %edx"


@pytest.mark.parametrize(
    ("cap", "limit", "poll", "role"),
    [
        ("nop", "%ecx", POLL, "strip"),
        ("leal 8000(%rbx), %edx", "%edx", POLL, "outer"),
        (CAP, "%edx", "nop", "outer"),
    ],
)
def test_a_strip_loop_polls_and_has_a_cap_or_its_inner_loops_limit(cap, limit, poll, role):
    assert roles(
        f"outer: {cap}", counted("a", 8, limit=limit), f"{poll} | cmpl %ecx, %ebx | jl @outer"
    ) == [role, "main"]


def strip(label, step):
    return (
        f"{label}s: {CAP} | {counted(label, step, limit='%edx')} | {POLL} | cmpl %ecx, %ebx | "
        f"jl @{label}s"
    )


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        ([counted("a", 1), strip("b", 1)], "pre strip main"),
        ([strip("a", 8), counted("b", 1)], "strip main post"),
        ([strip("a", 8), strip("b", 4)], "strip main strip main"),
        ([counted("a", 8), counted("b", 1, LOAD)], "main post"),
        ([counted("a", 1), counted("b", 1, f"{STORE} | {CALL}")], "main main"),
        ([counted("a", 1), counted("b", 2), counted("c", 8)], "pre main main"),
    ],
)
def test_chains_with_strip_loops_and_different_work(pieces, expected):
    assert roles(*pieces) == expected.split()


@pytest.mark.parametrize(("branch", "second"), [("jge", "post"), ("jae", "main")])
def test_only_a_signed_guard_may_lie_within_a_chain(branch, second):
    guard = f"cmpl %edx, %ebx | {branch} @fail"
    assert roles(counted("a", 8), guard, counted("b", 1), f"retq | fail: {RANGE_TRAP}") == [
        "main",
        second,
    ]


@pytest.mark.parametrize(
    ("body", "bits"),
    [
        ("vmovq 0x10(%rsi, %rbx, 4), %xmm0 | vpmovsxdq %xmm0, %ymm0", 256),
        ("vmovd 0x10(%rsi, %rbx, 2), %xmm0", 32),
        ("vmovsd 0x10(%rsi, %rbx, 4), %xmm0", 0),
        ("movq 0x10(%rsi, %rbx, 4), %rax", 0),
        ("vandpd %ymm2, %ymm1, %ymm1", 256),
    ],
)
def test_the_width_of_short_and_widened_vectors(body, bits):
    assert verdict_of(f"top: {body} | {X86_END}").loops[0].vectors.bits == bits
