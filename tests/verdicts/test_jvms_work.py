"""The JVM's own calls, loops and barriers are told from the program's.

The listings are cut down from what JVMs printed. `name:` is a label, and `@name` its address.
"""

import re

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.verdict import analyse
from hsdisctl.listing import read_blocks
from hsdisctl.recording.model import Jvm

BASE = 0x7F0000001000
X86_END = "incl %ebx | cmpl %ecx, %ebx | jl @top | retq"
ARM_END = "add w1, w1, #1 | cmp w1, w2 | b.lt @top | ret"
POLL = "testl %eax, (%r10) ;OopMap{} ;*goto ; - Foo::bar@90 (line 27) ;{poll}"


def verdict_of(listing, cpu="x86_64", osr=False):
    lines = [each.strip() for each in re.split(r"\||\n", listing.strip())]
    labels = {x.split(":")[0]: BASE + 4 * n for n, x in enumerate(lines) if re.match(r"\w+:", x)}
    text = ""
    for number, line in enumerate(lines):
        line = re.sub(r"@([a-z]+)", lambda name: hex(labels[name[1]]), re.sub(r"^\w+:", "", line))
        text += f"  {BASE + 4 * number:#018x}:   " + "\n    ;".join(line.split(" ;")) + "\n"
    (block,) = read_blocks(text, cpu)
    origin = replace(block.origin, compiler="c2", osr=osr)
    return analyse(replace(block, origin=origin), Jvm("21"))


def reasons(loop):
    return [each.id for each in loop.why_scalar]


def test_the_entry_barrier_on_aarch64_is_no_call_and_no_fence():
    listing = """ldr w8, @guard | dmb ishld | ldr w9, [x28, #0x24] | cmp w8, w9 | b.eq @body
        mov x8, #0x7800 | movk x8, #0x1b3b, lsl #16 | movk x8, #0x55, lsl #32 | blr x8 | b @body
        guard: nop | body: ret"""
    verdict = verdict_of(listing, "aarch64")
    assert (verdict.calls, verdict.barriers) == ((), ())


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
    listing = f"""top: add x4, x5, #0x10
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


def test_a_jump_table_is_no_indirect_index():
    listing = f"""top: movl 0x10(%rsi, %rbx, 4), %r8d | movabsq $0x7f0000000800, %r10
        jmpq *(%r10, %r8, 8) | {X86_END}"""
    (loop,) = verdict_of(listing).loops
    assert reasons(loop) == []


def test_one_array_is_no_overlap_for_a_copy_of_the_counter():
    listing = f"""top: cmpl %edx, %ebx | jae @trap | cmpl %edx, %ebp | jae @trap
        movl 0x10(%rsi, %rbx, 4), %eax | movl %eax, 0x10(%rsi, %rbp, 4) | movl %ebx, %ebp
        {X86_END}
        trap: movl $0xffffffe4, %esi | callq 0x7f0000000100 ;{{runtime_call UncommonTrapBlob}}"""
    (loop,) = verdict_of(listing).loops
    assert reasons(loop) == ["range-check"]


def test_an_element_that_was_loaded_a_pass_early_is_no_dependence():
    listing = f"""top: vmulsd 0x10(%rdx, %rbx, 8), %xmm1, %xmm1 | vsubsd %xmm1, %xmm2, %xmm2
        {POLL} | vmovsd 0x18(%rdi, %rbx, 8), %xmm1 | {X86_END}"""
    (loop,) = verdict_of(listing).loops
    assert "dependence" not in reasons(loop)


def test_a_stale_position_does_not_move_a_loop():
    listing = f"""top: incl %ebx ;*goto ; - Foo::bar@20 (line 11) | {POLL} | cmpl %ecx, %ebx
        jl @top ;*if_icmpge ; - Foo::bar@70 (line 24) | retq"""
    (loop,) = verdict_of(listing).loops
    assert loop.place[0].line == 24
