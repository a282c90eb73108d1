"""What a reader should know before trusting a compilation's code."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from msgspec.structs import replace

from hsdisctl.asm import pick
from hsdisctl.asm.pick import MethodHistory
from hsdisctl.asm.question import Question, Subject
from hsdisctl.asm.result import Shown
from hsdisctl.jdk.manifest import parse_version
from hsdisctl.model.compilers import TOP_TIER, Compilation
from hsdisctl.model.java.classes import is_newer
from hsdisctl.model.java.names import is_in_jdk, stable, told_apart
from hsdisctl.model.java.spellings import is_hidden_class, is_lambda_class
from hsdisctl.model.recording import Recording

MOST_NAMES = 5
_LONGEST_LIST = 120
"""Characters."""


def added_to(
    shown: Shown, history: MethodHistory | None, question: Question, subject: Subject, jvms: int = 1
) -> Shown:
    """With a `history`, they also tell what holds for all of the method's code: of its JVM, and
    of its callers. `jvms` have code for it.
    """
    notes = (
        *(_on_namesakes(shown, history, question) if history else ()),
        *(_on_jvm(shown, subject, jvms) if history else ()),
        *_on_origin(shown, question, subject),
        *(_on_recording(shown.recording, subject) if history else ()),
        *(_on_callers(shown, history, subject) if history else ()),
        *_on_code(shown, question),
        *_on_files(shown, subject),
    )
    return replace(shown, notes=notes)


def _on_namesakes(shown: Shown, history: MethodHistory, question: Question) -> Iterator[str]:
    if history.namesakes > 1:
        where = "" if is_hidden_class(history.method.holder) else ", in different class loaders"
        yield (
            f"This JVM has {history.namesakes} classes called {stable(history.method).holder}"
            f"{where}. The name above picks this one."
        )
    elif not (question.every or shown.copy_of) and len(in_use := pick.own(history, question)) > 1:
        yield (
            f"The log has {len(in_use)} compilations of this name, and none is seen to replace "
            "another, so each is shown. Several class loaders may have a version of the class."
        )


def _on_jvm(shown: Shown, subject: Subject, jvms: int) -> Iterator[str]:
    recording = shown.recording
    if len(subject.recordings) == 1 or shown.label:
        return
    program = recording.jvm.command.partition(" ")[0]
    which = f" that ran {program}" * bool(program)
    which += f", in {recording.file_name}" * bool(recording.file_name)
    others = f" It is the last of {jvms} that have code for this method." * (jvms > 1)
    if which or others:
        yield f"From {'the' if program else 'one'} JVM{which}.{others}"


def _on_files(shown: Shown, subject: Subject) -> Iterator[str]:
    """What is quoted beside the code comes from the disk, as it is now."""
    holders = sorted(each for each in shown.classes if not is_in_jdk(each))
    if other := [each for each in holders if subject.has_loaded_another(each)]:
        yield (
            f"The class file of {listed(other)} is not what this JVM runs, so its source and "
            "bytecode are left out. It may have been replaced, or rewritten by an agent."
        )
    if edited := sorted(
        {subject.sources.of(x).name for x in holders if subject.sources.has_changed(x)}
    ):
        yield f"{listed(edited)} has changed since this code was made, so its lines are left out."
    if started := shown.recording.jvm.started:
        files = (subject.sources.of(each) for each in holders)
        if newer := sorted({each.name for each in files if is_newer(each.modified, started)}):
            yield (
                f"{listed(newer)} was written after this JVM started, so the lines that are "
                "quoted may not be those that ran."
            )


def _on_origin(shown: Shown, question: Question, subject: Subject) -> Iterator[str]:
    compilation, run = shown.compilation, subject.run
    if fault := shown.blob.fault:
        offset = fault - shown.blob.instructions[0].address
        yield f"The JVM crashed in this code, at offset {offset:x} (pc {fault:#x})."
    if compilation.osr and not (question.osr or question.every or shown.copy_of or fault):
        normal = (
            x for x in shown.recording.compilations if x.tier == compilation.tier and not x.osr
        )
        has_none = shown.recording.coverage.proves_never_compiled and all(
            each.method != compilation.method for each in normal
        )
        yield (
            "OSR only: this code is entered in the middle of a running loop, and can differ from "
            "a normal compilation. "
        ) + ("Call the method many times to get one." if has_none else "None is at hand here.")
    if compilation.tier not in (None, TOP_TIER) and not (question.tier or question.every or fault):
        top = shown.recording.top_compiler.title
        yield f"It has no {top} code now, so this is the code that it runs in meanwhile."
    if compilation.jit.is_optimizing and not compilation.osr and compilation.discarded:
        yield f"The JVM later discarded this code: {compilation.discarded}."
    had_javac = run and run.program.source_file and run.program.jdk.row.runs_source_files
    if had_javac and is_in_jdk(shown.method.holder):
        yield (
            "javac ran in this JVM too, and its calls shaped this method's profile. "
            "Run compiled classes to see only the program's."
        )


def _on_recording(recording: Recording, subject: Subject) -> Iterator[str]:
    run, release = subject.run, recording.jvm.release
    if not recording.coverage.is_whole and not (run and run.ended.status > 0):
        yield "The JVM's log was cut short, so later compilations may be missing."
    if subject.kind == "process" and recording.coverage.lines == "safepoints":
        yield (
            "This JVM records source lines only for calls and safepoints. For all of them, start "
            "it with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints."
        )
    if run and release:
        jdk = run.program.jdk
        if (parse_version(release) or ())[:1] != (jdk.version or ())[:1]:
            yield f"The command chose its own JDK, {release}, over {jdk.version_text}."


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
        yield "--opto: there is none here. It takes C2 code and a debug build of the JDK."


def _on_callers(shown: Shown, history: MethodHistory, subject: Subject) -> Iterator[str]:
    inliners = [x for x in history.callers("inlined") if x.id != shown.compilation.id]
    top = shown.recording.top_compiler.title
    if intrinsic := history.callers("intrinsic"):
        yield (
            f"In {listed(_names(intrinsic))} {top} put its own code for this method, an intrinsic, "
            "in place of the code shown here."
        )
    callers = [stable(each.method) for each in inliners]
    named = told_apart((stable(shown.compilation.method), *callers))
    others = listed([named[each] for each in dict.fromkeys(callers)]) if callers else ""
    keeps_trapping = shown.why.history and shown.why.history.is_storm  # and so it does run
    if shown.superseded and inliners and not keeps_trapping:
        yield (
            f"This code may hardly run: every caller that {top} compiled ({others}) "
            "has its own inlined copy."
        )
    elif inliners and not shown.copy_of:
        yield f"It is also inlined into {others}."
    if not shown.blob.instructions:
        return
    printed = set(_names(filter(history.recording.has_code, history.callers("inlined"))))
    if hidden := [name for name in _names(inliners) if name not in printed]:
        next_step = " Name that method too, or give --callers all." if subject.run else ""
        yield f"The code of {listed(hidden)} was not recorded.{next_step}"


def _names(compilations: Iterable[Compilation]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(stable(each.method)) for each in compilations))


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    lengths = accumulate(map(len, items[:MOST_NAMES]))
    count = max(sum(length <= _LONGEST_LIST for length in lengths), 1)
    *first, last = items if count >= len(items) else [*items[:count], f"{len(items) - count} more"]
    return f"{', '.join(first)} {conjunction} {last}" if first else last
