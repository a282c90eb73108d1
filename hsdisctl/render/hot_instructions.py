"""A hot instruction, with its source and what ran before it."""

from collections.abc import Iterator

from hsdisctl.analysis.hot_instructions import Fence, HotInstruction
from hsdisctl.explain import glossary
from hsdisctl.listing import Instruction
from hsdisctl.render.listing import instruction_json
from hsdisctl.render.text import Line, paragraph

_INDENT = " " * 11

_DROPPED = (
    "The JIT dropped the comment, such as `putfield`, that would name a volatile field here."
    " No plugin, of any version, would print it."
)


def lines(hot: HotInstruction, amount: str) -> Iterator[Line]:
    """`amount` is its weight as it is to be shown, such as `12.5%`."""
    yield [
        (f"{amount:>9}  ", "warning"),
        (f"{hot.instruction.address:#x}  ", "dim"),
        (_text(hot.instruction), "bold"),
    ]
    if not hot.fence:  # a fence's own source is shown below, and matters more
        yield from _source("at" if hot.source_is_own else "near", hot.source)
    yield from _what_ran_before(hot)
    if hot.fence:
        yield from _fence(hot.fence)


def as_json(hot: HotInstruction) -> dict[str, object]:
    fence = hot.fence
    return {
        "weight": hot.weight,
        "instruction": instruction_json(hot.instruction),
        "source": hot.source,
        "source_is_own": hot.source_is_own,
        "before": hot.before and instruction_json(hot.before),
        "is_jump_target": hot.is_jump_target,
        "cause": hot.cause,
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


def _what_ran_before(hot: HotInstruction) -> Iterator[Line]:
    if hot.before and hot.cause:
        cause = glossary.entry(hot.cause)
        yield [_INDENT, "This is skid. The time belongs to the instruction before it:"]
        yield [_INDENT, (f"  {_text(hot.before)}", "command")]
        yield from paragraph(f"{cause.title}: {cause.summary}", _INDENT)
    else:
        ways_in = [_text(hot.before)] if hot.before else []
        ways_in += ["a jump"] if hot.is_jump_target else []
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
