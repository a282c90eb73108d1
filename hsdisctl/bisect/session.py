"""One whole bisection: sets up the runs, searches, and gathers what outlasts them."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl import process
from hsdisctl.bisect import failures
from hsdisctl.bisect.driver import OUTPUT, Driver, Exhibit
from hsdisctl.bisect.findings import Findings
from hsdisctl.bisect.hotspot.driver import HotSpot
from hsdisctl.bisect.openj9 import OpenJ9
from hsdisctl.bisect.plan import Outcome, Setup, VmDriver
from hsdisctl.bisect.result import BisectResult, Invocation, Words, Workaround
from hsdisctl.bisect.runner import Runner, Symptoms, with_own_options
from hsdisctl.bisect.search import search
from hsdisctl.bisect.trials import UNCHANGED, Trials, Watcher
from hsdisctl.bisect.workarounds import INTERPRETED
from hsdisctl.errors import InputError
from hsdisctl.jdk.identify import NotAJdkError, identify
from hsdisctl.jdk.model import Jdk
from hsdisctl.sources.launched.program import Program, add_options, java_arguments, prepare
from hsdisctl.sources.launched.replay import Replay

_FOR_THE_COMMAND = (
    "The shortest failing command reads this. It holds names of methods, and your own compile "
    "commands or directives."
)


class BisectRequest(Struct, frozen=True):
    words: Words
    symptoms: Symptoms
    repeat: int = 1
    jobs: int = 1
    switches: int = 1
    report: Path | None = None
    """Default: a new temporary folder."""


def bisect(request: BisectRequest, jdk: Jdk, watcher: Watcher) -> BisectResult:
    if jdk.vm == "Zero":
        raise InputError(f"{jdk} is Zero, which has no JIT to blame.", "Name another with --jdk.")
    with (
        tempfile.TemporaryDirectory(prefix="hsdisctl-", ignore_cleanup_errors=True) as work,
        Replay() as replay,
    ):
        program = _prepared(request.words, jdk, Path(work))
        options = program.arguments.options if program.arguments else None
        driver: Driver = OpenJ9(options) if jdk.vm == "OpenJ9" else HotSpot(options)
        runner = Runner(program, driver, request.symptoms, replay, Path(work))
        trials = Trials(runner, watcher, request.repeat, request.jobs)

        def learn(watched: Outcome) -> VmDriver:
            driver.learn(watched)
            return driver

        try:
            found = search(trials, learn, request.switches)
        finally:
            process.kill_all()
        # On JDK 8 a source file ran from classes that are about to go.
        typed = (
            replace(program, arguments=java_arguments(request.words))
            if program.arguments
            else program
        )
        return _Conclusion(typed, driver, trials, found).result(request.report, Path(work))


def _prepared(words: Words, jdk: Jdk, work: Path) -> Program:
    """Where the user's flags may come after the command line's, ours go in a variable instead."""
    program = prepare(words, jdk, work)
    if program.has_option_file or (program.arguments and os.environ.get("_JAVA_OPTIONS")):
        return replace(program, words=tuple(program.launch([])[0]), arguments=None)
    return program


class _Conclusion(Struct, frozen=True):
    program: Program
    driver: Driver
    trials: Trials
    found: Findings

    def result(self, report: Path | None, work: Path) -> BisectResult:
        trials, found = self.trials, self.found
        interpreted = trials.tally(INTERPRETED)
        without_jit = interpreted.last("failed") or interpreted.last("other")
        result = BisectResult(
            self._jdk(),
            self.program.words,
            not self.program.arguments,
            found,
            trials.fault,
            trials.tally(UNCHANGED),
            tuple(trials.history),
            trials.repeats(UNCHANGED),
            trials.evidence.doubt,
            without_jit.failure if without_jit else None,
            failures.last_lines(without_jit.folder / OUTPUT) if without_jit else (),
            tuple(self._workaround(plan, work) for plan in found.workarounds),
        )
        return self._with_report(result, report) if found.verdict == "jit" else result

    def _jdk(self) -> Jdk:
        """A script or a build tool may start another than the one that it was offered."""
        if self.driver.home and not self.program.arguments:
            with suppress(NotAJdkError):
                return identify(self.driver.home)
        return self.program.jdk

    def _workaround(self, plan: Setup, work: Path) -> Workaround:
        flags = tuple(self.driver.flags(plan, work))
        runs, luck = len(self.trials.tally(plan)), self.trials.luck(plan)
        return Workaround(plan, flags, self._variables(flags), runs, luck)

    def _with_report(self, result: BisectResult, folder: Path | None) -> BisectResult:
        found, driver = self.found, self.driver
        if folder:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = folder or Path(tempfile.mkdtemp(prefix="hsdisctl-bisect-"))
        failed = next(it.outcome for it in result.unchanged.trials if it.ending == "failed")
        about = "The end of what the program printed when it failed."
        output = Exhibit(OUTPUT, (failed.folder / OUTPUT).read_bytes(), about)
        before = set(folder.iterdir())
        command = self._command(found.reproducer, folder) if found.reproducer else None
        written = set(folder.iterdir()) - before
        needed = (Exhibit(file.name, file.read_bytes(), _FOR_THE_COMMAND) for file in written)
        exhibits = (output, *driver.exhibits(failed, found.watched), *needed)
        result = replace(result, report=folder, exhibits=exhibits, command=command)
        if not (found.watched and found.compiler):
            return result
        return replace(
            result,
            optimisation=driver.optimisation(found.watched, found.settings),
            asm_command=self._asm_command(result),
            code=tuple(driver.code(found.watched, found.compiler, found.methods)),
        )

    def _variables(self, flags: Sequence[str]) -> dict[str, str]:
        """What gives the flags to a command. Empty if they can go among java's arguments."""
        if self.program.arguments:
            return {}
        name = "_JAVA_OPTIONS" if self.driver.late_room else "JAVA_TOOL_OPTIONS"
        variables = {name: os.environ.get(name, "")}
        add_options(variables, name, flags)
        return variables

    def _command(self, plan: Setup, folder: Path) -> Invocation:
        flags = self.driver.flags(plan, folder)
        if variables := self._variables(flags):
            return Invocation(self.program.words, variables)
        words, _ = with_own_options(self.program, self.driver, plan).launch(flags)
        return Invocation(tuple(words), {})

    def _asm_command(self, result: BisectResult) -> Words:
        found = self.found
        words = ["hsdisctl", "asm", *map(str, found.methods), "--jdk", str(result.jdk.home)]
        if found.compiler == "c1":
            words.append("--all")
        by_switch = (it for it in result.workarounds if it.plan.switches and not it.plan.scope)
        if switch := next(by_switch, None):
            words += (f"--vs-flag={flag}" for flag in switch.flags)
        return (*words, "--", *self.program.words)
