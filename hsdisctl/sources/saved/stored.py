"""The records of a saved recording, as they are on disk. docs/formats.md describes them.

Users' files hold these fields, so none may be renamed or dropped, and a new one needs a default.
They are apart from the model's records so that the model can change.
"""

from typing import Literal

from msgspec import Struct

FORMAT = 1
FILE_NAME = "hsdisctl-recording.json"


class _Record(Struct, frozen=True, omit_defaults=True):
    pass


class StoredMethod(_Record, frozen=True):
    holder: str
    name: str
    signature: str | None = None


class StoredSite(_Record, frozen=True):
    method: StoredMethod
    bci: int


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


class StoredInstruction(_Record, frozen=True):
    address: int
    bytes: bytes
    text: str
    target: int | None = None
    certain: bool = True
    kind: Literal["code", "data", "padding", "unknown"] = "code"
    comments: tuple[str, ...] = ()
    heading: tuple[str, ...] = ()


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


class StoredEntry(_Record, frozen=True):
    compilation: StoredCompilation
    origin: StoredOrigin
    instructions: tuple[StoredInstruction, ...]
    task: StoredTask | None = None
    deoptimizations: tuple[StoredDeoptimization, ...] | None = None
    lost_compilations: int = 0
    constants: str = ""
    """Rows of the constant table, as HotSpot prints them."""
    lost_bytes: int = 0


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


class StoredVersion(_Record, frozen=True):
    format: int


class StoredFile(StoredVersion, frozen=True):
    jvms: tuple[StoredJvm, ...]
