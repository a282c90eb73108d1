"""What a reader should know before trusting a compilation's code."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from msgspec.structs import replace

from hsdisctl.asm.pick import MethodHistory
from hsdisctl.asm.question import Question, Subject
from hsdisctl.asm.result import Shown
from hsdisctl.jdk.manifest import parse_version
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.names import is_in_jdk, stable, told_apart
from hsdisctl.model.java.spellings import is_lambda_class

MOST_NAMES = 5
_LONGEST_LIST = 120
"""Characters."""


def added_to(
    shown: Shown, history: MethodHistory | None, question: Question, subject: Subject
) -> Shown:
    """With a `history`, the notes also tell of the method's callers."""
    callers = _on_callers(shown, history, subject) if history else ()
    notes = (*_on_origin(shown, question, subject), *callers, *_on_code(shown, question))
    return replace(shown, notes=notes)


def _on_origin(shown: Shown, question: Question, subject: Subject) -> Iterator[str]:
    compilation, jvm, run = shown.compilation, shown.recording.jvm, subject.run
    if compilation.osr and not (question.osr or question.every or shown.copy_of):
        yield (
            "OSR only: this code is entered in the middle of a running loop, and can differ from "
            "a normal compilation. Call the method many times to get one."
        )
    if compilation.jit.is_optimizing and not compilation.osr and compilation.discarded:
        yield f"The JVM later discarded this code: {compilation.discarded}."
    if not shown.recording.coverage.is_whole and not (run and run.ended.status > 0):
        yield "The JVM's log was cut short, so later compilations may be missing."
    if len(subject.recordings) > 1 and jvm.command and not shown.label:
        yield f"From the JVM that ran {jvm.command.split()[0]}."
    if subject.kind == "process" and shown.recording.coverage.lines == "safepoints":
        yield (
            "This JVM records source lines only for calls and safepoints. For all of them, start "
            "it with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints."
        )
    if not run:
        return
    jdk = run.program.jdk
    if jvm.release and (parse_version(jvm.release) or ())[:1] != (jdk.version or ())[:1]:
        yield f"The command chose its own JDK, {jvm.release}, over {jdk.version_text}."
    if run.program.source_file and jdk.row.runs_source_files and is_in_jdk(shown.method.holder):
        yield (
            "javac ran in this JVM too, and its calls shaped this method's profile. "
            "Run compiled classes to see only the program's."
        )


def _on_code(shown: Shown, question: Question) -> Iterator[str]:
    if not shown.blob.instructions:
        yield (
            "The log has the compiler's decisions, but not the code. For that, let asm run the "
            f"program, or give the JVM -XX:CompileCommand=print,{shown.method}"
        )
    elif not shown.compilation.jit.is_hotspot:
        yield f"There are no loop verdicts for {shown.compilation.jit.title}'s code."
    elif not shown.verdict.is_followed:
        yield f"There are no loop verdicts for {shown.blob.cpu} code."
    elif not shown.verdict.is_decoded:
        yield "Some bytes were not decoded, and may hide a branch or a loop."
    if shown.blob.withheld:
        yield (
            "This code may hold run-time values, so the recording has withheld its constants, "
            "the numbers shown as ?, and the steps of its loops."
        )
    if shown.copy_of and shown.extent is None:
        yield "The JIT credits no instruction to the copy, so this is the whole caller."
    compiled = shown.compilation.method
    if is_lambda_class(compiled.holder) and shown.method != stable(compiled):
        yield f"It is inlined into {stable(compiled)}, which only calls it."
    if question.opto and not shown.opto and not shown.copy_of:
        yield "--opto: this JVM printed none. It takes C2 code and a debug build of the JDK."


def _on_callers(shown: Shown, history: MethodHistory, subject: Subject) -> Iterator[str]:
    inliners = [x for x in history.callers("inlined") if x.id != shown.compilation.id]
    if intrinsic := history.callers("intrinsic"):
        yield (
            f"In {listed(names(intrinsic))} C2 put its own code for this method, an intrinsic, "
            "in place of the code shown here."
        )
    callers = [stable(each.method) for each in inliners]
    named = told_apart((stable(shown.compilation.method), *callers))
    others = listed([named[each] for each in dict.fromkeys(callers)]) if callers else ""
    keeps_trapping = shown.why.history and shown.why.history.is_storm  # and so it does run
    if shown.superseded and inliners and not keeps_trapping:
        yield (
            f"This code may hardly run: every caller that C2 compiled ({others}) "
            "has its own inlined copy."
        )
    elif inliners and not shown.copy_of:
        yield f"It is also inlined into {others}."
    if not shown.blob.instructions:
        return
    printed = set(names(filter(history.recording.has_code, inliners)))
    if hidden := [name for name in names(inliners) if name not in printed]:
        next_step = " Name that method too, or give --callers all." if subject.run else ""
        yield f"The code of {listed(hidden)} was not recorded.{next_step}"


def names(compilations: Iterable[Compilation]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(stable(each.method)) for each in compilations))


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    lengths = accumulate(map(len, items[:MOST_NAMES]))
    count = max(sum(length <= _LONGEST_LIST for length in lengths), 1)
    *first, last = items if count >= len(items) else [*items[:count], f"{len(items) - count} more"]
    return f"{', '.join(first)} {conjunction} {last}" if first else last
