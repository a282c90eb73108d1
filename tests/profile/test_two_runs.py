"""The runs that a comparison starts, with a made-up session."""

import pytest

from hsdisctl.cli.profiled import ProfileInputs
from hsdisctl.profile import session
from hsdisctl.profile.model import ProfileRequest
from tests.profile.made_up import profile_of


@pytest.mark.parametrize(("ending", "flags"), [("exited", [(), ("-Xint",)]), ("interrupted", [()])])
def test_the_second_run_has_the_flags_and_follows_only_a_finished_one(
    monkeypatch, capsys, ending, flags
):
    started = []

    def of_program(words, jdk, request, on_output, extra_flags, stdin, on_slow_end):
        started.append(extra_flags)
        return (profile_of({"a": 1}, ending=ending),)

    monkeypatch.setattr(session, "of_program", of_program)
    monkeypatch.setattr("os.isatty", lambda _: True)  # so that no thread reads the tests' input
    inputs = ProfileInputs(("App",), None, None, None, None, ("-Xint",), None)
    titles = [each.title for each in inputs.take(ProfileRequest(), print)]
    assert (started, [x.endswith(" -Xint") for x in titles]) == (flags, list(map(bool, flags)))
    assert ("no second to compare with" in capsys.readouterr().err) == (ending == "interrupted")
