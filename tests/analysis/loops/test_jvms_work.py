"""The JVM's own calls, loops and barriers are told from the program's."""

import pytest

from hsdisctl.analysis.code import Code
from tests.analysis.loops.support import ARM_END, CALL, POLL, X86_END, reasons, verdict_of


def test_the_entry_barrier_on_aarch64_is_no_call_and_no_fence():
    listing = """ldr w8, @guard | dmb ishld | ldr w9, [x28, #0x24] | cmp w8, w9 | b.eq @body
        mov x8, #0x7800 | movk x8, #0x1b3b, lsl #16 | movk x8, #0x55, lsl #32 | blr x8 | b @body
        guard: nop | body: ret"""
    verdict = verdict_of(listing, "aarch64")
    assert (verdict.calls, verdict.barriers) == ((), ())


def test_c1s_entry_barrier_is_no_call():
    listing = (
        "subq $0x40, %rsp | cmpl $0, 0x20(%r15) | je @body | callq 0x7f0000000100 | body: retq"
    )
    assert verdict_of(listing, compiler="c1").calls == ()


@pytest.mark.parametrize(
    ("body", "barriers"),
    [
        ("xorq %rdx, %r8 | shrq $0x14, %r8 | cmpq $0, %r8 | jne @top", ("G1 post-write",)),
        ("shrq $9, %r8 | addq %r8, %rdx | cmpb $0, (%rdx) | jne @top", ("card mark",)),
        ("shrq $9, %r8 | movb %r12b, 0x10(%r8)", ()),
        ("callq *%r10 ;{runtime_call store_barrier_on_oop_field_with_healing}", ("ZGC store",)),
        ("callq *%r10 ;{runtime_call shenandoah_pre_barrier_slow}", ("SATB pre-write",)),
    ],
)
def test_barriers_in_c1s_code(body, barriers):
    verdict = verdict_of(f"top: {body} | retq", compiler="c1")
    assert (verdict.calls, verdict.barriers) == ((), barriers)


def test_zgcs_slow_path_on_aarch64_is_no_call():
    listing = f"""top: ldr x3, [x4, #0x10] | ldr x9, [x28, #0x20] | and x9, x9, x3 | cbnz x9, @slow
        back: {ARM_END} | slow: mov x0, x3 | mov x8, #0xd5d0 | blr x8 | mov x3, x0 | b @back"""
    (loop,) = verdict_of(listing, "aarch64").loops
    assert (loop.calls, loop.barriers) == ((), ("ZGC load",))


@pytest.mark.parametrize(
    ("routine", "barrier"),
    [
        ("", "GC"),
        ("ShenandoahRuntime::load_reference_barrier_strong", "Shenandoah load"),
        ("ShenandoahRuntime::write_ref_field_pre", "SATB pre-write"),
    ],
)
def test_shenandoahs_slow_path_may_lie_in_line(routine, barrier):
    test = "cmpb $0, 0x39(%r15)" if routine else "testb $1, 0x20(%r15)"
    listing = f"""top: {test} | je @done | movq %r8, %rdi
        callq *%r10 ;{{runtime_call {routine}}} | done: {X86_END}"""
    (loop,) = verdict_of(listing).loops
    assert (loop.calls, loop.barriers, len(loop.addresses)) == ((), (barrier,), 5)


def test_a_retried_atomic_update_is_a_barrier_of_the_loop_around_it():
    listing = f"""top: add x4, x5, #0x10 | str w3, [x6, w1, sxtw #2]
        retry: ldaxr x8, [x4] | add x8, x8, x3 | stlxr w9, x8, [x4] | cbnz w9, @retry | {ARM_END}"""
    loop, retry = verdict_of(listing, "aarch64").loops
    assert (loop.barriers, reasons(loop), retry.role) == (("atomic",), ["barrier"], "builtin")


def test_a_loop_that_counts_at_its_top_and_never_polls_is_the_jits():
    listing = """top: cmp w0, #8 | b.lt @done | ld1 { v3.8h }, [x2] | fmov x9, d0 | cbnz x9, @done
        sub w0, w0, #8 | b @top | done: ret"""
    assert [each.role for each in verdict_of(listing, "aarch64").loops] == ["builtin"]


def test_osr_code_does_not_begin_with_a_call_of_the_programs():
    listing = (
        "int3 | movl %eax, -0x14000(%rsp) | movq %rsi, %rdi | callq *%r10 | callq *%r11 | retq"
    )
    assert verdict_of(listing, osr=True).calls == ("unnamed stub",)


@pytest.mark.parametrize(
    "setup",
    ["subq $8, %rsp | vmovsd %xmm0, (%rsp)", "btq $0x12, %r11 | jae @done | rorq $0x11, %r11"],
)
def test_a_cast_is_no_call_where_its_stub_has_no_name(setup):
    listing = f"je @done | {setup} | callq 0x7f0000000100 ;{{runtime_call}} | done: retq"
    assert verdict_of(listing).calls == ()


def test_a_stale_position_does_not_move_a_loop():
    listing = f"""top: incl %ebx ;*goto ; - Foo::bar@20 (line 11) | {POLL} | cmpl %ecx, %ebx
        jl @top ;*if_icmpge ; - Foo::bar@70 (line 24) | retq"""
    (loop,) = verdict_of(listing).loops
    assert loop.place[0].line == 24


@pytest.mark.parametrize(
    ("method", "name"), [("arraycopy", "stub for arraycopy"), ("size", "unnamed stub")]
)
def test_a_stub_takes_no_neighbours_name(method, name):
    listing = f"callq *%r10 ;{{runtime_call}} | nop ;*invokestatic {method} | retq"
    assert verdict_of(listing).calls == (name,)


@pytest.mark.parametrize(
    ("between", "expected"),
    [("incl %ecx", [0, 2]), ("vpbroadcastd %xmm1, %ymm2", []), ("callq 0x7f0000000100", [])],
)
def test_an_integer_that_only_waits_in_a_vector_register_is_a_spill(between, expected):
    code = Code(verdict_of(f"vmovd %ecx, %xmm1 | {between} | vmovd %xmm1, %ecx | retq").blob)
    assert sorted(at for at, names in code.idioms.items() if "vector-spill" in names) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [(POLL, True), (f"{POLL} | {CALL}", False), (f"{POLL} | testl %ecx, %ecx | je @out", False)],
)
def test_a_loop_is_endless_only_if_nothing_can_end_it(body, expected):
    (loop,) = verdict_of(f"top: {body} | jmp @top | out: retq").loops
    assert loop.is_endless == expected
