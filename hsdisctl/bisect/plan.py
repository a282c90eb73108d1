"""What the search asks of a run and learns from it, in terms that fit any VM."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from hsdisctl.model.java.method import Method

Methods = tuple[Method, ...]


class Switch(Struct, frozen=True):
    """A way to turn one optimisation or intrinsic off."""

    flag: str
    unlock: str | None = None
    """The flag that has to come before it."""
    per_method: bool = False
    """Whether the VM can apply it to some methods only."""
    intended: str | None = None
    """If the VM means the optimisation to change what a program sees, a note that says so."""


Switches = tuple[Switch, ...]


class Dial(Struct, frozen=True):
    """An option that makes the compiler do more as its value rises."""

    name: str
    values: Sequence[str | int]
    per_method: bool = False
    """Whether a lower value, for the culprit alone, is fit to be a workaround."""

    def setting(self, index: int) -> str:
        return f"{self.name}={self.values[index]}"


class Setup(Struct, frozen=True):
    """How one run differs from the user's own. The default plan changes nothing."""

    tiers: Literal["all", "profiling", "quick", "none"] = "all"
    """`profiling` only takes the top compiler away. `quick` is the lower one at its best."""
    aids: tuple[str, ...] = ()
    """Options that make the fault steadier or simpler."""
    only: Methods | None = None
    """All that `compiler` may compile."""
    compiler: str | None = None
    excluded: Methods = ()
    not_inlined: Methods = ()
    switches: Switches = ()
    settings: tuple[str, ...] = ()
    """Of dials."""
    scope: Methods = ()
    """If given, the switches and settings are for these methods alone."""
    form: Literal["any", "pasted", "bare"] = "any"
    """`pasted` needs no file of ours. `bare` also leaves out the user's own tuning flags."""


class Failure(Struct, frozen=True, eq=False):
    """Two runs have the same fault if their failures are equal."""

    kind: Literal["crash", "compiler-crash", "match", "hang", "exit", "refused"]
    """`refused` is a VM that did not start."""
    mark: str = ""
    """What tells faults of one kind apart, such as the signal."""
    message: str = ""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Failure) and (self.kind, self.mark) == (other.kind, other.mark)

    def __hash__(self) -> int:
        return hash((self.kind, self.mark))


class Outcome(Struct, frozen=True):
    failure: Failure | None
    suspects: Methods = ()
    """What a crash report says was running or being compiled."""
    folder: Path = Path()
    """Holds the run's output, logs and crash files."""
    seconds: float = 0


class Inlining(Struct, frozen=True):
    callees: Methods = ()
    """Deepest first."""
    intrinsics: Switches = ()


class RunTrial(Protocol):
    def __call__(self, plan: Setup, watch: bool) -> Outcome:
        """Run the program once. With `watch`, the VM logs what it compiles."""


class VmDriver(Protocol):
    """What the search needs to know of a VM. Each `watched` is a run that kept a log."""

    top_compiler: str
    lower_compiler: str | None
    has_own_tuning: bool
    """Whether a `bare` plan differs from a `pasted` one."""
    dials: Sequence[Dial]
    """Coarsest first."""

    def aids(self, flaky: bool) -> Sequence[str]:
        """Worth trying. Each is kept only if the fault stays."""

    def compiled(self, watched: Outcome, compiler: str) -> Methods:
        """Latest first."""

    def inlining(self, watched: Outcome, compiler: str, methods: Methods) -> Inlining:
        """What the compiler made part of these methods."""

    def switches(self, compiler: str, fault: Failure, inlining: Inlining) -> Sequence[Switches]:
        """In groups, each of which is tried at once. Likely and narrow ones come first."""
