"""Names the code at an address. That needs no stack, and works on every CPU."""

import math
import time
from functools import cache, lru_cache

from hsdisctl.model.samples import UNKNOWN_CODE, Activation
from hsdisctl.sources.live.heaps import Stub
from hsdisctl.sources.live.memory import MappedFiles, MappedLibrary, MappedRange
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.stacks.compiled import CompiledCode, KnownCode
from hsdisctl.sources.live.stacks.freshness import Freshness
from hsdisctl.sources.live.stacks.methods import LoadedMethods

UNNAMED = Activation("interpreter")
"""Only a frame tells which method the interpreter runs."""
_CALL_STUB = Activation("stubs", function="call stub")
_MOST_ADDRESSES = 10_000
_LIST_LASTS = 0.5
"""Seconds until the list of libraries is read again. For an unknown address it is sooner."""
_LISTING_SHARE = 1 / 30
"""Of the time. Where listing is slow, the list lasts longer, or nothing would be sampled."""


class Libraries:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._files = MappedFiles(())
        self._read_at, self._lasts = -math.inf, _LIST_LASTS
        self._of_function = cache(_native_activation)
        self._in_library = lru_cache(_MOST_ADDRESSES)(self._name)

    def refresh(self) -> None:
        self._read_if_older_than(self._lasts)

    def at(self, address: int) -> tuple[MappedRange, MappedLibrary] | None:
        if found := self._files.at(address):
            return found
        return self.at(address) if self._read_if_older_than(self._lasts / 10) else None

    def _read_if_older_than(self, seconds: float) -> bool:
        if (started := time.monotonic()) < self._read_at + seconds:
            return False
        self._files = MappedFiles(self._reader.vm.process.mappings())
        self._read_at = time.monotonic()
        self._lasts = max(_LIST_LASTS, (self._read_at - started) / _LISTING_SHARE)
        return True

    def activation(self, address: int) -> Activation:
        found = self.at(address)
        return self._in_library(found[1], address) if found else UNKNOWN_CODE

    def _name(self, library: MappedLibrary, address: int) -> Activation:
        return self._of_function(library, self._reader.stubs.symbols(library).name_at(address))


def _native_activation(library: MappedLibrary, function: str | None) -> Activation:
    if library.is_jvm:
        return Activation("jvm", function=function)
    return Activation("native", library=library.name, function=function)


class CodeNames:
    def __init__(self, reader: Reader) -> None:
        self.libraries = Libraries(reader)
        self.freshness = Freshness()
        self.methods = LoadedMethods(reader.vm, self.freshness)
        self.compiled = KnownCode(reader, self.methods, self.freshness)
        self._reader = reader
        self._of_stub = cache(lambda name: Activation("stubs", function=name))

    def at(self, address: int) -> tuple[Activation, CompiledCode | Stub | None]:
        """Raises TornError if the JVM frees the code meanwhile."""
        if address not in self._reader.code_cache:
            return self.libraries.activation(address), None
        blob = self.compiled.at(address)
        if isinstance(blob, CompiledCode):
            return self.in_compiled(blob, address), blob
        return self.in_stub(blob, address) if blob else UNKNOWN_CODE, blob

    def in_compiled(self, code: CompiledCode, address: int) -> Activation:
        if address in code.call_stubs:
            return _CALL_STUB
        position = code.info.position_after(address) if code.has_all_positions else None
        return code.activation(position)

    def in_stub(self, stub: Stub, address: int) -> Activation:
        if stub.name == "Interpreter":
            return UNNAMED
        return self._of_stub(self._reader.stubs.routine_at(address, stub) or stub.name)
