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


@pytest.fixture
def indexes_of(monkeypatch):
    """Which instructions a made-up pattern finds. Its lines are parted like a listing's."""

    def find(pattern, listing, entries=()):
        monkeypatch.setattr(idioms, "tables", lambda: {"it": {"x86": [pattern.replace("|", "\n")]}})
        idioms._patterns.cache_clear()
        code = [parse(text, "x86_64") for text in listing.split("|")]
        return [index for index, _ in idioms.find(code, instruction_set_of("x86_64"), entries)]

    yield find
    idioms._patterns.cache_clear()


@pytest.mark.parametrize(
    ("pattern", "listing", "indexes"),
    [
        ("inc eax | ret", "incl %eax | nop | retq", [0, 2]),
        ("inc eax | ...1 | ret", "incl %eax | cltq | retq", [0, 2]),
        ("inc eax | ...1 | ret", "incl %eax | cltq | cltq | retq", []),
        ("inc eax | ? cdqe | ret", "incl %eax | retq", [0, 1]),
        ("inc eax | ? cdqe | ret", "incl %eax | cltq | retq", [0, 1, 2]),
        ("inc eax | cdqe | ret", "incl %eax | retq", []),
        ("inc eax | ~ ret", "incl %eax | retq", [0]),
        ("inc eax | ~ ret", "incl %eax | cltq", []),
        ("inc <a> | ...1 | dec <a>", "inc eax | inc ebx | dec eax | dec ebx", [0, 2, 1, 3]),
        ("jne 0 | call r10", "jne 0x10 | callq *%r10", [0, 1]),
        (r"lock inc byte\[rsi\+rbx\*4-8\]", "lock incb -8(%rsi, %rbx, 4)", [0]),
        (r"inc \[rsi\+rbx\]", "incl (%rsi, %rbx)", [0]),
    ],
)
def test_the_language_of_patterns(pattern, listing, indexes, indexes_of):
    assert indexes_of(pattern, listing) == indexes


def test_the_verified_entry_counts_as_a_line(indexes_of):
    pattern = r"~ \[Verified Entry Point\] | push rbp"
    assert indexes_of(pattern, "pushq %rbp | pushq %rbp | retq", entries=[1]) == [1]
