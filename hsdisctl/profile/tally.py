"""Counts samples. Each is named at once, since the JVM soon gives its address to other code."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from hsdisctl.java.method import Method
from hsdisctl.listing import Block, Syntax
from hsdisctl.live.debuginfo import DebugInfo
from hsdisctl.live.heaps import Nmethod, Stub
from hsdisctl.live.memory import TornError
from hsdisctl.live.metadata import Metadata
from hsdisctl.live.reader import Reader
from hsdisctl.profile.model import records_all_positions
from hsdisctl.profile.native import UNKNOWN, NativeCode, Place
from hsdisctl.profile.sampler import Sample
from hsdisctl.recording.model import Compilation

_MOST_TRACKED = 1000
_COPY_FROM_SHARE = 0.01
_COPY_FROM_SAMPLES = 10
_MOST_COPIES = 100

Version = tuple[Method, str, int, bool]
"""A method, its compiler, its tier and whether it is OSR code."""


@dataclass
class Tracked:
    """One compilation that has had samples."""

    nmethod: Nmethod
    compilation: Compilation
    info: DebugInfo
    total: int = 0
    samples: Counter[int] = field(default_factory=Counter)
    block: Block | None = None
    stub_names: dict[int, str] = field(default_factory=dict)

    @property
    def version(self) -> Version:
        compiled = self.compilation
        return compiled.method, compiled.compiler, self.nmethod.tier, compiled.osr


class Tally:
    """Its memory grows with the code that runs, and not with time."""

    def __init__(self, reader: Reader, syntax: Syntax) -> None:
        self.total = 0
        self.versions: Counter[Version] = Counter()
        self.inlined: Counter[tuple[Method, Method]] = Counter()
        """By the inlined method, and the compiled method that holds it."""
        self.innermost: Counter[Method] = Counter()
        self.elsewhere: Counter[Place] = Counter()
        self.tracked: dict[int, Tracked] = {}
        self.jvm = reader.vm.facts()
        self._reader = reader
        self._syntax = syntax
        self._native = NativeCode(reader)
        self._has_positions = records_all_positions(reader.vm.flags)
        self._last_batch: list[Nmethod] = []

    def add(self, samples: Iterable[Sample]) -> None:
        in_methods: dict[Nmethod, Counter[int]] = defaultdict(Counter)
        self._native.begin_batch()
        code_cache, blob = self._reader.code_cache, None
        for (thread, address), count in sorted(Counter(samples).items(), key=lambda x: x[0][1]):
            if address not in code_cache:
                self._count(self._native.place(thread, address), count)
                continue
            if not blob or address >= blob.address + blob.size:
                blob = code_cache.blob_at(address)
            if isinstance(blob, Nmethod):
                in_methods[blob][address] += count
            else:
                self._count(self._stub(blob, address) if blob else UNKNOWN, count)
        if in_methods:
            self._add_to_methods(in_methods)

    def copy_code(self, tracked: Tracked) -> None:
        """For the report, by when the JVM may have freed it or exited."""
        reader = self._reader
        tracked.block = reader.block(tracked.nmethod, Metadata(reader.vm), self._syntax)
        if tracked.block:
            self.jvm = reader.vm.facts()  # a JVM that is starting has not told its class path yet
            tracked.stub_names = reader.stubs.names_in(tracked.block)

    def _add_to_methods(self, in_methods: dict[Nmethod, Counter[int]]) -> None:
        metadata = Metadata(self._reader.vm)
        touched = []
        for nmethod, addresses in in_methods.items():
            if self._has_replaced_another(nmethod):
                self._count(UNKNOWN, addresses.total())
            elif not nmethod.tier:
                self._count(self._wrapper(nmethod, metadata), addresses.total())
            elif tracked := self._count_in(nmethod, addresses, metadata):
                touched.append(tracked)
            else:
                self._count(UNKNOWN, addresses.total())
        self._last_batch = list(in_methods)

        least = max(_COPY_FROM_SAMPLES, _COPY_FROM_SHARE * self.total)
        if uncopied := [each for each in touched if each.total >= least and not each.block]:
            self.copy_code(max(uncopied, key=lambda each: each.total))  # one, to be back in time
            self._drop_coldest()
        elif len(self.tracked) > _MOST_TRACKED:
            self._drop_coldest()

    def _has_replaced_another(self, nmethod: Nmethod) -> bool:
        """Then the samples may be those of the code that was there a moment ago."""
        return nmethod.id not in self.tracked and any(
            each.id != nmethod.id and -each.size < each.address - nmethod.address < nmethod.size
            for each in self._last_batch
        )

    def _count_in(
        self, nmethod: Nmethod, addresses: Counter[int], metadata: Metadata
    ) -> Tracked | None:
        """None, with nothing counted, if the code has gone."""
        reader = self._reader
        try:
            if not (tracked := self.tracked.get(nmethod.id)):
                if not (compilation := reader.compilation(nmethod, metadata)):
                    return None
                tracked = Tracked(nmethod, compilation, DebugInfo(reader.vm, nmethod.address))
            # Read anew each time: to keep them for each address would take hundreds of megabytes.
            frames = {
                x: _inlined(tracked.info, x, metadata) for x in addresses if self._has_positions
            }
        except TornError:
            return None
        if not reader.code_cache.still_holds(nmethod):
            return None

        total = addresses.total()
        self.total += total
        self.versions[tracked.version] += total
        tracked.total += total
        tracked.samples.update(addresses)
        for address, methods in frames.items():
            self.innermost.update(dict.fromkeys(methods[:1], addresses[address]))
            for method in set(methods):
                self.inlined[method, tracked.compilation.method] += addresses[address]
        return self.tracked.setdefault(nmethod.id, tracked)

    def _count(self, place: Place, count: int) -> None:
        self.total += count
        self.elsewhere[place] += count

    def _stub(self, blob: Stub, address: int) -> Place:
        if blob.name == "Interpreter":
            return "interpreter", None, None
        return "stubs", None, self._reader.stubs.routine_at(address, blob) or blob.name

    def _wrapper(self, nmethod: Nmethod, metadata: Metadata) -> Place:
        compilation = self._reader.compilation(nmethod, metadata)
        return ("stubs", None, f"wrapper of {compilation.method}") if compilation else UNKNOWN

    def _drop_coldest(self) -> None:
        """Their samples stay with their methods. Only the share of each instruction is lost."""
        hottest = sorted(self.tracked.values(), key=lambda each: -each.total)
        for each in [x for x in hottest if x.block][_MOST_COPIES:]:
            each.block = None
        if len(hottest) > _MOST_TRACKED:
            self.tracked = {each.nmethod.id: each for each in hottest[: _MOST_TRACKED * 3 // 4]}


def _inlined(info: DebugInfo, address: int, metadata: Metadata) -> tuple[Method, ...]:
    position = info.position_after(address)
    scopes = info.stack(position)[:-1] if position else []
    return tuple(metadata.method(scope.method) for scope in scopes)
