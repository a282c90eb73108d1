"""Whole answers from a JVM that keeps compiling, patching and freeing its code."""

from contextlib import suppress

from hsdisctl.listing import CodeBlob, Origin, Syntax
from hsdisctl.model import compilers, guests
from hsdisctl.model.compilers import TOP_TIER, Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.sources.live.blocks import BlockReader
from hsdisctl.sources.live.code_names import name_of_code
from hsdisctl.sources.live.heaps import CodeCache, Nmethod
from hsdisctl.sources.live.memory import TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.stubs import Stubs
from hsdisctl.sources.live.vm import HotSpotVm


class Reader:
    """Each answer is checked against the method's header afterwards, and is None if that changed.

    `metadata` must have been made after `nmethod` was read.
    """

    def __init__(self, vm: HotSpotVm) -> None:
        self.vm = vm
        self.code_cache = CodeCache(vm)
        self.stubs = Stubs(vm, self.code_cache)
        self._top_compiler = compilers.at_top_tier(vm.flags)

    def compilation(self, nmethod: Nmethod, metadata: Metadata) -> Compilation | None:
        try:
            method = metadata.method(nmethod.method)
        except TornError:
            return None
        compilation = self.compilation_of(nmethod, method)
        return compilation if self.code_cache.still_holds(nmethod) else None

    def compilation_of(self, nmethod: Nmethod, method: Method) -> Compilation:
        """For a caller that has named the method, and does the check itself."""
        compiler = compilers.at_tier(nmethod.tier, self._top_compiler)
        may_be_guests = nmethod.tier == TOP_TIER and guests.is_root(method)
        if may_be_guests and (name := name_of_code(self.vm, nmethod.address)):
            method, compiler = guests.function_in(method, name), compilers.JVMCI
        return Compilation(
            nmethod.id,
            method,
            compiler.name,
            nmethod.tier,
            nmethod.is_osr,
            address=nmethod.address,
            discarded=None if nmethod.is_in_use else "the JVM made it not entrant",
        )

    def block(self, nmethod: Nmethod, metadata: Metadata, syntax: Syntax) -> CodeBlob | None:
        if compilation := self.compilation(nmethod, metadata):
            origin = Origin.of(compilation, nmethod.entry_bci if nmethod.entry_bci >= 0 else None)
            with suppress(TornError):
                block = BlockReader(self.vm, self.stubs, metadata, nmethod).read(origin, syntax)
                if self.code_cache.still_holds(nmethod):
                    return block
        return None
