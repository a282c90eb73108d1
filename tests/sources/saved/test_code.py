"""Made-up code to its stored record and back."""

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.verdict import Verdict
from hsdisctl.model.annotations import Annotations
from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.sources.saved import code
from tests.support.made_up import compiled, frame

ADD, STUB = compiled(1, "Foo::add"), 0x71000
MOVE = b"\xb8\7\0\0\0"


def blob(*instructions, cpu="x86_64", compilation=ADD):
    return CodeBlob(Origin.of(compilation), cpu, instructions)


def withheld(*instructions, **facts):
    return code.without_numbers(ADD, Verdict(blob(*instructions, **facts), 21))


def texts(stored, syntax, cpu="x86_64"):
    return [each.text for each in code.blob_of(stored, cpu, syntax).instructions]


@pytest.mark.parametrize(
    ("instruction", "cpu", "other"),
    [
        (Instruction(0, MOVE, "movl $7, %eax"), "x86_64", "mov     eax, ?"),
        (Instruction(0, MOVE, "mov eax, 7"), "x86_64", "movl    $?, %eax"),
        (Instruction(0, b"", "movl $7, %eax"), "x86_64", ""),
        (Instruction(0, MOVE, "movl $7, %eax", certain=False), "x86_64", ""),
        (Instruction(0, b"\xe0\0\x80\x52", "mov w0, #7"), "aarch64", ""),
        (Instruction(0, MOVE, "movl $7, %eax"), None, ""),
    ],
)
def test_x86_text_without_its_bytes_is_kept_in_both_syntaxes(instruction, cpu, other):
    (stored,) = withheld(instruction, cpu=cpu).instructions
    assert stored.other_syntax.split() == other.split()


def test_only_hotspots_decodable_code_is_reworded():
    rows = (
        Instruction(0, MOVE, "mov eax, 7"),
        Instruction(5, b"\x90", "db 90", kind="data"),
        Instruction(6, b"", "ret"),
    )
    stored = code.whole(ADD, blob(*rows))
    assert texts(stored, "intel") == ["mov eax, 7", "db 90", "ret"]
    assert [x.split() for x in texts(stored, "att")] == [
        ["movl", "$7,", "%eax"],
        ["db", "90"],
        ["ret"],
    ]
    of_openj9 = code.whole(replace(ADD, compiler="openj9"), blob(*rows))
    assert texts(of_openj9, "att")[0] == "mov eax, 7"


@pytest.mark.parametrize(
    ("text", "is_withheld"),
    [
        ("vmovsd -0x20(%rip), %xmm0", True),
        ("leaq -0x20(%rip), %rax", False),
        ("movl (%rsi), %eax", False),
        ("retq", False),
    ],
)
def test_a_constant_that_the_log_lacks_counts_as_withheld(text, is_withheld):
    stored = withheld(Instruction(0x1000, b"\x90", text))
    assert (stored.withheld, bool(stored.verdict)) == ((0x1000,) * is_withheld, is_withheld)
    assert code.runs_verdict(stored).jdk == (21 if is_withheld else None)


def test_a_stub_that_is_called_through_a_register_keeps_its_name():
    rows = [f"movabsq ${STUB + 8:#x}, %rsi", f"movabsq ${STUB:#x}, %r10", "callq *%r10"]
    called = blob(*(Instruction(10 * n, b"\x90", text) for n, text in enumerate(rows)))
    assert code.called_stubs([called], lambda address: "jint_fill") == {STUB: "jint_fill"}


def test_comments_that_say_nothing_known_are_not_read_again():
    rows = Instruction(0, b"\x90", "nop", comments=("odd",)), Instruction(1, b"\x90", "nop")
    assert [bool(x.known) for x in code.whole(ADD, blob(*rows)).instructions] == [True, False]


def test_code_keeps_its_losses_its_level_and_each_instructions_frames():
    get, add = frame("Bar::get", 1, 2), frame("Foo::add", 3, 4)
    rows = (
        Instruction(0, b"", "nop", known=Annotations((get, add), "iadd")),
        Instruction(1, b"", "nop", known=Annotations((add,))),
    )
    origin = replace(Origin.of(ADD), hotness="hot", is_profiling=True)
    original = CodeBlob(origin, "aarch64", rows, lost_bytes=8)
    stored = code.whole(ADD, original)
    assert [each.known.stack for each in stored.instructions] == [(0, 1), (1,)]
    assert code.blob_of(stored, "aarch64", "att") == original


@pytest.mark.parametrize("index", [-1, 1])
def test_an_instruction_cannot_name_a_frame_that_is_missing(index):
    row = Instruction(0, b"", "nop", known=Annotations((frame("Foo::add"),)))
    stored = code.whole(ADD, blob(row))
    (kept,) = stored.instructions
    damaged = replace(kept, known=replace(kept.known, stack=(0, index)))
    with pytest.raises(ValueError, match="frame that is missing"):
        type(stored)(stored.compilation, stored.origin, (damaged,), stored.frames)


def test_only_called_addresses_that_have_a_name_are_kept_lowest_first():
    targets = (STUB + 8, STUB + 4, STUB)
    blobs = [blob(Instruction(0, b"", f"callq {each:#x}", each)) for each in targets]
    found = code.called_stubs(blobs, {STUB: "low", STUB + 8: "high"}.get)
    assert list(found.items()) == [(STUB, "low"), (STUB + 8, "high")]


def test_code_in_the_syntax_that_is_asked_for_keeps_its_own_words():
    stored = code.whole(ADD, blob(Instruction(0, MOVE, "mov $7,%eax"), Instruction(5, b"", "ret")))
    assert texts(stored, "att") == ["mov $7,%eax", "ret"]
