from pathlib import Path

from hsdisctl.explain.crash.cause import cause_of
from hsdisctl.render import crash as view
from hsdisctl.render.text import text_of
from tests.listing.logs import crash_in

CASES = Path(__file__).with_name("cases")


def cause_in(log):
    return cause_of(crash_in(log))


def screen_of(log):
    return "\n".join("".join(map(text_of, line)) for line in view.lines(crash_in(log), False))


def assert_cause(log, cause, *phrases):
    """The phrases may be anywhere on the first screen."""
    screen = screen_of(log)
    assert cause_in(log).id == cause, screen
    for phrase in phrases:
        assert phrase in screen, screen
