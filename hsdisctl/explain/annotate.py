"""Says what each instruction of a blob is for, from its comments and from its neighbours."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from hsdisctl.analysis import traps
from hsdisctl.analysis.code import Code
from hsdisctl.analysis.hot_instructions import HotInstruction
from hsdisctl.analysis.traps import Trap
from hsdisctl.explain import glossary
from hsdisctl.explain.glossary import Entry
from hsdisctl.listing import CodeBlob

__all__ = ["Entry", "annotate", "entries_for", "entry_for", "idioms_in"]


def annotate(block: CodeBlob, jdk: int | None = None) -> dict[int, tuple[Entry, ...]]:
    """By address, the idioms that an instruction is part of, then the entries for its comments.

    `Entry.topic` tells the two apart: an idiom's is "idioms". `jdk` is the feature release that
    compiled the code, such as 21. Without it, most uncommon traps have several possible reasons.
    """
    found: dict[int, list[Entry]] = defaultdict(list)
    for address, entry in idioms_in(block, jdk):
        found[address].append(entry)
    topics = glossary.CODE_TOPICS if block.origin.jit.is_hotspot else (block.origin.jit.name,)
    for instruction in block.instructions:
        for comment in instruction.comments:
            if entries := glossary.found_in(comment, topics):
                found[instruction.address] += entries
    return {address: _in_order(entries) for address, entries in sorted(found.items())}


def idioms_in(blob: CodeBlob, jdk: int | None = None) -> Iterator[tuple[int, Entry]]:
    """What the instructions themselves show, by address. OpenJ9 has none of HotSpot's idioms."""
    code = Code(blob)
    if code.is_hotspots:
        for index, trap in traps.find(code, jdk):
            yield blob.instructions[index].address, entry_for(trap)
        for index, names in code.idioms.items():
            yield from ((blob.instructions[index].address, glossary.entry(x)) for x in names)


@cache
def entry_for(trap: Trap) -> Entry:
    """The entry for uncommon traps, about this one."""
    general, effect = glossary.entry("uncommon-trap"), _trap_entry("action", trap.action)
    if trap.reason:
        cause = _trap_entry("reason", trap.reason)
        summary, see = cause.summary, [cause.id, effect.id]
    else:
        meanings = (f"{each} on {', '.join(map(str, jdks))}" for each, jdks in trap.readings)
        summary, see = f"Its meaning depends on the JDK: {'; '.join(meanings)}.", [effect.id]
    return replace(
        general,
        title=f"Uncommon trap ({trap.reason or f'reason {trap.number}'}, {trap.action})",
        summary=summary,
        text=f"{general.text}\nThis one's action is {trap.action}. {effect.summary}\n",
        see=tuple(see),
    )


def entries_for(hot: HotInstruction) -> list[Entry]:
    names = ["skid", *filter(None, [hot.cause])]
    if hot.fence and not hot.fence.source:
        names.append("missing-comment")
    return list(map(glossary.entry, names))


def _trap_entry(kind: str, name: str) -> Entry:
    return glossary.entry(f"{kind}-{name.replace('_', '-')}")


def _in_order(entries: list[Entry]) -> tuple[Entry, ...]:
    return glossary.most_specific(sorted(entries, key=lambda each: each.topic != "idioms"))
