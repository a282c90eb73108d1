"""Hand-written class files, read and disassembled by the rules of the JVM specification."""

import struct

import pytest

from hsdisctl.model.java import bytecode, classfile, operands
from hsdisctl.model.java.bytecode import Bytecode
from hsdisctl.model.java.classfile import Declared
from hsdisctl.model.java.method import Method
from tests.support.class_files import ClassWriter


def disassembled(code, writer=None, lines=()):
    writer = (writer or ClassWriter("Foo")).method("f", code=code, lines=lines)
    owner = classfile.read(writer.content())
    return bytecode.disassemble(owner, owner.methods[0])


def test_all_that_a_class_declares():
    writer = ClassWriter("a.Foo", "a.Base", flags=0x10).interface("a.Shape")
    writer.field("size", "I", 0x2 | 0x8).source("Foo.kt", "SMAP")
    writer.method("add", code=b"\0\xb1", lines=[(1, 8), (0, 7)]).method("area", "()D", b"", 0x400)
    found = classfile.read(writer.content())
    assert (found.name, found.superclass, found.flags) == ("a.Foo", "a.Base", classfile.FINAL)
    assert (found.source_file, found.source_map, found.has_interfaces) == ("Foo.kt", "SMAP", True)
    private_static = classfile.PRIVATE | classfile.STATIC
    assert found.fields == (Declared(Method("a.Foo", "size", "I"), private_static),)
    assert found.methods == (
        Declared(Method("a.Foo", "add", "()V"), 0, b"\0\xb1", ((0, 7), (1, 8))),
        Declared(Method("a.Foo", "area", "()D"), classfile.ABSTRACT),
    )


def test_a_class_that_declares_nothing():
    found = classfile.read(ClassWriter("java.lang.Object", "").content())
    assert (found.superclass, found.source_file, found.has_interfaces) == ("", None, False)
    assert not found.has_stable_fields


def test_stable_fields_show_in_the_pool():
    writer = ClassWriter("Foo")
    writer.text("Ljdk/internal/vm/annotation/Stable;")
    assert classfile.read(writer.content()).has_stable_fields


def test_a_file_that_is_cut_anywhere_or_is_no_class_is_not_read():
    content = ClassWriter("Foo").method("f").content()
    assert not any(classfile.read(content[:length]) for length in range(len(content)))
    assert classfile.read(b"PK" + content[2:]) is None


@pytest.mark.parametrize(
    ("code", "text", "literal"),
    [
        ("01", "aconst_null", None),
        ("02", "iconst_m1", -1),
        ("0f", "dconst_1", 1),
        ("10 fe", "bipush -2", -2),
        ("11 ff00", "sipush -256", -256),
        ("15 c8", "iload 200", None),
        ("84 01 ff", "iinc 1, -1", -1),
        ("c4 84 0100 fe00", "iinc 256, -512", -512),
        ("bc 04", "newarray boolean", None),
        ("bc 0b", "newarray long", None),
    ],
)
def test_operands_that_stand_in_the_code(code, text, literal):
    (found,) = disassembled(bytes.fromhex(code))
    assert (str(found), found.literal, found.targets, found.dimensions) == (text, literal, (), 0)


@pytest.mark.parametrize(
    ("tag", "layout", "value"), [(3, "i", -70000), (4, "f", 1.5), (5, "q", 1 << 40), (6, "d", 0.1)]
)
def test_numbers_in_the_pool(tag, layout, value):
    writer = ClassWriter("Foo")
    opcode = b"\x14" if layout in "qd" else b"\x13"
    (found,) = disassembled(opcode + writer.constant(tag, layout, value).to_bytes(2), writer)
    assert (found.operand, found.literal) == (str(value), value)


def test_names_in_the_pool():
    writer = ClassWriter("Foo")
    code = struct.pack(">BB", 0x12, writer.constant(8, "H", writer.text('é"')))
    code += struct.pack(">BH", 0xB4, writer.member("a.Box", "size", "I", tag=9))
    code += struct.pack(">BHBx", 0xB9, writer.member("a.Shape", "area", "()D", tag=11), 1)
    site = writer.constant(18, "HH", 0, writer.name_and_type("run", "()La/Job;"))
    code += struct.pack(">BHxxBHB", 0xBA, site, 0xC5, writer.type("[[[I"), 2)
    assert disassembled(code, writer, lines=[(2, 7), (10, 9)]) == [
        Bytecode(0, "ldc", '"é\\""', None),
        Bytecode(2, "getfield", "Box.size", 7, descriptor="I", holder="a.Box", member="size"),
        Bytecode(5, "invokeinterface", "Shape.area", 7, (), "()D", holder="a.Shape", member="area"),
        Bytecode(10, "invokedynamic", "run", 9, descriptor="()La/Job;"),
        Bytecode(15, "multianewarray", "[[[I", 9, dimensions=2),
    ]


def test_jumps_and_switches_are_relative_to_their_own_index():
    table = struct.pack(">xBxx5i", 0xAA, 50, 5, 6, 30, 40)
    lookup = struct.pack(">Bxxx4i", 0xAB, -24, 1, 99, 10)
    found = disassembled(table + lookup + struct.pack(">Bh", 0xA7, -20))
    assert [(each.bci, str(each), each.targets) for each in found[1:]] == [
        (1, "tableswitch 2 cases, default 51", (51, 31, 41)),
        (24, "lookupswitch 1 cases, default 0", (0, 34)),
        (44, "goto 24", (24,)),
    ]


@pytest.mark.parametrize("code", [b"\0\xff", b"\0\x11\0", b"\x12\xf0"])
def test_damaged_code_has_no_bytecodes(code):
    assert disassembled(code) == []


def test_the_entry_of_a_method_is_on_its_first_line():
    lines = ((0, 7), (1, 8))
    assert [classfile.line_at(lines, bci) for bci in (-1, 0, 1, 50)] == [7, 7, 8, 8]


def test_of_lines_that_start_together_the_first_is_there_and_the_last_goes_on():
    lines = ((2, 9), (2, 5), (6, 7))
    assert [classfile.line_at(lines, bci) for bci in (1, 2, 3, 6)] == [None, 9, 5, 7]


def listing(text):
    """Each bytecode takes one index. A number is a jump's target, and a word a descriptor."""
    for bci, line in enumerate(text.split(",")):
        name, _, operand = line.strip().partition(" ")
        targets = (int(operand),) if name.startswith(("if", "goto")) else ()
        yield Bytecode(bci, name, operand, None, targets, operand, dimensions=2)


@pytest.mark.parametrize(
    ("text", "uses"),
    [
        ("aload_0, areturn", [(1, 0)]),
        ("aload_1, areturn", []),
        ("aload_0, astore 7, aload 7, athrow", [(3, 0)]),
        ("aconst_null, astore_0, aload_0, areturn", []),
        ("aload_1, lconst_0, aload_0, invokevirtual (JLFoo;)V", [(3, 3)]),
        ("aload_0, lconst_0, invokestatic (J)D, putfield D", [(3, 0)]),
        ("aload_1, aload_0, putfield LFoo;", [(2, 1)]),
        ("aload_0, getstatic J, putstatic J, checkcast, areturn", [(4, 0)]),
        ("aload_1, iconst_0, aload_0, aastore", [(3, 2)]),
        ("aload_0, iconst_1, iconst_1, multianewarray, if_acmpeq 0", [(4, 0)]),
        ("aload_0, aload_1, swap, pop, pop", [(3, 0)]),
        ("aload_1, aload_0, dup_x1, pop, pop, pop", [(3, 0), (5, 0)]),
        ("aload_1, aload_1, aload_0, dup_x2, pop2, pop2", [(4, 1), (5, 0)]),
        ("aload_1, aload_0, dup2, pop2, pop2", [(3, 1), (4, 1)]),
        ("aload_1, aload_0, aload_1, dup2_x1, pop2, pop, pop2", [(4, 0), (6, 0)]),
        ("lconst_0, aload_0, aload_1, dup2_x2, pop2, pop2, pop2", [(4, 0), (6, 0)]),
        ("iload_1, ifeq 4, aload_0, goto 5, aload_2, areturn", [(5, 0)]),
        ("aload_1, monitorenter, aload_0, astore_1, goto 0", [(1, 0)]),
        ("return, aload_0, areturn", []),
        ("aload_0, pop, iconst_0, goto 0", []),
    ],
)
def test_where_the_first_parameter_goes(text, uses):
    found = operands.uses_of_parameter(list(listing(text)), 0)
    assert [(each.code.bci, each.slot) for each in found] == uses


@pytest.mark.parametrize(
    ("name", "pops", "pushes"),
    [
        ("ldc2_w", 0, 2),
        ("sipush", 0, 1),
        ("dload 4", 0, 2),
        ("lstore 4", 2, 0),
        ("daload", 2, 2),
        ("lastore", 4, 0),
        ("fdiv", 2, 1),
        ("lushr", 3, 2),
        ("dneg", 2, 2),
        ("f2d", 1, 2),
        ("d2f", 2, 1),
        ("dcmpg", 4, 1),
        ("instanceof", 1, 1),
        ("iinc", 0, 0),
        ("invokedynamic (ID)J", 3, 2),
    ],
)
def test_how_many_slots_a_bytecode_pops_and_pushes(name, pops, pushes):
    steps = ["aload_0", *["iconst_0"] * pops, name, *["pop"] * pushes, "areturn"]
    found = operands.uses_of_parameter(list(listing(",".join(steps))), 0)
    assert [(each.code.name, each.slot) for each in found] == [("areturn", 0)]


def test_only_the_result_of_the_one_bytecode_is_followed():
    code = list(listing("new, pop, new, dup, monitorenter, aload_0, if_acmpeq 0"))
    assert [(x.code.bci, x.slot) for x in operands.uses_of_result(code, 2)] == [(4, 0), (6, 0)]
    assert operands.uses_of_result([], 0) == []


@pytest.mark.parametrize("end", ["athrow", "ireturn", "tableswitch", "ret", "goto_w 99"])
def test_nothing_runs_on_past_the_end_of_a_path(end):
    assert operands.uses_of_parameter(list(listing(f"iconst_0, {end}, aload_0, pop")), 0) == []


def test_lines_that_start_together_keep_the_order_of_their_table():
    owner = classfile.read(ClassWriter("Foo").method("f", lines=[(0, 9), (0, 5)]).content())
    assert owner.methods[0].lines == ((0, 9), (0, 5))


def test_each_access_flag_has_the_specifications_bit():
    assert (classfile.BRIDGE, classfile.NATIVE) == (0x40, 0x100)
