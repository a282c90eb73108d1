"""The records of a saved recording, as they are on disk. docs/formats.md describes them.

Users' files hold these fields, so none may be renamed or dropped, and a new one needs a default.
They are apart from the model's records so that the model can change.
"""

from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

T = TypeVar("T")

FORMAT = 2
FILE_NAME = "hsdisctl-recording.json"


def convert(record: object, into: type[T]) -> T:
    """From the model's record to the stored one, or back. A test fails if an attribute is lost."""
    return msgspec.convert(record, into, from_attributes=True)


class _Record(Struct, frozen=True, omit_defaults=True):
    pass


class StoredMethod(_Record, frozen=True):
    holder: str
    name: str
    signature: str | None = None
    loader: str | None = None


class StoredSite(_Record, frozen=True):
    method: StoredMethod
    bci: int
    line: int | None = None


class StoredCompilation(_Record, frozen=True):
    id: int
    method: StoredMethod
    compiler: str
    tier: int | None
    osr: bool = False
    calls: int | None = None
    address: int | None = None
    discarded: str | None = None


class StoredOrigin(_Record, frozen=True):
    """What a listing's header adds to the compilation."""

    osr_bci: int | None = None
    hotness: str | None = None
    is_profiling: bool = False


class StoredInstruction(_Record, frozen=True):
    address: int
    bytes: bytes
    text: str
    target: int | None = None
    certain: bool = True
    kind: Literal["code", "data", "padding", "unknown"] = "code"
    comments: tuple[str, ...] = ()
    heading: tuple[str, ...] = ()
    other_syntax: str = ""
    """On x86, where the bytes are withheld: Intel's text if `text` is AT&T's, or the reverse."""


class StoredReceiver(_Record, frozen=True):
    type: str
    share: float


class StoredCall(_Record, frozen=True):
    bci: int
    callee: StoredMethod
    outcome: Literal["inlined", "intrinsic", "direct", "virtual"]
    reason: str = ""
    count: int | None = None
    receivers: tuple[StoredReceiver, ...] = ()
    bytecodes: int | None = None
    code_bytes: int | None = None
    is_static: bool = False
    is_dropped: bool = False
    calls: tuple["StoredCall", ...] = ()


class StoredRemoval(_Record, frozen=True):
    kind: Literal["allocation", "box", "lock"]
    type: str | None
    place: tuple[StoredSite, ...]


class StoredTask(_Record, frozen=True):
    id: int
    method: StoredMethod
    tier: int
    osr: bool = False
    bytecodes: int | None = None
    invocations: int = 0
    iterations: int = 0
    calls: tuple[StoredCall, ...] = ()
    removals: tuple[StoredRemoval, ...] = ()
    failure: str | None = None
    is_whole: bool = False


class StoredDeoptimization(_Record, frozen=True):
    compile_id: int
    reason: str
    action: str
    place: tuple[StoredSite, ...]
    count: int


class StoredUse(_Record, frozen=True):
    kind: Literal["inlined", "intrinsic", "called", "failed", "excluded"]
    method: StoredMethod
    caller: StoredMethod
    compile_id: int | None
    tier: int | None
    reason: str = ""


class StoredVectors(_Record, frozen=True):
    use: str | None
    bits: int | None
    operations: tuple[str, ...] = ()


class StoredBlocker(_Record, frozen=True):
    id: str
    variant: str = ""
    subject: str = ""


class StoredLoop(_Record, frozen=True):
    """It has no step, since that may be a folded value."""

    address: int
    place: tuple[StoredSite, ...]
    role: str
    depth: int
    addresses: tuple[int, ...]
    slow_addresses: tuple[int, ...]
    vectors: StoredVectors
    range_checks: int | None = None
    calls: tuple[str, ...] | None = None
    barriers: tuple[str, ...] | None = None
    allocations: int = 0
    why_scalar: tuple[StoredBlocker, ...] = ()
    callees: tuple[str, ...] = ()
    may_skip_calls: bool = False
    is_endless: bool = False
    awaited: str = ""


class StoredSlowPath(_Record, frozen=True):
    address: int
    type: str | None
    stack: tuple[StoredSite, ...]


class StoredCallee(_Record, frozen=True):
    kind: str
    name: str
    stack: tuple[StoredSite, ...] = ()
    type: str | None = None
    method: StoredMethod | None = None


class StoredVerdict(_Record, frozen=True):
    jdk: int | None
    is_followed: bool
    is_decoded: bool
    loops: tuple[StoredLoop, ...]
    calls: tuple[str, ...] | None
    barriers: tuple[str, ...] | None
    allocations: tuple[StoredSlowPath, ...]
    locks: tuple[StoredSlowPath, ...]
    cold: dict[int, str]
    checks: dict[int, str]
    callees: dict[int, StoredCallee]
    traps: dict[int, int]


class StoredEntry(_Record, frozen=True):
    compilation: StoredCompilation
    origin: StoredOrigin
    instructions: tuple[StoredInstruction, ...]
    task: StoredTask | None = None
    deoptimizations: tuple[StoredDeoptimization, ...] | None = None
    lost_compilations: int = 0
    constants: str = ""
    """Format 1's constant table, in rows as HotSpot prints them."""
    lost_bytes: int = 0
    words: dict[int, int] = {}
    """Format 2's constant table, by address."""
    callees: tuple[StoredCallee, ...] = ()
    """The Java calls whose methods the run could name in full."""
    literals: dict[str, tuple[str, ...]] = {}
    withheld: tuple[int, ...] = ()
    verdict: StoredVerdict | None = None
    """Only where numbers are withheld, so that it cannot be worked out again."""


class StoredJvm(_Record, frozen=True):
    release: str | None
    cpu: str | None
    flags: dict[str, str]
    label: str
    is_whole: bool
    entries: tuple[StoredEntry, ...]
    uses: tuple[StoredUse, ...]
    callers: tuple[StoredCompilation, ...]
    """The C2 compilations of the methods that have those uses, as far as they are no entries."""
    stubs: dict[int, str]
    has_every_use: bool = False
    """Whether `uses` has all that C2 did with the methods that were asked for."""


class StoredSelection(_Record, frozen=True):
    """What `asm` was asked for. The recording says nothing about any other code."""

    names: tuple[str, ...]
    tier: int | None
    osr: bool
    every: bool
    copies: bool


class StoredVersion(_Record, frozen=True):
    format: int


class StoredFile(StoredVersion, frozen=True):
    jvms: tuple[StoredJvm, ...]
    selection: StoredSelection | None = None
    """Format 1 does not say."""
