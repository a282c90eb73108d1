"""Finds the compilations that have inlined a method."""

from contextlib import suppress
from functools import cache

from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import Pattern
from hsdisctl.sources.live.debuginfo import DebugInfo
from hsdisctl.sources.live.heaps import Nmethod
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.reader import Reader


class InliningSearch:
    def __init__(self, reader: Reader, metadata: Metadata, pattern: Pattern) -> None:
        self._reader = reader
        self._metadata = metadata
        self._pattern = pattern
        self._locate_metadata = reader.vm.layout.locator("metadata", "metadata_end")
        self._is_wanted = cache(self._matches)

    def inlined_in(self, nmethod: Nmethod) -> list[Method]:
        try:
            # Decoding every method's frames would take seconds. This list is short.
            start, end = self._locate_metadata(nmethod.address)
            mentioned = self._reader.vm.process.words(start, (end - start) // WORD)
            wanted = {
                index: address
                for index, address in enumerate(mentioned, 1)
                if address != nmethod.method and self._is_wanted(address)
            }
            inlined = sorted(self._inlined(nmethod, set(wanted))) if wanted else []
        except TornError:
            return []
        is_valid = inlined and self._reader.code_cache.still_holds(nmethod)
        return [self._metadata.method(wanted[index]) for index in inlined] if is_valid else []

    def _matches(self, address: int) -> bool:
        with suppress(TornError):
            metadata = self._metadata
            return metadata.is_method(address) and self._pattern.matches(metadata.method(address))
        return False

    def _inlined(self, nmethod: Nmethod, wanted: set[int]) -> set[int]:
        """Of these indexes into its metadata.

        Without DebugNonSafepoints, a method with no call and no trap is in no frame. The compiler
        has still read its bytecodes. But it also reads those of a method that it calls, to see
        whether the arguments escape.
        """
        metadata, info = self._metadata, DebugInfo(self._reader.vm, nmethod.address)
        found = set()
        for index in filter(wanted.__contains__, info.methods_in_frames()):
            found.add(index)
            if found == wanted:
                return found
        if read := (wanted - found).intersection(info.methods_read()):
            sites = (info.stack(x)[0] for x in info.calls())
            called = {metadata.member_name(x.method, x.bci, is_field=False) for x in sites}
            found |= {x for x in read if metadata.method(info.metadata(x)).name not in called}
        return found
