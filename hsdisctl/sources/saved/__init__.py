"""Some compilations of a Recording, or a profiler's samples, in a file that can be committed."""

from hsdisctl.sources.saved.disk import PROFILE, RECORDING
from hsdisctl.sources.saved.reader import literals_of, load, verdict_of
from hsdisctl.sources.saved.writer import Selection, Shortlist, save

FILE_NAME = RECORDING.file_name
require_vacant = RECORDING.require_vacant

__all__ = [
    "FILE_NAME",
    "PROFILE",
    "RECORDING",
    "Selection",
    "Shortlist",
    "literals_of",
    "load",
    "require_vacant",
    "save",
    "verdict_of",
]
