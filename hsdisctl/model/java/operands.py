"""Follows one reference through a method's bytecode, by its operand stack and its locals."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from msgspec import Struct

from hsdisctl.model.java.bytecode import Bytecode
from hsdisctl.model.java.names import parameter_types
from hsdisctl.patterns import regex

# The slots that a bytecode pops and pushes. `1` is one slot, and `s` a value of its prefix's type.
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
_STACK_MANIPULATIONS = {
    "dup": (0, 0),
    "dup_x1": (1, 0, 1),
    "dup_x2": (2, 0, 1, 2),
    "dup2": (0, 1, 0, 1),
    "dup2_x1": (1, 2, 0, 1, 2),
    "dup2_x2": (2, 3, 0, 1, 2, 3),
    "swap": (1, 0),
}
"""The slots that each pushes, numbered from the deepest that it pops."""
_LOCAL = regex(r"(?:aload|[ilfda]store)(?:_(\d))?")
_NO_FALL_THROUGH = regex(r".?return|athrow|ret|goto\w*|\w+switch")


class OperandUse(Struct, frozen=True):
    code: Bytecode
    slot: int
    """Its position among the slots that the bytecode pops. For a call, the callee's local."""


class _State(Struct, frozen=True):
    """The stack slots and the locals that may hold the reference."""

    stack: tuple[bool, ...]
    locals: frozenset[int]


def uses_of_result(method: Sequence[Bytecode], bci: int) -> list[OperandUse]:
    """The bytecodes that consume the reference pushed at `bci`. Handlers are not followed."""
    return _uses(method, _State((), frozenset()), bci)


def uses_of_parameter(method: Sequence[Bytecode], local: int) -> list[OperandUse]:
    return _uses(method, _State((), frozenset([local])), None)


def _uses(method: Sequence[Bytecode], entry: _State, source: int | None) -> list[OperandUse]:
    index_at = {code.bci: index for index, code in enumerate(method)}
    states, worklist, found = {0: entry}, [0] * bool(method), set[OperandUse]()
    while worklist:
        code, before = method[index := worklist.pop()], states[index]
        popped, after = _step(code, before, code.bci == source)
        found.update(OperandUse(code, slot) for slot, is_it in enumerate(popped) if is_it)
        for target in _successors(method, index, index_at):
            known = states.get(target, after)
            if len(known.stack) != len(after.stack):
                return []  # subroutines of old compilers, or a damaged class
            stack = tuple(map(max, known.stack, after.stack))
            if (merged := _State(stack, known.locals | after.locals)) != states.get(target):
                states[target] = merged
                worklist.append(target)
    return sorted(found, key=lambda use: (use.code.bci, use.slot))


def _successors(method: Sequence[Bytecode], index: int, index_at: dict[int, int]) -> Iterator[int]:
    yield from (index_at[bci] for bci in method[index].targets if bci in index_at)
    if not _NO_FALL_THROUGH.fullmatch(method[index].name) and index + 1 < len(method):
        yield index + 1


def _step(code: Bytecode, state: _State, is_source: bool) -> tuple[tuple[bool, ...], _State]:
    """Which of the popped slots hold the reference, and the state afterwards."""
    shuffle = _STACK_MANIPULATIONS.get(code.name)
    pops, pushes = (max(shuffle) + 1, 0) if shuffle else _effect(code)
    depth = len(state.stack) - pops
    if depth < 0:
        return (), state
    rest, popped = state.stack[:depth], state.stack[depth:]
    if shuffle:
        return (), _State((*rest, *(popped[slot] for slot in shuffle)), state.locals)
    if found := _LOCAL.fullmatch(code.name):
        local = int(found[1] or code.operand)
        if pushes:
            return (), _State((*rest, local in state.locals), state.locals)
        return (), _State(rest, state.locals | {local} if any(popped) else state.locals - {local})
    return popped, _State(rest + (is_source,) * pushes, state.locals)


def _effect(code: Bytecode) -> tuple[int, int]:
    """How many slots it pops and pushes."""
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
    pops, pushes = next((x for key, x in _EFFECTS.items() if re.fullmatch(key, name)), ("", ""))
    size = "11" if name[0] in "ld" else "1"
    return len(pops.replace("s", size)), len(pushes.replace("s", size))


def _slots(descriptors: str) -> int:
    return sum(1 + (each in ("long", "double")) for each in parameter_types(descriptors))
