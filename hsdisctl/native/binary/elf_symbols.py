"""ELF's symbol tables, searched in place.

pyelftools takes over a second to decode the symbols of LLVM's library, and one load
looks up thousands, so these tables are indexed as arrays.
"""

import struct
import sys
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import compress, count
from operator import not_

from msgspec import Struct

from hsdisctl.native.binary.record import Import
from hsdisctl.native.binary.source import string_at

_LOCAL, _WEAK = 0, 2
_UNVERSIONED = 1
_HIDDEN = 0x8000
_LONGEST_CHAIN = 4096


class SymbolTable(Struct, eq=False, dict=True):
    bits: int
    byte_order: str
    entries: bytes
    strings: bytes

    @cached_property
    def count(self) -> int:
        return len(self.entries) // self._layout.size

    def entry(self, index: int) -> tuple[str, int, bool]:
        """A symbol's name, its binding, and whether it is defined here."""
        name, info, section = self._layout.unpack_from(self.entries, index * self._layout.size)
        return string_at(self.strings, name), info >> 4, section != 0

    def definitions(self) -> Iterator[tuple[int, str]]:
        """The index and name of each symbol that is defined here."""
        entries = self._layout.iter_unpack(self.entries[: self.count * self._layout.size])
        for index, (name, _, section) in enumerate(entries):
            if section:
                yield index, string_at(self.strings, name)

    def name_at(self, address: int) -> str | None:
        """The symbol that holds this virtual address."""
        if position := bisect_right(self._by_address, address, key=self.values.__getitem__):
            index = self._by_address[position - 1]
            if address < self.values[index] + self._sizes[index]:
                return self.entry(index)[0]
        return None

    def numbers(self, bits: int, table: bytes) -> "array[int]":
        """Any table of this file, as unsigned numbers of that width."""
        numbers = array({16: "H", 32: "I", 64: "Q"}[bits])
        numbers.frombytes(table[: len(table) - len(table) % numbers.itemsize])
        if self.byte_order != sys.byteorder:
            numbers.byteswap()
        return numbers

    @cached_property
    def undefined(self) -> set[int]:
        sections = self._column(16, 3 if self.bits == 64 else 7)  # st_shndx
        return set(compress(count(), map(not_, sections))) - {0}

    @cached_property
    def values(self) -> "array[int]":
        return self._column(self.bits, 1)

    @cached_property
    def _sizes(self) -> "array[int]":
        return self._column(self.bits, 2)

    @cached_property
    def _by_address(self) -> "array[int]":
        return array("I", sorted(compress(count(), self._sizes), key=self.values.__getitem__))

    def _column(self, bits: int, position: int) -> "array[int]":
        """One field of every symbol. `position` counts in fields of that width."""
        step = self._layout.size * 8 // bits
        return self.numbers(bits, self.entries)[position::step][: self.count]

    @cached_property
    def _layout(self) -> struct.Struct:
        """A symbol's st_name, st_info and st_shndx."""
        order = "<" if self.byte_order == "little" else ">"
        return struct.Struct(order + ("IBxH16x" if self.bits == 64 else "I8xBxH"))


class Relocations(Struct, frozen=True):
    table: bytes
    words_per_entry: int


class DynamicSymbols(Struct, eq=False, dict=True):
    table: SymbolTable
    gnu_hash: bytes
    version_indexes: bytes
    defined_versions: dict[int, str]
    needed_versions: dict[int, tuple[str, str]]
    """Index: the library, and the version that it must define."""
    relocations: tuple[Relocations, ...]
    call_relocations: Relocations
    got_relocation: int | None
    """This CPU's GLOB_DAT type."""
    binds_now: bool

    def imports(self) -> Sequence[Import]:
        calls = {index for index, _ in self._references(self.call_relocations)}
        others = {reference for table in self.relocations for reference in self._references(table)}
        at_load = {index for index, _ in others}
        in_data = {index for index, kind in others if kind != self.got_relocation}
        imports = []
        for index in sorted(calls | at_load):
            name, binding, _ = self.table.entry(index)
            if binding not in (_LOCAL, _WEAK):
                library, version = self.needed_versions.get(self._version(index), (None, None))
                lazy = not self.binds_now and index not in at_load
                deferrable = not self.binds_now and index not in in_data
                imports.append(Import(name, library, version, lazy, deferrable))
        return imports

    def forwarded_to(self, name: str) -> None:
        return None

    def defines(self, name: str, version: str | None) -> bool:
        for index in self._indexes_for(name):
            if index >= self.table.count:
                break
            found, binding, is_defined = self.table.entry(index)
            if is_defined and binding != _LOCAL and found == name and self._fits(index, version):
                return True
        return False

    def _fits(self, index: int, version: str | None) -> bool:
        number = self._version(index)
        if version is None:
            return not number & _HIDDEN
        return number <= _UNVERSIONED or self.defined_versions.get(number & ~_HIDDEN) == version

    def _version(self, index: int) -> int:
        return self._versions[index] if index < len(self._versions) else _UNVERSIONED

    def _indexes_for(self, name: str) -> Iterable[int]:
        return self._hash_chain(name) if self.gnu_hash else self._by_name.get(name, ())

    def _hash_chain(self, name: str) -> Iterator[int]:
        words = self._hash_words
        if len(words) < 4 or not words[0]:
            return
        bucket_count, first_hashed, filter_words = words[:3]
        buckets = 4 + filter_words * self.table.bits // 32
        chains = buckets + bucket_count - first_hashed
        wanted = _gnu_hash(name)
        if buckets + bucket_count > len(words):
            return
        start = words[buckets + wanted % bucket_count]
        if not start or start < first_hashed:
            return
        for index in range(start, min(len(words) - chains, start + _LONGEST_CHAIN)):
            found = words[chains + index]
            if found | 1 == wanted | 1:
                yield index
            if found & 1:  # marks the end of a chain
                return

    def _references(self, relocations: Relocations) -> list[tuple[int, int]]:
        """The distinct pairs of undefined symbol and relocation type, from each r_info."""
        words = self.table.numbers(self.table.bits, relocations.table)
        types, undefined = 1 << (32 if self.table.bits == 64 else 8), self.table.undefined
        infos = set(words[1 :: relocations.words_per_entry])
        return [divmod(info, types) for info in infos if info // types in undefined]

    @cached_property
    def _hash_words(self) -> "array[int]":
        return self.table.numbers(32, self.gnu_hash)

    @cached_property
    def _versions(self) -> "array[int]":
        return self.table.numbers(16, self.version_indexes)

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        """For the few files without a GNU hash table."""
        indexes: dict[str, list[int]] = {}
        for index, name in self.table.definitions():
            indexes.setdefault(name, []).append(index)
        return indexes


@lru_cache(maxsize=1)  # one name is looked for in library after library
def _gnu_hash(name: str) -> int:
    value = 5381
    for byte in name.encode(errors="replace"):
        value = (value * 33 + byte) & 0xFFFFFFFF
    return value
