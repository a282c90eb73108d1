"""Progress stays off standard output, which may be JSON."""

import re

import pytest

from hsdisctl.cli.steps import StepPrinter


def test_steps_and_notes_go_to_standard_error(capsys):
    progress = StepPrinter()
    with progress.step("Compile") as report:
        report(1, 2)
        progress.note("it takes a while")
    printed = capsys.readouterr()
    assert printed.out == ""
    assert re.fullmatch(r"note: it takes a while\nCompile \(\d+\.\d s\)\n", printed.err)


def test_a_step_that_fails_is_not_shown_as_done(capsys):
    with pytest.raises(OSError, match="full"), StepPrinter().step("Compile"):
        raise OSError("full")
    assert capsys.readouterr() == ("", "")
