"""What a compiler decided in one compilation, and which of its guesses later failed."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.stack import Frame, Stack

Dispatch = Literal["inlined", "intrinsic", "direct", "virtual"]

_MANY_COMPILATIONS = 8
"""While a program warms up, a method commonly loses up to five."""
_MANY_FIRINGS = 200
"""A trap that discards its code fires a few times, and once more for each thread inside."""
_PUT_OFF = (
    "stale task",
    "concurrent class loading",
    "Jvmti state change",
    "invalid non-klass",
    "retry ",
)


class Receiver(Struct, frozen=True, gc=False):
    type: str
    share: float
    """Of the calls that the profile saw, from 0 to 1."""


class CallSite(Struct, omit_defaults=True, gc=False):
    """One target of a call site. A site whose receivers were guessed has one for each guess."""

    bci: int
    callee: Method
    outcome: Dispatch
    reason: str = ""
    """HotSpot's own words. For an intrinsic, its id, such as `_arraycopy`."""
    count: int | None = None
    """The part of the profile's calls that C2 put down to this compilation."""
    receivers: tuple[Receiver, ...] = ()
    bytecodes: int | None = None
    """The callee's size."""
    code_bytes: int | None = None
    """The size of the callee's own C2 code, if it had some."""
    is_static: bool = False
    is_dropped: bool = False
    """Whether C2 put off inlining it, and then found that nothing needs its result."""
    calls: list["CallSite"] = []
    """Those of the callee, if it was inlined."""

    @property
    def is_made(self) -> bool:
        """Whether the code has a call for it."""
        return self.outcome in ("direct", "virtual")

    @property
    def is_megamorphic(self) -> bool:
        """Whether it stayed virtual, and its profile is not known to have only two classes."""
        return self.outcome == "virtual" and sum(each.share for each in self.receivers) < 0.999


class Removal(Struct, frozen=True):
    """An allocation, box or lock that C2 took out. JDK 8 gives no place for a lock."""

    kind: Literal["allocation", "box", "lock"]
    type: str | None
    place: Stack


class Task(Struct, omit_defaults=True):
    """A compiler's account of one compilation, which may have failed."""

    compilation: Compilation
    bytecodes: int | None = None
    invocations: int = 0
    iterations: int = 0
    """How often the method had been called by then, and how often its loops had gone round."""
    calls: list[CallSite] = []
    removals: list[Removal] = []
    failure: str | None = None
    is_whole: bool = False
    """False if the log ends before the compilation did."""

    @property
    def method(self) -> Method:
        return self.compilation.method

    @property
    def tier(self) -> int | None:
        return self.compilation.tier

    @property
    def has_failed(self) -> bool:
        return self.failure is not None and is_failure(self.failure)

    def is_hot(self, call: CallSite) -> bool:
        """C2 too calls a site frequent that is reached in a quarter of the invocations."""
        return (call.count or 0) >= max(self.invocations / 4, self.iterations / 100, 1)

    def walk(self) -> Iterator[tuple[Stack, CallSite]]:
        """Every call with its place, each followed by those that were inlined with it."""

        def under(
            method: Method, calls: list[CallSite], outer: Stack
        ) -> Iterator[tuple[Stack, CallSite]]:
            for call in calls:
                place = (Frame(method, call.bci), *outer)
                yield place, call
                if call.calls:
                    yield from under(call.callee, call.calls, place)

        return under(self.method, self.calls, ())


def is_failure(reason: str) -> bool:
    """False where the JVM only puts a compilation off, or starts it again at once."""
    return not reason.startswith(_PUT_OFF)


class Deoptimization(Struct, frozen=True):
    """A trap that fired in one compilation."""

    compile_id: int
    reason: str
    action: str
    place: Stack
    count: int


class History(Struct, frozen=True):
    """A method's deoptimisations, over all of its compilations."""

    traps: tuple[Deoptimization, ...]
    """Summed by reason and place, each with its last action. The most frequent is first."""
    discarded: int
    """How many of its C2 compilations were thrown away."""

    @property
    def fired(self) -> int:
        return sum(trap.count for trap in self.traps)

    @property
    def is_storm(self) -> bool:
        keeps_firing = any(trap.count >= _MANY_FIRINGS for trap in self.traps)
        return keeps_firing or self.discarded >= _MANY_COMPILATIONS


def history_of(deoptimizations: Iterable[Deoptimization], discarded: int) -> History:
    summed: dict[tuple[str, Stack], Deoptimization] = {}
    for each in deoptimizations:
        key = each.reason, each.place
        summed[key] = replace(each, count=each.count + summed[key].count) if key in summed else each
    return History(tuple(sorted(summed.values(), key=lambda trap: -trap.count)), discarded)


class MissedCall(Struct, frozen=True, gc=False):
    """A call that C2 did not inline, and that is hot as far as the log tells."""

    call: CallSite
    site: Frame | None
    compiled: Method | None
    """The method whose compilation it is in. Console output does not always settle that."""


class Bailout(Struct, frozen=True):
    """The JVM gave up compiling a method, or was told not to."""

    method: Method
    tier: int | None
    reason: str

    @property
    def was_asked_for(self) -> bool:
        return self.reason.startswith("excluded")
