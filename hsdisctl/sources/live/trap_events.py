"""The last uncommon traps, from the ring of events that HotSpot keeps for its crash reports."""

from contextlib import suppress
from functools import cached_property

from hsdisctl.model.jit_state import RecentTrap
from hsdisctl.patterns import regex
from hsdisctl.sources.live.memory import TornError
from hsdisctl.sources.live.variables import LibjvmVariables
from hsdisctl.sources.live.vm import HotSpotVm

_TITLE = b"Deoptimization events\0"
_LOG_WORDS = 48
"""The log's object is no larger."""
_RECORD_SIZE = 280
_FEWEST_RECORDS = 10
_EVENT = regex(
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
        process, variables = self._vm.process, LibjvmVariables(self._vm)
        library = variables.library
        for _, address in variables.pointers():
            with suppress(TornError):
                if process.word(address) not in library:  # its table of virtual functions
                    continue
                fields = process.words(address, _LOG_WORDS)
                for index, each in enumerate(fields):
                    if each in library and process.read(each, len(_TITLE)) == _TITLE:
                        return next(iter(variables.leading_out(fields[index + 1 :])), None)
        return None
