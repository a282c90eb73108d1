"""Finds the compilations that have inlined a method."""

from contextlib import suppress
from functools import cache

from hsdisctl.java.method import Method
from hsdisctl.java.names import Pattern
from hsdisctl.live.debuginfo import DebugInfo
from hsdisctl.live.heaps import Nmethod
from hsdisctl.live.memory import WORD, TornError
from hsdisctl.live.metadata import Metadata
from hsdisctl.live.reader import Reader


class InliningSearch:
    def __init__(self, reader: Reader, metadata: Metadata, pattern: Pattern) -> None:
        self._reader = reader
        self._metadata = metadata
        self._pattern = pattern
        self._locate_metadata = reader.vm.layout.locator("metadata", "metadata_end")
        self._is_wanted = cache(self._matches)

    def inlined_in(self, nmethod: Nmethod) -> list[Method]:
        with suppress(TornError):
            # Decoding every method's frames would take seconds. This list is short.
            start, end = self._locate_metadata(nmethod.address)
            mentioned = self._reader.vm.process.words(start, (end - start) // WORD)
            if wanted := {each for each in mentioned if self._is_wanted(each)} - {nmethod.method}:
                inlined = sorted(wanted & self._inlined(nmethod))
                if self._reader.code_cache.still_holds(nmethod):
                    return list(map(self._metadata.method, inlined))
        return []

    def _matches(self, address: int) -> bool:
        with suppress(TornError):
            metadata = self._metadata
            return metadata.is_method(address) and self._pattern.matches(metadata.method(address))
        return False

    def _inlined(self, nmethod: Nmethod) -> set[int]:
        """Without DebugNonSafepoints, a method with no call and no trap is in no frame.

        The compiler has still read its bytecodes. It also reads those of a method that it calls,
        to see whether the arguments escape.
        """
        metadata, info = self._metadata, DebugInfo(self._reader.vm, nmethod.address)
        inlined = {scope.method for each in info.positions for scope in info.stack(each)}
        called = {metadata.member_name(*info.stack(x)[0], is_field=False) for x in info.calls()}
        return inlined | {x for x in info.methods_read() if metadata.method(x).name not in called}
