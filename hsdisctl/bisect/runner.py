"""Runs the user's program once for a setup, in the same way each time."""

import itertools
import os
import re
import time
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.bisect import failures
from hsdisctl.bisect.driver import OUTPUT, Driver
from hsdisctl.bisect.model import Failure, Outcome, Setup
from hsdisctl.errors import InputError
from hsdisctl.privacy.output import last_words
from hsdisctl.process.user import Ended, unattended
from hsdisctl.sources.launched.program import Program, add_options, as_options
from hsdisctl.sources.launched.replay import Replay

_SLOWEST, _START_UP = 100, 30
"""With no --timeout, a run may take this many times the first that passed, plus these seconds."""


class FailureCriteria(Struct, frozen=True):
    """What the user counts as a failure, besides a crash and an exit status."""

    pattern: re.Pattern[str] | None = None
    timeout: float | None = None


def with_own_options(program: Program, driver: Driver, setup: Setup) -> Program:
    if not (given := program.arguments):
        return program
    options = tuple(driver.own_options(setup, given.options))
    return replace(program, arguments=replace(given, options=options))


class Runner:
    def __init__(
        self,
        program: Program,
        driver: Driver,
        criteria: FailureCriteria,
        replay: Replay,
        work: Path,
    ) -> None:
        self._program, self._driver, self._replay, self._work = program, driver, replay, work
        self._pattern, self._timeout = criteria.pattern, criteria.timeout
        self._numbers = itertools.count(1)

    def __call__(self, setup: Setup, with_log: bool) -> Outcome:
        number = next(self._numbers)
        folder = self._work / f"run-{number}"
        folder.mkdir()
        flags = [
            *self._driver.flags(setup, folder, with_log),
            *self._driver.crash_file_flags(folder),
        ]
        command, environment = self._launch(setup, flags)
        started = time.monotonic()
        try:
            with self._replay.stdin() as stdin:
                ended = unattended(command, environment, stdin, folder / OUTPUT, self._timeout)
            seconds = time.monotonic() - started
        finally:
            if with_log:
                self._driver.collect(folder)

        outcome = replace(self._read(folder, ended), seconds=seconds)
        if number == 1 and outcome.failure and outcome.failure.kind == "refused":
            raise InputError(
                "Java could not start the program.",
                "Correct the words after the --, or choose another JDK with --jdk.",
                last_words(failures.last_lines(folder / OUTPUT)),
            )
        # Only a run that passes shows how long the program needs. Other flags may make it hang.
        if not outcome.failure and self._timeout is None:
            self._timeout = _START_UP + _SLOWEST * seconds
        return outcome

    def _launch(self, setup: Setup, flags: list[str]) -> tuple[list[str], dict[str, str]]:
        program = with_own_options(self._program, self._driver, setup)
        if program.arguments:
            return program.launch(flags)
        early: list[str] = []
        room = self._driver.variable_limit - len(os.environ.get("_JAVA_OPTIONS", ""))
        while flags and len(os.fsencode(as_options(flags))) > room:
            early.append(flags.pop(0))
        command, environment = program.launch(flags)
        add_options(environment, "JAVA_TOOL_OPTIONS", early)
        return command, environment

    def _read(self, folder: Path, ended: Ended) -> Outcome:
        match = failures.matching(folder / OUTPUT, self._pattern) if self._pattern else None
        output = failures.cut_to_its_end(folder / OUTPUT)
        crash, suspects = self._driver.crash(folder, output) or (None, ())
        hang = Failure("hang", message=f"still runs after {self._timeout or 0:.3g} s")
        result = hang if ended.stopped_by else failures.of_exit(ended.status, output)
        return Outcome(match or crash or result, suspects, folder)
