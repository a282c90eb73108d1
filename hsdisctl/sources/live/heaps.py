"""The code cache: which blobs of code it holds, and which of them an address is in."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from msgspec import Struct

from hsdisctl.sources.live.memory import TornError
from hsdisctl.sources.live.tables import Field
from hsdisctl.sources.live.vm import HotSpotVm

_FREE = 0xFF
_MOST_HOPS = 4096
_MOST_HEAPS = 16
_IS_USED = "CodeBlob::_is_in_a_used_block"
"""Our name for the flag in the heap block's header, which lies just before the blob."""
_HEADER = ("_name", "_size", "_compile_id", "_method", "_comp_level", "_entry_bci", "_state")
_FULL_COUNT_SINCE, _FULL_COUNT_FROM_END = 11, 8
_IN_USE, _NOT_INSTALLED = 0, -1


class Stub(Struct, frozen=True, gc=False):
    """A blob of the JVM's own code."""

    address: int
    size: int
    name: str


class Nmethod(Struct, frozen=True, gc=False):
    """The header of a compiled method. The JVM reuses addresses, but never an id."""

    address: int
    size: int
    id: int
    method: int
    """The address of its Method."""
    tier: int
    """0 for the wrapper of a native method."""
    entry_bci: int
    state: int

    @property
    def is_osr(self) -> bool:
        return self.entry_bci != -1

    @property
    def is_in_use(self) -> bool:
        return self.state == _IN_USE


class _Heap(Struct, frozen=True):
    address: int
    reserved: range
    shift: int
    segment_map: int
    """A byte for each segment: 0 where a block starts, and else how far to go back towards that."""


class CodeCache:
    def __init__(self, vm: HotSpotVm) -> None:
        self._vm = vm
        tables, field = vm.tables, vm.layout.header_field
        self._heaps = [self._heap(address) for address in self._heap_addresses()]
        self._block_header = tables.size("HeapBlock")
        # Treated as a field of the blob, the flag comes in the same read as the others.
        is_used = tables.offset("HeapBlock::Header::_used") - self._block_header
        tables.fields[_IS_USED] = Field("bool", is_used)
        self._read_blob = tables.reader(_IS_USED, field("_name"), field("_size"))
        self._read_nmethod = tables.reader(_IS_USED, *map(field, _HEADER))
        self._kind = lru_cache(maxsize=4096)(vm.process.string)

    def __contains__(self, address: int) -> bool:
        return any(address in heap.reserved for heap in self._heaps)

    def full_count(self) -> int | None:
        """How often it has run out of room. The tables leave that out, and JDK 8 differs."""
        if self._vm.version < _FULL_COUNT_SINCE:
            return None
        offset = self._vm.tables.size("CodeHeap") - _FULL_COUNT_FROM_END
        counts = (self._vm.process.read(heap.address + offset, 4) for heap in self._heaps)
        return sum(int.from_bytes(each, "little") for each in counts)

    def blobs(self) -> Iterator[Nmethod | Stub]:
        """The JVM carries on meanwhile, so check each with `still_holds` after use."""
        for heap in self._heaps:
            virtual_space = heap.address + self._vm.tables.offset("CodeHeap::_segmap")
            end = self._vm.tables.get("VirtualSpace::_high", virtual_space)
            count = min(
                end - heap.segment_map, heap.reserved.stop - heap.reserved.start >> heap.shift
            )
            segments = self._vm.process.read(heap.segment_map, count)
            for start in re.finditer(b"\0", segments):
                with suppress(TornError):
                    if blob := self._blob_in(heap.reserved.start + (start.start() << heap.shift)):
                        yield blob

    def blob_at(self, address: int) -> Nmethod | Stub | None:
        for heap in self._heaps:
            if address in heap.reserved:
                with suppress(TornError):
                    blob = self._blob_in(self._start_of_block(heap, address))
                    return blob if blob and address < blob.address + blob.size else None
        return None

    def still_holds(self, nmethod: Nmethod) -> bool:
        """Whether the JVM has not freed it. If so, what was read of it and its classes is valid."""
        try:
            is_used, _, _, id_, method, *_ = self._read_nmethod(nmethod.address)
        except TornError:
            return False
        return (is_used, id_, method) == (True, nmethod.id, nmethod.method)

    def _start_of_block(self, heap: _Heap, address: int) -> int:
        index = (address - heap.reserved.start) >> heap.shift
        for _ in range(_MOST_HOPS):
            (hop,) = self._vm.process.read(heap.segment_map + index, 1)
            if not hop:
                return heap.reserved.start + (index << heap.shift)
            if hop == _FREE or hop > index:
                break
            index -= hop
        raise TornError

    def _blob_in(self, block: int) -> Nmethod | Stub | None:
        address = block + self._block_header
        try:
            is_used, name, size, id_, method, tier, entry_bci, state = self._read_nmethod(address)
        except TornError:  # a small stub at the very end
            is_used, name, size = self._read_blob(address)
            id_ = method = tier = entry_bci = state = 0
        if not is_used:
            return None
        if (kind := self._kind(name)) not in ("nmethod", "native nmethod"):
            return Stub(address, size, kind)
        # An unloaded method has lost its Method.
        if not method or state == _NOT_INSTALLED:
            return None
        return Nmethod(address, size, id_, method, tier, entry_bci, state)

    def _heap_addresses(self) -> tuple[int, ...]:
        tables = self._vm.tables
        if "CodeCache::_heap" in tables.fields:
            return (tables.get("CodeCache::_heap"),)
        heaps = tables.get("CodeCache::_heaps")
        length = tables.first("GrowableArrayBase::_len", "GenericGrowableArray::_len")
        first = tables.get("GrowableArray<int>::_data", heaps)
        return self._vm.process.words(first, min(tables.get(length, heaps), _MOST_HEAPS))

    def _heap(self, address: int) -> _Heap:
        tables = self._vm.tables
        bounds = tables.reader("VirtualSpace::_low_boundary", "VirtualSpace::_high_boundary")
        low, high = bounds(address + tables.offset("CodeHeap::_memory"))
        segment_map, _ = bounds(address + tables.offset("CodeHeap::_segmap"))
        shift = tables.get("CodeHeap::_log2_segment_size", address) & 31
        return _Heap(address, range(low, high), shift, segment_map)
