"""Follows one reference through a method's bytecode, by its operand stack and its locals."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from msgspec import Struct

from hsdisctl.model.java.bytecode import Bytecode
from hsdisctl.model.java.names import parameter_types

# How many slots an instruction takes and leaves. `s` is the size of the type that it starts with.
_EFFECTS = {
    r"ldc2_w": ("", "11"),
    r"[bs]ipush|ldc\w*|new|jsr\w*": ("", "1"),
    r".const_\w+|.load\w*": ("", "s"),
    r".store\w*|.return": ("s", ""),
    r".aload": ("11", "s"),
    r".astore": ("11s", ""),
    r".(?:add|sub|mul|div|rem|and|or|xor)": ("ss", "s"),
    r".(?:shl|shr|ushr)": ("s1", "s"),
    r".neg": ("s", "s"),
    r".2[ld]": ("s", "11"),
    r".2.": ("s", "1"),
    r".cmp.?": ("ss", "1"),
    r"if_\w+|pop2": ("11", ""),
    r"if\w+|\w+switch|pop|athrow|monitor\w+": ("1", ""),
    r"a?newarray|arraylength|instanceof": ("1", "1"),
}
_SHUFFLES = {
    "dup": (0, 0),
    "dup_x1": (1, 0, 1),
    "dup_x2": (2, 0, 1, 2),
    "dup2": (0, 1, 0, 1),
    "dup2_x1": (1, 2, 0, 1, 2),
    "dup2_x2": (2, 3, 0, 1, 2, 3),
    "swap": (1, 0),
}
"""The slots that each leaves, numbered from the deepest that it takes."""
_LOCAL = re.compile(r"(?:aload|[ilfda]store)(?:_(\d))?")
_ENDS = re.compile(r".?return|athrow|ret|goto\w*|\w+switch")


class OperandUse(Struct, frozen=True):
    code: Bytecode
    slot: int
    """Among those that it takes. For a call, that is the callee's local."""


class _State(Struct, frozen=True):
    """Where the reference may be."""

    stack: tuple[bool, ...]
    locals: frozenset[int]


def uses_of_result(method: Sequence[Bytecode], bci: int) -> list[OperandUse]:
    """What takes the reference that this instruction leaves. Handlers are not followed."""
    return _uses(method, _State((), frozenset()), bci)


def uses_of_parameter(method: Sequence[Bytecode], local: int) -> list[OperandUse]:
    return _uses(method, _State((), frozenset([local])), None)


def _uses(method: Sequence[Bytecode], entry: _State, source: int | None) -> list[OperandUse]:
    rows = {code.bci: row for row, code in enumerate(method)}
    states, waiting, found = {0: entry}, [0] * bool(method), set[OperandUse]()
    while waiting:
        code, before = method[row := waiting.pop()], states[row]
        taken, after = _step(code, before, code.bci == source)
        found.update(OperandUse(code, slot) for slot, is_it in enumerate(taken) if is_it)
        for target in _successors(method, row, rows):
            known = states.get(target, after)
            if len(known.stack) != len(after.stack):
                return []  # subroutines of old compilers, or a damaged class
            stack = tuple(map(max, known.stack, after.stack))
            if (merged := _State(stack, known.locals | after.locals)) != states.get(target):
                states[target] = merged
                waiting.append(target)
    return sorted(found, key=lambda use: (use.code.bci, use.slot))


def _successors(method: Sequence[Bytecode], row: int, rows: dict[int, int]) -> Iterator[int]:
    yield from (rows[bci] for bci in method[row].targets if bci in rows)
    if not _ENDS.fullmatch(method[row].name) and row + 1 < len(method):
        yield row + 1


def _step(code: Bytecode, state: _State, is_source: bool) -> tuple[tuple[bool, ...], _State]:
    """The slots that it uses up, and the state after it."""
    shuffle = _SHUFFLES.get(code.name)
    takes, leaves = (max(shuffle) + 1, 0) if shuffle else _effect(code)
    depth = len(state.stack) - takes
    if depth < 0:
        return (), state
    rest, taken = state.stack[:depth], state.stack[depth:]
    if shuffle:
        return (), _State((*rest, *(taken[slot] for slot in shuffle)), state.locals)
    if found := _LOCAL.fullmatch(code.name):
        local = int(found[1] or code.operand)
        if leaves:
            return (), _State((*rest, local in state.locals), state.locals)
        return (), _State(rest, state.locals | {local} if any(taken) else state.locals - {local})
    return taken, _State(rest + (is_source,) * leaves, state.locals)


def _effect(code: Bytecode) -> tuple[int, int]:
    """How many slots it takes and leaves, unless it only shuffles them."""
    name = code.name
    if name.startswith("invoke"):
        parameters, _, result = code.descriptor.partition(")")
        return _slots(parameters) + (name not in ("invokestatic", "invokedynamic")), _slots(result)
    if name.startswith(("get", "put")):
        owner, value = int(name.endswith("field")), _slots(code.descriptor)
        return (owner, value) if name.startswith("get") else (owner + value, 0)
    if name == "multianewarray":
        return code.dimensions, 1
    return _fixed_effect(name)


@cache
def _fixed_effect(name: str) -> tuple[int, int]:
    takes, leaves = next((x for key, x in _EFFECTS.items() if re.fullmatch(key, name)), ("", ""))
    size = "11" if name[0] in "ld" else "1"
    return len(takes.replace("s", size)), len(leaves.replace("s", size))


def _slots(descriptors: str) -> int:
    return sum(1 + (each in ("long", "double")) for each in parameter_types(descriptors))
