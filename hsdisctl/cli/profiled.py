"""Gets what `profile` shows: from runs of a program, a running JVM, or a saved profile."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from hsdisctl.cli import output
from hsdisctl.cli.inputs import Inputs
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.errors import InputError
from hsdisctl.profile import saved
from hsdisctl.profile.model import Profile, ProfileRequest

_Show = Callable[[tuple[Profile, ...]], None]


class ProfiledRun(Struct, frozen=True):
    title: str
    """Where it came from."""
    profiles: tuple[Profile, ...]
    """One, or one for each benchmark of a JMH run."""


def take(inputs: Inputs, request: ProfileRequest, on_slow_end: _Show) -> Iterator[ProfiledRun]:
    """One run, or two to compare. A second run starts only when it is asked for.

    A sole run whose program is slow to end goes to `on_slow_end` at once, and is not yielded.
    """
    # The profile to compare with is opened first, so that a fault in it wastes no run.
    other = [_saved(inputs.vs_log, request)] if inputs.vs_log else []
    if inputs.log:
        yield _saved(inputs.log, request)
    else:
        yield from _sampled(inputs, request, None if inputs.compares else on_slow_end)
    yield from other


def _sampled(
    inputs: Inputs, request: ProfileRequest, on_slow_end: _Show | None
) -> Iterator[ProfiledRun]:
    if sys.platform not in ("linux", "win32"):
        raise InputError(
            "profile works only on Linux and Windows.",
            "`hsdisctl asm METHOD -- JAVA_ARGS` shows a method's code on every system.",
        )
    from hsdisctl.profile import session  # it loads only on these two systems

    if inputs.pid is not None:
        profile = session.of_process(inputs.pid, request, StepPrinter())
        yield ProfiledRun(f"process {inputs.pid}", (profile,))
        return
    for run in inputs.runs("the profile"):
        profiles = session.of_program(
            inputs.arguments, run.jdk, request, output.relay, run.flags, run.stdin, on_slow_end
        )
        if not profiles:
            return
        yield ProfiledRun(run.title, profiles)
        if inputs.runs_twice and profiles[0].ending == "interrupted":
            said = "The first run was interrupted, so there is no second to compare with."
            StepPrinter().note(said)
            return


def _saved(path: Path, request: ProfileRequest) -> ProfiledRun:
    return ProfiledRun(str(path), saved.load(path, request))
