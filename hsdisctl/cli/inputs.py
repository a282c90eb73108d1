"""Where the answer of `asm`, `check` or `profile` comes from, and what it is compared with."""

import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path

from msgspec import Struct

from hsdisctl.cli import output
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.errors import InputError
from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.jdk.launcher import is_java
from hsdisctl.jdk.model import Jdk
from hsdisctl.sources.launched.replay import Replay


class PlannedRun(Struct, frozen=True):
    jdk: Jdk
    flags: tuple[str, ...]
    stdin: int | None

    @property
    def title(self) -> str:
        return " ".join([f"JDK {self.jdk.version_text}", *self.flags])


class Inputs(Struct, frozen=True):
    """As the options say. One of `arguments`, `log`, `pid` and `core` is the source."""

    arguments: tuple[str, ...] = ()
    log: Path | None = None
    pid: int | None = None
    jdk: str | None = None
    vs: str | None = None
    vs_flags: tuple[str, ...] = ()
    vs_log: Path | None = None
    core: Path | None = None
    arch: str | None = None
    timeout: float | None = None

    @property
    def runs_twice(self) -> bool:
        return bool(self.vs or self.vs_flags)

    @property
    def compares(self) -> bool:
        return self.runs_twice or bool(self.vs_log)

    def validate(self, usage: InputError, no_inline: bool = False) -> None:
        sources = {
            "a program after --": self.arguments,
            "--log": self.log,
            "--pid": self.pid is not None,
            "--core": self.core,
        }
        if not (given := [name for name, value in sources.items() if value]):
            raise usage
        if len(given) > 1:
            raise InputError(
                f"The answer comes from one place, not from {' and '.join(given)}.",
                "To compare two, keep one with --save, and give that to --vs-log.",
            )
        run_options = {
            "--jdk": self.jdk and not self.core,
            "--vs": self.vs,
            "--vs-flag": self.vs_flags,
            "--timeout": self.timeout,
            "--no-inline": no_inline,
        }
        if not self.arguments:
            refuse_without_run(given[0], run_options)
        if self.vs_log and self.runs_twice:
            raise InputError(
                "--vs-log cannot go with --vs or --vs-flag.", "Compare with one thing."
            )
        for flag in self.vs_flags:
            if not flag.startswith("-"):
                raise InputError(
                    f"--vs-flag {flag} is not a JVM flag.",
                    "Write it as java takes it, such as -XX:UseAVX=2 or -XX:-UseSuperWord.",
                )

    def runs(self, result: str) -> Iterator[PlannedRun]:
        """One, or two with the same standard input. `result` is what Ctrl-C would show."""
        first = jdk_to_run(self.arguments[0], self.jdk)
        second = choose_jdk(self.vs, StepPrinter()) if self.vs else first
        planned = [(first, ()), (second, self.vs_flags)] if self.runs_twice else [(first, ())]
        with Replay() if self.runs_twice else nullcontext() as replay:
            for jdk, flags in planned:
                with replay.stdin() if replay else nullcontext() as stdin:
                    run = PlannedRun(jdk, flags, stdin)
                    if sys.stderr.isatty():
                        hint = f"Running on {run.title}. Ctrl-C stops it and shows {result}."
                        output.say((hint, "dim"), err=True)
                    yield run

    def ends_comparison(self, stopping_signal: int) -> bool:
        """Ctrl-C ends only one of two runs. A kill or a hang-up ends both."""
        return self.runs_twice and stopping_signal != signal.SIGINT


def jdk_to_run(first_word: str, named: str | None) -> Jdk:
    """A command that begins with a `java` of its own has chosen one."""
    return choose_jdk(named or (first_word if is_java(first_word) else None), StepPrinter())


def refuse_without_run(source: str, options: Mapping[str, object]) -> None:
    for name in (name for name, value in options.items() if value):
        raise InputError(
            f"{name} is about running a program, and {source} runs none.", "Leave it out."
        )
