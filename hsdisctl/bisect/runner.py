"""Runs the user's program once for a setup, in the same way each time."""

import itertools
import os
import shutil
import time
from pathlib import Path

from msgspec.structs import replace

from hsdisctl import code_page
from hsdisctl.bisect.driver import OUTPUT, Driver
from hsdisctl.bisect.failures import Classifier, FailureCriteria, FinishedRun
from hsdisctl.bisect.model import Outcome, Setup
from hsdisctl.bisect.output import OutputReader
from hsdisctl.bisect.proof import TrialProof
from hsdisctl.errors import HsdisctlError
from hsdisctl.process.user import unattended
from hsdisctl.sources.launched.program import Program, add_options, as_options
from hsdisctl.sources.launched.replay import Replay

_LEAST_FREE = 1 << 20
"""Bytes. With less, a JVM's log or crash report may have been cut short."""
_GRADLE = ("gradle", "gradlew")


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
        self._pattern, self._classifier = criteria.pattern, Classifier(driver, criteria)
        self._proof = TrialProof(criteria.compares_output)
        self._numbers = itertools.count(1)

    def __call__(self, setup: Setup, with_log: bool) -> Outcome:
        folder = self._work / f"run-{next(self._numbers)}"
        folder.mkdir()
        flags = self._driver.flags(setup, folder, with_log)
        try:
            run = self._run(setup, folder, [*flags, *self._driver.trial_flags(setup, folder)])
        finally:
            self._driver.collect(folder)
        self._require_space(len(run.output))
        (folder / OUTPUT).write_bytes(run.output.encode(errors="surrogateescape"))
        outcome = self._classifier.outcome(run)
        return self._proof.checked(run, outcome, self._driver.records(folder, flags))

    def undo_cached_pass(self) -> None:
        """Gradle keeps a task that passed under our flags as up to date, until it is run again."""
        command, environment = self._program.launch([])
        if Path(command[0]).stem in _GRADLE:
            command.append("--rerun-tasks")
            unattended(command, environment, None, _discard, _discard, self._classifier.timeout)

    def _run(self, setup: Setup, folder: Path, flags: list[str]) -> FinishedRun:
        stdout, stderr = OutputReader(self._pattern, flags), OutputReader(self._pattern, flags)
        command, environment = self._launch(setup, flags)
        timeout, started = self._classifier.timeout, time.monotonic()
        with self._replay.stdin() as stdin:
            ended = unattended(command, environment, stdin, stdout.add, stderr.add, timeout)
        seconds = time.monotonic() - started
        stdout.close()
        stderr.close()
        return FinishedRun(setup, folder, ended, stdout, stderr, seconds)

    def _require_space(self, size: int) -> None:
        if shutil.disk_usage(self._work).free < size + _LEAST_FREE:
            raise HsdisctlError(
                f"The disk of {self._work.parent} is full, so a run's logs cannot be trusted.",
                "Free some space there, or name another folder in TMPDIR.",
            )

    def _launch(self, setup: Setup, flags: list[str]) -> tuple[list[str], dict[str, str]]:
        program = with_own_options(self._program, self._driver, setup)
        if program.arguments:
            return program.launch(flags)
        early: list[str] = []
        room = self._driver.variable_limit - len(os.environ.get("_JAVA_OPTIONS", ""))
        while flags and len(code_page.encode(as_options(flags))) > room:
            early.append(flags.pop(0))
        command, environment = program.launch(flags)
        add_options(environment, "JAVA_TOOL_OPTIONS", early)
        return command, environment


def _discard(output: bytes) -> None:
    pass
