"""A JMH benchmark with one set of parameters, and what was learnt of it besides its samples."""

from typing import Literal

from msgspec import Struct

from hsdisctl.model.stack import Frame


class Score(Struct, frozen=True):
    """JMH's own result."""

    value: float
    unit: str
    """Such as `ns/op` or `ops/s`."""
    error: float | None = None
    """Half of JMH's 99.9% confidence interval, for which it needs three iterations."""
    is_rough: bool = False
    """JMH gives only the power of ten of a score that is too small for its unit."""
    is_unfinished: bool = False
    """It is the mean of the iterations before a failure or an interruption."""


class DeadWork(Struct, frozen=True):
    """Work that a benchmark's bytecode does, and the code that JMH measured does not."""

    reason: Literal["unused", "constant"]
    place: Frame
    instructions: int
    """In the whole of JMH's measuring loop."""
    passes: int | None = None
    """If the work is a loop, how often that went round in each call while it was there."""


class Benchmark(Struct, frozen=True):
    label: str
    """Such as `Sums.add (n = 4096)`. It tells the benchmarks of one run apart."""
    name: str
    """With its package and class."""
    mode: str
    """As JMH's option spells it: `thrpt`, `avgt`, `sample` or `ss`."""
    forks: int = 1
    """The JVMs whose samples were merged."""
    score: Score | None = None
    operations: float | None = None
    """Done by all threads while they were sampled, going by the score."""
    allocation_rate: float | None = None
    """Bytes per second, by the JVM's own count for each thread."""
    allocation_per_operation: float | None = None
    """Bytes, if JMH's `-prof gc` measured that."""
    dead_work: DeadWork | None = None
