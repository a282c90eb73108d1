"""What the compilers decided in a whole run, cut down to what may be a problem."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Compilation, Jvm
from hsdisctl.model.stack import Frame
from hsdisctl.model.task import CallSite, Deoptimization


class Missed(Struct, frozen=True, gc=False):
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


class Decisions(Struct, frozen=True):
    jvm: Jvm
    compilations: Sequence[Compilation]
    missed: Sequence[Missed]
    refusals: Sequence[Bailout]
    deoptimized: Mapping[Method, Sequence[Deoptimization]]
    code_bytes: Mapping[int, int]
    """The size of C2's code, by compilation."""
    cache_was_full: bool
    is_whole: bool
    has_profile: bool
    """False for console output, which has no counts and no receivers."""
    unread: int = 0
    """How many methods have C2 code whose decisions are missing from the log, or damaged."""
