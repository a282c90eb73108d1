"""Gets what `profile` shows: from runs of a program, a running JVM, or a saved profile."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext
from pathlib import Path

from msgspec import Struct

from hsdisctl.cli import comparing, output
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.errors import InputError
from hsdisctl.profile import saved
from hsdisctl.profile.model import Profile, ProfileRequest
from hsdisctl.sources.launched.replay import Replay

_Show = Callable[[tuple[Profile, ...]], None]


class ProfiledRun(Struct, frozen=True):
    title: str
    """Where it came from."""
    profiles: tuple[Profile, ...]
    """One, or one for each benchmark of a JMH run."""


class ProfileInputs(Struct, frozen=True):
    """Where the samples come from, as the options say. One of the first three is given."""

    arguments: tuple[str, ...]
    pid: int | None
    log: Path | None
    jdk: str | None
    vs: str | None
    vs_flags: tuple[str, ...]
    vs_log: Path | None

    def take(self, request: ProfileRequest, on_slow_end: _Show) -> Iterator[ProfiledRun]:
        """One run, or two to compare. A second run starts only when it is asked for.

        A sole run whose program is slow to end goes to `on_slow_end` at once, and is not yielded.
        """
        # The profile to compare with is opened first, so that a fault in it wastes no run.
        other = [_saved(self.vs_log, request)] if self.vs_log else []
        yield from [_saved(self.log, request)] if self.log else self._sampled(request, on_slow_end)
        yield from other

    def _sampled(self, request: ProfileRequest, on_slow_end: _Show) -> Iterator[ProfiledRun]:
        if sys.platform not in ("linux", "win32"):
            raise InputError(
                "profile works only on Linux and Windows.",
                "`hsdisctl asm METHOD -- JAVA_ARGS` shows a method's code on every system.",
            )
        from hsdisctl.profile import session  # it loads only on these two systems

        if self.pid is not None:
            profile = session.of_process(self.pid, request, StepPrinter())
            yield ProfiledRun(f"process {self.pid}", (profile,))
            return
        planned = comparing.planned_runs(self.arguments, self.jdk, self.vs, self.vs_flags)
        early = on_slow_end if len(planned) == 1 and not self.vs_log else None
        with ExitStack() as stack:
            replay = stack.enter_context(Replay()) if len(planned) > 1 else None
            for number, (jdk, flags) in enumerate(planned, 1):
                title = " ".join([f"JDK {jdk.version_text}", *flags])
                if sys.stderr.isatty():
                    hint = f"Running on {title}. Ctrl-C stops it and shows the profile."
                    output.say((hint, "dim"), err=True)
                with replay.stdin() if replay else nullcontext() as stdin:
                    profiles = session.of_program(
                        self.arguments, jdk, request, output.relay, flags, stdin, early
                    )
                if profiles:
                    yield ProfiledRun(title, profiles)
                is_interrupted = any(each.ending == "interrupted" for each in profiles)
                if is_interrupted and number < len(planned):
                    said = "The first run was interrupted, so there is no second to compare with."
                    output.say(("note: ", "warning"), said, err=True)
                    return


def _saved(path: Path, request: ProfileRequest) -> ProfiledRun:
    return ProfiledRun(str(path), saved.load(path, request))
