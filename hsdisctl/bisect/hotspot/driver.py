"""Runs setups on HotSpot, which first has to say which compilers and switches it has."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from hsdisctl.bisect.driver import ReportFile, no_log
from hsdisctl.bisect.hotspot import crashes, flags, switches
from hsdisctl.bisect.hotspot.logs import Logs, logging_flags
from hsdisctl.bisect.hotspot.switches import Flag
from hsdisctl.bisect.model import Failure, Inlining, Methods, Outcome, Setup, Switches, Tunable
from hsdisctl.listing import CodeBlob
from hsdisctl.model.compilers import C1, C2, JVMCI, Compiler

_JDK_8_VARIABLE = 1000
"""Bytes. JDK 8 silently ignores a variable of options that is over 1024."""


class HotSpot:
    variable_limit = sys.maxsize
    home: Path | None = None
    top_compiler = C2
    lower_compiler: Compiler | None = C1
    tunables: Sequence[Tunable] = ()

    def __init__(self, options: Sequence[str] | None) -> None:
        """`options` are the user's own, or None if some other command starts the JVMs."""
        self.has_own_tuning = any(map(flags.is_tuning, options or ()))
        self._logs: dict[Path, Logs] = {}
        self._flags: dict[str, Flag] = {}
        self._user = flags.UserOptions()
        self._is_mixed = False
        self._no_core: list[str] = []

    def learn(self, logged: Outcome) -> None:
        """Of several JVMs, the one that was started last is most likely to run the program."""
        if self._flags:
            return
        logs = self._logs[logged.folder]
        jvms = logs.flags()
        if not jvms:
            raise no_log()
        self._flags, self.home = jvms[-1], logs.home()
        self._is_mixed = any(jvm.keys() != self._flags.keys() for jvm in jvms)
        # This flag changes a crash's exit status, so it is for faults known by their crash report.
        is_reported = logged.failure and "crash" in logged.failure.kind
        if is_reported and all("CreateCoredumpOnCrash" in jvm for jvm in jvms):
            self._no_core = ["-XX:-CreateCoredumpOnCrash"]
        is_tiered = self._is_on("TieredCompilation")
        stops_early = is_tiered and int(self._flags["TieredStopAtLevel"].value) < 4
        if stops_early or not any(C2.title in flag.kinds for flag in self._flags.values()):
            self.top_compiler, self.lower_compiler = C1, None
        elif self._is_on("UseJVMCICompiler"):
            self.top_compiler = JVMCI
        if not self._is_on("UseCompiler"):
            self.lower_compiler = None
        has_directives = all("CompilerDirectivesFile" in jvm for jvm in jvms)
        self._user = flags.UserOptions(
            is_tiered,
            takes_directives=has_directives and not self._is_on("UseJVMCICompiler"),
            own_directives=_text_of(self._flags, "CompilerDirectivesFile"),
            own_commands=_text_of(self._flags, "CompileCommandFile"),
            compiled=logs.compiled(None),
            inlined=cache(logs.inlined),
        )
        if not has_directives:
            self.variable_limit = _JDK_8_VARIABLE

    def own_options(self, setup: Setup, options: Sequence[str]) -> list[str]:
        return flags.own_options(setup, options)

    def flags(self, setup: Setup, folder: Path, with_log: bool = False) -> list[str]:
        chosen = flags.for_setup(setup, self._user, folder)
        if self._is_mixed and setup.switches:
            chosen.insert(0, "-XX:+IgnoreUnrecognizedVMOptions")
        return [*chosen, *logging_flags(folder, setup.only or ())] if with_log else chosen

    def crash_file_flags(self, folder: Path) -> list[str]:
        return [*crashes.kept_in(folder), *self._no_core]

    def collect(self, folder: Path) -> None:
        self._logs[folder] = Logs(folder)

    def crash(self, folder: Path, output: str) -> tuple[Failure, Methods] | None:
        return crashes.read(folder, output)

    def stabilisers(self, flaky: bool) -> Sequence[str]:
        """Code that is compiled in the background arrives at another moment in each run."""
        return ["-Xbatch"] if flaky and self._is_on("BackgroundCompilation") else []

    def compiled(self, logged: Outcome, compiler: Compiler) -> Methods:
        return self._logs[logged.folder].compiled(compiler)

    def inlining(self, logged: Outcome, compiler: Compiler, methods: Methods) -> Inlining:
        return self._logs[logged.folder].inlining(compiler, methods)

    def switches(
        self, compiler: Compiler, fault: Failure, inlining: Inlining
    ) -> Sequence[Switches]:
        return switches.ordered(self._flags, compiler, inlining.intrinsics, "crash" in fault.kind)

    def optimisation(self, logged: Outcome, settings: Sequence[str]) -> str | None:
        return None

    def report_files(self, failed: Outcome, logged: Outcome | None) -> Iterator[ReportFile]:
        return crashes.report_files(failed.folder)

    def code(self, logged: Outcome, compiler: Compiler, methods: Methods) -> Iterator[CodeBlob]:
        return self._logs[logged.folder].code(compiler, methods)

    def _is_on(self, name: str) -> bool:
        return name in self._flags and self._flags[name].value == "true"


def _text_of(jvm: Mapping[str, Flag], name: str) -> str:
    """Of the file that this flag names."""
    with suppress(KeyError, OSError):
        return Path(jvm[name].value).read_text("utf-8", "replace")
    return ""
