"""The classes of the objects that compiled code refers to. No object's value is read."""

import re

from hsdisctl.patterns import regex
from hsdisctl.sources.live.memory import TornError
from hsdisctl.sources.live.vm import HotSpotVm

_COMPACT_HEADER_SHIFT = 42
_NARROW_CLASSES = (
    "CompressedKlassPointers::",
    "CompressedKlassPointers::_narrow_klass.",
    "Universe::_narrow_klass.",
)
_ENTRY_BARRIER = regex(rb"\x41\x81(?:\x7f.|\xbf.{4})(.{4})", re.DOTALL)
"""x86's comparison of a thread's field with a number."""
_PROLOGUE = 96


def class_of(vm: HotSpotVm, oop: int, entry: int) -> int:
    """`entry` is that of the code which holds the reference."""
    if vm.flags.get("UseZGC") == "true" and not _zgc_has_updated(vm, oop, entry):
        raise TornError
    mark, klass = vm.process.words(oop, 2)
    if vm.flags.get("UseCompactObjectHeaders") == "true":
        klass = mark >> _COMPACT_HEADER_SHIFT
    elif vm.flags.get("UseCompressedClassPointers") == "false":
        return klass
    base, shift = (
        vm.tables.get(vm.tables.first(*(holder + name for holder in _NARROW_CLASSES)))
        for name in ("_base", "_shift")
    )
    return base + ((klass & 0xFFFFFFFF) << (shift & 31))


def _zgc_has_updated(vm: HotSpotVm, oop: int, entry: int) -> bool:
    """ZGC moves objects, and updates the references in compiled code only when that next runs."""

    def mask(name: str) -> int | None:
        for holder in ("ZGlobalsForVMStructs", "XGlobalsForVMStructs"):
            if f"{holder}::{name}" in vm.tables.fields:
                instance = vm.tables.get(f"{holder}::_instance_p")
                return vm.process.word(vm.tables.get(f"{holder}::{name}", instance))
        return None

    current = mask("_ZPointerStoreGoodMask") if vm.flags.get("ZGenerational") != "false" else None
    if current is not None:  # the entry barrier tells when the code last ran
        barrier = _ENTRY_BARRIER.search(vm.process.read(entry, _PROLOGUE))
        return barrier is not None and int.from_bytes(barrier[1], "little") == current & 0xFFFFFFFF
    stale = mask("_ZAddressBadMask") or mask("_XAddressBadMask")
    return stale is not None and not oop & stale
