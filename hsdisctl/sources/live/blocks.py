"""A compiled method of a running JVM, as the CodeBlob that a plugin's output would give."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from itertools import count

from msgspec.structs import replace

from hsdisctl.listing.decoder import as_data, decoder_for
from hsdisctl.model.annotations import Annotations
from hsdisctl.model.code import CodeBlob, Instruction, Origin, Section, Syntax
from hsdisctl.model.isa.cpus import CPUS
from hsdisctl.model.java.names import PRIMITIVES
from hsdisctl.patterns import regex
from hsdisctl.sources.live.comments import Annotator
from hsdisctl.sources.live.debuginfo import DebugInfo
from hsdisctl.sources.live.heaps import Nmethod
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.stubs import Stubs
from hsdisctl.sources.live.vm import HotSpotVm

_ATTEMPTS = 10
_LARGEST_CODE = 8 << 20
_PARAMETER = regex(r"\[*(?:L[^;]*;|.)")
_ENTRY_PATCH = regex(rb"\xe9.{4}(?:[\xf0-\xff]\xff|\0\0)?", re.DOTALL)
"""A jump, and what it leaves of a longer first instruction."""
_JUMP_SIZE = 5
_SHUT_OFF = "not entrant: the JVM wrote this jump over the first instruction"


class BlockReader:
    """Raises TornError if the method changes or goes. Check afterwards that it is still there."""

    def __init__(self, vm: HotSpotVm, stubs: Stubs, metadata: Metadata, nmethod: Nmethod) -> None:
        self._vm = vm
        self._metadata = metadata
        self._nmethod = nmethod
        self._info = DebugInfo(vm, nmethod.address)
        self._sections = sections = self._info.sections
        self._annotator = Annotator(vm, stubs, metadata, self._info)
        parts = [nmethod.address, sections.constants, sections.code, sections.verified_entry]
        parts += [sections.code_end - 1, nmethod.address + min(nmethod.size, _LARGEST_CODE)]
        if parts != sorted(parts):
            raise TornError

    def read(self, origin: Origin, syntax: Syntax) -> CodeBlob:
        content = self._settled_content()
        split = self._sections.code - self._sections.constants
        patch = self._entry_patch(content)
        begins = self._section_starts(patch.stop)
        headings = self._headings(begins)
        code = self._decode(content[split:], syntax, patch, list(headings))
        instructions = []
        for each in self._annotator.annotated(code):
            if patch and each.address == patch.start:
                each = replace(each, comments=(_SHUT_OFF,), known=Annotations())
            if heading := headings.get(each.address):
                sections = (begins[each.address],) if each.address in begins else ()
                each = replace(each, heading=tuple(heading), sections=sections)
            instructions.append(each)
        words = struct.unpack_from(f"<{split // WORD}Q", content)
        constants = dict(zip(count(self._sections.constants, WORD), words))
        return CodeBlob(origin, self._vm.cpu, tuple(instructions), constants=constants)

    def _settled_content(self) -> bytes:
        """The JVM patches calls and constants in place, so two copies must agree."""
        start, earlier = self._sections.constants, None
        for _ in range(_ATTEMPTS):
            content = self._vm.process.read(start, self._sections.code_end - start)
            if content == earlier:
                return content
            earlier = content
        raise TornError

    def _entry_patch(self, content: bytes) -> range:
        """Where the JVM has shut x86 code off. Threads that were inside it carry on below."""
        entry = self._sections.verified_entry
        found = _ENTRY_PATCH.match(content, entry - self._sections.constants)
        may_be_patched = CPUS[self._vm.cpu].is_x86 and not self._nmethod.is_osr
        return range(entry, entry + (len(found[0]) if found and may_be_patched else 0))

    def _decode(
        self, code: bytes, syntax: Syntax, patch: range, labelled: list[int]
    ) -> list[Instruction]:
        decoder, first = decoder_for(CPUS[self._vm.cpu], syntax), self._sections.code
        starts = [*labelled, *(each.end for each in self._info.positions)]
        if not patch:
            return decoder.decode(code, first, starts)
        stump, rest = patch.start + _JUMP_SIZE - first, patch.stop - first
        return [
            *decoder.decode(code[:stump], first, [*starts, patch.start]),
            *as_data(code[stump:rest], first + stump),
            *decoder.decode(code[rest:], first + rest, starts),
        ]

    def _section_starts(self, first_instruction: int) -> dict[int, Section]:
        """Of several that begin at one address, the last counts."""
        return {
            self._sections.code: Section.INSTRUCTIONS,
            self._sections.entry: Section.ENTRY,
            first_instruction: Section.VERIFIED_ENTRY,
            self._sections.stubs: Section.STUBS,
            self._sections.exception_handler: Section.EXCEPTION_HANDLER,
            self._sections.deopt_handler: Section.DEOPT_HANDLER,
        }

    def _headings(self, begins: dict[int, Section]) -> dict[int, list[str]]:
        vm, sections = self._vm, self._sections
        osr_entry = vm.tables.get(vm.layout.header_field("_osr_entry_point"), self._nmethod.address)
        headings = defaultdict(list, {address: [each.value] for address, each in begins.items()})
        headings[sections.entry].append(
            f"  # {self._annotator.method_comment(self._nmethod.method)}"
        )
        if self._nmethod.is_osr:
            headings[osr_entry].append("[OSR Entry Point]")
        else:
            headings[sections.entry] += self._parameters()
        return headings

    def _parameters(self) -> Iterator[str]:
        """Where the caller leaves each argument."""
        vm, address = self._vm, self._nmethod.method
        cpu, method = vm.layout.cpu, self._metadata.method(address)
        if not cpu.integers:
            return
        integers = iter((vm.is_windows and cpu.integers_on_windows) or cpu.integers)
        floats = iter(cpu.floats)
        frame = vm.tables.get(vm.layout.header_field("_frame_size"), self._nmethod.address) * WORD
        types = _PARAMETER.findall((method.signature or "")[1:].partition(")")[0])
        parameters = [(f"parm{number}:", type_) for number, type_ in enumerate(types)]
        if not self._metadata.is_static(address):
            parameters.insert(0, ("this:", f"L{method.holder.replace('.', '/')};"))
        slot = frame
        for name, type_ in parameters:
            if place := next(floats if type_ in ("F", "D") else integers, ""):
                place += "" if type_ in "ZBCSIF" else f":{place}"
            else:
                place, slot = f"[sp+{slot:#x}]", slot + WORD
            value = PRIMITIVES.get(type_) or f"'{type_[1:-1] if type_[0] == 'L' else type_}'"
            yield f"  # {name:<9} {place:<9} = {value}"
        yield f"  #           [sp+{frame:#x}]  (sp of caller)"
