"""The variables of the JVM's library, for what its tables leave out and no symbol may name."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count

from hsdisctl.native.binary.elf import WRITABLE
from hsdisctl.native.binary.source import DamageError
from hsdisctl.sources.live.memory import PAGE, WORD, TornError
from hsdisctl.sources.live.vm import HotSpotVm

_REACH = 2 << 20
"""Bytes on either side of one of the library's variables. All the others are within it."""
_LOWEST_ADDRESS, _HIGHEST_ADDRESS = 1 << 16, 1 << 48
_UNUSED_PAGE = bytes(PAGE)


class LibjvmVariables:
    def __init__(self, vm: HotSpotVm) -> None:
        self._process = vm.process
        self._known = vm.tables.offset("AbstractInterpreter::_code")
        data = _data_of(vm)
        self.library = range(vm.library.base, data.stop)
        start = max(data.start, self._known - _REACH) // PAGE * PAGE
        self._pages = range(start, min(data.stop, self._known + _REACH), PAGE)

    def leading_out(self, words: Iterable[int]) -> list[int]:
        """Those that may be the address of something that the JVM allocated, or of a stack."""
        start, end = self.library.start, self.library.stop
        outside = (x for x in words if _LOWEST_ADDRESS <= x < start or end <= x < _HIGHEST_ADDRESS)
        return [each for each in outside if not each % WORD]

    def pointers(self) -> Iterator[tuple[int, int]]:
        """The address and value of those that lead out, from the likeliest page on."""
        for page, words in self._contents():
            places = dict(zip(words, count(page, WORD)))
            yield from ((places[word], word) for word in self.leading_out(places))

    def values_between(self, low: int, high: int) -> list[int]:
        """Each of them once, in order."""
        return sorted({x for _, words in self._contents() for x in words if low <= x < high})

    def _contents(self) -> Iterator[tuple[int, Sequence[int]]]:
        for page in sorted(self._pages, key=lambda each: abs(each - self._known)):
            with suppress(TornError):
                if (content := self._process.read(page, PAGE)) != _UNUSED_PAGE:
                    yield page, array("Q", content)


def _data_of(vm: HotSpotVm) -> range:
    """ELF's zeroed variables lie beyond the file's mappings. A DLL is one mapping, with them."""
    process, base = vm.process, vm.library.base
    with suppress(DamageError, TornError):
        image = process.image_of(vm.library)
        loaded = (each for each in image.segments if each["p_type"] == "PT_LOAD")
        if data := [each for each in loaded if each["p_flags"] & WRITABLE]:
            constants = image.segment("PT_GNU_RELRO")  # only the loader writes to those
            start = _end_of(constants) if constants else data[0]["p_vaddr"]
            return range(base + start, base + _end_of(data[-1]))
    return range(base, next((x.end for x in process.mappings() if x.start == base), base))


def _end_of(segment: Mapping[str, int]) -> int:
    return segment["p_vaddr"] + segment["p_memsz"]
