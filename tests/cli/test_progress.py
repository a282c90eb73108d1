"""What a terminal shows while a step or a bisection's run goes on."""

import sys

import pytest

from hsdisctl.bisect.model import Outcome, Setup
from hsdisctl.bisect.trials import Trial
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.cli.trial_progress import watching


@pytest.fixture
def on_terminal(capsys, monkeypatch):
    def pretend(is_terminal=True):
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setenv("NO_COLOR", "1")
        monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)

    return pretend


def test_a_bar_shows_how_far_a_step_is_and_is_then_erased(on_terminal, capsys):
    on_terminal()
    with StepPrinter().step("[bold]Compile") as report:
        report(1, 4)
        print("answer")
    printed = capsys.readouterr()
    bar, _, below = printed.err.rpartition("\x1b[1A\x1b[2K")
    assert (printed.out, "[bold]Compile" in bar, " 25%" in bar, "Compile (" in below) == (
        "answer\n",
        True,
        True,
        True,
    )


@pytest.mark.parametrize("is_terminal", [False, True])
def test_each_stage_is_named_once_and_only_a_terminal_shows_the_run_in_hand(
    is_terminal, on_terminal, capsys
):
    on_terminal(is_terminal)
    with watching() as listener:
        for number in (1, 2):
            listener.starting(number, "Searching", Setup(), suspects=number)
            listener.ended(Trial(number, "", Setup(), Outcome(None), "passed", logged=False))
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("Searching"), printed.err.count("passes")) == ("", 1, 2)
    assert ("run 1: unchanged" in printed.err, "2 suspects left; run 2" in printed.err) == (
        is_terminal,
    ) * 2
    assert "1 suspect" not in printed.err
