"""The addresses that code puts into a register, read from the instructions' bytes."""

from collections.abc import Sequence

from hsdisctl.model.code import Instruction

_WIDE_MOVE_MASK, _MOVZ, _MOVK = 0xFF800000, 0xD2800000, 0xF2800000
_ADRP_MASK, _ADRP = 0x9F000000, 0x90000000
_ADD_MASK, _ADD = 0xFFC00000, 0x91000000
_LONGEST_SEQUENCE = 4
_PAGE_BITS = 12


def referred_to(code: Sequence[Instruction], index: int) -> int | None:
    """Where this instruction branches to, or the address that it begins to load."""
    instruction = code[index]
    return (
        instruction.target
        or wide_constant(instruction)
        or _built_on_aarch64(code[index : index + _LONGEST_SEQUENCE])
    )


def wide_constant(instruction: Instruction) -> int | None:
    """What x86's `movabs` loads, in its last eight bytes."""
    code = instruction.bytes
    is_movabs = len(code) == 10 and code[0] & 0xFE == 0x48 and code[1] & 0xF8 == 0xB8
    return int.from_bytes(code[2:], "little") if is_movabs else None


def _built_on_aarch64(code: Sequence[Instruction]) -> int | None:
    """`movz` and each `movk` give 16 bits. `adrp` gives a page, and `add` the rest."""
    if len(code) < 2 or len(code[0].bytes) != 4:
        return None
    first, *rest = (int.from_bytes(each.bytes, "little") for each in code)
    register = first & 31
    if first & _ADRP_MASK == _ADRP and rest[0] & _ADD_MASK == _ADD and rest[0] & 31 == register:
        pages = (first >> 5 & 0x7FFFF) << 2 | first >> 29 & 3
        pages -= pages >> 20 << 21  # it is signed
        return ((code[0].address >> _PAGE_BITS) + pages << _PAGE_BITS) + (rest[0] >> 10 & 0xFFF)
    if first & _WIDE_MOVE_MASK != _MOVZ:
        return None
    pieces = [first]
    for word in rest:
        if word & _WIDE_MOVE_MASK != _MOVK or word & 31 != register:
            break
        pieces.append(word)
    address = sum((word >> 5 & 0xFFFF) << 16 * (word >> 21 & 3) for word in pieces)
    return address if len(pieces) > 1 else None
