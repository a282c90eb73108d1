"""From a request to a result: run the program, pick its compilations, and analyse them."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hsdisctl.asm import plugins
from hsdisctl.asm.analysis import Compilation, Structure, analyse
from hsdisctl.asm.capture import Capture, Relay, capture
from hsdisctl.asm.jitlog import JitLog
from hsdisctl.asm.names import Pattern, is_in_jdk
from hsdisctl.asm.pick import Picked, compilations_of, pick
from hsdisctl.asm.request import Request
from hsdisctl.asm.result import Absence, Result
from hsdisctl.asm.sources import Sources
from hsdisctl.errors import HsdisctlError
from hsdisctl.jdk.manifest import parse_version
from hsdisctl.jdk.model import Jdk
from hsdisctl.listing import Block, read_blocks
from hsdisctl.progress import SILENT, Progress

if TYPE_CHECKING:
    from hsdisctl.asm.absence import Inquiry

Found = tuple[list[Compilation], list[Absence]]


class ProgramFailedError(HsdisctlError):
    def __init__(self, run: Capture, vm_messages: Sequence[str]) -> None:
        super().__init__(
            f"The program failed, with exit status {run.ended.status}, before there was code.",
            "Correct what it reported, then run this again.",
            tuple(line for line in vm_messages if line not in run.last_output),
        )
        self.last_output = run.last_output
        """What the program said last, which was relayed already."""


def run(request: Request, jdk: Jdk, relay: Relay, progress: Progress = SILENT) -> Result:
    with tempfile.TemporaryDirectory(prefix="hsdisctl-", ignore_cleanup_errors=True) as folder:
        captured = capture(request, jdk, Path(folder), progress, relay)
        if jdk.vm == "OpenJ9":
            logs, (compilations, absences) = [], _from_traces(request, captured)
        else:
            logs = sorted(map(JitLog, captured.logs), key=lambda log: log.started)
            for log in logs if captured.ended.status else ():
                log.collect_threads()
            compilations, absences = _from_logs(request, captured, logs)
    given = [*filter(None, [captured.source_file]), *request.source_path]
    sources = Sources(given, [entry for log in logs for entry in log.class_path], jdk.home)
    return Result(
        jdk, captured.flags, captured.ended, tuple(compilations), tuple(absences), sources
    )


def _from_logs(request: Request, run: Capture, logs: Sequence[JitLog]) -> Found:
    inquiry: Inquiry | None = None
    picked: list[Picked] = []
    missing: list[tuple[Pattern, bool]] = []
    for pattern in request.patterns:
        candidates = compilations_of(pattern, logs)
        found = pick(candidates, request)
        is_jdks = any(is_in_jdk(each.compiled.method.holder) for each in candidates)
        if not found or (is_jdks and not is_in_jdk(pattern.holder)):
            inquiry = inquiry or _inquiry(request, run, logs)
        own_only = bool(inquiry and is_jdks and inquiry.means_own_method(pattern))
        if found and not own_only:
            picked += [each for each in found if each not in picked]
        else:
            missing.append((pattern, own_only))
    if not picked:
        _require_a_good_run(run, logs)
    absences = [inquiry.why(*each) for each in missing] if inquiry else []
    return list(_compilations(request, run, logs, picked)), absences


def _inquiry(request: Request, run: Capture, logs: Sequence[JitLog]) -> "Inquiry":
    from hsdisctl.asm.absence import Inquiry

    return Inquiry(request, run, logs)


def _require_a_good_run(run: Capture, logs: Sequence[JitLog]) -> None:
    """A failed program explains a lack of code better than anything about the method does."""
    if run.ended.status != 0 and not run.ended.stopped_by:
        raise ProgramFailedError(run, [line for log in logs for line in log.messages()])
    if not run.logs and run.jdk.vm == "HotSpot":
        raise HsdisctlError(
            "The command started no JVM that took hsdisctl's options.",
            "They travel in JAVA_TOOL_OPTIONS, which a running daemon or a container does not "
            "get. For Gradle, give --no-daemon; or run java itself.",
        )


def _compilations(
    request: Request, run: Capture, logs: Sequence[JitLog], picked: Sequence[Picked]
) -> Iterator[Compilation]:
    blocks: dict[JitLog, dict[int, Block]] = {}
    for log in {each.log for each in picked}:
        ids = {each.compiled.id for each in picked if each.log is log}
        blocks[log] = log.blocks(ids, log.cpu or run.jdk.target.cpu, request.syntax)
    for each in picked:
        log, compiled = each.log, each.compiled
        block = plugins.checked(blocks[log].get(compiled.id), compiled.method, run)
        version = parse_version(log.release) or (None,)
        vector_bytes = log.flag("MaxVectorSize")
        sve_bits = 8 * int(vector_bytes) if vector_bytes else None
        annotations, structure = analyse(block, compiled.compiler, version[0], sve_bits)
        opto = log.opto(compiled.id) if request.opto else None
        notes = [
            *_notes_on_origin(request, run, each, len(logs)),
            *_notes_on_code(block, structure),
        ]
        if request.opto and not opto:
            notes.append(
                "--opto: this JVM printed none. It takes C2 code and a debug build of the JDK."
            )
        yield Compilation(
            compiled.method,
            compiled.compiler,
            compiled.tier,
            log.release,
            block,
            annotations,
            structure,
            tuple(notes),
            opto,
        )


def _notes_on_origin(request: Request, run: Capture, picked: Picked, jvms: int) -> Iterator[str]:
    log, compiled = picked.log, picked.compiled
    if compiled.osr and not (request.osr or request.every):
        yield (
            "OSR only: this code is entered in the middle of a running loop, and can differ from "
            "a normal compilation. Call the method many times to get one."
        )
    if (
        compiled.compiler != "c1"
        and not compiled.osr
        and (reason := log.why_discarded(compiled.id))
    ):
        yield f"The JVM later discarded this code: {reason}."
    if (parse_version(log.release) or ())[:1] != (run.jdk.version or ())[:1]:
        yield f"The command chose its own JDK, {log.release}, over {run.jdk.version_text}."
    if jvms > 1:
        yield f"From the JVM that ran {log.command[:80]}."
    if run.source_file and run.jdk.row.runs_source_files and is_in_jdk(compiled.method.holder):
        yield (
            "javac ran in this JVM too, and its calls shaped this method's profile. "
            "Run compiled classes to see only the program's."
        )


def _notes_on_code(block: Block, structure: Structure | None) -> Iterator[str]:
    if not structure:
        yield f"There are no loop verdicts for {block.cpu} code."
    elif not all(each.certain for each in structure.flow.instructions(structure.flow.reachable)):
        yield "Some bytes were not decoded, and may hide a branch or a loop."


def _from_traces(request: Request, run: Capture) -> Found:
    blocks = [block for path in run.logs for block in read_blocks(path)]
    blocks = [block for block in blocks if not block.origin.stage]  # only the machine code
    note = "There are no loop verdicts for OpenJ9's code."
    compilations: list[Compilation] = []
    absences = []
    for pattern in request.patterns:
        found = [
            Compilation(
                method, "openj9", None, run.jdk.version_text or "?", block, {}, None, (note,)
            )
            for block in blocks
            if (method := block.origin.method) and pattern.matches(method)
        ]
        compilations += found if request.every else {each.method: each for each in found}.values()
        if not found:
            message = f"OpenJ9 traced no compilation of {pattern.typed}."
            way_out = (
                "Check the name, and call the method more. After the --, -Xjit:count=0 compiles it "
                "at once, and -Xnoaot keeps cached code from taking its place."
            )
            absences.append(Absence(pattern, "not-traced", message, way_out))
    if not compilations:
        _require_a_good_run(run, ())
    return compilations, absences
