"""An explained log: what happened first, then the words that it uses."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby

from hsdisctl.cli import output
from hsdisctl.cli.views import hotspots as hotspots_view
from hsdisctl.cli.views.glossary import entry_json, show_entry, show_table
from hsdisctl.explain.glossary import TOPICS
from hsdisctl.explain.survey import Survey
from hsdisctl.render import crash as crash_view

MOST_IN_FULL = 4


def show(survey: Survey) -> None:
    for number, section in enumerate(_sections(survey)):
        if number:
            output.say()
        section()


def as_json(survey: Survey) -> dict[str, object]:
    leading = [entry_json(term.entry) | {"line": term.line} for term in survey.leading]
    return {
        "crashes": list(map(crash_view.as_json, survey.crashes)),
        "regions": list(map(hotspots_view.as_json, survey.regions)),
        "entries": [*leading, *map(entry_json, survey.terms)],
    }


def _sections(survey: Survey) -> Iterator[Callable[[], None]]:
    for crash in survey.crashes:
        yield partial(output.show, crash_view.lines(crash, with_arrows=sys.stdout.isatty()))
    for run, regions in groupby(survey.regions, key=lambda each: each.region.run):
        if run.benchmark or run.event:
            yield partial(hotspots_view.show_run, run)
        yield from (partial(hotspots_view.show, region) for region in regions)
    for term in survey.leading:
        yield partial(show_entry, term.entry, term.line)

    if len(survey.terms) <= MOST_IN_FULL and not (survey.crashes or survey.regions):
        yield from (partial(show_entry, entry) for entry in survey.terms)
    elif survey.terms:
        for topic, entries in groupby(survey.terms, key=lambda each: each.topic):
            rows = [(each.id, f"{each.title}: {each.summary}") for each in entries]
            yield partial(show_table, TOPICS[topic], rows)
        yield partial(output.say, (_MORE, "dim"))


_MORE = "`hsdisctl explain ID` says more; `hsdisctl decode --explain FILE` puts these on the lines."
