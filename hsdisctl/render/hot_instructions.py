"""A hot instruction, with its source and what ran before it."""

from collections.abc import Iterator

from hsdisctl.analysis.hot_instructions import Fence, Hotspot
from hsdisctl.explain import glossary
from hsdisctl.listing import Instruction
from hsdisctl.render.listing import instruction_json
from hsdisctl.render.prose import paragraph
from hsdisctl.render.text import Line

_INDENT = " " * 11

_DROPPED = (
    "The JIT dropped the comment, such as `putfield`, that would name a volatile field here."
    " No plugin, of any version, would print it."
)


def lines(hotspot: Hotspot, amount: str) -> Iterator[Line]:
    """`amount` is its weight as it is to be shown, such as `12.5%`."""
    yield [
        (f"{amount:>9}  ", "warning"),
        (f"{hotspot.instruction.address:#x}  ", "dim"),
        (_text(hotspot.instruction), "bold"),
    ]
    if not hotspot.fence:  # a fence's own source is shown below, and matters more
        yield from _source("at" if hotspot.source_is_own else "near", hotspot.source)
    yield from _what_ran_before(hotspot)
    if hotspot.fence:
        yield from _fence(hotspot.fence)


def as_json(hotspot: Hotspot) -> dict[str, object]:
    fence = hotspot.fence
    return {
        "weight": hotspot.weight,
        "instruction": instruction_json(hotspot.instruction),
        "source": hotspot.source,
        "source_is_own": hotspot.source_is_own,
        "before": hotspot.before and instruction_json(hotspot.before),
        "is_jump_target": hotspot.is_jump_target,
        "cause": hotspot.cause,
        "fence": fence
        and {
            "store": fence.store and instruction_json(fence.store),
            "field": fence.field,
            "source": fence.source,
        },
    }


def _source(word: str, source: tuple[str, ...]) -> Iterator[Line]:
    """Without the loop that JMH generated, unless that is all there is."""
    frames = [each for each in source if "_jmhStub@" not in each] or source
    for number, frame in enumerate(frames):
        holder, separator, rest = frame.partition("::")
        short = holder.rpartition(".")[2] + separator + rest
        yield [_INDENT, ("in " if number else f"{word} ", "dim"), (short, "good")]


def _what_ran_before(hotspot: Hotspot) -> Iterator[Line]:
    if hotspot.before and hotspot.cause:
        cause = glossary.entry(hotspot.cause)
        yield [_INDENT, "This is skid. The time belongs to the instruction before it:"]
        yield [_INDENT, (f"  {_text(hotspot.before)}", "command")]
        yield from paragraph(f"{cause.title}: {cause.summary}", _INDENT)
    else:
        ways_in = [_text(hotspot.before)] if hotspot.before else []
        ways_in += ["a jump"] if hotspot.is_jump_target else []
        if ways_in:
            yield [_INDENT, ("after ", "dim"), ", or ".join(ways_in)]


def _fence(fence: Fence) -> Iterator[Line]:
    if fence.store and (fence.field or not fence.source):
        yield [_INDENT, "The store that it follows:"]
        yield [_INDENT, (f"  {_text(fence.store)}", "command")]
    if not fence.source:
        yield from paragraph(_DROPPED, _INDENT)
    yield from _source(f"{fence.field} at" if fence.field else "at", fence.source)


def _text(instruction: Instruction) -> str:
    return " ".join(instruction.text.split())
