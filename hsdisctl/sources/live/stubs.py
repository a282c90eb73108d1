"""The names of the JVM's own code: stubs, the interpreter's codelets and native functions."""

import re
from bisect import bisect_right
from functools import cache, cached_property

from msgspec import Struct

from hsdisctl.listing import CodeBlob
from hsdisctl.native.mangling import demangled
from hsdisctl.patterns import regex
from hsdisctl.sources.live.addresses import referred_to
from hsdisctl.sources.live.heaps import CodeCache, Stub
from hsdisctl.sources.live.memory import MappedFiles
from hsdisctl.sources.live.routines import Routine, Routines
from hsdisctl.sources.live.symbols import NativeSymbols
from hsdisctl.sources.live.vm import HotSpotVm

_HOLDS_ROUTINES = regex("StubRoutines|stub ?gen|stubs", re.IGNORECASE)
_MOST_CODELETS = 4096
_REWRITTEN = {
    regex(r"(?:no)?fast_\w?((?:get|put)field)"): r"\1",
    regex(r"(?:no)?fast_(?:aload|\waccess)_0"): "aload_0",
    regex(r"(?:no)?fast_(?:iload2?|icaload)"): "iload",
    regex(r"fast_invokevfinal|invokehandle"): "invokevirtual",
    regex(r"fast_\w+switch"): "lookupswitch",
    regex(r"fast_a(ldc\w*)"): r"\1",
    regex(r"return_register_finalizer"): "return",
}
"""The interpreter's own bytecodes, and Java's that they stand for."""


class Codelet(Struct, frozen=True):
    """A piece of the interpreter."""

    code: range
    description: str
    bytecode: int


class Stubs:
    def __init__(self, vm: HotSpotVm, code_cache: CodeCache) -> None:
        self._vm = vm
        self._code_cache = code_cache
        self._routines: dict[Stub, list[Routine]] = {}
        self._all_routines = Routines(vm, code_cache)
        self.symbols = cache(lambda library: NativeSymbols(vm.process, library))

    def name_at(self, address: int) -> str | None:
        """As HotSpot's comments name the target of a call."""
        if address not in self._code_cache:
            return self._function_at(address)
        blob = self._code_cache.blob_at(address)
        if not isinstance(blob, Stub):
            return None
        routine = self.routine_at(address, blob)
        return f"Stub::{routine}" if routine else blob.name

    def names_in(self, block: CodeBlob) -> dict[int, str]:
        """By address, for all that the code may call."""
        code = block.instructions
        addresses = {referred_to(code, index) for index in range(len(code))}
        first, last = code[0].address, code[-1].address
        names = {x: self.name_at(x) for x in addresses if x and not first <= x <= last}
        return {address: name for address, name in names.items() if name}

    def routine_at(self, address: int, blob: Stub) -> str | None:
        """Some blobs hold many routines, such as those that copy arrays."""
        if blob not in self._routines:  # the JVM makes some of them late
            listed = self._all_routines if _HOLDS_ROUTINES.search(blob.name) else ()
            inside = (each for each in listed if 0 <= each.start - blob.address < blob.size)
            self._routines[blob] = sorted(inside)
        routines = self._routines[blob]
        index = bisect_right(routines, address, key=lambda each: each.start)
        return routines[index - 1].name if index and address < routines[index - 1].end else None

    @cached_property
    def bytecodes(self) -> dict[int, str]:
        """Java's name for each bytecode. The interpreter has a named codelet for each."""
        of_bytecodes = (each for each in self.codelets if 0 <= each.bytecode < 256)
        return {each.bytecode: _java_bytecode(each.description) for each in of_bytecodes}

    @cached_property
    def codelets(self) -> list[Codelet]:
        """In the order of their addresses. The list grows until the JVM first runs Java."""
        tables = self._vm.tables
        queue = tables.reader(*(f"StubQueue::{x}" for x in ("_stub_buffer", "_queue_end")))
        fields = ("_size", "_description", "_bytecode")
        read = tables.reader(*(f"InterpreterCodelet::{name}" for name in fields))
        address, length = queue(tables.get("AbstractInterpreter::_code"))
        end, codelets = address + length, []
        for _ in range(_MOST_CODELETS):
            size, description, bytecode = read(address)
            code = range(address, address + size)
            codelets.append(Codelet(code, self._vm.process.string(description), bytecode))
            if (address := code.stop) >= end:
                break
        return codelets

    def _function_at(self, address: int) -> str | None:
        found = self._files.at(address)
        name = self.symbols(found[1]).name_at(address) if found else None
        return name and demangled(name)

    @cached_property
    def _files(self) -> MappedFiles:
        return MappedFiles(self._vm.process.mappings())


def _java_bytecode(name: str) -> str:
    for pattern, java in _REWRITTEN.items():
        if found := pattern.fullmatch(name):
            return found.expand(java)
    return name
