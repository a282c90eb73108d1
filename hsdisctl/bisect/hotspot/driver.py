"""Runs setups on HotSpot, which first has to say which compilers and switches it has."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from hsdisctl.bisect.driver import Driver, JvmRecord, ReportFile
from hsdisctl.bisect.hotspot import crashes, flags, graal, switches
from hsdisctl.bisect.hotspot.logs import LOG_COMPILATION, Logs, logging_flags, record_flags
from hsdisctl.bisect.hotspot.switches import Flag
from hsdisctl.bisect.model import Failure, Inlining, Methods, Outcome, Setup, Switches
from hsdisctl.errors import InputError
from hsdisctl.listing import CodeBlob
from hsdisctl.model.compilers import C1, C2, JVMCI, Compiler
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import is_in_jdk

_JDK_8_VARIABLE = 1000
"""Bytes. JDK 8 silently ignores a variable of options that is over 1024."""


class HotSpot(Driver):
    top_compiler = C2
    lower_compiler: Compiler | None = C1

    def __init__(self, options: Sequence[str] | None, is_quiet: bool = False) -> None:
        """`options` are the user's own, or None if some other command starts the JVMs.

        `is_quiet` keeps what the VM prints, which changes with our flags, out of the output.
        """
        self.has_own_tuning = any(map(flags.is_tuning, options or ()))
        self._trial_flags = [*flags.NO_VM_OUTPUT] if is_quiet else []
        self._logs: dict[Path, Logs] = {}
        self._flags: dict[str, Flag] = {}
        self._user = flags.UserOptions()
        self._is_mixed = self._has_xlog = False
        self._graal_release = 0
        """The JDK's feature release, once a run has shown that Graal is its compiler."""

    def learn(self, logged: Outcome) -> None:
        """Of several programs, the one that was started last is most likely the user's."""
        if self._flags:
            return
        logs = self._logs[logged.folder]
        heads = [head for head in logs.heads() if head.flags()]
        if not (programs := [head for head in heads if head.program]):
            raise InputError(
                "The program's JVM did not list its flags when it was asked to.",
                "Check that the command passes all of _JAVA_OPTIONS on to it.",
            )
        self._flags, self.home = programs[-1].flags(), programs[-1].home
        jvms = [head.flags() for head in heads]
        self._is_mixed = any(jvm.keys() != self._flags.keys() for jvm in jvms)
        # This flag changes a crash's exit status, so it is for faults known by their crash report.
        is_reported = logged.failure and logged.failure.is_crash
        if is_reported and all("CreateCoredumpOnCrash" in jvm for jvm in jvms):
            self._trial_flags.append("-XX:-CreateCoredumpOnCrash")
        # Directives and -Xlog both came with JDK 9.
        self._has_xlog = has_directives = all("CompilerDirectivesFile" in jvm for jvm in jvms)
        if not has_directives:
            self.variable_limit = _JDK_8_VARIABLE
        self._find_compilers()
        has_graal = self._is_on("UseJVMCICompiler")
        self.limits_one_compiler = has_directives and not has_graal
        self._user = flags.UserOptions(
            self._is_on("TieredCompilation"),
            takes_directives=self.limits_one_compiler,
            own_directives=_text_of(self._flags, "CompilerDirectivesFile"),
            own_commands=_text_of(self._flags, "CompileCommandFile"),
            compiled=_seen_by_graal(logs) if has_graal else logs.compiled(None),
            limits_by_excluding=has_graal,
            inlined=cache(logs.inlined),
        )

    def _find_compilers(self) -> None:
        is_tiered = self._is_on("TieredCompilation")
        stops_early = is_tiered and int(self._flags["TieredStopAtLevel"].value) < 4
        if stops_early or not any(C2.title in flag.kinds for flag in self._flags.values()):
            self.top_compiler, self.lower_compiler = C1, None
        elif self._is_on("UseJVMCICompiler"):
            self.top_compiler = JVMCI
        if not self._is_on("UseCompiler"):
            self.lower_compiler = None

    def own_options(self, setup: Setup, options: Sequence[str]) -> list[str]:
        return flags.own_options(setup, options)

    def flags(self, setup: Setup, folder: Path, with_log: bool = False) -> list[str]:
        chosen = flags.for_setup(setup, self._user, folder)
        if self._is_mixed and setup.switches:
            chosen.insert(0, "-XX:+IgnoreUnrecognizedVMOptions")
        if with_log:
            chosen += logging_flags(setup.only or (), self._has_xlog)
            chosen += graal.logging_flags(self._graal_release, folder)
        return chosen

    def trial_flags(self, setup: Setup, folder: Path) -> list[str]:
        is_first = not self._logs  # only that run is sure to find no files from an earlier one
        counts_compilations = is_first or setup.tiers == "none" or self._needs_graal_to_work(setup)
        logged = [LOG_COMPILATION] if counts_compilations else []
        return [*record_flags(folder), *logged, *crashes.kept_in(folder), *self._trial_flags]

    def collect(self, folder: Path) -> None:
        self._logs[folder] = Logs(folder)

    def records(self, folder: Path, flags: Sequence[str]) -> list[JvmRecord]:
        heads = self._logs[folder].heads()
        for head in heads:
            if head.program and graal.ENABLED.search(head.arguments):
                self._graal_release = head.release
        return [head.record(flags) for head in heads]

    def vm_output(self, folder: Path) -> str:
        return self._logs[folder].vm_output()

    def false_pass(self, setup: Setup, folder: Path) -> Failure | None:
        if self._needs_graal_to_work(setup) and not self._logs[folder].has_code_by(JVMCI):
            return Failure("refused", "idle", "ends before Graal has compiled anything")
        return None

    def _needs_graal_to_work(self, setup: Setup) -> bool:
        """Graal takes seconds to start, so a switch may seem to help by keeping it from that."""
        return bool(setup.switches) and self._is_on("UseJVMCICompiler")

    def crash(self, folder: Path, output: str) -> tuple[Failure, Methods] | None:
        return crashes.read(folder, output)

    def stabilisers(self, flaky: bool) -> Sequence[str]:
        """Code that is compiled in the background arrives at another moment in each run."""
        # With -Xbatch, an eager Graal waits for its own compilations, and takes minutes to start.
        can_wait = self._is_on("BackgroundCompilation") and not self._is_on("EagerJVMCI")
        return ["-Xbatch"] if flaky and can_wait else []

    def compiled(self, logged: Outcome, compiler: Compiler) -> Methods:
        return self._logs[logged.folder].compiled(compiler)

    def got_as_far(self, first: Outcome, logged: Outcome) -> bool:
        """It must have warmed up all that was hot then, and half of the program's warm methods."""
        if first.folder != next(iter(self._logs)):
            return False
        before, reached = self._logs[first.folder], set(self._logs[logged.folder].compiled(None))
        own = {method for method in before.compiled(None) if not is_in_jdk(method.holder)}
        return reached.issuperset(before.compiled(C2)) and 2 * len(own & reached) >= len(own)

    def inlining(self, logged: Outcome, compiler: Compiler, methods: Methods) -> Inlining:
        return self._logs[logged.folder].inlining(compiler, methods)

    def switches(
        self, compiler: Compiler, fault: Failure, inlining: Inlining
    ) -> Sequence[Switches]:
        is_graal = compiler.is_optimizing and self._is_on("UseJVMCICompiler")
        of_graal = switches.of_graal(self._graal_release) if is_graal else []
        extra = [*of_graal, *inlining.intrinsics]
        return switches.ordered(self._flags, compiler, extra, fault.is_crash)

    def handler_check(self) -> Setup | None:
        explicit = switches.turning_off("ImplicitNullChecks", self._flags)
        return Setup(stabilisers=("-Xcheck:jni",), switches=(explicit,) if explicit else ())

    def has_foreign_handler(self, checked: Outcome) -> bool:
        return "Warning: SIGSEGV handler" in self.vm_output(checked.folder)

    def report_files(self, failed: Outcome, logged: Outcome | None) -> Iterator[ReportFile]:
        return crashes.report_files(failed.folder)

    def code(self, logged: Outcome, compiler: Compiler, methods: Methods) -> Iterator[CodeBlob]:
        return self._logs[logged.folder].code(compiler, methods)

    def _is_on(self, name: str) -> bool:
        return name in self._flags and self._flags[name].value == "true"


def _seen_by_graal(logs: Logs) -> Methods:
    """Its log omits Object's constructor, without which no new object can be optimised away."""
    callees = (callee for callees in logs.inlined(JVMCI).values() for callee in callees)
    methods = {*logs.compiled(JVMCI), *callees} - {Method("java.lang.Object", "<init>")}
    return tuple(sorted(methods, key=str))


def _text_of(jvm: Mapping[str, Flag], name: str) -> str:
    """Of the file that this flag names."""
    with suppress(KeyError, OSError):
        return Path(jvm[name].value).read_text("utf-8", "replace")
    return ""
