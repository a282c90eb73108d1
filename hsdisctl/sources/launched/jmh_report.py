"""Reads what JMH prints. A fork learns its parameters over a socket, so only this names them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from msgspec import Struct

from hsdisctl import code_page
from hsdisctl.model.benchmark import Score
from hsdisctl.model.java.classes import ClassPath
from hsdisctl.model.java.jmh import declared_values
from hsdisctl.model.recording import Jvm
from hsdisctl.patterns import regex
from hsdisctl.privacy.arguments import masked_parameters

_MODES = {
    "Throughput": "thrpt",
    "Average time": "avgt",
    "Sampling time": "sample",
    "Single shot invocation time": "ss",
}
_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "hr": 3600, "day": 86400}
_LOG_LEVEL = regex(r"^(?:\x1b\[[\d;]*m)*\[\S{1,40}\](?:\x1b\[[\d;]*m)* ")
"""sbt and Maven may put `[info]` before each line."""
_HEADING = regex(r"# (Threads|Benchmark mode|Benchmark|Parameters|Fork|Warmup Fork): (.*)")
_NUMBER = r"\d+[.,]\d+"
"""JMH follows the locale."""
_POWERS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_TIME = "|".join(_SECONDS)
_SCORE = regex(
    rf"(?:(?P<value>{_NUMBER})|≈ 10(?P<power>⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]{{1,2}}))"
    rf"(?: \S*\(99\.9%\) +(?P<error>{_NUMBER}))? (?P<unit>ops/(?:{_TIME})|(?:{_TIME}|B)/op)\b"
)
_ITERATION = regex(r"Iteration +\d+: +")
_RESULT = regex(r'Result "[^"]+":')
_BEFORE_MEAN = regex(r" +(?:mean = +)?")
_ALLOCATION = regex(r'Secondary result "[^"]+gc\.alloc\.rate\.norm":')
_REPORT_BEGINS_WITHIN = 4096


class ReportedBenchmark(Struct, eq=False):
    """One benchmark in one mode, with one set of parameters."""

    mode_title: str
    threads: int
    name: str = ""
    parameters: str = ""
    """Such as `(size = 8)`. The values may be private."""
    result: Score | None = None
    iterations: list[Score] = []
    allocation_per_operation: float | None = None

    @property
    def mode(self) -> str:
        return _MODES.get(self.mode_title, "")

    @property
    def score(self) -> Score | None:
        """JMH prints no result for a run that was cut short, or for a few single shots."""
        if self.result or not self.iterations:
            return self.result
        mean = fmean(each.value for each in self.iterations)
        is_rough = any(each.is_rough for each in self.iterations)
        return Score(
            mean, self.iterations[0].unit, is_rough=is_rough, is_unfinished=self.mode != "ss"
        )

    @property
    def operations_per_second(self) -> float | None:
        """Of all threads together. Single shots have pauses between them, and so no rate."""
        # The mean of the iterations' times would give too much weight to the slow ones.
        scores = self.iterations or [*filter(None, [self.result])]
        if not scores or any(x.is_rough or not x.value for x in scores) or self.mode == "ss":
            return None
        return fmean(map(self._rate, scores))

    def _rate(self, score: Score) -> float:
        above, _, below = score.unit.partition("/")
        if above == "ops":
            return score.value / _SECONDS[below]
        return self.threads / (score.value * _SECONDS[above])


class ReportedTrial(Struct, frozen=True):
    benchmark: ReportedBenchmark
    is_forked: bool
    is_warm_up: bool
    """JMH discards all the results of a warm-up fork."""


class JmhReport:
    def __init__(self) -> None:
        self.trials: list[ReportedTrial] = []
        """In the order in which they ran."""
        self._benchmark: ReportedBenchmark | None = None
        self._threads = 1
        self._previous = ""

    @classmethod
    def in_one_of(cls, files: Iterable[Path]) -> "JmhReport":
        """For a report that went to a file, as with `-o`. It is empty if none holds one."""
        report = cls()
        for file in sorted(files):
            with suppress(OSError), file.open("rb") as lines:
                if b"# JMH version" in lines.read(_REPORT_BEGINS_WITHIN):
                    lines.seek(0)
                    for line in lines:
                        report.read(line)
                    break
        return report

    def read(self, lines: bytes) -> None:
        """Whole lines, among which the program's own may be."""
        if self._benchmark or b"# " in lines:
            for line in lines.splitlines():
                self._read_line(_LOG_LEVEL.sub("", code_page.decode(line, "replace")))

    def labels(self, jvms: Iterable[Jvm]) -> dict[ReportedBenchmark, str]:
        """No two are alike. `jvms` ran the benchmarks."""
        benchmarks = dict.fromkeys(each.benchmark for each in self.trials)
        has_modes = len({each.mode for each in benchmarks}) > 1
        names = {each.name for each in benchmarks}
        are_distinct = len(set(map(short_name, names))) == len(names)
        thread_counts = Counter(name for name, _ in {(x.name, x.threads) for x in benchmarks})
        has_parameters = any(each.parameters for each in benchmarks)
        classes = ClassPath(path for each in jvms for path in each.class_path)
        literals = declared_values(classes) if has_parameters else ()
        private: dict[str, int] = {}

        def label(benchmark: ReportedBenchmark) -> str:
            parts = [
                short_name(benchmark.name) if are_distinct else benchmark.name,
                masked_parameters(benchmark.parameters, literals, private),
                benchmark.mode_title * has_modes,
                f"-t {benchmark.threads}" * (thread_counts[benchmark.name] > 1),
            ]
            return " ".join(filter(None, parts))

        return dict(zip(benchmarks, numbered(list(map(label, benchmarks))), strict=True))

    def _read_line(self, line: str) -> None:
        if heading := _HEADING.match(line):
            self._read_heading(heading[1], heading[2])
        elif self._benchmark and self.trials:
            self._read_score(line, self._benchmark)
        if not line.startswith("  N = "):  # it stands between a result's title and its mean
            self._previous = line

    def _read_heading(self, key: str, value: str) -> None:
        """A name and parameters count only in their places, since the program may print such."""
        benchmark = self._benchmark
        if key == "Threads":
            count = re.match(r"\d{1,9}", value)
            self._threads = int(count[0]) if count else 1
        elif key == "Benchmark mode":
            title = value.partition(",")[0]
            self._benchmark = ReportedBenchmark(title, self._threads) if title in _MODES else None
        elif not benchmark:
            return
        elif key == "Benchmark" and self._previous.startswith("# Benchmark mode: "):
            benchmark.name = value
        elif key == "Parameters" and self._previous.startswith("# Benchmark: "):
            benchmark.parameters = value
        elif key.endswith("Fork"):
            self.trials.append(ReportedTrial(benchmark, not value.startswith("N/A"), key != "Fork"))

    def _read_score(self, line: str, benchmark: ReportedBenchmark) -> None:
        lead = _ITERATION.match(line) or _BEFORE_MEAN.match(line)
        score = _score(line[lead.end() :]) if lead else None
        if not score:
            return
        if score.unit == "B/op":
            if _ALLOCATION.match(self._previous):
                benchmark.allocation_per_operation = score.value
        elif _RESULT.match(self._previous):
            benchmark.result = score
        elif _ITERATION.match(line) and not self.trials[-1].is_warm_up:
            benchmark.iterations.append(score)


def short_name(benchmark: str) -> str:
    """Without its package."""
    return ".".join(benchmark.split(".")[-2:])


def numbered(labels: Sequence[str]) -> list[str]:
    """Those that occur more than once become `Sum.add #1` and `Sum.add #2`."""
    counts = Counter(labels)
    return [
        f"{each} #{labels[: at + 1].count(each)}" if counts[each] > 1 else each
        for at, each in enumerate(labels)
    ]


def _score(text: str) -> Score | None:
    found = _SCORE.match(text)
    if not found:
        return None
    if found["power"]:
        return Score(10 ** int(found["power"].translate(_POWERS)), found["unit"], is_rough=True)
    value, error = (found[each] and found[each].replace(",", ".") for each in ("value", "error"))
    return Score(float(value), found["unit"], float(error) if error else None)
