"""What a reader should know before trusting a compilation's code."""

from collections.abc import Iterator

from hsdisctl.asm.analysis import Compilation
from hsdisctl.asm.capture import Capture
from hsdisctl.asm.pick import Picked
from hsdisctl.asm.request import Request
from hsdisctl.java.names import is_in_jdk
from hsdisctl.jdk.manifest import parse_version


def on_origin(request: Request, run: Capture, picked: Picked) -> Iterator[str]:
    log, compiled = picked.log, picked.compiled
    if compiled.osr and not (request.osr or request.every):
        yield (
            "OSR only: this code is entered in the middle of a running loop, and can differ from "
            "a normal compilation. Call the method many times to get one."
        )
    is_meant_to_last = compiled.compiler != "c1" and not compiled.osr
    if is_meant_to_last and (reason := log.why_discarded(compiled.id)):
        yield f"The JVM later discarded this code: {reason}."
    if (parse_version(log.release) or ())[:1] != (run.jdk.version or ())[:1]:
        yield f"The command chose its own JDK, {log.release}, over {run.jdk.version_text}."
    if len(run.logs) > 1:
        yield f"From the JVM that ran {log.command[:80]}."
    if run.source_file and run.jdk.row.runs_source_files and is_in_jdk(compiled.method.holder):
        yield (
            "javac ran in this JVM too, and its calls shaped this method's profile. "
            "Run compiled classes to see only the program's."
        )


def on_code(request: Request, compilation: Compilation) -> Iterator[str]:
    if not compilation.verdict.is_followed:
        yield f"There are no loop verdicts for {compilation.block.cpu} code."
    elif not compilation.verdict.is_decoded:
        yield "Some bytes were not decoded, and may hide a branch or a loop."
    if request.opto and not compilation.opto:
        yield "--opto: this JVM printed none. It takes C2 code and a debug build of the JDK."
