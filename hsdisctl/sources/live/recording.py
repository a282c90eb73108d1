"""A running JVM as a Recording."""

from collections.abc import Iterable, Iterator

from hsdisctl.errors import HsdisctlError
from hsdisctl.listing import CodeBlob, Syntax
from hsdisctl.model.compilers import TOP_TIER, Compilation
from hsdisctl.model.java.names import Pattern
from hsdisctl.model.recording import Coverage, Recording, Use
from hsdisctl.sources.live.heaps import Nmethod
from hsdisctl.sources.live.inlining import InliningSearch
from hsdisctl.sources.live.memory import TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.running import wait_for_vm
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

    def _read_blob(self, compiled: Compilation, syntax: Syntax, constants: bool) -> CodeBlob | None:
        """None if the JVM has freed it since. Run-time values are never read."""
        return self._reader.block(self._nmethods[compiled.id], self._metadata, syntax)

    def uses(self, pattern: Pattern) -> Iterator[Use]:
        return self._inlined_in(self.compilations, pattern)

    def top_uses(self, pattern: Pattern) -> Iterator[Use]:
        return self._inlined_in((x for x in self.compilations if x.tier == TOP_TIER), pattern)

    def stub_at(self, address: int) -> str | None:
        return self._reader.stubs.name_at(address)

    def close(self) -> None:
        self._reader.vm.process.close()

    def _inlined_in(self, compilations: Iterable[Compilation], pattern: Pattern) -> Iterator[Use]:
        search = InliningSearch(self._reader, self._metadata, pattern)
        for each in compilations:
            for method in search.inlined_in(self._nmethods[each.id]):
                yield Use("inlined", method, each.method, each.id, each.tier)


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
