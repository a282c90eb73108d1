"""From the samples of any source to hot methods, loops and instructions. Lists start hottest."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache, partial

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.analysis import hot_instructions
from hsdisctl.analysis.decisions.places import FrameResolver
from hsdisctl.analysis.hot_instructions import HotInstruction
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.analysis.verdict import Verdict, analyse
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.classes import ClassPath
from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activity, SampledCode, Samples, Weight, totals
from hsdisctl.model.stack import lines_of

_LEAST_ON_INSTRUCTION = 5
"""Samples. With fewer, chance decides which instruction is the hottest."""


class JudgedCode(SampledCode, frozen=True, kw_only=True):
    """Saved code, whose withheld numbers would mislead the analysis. It has its run's verdict."""

    verdict: Verdict


class_path_of = lru_cache(maxsize=2)(ClassPath)
"""Opening a large jar is slow, and all the code of a run has the same ones."""


class HotCode(Struct, frozen=True, dict=True):
    """Its loops and instructions are analysed only when they are asked for."""

    sampled: SampledCode
    jvm: Jvm
    samples: Samples

    @cached_property
    def hottest(self) -> tuple[HotInstruction, ...]:
        return _hottest_instructions(self.sampled, self.samples)

    @cached_property
    def verdict(self) -> Verdict:
        if isinstance(self.sampled, JudgedCode):
            return self.sampled.verdict
        blob, jvm = self.sampled.blob, self.jvm
        find_class = partial(
            class_path_of(jvm.class_path, jvm.home).find_unchanged, since=jvm.started
        )
        callee_at = FrameResolver(blob, None, find_class).callee_at
        return analyse(blob, jvm, self.sampled.stub_names.get, callee_at)

    @cached_property
    def in_loops(self) -> dict[int, Weight]:
        """By the address of each loop: with its slow paths, and without its inner loops."""
        weights: dict[int, Weight] = {loop.address: 0 for loop in self.verdict.loops}
        for address, weight in self.sampled.weights.items():
            if loop := self.verdict.loop_at(address):
                weights[loop.address] += weight
        return weights

    @property
    def weight(self) -> Weight:
        return sum(self.sampled.weights.values())


class HotMethod(Struct, frozen=True):
    compilation: Compilation
    weight: Weight
    """With what it inlined, and with the method's colder compilations at the same tier."""
    code: HotCode | None


class InlinedMethod(Struct, frozen=True):
    method: Method
    weight: Weight
    """With the methods that were inlined into it in turn."""
    own_weight: Weight
    callers: tuple[Method, ...]
    """The compiled methods that hold it."""


class OtherCode(Struct, frozen=True):
    """Time outside compiled Java code."""

    activity: Activity
    library: str | None
    weight: Weight
    functions: tuple[tuple[str, Weight], ...]
    """Those that have names. A stub counts as one, and so does an interpreted method."""


def hot_code(samples: Samples, jvm: Jvm) -> list[HotCode]:
    return [HotCode(each, jvm, samples) for each in samples.code]


def hot_methods(samples: Samples, jvm: Jvm, most_with_code: int) -> list[HotMethod]:
    code_of = {each.sampled.blob.origin.compile_id: each for each in hot_code(samples, jvm)}
    return [
        HotMethod(each, weight, code_of.get(each.id) if rank < most_with_code else None)
        for rank, (each, weight) in enumerate(samples.by_compilation.items())
    ]


def hot_loops(codes: Iterable[HotCode]) -> list[tuple[Loop, Weight]]:
    """The Java loops. Copies of one that have the same verdict add up, under the hottest."""
    loops = ((x, code.in_loops[x.address]) for code in codes for x in code.verdict.loops)
    hottest: dict[object, tuple[Loop, Weight]] = {}
    for loop, weight in sorted(loops, key=lambda each: -each[1]):
        if loop.is_from_java:
            has_line = loop.place and loop.place[0].line
            where = lines_of(loop.place[:1]) if has_line else loop.place[:1] or id(loop)
            key = where, loop.role, loop.vectors
            first, so_far = hottest.get(key, (loop, 0))
            hottest[key] = first, so_far + weight
    return sorted(hottest.values(), key=lambda each: -each[1])


def inlined_methods(samples: Samples) -> list[InlinedMethod]:
    own: dict[Method, Weight] = defaultdict(int)
    in_callers: dict[Method, list[tuple[Method, Weight]]] = defaultdict(list)
    for activation, weight in samples.innermost():
        if len(activation.stack) > 1:
            *inlined, caller = (frame.method for frame in activation.stack)
            own[inlined[0]] += weight
            for method in dict.fromkeys(inlined):  # a recursive method counts once
                in_callers[method].append((caller, weight))
    found = []
    for method, weights in in_callers.items():
        callers = totals(weights)
        found.append(InlinedMethod(method, sum(callers.values()), own[method], tuple(callers)))
    return sorted(found, key=lambda each: (-each.weight, -each.own_weight))


def other_code(samples: Samples) -> list[OtherCode]:
    groups: dict[tuple[Activity, str | None], list[tuple[str | None, Weight]]] = defaultdict(list)
    for each, weight in samples.innermost():
        if not each.compilation:
            name = each.function or next((str(frame.method) for frame in each.stack), None)
            groups[each.activity, each.library].append((name, weight))
    found = []
    for (activity, library), weights in groups.items():
        functions = totals(weights)
        named = tuple((name, weight) for name, weight in functions.items() if name)
        found.append(OtherCode(activity, library, sum(functions.values()), named))
    return sorted(found, key=lambda each: -each.weight)


def _hottest_instructions(code: SampledCode, samples: Samples) -> tuple[HotInstruction, ...]:
    hottest = hot_instructions.hottest(code.blob, code.weights)
    if samples.are_counts:
        hottest = [each for each in hottest if each.weight >= _LEAST_ON_INSTRUCTION]
    if samples.has_all_positions is False:  # then the next position may be any other code's
        hottest = [each if each.source_is_own else replace(each, source=()) for each in hottest]
    return tuple(hottest)
