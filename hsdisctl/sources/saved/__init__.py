"""Some compilations of a Recording, kept in a small file that is made to be committed."""

from hsdisctl.sources.saved.reader import load
from hsdisctl.sources.saved.stored import FILE_NAME
from hsdisctl.sources.saved.writer import save

__all__ = ["FILE_NAME", "load", "save"]
