"""The result of a bisection, as lines."""

from collections.abc import Iterator

from hsdisctl import process
from hsdisctl.bisect import statistics
from hsdisctl.bisect.model import Obstacle
from hsdisctl.bisect.result import BisectResult
from hsdisctl.explain.wording import counted
from hsdisctl.patterns import regex
from hsdisctl.privacy.arguments import HIDDEN
from hsdisctl.render.bisect import phrases
from hsdisctl.render.text import Line

_MOST_NAMES = 10
# The crash report that the banner announces is removed with the run's folder.
_BANNER_FILLER = regex(r"#\s*|# An error report file with .* saved as:|# .*hs_err_\d+\.log")
_OBSTACLES: dict[Obstacle | None, str] = {
    "too-rare": "That is too seldom to search for. If a run leaves files that change the next one, "
    "remove them in a script. Otherwise give the program more work, or raise --repeat.",
    "ends-otherwise": "Without the JIT it ends with the same status, but its last lines are not "
    "those of the first failure. If a run leaves files that change the next one, such as a lock, "
    "remove them in a script. Otherwise name the failure with --fails-with.",
    "may-end-early": "It fails without the JIT too, but nothing shows that the later runs got as "
    "far as the first. If a run leaves files that change the next one, such as a lock, remove them "
    "in a script. If it also fails with -Xint from a clean start, the JIT is not to blame.",
    "unsteady": "The failures did not follow the flags closely enough to rule out chance. Raise "
    "--repeat, and check that no run leaves files that change the next one.",
}


def lines(result: BisectResult) -> Iterator[Line]:
    headline, *rest = conclusion(result)
    yield [(headline, "good" if result.found.verdict == "not-reproduced" else "bold")]
    for sentence in rest:
        yield [sentence]
    last_output = [line for line in result.last_output if not _BANNER_FILLER.fullmatch(line)]
    if last_output and not result.found.compiler:
        yield from _section("Without the JIT, its output ends:")
        for line in last_output:
            yield [(f"  {line}", "dim")]
    yield from _facts(result)
    yield from _workarounds(result)
    yield from _commands(result)
    for note in phrases.notes(result):
        yield []
        yield [("note: ", "warning"), note]


def conclusion(result: BisectResult) -> list[str]:
    """The verdict, then what it rests on or what to do next."""
    found, runs = result.found, counted(len(result.history), "run")
    if found.obstacle == "interrupted":
        return [f"Stopped after {runs}.", _so_far(result)]
    if not result.fault:
        return _not_reproduced(result)
    failed = result.unchanged.count("failed")
    seen = f"The program {result.fault.message} in {failed} of {len(result.unchanged)} runs."
    if found.verdict == "jit":
        by_design = ", probably by design" if phrases.intention(result) else ""
        verdict = f"The JIT brings this failure on{by_design}."
        return [verdict, seen, f"The search took {runs}. {_confidence(result)}"]
    if found.verdict == "not-jit" and found.has_foreign_handler:
        return ["The JIT is not to blame.", seen, _FOREIGN_HANDLER]
    if found.verdict == "not-jit":
        caveats = [_MAY_BE_SLOW] if result.fault.kind == "hang" else []
        caveats += [_MAY_BE_OURS] if result.is_command and result.fault.kind == "exit" else []
        caveats += [_READ_THE_CRASH] if result.fault.kind == "crash" else []
        proof = "It does so with -Xint too, in a run that is shown to have compiled nothing."
        return ["The JIT is not to blame.", f"{seen} {proof}", *caveats]
    return ["The search could not tell whether the JIT is to blame.", seen, _obstacle(result)]


def _not_reproduced(result: BisectResult) -> list[str]:
    runs = len(result.unchanged)
    sentences = [
        f"The program did not fail in {counted(runs, 'run')}.",
        f"A failure that comes in under {statistics.rate_ruled_out(runs):.0%} of runs could have "
        "been missed: --repeat N tries N times, and java's -Xbatch often makes a failure steady.",
    ]
    if len(result.history) > runs:  # the others were the interpreter's
        return [*sentences, "Each run printed what the interpreter prints."]
    varies = len({trial.outcome.digest for trial in result.history}) > 1
    return [
        *sentences,
        f"{'Its output differed between these runs. ' * varies}If it prints a wrong result, "
        "--compare-output compares it with the interpreter's, and --fails-with names it.",
    ]


_FOREIGN_HANDLER = (
    "Native code has replaced the JVM's handler for SIGSEGV, as java's -Xcheck:jni reports. "
    "Compiled code tests for null by faulting, and nothing catches that fault any more. Keep the "
    "native code from installing its handler, or preload the JDK's libjsig, which chains the two."
)
_READ_THE_CRASH = (
    "Run it with -Xint yourself, and give its crash report to `hsdisctl decode`: nothing is "
    "inlined then, so no Java frame is hidden."
)
_MAY_BE_SLOW = "If it may only be slow without the JIT, try again with a much longer --timeout."
_MAY_BE_OURS = (
    "Each JVM printed one more line on standard error, which starts with `Picked up`. If the "
    "command reads that stream, make it skip that line and try again."
)


def _so_far(result: BisectResult) -> str:
    if not result.fault:
        return "None had failed. If the failure is a hang, give --timeout."
    proof = _confidence(result) if result.found.verdict == "jit" else "Chance is not ruled out yet."
    return f"The program {result.fault.message}. {proof}"


def _obstacle(result: BisectResult) -> str:
    if result.found.obstacle == "fails-otherwise" and (other := result.without_jit):
        advice = "Run only the part that fails, such as one test, or fix that failure first."
        if other.kind == "hang":
            advice = "The interpreter is slow: give it a longer --timeout."
        return f"Without the JIT it fails in another way: it {other.message}. {advice}"
    return _OBSTACLES.get(result.found.obstacle, _OBSTACLES["unsteady"])


def _confidence(result: BisectResult) -> str:
    repeats = f" Each passing step ran {result.repeats} times." if result.repeats > 1 else ""
    return (
        "Failures that ignore the flags would look this convincing in under "
        f"{_one_in(result.p_value)} searches.{repeats}"
    )


def _one_in(chance: float) -> str:
    digits = str(int(1 / max(chance, 1e-6)))
    return f"1 in {int(digits[0].ljust(len(digits), '0')):,}"


def _facts(result: BisectResult) -> Iterator[Line]:
    found = result.found
    if not found.compiler:
        return
    yield []
    methods = [str(method) for method in found.methods[:_MOST_NAMES]]
    if more := len(found.methods) - len(methods):
        methods.append(f"and {more:,} more")
    facts = {
        "JDK": [f"{result.jdk.version_text} at {result.jdk.home}"],
        "Compiler": [found.compiler.description],
        "Method" if found.is_minimal else "Suspects": methods,
        "Inlined": [str(callee) for callee in found.callees],
        "Fails from": list(found.settings),
        "Last pass": [result.optimisation] if result.optimisation else [],
        "Gone with": [" ".join(switch.flag for switch in fix) for fix in found.fixes],
    }
    for label, values in facts.items():
        for index, value in enumerate(values):
            yield [(f"  {'' if index else label:12}", "dim"), value]


def _workarounds(result: BisectResult) -> Iterator[Line]:
    if not result.workarounds:
        return
    place = "before your command" if result.is_command else "after your own flags"
    yield from _section(f"Workarounds, narrowest first. Put one {place}:")
    for each in result.workarounds:
        text = phrases.command_text(() if each.variables else each.flags, each.variables)
        yield from _to_paste(text)
        passed = f"The whole program passed {counted(each.runs, 'run')}."
        yield [(f"    {phrases.effect(each.setup)} {passed}", "dim")]
    chance = _one_in(max(each.chance_of_passing for each in result.workarounds))
    yield [
        f"Flags that change nothing would pass that often in under {chance} tries. "
        "Flags that only make the fault rarer may well pass."
    ]


def _commands(result: BisectResult) -> Iterator[Line]:
    if command := result.command:
        yield from _section("The shortest failing command:")
        yield from _to_paste(phrases.command_text(command.words, command.variables))
    if result.asm_command:
        both = ", with and without the switch" if result.found.fixes else ""
        yield from _section(f"To see the method's code{both}:")
        yield [(f"  {process.quote(result.asm_command)}", "command")]


def _to_paste(text: str) -> Iterator[Line]:
    yield [(f"  {text}", "command")]
    if HIDDEN in text:
        yield [(f"    Put your own values in place of {HIDDEN}.", "dim")]


def _section(title: str) -> Iterator[Line]:
    yield []
    yield [(title, "bold")]
