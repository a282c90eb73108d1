"""Which instruction each of a compiled method's tables speaks of, and what it says."""

from types import SimpleNamespace

import pytest

from hsdisctl.model.code import Instruction
from hsdisctl.model.java.method import Method
from hsdisctl.model.stack import Frame
from hsdisctl.sources.live.comments import Annotator
from hsdisctl.sources.live.debuginfo import Position, Relocation, ScopeDesc
from tests.sources.live.made_up import C_HEAP, CODE_HEAP, MadeUpMemory, words

OOP, VIRTUAL_CALL, RUNTIME_CALL, POLL, METADATA = 1, 3, 6, 10, 12
CODE, OOPS, CLASSES = CODE_HEAP, CODE_HEAP + 0x100, CODE_HEAP + 0x200
MOVABS, CALL, RETURN = CODE, CODE + 10, CODE + 15
STUB = CODE + 0x1000
CLASS_NAMES = {0x10: "a/Cart", 0x20: "[I", 0x30: "[[La/Cart;", 0x40: "a/Item"}
METHODS = {1: Method("a.Cart", "total"), 2: Method("a.Item", "price")}


def annotated(relocations=(), null_checks=(), oop_maps=(), positions=()):
    """A movabs of a.Item's class, a call and a return. Only the constants are read from memory."""
    memory = MadeUpMemory()
    objects = [memory.allocate(words(1, klass), C_HEAP) for klass in (0x10, 0x20)]
    memory.write(OOPS, words(*objects, 0, 0xBAD))
    memory.write(CLASSES, words(0x30, 0x10))
    code = [
        Instruction(MOVABS, b"\x49\xba" + words(0x40), "movabsq"),
        Instruction(CALL, bytes(5), "callq", target=STUB),
        Instruction(RETURN, b"\xc3", "retq"),
    ]
    memory.write(CODE, b"".join(each.bytes for each in code))
    vm = SimpleNamespace(
        process=memory,
        flags={"UseCompressedClassPointers": "false"},
        tables=SimpleNamespace(get=lambda *_: 0, constant=lambda name: 4),
    )
    stubs = SimpleNamespace(name_at={STUB: "UncommonTrapBlob"}.get, bytecodes={180: "getfield"})
    metadata = SimpleNamespace(
        class_name=CLASS_NAMES.__getitem__,
        is_method=METHODS.__contains__,
        frame=lambda method, bci: Frame(METHODS[method], bci),
        body=lambda method: SimpleNamespace(bytecodes=bytes([0, 180])),
        member_name=lambda method, bci, is_field: "cents" if is_field else "",
    )
    info = SimpleNamespace(
        sections=SimpleNamespace(oops=OOPS, metadata=CLASSES, verified_entry=CODE),
        relocations=lambda: relocations,
        null_checks=lambda: null_checks,
        oop_maps=lambda: oop_maps,
        positions=positions,
        stack=lambda position: [ScopeDesc(2, position.scope), ScopeDesc(1, 9)],
    )
    return Annotator(vm, stubs, metadata, info).annotated(code)


@pytest.mark.parametrize(
    ("kind", "index", "comment"),
    [
        (OOP, 1, "{oop(a 'a/Cart')}"),
        (OOP, 2, "{oop([I)}"),
        (OOP, 3, "{oop(nullptr)}"),
        (OOP, 4, "{oop()}"),
        (METADATA, 1, "{metadata('a/Cart'[][])}"),
        (METADATA, 2, "{metadata('a/Cart')}"),
        (METADATA, 0, "{metadata('a/Item')}"),
    ],
)
def test_a_constant_is_in_its_table_from_1_or_else_in_the_instruction(kind, index, comment):
    assert annotated([Relocation(MOVABS, kind, (index,))])[0].comments == (comment,)


@pytest.mark.parametrize(
    ("kind", "facts"),
    [(RUNTIME_CALL, ("runtime_call", "UncommonTrapBlob")), (VIRTUAL_CALL, ("virtual_call", ""))],
)
def test_the_first_relocation_of_an_instruction_counts(kind, facts):
    among_constants, filler = Relocation(CODE - 8, POLL, ()), Relocation(CALL, 0, ())
    relocations = [among_constants, filler, Relocation(CALL, kind, ()), Relocation(CALL, POLL, ())]
    movabs, call, last = annotated(relocations)
    assert (call.annotations.relocation, call.annotations.referent) == facts
    assert movabs.comments == last.comments == ()


def test_oop_maps_and_positions_belong_to_the_instruction_that_ends_there():
    _, call, last = annotated(oop_maps=[(RETURN, "rbp=Oop ")], positions=[Position(RETURN, 1, 1)])
    assert call.comments == (
        "ImmutableOopMap {rbp=Oop }",
        "*getfield cents {reexecute=1 rethrow=0 return_oop=0}",
        "- (reexecute) a.Item::price@1",
        "- a.Cart::total@9",
    )
    facts = call.annotations
    assert (facts.has_oop_map, facts.bytecode, facts.member) == (True, "getfield", "cents")
    assert facts.stack == (Frame(METHODS[2], 1), Frame(METHODS[1], 9))
    assert last.comments == ()


def test_a_null_check_has_a_handler_unless_it_deoptimizes():
    movabs, call, _ = annotated(null_checks=[(MOVABS, RETURN), (CALL, CALL)])
    assert (movabs.annotations.handler, call.annotations.handler) == (RETURN, None)
    assert call.comments == ("implicit exception: deoptimizes",)
