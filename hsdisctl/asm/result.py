"""The answer to a question."""

from typing import Literal

from msgspec import Struct

from hsdisctl.analysis.decisions.call_sites import PlacedCall
from hsdisctl.analysis.decisions.why import Why
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.asm.copies import lies_in
from hsdisctl.asm.question import Subject
from hsdisctl.listing import CodeBlob
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Recording
from hsdisctl.model.stack import Stack


class Shown(Struct, frozen=True):
    """One compilation, with all that was worked out about its code."""

    method: Method
    """Under a name that is the same in each run."""
    recording: Recording
    compilation: Compilation
    verdict: Verdict
    """For a copy, it has only the loops that bear on the copy. In a log it may have no code."""
    why: Why
    label: str = ""
    copy_of: tuple[Method, ...] = ()
    """If this is a caller's code, the methods that it is shown for."""
    extent: range | None = None
    """The addresses between which a copy lies."""
    inlined_into: tuple[Method, ...] = ()
    """Those that the source tells of."""
    intrinsic: bool | None = None
    superseded: bool | None = False
    """Whether every caller that C2 compiled runs other code in its place. None if unknown."""
    notes: tuple[str, ...] = ()
    opto: str | None = None
    exact: Method | None = None
    """Where classes share a name: `method` as it is written to pick this one in this JVM."""
    namesake: int = 0
    """Counts those in an answer that differ only in which class of that name they are of."""
    has_unplaced_loops: bool = False
    """Whether a caller's code has loops that may or may not be the copy's."""
    callees: tuple["Callee", ...] = ()
    """What its usual path calls, what those call, and so on. The nearest come first."""

    @property
    def blob(self) -> CodeBlob:
        return self.verdict.blob

    @property
    def classes(self) -> set[str]:
        """Those whose source lines the code comes from."""
        stacks = {each.annotations.stack for each in self.blob.instructions}
        return {self.method.holder, *(frame.method.holder for stack in stacks for frame in stack)}

    def covers(self, place: Stack) -> bool:
        """Whether this place in the code is the method's, and not that of a caller around it."""
        return not self.copy_of or lies_in(place, self.copy_of, self.why.places)


WhyNotFollowed = Literal[
    "virtual", "unknown-target", "native", "interpreted", "lower-tier", "not-compiled",
    "not-recorded", "too-deep", "too-many",
]  # fmt: skip


class Callee(Struct, frozen=True, eq=False):
    """A method that is called and not inlined, with its code or else what is in the way."""

    caller: Shown
    place: Stack
    addresses: tuple[int, ...]
    """Unrolling makes several calls of one."""
    name: str
    depth: int
    """1 for a call in the code that was asked for."""
    site: PlacedCall | None = None
    """The compile log's account of the call."""
    code: Shown | None = None
    obstacle: WhyNotFollowed | None = None
    is_repeat: bool = False
    """Whether an earlier call has led to the same code, and has its callees."""


Explanation = tuple[str, str, str]
"""Of an absence: its cause, the message and the next step."""


class Absence(Struct, frozen=True):
    method: str
    """As the user typed it."""
    cause: str
    message: str
    next_step: str


class Answer(Struct, frozen=True):
    subject: Subject
    shown: tuple[Shown, ...]
    """The methods' own compilations, then their copies."""
    absences: tuple[Absence, ...]
