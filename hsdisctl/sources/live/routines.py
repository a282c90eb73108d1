"""The JVM's list of the routines that it has generated, such as those that copy arrays.

The tables do not say where the list starts, and most libraries have no symbol for that. So the
library's variables are searched for the one that points at an entry.
"""

from array import array
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from msgspec import Struct

from hsdisctl.sources.live.heaps import CodeCache
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.vm import HotSpotVm

_MOST_ROUTINES = 4096
_REACH = 2 << 20
"""Bytes on either side of one of the library's variables. All the others are within it."""
_PAGE = 4096
_LOWEST_ADDRESS, _HIGHEST_ADDRESS = 1 << 16, 1 << 48


class Routine(Struct, frozen=True, order=True):
    start: int
    end: int
    name: str


class Routines:
    def __init__(self, vm: HotSpotVm, code_cache: CodeCache) -> None:
        self._vm = vm
        self._code_cache = code_cache
        self._variable = vm.tables.offset("AbstractInterpreter::_code")

    def __iter__(self) -> Iterator[Routine]:
        with suppress(TornError):
            entry = self._vm.process.word(self._head) if self._head else 0
            for _ in range(_MOST_ROUTINES):
                entry, name, start, end = self._entry(entry)
                yield Routine(start, end, self._vm.process.string(name))

    @cached_property
    def _head(self) -> int | None:
        library = range(self._vm.library.base, self._variable + _REACH)
        first = (self._variable - _REACH) // _PAGE * _PAGE
        for page in sorted(
            range(first, library.stop, _PAGE), key=lambda x: abs(x - self._variable)
        ):
            with suppress(TornError):
                words = array("Q", self._vm.process.read(page, _PAGE))
                for word in set(words):
                    is_pointer = _LOWEST_ADDRESS < word < _HIGHEST_ADDRESS and not word % WORD
                    if is_pointer and word not in library and self._starts_list(word, library):
                        return page + words.index(word) * WORD
        return None

    def _starts_list(self, entry: int, library: range) -> bool:
        """Whether it and the next two each have a name in the library, and code in the cache."""
        try:
            for _ in range(3):
                entry, name, start, end = self._entry(entry)
                if name not in library or start not in self._code_cache or end < start:
                    return False
        except TornError:
            return False
        return True

    def _entry(self, address: int) -> tuple[int, int, int, int]:
        """The next entry, its name, and where its code starts and ends."""
        following, _, name, *rest = self._vm.process.words(address, 6)
        start, end = rest[1:] if self._vm.version == 8 else rest[:2]  # JDK 8 numbers them
        return following, name, start, end
