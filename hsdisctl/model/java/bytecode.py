"""A method's bytecode, spelled as javap does but with constants in place of their indexes."""

import json
import struct
from collections.abc import Iterator

from msgspec import Struct

from hsdisctl.model.java.classfile import ClassFile, Declared, line_at


def _each(prefixes: str, *names: str) -> str:
    return " ".join(prefix + name for name in names for prefix in prefixes)


def _slots(name: str) -> str:
    return " ".join(f"{prefix}{name}_{slot}" for prefix in "ilfda" for slot in range(4))


# In the order of their opcodes. After a colon is the operand: a struct format, # for a constant's
# index or > for a distance.
_OPCODES = f"""
    nop aconst_null iconst_m1 iconst_0 iconst_1 iconst_2 iconst_3 iconst_4 iconst_5 lconst_0
    lconst_1 fconst_0 fconst_1 fconst_2 dconst_0 dconst_1 bipush:b sipush:h ldc:#B ldc_w:#H
    ldc2_w:#H {_each("ilfda", "load:B")} {_slots("load")} {_each("ilfdabcs", "aload")}
    {_each("ilfda", "store:B")} {_slots("store")} {_each("ilfdabcs", "astore")}
    pop pop2 dup dup_x1 dup_x2 dup2 dup2_x1 dup2_x2 swap
    {_each("ilfd", "add", "sub", "mul", "div", "rem", "neg")}
    {_each("il", "shl", "shr", "ushr", "and", "or", "xor")} iinc:Bb
    i2l i2f i2d l2i l2f l2d f2i f2l f2d d2i d2l d2f i2b i2c i2s lcmp fcmpl fcmpg dcmpl dcmpg
    ifeq:>h ifne:>h iflt:>h ifge:>h ifgt:>h ifle:>h if_icmpeq:>h if_icmpne:>h if_icmplt:>h
    if_icmpge:>h if_icmpgt:>h if_icmple:>h if_acmpeq:>h if_acmpne:>h goto:>h jsr:>h ret:B
    tableswitch lookupswitch {_each("ilfda", "return")} return
    getstatic:#H putstatic:#H getfield:#H putfield:#H invokevirtual:#H invokespecial:#H
    invokestatic:#H invokeinterface:#Hxx invokedynamic:#Hxx new:#H newarray:B anewarray:#H
    arraylength athrow checkcast:#H instanceof:#H monitorenter monitorexit wide
    multianewarray:#HB ifnull:>h ifnonnull:>h goto_w:>i jsr_w:>i
""".split()
_ARRAY_TYPES = dict(enumerate("boolean char float double byte short int long".split(), 4))  # noqa: SIM905
_NUMBERS = (3, 4, 5, 6)
_CLASS, _STRING, _MEMBERS, _NAME_AND_TYPE, _DYNAMIC = 7, 8, (9, 10, 11), 12, (17, 18)


class Bytecode(Struct, frozen=True):
    bci: int
    name: str
    operand: str
    line: int | None
    targets: tuple[int, ...] = ()
    """Where it may jump."""
    descriptor: str = ""
    """Of the field or method that it names."""
    dimensions: int = 0
    """How many of them `multianewarray` fills."""
    holder: str = ""
    member: str = ""
    """The class and the name of the field or method that it names."""
    literal: int | float | None = None
    """The number that it pushes, or adds to a local."""

    def __str__(self) -> str:
        return f"{self.name} {self.operand}".rstrip()


def disassemble(owner: ClassFile, declared: Declared) -> list[Bytecode]:
    """Nothing if the code is damaged."""
    try:
        return list(_instructions(owner, declared))
    except (struct.error, LookupError, ValueError, RecursionError):
        return []


def _instructions(owner: ClassFile, declared: Declared) -> Iterator[Bytecode]:
    bci, code = 0, declared.code
    while bci < len(code):
        start = bci + 1
        name, _, layout = _OPCODES[code[bci]].partition(":")
        if name == "wide":
            name, _, layout = _OPCODES[code[start]].partition(":")
            start, layout = start + 1, layout.replace("B", "H").replace("b", "h")
        targets: tuple[int, ...] = ()
        holder = member = descriptor = ""
        dimensions, literal = 0, None
        if name.endswith("switch"):
            targets, end = _switch(name, code, bci)
            operand = f"{len(targets) - 1} cases, default {targets[0]}"
        else:
            fields = struct.Struct(f">{layout.lstrip('#>')}")
            values, end = fields.unpack_from(code, start), start + fields.size
            if layout.startswith("#"):
                operand = _constant(owner, values[0])
                holder, member, descriptor = _member(owner, values[0])
                dimensions = sum(values[1:])
            elif layout.startswith(">"):
                operand, targets = str(bci + values[0]), (bci + values[0],)
            else:
                spell = _ARRAY_TYPES.__getitem__ if name == "newarray" else str
                operand = ", ".join(map(spell, values))
            literal = _literal(owner, name, values)
        line = line_at(declared.lines, bci)
        yield Bytecode(
            bci, name, operand, line, targets, descriptor, dimensions, holder, member, literal
        )
        bci = end


def _literal(owner: ClassFile, name: str, operands: tuple[int, ...]) -> int | float | None:
    if name in ("bipush", "sipush", "iinc"):
        return operands[-1]
    if name.startswith("ldc"):
        tag, (value, *_) = owner.pool[operands[0]]
        return value if tag in _NUMBERS else None
    kind, is_constant, digit = name.partition("const_")
    return int(digit.replace("m", "-")) if is_constant and kind != "a" else None


def _member(owner: ClassFile, index: int) -> tuple[str, str, str]:
    """Its class, name and descriptor. What a bootstrap method links has only the last."""
    tag, indexes = owner.pool[index]
    if tag not in (*_MEMBERS, *_DYNAMIC):
        return "", "", ""
    name, descriptor = (_constant(owner, each) for each in owner.pool[indexes[1]][1])
    if tag in _DYNAMIC:
        return "", "", descriptor
    return _constant(owner, indexes[0]), name, descriptor


def _switch(name: str, code: bytes, bci: int) -> tuple[tuple[int, ...], int]:
    """Its targets, the default first, and where it ends."""
    at = (bci + 4) & ~3
    default, first = struct.unpack_from(">ii", code, at)
    if name == "tableswitch":
        cases = struct.unpack_from(">i", code, at + 8)[0] - first + 1
        start, words = at + 12, 1
    else:
        cases, start, words = first, at + 8, 2
    distances = struct.unpack_from(f">{cases * words}i", code, start)[words - 1 :: words]
    return tuple(bci + each for each in (default, *distances)), start + 4 * words * cases


def _constant(owner: ClassFile, index: int) -> str:
    tag, values = owner.pool[index]

    def part(number: int) -> str:
        return _constant(owner, values[number])

    if tag == _CLASS:
        return part(0).replace("/", ".")
    if tag == _STRING:
        return json.dumps(part(0), ensure_ascii=False)
    if tag in _MEMBERS:
        return f"{part(0).rpartition('.')[2]}.{part(1)}"
    if tag in _DYNAMIC or tag == _NAME_AND_TYPE:
        return part(1 if tag in _DYNAMIC else 0)
    return str(values[-1])
