"""The JIT's problems in a whole log, as lines and as JSON."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from hsdisctl import process
from hsdisctl.analysis.decisions.problems import Problem, find_problems
from hsdisctl.explain import problems as wording
from hsdisctl.model.compilers import TOP_TIER
from hsdisctl.model.java.names import java_name, stable
from hsdisctl.model.recording import Recording
from hsdisctl.render.text import Line

MOST_SHOWN = 10


class ProblemReport(Struct, frozen=True, dict=True):
    recording: Recording
    log: Path | None
    """The file that it was read from."""

    def lines(self) -> Iterator[Line]:
        problems, recording = self._problems, self.recording
        total = wording.counted(len(recording.compilations), "compilation")
        if problems:
            own = sum(each.is_own for each in problems)
            found = wording.counted(len(problems), "JIT problem")
            yield [(found, "bold"), f" in {total}, {own:,} of them outside the JDK's own code"]
        elif recording.compilations:
            yield [f"No JIT problem shows in {total}."]
        else:
            return
        for note in self.notes():
            yield [("note: ", "warning"), note]
        for number, problem in enumerate(problems[:MOST_SHOWN], 1):
            calls = f"  {problem.calls:,} calls in the profile" if problem.calls else ""
            yield []
            yield [(f"{number:2}. {problem.kind}", "warning"), (calls, "dim")]
            yield ["    ", wording.message(problem, recording.jvm.flags)]
            if fix := wording.fix_for(problem):
                yield ["    ", fix]
            if command := self._command(problem):
                yield ["    ", (command, "command")]
        if len(problems) > MOST_SHOWN:
            yield []
            yield [(f"--json has the other {len(problems) - MOST_SHOWN:,}.", "dim")]

    def notes(self) -> Iterator[str]:
        """Why there may be more problems than the log shows."""
        recording = self.recording
        if not recording.coverage.is_whole:
            yield "The log is cut off, so this covers only its first part."
        if recording.unread_tasks:
            methods = wording.counted(recording.unread_tasks, "method")
            yield f"C2's decisions on {methods} are missing or damaged, and were not judged."
        if recording.compilations and all(x.tier != TOP_TIER for x in recording.compilations):
            yield "C2 compiled nothing in this run, and only its calls are judged."
        if recording.coverage.decisions == "printed":
            yield _NO_PROFILE

    def as_json(self) -> list[dict[str, object]]:
        return [
            {
                "id": each.kind,
                "method": each.method and str(each.method),
                "compiled_method": each.compiled and str(each.compiled),
                "callee": str(each.missed[0].call.callee) if each.missed else None,
                "reason": each.reason or None,
                "calls": each.calls or None,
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

    def _command(self, problem: Problem) -> str | None:
        is_unplaced = problem.kind == "megamorphic-call" and not problem.missed[0].site
        if is_unplaced or not (method := problem.compiled or problem.method):
            return None
        is_readable = self.log and self.recording.coverage.decisions == "logged"
        source = ["--log", str(self.log)] if is_readable else ["--", "JAVA_ARGS"]
        return process.quote(["hsdisctl", "asm", java_name(stable(method)), "--why", *source])


_NO_PROFILE = (
    "Console output does not say how hot a call is. For a ranked report, run with "
    "-XX:+UnlockDiagnosticVMOptions -XX:+LogCompilation."
)
