"""What the user asked a profile for."""

from msgspec import Struct

from hsdisctl.listing import Syntax
from hsdisctl.profile.sampler import SamplerName


class ProfileRequest(Struct, frozen=True):
    """Sampling ends at the first of `duration`, `samples`, Ctrl-C and the program's end."""

    duration: float | None = None
    samples: int | None = None
    delay: float = 0
    sampler: SamplerName | None = None
    """None takes perf where the kernel allows it."""
    analysed: int = 5
    """How many of the hottest methods get verdicts."""
    syntax: Syntax = "att"
