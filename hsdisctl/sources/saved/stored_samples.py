"""The records of a saved profile, as they are on disk. The rules of stored.py hold for them too."""

from typing import Annotated, Literal

from msgspec import Meta, field

from hsdisctl.sources.saved.stored import (
    StoredCode,
    StoredCompilation,
    StoredMethod,
    StoredRecord,
    StoredSite,
)

_LARGEST = 10**18
Count = Annotated[int, Meta(ge=0, le=_LARGEST)]
Amount = Annotated[float, Meta(ge=0, le=_LARGEST)]
_Activity = Literal[
    "compiled", "interpreter", "stubs", "collector", "compiler", "jvm", "native", "unknown"
]


class StoredActivation(StoredRecord, frozen=True):
    activity: _Activity
    compilation: int | None = None
    """An index into `compilations`."""
    stack: tuple[int, ...] = ()
    """Indexes into `frames`."""
    library: str | None = None
    function: str | None = None


class StoredStack(StoredRecord, frozen=True, array_like=True):
    activations: Annotated[tuple[int, ...], Meta(min_length=1)]
    """Indexes into `activations`."""
    weight: Count | Amount
    is_whole: bool = False


class StoredInterval(StoredRecord, frozen=True):
    start: Amount
    end: Amount
    activities: dict[_Activity, Count | Amount]
    tiers: dict[int, Count | Amount]


class StoredSampledCode(StoredRecord, frozen=True):
    code: StoredCode
    weights: dict[int, Count | Amount]
    stubs: dict[int, str]


class StoredTypeProfile(StoredRecord, frozen=True):
    bci: int
    is_call: bool
    classes: tuple[tuple[str, int], ...]
    others: int


class StoredBranch(StoredRecord, frozen=True):
    """It has no counts, since a loop's would tell how long the program's data is."""

    bci: int


class StoredMethodState(StoredRecord, frozen=True):
    method: StoredMethod
    code_size: int
    barred: tuple[str, ...]
    types: tuple[StoredTypeProfile, ...]
    branches: tuple[StoredBranch, ...]
    traps: dict[str, int]
    has_profile: bool


class StoredTrap(StoredRecord, frozen=True):
    method: str
    bci: int
    reason: str
    action: str


class StoredJitState(StoredRecord, frozen=True):
    methods: tuple[StoredMethodState, ...]
    cache_full_count: int | None
    recent_traps: tuple[StoredTrap, ...]
    cached_supertypes: dict[str, tuple[str, ...]]


class StoredSamples(StoredRecord, frozen=True):
    frames: tuple[StoredSite, ...]
    compilations: tuple[StoredCompilation, ...]
    activations: tuple[StoredActivation, ...]
    stacks: tuple[StoredStack, ...]
    code: tuple[StoredSampledCode, ...]
    are_counts: bool
    has_all_positions: bool | None
    timeline: tuple[StoredInterval, ...]
    jit: StoredJitState | None


class StoredCpuTime(StoredRecord, frozen=True):
    total: Amount = 0
    out_of_sight: Amount = 0
    sampled: Amount = 0


class StoredSampledJvm(StoredRecord, frozen=True):
    release: str | None
    cpu: str | None
    flags: dict[str, str]
    label: str = ""
    source_checksums: dict[str, int] = field(default_factory=dict)


class StoredScore(StoredRecord, frozen=True):
    value: float
    unit: str
    error: float | None = None
    is_rough: bool = False
    is_unfinished: bool = False


class StoredDeadWork(StoredRecord, frozen=True):
    """It has no count of passes, which would tell how long the benchmark's data is."""

    reason: Literal["unused", "constant"]
    place: StoredSite
    instructions: int


class StoredBenchmark(StoredRecord, frozen=True):
    label: str
    name: str
    mode: str
    forks: int = 1
    score: StoredScore | None = None
    operations: Amount | None = None
    allocation_rate: float | None = None
    allocation_per_operation: float | None = None
    dead_work: StoredDeadWork | None = None


class StoredProfile(StoredRecord, frozen=True):
    jvm: StoredSampledJvm
    pid: int
    sampler: str
    period: Amount
    seconds: Amount
    ending: Literal["done", "interrupted", "exited"]
    is_whole_run: bool
    lost: Count
    cpu_time: StoredCpuTime
    notes: tuple[str, ...]
    walked: Count | None
    effective_count: Amount | None
    own_classes: tuple[str, ...]
    samples: StoredSamples
    benchmark: StoredBenchmark | None = None


class StoredProfiles(StoredRecord, frozen=True):
    format: int
    profiles: Annotated[tuple[StoredProfile, ...], Meta(min_length=1)]
