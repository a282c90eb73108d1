"""The answer to a question."""

from msgspec import Struct

from hsdisctl.analysis.decisions.why import Why
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.asm.question import Subject
from hsdisctl.listing import CodeBlob
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Recording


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
    inlined_into: tuple[str, ...] = ()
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

    @property
    def blob(self) -> CodeBlob:
        return self.verdict.blob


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
