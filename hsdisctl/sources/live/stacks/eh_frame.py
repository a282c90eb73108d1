"""The unwind tables of an ELF library, read from memory one function at a time.

pyelftools parses a whole table before it answers, which takes seconds for libjvm's.
"""

import struct
from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import cache

from msgspec import Struct, field

from hsdisctl.native.binary.elf import ElfImage
from hsdisctl.sources.live.memory import ProcessMemory, TornError
from hsdisctl.sources.live.stacks.rules import FIRST_FRAME, FP, UNKNOWN, Recovery, UnwindRule

_USUAL_HEADER = b"\x01\x1b\x03\x3b"
"""Version 1, with a table of 32-bit distances from the header. Every linker writes this."""
_POINTER_SIZES = {0: 8, 2: 2, 3: 4, 4: 8}
_BASE_REGISTER, _DEREFERENCE = 0x70, b"\x06"
_CFA = Recovery("cfa")
"""The canonical frame address: the caller's stack pointer."""


class _Bytes:
    """A place in an entry. Reading past its end raises IndexError."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._offset = 0

    def __bool__(self) -> bool:
        return self._offset < len(self._content)

    def byte(self) -> int:
        self._offset += 1
        return self._content[self._offset - 1]

    def take(self, size: int) -> bytes:
        self._offset += size
        return self._content[self._offset - size : self._offset]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def leb128(self, *, signed: bool = False) -> int:
        value = shift = 0
        while True:
            byte = self.byte()
            value, shift = value | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                return value - (1 << shift) if signed and byte & 0x40 else value

    def block(self) -> bytes:
        return self.take(self.leb128())

    def rest(self) -> bytes:
        return self.take(len(self._content))


class _Cie(Struct, frozen=True):
    """What the entries of many functions have in common."""

    code_unit: int
    data_unit: int
    return_column: int
    pointer_size: int
    has_extra_data: bool
    is_signal: bool
    instructions: bytes


class _Row(Struct):
    """The rules at one address."""

    register: str = UNKNOWN.register
    offsets: tuple[int, ...] = (0,)
    saved: dict[int, Recovery] = field(default_factory=dict)
    """By the number of a register. `_CFA` may be their base."""

    def copy(self) -> "_Row":
        return _Row(self.register, self.offsets, dict(self.saved))

    def resolved(self, value: Recovery) -> Recovery:
        if value.register != _CFA.register:
            return value
        cfa = Recovery(self.register, self.offsets) + value.offsets[0]
        return Recovery(cfa.register, cfa.offsets + value.offsets[1:])


class EhFrame:
    def __init__(
        self, process: ProcessMemory, image: ElfImage, base: int, registers: Mapping[int, str]
    ) -> None:
        self._read = process.read
        self._registers = registers
        self._fp_column = next(number for number, name in registers.items() if name == "fp")
        self._cie: Callable[[int], _Cie] = cache(self._read_cie)
        self._header, table = 0, b""
        if segment := image.segment("PT_GNU_EH_FRAME"):
            self._header = base - image.segment("PT_LOAD")["p_vaddr"] + segment["p_vaddr"]
            kind, count = struct.unpack("<4s4xI", process.read(self._header, 12))
            table = process.read(self._header + 12, 8 * count) if kind == _USUAL_HEADER else b""
        pairs = memoryview(table).cast("i")
        self._starts, self._entries = pairs[::2], pairs[1::2]

    def rule_at(self, address: int) -> UnwindRule | None:
        if not (index := bisect_right(self._starts, address - self._header)):
            return None
        start = self._header + self._starts[index - 1]
        try:
            return self._rule(self._header + self._entries[index - 1], address - start)
        except (LookupError, TornError):
            return None

    def _rule(self, entry_at: int, distance: int) -> UnwindRule | None:
        entry = self._entry(entry_at)
        cie = self._cie(entry_at + 4 - entry.number(4))
        entry.take(cie.pointer_size)
        if distance >= entry.number(cie.pointer_size):
            return None
        if cie.has_extra_data:
            entry.block()
        initial = self._run(_Bytes(cie.instructions), cie, _Row(), 0)
        row = self._run(entry, cie, initial, distance)
        pc = row.saved.get(cie.return_column) or Recovery(self._registers[cie.return_column])
        if pc is UNKNOWN:
            return FIRST_FRAME
        fp = row.resolved(row.saved.get(self._fp_column, FP))
        if fp.register == "sp" and fp.offsets[0] < 0:  # GCC does not note that it was popped
            fp = FP
        return UnwindRule(row.resolved(pc), row.resolved(_CFA), fp, cie.is_signal)

    def _run(self, program: _Bytes, cie: _Cie, initial: _Row, distance: int) -> _Row:
        """The row that holds at this distance from the function's start."""
        row, remembered = initial.copy(), []
        while program and distance >= 0:
            code = program.byte()
            if code >> 6 == 1:  # advance_loc
                distance -= (code & 0x3F) * cie.code_unit
            elif code in (2, 3, 4):  # advance_loc1, 2 and 4
                distance -= program.number(1 << code - 2) * cie.code_unit
            elif code >> 6 == 3 or code == 6:  # restore
                column = program.leb128() if code == 6 else code & 0x3F
                row.saved.pop(column, None)
                if column in initial.saved:
                    row.saved[column] = initial.saved[column]
            elif code == 0x0A:  # remember_state
                remembered.append(row.copy())
            elif code == 0x0B:  # restore_state
                row = remembered.pop()
            elif 0x0C <= code <= 0x0F:
                self._define_cfa(row, code, program)
            else:
                self._define_register(row, code, program, cie.data_unit)
        return row

    def _define_cfa(self, row: _Row, code: int, program: _Bytes) -> None:
        if code in (0x0C, 0x0D):  # def_cfa, def_cfa_register
            row.register = self._name(program.leb128())
        if code in (0x0C, 0x0E):  # def_cfa, def_cfa_offset
            row.offsets = (program.leb128(),)
        if code == 0x0F:  # def_cfa_expression
            cfa = self._expression(program.block())
            row.register, row.offsets = cfa.register, cfa.offsets

    def _define_register(self, row: _Row, code: int, program: _Bytes, unit: int) -> None:
        match code:
            case _ if code >> 6 == 2:  # offset
                row.saved[code & 0x3F] = Recovery(_CFA.register, (program.leb128() * unit, 0))
            case 0x05 | 0x11:  # offset_extended, and its signed form
                column = program.leb128()
                row.saved[column] = (_CFA + program.leb128(signed=code == 0x11) * unit).loaded()
            case 0x07:  # undefined
                row.saved[program.leb128()] = UNKNOWN
            case 0x08:  # same_value
                row.saved.pop(program.leb128(), None)
            case 0x09:  # register
                column = program.leb128()
                row.saved[column] = Recovery(self._name(program.leb128()))
            case 0x10:  # expression
                column = program.leb128()
                row.saved[column] = self._expression(program.block()).loaded()
            case 0x2E:  # GNU_args_size
                program.leb128()
            case 0x00 | 0x2D:  # nop, and AArch64's note that the return address is signed
                pass
            case _:
                raise LookupError

    def _expression(self, content: bytes) -> Recovery:
        """Signal frames and realigned stacks need only a register, an offset and a load."""
        expression = _Bytes(content)
        value = Recovery(self._name(expression.byte() - _BASE_REGISTER))
        value += expression.leb128(signed=True)
        return {b"": value, _DEREFERENCE: value.loaded()}[expression.rest()]

    def _name(self, column: int) -> str:
        return self._registers.get(column, UNKNOWN.register)

    def _read_cie(self, address: int) -> _Cie:
        entry = self._entry(address)
        entry.take(5)  # its id and version
        letters = bytes(iter(entry.byte, 0)).decode("latin-1")
        code_unit, data_unit, column = entry.leb128(), entry.leb128(signed=True), entry.byte()
        extra, encoding = _Bytes(entry.block() if "z" in letters else b""), 0
        for letter in letters:
            if letter == "P":
                extra.take(_POINTER_SIZES[extra.byte() & 7])
            elif letter == "L":
                extra.byte()
            elif letter == "R":
                encoding = extra.byte()
        size = _POINTER_SIZES[encoding & 7]
        return _Cie(
            code_unit, data_unit, column, size, "z" in letters, "S" in letters, entry.rest()
        )

    def _entry(self, address: int) -> _Bytes:
        return _Bytes(self._read(address + 4, int.from_bytes(self._read(address, 4), "little")))
