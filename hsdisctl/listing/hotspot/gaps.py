"""Finds code that the log lacks: a plugin gave up, lines were lost, or the file is cut off."""

from operator import attrgetter, sub

from msgspec.structs import replace

from hsdisctl.model.code import NO_ADDRESS, NO_TEXT, Instruction

_LONGEST_INSTRUCTION = 15
_LONGEST_METHOD = 2**24


def marked(
    code: list[Instruction], footer: list[str], start: int | None, end: int | None
) -> tuple[list[Instruction], list[str], int]:
    """The code and footer with a line at each gap, and how many bytes are missing.

    `start` and `end` are where the header says that the code lies. Printed code does not tell an
    instruction's size, so only a step that is too long for any shows, and all of it counts.
    """
    if _is_whole(code, start, end):
        return code, footer, 0
    code, lost = code.copy(), 0
    if start is not None and code[0].address > start:
        lost = code[0].address - start
        code[0] = _below_gap(code[0], lost)
    for index, each in enumerate(code, 1):
        is_last = index == len(code)
        following = end if is_last else code[index].address
        step = following - each.address if following else 0
        if each.bytes:
            missing = step - len(each.bytes)
        elif each.text == NO_TEXT or (step > _LONGEST_INSTRUCTION and not _may_be_long(each)):
            missing = step
        else:
            continue
        if not 0 < missing < _LONGEST_METHOD:
            continue
        lost += missing
        if not is_last:
            code[index] = _below_gap(code[index], missing)
            continue
        if not each.bytes and not each.comments and not footer:  # the log may end inside this row
            code[-1] = replace(each, certain=False)
        footer = [_note(missing), *footer]
    return code, footer, lost


def _is_whole(code: list[Instruction], start: int | None, end: int | None) -> bool:
    """True of nearly every block, and much quicker than a look at each instruction."""
    if code[0].bytes and start and end:
        return sum(map(len, map(attrgetter("bytes"), code))) == end - start
    addresses = [*map(attrgetter("address"), code), end or code[-1].address]
    return (
        not code[0].bytes
        and start in (None, addresses[0])
        and max(map(sub, addresses[1:], addresses)) <= _LONGEST_INSTRUCTION
        and NO_TEXT not in map(attrgetter("text"), code)
    )


def _may_be_long(row: Instruction) -> bool:
    return row.kind == "padding" or NO_ADDRESS in row.comments


def _below_gap(instruction: Instruction, size: int) -> Instruction:
    return replace(instruction, heading=(_note(size), *instruction.heading))


def _note(size: int) -> str:
    return f"  ;; The log lacks up to {size} bytes of code here."
