"""A trial counts only if it is shown to have run the user's program, under our flags."""

import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.bisect.driver import JvmRecord
from hsdisctl.bisect.failures import FinishedRun
from hsdisctl.bisect.model import UNCHANGED, Failure, Outcome
from hsdisctl.errors import InputError
from hsdisctl.jdk import launcher
from hsdisctl.patterns import regex
from hsdisctl.privacy.arguments import program_of

_GRADLE_ITSELF = regex(r"org\.gradle\.(?:launcher|wrapper)\.|gradle-[\w.-]+\.jar")
_DIAGNOSTIC_TOOL = regex(r"sun\.tools\.")
"""Such as jstack, which a script may start only after a failure."""
_KEEP_THE_VARIABLE = (
    "The flags are in _JAVA_OPTIONS. Start a new JVM in each run, with no daemon or container, and "
    "do not clear that variable. Or give hsdisctl the `java` command itself."
)
_OURS_GO_LAST = "Put your own options before any that _JAVA_OPTIONS already holds, not after them."


class NotRunError(InputError):
    """The command left out the program, as a build tool does with a task that has passed."""


class _Programs(Struct, frozen=True):
    """What one run of the command ran and left out."""

    names: tuple[str, ...]
    skipped_tasks: frozenset[str]

    def lacked_by(self, other: "_Programs") -> list[str]:
        """A name may hold a time or a serial number, as Surefire's jar does, or a random word."""
        present = {re.sub(r"\d", "", name) for name in other.names}
        lacked = [name for name in self.names if re.sub(r"\d", "", name) not in present]
        return lacked if len(other.names) < len(self.names) else []


class TrialProof:
    def __init__(self, compares_output: bool) -> None:
        self._compares_output = compares_output
        self._fault: Failure | None = None
        self._needed: _Programs | None = None
        """Of the unchanged run that failed with the fewest JVMs. A first run may also build."""

    def checked(self, run: FinishedRun, outcome: Outcome, jvms: Sequence[JvmRecord]) -> Outcome:
        """Raises an error with the remedy, if the outcome says nothing about the run's flags."""
        self._fault = self._fault or outcome.failure
        if outcome.failure and outcome.failure != self._fault:
            return outcome  # it counts neither as the fault nor as a pass
        names = tuple(jvm.program for jvm in jvms if jvm.program)
        if not names:
            raise _flags_not_taken(run, jvms)
        if overridden := next(filter(None, (jvm.overridden for jvm in jvms if jvm.program)), None):
            raise InputError(
                f"hsdisctl's {overridden} was not in effect, since another option overrode it.",
                _OURS_GO_LAST,
            )
        if run.setup.tiers == "none" and (outcome.failure or self._compares_output):
            _require_interpreter(run, jvms)

        own = tuple(name for name in names if not _DIAGNOSTIC_TOOL.match(name))
        ran = _Programs(own, frozenset(run.stdout.skipped_tasks | run.stderr.skipped_tasks))
        if not outcome.failure:
            self._require_program(ran)
        elif run.setup == UNCHANGED:
            self._needed = min(self._needed or ran, ran, key=lambda it: len(it.names))
        elif self._needed and (lacked := self._needed.lacked_by(ran)):
            message = f"fails before it starts {lacked[-1]}"
            return replace(outcome, failure=Failure("exit", "early", message))
        return outcome

    def _require_program(self, ran: _Programs) -> None:
        """A run that passed must have run all that one which failed did."""
        needed = self._needed
        if skipped := ran.skipped_tasks - (needed.skipped_tasks if needed else frozenset()):
            raise _skipped_by_gradle(f"Gradle took {min(skipped)} for up to date")
        lacked = needed.lacked_by(ran) if needed else []
        if (lacked or not needed) and ran.names and all(map(_GRADLE_ITSELF.match, ran.names)):
            raise _skipped_by_gradle("Gradle started no JVM for a test or a program")
        if lacked:
            raise NotRunError(
                f"A run passed without starting {lacked[-1]}, which the failing runs started.",
                "Make the command run the program each time, and not reuse an earlier result.",
            )


def _require_interpreter(run: FinishedRun, jvms: Sequence[JvmRecord]) -> None:
    if unreached := _unreached(run.ended.commands, jvms):
        raise InputError(
            f"The JVM of {unreached[-1]} did not take hsdisctl's flags, so its JIT stayed on.",
            f"{_KEEP_THE_VARIABLE} If your program starts that JVM, write `env java ...` after the "
            "--, so that every JVM inherits the flags.",
        )
    if compiling := [jvm.program for jvm in jvms if jvm.program and jvm.may_have_compiled]:
        raise InputError(
            f"The JIT stayed on in the JVM of {compiling[-1]}, since an option overrode -Xint.",
            _OURS_GO_LAST,
        )


def _unreached(commands: Mapping[int, Sequence[str]], jvms: Iterable[JvmRecord]) -> list[str]:
    """The Java programs that were seen to run, but left no record.

    A launcher or a fork has the same arguments as its JVM, so one record serves for them all.
    """
    reached = [commands[jvm.pid][1:] for jvm in jvms if jvm.pid in commands]
    return [
        program_of(command)
        for command in commands.values()
        if launcher.is_java(command[0])
        and launcher.parse(command[1:]).main
        and command[1:] not in reached
    ]


def _flags_not_taken(run: FinishedRun, jvms: Sequence[JvmRecord]) -> InputError:
    unreached = _unreached(run.ended.commands, jvms)
    seen = f" The JVM of {unreached[-1]} ran without them." if unreached else ""
    return InputError(
        f"The command ran, but no JVM that it started ran a program with hsdisctl's flags.{seen}",
        f"{_KEEP_THE_VARIABLE} If that JVM is OpenJ9, name it with --jdk.",
    )


def _skipped_by_gradle(what: str) -> NotRunError:
    return NotRunError(
        f"{what}, so that run tested nothing.",
        "Write --rerun after the task's name, as in `./gradlew test --rerun`. Before Gradle 7.6, "
        "write --rerun-tasks.",
    )
