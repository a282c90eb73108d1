"""Setups, runs and findings, as phrases."""

import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence

from hsdisctl import process
from hsdisctl.bisect.model import Setup
from hsdisctl.bisect.result import BisectResult
from hsdisctl.bisect.trials import Trial
from hsdisctl.explain.wording import counted
from hsdisctl.render.text import Line, Style

_TIERS = {"profiling": "C1 alone", "quick": "C1 alone, without profiling", "none": "no JIT"}
_FORMS = {"pasted": "as plain flags", "bare": "without your -XX flags"}
_RESULTS: dict[str, tuple[str, Style]] = {
    "failed": ("fails ", "bad"),
    "passed": ("passes", "good"),
    "other": ("other ", "warning"),
}


def listed(items: Sequence[object], noun: str, most: int = 2) -> str:
    """By name if they are few."""
    return " and ".join(map(str, items)) if 0 < len(items) <= most else counted(len(items), noun)


def setup_text(setup: Setup) -> str:
    switches = [switch.flag for switch in setup.switches]
    parts = [
        _TIERS.get(setup.tiers),
        *setup.stabilisers,
        setup.only is not None and f"compiling only {listed(setup.only, 'method')}",
        setup.excluded and f"excluding {listed(setup.excluded, 'method')}",
        setup.not_inlined and f"not inlining {listed(setup.not_inlined, 'method')}",
        " ".join(switches) if len(switches) <= 2 else f"{len(switches)} switches off",
        *setup.settings,
        setup.scope and f"for {listed(setup.scope, 'method')}",
        _FORMS.get(setup.form),
    ]
    return ", ".join(str(part) for part in parts if part) or "unchanged"


def trial_line(trial: Trial) -> Line:
    line: Line = [f"{trial.number:4}  ", _RESULTS[trial.result]]
    line += [(f" {trial.outcome.seconds:5.1f} s  ", "dim"), setup_text(trial.setup)]
    if trial.logged:
        line.append(", with a log")
    if trial.result == "other" and trial.outcome.failure:
        line.append((f" (it {trial.outcome.failure.message})", "dim"))
    return line


def effect(setup: Setup) -> str:
    """What a workaround costs."""
    if setup.scope:
        return f"Changes only how {listed(setup.scope, 'method')} is compiled."
    if setup.not_inlined:
        return f"Calls {listed(setup.not_inlined, 'method')} instead of inlining it."
    if setup.excluded:
        return f"Leaves {listed(setup.excluded, 'method', 4)} to the interpreter."
    if setup.switches:
        return "Turns this off in every method."
    if setup.tiers == "quick":
        return "Leaves every method to C1, whose code is slower."
    return "Turns the JIT off, which is many times slower."


def command_text(words: Sequence[str], variables: Mapping[str, str]) -> str:
    settings = [_setting(name, value) for name, value in variables.items()]
    return " ".join([*settings, process.quote(words)]).rstrip()


def _setting(name: str, value: str) -> str:
    """The shell fills in a `$NAME` at the start of the value."""
    ours = value.removeprefix(f"${name}")
    if process.is_in_cmd():
        own = f"%{name}%" if ours != value else ""
        return f'set "{name}={own}{ours}" &&'
    if sys.platform == "win32":
        own = f"$env:{name} + " if ours != value else ""
        return f"$env:{name} = {own}'" + ours.replace("'", "''") + "';"
    own = f'"${name}"' if ours != value else ""
    return f"{name}={own}{shlex.quote(ours)}"


def notes(result: BisectResult) -> Iterator[str]:
    """The caveats on a verdict of `jit`."""
    found = result.found
    if found.verdict != "jit":
        return
    if intended := intention(result):
        yield intended
    elif found.fixes:
        yield (
            "A switch that makes the fault go away is not proven to be its cause: it may only "
            "change the code that reaches the faulty step."
        )
    if found.has_foreign_handler:
        yield "Native code has replaced the JVM's handler for SIGSEGV, which may be the real cause."
    elif any(trial.outcome.lacks_crash_report for trial in result.unchanged.trials):
        yield (
            "The JVM wrote no crash report, as happens when native code replaces its signal "
            "handler or overflows the stack. Rule that out before you report a bug."
        )
    if found.callers:
        yield f"It also fails where it is inlined into {listed(found.callers, 'method')}."
    if "optLevel=noOpt" in found.settings or "lastOptIndex=-1" in found.settings:
        yield "It fails with no optimisation at all, which points to the code generator."
    if not found.is_minimal and not found.obstacle:
        yield (
            "No small set of methods is enough. The failure may depend on how fast the program "
            "runs, as a race or a time limit does, and not on wrong code."
        )
    if result.fault and not intended and result.fault.kind != "compiler-crash":
        yield _OWN_FAULTS.get(result.fault.kind, _RACES)


def intention(result: BisectResult) -> str | None:
    """The note on a behaviour that the VM intends. A crash is never intended."""
    meant = (switch.intended for fix in result.found.fixes for switch in fix)
    is_crash = result.fault and result.fault.is_crash
    return None if is_crash else next(filter(None, meant), None)


_RACES = (
    "Correct compiled code can also bring out a program's own fault, such as a data race. "
    "Rule that out before you report a bug."
)
_OWN_FAULTS = {
    "hang": "The JIT may read a field once for a whole loop unless it is volatile. If the method "
    "waits for another thread to change a field, that is the program's fault and not the JVM's. "
    "With -Xbatch or -Xcomp, it may instead be the compiler that does not finish.",
    "crash": "If the program uses Unsafe, JNI or foreign memory, compiled code may only be "
    "bringing out its own fault.",
}
