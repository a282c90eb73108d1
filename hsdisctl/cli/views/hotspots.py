"""The hottest instructions in each region of a perfasm report."""

from hsdisctl.cli import output
from hsdisctl.cli.views.glossary import say_wrapped
from hsdisctl.explain.hotspots import Fence, Hotspot
from hsdisctl.explain.survey import HotRegion
from hsdisctl.listing import Instruction
from hsdisctl.listing.hotspot.perfasm import Run
from hsdisctl.render.listing import instruction_json

INDENT = " " * 11

_DROPPED = (
    "The JIT dropped the comment, such as `putfield`, that would name a volatile field here."
    " No plugin, of any version, would print it."
)


def show_run(run: Run) -> None:
    samples = f"  {run.samples} samples of {run.event}" if run.event else ""
    output.say((run.benchmark or "perfasm", "bold"), (samples, "dim"))


def show(hot: HotRegion) -> None:
    region = hot.region
    name = f"Region {region.number}" if region.number else "Region"
    weight = "" if region.weight is None else f", {_amount(region.weight, region.unit)}"
    output.say((name + weight, "bold"), f"  {region.title}".rstrip())
    if not region.block:
        output.say(("  The report has no assembly for it.", "warning"))
    for hotspot in hot.hotspots:
        output.say(
            (f"{_amount(hotspot.weight, region.unit):>9}  ", "warning"),
            (f"{hotspot.instruction.address:#x}  ", "dim"),
            (_text(hotspot.instruction), "bold"),
        )
        if not hotspot.fence:  # whose own place matters more
            _show_source("at" if hotspot.source_is_own else "near", hotspot.source)
        _show_what_ran_before(hotspot)


def as_json(hot: HotRegion) -> dict[str, object]:
    region = hot.region
    return vars(region.run) | {
        "number": region.number,
        "title": region.title,
        "weight": region.weight,
        "unit": region.unit,
        "has_assembly": region.block is not None,
        "hottest": list(map(_hotspot_json, hot.hotspots)),
    }


def _hotspot_json(hotspot: Hotspot) -> dict[str, object]:
    fence = hotspot.fence
    return {
        "weight": hotspot.weight,
        "instruction": instruction_json(hotspot.instruction),
        "source": hotspot.source,
        "source_is_own": hotspot.source_is_own,
        "before": hotspot.before and instruction_json(hotspot.before),
        "is_jump_target": hotspot.is_jump_target,
        "cause": hotspot.cause and hotspot.cause.id,
        "fence": fence
        and {
            "store": fence.store and instruction_json(fence.store),
            "field": fence.field,
            "source": fence.source,
        },
    }


def _show_source(word: str, source: tuple[str, ...]) -> None:
    """Without the loop that JMH generated, unless that is all there is."""
    frames = [each for each in source if "_jmhStub@" not in each] or source
    for number, frame in enumerate(frames):
        holder, separator, rest = frame.partition("::")
        short = holder.rpartition(".")[2] + separator + rest
        output.say(INDENT, ("in " if number else f"{word} ", "dim"), (short, "good"))


def _show_what_ran_before(hotspot: Hotspot) -> None:
    if hotspot.before and hotspot.cause:
        output.say(INDENT, "This is skid. The time belongs to the instruction before it:")
        output.say(INDENT, (f"  {_text(hotspot.before)}", "command"))
        say_wrapped(f"{hotspot.cause.title}: {hotspot.cause.summary}", INDENT)
    else:
        ways_in = [_text(hotspot.before)] if hotspot.before else []
        ways_in += ["a jump"] if hotspot.is_jump_target else []
        if ways_in:
            output.say(INDENT, ("after ", "dim"), ", or ".join(ways_in))
    if hotspot.fence:
        _show_fence(hotspot.fence)


def _show_fence(fence: Fence) -> None:
    if fence.store and (fence.field or not fence.source):
        output.say(INDENT, "The store that it follows:")
        output.say(INDENT, (f"  {_text(fence.store)}", "command"))
    if not fence.source:
        say_wrapped(_DROPPED, INDENT)
    _show_source(f"{fence.field} at" if fence.field else "at", fence.source)


def _text(instruction: Instruction) -> str:
    return " ".join(instruction.text.split())


def _amount(weight: float, unit: str) -> str:
    return f"{weight:.2f}%" if unit else f"{weight:.10g}"
