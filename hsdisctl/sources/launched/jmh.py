"""JMH runs each benchmark in JVMs of its own, which need our flags and a name each."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from hsdisctl import code_page
from hsdisctl.model.recording import Recording
from hsdisctl.privacy.arguments import masked_parameters
from hsdisctl.sources.launched.program import Program

STUBS = "*::*_jmhStub"
"""The generated loops that call the benchmarks."""

_MAIN, _FORK = "org.openjdk.jmh.Main", "org.openjdk.jmh.runner.ForkedMain"
_LIST_OF_ARGUMENTS = re.compile(rb" L \d")
BLACKHOLES = (
    "-XX:+UnlockExperimentalVMOptions",
    "-DcompilerBlackholesEnabled=true",
    "-XX:CompileCommand=blackhole,org/openjdk/jmh/infra/Blackhole.consumeCompiler",
)
_HEADING = re.compile(rb"(?m)^# (Benchmark mode|Benchmark|Parameters|Fork|Warmup Fork): (.*?)\r?$")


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
    return (
        BLACKHOLES
        if program.jdk.row.has_blackholes and drops_flags(program) and not is_chosen
        else ()
    )


def is_fork(recording: Recording) -> bool:
    return recording.jvm.command.startswith(_FORK)


class JmhReport:
    """A fork learns its parameters over a socket, so only JMH's own output names them."""

    def __init__(self) -> None:
        self._current: dict[bytes, str] = {}
        self._forks: list[dict[bytes, str]] = []

    def read(self, lines: bytes) -> None:
        for key, value in _HEADING.findall(lines) if b"# " in lines else ():
            if key == b"Benchmark mode":
                self._current = {}
            self._current[key] = code_page.decode(value, "replace")
            if key.endswith(b"Fork") and not value.startswith(b"N/A"):
                self._forks.append(dict(self._current))

    def label(self, recordings: Sequence[Recording], words: Sequence[str]) -> None:
        """`words` are the command line, whose text a label does not repeat."""
        forks = list(filter(is_fork, recordings))
        if len(self._forks) - len(forks) not in (0, 1):  # it may be stopped as it starts one
            return
        has_modes = len({fork.get(b"Benchmark mode") for fork in self._forks}) > 1
        private: dict[str, int] = {}
        for recording, fork in zip(forks, self._forks, strict=False):
            benchmark = ".".join(fork.get(b"Benchmark", "").split(".")[-2:])
            mode = fork.get(b"Benchmark mode", "").partition(",")[0] if has_modes else ""
            parameters = masked_parameters(fork.get(b"Parameters", ""), words, private)
            label = " ".join(filter(None, [benchmark, parameters, mode]))
            recording.jvm = replace(recording.jvm, label=label)


def _benchmark_list(program: Program) -> bytes:
    entries = enumerate(program.likely_classes.entries)
    nearest = (each for number, each in entries if each.is_folder or number == 0)
    return b"".join(each.read("META-INF/BenchmarkList") or b"" for each in nearest)
