"""A running JVM as a Recording."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache

from hsdisctl.errors import HsdisctlError
from hsdisctl.listing import CodeBlob, Syntax
from hsdisctl.model.compilers import TOP_TIER, Compilation
from hsdisctl.model.java.classfile import ClassFile
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import Pattern
from hsdisctl.model.jit_state import MethodState
from hsdisctl.model.recording import Coverage, Recording, Use
from hsdisctl.sources.live.debuginfo import DebugInfo
from hsdisctl.sources.live.heaps import Nmethod
from hsdisctl.sources.live.loaded import LoadedClasses
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.method_data import MethodDataReader
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.running import wait_for_vm
from hsdisctl.sources.live.tables import UnknownLayoutError
from hsdisctl.sources.live.vm import HotSpotVm


class LiveRecording(Recording):
    """The methods that the JVM had compiled when this was made. Their code is read on demand."""

    def __init__(self, vm: HotSpotVm) -> None:
        self.pid = vm.process.pid
        self.jvm = vm.facts()
        self.coverage = Coverage(code="all", lines=self.jvm.line_coverage)
        self._reader = Reader(vm)
        blobs = self._reader.code_cache.blobs()
        found = {each.id: each for each in blobs if isinstance(each, Nmethod) and each.tier}
        self._nmethods = dict(sorted(found.items()))
        self._metadata = Metadata(vm)
        described = (self._reader.compilation(x, self._metadata) for x in self._nmethods.values())
        self.compilations = list(filter(None, described))
        # A JVM that may not flush its full code cache turns this flag off for good.
        self.cache_was_full = vm.flags.get("UseCompiler") == "false" and bool(self.compilations)
        self._classes = LoadedClasses(vm, self._metadata)

    def _read_blob(self, compiled: Compilation, syntax: Syntax, constants: bool) -> CodeBlob | None:
        """None if the JVM has freed it since. Run-time values are never read."""
        return self._reader.block(self._nmethods[compiled.id], self._metadata, syntax)

    def uses(self, pattern: Pattern) -> Iterator[Use]:
        return self._inlined_in(self.compilations, pattern)

    def top_uses(self, pattern: Pattern) -> Iterator[Use]:
        return self._inlined_in((x for x in self.compilations if x.tier == TOP_TIER), pattern)

    def method_states(self, compilation: Compilation) -> Sequence[MethodState]:
        nmethod, vm = self._nmethods[compilation.id], self._reader.vm
        with suppress(TornError, UnknownLayoutError):
            info, reader = DebugInfo(vm, nmethod.address), MethodDataReader(vm)
            inlined = map(info.metadata, dict.fromkeys(info.methods_in_frames()))
            methods = dict.fromkeys([nmethod.method, *inlined])
            states = [reader.state(each, self._metadata) for each in methods]
            if self._reader.code_cache.still_holds(nmethod):
                return states
        return ()

    def has_loaded(self, file: ClassFile) -> bool | None:
        return self._classes.has_code_of(file)

    def stub_at(self, address: int) -> str | None:
        return self._reader.stubs.name_at(address)

    def close(self) -> None:
        self._reader.vm.process.close()

    def _inlined_in(self, compilations: Iterable[Compilation], pattern: Pattern) -> Iterator[Use]:
        search = _InliningSearch(self._reader, self._metadata, pattern)
        for each in compilations:
            for method in search.inlined_in(self._nmethods[each.id]):
                yield Use("inlined", method, each.method, each.id, each.tier)


class _InliningSearch:
    """Finds the methods of one name among those that a compilation has inlined."""

    def __init__(self, reader: Reader, metadata: Metadata, pattern: Pattern) -> None:
        self._reader = reader
        self._metadata = metadata
        self._pattern = pattern
        self._locate_metadata = reader.vm.layout.locator("metadata", "metadata_end")
        self._is_wanted = cache(self._matches)

    def inlined_in(self, nmethod: Nmethod) -> list[Method]:
        try:
            # Decoding all frames would take seconds, so first see what the code mentions at all.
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
        """Which of these indexes into its metadata are of inlined methods.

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


def attach(pid: int) -> LiveRecording:
    vm = wait_for_vm(pid)
    try:
        return LiveRecording(vm)
    except BaseException as error:
        vm.process.close()
        if isinstance(error, TornError):
            raise HsdisctlError(
                f"The tables of the JVM in process {pid} lead to memory that it does not have.",
                "If it was starting or ending, try again.",
            ) from error
        raise
