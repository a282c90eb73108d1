"""What AArch64's instructions do, with NEON and SVE."""

import re
from functools import lru_cache

from msgspec.structs import replace

from hsdisctl.model.isa.model import (
    FLAGS,
    SCALABLE,
    UNKNOWN,
    Action,
    Control,
    Effect,
    InstructionSet,
    Memory,
    Operand,
    Operation,
    Register,
    Sum,
)
from hsdisctl.model.isa.tokens import class_of, number
from hsdisctl.patterns import regex

_OPERAND = regex(r"(?:[^,\[]|\[[^\]]*\])+")
_MNEMONIC = regex(r"([a-z][a-z0-9]*)(?:\.([a-z]{2})|(\.\d*[bhsd]))?")
_REGISTER = regex(r"([wxbhsdqvzp])(\d\d?)(?:\.(\d*)([bhsdq]))?(\[\d+\]|/[zm]|-.*)?")
_MODIFIER = regex(r"(lsl|[su]xt[wx])(\d*)")
_BITS = {"w": 32, "x": 64, "b": 8, "h": 16, "s": 32, "d": 64, "q": 128, "v": 128}
_ALIASES = {"fp": "x29", "lr": "x30"}
_ZERO = {"xzr": Register("xzr", "xzr", 64), "wzr": Register("wzr", "xzr", 32)}
_ALL_LANES = "p7"
"""C2 keeps this predicate true."""

_CONTROLS: dict[Control, str] = {
    "jump": r"b|br(a[ab]z?)?",
    "branch": r"b\.\w+|[ct]bn?z",
    "call": r"bl|blr(a[ab]z?)?",
    "return": r"ret(a[ab])?",
    "stop": r"brk|hlt|udf|dcps\d",
}
_CONDITIONS = {"cs": "hs", "cc": "lo", "cbz": "eq", "tbz": "eq", "cbnz": "ne", "tbnz": "ne"}
_ACTIONS: dict[Action, str] = {
    "nop": r"nop",
    "atomic": r"(cas|swp|ld(add|clr|eor|set)|lda?x[rp]|stl?x[rp])\w*",
    "compare": r"f?c?cm[pn]e?",
    "test": r"p?tst|ptest",
    "shuffle": r"ins|dup|ext|[su]mov|tb[lx]|(zip|uzp|trn)\d|last[ab]|faddp",
    "fold": r"fadda",
    "select": r"f?csel|cs(et|inc|inv|neg)m?|c(inc|inv|neg)|bsl|sel",
    "move": r"f?mov[inz]?|(ld|st)\w+|[su]xtw",
    "add": r"f?(add|sub|neg)s?",
    "multiply": r"[fsu]?mul[lh]?",
    "fused": r"fn?m(add|sub)",
    "divide": r"[fsu]div",
    "and": r"ands?",
    "or": r"orr",
    "xor": r"eor",
    "shift": r"ls[lr]|asr|ror|[su]?sh[lr]|[su]bf(iz|x)",
    "extreme": r"[fsu](min|max)\w*",
    "convert": r"fcvt\w*|[su]cvtf",
    "fence": r"d[ms]b",
}
_SETS_FLAGS = regex(r"(add|sub|and|bic|neg|adc|sbc)s|while\w+")
_KEEPS_DESTINATION = regex(r"movk|bf\w+|f?ml[as]|ins|bsl|bi[tf]|[su]sra|s[lr]i|[su]dot|cas\w*")
_SERVES_SCALARS = regex(r"f?mov|movi|mvni|dup|ins|bsl|fneg|cnt|addv|uaddlv|bext|bdep")
_NARROW_ACCESS = regex(r"(?:ld|st)\w*?[rp]s?([bhw])")
_NARROW_SIZES = {"b": 1, "h": 2, "w": 4}


def parse(text: str) -> Operation:
    word, *rest = text.partition("//")[0].lower().split() or [""]
    bare, shape = _bare(word)
    if bare is UNKNOWN:
        return bare
    name, action = bare.mnemonic, bare.action
    parts = _OPERAND.findall(re.sub("[#{}]", "", "".join(rest)))
    operands = tuple(_operand(each, shape) for each in parts)
    if bare.control != "next":  # without the target
        tested = tuple(x for x in operands[:-1] or operands if isinstance(x, Register))
        sources: tuple[Operand, ...] = tested or (FLAGS,) * (bare.control == "branch")
        return replace(bare, operands=tested + operands[1:-1], sources=sources)

    registers = [each for each in operands if isinstance(each, Register)]
    at = next((n for n, each in enumerate(operands) if isinstance(each, Memory)), None)
    if at is None:
        sources, effects = _computation(bare, operands)
        is_lane = action == "move" and any("[" in each.name for each in registers)
        action = "shuffle" if is_lane else action
    else:
        operands, sources, effects = _access(bare, operands, at, moves_base=parts[at].endswith("!"))
        action = "poll" if name == "ldr" and operands[0] == _ZERO["wzr"] else action
    return replace(
        bare,
        operands=operands,
        action=action,
        sources=sources,
        effects=effects,
        vector_bits=_vector_bits(registers),
        is_masked=any(x.kind == "mask" and x.whole != _ALL_LANES for x in registers),
    )


@lru_cache(maxsize=4096)
def _bare(word: str) -> tuple[Operation, str]:
    """What the mnemonic alone tells, and the shape that Apple's syntax puts on it: `add.4s`."""
    found = _MNEMONIC.fullmatch(word)
    if not found:
        return UNKNOWN, ""
    condition = _CONDITIONS.get(found[2] or found[1], found[2] or "")
    name = f"{found[1]}.{condition}" if found[2] else found[1]
    operation = Operation(
        name,
        control=class_of(name, _CONTROLS, "next"),
        condition=condition,
        action=class_of(name, _ACTIONS, "other"),
        serves_scalars=bool(_SERVES_SCALARS.fullmatch(name)),
        builds_constant=name in ("movk", "adr", "adrp"),
    )
    return operation, found[3] or ""


@lru_cache(maxsize=16384)
def _operand(text: str, shape: str = "") -> Operand:
    if text.startswith("["):
        return _memory(text.strip("[]!").split(","))
    if (value := number(text)) is not None:
        return value
    if text in ("sp", "wsp"):
        return Register(text, "sp", 64, "stack")
    if shape:
        text = re.sub(r"^v\d+", lambda name: name[0] + shape, text)
    found = _REGISTER.fullmatch(text := _ALIASES.get(text, text))
    if not found:
        return _ZERO.get(text, text)
    letter, index, lanes, lane, suffix = found.groups()
    if letter in "wx":
        return Register(text, f"x{index}", _BITS[letter], "thread" if index == "28" else "integer")
    if letter == "p":
        return Register(text, f"p{index}", 0, "mask")
    bits = int(lanes or 1) * _BITS[lane] if lane else _BITS.get(letter, SCALABLE)
    return Register(text, f"v{index}", SCALABLE if letter == "z" and not suffix else bits, "vector")


def _memory(parts: list[str]) -> Memory | str:
    base, second, modifier = (_operand(each) for each in [*parts, "0", ""][:3])
    if not isinstance(base, Register):
        return ",".join(parts)
    if isinstance(second, Register):
        signed = str(modifier).startswith("sxtw")
        return Memory(base, second, _factor(modifier) or 1, is_index_signed=signed)
    return Memory(base, offset=second if isinstance(second, int) else 0)


def _factor(modifier: Operand) -> int | None:
    found = _MODIFIER.fullmatch(str(modifier))
    return 1 << int(found[2] or 0) % 64 if found else None


def _access(
    bare: Operation, operands: tuple[Operand, ...], at: int, moves_base: bool
) -> tuple[tuple[Operand, ...], tuple[Operand, ...], tuple[Effect, ...]]:
    """The operands with the access's size, the sources and the effects."""
    memory, after = operands[at], operands[at + 1 :]
    assert isinstance(memory, Memory)
    data = [each for each in operands[:at] if isinstance(each, Register) and each.kind != "mask"]
    narrow = _NARROW_ACCESS.fullmatch(bare.mnemonic)
    size = _NARROW_SIZES[narrow[1]] if narrow else max(data[-1].bits // 8 if data else 0, 0)
    slots = [replace(memory, offset=memory.offset + n * size, size=size) for n in range(len(data))]
    memory = replace(memory, size=size * (1 if bare.action == "atomic" else len(data)))
    sources: tuple[Operand, ...] = (memory, *operands[len(data) : at])
    if bare.action == "atomic":
        sources = (*data, memory)
        effects = [
            Effect(each)
            for each in (*data[:1], *data[1:2] * bare.mnemonic.startswith(("ld", "sw")))
        ]
        effects += [Effect(memory)] * (not bare.mnemonic.startswith(("ldx", "ldax")))
    elif bare.mnemonic.startswith("st"):
        sources = operands[:at]
        effects = [Effect(slot, _terms(each)) for slot, each in zip(slots, data, strict=True)]
    else:
        effects = [Effect(each, ((slot, 1),)) for slot, each in zip(slots, data, strict=True)]
    if memory.base and (moves_base or after):
        effects.append(
            Effect(memory.base, ((memory.base, 1), (after[0] if after else memory.offset, 1)))
        )
    return (*operands[:at], memory, *after), sources, _without_zero_register(effects)


def _computation(
    bare: Operation, operands: tuple[Operand, ...]
) -> tuple[tuple[Operand, ...], tuple[Effect, ...]]:
    if bare.action in ("compare", "test"):
        return operands, (Effect(FLAGS),)
    if not operands or not isinstance(destination := operands[0], Register):
        return (), ()
    is_upper_lane = "[" in destination.name and "[0]" not in destination.name
    keeps = _KEEPS_DESTINATION.fullmatch(bare.mnemonic) or is_upper_lane
    sources = operands if keeps else operands[1:]
    effects = [Effect(destination, None if keeps else _sum(bare.mnemonic, destination, sources))]
    effects += [Effect(FLAGS)] * bool(_SETS_FLAGS.fullmatch(bare.mnemonic))
    reads_flags = bare.action == "select" and bare.mnemonic not in ("bsl", "sel")
    return sources + (FLAGS,) * reads_flags, _without_zero_register(effects)


def _sum(name: str, destination: Register, sources: tuple[Operand, ...]) -> Sum | None:
    is_integer = destination.kind != "vector"
    match name, sources:
        case (("mov" | "fmov" | "movz" | "movi" | "sxtw" | "uxtw"), (source,)):
            return None if "[" in getattr(source, "name", "") else _terms(source)
        case "movn", (int(constant),):
            return ((~constant, 1),)
        case "orr", (Register(whole="xzr"), source):
            return _terms(source)
        case (("add" | "adds" | "sub" | "subs"), (first, second, *modifier)) if is_integer:
            factor = _factor(modifier[0]) if modifier else 1
            sign = 1 if name.startswith("add") else -1
            return None if factor is None else _terms(first) + _terms(second, sign * factor)
        case "neg", (source,) if is_integer:
            return _terms(source, -1)
        case ("lsl", (source, int(shift))) | (
            ("sbfiz" | "ubfiz"),
            (source, int(shift), (31 | 32)),
        ) if is_integer:
            return _terms(source, 1 << shift % 64)
    return None


def _terms(operand: Operand, factor: int = 1) -> Sum:
    return () if operand in _ZERO.values() else ((operand, factor),)


def _without_zero_register(effects: list[Effect]) -> tuple[Effect, ...]:
    return tuple(each for each in effects if each.destination not in _ZERO.values())


def _vector_bits(registers: list[Register]) -> int:
    """A `d` register may hold a double or a vector of 8 bytes, so alone it proves nothing."""
    widths = [each.bits for each in registers if each.name[0] in "vzq" and "[" not in each.name]
    return SCALABLE if SCALABLE in widths else max(widths, default=0)


def _spell_address(terms: list[str], size: int) -> str:
    return f"[{','.join(terms)}]"


AARCH64 = InstructionSet(
    "aarch64",
    parse,
    _spell_address,
    trap_registers=("w1",),
    argument_registers=tuple(f"{letter}{n}" for letter in "xv" for n in range(8)),
    result_registers=("x0", "v0"),
    moves_short_vectors_as_doubles=True,
)
