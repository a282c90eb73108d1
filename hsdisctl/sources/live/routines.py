"""The JVM's list of the routines that it has generated, such as those that copy arrays.

The tables do not say where the list starts, and most libraries have no symbol for that. So the
library's variables are searched for the one that points at an entry.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from msgspec import Struct

from hsdisctl.sources.live.heaps import CodeCache
from hsdisctl.sources.live.memory import TornError
from hsdisctl.sources.live.variables import LibjvmVariables
from hsdisctl.sources.live.vm import HotSpotVm

_MOST_ROUTINES = 4096


class Routine(Struct, frozen=True, order=True):
    start: int
    end: int
    name: str


class Routines:
    def __init__(self, vm: HotSpotVm, code_cache: CodeCache) -> None:
        self._vm = vm
        self._code_cache = code_cache

    def __iter__(self) -> Iterator[Routine]:
        with suppress(TornError):
            entry = self._vm.process.word(self._head) if self._head else 0
            for _ in range(_MOST_ROUTINES):
                entry, name, start, end = self._entry(entry)
                yield Routine(start, end, self._vm.process.string(name))

    @cached_property
    def _head(self) -> int | None:
        variables = LibjvmVariables(self._vm)
        heads = (at for at, x in variables.pointers() if self._starts_list(x, variables.library))
        return next(heads, None)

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
