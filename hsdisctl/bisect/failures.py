"""Tells from a finished run whether it failed, and in which way."""

import re
import signal
from pathlib import Path

from msgspec import Struct

from hsdisctl.bisect.driver import OUTPUT, Driver
from hsdisctl.bisect.model import UNCHANGED, Failure, Outcome, Setup
from hsdisctl.bisect.output import OutputReader, last_lines
from hsdisctl.errors import InputError
from hsdisctl.patterns import regex
from hsdisctl.privacy.output import last_words
from hsdisctl.process.user import Ended

_SLOWEST, _START_UP = 100, 30
"""With no --timeout, a run may take this many times the first that passed, plus these seconds."""
_UNCAUGHT = regex(r'^Exception in thread "main" ([\w.$]+)', re.MULTILINE)
_TOP_FRAME = regex(r"^\tat .*", re.MULTILINE)
_REFUSED = regex(
    r"^(?:Error: (?:Could not (?:create the Java|find or load main|open)|Unable to access jarfile"
    r"|Invalid or corrupt jarfile|LinkageError occurred while loading main|Main method not found)"
    r"|Error occurred during initialization of|no main manifest attribute"
    r"|error: compilation failed|Usage: java )",
    re.MULTILINE,
)
_NUMBERS = regex(r"(?:\S*\d\S*\s*)+|(?<=actionable task).*")
"""Times, counts and addresses, which differ between two runs that end in the same way."""
_KILLED_BY_A_FAULT = (-signal.SIGSEGV, 128 + signal.SIGSEGV)
"""As the system reports it, and as a shell does."""
_WRONG_OUTPUT = Failure("output", message="prints something other than the interpreter prints")


class FailureCriteria(Struct, frozen=True):
    """What the user counts as a failure, besides a crash and an exit status."""

    pattern: re.Pattern[str] | None = None
    timeout: float | None = None
    compares_output: bool = False


class FinishedRun(Struct, frozen=True):
    setup: Setup
    folder: Path
    ended: Ended
    stdout: OutputReader
    stderr: OutputReader
    seconds: float

    @property
    def output(self) -> str:
        return self.stdout.tail + self.stderr.tail


class Classifier:
    """It sees every run, since the first ones set the time limit and the expected output."""

    def __init__(self, driver: Driver, criteria: FailureCriteria) -> None:
        self._driver, self._criteria = driver, criteria
        self._is_first = True
        self._reference: FinishedRun | None = None
        self._matches_vm_output = False
        self.timeout = criteria.timeout

    def outcome(self, run: FinishedRun) -> Outcome:
        crash, suspects = self._driver.crash(run.folder, run.output) or (None, ())
        failure = self._match(run) or crash or self._hang(run) or self._ending(run)
        if self._is_first and failure and failure.kind == "refused":
            raise InputError(
                "Java could not start the program.",
                "Correct the words after the --, or choose another JDK with --jdk.",
                last_words(last_lines(run.folder / OUTPUT)),
            )
        self._is_first = False
        if failure and self._criteria.compares_output and run.setup.tiers == "none":
            raise _nothing_to_compare(failure)
        # Only a run that passes shows how long the program needs. Other flags may make it hang.
        if not failure and self.timeout is None:
            self.timeout = _START_UP + _SLOWEST * run.seconds
        return Outcome(
            failure or self._driver.false_pass(run.setup, run.folder),
            suspects,
            run.folder,
            run.seconds,
            run.stdout.digest,
            _last_words_of(run),
            lacks_crash_report=not crash and run.ended.status in _KILLED_BY_A_FAULT,
        )

    def _match(self, run: FinishedRun) -> Failure | None:
        """Some runs send what the VM prints to its log alone, where the failure may then be."""
        if not (pattern := self._criteria.pattern):
            return None
        has_match = run.stdout.has_match or run.stderr.has_match
        # Only an unchanged run shows what the VM prints by itself, and not because of our flags.
        if run.setup == UNCHANGED or self._matches_vm_output:
            is_in_log = bool(pattern.search(self._driver.vm_output(run.folder)))
            self._matches_vm_output |= has_match and is_in_log
            has_match |= self._matches_vm_output and is_in_log
        message = f"prints a match for {pattern.pattern}"
        return Failure("match", message=message, is_vague=True) if has_match else None

    def _hang(self, run: FinishedRun) -> Failure | None:
        message = f"still runs after {self.timeout or 0:.3g} s"
        return Failure("hang", message=message, is_vague=True) if run.ended.stopped_by else None

    def _ending(self, run: FinishedRun) -> Failure | None:
        if run.ended.status == 1 and _REFUSED.search(run.output):
            return Failure("refused", message="does not start")
        if not self._criteria.compares_output:
            return _of_exit(run)
        reference = self._reference = self._reference or run  # the search starts with -Xint
        if run.stdout.digest != reference.stdout.digest:
            return _WRONG_OUTPUT
        is_same = run.ended.status == reference.ended.status
        return None if is_same else _of_exit(run) or _WRONG_OUTPUT


def _of_exit(run: FinishedRun) -> Failure | None:
    if not (status := run.ended.status):
        return None
    if uncaught := _UNCAUGHT.search(run.output):
        return Failure("exit", f"{status} {uncaught[1]}", f"throws {uncaught[1]}")
    how = f"is killed by signal {-status}" if status < 0 else f"exits with status {status}"
    return Failure("exit", str(status), how, is_vague=True)


def _last_words_of(run: FinishedRun) -> str:
    """Where an uncaught exception was thrown, or else the last line of each stream."""
    uncaught = _UNCAUGHT.search(run.output)
    if uncaught and (frame := _TOP_FRAME.search(run.output, uncaught.end())):
        return frame[0]
    return "\n".join(_NUMBERS.sub("#", it.last_line[-200:]) for it in (run.stdout, run.stderr))


def _nothing_to_compare(failure: Failure) -> InputError:
    if failure.kind in ("output", "exit"):
        return InputError(
            "Two runs with -Xint differ in their output or status, so there is nothing to compare.",
            "Filter times, addresses and random values out in a script, or name the wrong result "
            "with --fails-with in place of --compare-output.",
        )
    return InputError(
        f"With -Xint the program {failure.message}, so there is nothing to compare.",
        "Fix that failure first, or give the interpreter a longer --timeout.",
    )
