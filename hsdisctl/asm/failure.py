"""A run that went wrong explains a lack of code better than the method does."""

import re
from collections.abc import Sequence

from hsdisctl.errors import HsdisctlError
from hsdisctl.model.java.names import Pattern, is_in_jdk
from hsdisctl.privacy.output import last_words, stop_message
from hsdisctl.sources.launched import flags, jmh
from hsdisctl.sources.launched.run import Run


class ProgramFailedError(HsdisctlError):
    def __init__(self, run: Run, vm_messages: Sequence[str]) -> None:
        super().__init__(
            f"The program failed, with exit status {run.ended.status}, before there was code.",
            _next_step(run),
            _besides(run.last_output, vm_messages),
        )
        self._last_output, self._vm_messages = run.last_output, vm_messages

    def details_with_output(self, constants: bool) -> tuple[str, ...]:
        """For a reader who did not see the program's output as it was relayed."""
        said = self._last_output if constants else last_words(self._last_output)
        return (*said, *_besides(said, self._vm_messages))


def _besides(said: Sequence[str], vm_messages: Sequence[str]) -> tuple[str, ...]:
    unsaid = "\n".join(line for line in vm_messages if line not in said)
    return tuple(stop_message(unsaid).splitlines())


def require_room(run: Run) -> None:
    if run.disk_was_full:
        raise HsdisctlError(
            f"The disk that holds {run.folder.parent} ran full, so the JVM's log lacks the code.",
            "Free some space there, or set TMPDIR (TEMP on Windows) to a folder that has room.",
        )


def require_a_good_run(run: Run, patterns: Sequence[Pattern]) -> None:
    if run.ended.status != 0 and not run.ended.stopped_by:
        messages = [line for each in run.recordings for line in each.messages()]
        if messages or not _program_ran(run, patterns):
            raise ProgramFailedError(run, messages)
    if not run.recordings and run.ended.stopped_by:
        raise HsdisctlError(
            f"The program was stopped by the {run.ended.stopped_by} before a JVM had started.",
            "Give it more time.",
        )
    if not run.recordings:
        raise HsdisctlError(
            "The command started no JVM that took hsdisctl's options.",
            "They travel in JAVA_TOOL_OPTIONS, which a running daemon or a container does not "
            "get. Run java itself, or read a JVM that runs already with --pid.",
        )


def require_our_commands(run: Run, used_file: str | None) -> None:
    ours = run.folder / flags.COMMAND_FILE
    if used_file and ours.exists() and not str(ours).startswith(used_file):  # it ends at a space
        raise HsdisctlError(
            f"The command's own -XX:CompileCommandFile={used_file} replaced hsdisctl's, "
            "so the JVM printed no code.",
            "Name fewer methods, which need no file; or run java itself.",
        )


def _program_ran(run: Run, patterns: Sequence[Pattern]) -> bool:
    """Whether any method of the program itself, and not of a build tool, was compiled."""
    holders = {each.method.holder for log in run.recordings for each in log.compilations}
    own = [holder for holder in holders if not is_in_jdk(holder)]
    if run.program.arguments and not jmh.is_benchmark(run.program):
        return bool(own)
    return any(pattern.matches_class(holder) for pattern in patterns for holder in own)


def _next_step(run: Run) -> str:
    first = run.program.words[0]
    if any(re.search(rf"main class {re.escape(first)}$", line) for line in run.last_output):
        return (
            f"No command {first} is on PATH, so it was taken for a main class. "
            "Check its spelling, or give the class path with -cp."
        )
    return "Correct what it reported, then run this again."
