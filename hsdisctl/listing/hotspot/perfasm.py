"""The hot regions in a report of JMH's perfasm, with the samples on each instruction."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.errors import InputError
from hsdisctl.listing import cpus
from hsdisctl.listing.hotspot import headers, printed
from hsdisctl.model.code import CodeBlob, Origin
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.samples import Activation, SampledCode, SampledStack, Samples
from hsdisctl.patterns import regex
from hsdisctl.privacy.arguments import masked_parameters
from hsdisctl.privacy.code import shown_instruction, without_values

LONGEST_REGION = 50_000
"""In lines. By default, JMH leaves out a region of more than 1,000."""

_NUMBER = regex(r"(\d+(?:[.,]\d+)?)(%?)")
_CODE = regex(r"([^;a-zA-Z]{0,200}?)(0x([0-9a-f]{8,16}):\s.*|;.*)")
_HEX_ROW = regex(r"0x\w+: +(?:;|[0-9a-f]{4} [0-9a-f]{4}\b)")
_SAMPLED_ROW = regex(r"% [^\w\n%]{0,200}0x[0-9a-f]{8,16}:")
_OPENING = regex(r"\.*\[Hottest Region (\d+)\]")
_BENCHMARK = regex(r"# Benchmark: (\S+)")
_PARAMETERS = regex(r"# Parameters: (.+)")
_EVENT = regex(r"Column 1: (\S+) .*?(\d+) events\)")
_PAST_REGION = ("....[", "# JMH", "# Benchmark")
_MARKS = ("[Hottest Region ", "# Benchmark: ", "# Parameters: ", "Column 1: ")


class PerfasmRun(Struct, frozen=True):
    """What the report says above its regions. A paste may have none of it."""

    benchmark: str | None = None
    event: str | None = None
    samples: int | None = None


class Region(Struct, frozen=True):
    """Weights are for the first event, as JMH printed them."""

    run: PerfasmRun
    number: int | None
    title: str
    weight: float | None
    unit: str
    """`%`, or nothing where the profiler was told to show counts."""
    samples: Samples
    """It has no code if the report has no assembly for the region."""


class RegionReader(Struct):
    """Takes a log piece by piece, and keeps nothing of it but the regions."""

    _regions: list[Region] = []
    _run: PerfasmRun = PerfasmRun()
    _number: int | None = None
    _lines: list[str] = []
    _private_values: dict[str, int] = {}

    def feed(self, text: str) -> None:
        """`text` is whole lines."""
        is_open = self._number is not None or self._lines
        if is_open or any(mark in text for mark in _MARKS) or _SAMPLED_ROW.search(text):
            for line in text.split("\n"):
                if line.strip():
                    self._take(line)

    def finish(self) -> list[Region]:
        self._close()
        return self._regions

    def _take(self, line: str) -> None:
        words = line.strip()
        if found := _OPENING.match(words):
            self._close()
            self._number = int(found[1])
        elif "<total for region" in line:
            self._close(total=line)
        elif _CODE.match(line) or (self._number is not None and not words.startswith(_PAST_REGION)):
            self._lines.append(line)  # rows count even if they were pasted without their heading
            if len(self._lines) > LONGEST_REGION:
                self._refuse_if_sampled()
        else:
            self._close()
            self._run = _updated(self._run, words, self._private_values)

    def _refuse_if_sampled(self) -> None:
        if any(map(_SAMPLED_ROW.search, self._lines)):
            raise InputError(
                f"A hot region has more than {LONGEST_REGION:,} lines.",
                "Run perfasm with a lower tooBigThreshold or mergeMargin.",
            )
        self._number, self._lines = None, []

    def _close(self, total: str | None = None) -> None:
        number, lines = self._number, self._lines
        self._number, self._lines = None, []
        if number is not None or any(map(_SAMPLED_ROW.search, lines)):
            self._regions.append(_region(self._run, number, lines, total))


def _updated(run: PerfasmRun, line: str, private_values: dict[str, int]) -> PerfasmRun:
    if found := _BENCHMARK.match(line):
        return PerfasmRun(found[1])
    if (found := _PARAMETERS.match(line)) and run.benchmark:
        return PerfasmRun(f"{run.benchmark} {masked_parameters(found[1], (), private_values)}")
    if found := _EVENT.match(line):
        return replace(run, event=found[1], samples=int(found[2]))
    return run


def _region(run: PerfasmRun, number: int | None, lines: list[str], total: str | None) -> Region:
    rows = [row for line in lines if (row := _CODE.match(line))]
    title = "" if not lines or _CODE.match(lines[0]) else headers.unescape(lines[0]).strip(" ,")
    counts = list(_leftmost_counts(rows))
    whole = _NUMBER.search(total.partition("<")[0]) if total else None
    every = [count for _, count in counts] + ([whole] if whole else [])
    # Columns are aligned on the right, and blank where an event has no sample.
    first_column = min((count.end() for count in every), default=0) + 2
    weights = {address: _value(count) for address, count in counts if count.end() <= first_column}
    weight = _value(whole) if whole else None
    unit = every[0][2] if every else "%"

    origin = headers.of_region(title)
    stack = SampledStack((_activation(origin),), weight or sum(weights.values()))
    blob = _blob(origin, headers.unescape("\n".join(row[2] for row in rows)))
    code = (SampledCode(blob, weights),) if blob else ()
    return Region(run, number, title, weight, unit, Samples((stack,), code, are_counts=False))


def _activation(origin: Origin) -> Activation:
    if not (origin.method and origin.compiler and origin.compile_id):
        return Activation("unknown", function=origin.name)
    compilation = Compilation(origin.compile_id, origin.method, origin.compiler, origin.tier)
    return Activation("compiled", compilation)


def _blob(origin: Origin, code: str) -> CodeBlob | None:
    # Hex is of no use here: JMH counts only the samples on the first byte of each row.
    instructions = [] if _HEX_ROW.search(code) else printed.parse(without_values(code))[0]
    shown = tuple(map(shown_instruction, instructions))
    return CodeBlob(origin, cpus.cpu_of_text(code), shown) if shown else None


def _leftmost_counts(rows: list[re.Match[str]]) -> Iterator[tuple[int, re.Match[str]]]:
    for row in rows:
        if row[3] and (count := _NUMBER.search(row[1])):
            yield int(row[3], 16), count


def _value(count: re.Match[str]) -> float:
    return float(count[1].replace(",", "."))
