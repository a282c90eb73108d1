"""The unwind tables of an x86-64 Windows library, read from memory one function at a time."""

import struct
from bisect import bisect_right
from collections.abc import Iterator

from hsdisctl.sources.live.memory import WORD, ProcessMemory, TornError
from hsdisctl.sources.live.stacks.rules import FP, SP, Recovery, UnwindRule

_X86_64 = 0x8664
_EXCEPTION_DIRECTORY = 160
"""Bytes from the PE signature."""
_PUSH, _ALLOCATE_LARGE, _ALLOCATE_SMALL, _SET_FRAME_POINTER, _SAVE, _SAVE_FAR = range(6)
_MACHINE_FRAME = 10
_EXTRA_SLOTS = {_SAVE: 1, _SAVE_FAR: 2, 8: 1, 9: 2}
_RBP = 5
_IS_CHAINED = 4 << 3
_LONGEST_CHAIN = 32
_LEAF = UnwindRule(SP.loaded(), SP + WORD)


class Pdata:
    def __init__(self, process: ProcessMemory, base: int) -> None:
        self._read = process.read
        self._base = base
        pe = base + int.from_bytes(process.read(base + 0x3C, 4), "little")
        start, size = struct.unpack("<II", process.read(pe + _EXCEPTION_DIRECTORY, 8))
        self._is_x86 = int.from_bytes(process.read(pe + 4, 2), "little") == _X86_64
        rows = memoryview(process.read(base + start, size // 12 * 12)).cast("I")
        self._starts, self._ends, self._infos = rows[::3], rows[1::3], rows[2::3]

    def rule_at(self, address: int) -> UnwindRule | None:
        """It does not hold in an epilogue, which the tables leave to whoever reads the code."""
        if not self._is_x86:
            return None
        index = bisect_right(self._starts, address - self._base) - 1
        if index < 0 or address - self._base >= self._ends[index]:
            return _LEAF  # only functions that leave the stack alone have no entry
        try:
            return self._undo(self._infos[index], address - self._base - self._starts[index])
        except (TornError, IndexError):
            return None

    def _undo(self, info: int, distance: int) -> UnwindRule | None:
        steps = list(self._prologue(info, distance))
        set_up = (operand for operation, _, operand in steps if operation == _SET_FRAME_POINTER)
        bottom = next((FP + -offset for offset in set_up), SP)
        sp: Recovery = SP
        fp: Recovery = FP
        for operation, register, operand in steps:
            if operation == _MACHINE_FRAME or (
                operation == _SET_FRAME_POINTER and register != _RBP
            ):
                return None
            if operation == _SET_FRAME_POINTER:
                sp = bottom
            elif operation == _PUSH:
                fp, sp = sp.loaded() if register == _RBP else fp, sp + WORD
            elif operation in (_ALLOCATE_LARGE, _ALLOCATE_SMALL):
                sp += operand
            elif operation in (_SAVE, _SAVE_FAR) and register == _RBP:
                fp = (bottom + operand).loaded()
        return UnwindRule(sp.loaded(), sp + WORD, fp)

    def _prologue(self, info: int, distance: int) -> Iterator[tuple[int, int, int]]:
        """The operation, register and bytes of each step that has run, the last one first."""
        for link in range(_LONGEST_CHAIN):
            flags, _, count, frame = self._read(self._base + info, 4)
            content = self._read(self._base + info + 4, 2 * (count + count % 2) + 12)
            slots, index = memoryview(content).cast("H"), 0
            while index < count:
                end, operation, small = (
                    slots[index] & 0xFF,
                    slots[index] >> 8 & 15,
                    slots[index] >> 12,
                )
                extra = (
                    1 + small if operation == _ALLOCATE_LARGE else _EXTRA_SLOTS.get(operation, 0)
                )
                operand = (small + 1) * WORD
                if extra:
                    operand = int.from_bytes(slots[index + 1 : index + 1 + extra], "little")
                    operand *= WORD if extra == 1 else 1
                if operation == _SET_FRAME_POINTER:
                    small, operand = frame & 15, frame & 0xF0
                if link or end <= distance:
                    yield operation, small, operand
                index += 1 + extra
            if not flags & _IS_CHAINED:
                return
            info = int.from_bytes(content[-4:], "little")
