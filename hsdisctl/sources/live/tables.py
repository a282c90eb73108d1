"""HotSpot's own description of its C++ types, which it exports for debuggers."""

import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from operator import itemgetter

from msgspec import Struct

from hsdisctl.errors import HsdisctlError
from hsdisctl.patterns import regex
from hsdisctl.sources.live.memory import PAGE, WORD, ProcessMemory, TornError
from hsdisctl.sources.live.packed import as_int

PREFIX = "gHotSpotVM"

_MOST_ENTRIES = 20_000
_LARGEST_TYPE = 1 << 16
_FORMATS = {1: "b", 2: "h", 4: "i", 8: "q"}
_UNLISTED_TYPES = {"signed char": (1, False)}
_QUALIFIERS = regex(r"\b(?:const|volatile)(?: |$)")


class UnknownLayoutError(HsdisctlError):
    def __init__(self, missing: str) -> None:
        super().__init__(
            f"This JVM's tables do not describe {missing}, so hsdisctl cannot read its code.",
            "hsdisctl reads HotSpot of JDK 8 to 27. For another, put the program's java "
            "arguments after -- in `hsdisctl asm`.",
        )


class Field(Struct, frozen=True):
    type: str
    offset: int
    """For a static field, its address."""


class VmStructs:
    """Fields are named as in C++: `Method::_constMethod`."""

    def __init__(self, process: ProcessMemory, exports: Mapping[str, int]) -> None:
        self._process = process
        self._exports = exports
        self._format = cache(self._find_format)
        self.reader = cache(self._new_reader)
        string = cache(process.string_reader())
        unqualified = cache(lambda address: _QUALIFIERS.sub("", string(address)))
        columns = ("TypeName", "FieldName", "TypeString", "IsStatic", "Offset", "Address")
        self.fields = {
            f"{string(holder)}::{string(name)}": Field(
                unqualified(type_), address if as_int(is_static) else offset
            )
            for holder, name, type_, is_static, offset, address in self._rows("Struct", columns)
        }
        types = self._rows("Type", ("TypeName", "Size", "IsUnsigned"))
        self._types = {string(name): (size, bool(as_int(flag))) for name, size, flag in types}
        constants = self._rows("IntConstant", ("Name", "Value"))
        self.constants = {string(name): as_int(value) for name, value in constants}

    def first(self, *names: str) -> str:
        """The first of these fields that this JVM has."""
        for name in names:
            if name in self.fields:
                return name
        raise UnknownLayoutError(names[0])

    def offset(self, *names: str) -> int:
        return self.fields[self.first(*names)].offset

    def size(self, type_: str) -> int:
        if type_ not in self._types or not 0 < self._types[type_][0] < _LARGEST_TYPE:
            raise UnknownLayoutError(type_)
        return self._types[type_][0]

    def constant(self, name: str) -> int:
        if name not in self.constants:
            raise UnknownLayoutError(name)
        return self.constants[name]

    def get(self, name: str, holder: int = 0) -> int:
        """The value of a static field, or of a field of the object at `holder`."""
        code = self._format(name)
        content = self._process.read(holder + self.offset(name), struct.calcsize(code))
        value: int = struct.unpack(code, content)[0]
        return value

    def _new_reader(self, *names: str) -> Callable[[int], tuple[int, ...]]:
        """Reads two or more fields of the object at an address, all at one moment."""
        in_memory = sorted(names, key=self.offset)
        pattern, start, size = "<", self.offset(in_memory[0]), 0
        for name in in_memory:
            if not size <= self.offset(name) - start < _LARGEST_TYPE:
                raise UnknownLayoutError(name)
            pattern += f"{self.offset(name) - start - size}x{self._format(name)}"
            size = struct.calcsize(pattern)
        unpack, read = struct.Struct(pattern).unpack, self._process.read
        in_order = itemgetter(*map(in_memory.index, names))

        def fields_at(address: int) -> tuple[int, ...]:
            values: tuple[int, ...] = in_order(unpack(read(address + start, size)))
            return values

        return fields_at

    def _find_format(self, name: str) -> str:
        """The `struct` format of a field. The tables give a type for all but pointers."""
        type_ = self.fields[self.first(name)].type
        if not type_ or type_.endswith("*"):
            return "Q"
        size, is_unsigned = self._types.get(type_) or _UNLISTED_TYPES.get(type_, (0, False))
        if size not in _FORMATS:
            raise UnknownLayoutError(type_)
        return _FORMATS[size].upper() if is_unsigned or size == WORD else _FORMATS[size]

    def _rows(self, table: str, columns: Sequence[str]) -> Iterator[tuple[int, ...]]:
        """A word from each column. A row with no name ends the table."""
        address = self._exported(f"{table}s")
        stride = self._exported(f"{table}EntryArrayStride")
        offsets = [self._exported(f"{table}Entry{column}Offset") for column in columns]
        # All are 0 until the library is initialised.
        if not max(offsets) < stride <= _LARGEST_TYPE or stride % WORD:
            raise TornError
        end = address + _MOST_ENTRIES * stride
        while address < end:
            size = max(-address % PAGE // stride, 1) * stride  # the next page may not be mapped
            content = self._process.read(address, size) + bytes(stride)
            for row in zip(*(_column(content, at, size, stride) for at in offsets), strict=True):
                if not row[0]:
                    return
                yield row
            address += size

    def _exported(self, name: str) -> int:
        if PREFIX + name not in self._exports:
            raise UnknownLayoutError(PREFIX + name)
        return self._process.word(self._exports[PREFIX + name])


def _column(rows: bytes, offset: int, size: int, stride: int) -> Sequence[int]:
    return memoryview(rows)[offset : offset + size].cast("Q")[:: stride // WORD]
