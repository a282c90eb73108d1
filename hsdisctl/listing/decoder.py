"""Bytes into instructions, in the plugin's words, with all that is doubtful marked."""

from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import pairwise

from msgspec.structs import replace

from hsdisctl.model.code import Content, Instruction, Syntax
from hsdisctl.model.isa.branches import absolute_target, may_branch
from hsdisctl.model.isa.cpus import Cpu, new_engine
from hsdisctl.patterns import regex

_BATCH = 2048
"""Bytes for one call of Capstone. Padding voids the rest of a batch."""
_DATA_ROW = 8

# x86 that Capstone refuses may still be real if it starts like APX, AVX or a two-byte opcode.
_MAYBE_NEWER_X86 = regex(
    rb"[\x26\x2e\x36\x3e\x40-\x4f\x64-\x67\xf0\xf2\xf3]*[\x0f\x62\xc4\xc5\xd5]"
)
_SAME_BYTES = regex(rb"\0+|\xf4+")
_LITERAL_LOAD = regex(r"ldr +(?:([wsxd])\d+, (0x\w+)|\w+, \[pc, #(-?\w+)\])")


class Decoder:
    def __init__(self, cpu: Cpu, syntax: Syntax = "att") -> None:
        self.cpu = cpu
        self._disassemble = new_engine(cpu, syntax == "att").disasm_lite
        self._address_digits = cpu.bits // 4

    def decode(self, code: bytes, address: int, starts: Iterable[int] = ()) -> list[Instruction]:
        """Every byte of `code`, which lies at `address`, in exactly one instruction.

        `starts` are addresses where an instruction is known to begin. Unless `address` is one of
        them, the code may have been cut anywhere.
        """
        end = address + len(code)
        known = {start for start in starts if address <= start < end}
        instructions = []
        for first, last in pairwise(sorted({address, *known, end})):
            part = code[first - address : last - address]
            if first in known:
                instructions += self._from_start(part, first)
            else:
                instructions += self._from_anywhere(part, first, ends_at_start=last in known)
        if self.cpu.name in ("aarch64", "arm") and self.cpu.alignment == 4:
            _show_literals_as_data(instructions)
        return instructions

    def first(self, code: bytes, address: int) -> Instruction:
        """The instruction that a CPU would run at `address`, even if it looks like padding."""
        for _, size, mnemonic, operands in self._disassemble(code, address, 1):
            return self._instruction(address, code[:size], mnemonic, operands)
        return self._unknown(code[: self.cpu.longest], address, 0)

    def _from_start(self, code: bytes, address: int) -> list[Instruction]:
        instructions: list[Instruction] = []
        offset = 0
        while offset < len(code):
            offset = self._sweep(code, address, offset, len(code), instructions)
            if offset < len(code):
                instructions.append(self._unknown(code, address, offset))
                offset += len(instructions[-1].bytes)
                if self.cpu.is_x86:
                    aligned = self._agreed_start(code, range(offset, offset + self.cpu.longest))
                    instructions += self._guess(code[offset:aligned], address + offset)
                    offset = aligned
        return instructions

    def _from_anywhere(self, code: bytes, address: int, ends_at_start: bool) -> list[Instruction]:
        step = self.cpu.alignment
        candidates = range(-address % step, self.cpu.longest, step)
        aligned = self._agreed_start(code, candidates)
        rest = self._from_start(code[aligned:], address + aligned)
        if ends_at_start and self.cpu.is_x86 and rest and not rest[-1].certain:
            # The alignments agreed with each other but not with the truth: there is data here.
            aligned, rest = len(code), []
        return self._guess(code[:aligned], address) + rest

    def _sweep(self, code: bytes, base: int, offset: int, end: int, into: list[Instruction]) -> int:
        """Decodes up to `end` or the first bytes that it cannot, and returns where it stopped."""
        fillers = self.cpu.fillers
        first_bytes, add = {filler[0] for filler in fillers}, into.append
        while offset < end:
            if code.startswith(fillers, offset, end):
                add(self._padding(code, base, offset, end))
                offset += len(into[-1].bytes)
                continue
            batch_start = offset
            batch = code[offset : min(offset + _BATCH, end)]
            for address, size, mnemonic, operands in self._disassemble(batch, base + offset):
                if code[offset] in first_bytes and code.startswith(fillers, offset, end):
                    break
                raw = code[offset : offset + size]
                padded, branches = _describe(mnemonic)
                if operands and not branches:  # which most are, and a call takes as long again
                    add(Instruction(address, raw, padded + operands))
                else:
                    add(self._instruction(address, raw, mnemonic, operands))
                offset += size
            if offset == batch_start:
                break
        return offset

    def _instruction(self, address: int, raw: bytes, mnemonic: str, operands: str) -> Instruction:
        padded, branches = _describe(mnemonic)
        if branches:
            others, space, last = operands.rpartition(" ")
            if target := absolute_target(last):
                text = f"{padded}{others}{space}0x{last[2:].zfill(self._address_digits)}"
                return Instruction(address, raw, text, target)
        return Instruction(address, raw, padded + operands if operands else mnemonic)

    def _padding(self, code: bytes, base: int, offset: int, end: int) -> Instruction:
        size = _run_of_same_bytes(code, offset, end)
        size -= size % self.cpu.alignment
        text = f"(padding) {size} x {code[offset]:#04x}"
        return Instruction(base + offset, code[offset : offset + size], text, kind="padding")

    def _unknown(self, code: bytes, base: int, offset: int) -> Instruction:
        size = self.cpu.size_of(code[offset : offset + 2]) if self.cpu.size_of else 1
        return _as_bytes(code[offset : offset + size], base + offset, "unknown")

    def _agreed_start(self, code: bytes, candidates: Iterable[int]) -> int:
        """The first offset that decoding reaches from every candidate, or else the end."""
        starts = {min(offset, len(code)) for offset in candidates}
        while len(starts) > 1:
            offset = min(starts)
            starts.remove(offset)
            starts.update(min(offset + size, len(code)) for size in self._sizes_at(code, offset))
        return starts.pop()

    def _sizes_at(self, code: bytes, offset: int) -> Iterable[int]:
        """Every size that an instruction starting here could have."""
        window = code[offset : offset + self.cpu.longest]
        if self.cpu.size_of:
            return [self.cpu.size_of(window[:2])]
        if window == bytes(self.cpu.longest):  # read in pairs, zeros end here or one byte short
            run = _run_of_same_bytes(code, offset, len(code))
            return [run, run - run % 2]
        sizes = [size for _, size, _, _ in self._disassemble(window, 0, 1)]
        if window.startswith(b"\0\0" if offset else b"\0"):  # padding, or the last byte of some
            sizes.append(_run_of_same_bytes(code, offset, len(code)))
        if sizes:
            return sizes
        if _MAYBE_NEWER_X86.match(window):
            return range(2, self.cpu.longest + 1)
        is_cut_off = len(window) < self.cpu.longest
        return [len(window)] if is_cut_off else []

    def _guess(self, code: bytes, address: int) -> list[Instruction]:
        """The longest reading that ends where `code` does, with nothing in it certain."""
        step = self.cpu.alignment
        for skipped in range(-address % step, min(len(code), self.cpu.longest), step):
            guessed: list[Instruction] = []
            if self._sweep(code, address, skipped, len(code), guessed) == len(code):
                lead = [_as_bytes(code[:skipped], address, "unknown")] if skipped else []
                return lead + [replace(each, certain=False) for each in guessed]

        guessed, offset = [], 0
        while (offset := self._sweep(code, address, offset, len(code), guessed)) < len(code):
            guessed.append(self._unknown(code, address, offset))
            offset += len(guessed[-1].bytes)
        return [replace(each, certain=False) for each in guessed]


@cache
def decoder_for(cpu: Cpu, syntax: Syntax = "att") -> Decoder:
    return Decoder(cpu, syntax)


def _as_bytes(raw: bytes, address: int, kind: Content) -> Instruction:
    """Data, or what was not decoded. Not `.byte`: JITWatch takes no dot in an x86 mnemonic."""
    word = "(bad)  " if kind == "unknown" else "(data) "
    text = f"{word} {', '.join(f'{byte:#04x}' for byte in raw)}"
    return Instruction(address, raw, text, certain=kind != "unknown", kind=kind)


def as_data(raw: bytes, address: int) -> list[Instruction]:
    offsets = range(0, len(raw), _DATA_ROW)
    return [_as_bytes(raw[at : at + _DATA_ROW], address + at, "data") for at in offsets]


def _run_of_same_bytes(code: bytes, offset: int, end: int) -> int:
    run = _SAME_BYTES.match(code, offset, end)
    return run.end() - offset if run else 0


@lru_cache(maxsize=4096)
def _describe(mnemonic: str) -> tuple[str, bool]:
    return f"{mnemonic:<7} ", may_branch(mnemonic.removeprefix("bnd "))


def _show_literals_as_data(instructions: list[Instruction]) -> None:
    """ARM code keeps constants among its instructions, and loads them relative to pc."""
    literals: set[int] = set()
    for index, each in enumerate(instructions):
        if each.address in literals and each.kind != "padding":
            instructions[index] = _as_bytes(each.bytes, each.address, "data")
        elif each.text.startswith("dcps1"):  # HotSpot's stop(), followed by its message's address
            literals.update((each.address + 4, each.address + 8))
        elif load := _LITERAL_LOAD.fullmatch(each.text):
            register, absolute, relative = load.groups()
            start = int(absolute, 16) if absolute else each.address + 8 + int(relative, 0)
            literals.update((start, start + 4) if register in ("x", "d") else (start,))
