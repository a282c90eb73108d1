"""Some compilations of a Recording, or a profiler's samples, in a file that can be committed."""

from hsdisctl.sources.saved.disk import PROFILE, RECORDING
from hsdisctl.sources.saved.reader import literals_of, load, verdict_of
from hsdisctl.sources.saved.writer import Selection, Shortlist, save

__all__ = [
    "PROFILE",
    "RECORDING",
    "Selection",
    "Shortlist",
    "literals_of",
    "load",
    "save",
    "verdict_of",
]
