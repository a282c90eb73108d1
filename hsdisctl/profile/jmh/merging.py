"""Adds up the profiles of a benchmark's forks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count

from msgspec.structs import replace

from hsdisctl.model.code import CodeBlob, Instruction
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.jit_state import JitState
from hsdisctl.model.samples import Activation, SampledCode, SampledStack, Samples, totals
from hsdisctl.model.stack import Stack
from hsdisctl.profile.model import CpuTime, Profile

_BASE_OF_HIDDEN_CLASS = re.compile(r"(?<=/0x)[0-9a-f]+(?=[0-9a-f]{6}$)")
"""A lambda's class is named by its address, of which only the end is alike in all forks."""


def merged(forks: Sequence[Profile]) -> Profile:
    """What cannot be added, such as the pid and the timeline, is that of the busiest."""
    busiest, *others = sorted(forks, key=lambda each: -each.samples.total)
    if not others:
        return busiest
    merger = _Merger()
    for each in (busiest, *others):
        merger.add(each.samples)
    has_all_positions = all(x.samples.has_all_positions for x in forks if x.samples.total)
    return replace(
        busiest,
        samples=replace(merger.samples(busiest.samples), has_all_positions=has_all_positions),
        seconds=sum(each.seconds for each in forks),
        lost=sum(each.lost for each in forks),
        cpu_time=sum((each.cpu_time for each in forks), CpuTime()),
        notes=tuple(dict.fromkeys(note for each in forks for note in each.notes)),
        walked=sum(each.walked or 0 for each in forks),
        effective_count=sum(each.effective_count or each.samples.total for each in forks),
    )


class _Merger:
    """Class loaders and compile ids mean something only within one JVM, so they are matched up.

    Code that two forks compiled alike becomes one compilation. Code that differs stays apart.
    """

    def __init__(self) -> None:
        self._stacks: list[SampledStack] = []
        self._code: dict[object, tuple[Compilation, SampledCode]] = {}
        self._ids: set[int] = set()
        self._states: list[JitState] = []
        self._classes: dict[str, tuple[str, str | None]] = {}

    def add(self, samples: Samples) -> None:
        activations = {each for stack in samples.stacks for each in stack.activations}
        code_of = {each.blob.origin.compile_id: each for each in samples.code}

        @cache
        def compilation(own: Compilation) -> Compilation:
            code = code_of.get(own.id)
            return self._with_code(own, code) if code else self._renumbered(own)

        def matched(own: Activation) -> Activation:
            found = own.compilation and compilation(own.compilation)
            return replace(own, compilation=found, stack=self._stack(own.stack))

        matches = {each: matched(each) for each in activations}
        for stack in samples.stacks:
            activations_now = tuple(matches[each] for each in stack.activations)
            self._stacks.append(replace(stack, activations=activations_now))
        if jit := samples.jit:
            methods = tuple(replace(each, method=self._method(each.method)) for each in jit.methods)
            self._states.append(replace(jit, methods=methods))

    def samples(self, first: Samples) -> Samples:
        weights = totals(((x.activations, x.is_whole), x.weight) for x in self._stacks)
        states = {x.method: x for jit in reversed(self._states) for x in jit.methods}
        return replace(
            first,
            stacks=tuple(SampledStack(x, n, is_whole) for (x, is_whole), n in weights.items()),
            code=tuple(code for _, code in self._code.values()),
            jit=first.jit and replace(first.jit, methods=tuple(states.values())),
        )

    def _with_code(self, own: Compilation, code: SampledCode) -> Compilation:
        shape = (self._method(own.method), own.tier, own.osr, *_shape(code.blob))
        if shape not in self._code:
            compilation = self._renumbered(own)
            origin = replace(code.blob.origin, method=compilation.method, compile_id=compilation.id)
            instructions = tuple(map(self._instruction, code.blob.instructions))
            blob = replace(code.blob, origin=origin, instructions=instructions)
            self._code[shape] = compilation, replace(code, blob=blob)
            return compilation
        compilation, known = self._code[shape]
        distance = known.blob.instructions[0].address - code.blob.instructions[0].address
        weights = Counter(known.weights)
        weights.update({address + distance: n for address, n in code.weights.items()})
        self._code[shape] = compilation, replace(known, weights=dict(weights))
        return compilation

    def _renumbered(self, own: Compilation) -> Compilation:
        free = next(each for each in count(own.id) if each not in self._ids)
        self._ids.add(free)
        return replace(own, id=free, method=self._method(own.method))

    def _instruction(self, own: Instruction) -> Instruction:
        if not (own.known and own.known.stack):
            return own
        return replace(own, known=replace(own.known, stack=self._stack(own.known.stack)))

    def _stack(self, own: Stack) -> Stack:
        return tuple(replace(each, method=self._method(each.method)) for each in own)

    def _method(self, own: Method) -> Method:
        name = _BASE_OF_HIDDEN_CLASS.sub("", own.holder)
        holder, loader = self._classes.setdefault(name, (own.holder, own.loader))
        return replace(own, holder=holder, loader=loader)


def _shape(blob: CodeBlob) -> Iterator[tuple[int, str]]:
    """Operands are left out, since addresses differ from fork to fork."""
    start = blob.instructions[0].address
    return ((x.address - start, x.mnemonic) for x in blob.instructions if x.kind == "code")
