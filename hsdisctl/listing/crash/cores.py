"""Knows a core file when it sees one, and finds a report's. sources.core reads them."""

import re
import struct
from contextlib import suppress
from itertools import islice
from pathlib import Path

from hsdisctl import files
from hsdisctl.listing.crash.report import CrashReport
from hsdisctl.listing.source import STANDARD_INPUT
from hsdisctl.listing.transport.packing import CORE

_PROCESS_ID = struct.Struct("<24xi")
_MOST_NOTES = 8
"""The process's note is among the first."""


def is_core(path: Path) -> bool:
    """A pipe is not looked into, since that would use up its start."""
    with suppress(OSError):
        if path != STANDARD_INPUT and files.is_file(path):
            with path.open("rb") as file:
                return re.match(CORE, file.read(64)) is not None
    return False


def process_id(note: bytes) -> int:
    """From NT_PRPSINFO. That also has the process's arguments, which are left alone."""
    pid: int = _PROCESS_ID.unpack_from(note)[0]
    return pid


def core_beside(report: Path, facts: CrashReport) -> Path | None:
    """A core may be left from another crash, and in a container even have the same pid."""
    if not facts.pid or facts.vm != "hotspot" or report == STANDARD_INPUT:
        return None
    numbered = sorted(report.parent.glob(f"*core*{facts.pid}*"))
    found = filter(is_core, [*numbered, report.with_name("core")])
    return next((each for each in found if _is_of(each, facts)), None)


def _is_of(core: Path, facts: CrashReport) -> bool:
    """Each run has its stacks at other addresses."""
    from hsdisctl.native.binary.elf import ElfImage  # few reports have a core
    from hsdisctl.native.binary.source import BinaryFile, DamageError

    with suppress(OSError, DamageError, struct.error), core.open("rb") as file:
        image, stack = ElfImage(BinaryFile(core, file).read), facts.thread.stack
        notes = islice(image.notes(), _MOST_NOTES)
        pid = next((process_id(x) for _, kind, x in notes if kind == "NT_PRPSINFO"), None)
        return pid == facts.pid and (
            not stack or any(0 < stack[1] - x["p_vaddr"] <= x["p_memsz"] for x in image.segments)
        )
    return False
