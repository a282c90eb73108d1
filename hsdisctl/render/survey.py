"""An explained log after its crashes: what happened first, then the words that it uses."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec.structs import asdict

from hsdisctl.explain.crash.groups import grouped
from hsdisctl.explain.glossary import TOPICS, Entry
from hsdisctl.explain.survey import HotRegion, Survey
from hsdisctl.listing.hotspot.perfasm import PerfasmRun
from hsdisctl.render import crash, hot_instructions
from hsdisctl.render.glossary import INDENT, entry_json, entry_lines, table
from hsdisctl.render.text import Line, paragraph

MOST_IN_FULL = 4

_MORE = "`hsdisctl explain ID` says more; `hsdisctl decode --explain FILE` puts these on the lines."
_MORE_ON_CRASH = "`hsdisctl decode --explain --full FILE` says what these instructions are for."


def sections(survey: Survey, problems: Iterable[Line] | None) -> Iterator[Iterable[Line]]:
    """`problems` are the JIT's, if the log tells of its decisions."""
    if len(survey.crashes) > 1:
        yield crash.group_lines(grouped(survey.crashes))
    for run, regions in groupby(survey.regions, key=lambda each: each.region.run):
        if run.benchmark or run.event:
            yield [_run_title(run)]
        yield from map(_region_lines, regions)
    for term in survey.leading:
        yield entry_lines(term.entry, term.line, term.detail)
    if any(each.report.method_entry and each.code for each in survey.crashes):
        yield [[(_MORE_ON_CRASH, "dim")]]
    if problems:
        yield problems
    if reason := survey.why_no_assembly:
        yield paragraph(f"The log has no assembly. {reason.title}. {reason.next_step}", "")

    has_more = survey.crashes or survey.regions or problems
    is_compile_log = any(it.id == "compilation-log" for it in survey.terms)
    if not survey.terms:
        return
    if len(survey.terms) <= MOST_IN_FULL and not has_more:
        yield from map(entry_lines, survey.terms)
    elif survey.crashes or (problems and is_compile_log):
        yield _names(survey.terms)  # short, to keep the answer in view
    else:
        for topic, entries in groupby(survey.terms, key=lambda each: each.topic):
            yield table(TOPICS[topic], [(it.id, f"{it.title}: {it.summary}") for it in entries])
        yield [[(_MORE, "dim")]]


def as_json(survey: Survey) -> dict[str, object]:
    leading = [
        entry_json(term.entry) | {"line": term.line, "detail": term.detail}
        for term in survey.leading
    ]
    found = filter(None, [survey.why_no_assembly, *survey.terms, *survey.crashed_code_terms()])
    others = {each.title: each for each in found}.values()
    return {
        "crashes": list(map(crash.as_json, survey.crashes)),
        "crash_groups": crash.groups_json(grouped(survey.crashes)),
        "regions": list(map(_region_json, survey.regions)),
        "entries": [*leading, *map(entry_json, others)],
    }


def _names(entries: Iterable[Entry]) -> Iterator[Line]:
    yield [("`hsdisctl explain ID` describes what else the log holds:", "dim")]
    yield from paragraph(", ".join(dict.fromkeys(each.id for each in entries)), INDENT)


def _run_title(run: PerfasmRun) -> Line:
    samples = f"  {run.samples} samples of {run.event}" if run.event else ""
    return [(run.benchmark or "perfasm", "bold"), (samples, "dim")]


def _region_lines(hot: HotRegion) -> Iterator[Line]:
    region = hot.region
    name = f"Region {region.number}" if region.number else "Region"
    weight = "" if region.weight is None else f", {_amount(region.weight, region.unit)}"
    yield [(name + weight, "bold"), f"  {region.title}".rstrip()]
    if not region.samples.code:
        yield [("  The report has no assembly for it.", "warning")]
    for instruction in hot.hottest:
        yield from hot_instructions.lines(instruction, _amount(instruction.weight, region.unit))


def _region_json(hot: HotRegion) -> dict[str, object]:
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
