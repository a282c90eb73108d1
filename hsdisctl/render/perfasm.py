"""The regions of a perfasm report, each with its hottest instructions."""

from collections.abc import Iterator

from msgspec.structs import asdict

from hsdisctl.explain.survey import HotRegion
from hsdisctl.listing.hotspot.perfasm import PerfasmRun
from hsdisctl.render import hot_instructions
from hsdisctl.render.text import Line


def run_title(run: PerfasmRun) -> Line:
    samples = f"  {run.samples} samples of {run.event}" if run.event else ""
    return [(run.benchmark or "perfasm", "bold"), (samples, "dim")]


def lines(hot: HotRegion) -> Iterator[Line]:
    region = hot.region
    name = f"Region {region.number}" if region.number else "Region"
    weight = "" if region.weight is None else f", {_amount(region.weight, region.unit)}"
    yield [(name + weight, "bold"), f"  {region.title}".rstrip()]
    if not region.samples.code:
        yield [("  The report has no assembly for it.", "warning")]
    for instruction in hot.hottest:
        yield from hot_instructions.lines(instruction, _amount(instruction.weight, region.unit))


def as_json(hot: HotRegion) -> dict[str, object]:
    region = hot.region
    return asdict(region.run) | {
        "number": region.number,
        "title": region.title,
        "weight": region.weight,
        "unit": region.unit,
        "has_assembly": bool(region.samples.code),
        "hottest": list(map(hot_instructions.as_json, hot.hottest)),
    }


def _amount(weight: float, unit: str) -> str:
    return f"{weight:.2f}%" if unit else f"{weight:.10g}"
