"""The records of a saved recording, as they are on disk. docs/formats.md describes them.

Users' files hold these fields, so none may be renamed or dropped, and a new one needs a default.
They are apart from the model's records so that the model can change.
"""

from collections.abc import Iterable, Iterator
from typing import Annotated, Generic, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

T = TypeVar("T")
R = TypeVar("R")


def convert(record: object, into: type[T]) -> T:
    """From the model's record to the stored one, or back. A test fails if an attribute is lost."""
    return msgspec.convert(record, into, from_attributes=True)


class ValuePool(Generic[T]):
    """Values that recur are stored once, and referred to by their index."""

    def __init__(self) -> None:
        self._indexes: dict[T, int] = {}

    def __iter__(self) -> Iterator[T]:
        return iter(self._indexes)

    def index(self, value: T) -> int:
        return self._indexes.setdefault(value, len(self._indexes))

    def indexes(self, values: Iterable[T]) -> tuple[int, ...]:
        return tuple(map(self.index, values))

    def rows(self, into: type[R]) -> tuple[R, ...]:
        return tuple(convert(each, into) for each in self)


class StoredRecord(Struct, frozen=True, omit_defaults=True):
    pass


class StoredMethod(StoredRecord, frozen=True):
    holder: str
    name: str
    signature: str | None = None
    loader: str | None = None


class StoredSite(StoredRecord, frozen=True):
    method: StoredMethod
    bci: int
    line: int | None = None


class StoredCompilation(StoredRecord, frozen=True):
    id: int
    method: StoredMethod
    compiler: str
    tier: int | None
    osr: bool = False
    calls: int | None = None
    address: int | None = None
    discarded: str | None = None


class StoredOrigin(StoredRecord, frozen=True):
    """What a listing's header adds to the compilation."""

    osr_bci: int | None = None
    hotness: str | None = None
    is_profiling: bool = False


class StoredAnnotations(StoredRecord, frozen=True):
    stack: tuple[int, ...] = ()
    """Indexes into the code's `frames`."""
    bytecode: str = ""
    member: str = ""
    relocation: str = ""
    referent: str = ""
    has_oop_map: bool = False
    handler: int | None = None


class StoredInstruction(StoredRecord, frozen=True):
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
    known: StoredAnnotations | None = None
    """Format 1 has these facts only in `comments`."""


class StoredReceiver(StoredRecord, frozen=True):
    type: str
    share: float


class StoredCall(StoredRecord, frozen=True):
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


class StoredRemoval(StoredRecord, frozen=True):
    kind: Literal["allocation", "box", "lock"]
    type: str | None
    place: tuple[StoredSite, ...]


class StoredTask(StoredRecord, frozen=True):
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


class StoredDeoptimization(StoredRecord, frozen=True):
    compile_id: int
    reason: str
    action: str
    place: tuple[StoredSite, ...]
    count: int


class StoredUse(StoredRecord, frozen=True):
    kind: Literal["inlined", "intrinsic", "called", "failed", "excluded"]
    method: StoredMethod
    caller: StoredMethod
    compile_id: int | None
    tier: int | None
    reason: str = ""


class StoredVectors(StoredRecord, frozen=True):
    use: str | None
    bits: int | None
    operations: tuple[str, ...] = ()


class StoredBlocker(StoredRecord, frozen=True):
    id: str
    variant: str = ""
    subject: str = ""


class StoredLoop(StoredRecord, frozen=True):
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
    is_tail: bool = False


class StoredSlowPath(StoredRecord, frozen=True):
    address: int
    type: str | None
    stack: tuple[StoredSite, ...]


class StoredCallee(StoredRecord, frozen=True):
    kind: str
    name: str
    stack: tuple[StoredSite, ...] = ()
    type: str | None = None
    method: StoredMethod | None = None


class StoredVerdict(StoredRecord, frozen=True):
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


class StoredCode(StoredRecord, frozen=True):
    compilation: StoredCompilation
    origin: StoredOrigin
    instructions: Annotated[tuple[StoredInstruction, ...], Meta(min_length=1)]
    frames: tuple[StoredSite, ...] = ()
    constants: str = ""
    """Format 1's constant table, in rows as HotSpot prints them."""
    lost_bytes: int = 0
    words: dict[int, int] = {}
    """Format 2's constant table, by address."""
    withheld: tuple[int, ...] = ()
    verdict: StoredVerdict | None = None
    """Only where numbers are withheld, so that it cannot be worked out again."""

    def __post_init__(self) -> None:
        used = (index for each in self.instructions if each.known for index in each.known.stack)
        if not all(0 <= index < len(self.frames) for index in used):
            raise ValueError("An instruction names a frame that is missing")


class StoredEntry(StoredCode, frozen=True):
    task: StoredTask | None = None
    deoptimizations: tuple[StoredDeoptimization, ...] | None = None
    lost_compilations: int = 0
    callees: tuple[StoredCallee, ...] = ()
    """The Java calls whose methods the run could name in full."""
    literals: dict[str, tuple[str, ...]] = {}


class StoredJvm(StoredRecord, frozen=True):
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
    source_checksums: dict[str, int] = {}


class StoredSelection(StoredRecord, frozen=True):
    """What `asm` was asked for. The recording says nothing about any other code."""

    names: tuple[str, ...]
    tier: int | None
    osr: bool
    every: bool
    copies: bool


class StoredFile(StoredRecord, frozen=True):
    format: int
    jvms: tuple[StoredJvm, ...]
    selection: StoredSelection | None = None
    """Format 1 does not say."""
