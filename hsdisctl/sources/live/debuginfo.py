"""The tables beside a compiled method: positions, relocations, null checks and oop maps."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice

from msgspec import Struct

from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.packed import Packed, as_int
from hsdisctl.sources.live.vm import HotSpotVm

_POSITION_FIELDS = ("PcDesc::_pc_offset", "PcDesc::_scope_decode_offset", "PcDesc::_flags")
_OOP_MAP_COUNT = ("ImmutableOopMapSet::_count", "OopMapSet::_om_count")
_SCOPE_HEAD = 15
"""The most bytes that a scope's caller, method and bytecode index take."""
_MOST_DEPENDENCIES_BYTES = 4096
_LARGEST_TABLE, _MOST_IN_OOP_MAP = 8 << 20, 1 << 15
"""No compiler comes near them. To work through a damaged size could take minutes."""
_REDEFINITION = 1
"""The kind of dependency that a compilation has on each method whose bytecodes it has read."""
_JAVA_CALLS = (2, 3, 4)
_DATA_PREFIX = 15
_OOP_KINDS = {
    "oop_value": "Oop",
    "narrowoop_value": "NarrowOop",
    "callee_saved_value": "Callers_",
    "derived_oop_value": "Derived_oop_",
}


class ScopeDesc(Struct, frozen=True):
    """A frame as the JVM stores it. `Metadata.frame` gives it a name and a line."""

    method: int
    """The address of its Method."""
    bci: int


class Position(Struct, frozen=True, gc=False):
    end: int
    """The address just after the instruction that it describes."""
    scope: int
    flags: int


class Relocation(Struct, frozen=True):
    address: int
    type: int
    data: tuple[int, ...]


class DebugInfo:
    def __init__(self, vm: HotSpotVm, blob: int) -> None:
        self._vm = vm
        self.sections = vm.layout.sections(blob)

    @property
    def positions(self) -> list[Position]:
        rows = zip(*self._position_columns, strict=False)
        return [Position(self.sections.code + end, *rest) for end, *rest in rows if rest[0]]

    def position_after(self, address: int) -> Position | None:
        """The next recorded position. It is this instruction's if the JVM records them all."""
        ends, scopes, flags = self._position_columns
        for row in range(bisect_right(ends, address - self.sections.code), len(flags)):
            if scopes[row]:
                return Position(self.sections.code + ends[row], scopes[row], flags[row])
        return None

    def has_all_positions(self) -> bool:
        """Without DebugNonSafepoints there are positions only at safepoints, as there are maps."""
        tables, maps = self._vm.tables, self.sections.oop_maps
        scopes = self._position_columns[1].tolist()
        count = maps and tables.get(tables.first(*_OOP_MAP_COUNT), maps)
        return len(scopes) - scopes.count(0) > count

    def stack(self, position: Position) -> list[ScopeDesc]:
        """Innermost first."""
        stack: list[ScopeDesc] = []
        offset = position.scope
        while offset:
            offset, method, bci = self.scope_at(offset)
            stack.append(ScopeDesc(self.metadata(method), bci))
        return stack

    def scope_at(self, offset: int) -> tuple[int, int, int]:
        """Its caller's offset or 0, its method's index in the metadata, and its bci."""
        start = self.sections.scopes + offset
        size = min(_SCOPE_HEAD, self.sections.scopes_end - start)
        number = Packed(self._vm.process.read(start, size), self._vm.layout.bias).unsigned
        if (caller := number()) >= offset:  # the JVM writes a caller first
            raise TornError
        return caller, number(), as_int(number() - 1)

    def metadata(self, index: int) -> int:
        return self._vm.process.word(self.sections.metadata + (index - 1) * WORD)

    def methods_in_frames(self) -> Iterator[int]:
        """The method of every frame, as an index into the code's metadata. There are repeats."""
        scopes = bytes(self._between(self.sections.scopes, self.sections.scopes_end, 1))
        seen, bias = {0}, self._vm.layout.bias
        for offset in self._position_columns[1]:
            while offset not in seen:
                seen.add(offset)
                numbers = Packed(scopes, bias, offset)
                offset = numbers.unsigned()
                yield numbers.unsigned()

    def methods_read(self) -> Iterator[int]:
        """The indexes of the methods whose bytecodes the compiler read. Older JVMs note none."""
        size = min(self.sections.null_checks - self.sections.dependencies, _MOST_DEPENDENCIES_BYTES)
        content = self._vm.process.read(self.sections.dependencies, size)
        table = Packed(content + b"\0\0\0", self._vm.layout.bias)
        while table.byte() == _REDEFINITION:
            yield table.unsigned()

    def relocations(self) -> Iterator[Relocation]:
        layout, sections = self._vm.layout, self.sections
        rest_bits = 16 - layout.relocation_type_bits
        distance_mask = (1 << rest_bits - layout.relocation_format_bits) - 1
        is_counted = 1 << rest_bits - 1
        words = iter(self._between(sections.relocations, sections.relocations_end, 2).cast("H"))
        address = sections.constants
        data: tuple[int, ...] = ()
        for word in words:
            if word >> rest_bits == _DATA_PREFIX:
                value = word & is_counted - 1
                data = tuple(islice(words, value)) if word & is_counted else (value,)
                continue
            address += (word & distance_mask) * layout.relocation_unit
            yield Relocation(address, word >> rest_bits, data)
            data = ()

    def calls(self) -> Iterator[Position]:
        """The position of each call of a Java method."""
        starts = (each.address for each in self.relocations() if each.type in _JAVA_CALLS)
        return filter(None, map(self.position_after, starts))

    def null_checks(self) -> Iterator[tuple[int, int]]:
        """Each instruction that may fault on null, and where the code then goes on."""
        table = self._between(self.sections.null_checks, self.sections.null_checks_end, 4).cast("I")
        pairs = table[1 : 1 + 2 * table[0]] if table else table
        for fault, handler in zip(pairs[::2], pairs[1::2], strict=False):
            yield self.sections.code + fault, self.sections.code + handler

    def oop_maps(self) -> Iterator[tuple[int, str]]:
        """The end of each safepoint's instruction, and where the references are then."""
        tables, process, first = self._vm.tables, self._vm.process, self.sections.oop_maps
        if not first:
            return
        if "ImmutableOopMapSet::_count" not in tables.fields:
            read = tables.reader("OopMapSet::_om_data", "OopMapSet::_om_count")
            fields = ("_pc_offset", "_omv_count", "_omv_data", "_omv_data_size")
            read_map = tables.reader(*(f"OopMap::{name}" for name in fields))
            table, length = read(first)
            addresses = process.words(table, self._few_enough(length))
            for end, count, start, size in map(read_map, addresses):
                yield self.sections.code + end, self._oop_map(process.read(start, size), 0, count)
            return
        count, size = (tables.get(f"ImmutableOopMapSet::{x}", first) for x in ("_count", "_size"))
        content = process.read(first + tables.size("ImmutableOopMapSet"), size)
        pairs, maps = content[: 8 * self._few_enough(count)], content[8 * count :]
        for end, start in struct.iter_unpack("<iI", pairs[: len(pairs) & ~7]):
            count = int.from_bytes(maps[start : start + 4], "little")
            values = start + tables.size("ImmutableOopMap")
            yield self.sections.code + end, self._oop_map(maps, values, count)

    def _few_enough(self, safepoints: int) -> int:
        if not 0 <= safepoints <= self.sections.code_end - self.sections.code:
            raise TornError
        return safepoints

    def _oop_map(self, content: bytes, offset: int, count: int) -> str:
        if count > _MOST_IN_OOP_MAP:
            raise TornError
        values = Packed(content, self._vm.layout.bias, offset)
        bits = self._vm.tables.constant("OopMapValue::type_bits") & 15
        text = ""
        for _ in range(count):
            value = values.unsigned()
            kind = _oop_kinds(self._vm).get(value & (1 << bits) - 1, "Value")
            base = _register(self._vm, values.unsigned()) if kind.endswith("_") else ""
            text += f"{_register(self._vm, value >> bits)}={kind}{base} "
        return text

    @cached_property
    def _position_columns(self) -> list[memoryview]:
        tables, size = self._vm.tables, self._vm.tables.size("PcDesc")
        table = self._between(self.sections.positions, self.sections.positions_end, size).cast("i")
        return [table[tables.offset(name) // 4 :: size // 4] for name in _POSITION_FIELDS]

    def _between(self, start: int, end: int, unit: int) -> memoryview:
        if end - start > _LARGEST_TABLE:
            raise TornError
        return memoryview(self._vm.process.read(start, (end - start) // unit * unit))


@cache
def _oop_kinds(vm: HotSpotVm) -> dict[int, str]:
    return {vm.tables.constant(f"OopMapValue::{name}"): kind for name, kind in _OOP_KINDS.items()}


@cache
def _register(vm: HotSpotVm, number: int) -> str:
    """Stack slots are numbered after the registers."""
    first_slot = vm.tables.get("VMRegImpl::stack0")
    if first_slot >> 16:  # newer JVMs keep an address there
        first_slot = vm.tables.constant("ConcreteRegisterImpl::number_of_registers") + 7 & ~7
    if number >= first_slot:
        return f"[{(number - first_slot) * 4}]"
    name = vm.process.word(vm.tables.offset("VMRegImpl::regName[0]") + number * WORD)
    return vm.process.string(name)
