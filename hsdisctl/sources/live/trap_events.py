"""The last uncommon traps, from the ring of events that HotSpot keeps for its crash reports."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from hsdisctl.model.jit_state import RecentTrap
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.vm import HotSpotVm

_TITLE = b"Deoptimization events\0"
_LOG_WORDS = 48
"""The log's object is no larger."""
_RECORD_SIZE = 280
_FEWEST_RECORDS = 10
_LOWEST_HEAP_ADDRESS = 1 << 20
_EVENT = re.compile(
    rb"Uncommon trap: reason=(\w+) action=(\w+) pc=\w+ "
    rb"method=([^\0(]+)\.([^\0(.]+)\([^\0 ]+ @ (\d+)"
)


class TrapEvents:
    def __init__(self, vm: HotSpotVm) -> None:
        self._vm = vm

    def recent(self) -> list[RecentTrap]:
        """Nothing if the ring cannot be found. The JVM may be writing it, so check each method."""
        if not self._records:
            return []
        text = self._vm.process.read(self._records, _FEWEST_RECORDS * _RECORD_SIZE)
        events = ([x.decode("utf-8", "replace") for x in each] for each in _EVENT.findall(text))
        return [
            RecentTrap(f"{holder}::{name}", int(bci), reason, action)
            for reason, action, holder, name, bci in events
        ]

    @cached_property
    def _records(self) -> int | None:
        """The tables leave the log out, but one of the library's variables points to it."""
        process = self._vm.process
        own = [each for each in process.mappings() if each.path == self._vm.library.path]
        library = range(own[0].start, own[-1].end) if own else range(0)
        for address in self._pointers_out_of(library):
            with suppress(TornError):
                if process.word(address) not in library:  # its table of virtual functions
                    continue
                fields = process.words(address, _LOG_WORDS)
                for index, each in enumerate(fields):
                    if each in library and process.read(each, len(_TITLE)) == _TITLE:
                        after = fields[index + 1 :]
                        return next((x for x in after if _is_outside(x, library)), None)
        return None

    def _pointers_out_of(self, library: range) -> Iterator[int]:
        """The variables that the tables do list show where the others are."""
        fields = self._vm.tables.fields.values()
        known = [each.offset for each in fields if each.offset > library.start]
        start = min(known, default=0) // WORD * WORD
        words = self._vm.process.words(start, (max(known, default=0) - start) // WORD)
        return (each for each in set(words) if _is_outside(each, library))


def _is_outside(word: int, library: range) -> bool:
    """Whether it may be the address of something that the JVM allocated."""
    return _LOWEST_HEAP_ADDRESS < word < 1 << 48 and not word % WORD and word not in library
