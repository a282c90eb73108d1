"""From a request to a result: run the program, pick its compilations, and analyse them."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from hsdisctl.analysis.verdict import analyse
from hsdisctl.asm import flags, notes, openj9, plugins
from hsdisctl.asm.absence import Inquiry
from hsdisctl.asm.analysis import Compilation
from hsdisctl.asm.capture import Capture, Relay, capture
from hsdisctl.asm.jitlog import JitLog
from hsdisctl.asm.pick import Picked, compilations_of, pick
from hsdisctl.asm.request import Request
from hsdisctl.asm.result import Found, Result
from hsdisctl.errors import HsdisctlError
from hsdisctl.java.names import Pattern, is_in_jdk
from hsdisctl.java.sources import Sources
from hsdisctl.jdk.model import Jdk
from hsdisctl.listing import Block
from hsdisctl.progress import SILENT, Progress
from hsdisctl.recording.model import Jvm


class ProgramFailedError(HsdisctlError):
    def __init__(self, run: Capture, vm_messages: Sequence[str], next_step: str) -> None:
        super().__init__(
            f"The program failed, with exit status {run.ended.status}, before there was code.",
            next_step,
            tuple(line for line in vm_messages if line not in run.last_output),
        )
        self.last_output = run.last_output
        """What the program said last, which was relayed already."""


def run(request: Request, jdk: Jdk, relay: Relay, progress: Progress = SILENT) -> Result:
    with tempfile.TemporaryDirectory(prefix="hsdisctl-", ignore_cleanup_errors=True) as folder:
        captured = capture(request, jdk, Path(folder), progress, relay)
        logs: list[JitLog] = []
        if jdk.vm == "OpenJ9":
            compilations, absences = openj9.from_traces(request, captured)
            if not compilations:
                _require_a_good_run(request, captured, logs)
        else:
            logs = sorted(map(JitLog, captured.logs), key=lambda log: log.started)
            compilations, absences = _from_logs(request, captured, logs)
    given = [*filter(None, [captured.source_file]), *request.source_path]
    sources = Sources(given, [entry for log in logs for entry in log.class_path], jdk.home)
    return Result(
        jdk, captured.flags, captured.ended, tuple(compilations), tuple(absences), sources
    )


def _from_logs(request: Request, run: Capture, logs: Sequence[JitLog]) -> Found:
    if run.ended.status != 0:
        for log in logs:
            log.collect_threads()
    inquiry = Inquiry(request, run, logs)
    picked: dict[Picked, None] = {}
    missing: list[tuple[Pattern, bool]] = []
    for pattern in request.patterns:
        candidates = compilations_of(pattern, logs)
        is_jdks = any(is_in_jdk(each.compiled.method.holder) for each in candidates)
        own_only = is_jdks and not is_in_jdk(pattern.holder) and inquiry.means_own_method(pattern)
        if not own_only and (found := pick(candidates, request)):
            picked |= dict.fromkeys(found)
        else:
            missing.append((pattern, own_only))
    if not picked:
        _require_a_good_run(request, run, logs)
    absences = [inquiry.why(*each) for each in missing]
    return list(_compilations(request, run, list(picked))), absences


def _require_a_good_run(request: Request, run: Capture, logs: Sequence[JitLog]) -> None:
    """A program that failed early explains a lack of code better than the method does."""
    if run.ended.status != 0 and not run.ended.stopped_by:
        messages = [line for log in logs for line in log.messages()]
        if messages or not _got_to_work(request, run, logs):
            raise ProgramFailedError(run, messages, _after_failure(request, run))
    if not run.logs and run.jdk.vm == "HotSpot":
        raise HsdisctlError(
            "The command started no JVM that took hsdisctl's options.",
            "They travel in JAVA_TOOL_OPTIONS, which a running daemon or a container does not "
            "get. For Gradle, give --no-daemon; or run java itself.",
        )


def _got_to_work(request: Request, run: Capture, logs: Sequence[JitLog]) -> bool:
    """Whether any of the program's own methods was compiled. A build tool's prove nothing."""
    holders = {each.method.holder for log in logs for each in log.compilations}
    own = [holder for holder in holders if not is_in_jdk(holder)]
    if run.arguments:
        return bool(own)
    return any(pattern.matches_class(holder) for pattern in request.patterns for holder in own)


def _after_failure(request: Request, run: Capture) -> str:
    first = request.words[0]
    if any(line.endswith(f"main class {first}") for line in run.last_output):
        return (
            f"No command {first} is on PATH, so it was taken for a main class. "
            "Check its spelling, or give the class path with -cp."
        )
    return "Correct what it reported, then run this again."


def _require_our_commands(run: Capture, log: JitLog) -> None:
    ours, used = run.folder / flags.COMMAND_FILE, log.flag("CompileCommandFile") or ""
    if ours.exists() and not str(ours).startswith(used):  # `used` ends at its first space
        raise HsdisctlError(
            f"The command's own -XX:CompileCommandFile={used} replaced hsdisctl's, "
            "so the JVM printed no code.",
            "Name fewer methods, which need no file; or run java itself.",
        )


def _compilations(
    request: Request, run: Capture, picked: Sequence[Picked]
) -> Iterator[Compilation]:
    blocks: dict[JitLog, dict[int, Block]] = {}
    for log in {each.log for each in picked}:
        _require_our_commands(run, log)
        ids = {each.compiled.id for each in picked if each.log is log}
        blocks[log] = log.blocks(
            ids, log.cpu or run.jdk.target.cpu, request.syntax, request.constants
        )
    for each in picked:
        log, compiled = each.log, each.compiled
        block = plugins.checked(blocks[log].get(compiled.id), compiled.method, run)
        origin = structs.replace(block.origin, compiler=compiled.compiler)
        jvm = Jvm(log.release, flags={"MaxVectorSize": log.flag("MaxVectorSize") or ""})
        compilation = Compilation(
            compiled.method,
            compiled.compiler,
            compiled.tier,
            log.release,
            analyse(structs.replace(block, origin=origin), jvm),
            opto=log.opto(compiled.id) if request.opto else None,
        )
        said = (*notes.on_origin(request, run, each), *notes.on_code(request, compilation))
        yield replace(compilation, notes=said)
