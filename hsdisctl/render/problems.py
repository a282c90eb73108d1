"""The JIT's problems in a whole log, as lines and as JSON."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from hsdisctl import process
from hsdisctl.analysis.decisions.problems import HUGE_METHOD, Problem, find_problems
from hsdisctl.explain import problems as wording
from hsdisctl.explain.wording import counted
from hsdisctl.model.compilers import TOP_TIER
from hsdisctl.model.java.classes import ClassPath
from hsdisctl.model.java.classfile import Declared
from hsdisctl.model.java.names import is_in_jdk, java_name, stable
from hsdisctl.model.recording import Recording
from hsdisctl.render.text import Line, Style, paragraph

MOST_SHOWN = 10
_MOST_HINTS = 3


class ProblemReport(Struct, frozen=True, dict=True):
    recording: Recording
    log: Path | None
    """The file that it was read from."""
    number: int | None = None
    """Which JVM of several in that file it is about, from 1."""

    def lines(self) -> Iterator[Line]:
        if not (self._problems or self.recording.compilations):
            return
        if self.number:
            release = self.recording.jvm.release or "unknown"
            yield from [[]] * (self.number > 1)
            yield [(f"JVM {self.number}, of JDK {release}", "bold")]
        yield self._verdict()
        for note in self.notes():
            yield [("note: ", "warning"), note]
        yield from self._listed(self._faults, MOST_SHOWN)
        if hints := [each for each in self._problems if each.is_hint]:
            yield []
            yield from paragraph(_ABOUT_HINTS.format(counted(len(hints), "hint")), "")
            yield from self._listed(hints, _MOST_HINTS)
        if self._problems:
            yield []
            yield ["To see what costs time: ", ("hsdisctl profile -- JAVA_ARGS", "command")]

    def _verdict(self) -> Line:
        total = counted(len(self.recording.compilations), "compilation")
        if self._faults:
            own = sum(each.is_own for each in self._faults)
            found = counted(len(self._faults), "JIT problem")
            return [(found, "bold"), f" in {total}, {own:,} of them outside the JDK's own code"]
        if any(self._blind_spots()):
            return [f"Whether the JIT had a problem is unknown. The log has {total}."]
        return [f"No JIT problem shows in {total}."]

    def _listed(self, problems: Sequence[Problem], most: int) -> Iterator[Line]:
        for number, problem in enumerate(problems[:most], 1):
            calls = f"  {problem.calls:,} calls in the warm-up" if problem.calls else ""
            style: Style = "bold" if problem.is_hint else "warning"
            yield []
            yield [(f"{number:2}. {problem.kind}", style), (calls, "dim")]
            yield ["    ", wording.message(problem, self.recording.jvm.flags)]
            if fix := wording.fix_for(problem):
                yield ["    ", fix]
            if command := self._command(problem):
                yield ["    ", (command, "command")]
        if len(problems) > most:
            yield []
            yield [(f"--json has the other {len(problems) - most:,}.", "dim")]

    def notes(self) -> Iterator[str]:
        """Why there may be more problems than the log shows."""
        yield from self._blind_spots()
        if not self._faults and not self._huge_methods:
            yield _NO_TRACE

    def _blind_spots(self) -> Iterator[str]:
        recording, coverage = self.recording, self.recording.coverage
        if not coverage.is_whole:
            yield "The log is cut off, so this covers only its first part."
        if coverage.decisions == "logged" and not coverage.has_every_compilation:
            yield "The log lacks its top or some compilations. Give the file as the JVM wrote it."
        unlogged = [each.jit for each in recording.compilations if not each.jit.logs_decisions]
        if coverage.decisions == "logged" and unlogged:
            count = counted(len(unlogged), "compilation")
            yield f"{unlogged[0].title} logs no decisions, so its {count} went unjudged."
        if recording.unread_tasks:
            methods = counted(recording.unread_tasks, "method")
            yield f"C2's decisions on {methods} are missing or damaged, and were not judged."
        if recording.compilations and all(x.tier != TOP_TIER for x in recording.compilations):
            top = recording.top_compiler.title
            yield f"{top} compiled nothing in this run, and only its calls are judged."
        if coverage.decisions == "printed":
            yield _NO_PROFILE
        if self._faults:
            return
        for each in self._huge_methods:
            yield (
                f"{each.method} is too large to be compiled: it has {len(each.code):,} bytes of "
                f"bytecode, and the limit is {HUGE_METHOD:,}. `hsdisctl profile` shows its cost."
            )
        if recording.compilations and all(
            is_in_jdk(x.method.holder) for x in recording.compilations
        ):
            yield "None of the program's own methods was compiled."

    def as_json(self) -> list[dict[str, object]]:
        return [
            {
                "id": each.kind,
                "method": each.method and str(each.method),
                "compiled_method": each.compiled and str(each.compiled),
                "callee": str(each.missed[0].call.callee) if each.missed else None,
                "reason": each.reason or None,
                "calls": each.calls or None,
                "hint": each.is_hint,
                "own_code": each.is_own,
                "message": wording.message(each, self.recording.jvm.flags),
                "next_step": wording.fix_for(each),
                "command": self._command(each),
            }
            for each in self._problems
        ]

    @cached_property
    def _problems(self) -> list[Problem]:
        return find_problems(self.recording)

    @cached_property
    def _faults(self) -> list[Problem]:
        return [each for each in self._problems if not each.is_hint]

    @cached_property
    def _huge_methods(self) -> list[Declared]:
        """Those in the classes that are seen to have run, as far as their files are at hand."""
        jvm = self.recording.jvm
        if jvm.flags.get("DontCompileHugeMethods") == "false":
            return []
        classes = ClassPath(jvm.class_path)
        main = [entry.manifest.get("Main-Class", "") for entry in classes.entries[:1]]
        compiled = (each.method.holder for each in self.recording.compilations)
        holders = dict.fromkeys([jvm.command.partition(" ")[0], *main, *compiled])
        own = (each for each in holders if each and not is_in_jdk(each))
        files = filter(None, (classes.find_unchanged(each, jvm.started) for each in own))
        methods = (each for file in files for each in file.methods)
        return [x for x in methods if len(x.code) > HUGE_METHOD and x.method.name != "<clinit>"]

    def _command(self, problem: Problem) -> str | None:
        is_unplaced = problem.kind == "megamorphic-call" and not problem.missed[0].site
        if is_unplaced or not (method := problem.compiled or problem.method):
            return None
        is_readable = self.log and self.recording.coverage.decisions == "logged"
        source = ["--log", str(self.log)] if is_readable else ["--", "JAVA_ARGS"]
        return process.quote(["hsdisctl", "asm", java_name(stable(method)), "--why", *source])


def reports_on(recordings: Sequence[Recording], log: Path | None) -> list[ProblemReport]:
    """One for each that tells of the JIT's decisions."""
    telling = [each for each in recordings if each.coverage.decisions != "none"]
    numbered = enumerate(telling, 1)
    return [ProblemReport(x, log, number if len(telling) > 1 else None) for number, x in numbered]


_ABOUT_HINTS = (
    "The log has {}, such as a call that was not inlined. Healthy programs have many, and a log "
    "has no times to tell whether one matters."
)
_NO_TRACE = (
    f"A method with over {HUGE_METHOD:,} bytes of bytecode is never compiled, and may leave no "
    "trace in a log. `hsdisctl profile` shows how much time is spent in the interpreter."
)
_NO_PROFILE = (
    "Console output does not say how hot a call is. For a ranked report, run with "
    "-XX:+UnlockDiagnosticVMOptions -XX:+LogCompilation."
)
