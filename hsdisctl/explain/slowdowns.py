"""Words for the causes that a profile shows."""

from functools import cache
from pathlib import Path

from msgspec.structs import replace

from hsdisctl import data
from hsdisctl.analysis.slowdowns.model import Slowdown


class SlowdownWords(data.Record, frozen=True):
    title: str = ""
    message: str = ""
    evidence: tuple[str, ...] = ()
    next_step: str = ""


def words_for(slowdown: Slowdown) -> SlowdownWords:
    forms, details = wordings()[slowdown.id], slowdown.details
    general, form = forms["general"], forms[slowdown.form]
    known = (x for x in general.evidence if set(data.PLACEHOLDER.findall(x)) <= details.keys())
    return replace(
        general,
        title=form.title or general.title,
        message=data.fill(form.message or general.message, details),
        evidence=tuple(f"{data.fill(each, details)}." for each in known),
        next_step=form.next_step or general.next_step,
    )


@cache
def wordings() -> dict[str, dict[str, SlowdownWords]]:
    """By id, and then by form."""
    return data.load(Path(__file__).with_suffix(".toml"), dict[str, dict[str, SlowdownWords]])
