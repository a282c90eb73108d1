"""JMH runs each benchmark in JVMs of its own, which need our flags and a name each."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from hsdisctl.model.java.jmh import BENCHMARK_LIST
from hsdisctl.model.recording import Recording
from hsdisctl.patterns import regex
from hsdisctl.sources.launched.jmh_report import JmhReport
from hsdisctl.sources.launched.program import Program

STUBS = "*::*_jmhStub"
"""The generated loops that call the benchmarks."""

_MAIN, FORK = "org.openjdk.jmh.Main", "org.openjdk.jmh.runner.ForkedMain"
_LIST_OF_ARGUMENTS = regex(rb" L \d")
BLACKHOLES = (
    "-XX:+UnlockExperimentalVMOptions",
    "-DcompilerBlackholesEnabled=true",
    "-XX:CompileCommand=blackhole,org/openjdk/jmh/infra/Blackhole.consumeCompiler",
)


def is_benchmark(program: Program) -> bool:
    if program.arguments:
        return bool(_benchmark_list(program)) or program.main_class.startswith("org.openjdk.jmh.")
    return bool(_benchmark_list(program) or re.search("jmh|bench", " ".join(program.words), re.I))


def drops_flags(program: Program) -> bool:
    """A fork gets the options of the JVM that starts it, unless it has `jvmArgs` of its own."""
    if not is_benchmark(program):
        return False
    has_own = any(word.startswith("-jvm") for word in program.words)
    return (
        program.main_class != _MAIN
        or has_own
        or bool(_LIST_OF_ARGUMENTS.search(_benchmark_list(program)))
    )


def blackholes(program: Program) -> tuple[str, ...]:
    """What JMH gives its forks on a JDK that has compiler blackholes.

    It finds that out from the console of a trial JVM. Flags in the environment reach that JVM
    too and silence it, so JMH would fall back to a costly call.
    """
    is_chosen = any("jmh.blackhole." in word for word in program.words)
    is_needed = program.jdk.row.has_blackholes and drops_flags(program) and not is_chosen
    return BLACKHOLES if is_needed else ()


def is_fork(recording: Recording) -> bool:
    return recording.jvm.command.startswith(FORK)


def label(recordings: Sequence[Recording], report: JmhReport) -> None:
    """Gives each fork the name of its benchmark."""
    forks = list(filter(is_fork, recordings))
    reported = [each for each in report.trials if each.is_forked]
    if len(reported) - len(forks) not in (0, 1):  # it may be stopped as it starts one
        return
    labels = report.labels(each.jvm for each in forks)
    for recording, trial in zip(forks, reported, strict=False):
        recording.jvm = replace(recording.jvm, label=labels[trial.benchmark])


def _benchmark_list(program: Program) -> bytes:
    entries = enumerate(program.likely_classes.entries)
    nearest = (each for number, each in entries if each.is_folder or number == 0)
    return b"".join(each.read(BENCHMARK_LIST) or b"" for each in nearest)
