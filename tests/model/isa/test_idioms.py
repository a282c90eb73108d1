"""The idioms of the CPUs and collectors that this machine's JVM does not show."""

import pytest

from hsdisctl.model.isa import idioms
from hsdisctl.model.isa.cpus import instruction_set_of, parse

ARM_CARD_MARK = "lsr x10, x1, #9 | mov x11, #0x1000 | strb wzr, [x11, x10]"


def found_in(listing, cpu):
    code = [parse(text.strip(), cpu) for text in listing.split("|")]
    return list(idioms.find(code, instruction_set_of(cpu), entries=()))


@pytest.mark.parametrize(
    ("cpu", "listing", "name"),
    [
        ("aarch64", "sub x9, sp, #0x14, lsl #12 | str xzr, [x9]", "stack-bang"),
        ("aarch64", "ldr x8, [x28, #0x450] | ldr wzr, [x8]", "safepoint-poll"),
        ("aarch64", "ldr x8, [x28, #0x448] | cmp sp, x8 | b.hi #16", "return-poll"),
        ("aarch64", ARM_CARD_MARK, "card-mark"),
        ("aarch64", "ldrsb w10, [x28, #0x38] | cbnz w10, #16", "g1-pre-barrier"),
        ("aarch64", "eor x10, x1, x2 | lsr x10, x10, #20 | cbz x10, #16", "g1-post-barrier"),
        ("aarch64", "stlr w0, [x1]", "ordered-access"),
        ("aarch64", "casal w0, w1, [x2]", "atomic-update"),
        ("x86_64", "shrq $9, %r10 | movb $0, (%r11, %r10)", "card-mark"),
        ("x86_64", "testq %rax, 0x28(%r15) | jne 0x10", "zgc-load-barrier"),
        ("x86_64", "movq 0x10(%rsi), %rax | shrq $13, %rax | ja 0x10", "zgc-load-barrier"),
        ("x86_64", "lock cmpxchgl %ebx, 0xc(%rsi)", "atomic-update"),
        ("x86_64", "movl $961, %eax | imull %eax, %ebx", "array-hash-code"),
    ],
)
def test_an_idiom_is_found(cpu, listing, name):
    assert {each for _, each in found_in(listing, cpu)} == {name}


def test_the_instructions_between_are_no_part_of_it():
    assert [index for index, _ in found_in(ARM_CARD_MARK, "aarch64")] == [0, 2]


def test_a_register_must_be_the_same_throughout():
    assert found_in(ARM_CARD_MARK.replace("x11, x10", "x11, x12"), "aarch64") == []
