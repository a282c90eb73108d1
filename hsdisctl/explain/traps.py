"""Reads the reason and action of an uncommon trap from the number that C2 passes to it."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from hsdisctl import data
from hsdisctl.explain import glossary
from hsdisctl.explain.glossary import Entry
from hsdisctl.explain.idioms import Line

# The first Java argument: on x86-64, on Windows x64, on 32-bit x86 and on AArch64.
_ARGUMENT = re.compile(r"(?:mov (?:esi|edx|ecx|w1),|orr w1,wzr,)(-\d{1,3})|movn w1,(\d{1,3})")
_LEAVES_BLOCK = re.compile(r"(?:j\w+|call|ret|b|bl|b\.\w+|[ct]bn?z)\b|\[")
_UNNAMED_CALL = "{runtime_call}"
_MOST_SPILLS = 40


class Numbering(data.Record, frozen=True):
    jdks: tuple[int, ...]
    reasons: tuple[str, ...]


class Numbers(data.Record, frozen=True):
    actions: tuple[str, ...]
    numberings: tuple[Numbering, ...]


@cache
def numbers() -> Numbers:
    return data.load(Path(__file__).with_name("trap-numbers.toml"), Numbers)


def find(lines: Sequence[Line], jdk: int | None) -> Iterator[tuple[int, Entry]]:
    """Each trap's call, and the instruction that loads its number."""
    for index, line in enumerate(lines):
        comments = line.instruction.comments
        relocation = comments[-1] if comments else ""
        if "UncommonTrapBlob" not in relocation and not (
            relocation == _UNNAMED_CALL and line.text.startswith(("call", "bl "))  # up to JDK 8
        ):
            continue
        for earlier in reversed(lines[max(index - _MOST_SPILLS, 0) : index]):
            if _LEAVES_BLOCK.match(earlier.text):
                break
            if found := _ARGUMENT.fullmatch(earlier.text):
                request = ~int(found[1]) if found[1] else int(found[2])
                if entry := describe(request >> 3, request & 7, jdk):
                    yield earlier.instruction.address, entry
                    yield line.instruction.address, entry
                break


@cache
def describe(reason: int, action: int, jdk: int | None) -> Entry | None:
    """The entry for uncommon traps, about this one. None if the numbers are no trap's."""
    readings = _readings(reason, jdk)
    if not reason or not readings or action >= len(numbers().actions):
        return None
    general = glossary.entry("uncommon-trap")
    action_name = numbers().actions[action]
    effect = glossary.entry(_id("action", action_name))
    if len(readings) == 1:
        (name,) = readings
        cause = glossary.entry(_id("reason", name))
        summary, see = cause.summary, [cause.id, effect.id]
    else:
        name, see = f"reason {reason}", [effect.id]
        meanings = (f"{each} on {', '.join(map(str, jdks))}" for each, jdks in readings.items())
        summary = f"Its meaning depends on the JDK: {'; '.join(meanings)}."
    return replace(
        general,
        title=f"Uncommon trap ({name}, {action_name})",
        summary=summary,
        text=f"{general.text}\nThis one's action is {action_name}. {effect.summary}\n",
        see=tuple(see),
    )


def _readings(reason: int, jdk: int | None) -> dict[str, list[int]]:
    """What the number stands for, with the JDKs where it does. An unlisted JDK may use any."""
    everywhere = numbers().numberings
    readings: dict[str, list[int]] = {}
    for numbering in [each for each in everywhere if jdk in each.jdks] or everywhere:
        if reason < len(numbering.reasons):
            readings.setdefault(numbering.reasons[reason], []).extend(numbering.jdks)
    return readings


def _id(kind: str, name: str) -> str:
    return f"{kind}-{name.replace('_', '-')}"
