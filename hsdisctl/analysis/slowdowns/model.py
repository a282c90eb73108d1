"""What the rules find."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from hsdisctl.model.samples import Weight
from hsdisctl.model.stack import Frame, Stack

SlowdownId = Literal[
    "warm-up",
    "code-cache-full",
    "huge-method",
    "not-compilable",
    "deoptimization",
    "class-initialising",
    "exceptions",
    "type-pollution",
    "megamorphic-call",
    "handle-not-constant",
    "handle-type-mismatch",
    "missing-intrinsic",
    "runtime-call",
    "boxed-vectors",
    "endless-loop",
]


class Sign(Struct, frozen=True, gc=False):
    """Samples that one rule accounts for."""

    id: SlowdownId
    weight: Weight
    frames: Stack = ()
    """Where it happens, and all the callers. Empty if it belongs to no place, or none is known."""


class Slowdown(Struct, frozen=True):
    """A cause of slowness, with its cost."""

    id: SlowdownId
    weight: Weight
    site: Frame | None = None
    """The nearest of the user's own frames."""
    form: str = "general"
    """Which of its wordings fits."""
    details: Mapping[str, str] = {}
    """For the blanks of that wording, as far as they were read."""


class Slowdowns(Struct, frozen=True):
    found: tuple[Slowdown, ...]
    """Costliest first."""
    largest_left_out: Weight
    """Of those that were too small to name, but for warm-up."""
    warm_up: Weight
    """In the compilers and in code that waits for them, whether or not that is a cause."""
