"""Frames outside the code cache: how to find their callers."""

from contextlib import suppress
from functools import cache, lru_cache

from hsdisctl.native.binary.source import DamageError
from hsdisctl.patterns import regex
from hsdisctl.sources.live.memory import MappedLibrary, MappedRange, TornError
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.stacks.conventions import FrameConventions
from hsdisctl.sources.live.stacks.eh_frame import EhFrame
from hsdisctl.sources.live.stacks.names import Libraries
from hsdisctl.sources.live.stacks.pdata import Pdata
from hsdisctl.sources.live.stacks.rules import UnwindRule
from hsdisctl.sources.live.stacks.tracing import Tracer

_WINDOWS_EPILOGUE = regex(rb"(?:\x41?[\x58-\x5f])*(?:\xc3|\x48\xff)|(?:\x41?[\x58-\x5f])+\xe9")
"""Once the stack pointer has been raised, only pops may come before the return or tail call."""
_LONGEST_EPILOGUE = 24
_MOST_RULES = 4000


class NativeFrames:
    def __init__(
        self, reader: Reader, libraries: Libraries, cpu: FrameConventions, tracer: Tracer
    ) -> None:
        self._vm = reader.vm
        self._libraries = libraries
        self._cpu = cpu
        self._tracer = tracer
        self._table = cache(self._read_table)
        self._innermost = lru_cache(_MOST_RULES)(self._find_innermost)

    def rule_at(self, address: int) -> UnwindRule | None:
        """From the library's own tables."""
        found = self._libraries.at(address)
        table = self._table(found[1]) if found else None
        return table.rule_at(address) if table else None

    def innermost_rule(self, pc: int) -> UnwindRule | None:
        found = self._libraries.at(pc)
        return self._innermost(found[0], pc) if found else None

    def _find_innermost(self, mapped: MappedRange, pc: int) -> UnwindRule | None:
        """The tables lack linkage stubs and some assembly code, and on Windows all epilogues."""
        read = self._vm.process.read
        is_leaving = self._vm.is_windows and _WINDOWS_EPILOGUE.match(read(pc, _LONGEST_EPILOGUE))
        if not is_leaving and (rule := self.rule_at(pc)):
            return rule
        way_out = self._tracer.way_out(pc, range(mapped.start, mapped.end))
        return way_out[0] if way_out else None

    def _read_table(self, library: MappedLibrary) -> EhFrame | Pdata | None:
        process = self._vm.process
        with suppress(TornError, DamageError):
            if self._vm.is_windows:
                return Pdata(process, library.base)
            return EhFrame(
                process, process.image_of(library), library.base, self._cpu.dwarf_registers
            )
        return None
