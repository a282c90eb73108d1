"""Some compilations of a Recording, kept in a small file that is made to be committed."""

from hsdisctl.sources.saved.reader import literals_of, load, verdict_of
from hsdisctl.sources.saved.stored import FILE_NAME
from hsdisctl.sources.saved.writer import Selection, Shortlist, require_vacant, save

__all__ = [
    "FILE_NAME",
    "Selection",
    "Shortlist",
    "literals_of",
    "load",
    "require_vacant",
    "save",
    "verdict_of",
]
