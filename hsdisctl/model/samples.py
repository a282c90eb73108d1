"""What a profiler saw, whichever it was. It is plain data, which needs no JVM and can be saved."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from operator import attrgetter
from typing import Literal, TypeVar

from msgspec import Struct

from hsdisctl.model.code import CodeBlob
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.jit_state import JitState
from hsdisctl.model.stack import Frame, Stack

K = TypeVar("K")

Weight = int | float
"""A number of samples, or a share of them where the source gives only that."""

Activity = Literal[
    "compiled", "interpreter", "stubs", "collector", "compiler", "jvm", "native", "unknown"
]

_DEOPTIMIZERS = ("UncommonTrapBlob", "DeoptimizationBlob")
_HOLDER = attrgetter("method.holder")


class Activation(Struct, frozen=True, gc=False, omit_defaults=True, cache_hash=True):
    """One frame of a thread's machine stack. With inlining, it holds several Java frames."""

    activity: Activity
    compilation: Compilation | None = None
    stack: Stack = ()
    """Its Java frames, where the source tells them."""
    library: str | None = None
    function: str | None = None
    """A stub's name, or a native function's symbol."""

    @property
    def frames(self) -> Stack:
        """`stack`, or the compiled method alone where the position in it is not known."""
        return self.stack or ((Frame(self.compilation.method, -1),) if self.compilation else ())

    @property
    def tier(self) -> int | None:
        """0 in the interpreter, and None outside Java code."""
        if self.compilation:
            return self.compilation.tier
        return 0 if self.activity == "interpreter" else None

    @property
    def is_deoptimizing(self) -> bool:
        """Whether it is a stub that turns a compiled frame into interpreted ones."""
        return self.activity == "stubs" and (self.function or "").startswith(_DEOPTIMIZERS)


UNKNOWN_CODE = Activation("unknown")


class SampledStack(Struct, frozen=True, gc=False, omit_defaults=True):
    activations: tuple[Activation, ...]
    """Innermost first. There is at least one."""
    weight: Weight
    is_whole: bool = False
    """Whether it reaches the thread's first frame."""

    @property
    def is_cut(self) -> bool:
        """The JVM's own threads do not count: only their innermost frames are kept."""
        return not self.is_whole and self.activations[0].activity not in ("collector", "compiler")

    def frames(self) -> Iterator[tuple[Frame, Activation]]:
        """The Java frames, innermost first, each with the activation that holds it."""
        return ((frame, each) for each in self.activations for frame in each.frames)


class Interval(Struct, frozen=True):
    """Where the innermost frames were during a stretch of the sampling."""

    start: float
    end: float
    """In seconds since the sampling began."""
    activities: Mapping[Activity, Weight]
    """Each sample is in exactly one."""
    tiers: Mapping[int, Weight]
    """Those in Java code. The interpreter is tier 0."""


class SampledCode(Struct, frozen=True):
    """The samples on each instruction. Its operands may be run-time values of the program."""

    blob: CodeBlob
    weights: Mapping[int, Weight]
    """By address."""
    stub_names: Mapping[int, str] = {}
    """By address, for the JVM's own code that it calls."""


class Samples(Struct, frozen=True, dict=True):
    stacks: tuple[SampledStack, ...] = ()
    """Each sample is in exactly one."""
    code: tuple[SampledCode, ...] = ()
    """The hot code, as far as the source has it."""
    are_counts: bool = True
    """False if the weights are shares, or were scaled."""
    has_all_positions: bool | None = None
    """Whether the JVM recorded the source of every instruction. None if the source does not say."""
    timeline: tuple[Interval, ...] = ()
    """Of equal lengths, but for the last. It is empty if the source has no times."""
    jit: JitState | None = None
    """None if the source could not read the JVM's memory."""

    @cached_property
    def total(self) -> Weight:
        return sum(each.weight for each in self.stacks)

    @cached_property
    def activations(self) -> set[Activation]:
        """They are far fewer than their places in stacks, so look at each only once."""
        return set().union(*(each.activations for each in self.stacks))

    @cached_property
    def holders(self) -> dict[Activation, tuple[str, ...]]:
        """The classes of each activation's frames, which are quicker to search than the frames."""
        return {each: tuple(map(_HOLDER, each.frames)) for each in self.activations}

    def innermost(self) -> Iterator[tuple[Activation, Weight]]:
        return ((each.activations[0], each.weight) for each in self.stacks)

    @cached_property
    def by_compilation(self) -> dict[Compilation, Weight]:
        """Hottest first. Recompilations at one tier add up, under the hottest of them."""
        separate = totals((x.compilation, n) for x, n in self.innermost() if x.compilation)
        hottest: dict[object, Compilation] = {}
        return totals(
            (hottest.setdefault((each.method, each.compiler, each.tier, each.osr), each), weight)
            for each, weight in separate.items()
        )


def totals(weights: Iterable[tuple[K, Weight]]) -> dict[K, Weight]:
    """The sum for each key, largest first."""
    sums: dict[K, Weight] = defaultdict(int)
    for key, weight in weights:
        sums[key] += weight
    return dict(sorted(sums.items(), key=lambda each: -each[1]))
