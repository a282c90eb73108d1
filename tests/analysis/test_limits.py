"""The rules for calls, cold code, checks and barriers, each at its edge."""

import pytest

from hsdisctl.analysis import traps
from hsdisctl.analysis.code import Code
from hsdisctl.analysis.verdict import analyse
from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Jvm
from tests.analysis.loops.support import BASE, CALL, NEW, POLL, RANGE_TRAP, X86_END, verdict_of
from tests.analysis.test_calls_and_checks import READY_MADE, RETHROW, UNNAMED, first_call

LEAF = "callq 0x7f0000000100 ;{runtime_call}"
TRAP = "callq 0x7f0000000100 ;{runtime_call UncommonTrapBlob}"
PRE_BARRIER = "callq *%r10 ;{runtime_call g1_pre_barrier_slow}"
A_LEAF, IN_JVM = ("leaf", "unnamed stub"), ("runtime", "call into the JVM")


def nops(count):
    return "nop | " * count


def rows(by_address):
    return {(address - BASE) // 4: value for address, value in by_address.items()}


def names(listing, **settings):
    return [(x.kind, x.name) for x in verdict_of(listing, **settings).callees.values()]


@pytest.mark.parametrize(
    ("listing", "expected"),
    [
        (f"movq %r15, %rdi | {nops(7)}{LEAF}", IN_JVM),
        (f"movq %r15, %rdi | {nops(8)}{LEAF}", A_LEAF),
        (f"movq %r15, %rdi | je @on | on: {LEAF}", A_LEAF),
        (f"btq $1, %r11 | {nops(2)}{LEAF}", ("runtime", "subtype check")),
        (f"btq $1, %r11 | {nops(3)}{LEAF}", A_LEAF),
        (f"subq $8, %rsp | vmovsd %xmm0, 8(%rsp) | {LEAF}", A_LEAF),
        (f"subq $8, %rsp | vmovsd %xmm0, (%rsi) | {LEAF}", A_LEAF),
        (f"subq $8, %rsp | vmovsd (%rsp), %xmm0 | {LEAF}", A_LEAF),
        (f"subq $8, %rsp | movq %rax, (%rsp) | {LEAF}", A_LEAF),
        (f"nop | subq $8, %rsp | vmovsd %xmm0, (%rsp) | {LEAF}", A_LEAF),
        (f"jl @on | {LEAF} | on: nop", A_LEAF),
        (f"jb @on | {LEAF} | nop | on: nop", A_LEAF),
        (f"{LEAF} | nop | nop ;*invokestatic arraycopy", A_LEAF),
        (f"{UNNAMED} ;*invokevirtual other", ("runtime", "unnamed stub")),
        (
            f"movabsq $0x800, %rsi ;{{metadata('a/B')}} | {UNNAMED} ;*checkcast",
            ("runtime", "unnamed stub"),
        ),
        ("callq 0x7f0000000100 ;OopMap{} ;{runtime_call notify}", ("runtime", "notify")),
        ("movabsq $0x100, %r10 ;{runtime_call jint_fill} | callq *%r10", ("leaf", "jint_fill")),
        ("callq 0x7f0000000100 ;OopMap{}", ("java", "a method")),
        (f"movl $7, %esi | {TRAP}", ("trap", "unloaded")),
        (f"movl $0, %esi | {TRAP}", ("trap", "unloaded")),
        (f"movl $7, %esi | {UNNAMED}", ("runtime", "unnamed stub")),
        (f"movl $-28, %esi | {UNNAMED}", ("trap", "range check")),
        (f"movl $-28, %esi | {LEAF}", A_LEAF),
        (f"movl $-28, %ecx | {TRAP}", ("trap", "uncommon trap")),
        (f"movl $-28, %esi | movl %esi, (%rsp) | {TRAP}", ("trap", "uncommon trap")),
        (f"movl $-28, %esi | {nops(199)}{TRAP}", ("trap", "range check")),
        (f"movl $-28, %esi | {nops(200)}{TRAP}", ("trap", "uncommon trap")),
    ],
    ids=lambda each: str(each)[-70:],
)
def test_what_a_calls_neighbours_tell(listing, expected):
    assert first_call(f"{listing} | retq") == expected


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        (nops(59), "a.B"),
        (nops(60), None),
        ("movabsq $0x900, %rdx ;{metadata({method} {0x900} 'f')} | ", "a.B"),
    ],
    ids=["near", "far", "a method"],
)
def test_the_class_that_an_allocation_is_passed(between, expected):
    (site,) = verdict_of(
        f"movabsq $0x800, %rsi ;{{metadata('a/B')}} | {between}{NEW} | retq"
    ).allocations
    assert site.type == expected


def test_calls_of_one_stub_share_the_name_that_one_has():
    named, other = "callq 0x7f0000000100 ;{runtime_call jint_fill}", LEAF.replace("0100", "0200")
    far = "movabsq $0x7f0000000100, %r10 | callq *%r10"
    found = [name for _, name in names(f"{LEAF} | {named} | {other} | {far} | callq *%r11 | retq")]
    assert found == ["jint_fill", "jint_fill", "unnamed stub", "jint_fill", "unnamed stub"]


def test_the_halt_after_a_trap_on_jdk_8_is_part_of_it():
    assert names(f"retq | {UNNAMED} | {LEAF}", jdk=8) == [("trap", "uncommon trap")] * 2
    assert names(f"{UNNAMED} | nop | retq", compiler="c1") == [("runtime", "unnamed stub")]
    assert names(f"a: retq | {UNNAMED} | nop | jmp @a", compiler="c1") == [
        ("runtime", "unnamed stub")
    ]
    assert names(f"a: retq | {UNNAMED} | nop | nop | jmp @a", compiler="c1") == [
        ("trap", "unnamed stub")
    ]


def test_the_source_names_stubs_and_callees():
    blob = verdict_of(f"{LEAF} | {CALL} ; - Foo::bar@1 | {CALL} | {NEW} ; - Foo::bar@2 | retq").blob
    verdict = analyse(
        blob, Jvm("21"), {0x7F0000000100: "jint_fill"}.get, lambda _, name: Method("Bar", name)
    )
    assert verdict.usual_callees == ("jint_fill", "Bar::work", "work")
    assert verdict_of(f"je @a | retq | a: {CALL} | {RANGE_TRAP}").usual_callees == ()


def test_osr_code_enters_at_its_last_prologue():
    bang = "movl %eax, -0x14000(%rsp)"
    verdict = verdict_of(
        f"{bang} | {LEAF} | retq | {bang} | {bang} | {CALL} | {LEAF} | retq", osr=True
    )
    assert rows(verdict.cold) == dict.fromkeys(range(3), "unused entry")
    assert (verdict.calls, verdict.callees[BASE + 4].kind) == (("work", "unnamed stub"), "leaf")
    assert Code(verdict_of("int3 | nop | retq", osr=True).blob).entry == 1


@pytest.mark.parametrize(
    ("reason", "action", "jdk", "expected"),
    [
        (1, 4, 21, ("null_check", "make_not_compilable")),
        (0, 0, 21, None),
        (1, 5, 21, None),
        (19, 0, 8, ("unstable_if", "none")),
        (20, 0, 8, None),
        (8, 2, None, (None, "reinterpret")),
    ],
)
def test_a_traps_numbers(reason, action, jdk, expected):
    trap = traps.decode(reason, action, jdk)
    assert (trap and (trap.reason, trap.action)) == expected


def test_an_unlisted_jdk_may_use_any_numbering():
    readings = (("unloaded", (8,)), ("profile_predicate", (11, 17, 21, 25, 26, 27)))
    assert traps.decode(8, 0, 99).readings == readings


DEOPTIMIZE = "callq 0x7f0000000100 ;{runtime_call DeoptimizationBlob}"


@pytest.mark.parametrize(
    ("request_", "compiler", "expected"),
    [
        ("movl $-28, 0x300(%r15)", "jvmci", "range check"),
        ("movl $-268, %eax | movl %eax, 0x300(%r15)", "jvmci", "null check"),
        ("movl $5, 0x2f0(%r15) | movl $-28, 0x300(%r15)", "jvmci", "range check"),
        ("movl $-28, %eax | incl %eax | movl %eax, 0x300(%r15)", "jvmci", "perhaps a range check"),
        ("movl $-28, 0x300(%rsi)", "jvmci", "perhaps a range check"),
        ("movl $-28, 0x300(%r15)", "c2", "uncommon trap"),
    ],
)
def test_graal_stores_a_traps_reason_in_the_thread(request_, compiler, expected):
    verdict = verdict_of(f"jae @fail | retq | fail: {request_} | {DEOPTIMIZE}", compiler=compiler)
    assert rows(verdict.checks) == {0: expected}


MAKES_EXCEPTION = "callq 0x7f0000000100 ;{runtime_call createOutOfBoundsException} | retq"


@pytest.mark.parametrize(
    ("branch", "failure", "compiler", "expected"),
    [
        ("jae", MAKES_EXCEPTION, "jvmci", "range check"),
        ("jae", MAKES_EXCEPTION, "c2", None),
        ("jae", f"{UNNAMED} | nop", "c1", "perhaps a range check"),
        ("je", f"{UNNAMED} | nop", "c1", "unnamed stub"),
        ("jae", "movabsq $0x7000, %rax ;{oop} | retq", "c2", "perhaps a range check"),
        ("jae", "movabsq $0x7000, %rax ;{oop(a 'a/B'{0x7000})} | retq", "c2", None),
        ("jae", f"movabsq $0x7000, %rax ;{{oop}} | movl $-10, %esi | {TRAP}", "c2", "null check"),
        ("jae", f"movl $-10, %esi | {TRAP} | {READY_MADE}", "c2", "null check"),
        (
            "ja",
            f"jmp 0x7f0000000200 ;{{runtime_call SafepointBlob}} | {READY_MADE}",
            "c2",
            "safepoint",
        ),
        ("jae", f"{NEW} | jmp @back | {READY_MADE}", "c2", None),
        ("jae", f"cmpb $0, 0x40(%r15) | jne @back | {READY_MADE} | {RETHROW}", "c2", "range check"),
        ("jae", f"movl %r12d, (%rax, %rbx) | retq | {READY_MADE}", "c2", "perhaps a range check"),
        (
            "ja",
            "jmp 0x7f0000000200 ;{runtime_call polling_page_return_handler_blob}",
            "c2",
            "safepoint",
        ),
    ],
)
def test_what_a_branch_checks(branch, failure, compiler, expected):
    verdict = verdict_of(f"{branch} @fail | back: retq | fail: {failure}", compiler=compiler)
    assert verdict.checks.get(BASE) == expected


@pytest.mark.parametrize(
    ("test", "call", "is_barrier"),
    [
        ("shrq $18, %r8 | cmpb $0, (%r9, %r8) | je", LEAF, True),
        ("shrq $17, %r8 | cmpb $0, (%r9, %r8) | je", LEAF, False),
        ("shrq $18, %r8 | cmpl $0, (%r9, %r8) | je", LEAF, False),
        (f"testl $1, 0x20(%r15) | {nops(4)}je", LEAF, True),
        (f"testl $1, 0x20(%r15) | {nops(5)}je", LEAF, False),
        ("cmpl $1, 0x20(%r15) | je", LEAF, False),
        ("testl $1, 0x20(%rsi) | je", LEAF, False),
        ("testl $1, 0x20(%r15) | jne", LEAF, False),
        ("testl $1, 0x20(%r15) | je", f"{LEAF} | {CALL}", False),
        ("testl $1, 0x20(%r15) | je", "incl %eax", False),
    ],
)
def test_a_barriers_slow_path_in_line(test, call, is_barrier):
    verdict = verdict_of(f"{test} @done | {call} | done: retq")
    assert set(verdict.cold.values()) == ({"GC barrier"} if is_barrier else set())


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        (f"je @back | {NEW}", None),
        (f"{NEW} | {NEW}", None),
        (f"{PRE_BARRIER} | {CALL}", None),
        (f"movq %r15, %rdi | {LEAF} | {CALL}", None),
        (f"cmpb $0, 0x40(%r15) | jne @back | {PRE_BARRIER}", None),
        ("je @back | " * 23 + PRE_BARRIER, "GC barrier"),
        ("je @back | " * 24 + PRE_BARRIER, None),
    ],
    ids=range(7),
)
def test_what_a_slow_path_out_of_line_may_hold(path, reason):
    assert (
        verdict_of(f"jo @path | back: retq | path: {path} | jmp @back").cold.get(BASE + 8) == reason
    )


def test_unreached_code_is_a_handler_or_a_trap_and_a_method_that_only_throws_is_not_cold():
    assert rows(verdict_of(f"retq | {RANGE_TRAP} | {RETHROW}").cold) == {
        1: "range check",
        2: "range check",
        3: "exception",
    }
    assert verdict_of(f"incl %eax | {RETHROW}").cold == {}


@pytest.mark.parametrize(
    ("loop", "found"),
    [
        (f"{POLL} | jne @top", 1),
        (f"{CALL} | jne @top", 1),
        ("cmpq %rax, %rbx | jne @top", 0),
        ("testl %eax, %eax | jne @top", 0),
    ],
)
def test_only_a_java_loop_brings_a_handler_back_to_life(loop, found):
    assert len(verdict_of(f"retq | incl %eax | top: {loop} | retq").loops) == found


def test_two_switches_without_tables_leave_their_loop_unknown():
    switch = "jmpq *(%r10, %r8, 8)"
    (loop,) = verdict_of(f"top: {switch} | {CALL} | {switch} | {CALL} | {X86_END}").loops
    assert loop.calls is None


def test_one_table_ends_where_the_next_begins():
    listing = f"""movabsq $0x800, %r10 | jmpq *(%r10, %r8, 8) | retq
        movabsq $0x808, %r10 | jmpq *(%r10, %r8, 8) | {CALL} | retq"""
    assert verdict_of(listing, constants={0x800: BASE + 8, 0x808: BASE + 20}).calls == ()


def test_a_far_jump_to_a_stub_is_no_switch():
    assert (
        verdict_of(
            f"movabsq $0x800, %r10 ;{{runtime_call}} | {nops(2)}jmpq *%r10 | {CALL} | retq"
        ).calls
        == ()
    )


@pytest.mark.parametrize(
    ("compiler", "first", "loops"), [("c2", "jmp", 1), (None, "jmp", 0), ("c1", "jne", 1)]
)
def test_only_c1_patches_a_jump(compiler, first, loops):
    assert (
        len(
            verdict_of(
                f"site: {first} @stub | retq | stub: {CALL} | jmp @site", compiler=compiler
            ).loops
        )
        == loops
    )


@pytest.mark.parametrize(("between", "expected"), [(10, ("G1 post-write",)), (11, ())])
def test_g1s_barrier_needs_a_card_within_twelve_instructions(between, expected):
    listing = f"xorq %rdx, %r8 | shrq $0x14, %r8 | je 0x100 | {nops(between)}shrq $9, %rdx | retq"
    assert verdict_of(listing).barriers == expected


@pytest.mark.parametrize(
    ("listing", "expected"),
    [
        (
            "shrq $9, %r8 | movb $0, (%r9, %r8) | callq *%r10 ;{runtime_call write_barrier_post}",
            ("G1 post-write",),
        ),
        ("lock addl $0, -0x40(%rsp) | callq *%r10 ;{runtime_call G1Unknown}", ("GC", "fence")),
        (f"je @done | lock addl $0, -0x40(%rsp) | {RANGE_TRAP}", ()),
    ],
)
def test_which_barriers_are_named(listing, expected):
    assert verdict_of(f"{listing} | done: retq").barriers == expected
