"""One whole bisection: sets up the runs, searches, and gathers what outlasts them."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl import jvm_paths, process
from hsdisctl.bisect.driver import OUTPUT, Driver, ReportFile
from hsdisctl.bisect.failures import FailureCriteria
from hsdisctl.bisect.hotspot.driver import HotSpot
from hsdisctl.bisect.model import UNCHANGED, Findings, Outcome, Setup
from hsdisctl.bisect.openj9 import OpenJ9
from hsdisctl.bisect.output import last_lines
from hsdisctl.bisect.proof import NotRunError
from hsdisctl.bisect.result import Arguments, BisectResult, Invocation, Workaround
from hsdisctl.bisect.runner import Runner, with_own_options
from hsdisctl.bisect.search import search
from hsdisctl.bisect.trials import TrialListener, Trials
from hsdisctl.bisect.workarounds import INTERPRETED
from hsdisctl.errors import InputError
from hsdisctl.jdk.identify import NotAJdkError, identify
from hsdisctl.jdk.launcher import java_arguments
from hsdisctl.jdk.model import Jdk
from hsdisctl.privacy import arguments
from hsdisctl.privacy.output import last_words
from hsdisctl.sources.launched.program import Program, add_options, prepare
from hsdisctl.sources.launched.replay import Replay

_FOR_THE_COMMAND = (
    "The shortest failing command reads this. It holds names of methods, and your own compile "
    "commands or directives."
)


class BisectRequest(Struct, frozen=True):
    words: Arguments
    criteria: FailureCriteria
    repeat: int = 1
    jobs: int = 1
    switches: int | None = None
    """How many to offer. By default one is offered, and the other likely ones are named."""
    report: Path | None = None
    """Default: a new temporary folder."""
    constants: bool = False
    """Whether the result may hold the program's arguments, environment and output."""


def bisect(request: BisectRequest, jdk: Jdk, listener: TrialListener) -> BisectResult:
    if jdk.vm == "Zero":
        raise InputError(f"{jdk} is Zero, which has no JIT to blame.", "Name another with --jdk.")
    with jvm_paths.scratch_folder() as work, Replay() as replay:
        program = _prepared(request.words, jdk, work)
        options = program.arguments.options if program.arguments else None
        is_quiet = request.criteria.compares_output
        driver: Driver = OpenJ9(options) if jdk.vm == "OpenJ9" else HotSpot(options, is_quiet)
        runner = Runner(program, driver, request.criteria, replay, work)
        trials = Trials(runner, listener, request.repeat, request.jobs)
        try:
            found = _search(request, driver, runner, trials)
        finally:
            process.kill_all()
        if program.arguments:  # on JDK 8 a source file ran from classes that are about to go
            program = replace(program, arguments=java_arguments(request.words))
        return _Conclusion(request, program, driver, trials, found).result(work)


def _search(request: BisectRequest, driver: Driver, runner: Runner, trials: Trials) -> Findings:
    """A build tool keeps its last result, so that one is made to be of an unchanged run."""
    try:
        found = search(trials, driver, request.switches, request.criteria.compares_output)
    except NotRunError:
        if any(it.result == "passed" and it.setup != UNCHANGED for it in trials.history):
            runner.undo_cached_pass()
        raise
    is_command = not java_arguments(request.words)
    if is_command and found.obstacle != "interrupted" and trials.history[-1].setup != UNCHANGED:
        trials.stage = "Leaving the files as a plain run does"
        with suppress(KeyboardInterrupt):
            trials.sample(UNCHANGED)
    return found


def _prepared(words: Arguments, jdk: Jdk, work: Path) -> Program:
    """Where the user's flags may come after the command line's, ours go in a variable instead."""
    program = prepare(words, jdk, work)
    if program.has_option_file or (program.arguments and os.environ.get("_JAVA_OPTIONS")):
        return replace(program, words=tuple(program.launch([])[0]), arguments=None)
    return program


class _Conclusion(Struct, frozen=True):
    """Turns the findings into flags, commands and files, while the runs' folders still exist."""

    request: BisectRequest
    program: Program
    driver: Driver
    trials: Trials
    found: Findings

    def result(self, work: Path) -> BisectResult:
        trials, found = self.trials, self.found
        interpreted = trials.series(INTERPRETED)
        without_jit = interpreted.last("failed") or interpreted.last("other")
        result = BisectResult(
            self._jdk(),
            self._shown(self.request.words),
            not self.program.arguments,
            found,
            trials.fault,
            trials.series(UNCHANGED),
            tuple(trials.history),
            trials.repeats(UNCHANGED),
            trials.evidence.p_value,
            without_jit.failure if without_jit else None,
            self._last_output(without_jit) if without_jit else (),
            tuple(self._workaround(setup, work) for setup in found.workarounds),
        )
        return self._with_report(result) if found.verdict == "jit" else result

    def _shown(self, words: Sequence[str]) -> Arguments:
        return tuple(words) if self.request.constants else arguments.masked(words)

    def _flags(self, setup: Setup, folder: Path) -> Arguments:
        """On OpenJ9 they repeat the user's own -Xjit options."""
        flags = self.driver.flags(setup, folder)
        if self.request.constants:
            return tuple(flags)
        return tuple(arguments.masked_xjit(flag, str(folder)) for flag in flags)

    def _last_output(self, run: Outcome) -> Arguments:
        lines = last_lines(run.folder / OUTPUT)
        return lines if self.request.constants else last_words(lines)

    def _jdk(self) -> Jdk:
        """A script or a build tool may start another than the one that it was offered."""
        if self.driver.home and not self.program.arguments:
            with suppress(NotAJdkError):
                return identify(self.driver.home)
        return self.program.jdk

    def _workaround(self, setup: Setup, work: Path) -> Workaround:
        flags = self._flags(setup, work)
        runs, chance = len(self.trials.series(setup)), self.trials.chance_of_passing(setup)
        return Workaround(setup, flags, self._variables(flags), runs, chance)

    def _with_report(self, result: BisectResult) -> BisectResult:
        found, driver = self.found, self.driver
        folder = self.request.report or Path(tempfile.mkdtemp(prefix="hsdisctl-bisect-"))
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        command = self._command(found.reproducer, folder) if found.reproducer else None
        files = list(self._report_files(result, folder))
        kept = tuple(file for file in files if self.request.constants or not file.has_values)
        withheld = tuple(file.name for file in files if file not in kept)
        result = replace(
            result, report=folder, report_files=kept, withheld=withheld, command=command
        )
        if not (found.logged and found.compiler):
            return result
        return replace(
            result,
            optimisation=driver.optimisation(found.logged, found.settings),
            asm_command=self._asm_command(result),
            code=tuple(driver.code(found.logged, found.compiler, found.methods)),
        )

    def _report_files(self, result: BisectResult, folder: Path) -> Iterator[ReportFile]:
        failed = next(it.outcome for it in result.unchanged.trials if it.result == "failed")
        about = "The end of what the program printed when it failed."
        yield ReportFile(OUTPUT, (failed.folder / OUTPUT).read_bytes(), about)
        if self.request.criteria.compares_output:
            expected = self.trials.history[0].outcome.folder / OUTPUT
            about = "The end of what the program printed with -Xint."
            yield ReportFile("expected.txt", expected.read_bytes(), about)
        yield from self.driver.report_files(failed, self.found.logged)
        for file in folder.iterdir():
            yield ReportFile(file.name, file.read_bytes(), _FOR_THE_COMMAND, has_values=False)

    def _variables(self, flags: Sequence[str]) -> dict[str, str]:
        """What gives the flags to a command. Empty if they can go among java's arguments."""
        if self.program.arguments:
            return {}
        name = "_JAVA_OPTIONS"
        own = os.environ.get(name, "")
        variables = {name: f"${name}" if own and not self.request.constants else own}
        add_options(variables, name, flags)
        return variables

    def _command(self, setup: Setup, folder: Path) -> Invocation:
        flags = self._flags(setup, folder)
        if variables := self._variables(flags):
            return Invocation(self._shown(self.program.words), variables)
        program = with_own_options(self.program, self.driver, setup)
        words, end = self._shown(program.launch([])[0]), 1 + len(program.options)
        return Invocation((*words[:end], *flags, *words[end:]), {})

    def _asm_command(self, result: BisectResult) -> Arguments:
        found = self.found
        words = ["hsdisctl", "asm", *map(str, found.methods), "--jdk", str(result.jdk.home)]
        if found.compiler and not found.compiler.is_optimizing:
            words.append("--all")
        by_switch = (it for it in result.workarounds if it.setup.switches and not it.setup.scope)
        if switch := next(by_switch, None):
            words += (f"--vs-flag={flag}" for flag in switch.flags)
        own = self.request.words
        return (*words, "--", *(own if self.request.constants else arguments.repeated(own)))
