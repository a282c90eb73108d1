"""Words for the JIT's problems in a whole run: what happened, and what to do about it."""

from collections.abc import Mapping

from hsdisctl.analysis.decisions.problems import HUGE_METHOD, Problem
from hsdisctl.explain import calls, glossary
from hsdisctl.explain.wording import counted
from hsdisctl.model.compilers import C2, Compiler
from hsdisctl.model.stack import Frame
from hsdisctl.model.task import Deoptimization, History
from hsdisctl.patterns import regex

_FOR_ITS_SIZE = regex(r"out of|too (?:big|large|many)|overflow|limit|exce(?:ed|ss)")
_JAVA_EXCEPTION = regex(r"\w(?:Exception|Error)\b")
_FIXES = {
    "code-cache-full": "Raise -XX:ReservedCodeCacheSize.",
    "failed-compilation": "Split the method into smaller ones.",
    "huge-method": "Split the method, or give -XX:-DontCompileHugeMethods.",
    "deoptimization-storm": "Warm the method up with input that takes all of its paths.",
    "huge-compilation": "Split the method, so that its hot part is compiled alone.",
}


def message(problem: Problem, flags: Mapping[str, str]) -> str:
    method, hottest = problem.method, problem.missed[0] if problem.missed else None
    if problem.kind == "code-cache-full":
        return "The code cache was full, so the JIT stopped compiling and threw code away."
    if problem.history:
        return f"{method} {storm(problem.history, problem.compiler)}"
    if problem.kind == "failed-compilation":
        compiler = problem.compiler.title
        return f"{compiler} could not compile {method}: {problem.reason or 'no reason is given'}."
    if problem.kind == "huge-compilation" or not hottest:
        size = f" has {problem.code_bytes:,} bytes of code, and" if problem.code_bytes else ""
        lost = f"had no budget left to inline {counted(len(problem.missed), 'hot call')}"
        return f"{method}{size} {lost if hottest else 'outgrows an instruction cache'}."
    call = hottest.call
    if problem.kind == "huge-method":
        return (
            f"{method} is hot but stays in the interpreter: it has {call.bytecodes:,} bytes of "
            f"bytecode, and HotSpot compiles no more than {HUGE_METHOD:,}."
        )
    sites = {each.site for each in problem.missed}
    others = f" and {counted(len(sites) - 1, 'other place')}" if len(sites) > 1 else ""
    where = f" in {_site(hottest.site)}{others}" if hottest.site else ""
    return f"{call.callee} is not inlined{where}. {calls.why(call, flags)}"


def fix_for(problem: Problem) -> str | None:
    if problem.history and problem.history.traps and problem.history.traps[0].action == "none":
        return "The code is kept though its trap fires, so make that case rare or common early."
    if problem.kind == "failed-compilation":
        return fix_for_failure(problem.reason)
    return _FIXES.get(problem.kind) or calls.fix_for(problem.missed[0].call)


def fix_for_failure(reason: str) -> str | None:
    if "non-empty stack" in reason or "stack not empty" in reason:
        return "The loop runs inside an expression. Move it into a statement or method of its own."
    if _JAVA_EXCEPTION.search(reason):
        return (
            "The compiler itself threw that, so report it. Meanwhile, leave the method out with "
            "-XX:CompileCommand=exclude."
        )
    return _FIXES["failed-compilation"] if _FOR_ITS_SIZE.search(reason) else None


def storm(history: History, compiler: Compiler = C2) -> str:
    """What follows the method's name."""
    code = f"its {compiler.title} code"
    lost = f"lost {code} {counted(history.discarded, 'time')}" if history.discarded else ""
    if not history.traps:
        return f"{lost}."
    trap = history.traps[0]
    where = f" in {_site(trap.place[0])}" if trap.place else ""
    left = f"left it for the interpreter {counted(history.fired, 'time')}"
    what = f"{lost}, and {left}" if lost else left.replace("left it", f"left {code}")
    return f"{what}, most often for {trap.reason}{where}."


def trap_words(trap: Deoptimization) -> str:
    """HotSpot's name for the reason, and what the glossary says of it."""
    entries = glossary.topic("traps").values()
    name = trap.reason.partition("_or_")[0]
    entry = next((x for x in entries if trap.reason in x.words or name in x.words), None)
    entry = entry or next((x for x in entries if x.id == f"reason-{name}"), None)
    return f"{trap.reason}. {entry.summary}" if entry else trap.reason


def _site(site: Frame) -> str:
    return f"{site.method} at bytecode {site.bci}"
