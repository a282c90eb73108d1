"""A compiled method of a running JVM, as the Block that a plugin's output would give."""

import re
import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from hsdisctl.listing import CodeBlob, Instruction, Origin, Syntax
from hsdisctl.listing.decoder import as_data, decoder_for
from hsdisctl.model.isa.cpus import CPUS
from hsdisctl.model.java.names import PRIMITIVES
from hsdisctl.sources.live.comments import Commenter
from hsdisctl.sources.live.debuginfo import DebugInfo
from hsdisctl.sources.live.heaps import Nmethod
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.stubs import Stubs
from hsdisctl.sources.live.vm import HotSpotVm

_ATTEMPTS = 10
_LARGEST_CODE = 8 << 20
_PARAMETER = re.compile(r"\[*(?:L[^;]*;|.)")
_ENTRY_PATCH = re.compile(rb"\xe9.{4}(?:[\xf0-\xff]\xff|\0\0)?", re.DOTALL)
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
        self._places = places = self._info.places
        self._commenter = Commenter(vm, stubs, metadata, self._info)
        parts = [nmethod.address, places.constants, places.code, places.verified_entry]
        parts += [places.code_end - 1, nmethod.address + min(nmethod.size, _LARGEST_CODE)]
        if parts != sorted(parts):
            raise TornError

    def read(self, origin: Origin, syntax: Syntax) -> CodeBlob:
        content = self._settled_content()
        split = self._places.code - self._places.constants
        patch = self._entry_patch(content)
        headings = self._headings(patch.stop)
        code = self._decode(content[split:], syntax, patch, list(headings))
        comments = self._comments(code)
        if patch:
            comments[[each.address for each in code].index(patch.start)] = [_SHUT_OFF]
        instructions = tuple(
            replace(each, comments=tuple(comments[row]), heading=tuple(headings[each.address]))
            if row in comments or each.address in headings
            else each
            for row, each in enumerate(code)
        )
        header = "".join(f"{line}\n" for line in self._header(origin, content[:split]))
        return CodeBlob(origin, self._vm.cpu, instructions, header)

    def _settled_content(self) -> bytes:
        """The JVM patches calls and constants in place, so two copies must agree."""
        start, earlier = self._places.constants, None
        for _ in range(_ATTEMPTS):
            content = self._vm.process.read(start, self._places.code_end - start)
            if content == earlier:
                return content
            earlier = content
        raise TornError

    def _entry_patch(self, content: bytes) -> range:
        """Where the JVM has shut x86 code off. Threads that were inside it carry on below."""
        entry = self._places.verified_entry
        found = _ENTRY_PATCH.match(content, entry - self._places.constants)
        may_be_patched = CPUS[self._vm.cpu].is_x86 and not self._nmethod.is_osr
        return range(entry, entry + (len(found[0]) if found and may_be_patched else 0))

    def _decode(
        self, code: bytes, syntax: Syntax, patch: range, labelled: list[int]
    ) -> list[Instruction]:
        decoder, first = decoder_for(CPUS[self._vm.cpu], syntax), self._places.code
        starts = [*labelled, *(each.end for each in self._info.positions)]
        if not patch:
            return decoder.decode(code, first, starts)
        stump, rest = patch.start + _JUMP_SIZE - first, patch.stop - first
        return [
            *decoder.decode(code[:stump], first, [*starts, patch.start]),
            *as_data(code[stump:rest], first + stump),
            *decoder.decode(code[rest:], first + rest, starts),
        ]

    def _comments(self, code: list[Instruction]) -> dict[int, list[str]]:
        """By row. Safepoints and positions mark an instruction's end, and the others its start."""
        info, starts = self._info, [each.address for each in code]
        comments: dict[int, list[str]] = defaultdict(list)

        def row_of(address: int) -> int:
            return bisect_right(starts, address) - 1

        for fault, handler in dict(reversed([*info.null_checks()])).items():
            then = "deoptimizes" if fault == handler else f"dispatches to {handler:#018x}"
            comments[row_of(fault)].append(f"implicit exception: {then}")
        for end, references in info.oop_maps():
            comments[row_of(end - 1)].append(f"ImmutableOopMap {{{references}}}")
        for row, position in {row_of(x.end - 1): x for x in reversed(info.positions)}.items():
            comments[row] += self._commenter.on_position(position)
        relocations = [each for each in info.relocations() if each.type]
        for row, relocation in {row_of(x.address): x for x in reversed(relocations)}.items():
            if row >= 0:  # else it is among the constants
                comments[row].append(self._commenter.on_relocation(relocation, code[row]))
        return comments

    def _headings(self, first_instruction: int) -> dict[int, list[str]]:
        vm, places = self._vm, self._places
        osr_entry = vm.tables.get(vm.layout.header_field("_osr_entry_point"), self._nmethod.address)
        labels = {
            places.code: "[Instructions begin]",
            places.entry: "[Entry Point]",
            first_instruction: "[Verified Entry Point]",
            places.stubs: "[Stub Code]",
            places.exception_handler: "[Exception Handler]",
            places.deopt_handler: "[Deopt Handler Code]",
        }
        headings = defaultdict(list, {address: [label] for address, label in labels.items()})
        headings[places.entry].append(f"  # {self._commenter.on_method(self._nmethod.method)}")
        if self._nmethod.is_osr:
            headings[osr_entry].append("[OSR Entry Point]")
        else:
            headings[places.entry] += self._parameters()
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

    def _header(self, origin: Origin, constants: bytes) -> Iterator[str]:
        nmethod, places = self._nmethod, self._places
        mark, bci = ("%", f" @ {origin.osr_bci or 0}") if origin.osr else (" ", "")
        size = len(self._metadata.body(nmethod.method).bytecodes)
        yield (
            f"Compiled method ({origin.compiler}) 0 {nmethod.id:4} {mark}     {nmethod.tier}"
            f"       {origin.name}{bci} ({size} bytes)"
        )
        for name, start, end in (
            ("total in heap", nmethod.address, nmethod.address + nmethod.size),
            ("constants", places.constants, places.code),
            ("main code", places.code, places.stubs),
            ("stub code", places.stubs, places.code_end),
        ):
            if start < end:
                yield f" {name:<14} [{start:#018x},{end:#018x}] = {end - start}"
        if constants:
            yield "[Constant Pool]"
        for row, (word,) in enumerate(struct.iter_unpack("<Q", constants[: len(constants) & ~7])):
            address = places.constants + row * WORD
            yield f"  {address:#018x}:   {word & 0xFFFFFFFF:#010x}      {word:#018x}"
        yield "-" * 80
