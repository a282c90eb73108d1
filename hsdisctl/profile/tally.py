"""Counts samples. Each is named at once, since the JVM soon gives its address to other code."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct, field

from hsdisctl.listing import CodeBlob, Syntax
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import short_name
from hsdisctl.model.recording import Compilation
from hsdisctl.profile.model import records_all_positions
from hsdisctl.profile.native import UNKNOWN, Bucket, NativeCode
from hsdisctl.profile.sampler import Sample
from hsdisctl.sources.live.debuginfo import DebugInfo
from hsdisctl.sources.live.heaps import Nmethod, Stub
from hsdisctl.sources.live.memory import TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.reader import Reader

_MOST_TRACKED = 1000
_HOT_SHARE, _HOT_SAMPLES = 0.01, 10

CompilationKey = tuple[Method, str, int, bool]
"""A method, its compiler, its tier and whether it is OSR code."""


class Tracked(Struct):
    """One compilation that has had samples."""

    nmethod: Nmethod
    compilation: Compilation
    info: DebugInfo
    total: int = 0
    samples: Counter[int] = field(default_factory=Counter)
    names: dict[int, Method] = {}
    """Of the methods in its frames, by address. The JVM keeps those as long as it keeps this."""
    block: CodeBlob | None = None
    stub_names: dict[int, str] = {}

    @property
    def version(self) -> CompilationKey:
        compiled = self.compilation
        return compiled.method, compiled.compiler, self.nmethod.tier, compiled.osr


class Tally:
    """Its memory grows with the code that runs, and not with time."""

    def __init__(self, reader: Reader, syntax: Syntax) -> None:
        self.total = 0
        self.versions: Counter[CompilationKey] = Counter()
        self.inlined: Counter[tuple[Method, Method]] = Counter()
        """By the inlined method, and the compiled method that holds it."""
        self.innermost: Counter[Method] = Counter()
        self.elsewhere: Counter[Bucket] = Counter()
        self.tracked: dict[int, Tracked] = {}
        self.jvm = reader.vm.facts()
        self._has_copied = False
        self._reader = reader
        self._syntax = syntax
        self._native = NativeCode(reader)
        self._has_positions = records_all_positions(reader.vm.flags)
        self._last_batch: list[Nmethod] = []
        self._methods: dict[Method, Method] = {}
        """So that each name is kept once."""

    @property
    def hot_from(self) -> float:
        """The samples from which a method's code is worth reading."""
        return max(_HOT_SAMPLES, _HOT_SHARE * self.total)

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
            tracked.stub_names = reader.stubs.names_in(tracked.block)
        if not self._has_copied:  # a JVM that was starting had not told its class path yet
            self.jvm, self._has_copied = reader.vm.facts(), True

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

        if uncopied := [x for x in touched if x.total >= self.hot_from and not x.block]:
            self.copy_code(max(uncopied, key=lambda each: each.total))  # one, to be back in time
        if uncopied or len(self.tracked) > _MOST_TRACKED:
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
            frames = [(self._inlined(tracked, x, metadata), n) for x, n in addresses.items()]
        except TornError:
            return None
        if not reader.code_cache.still_holds(nmethod):
            return None

        total = addresses.total()
        self.total += total
        self.versions[tracked.version] += total
        tracked.total += total
        tracked.samples.update(addresses)
        for methods, count in frames:
            if methods:
                self.innermost[methods[0]] += count
            for method in set(methods):
                self.inlined[method, tracked.compilation.method] += count
        return self.tracked.setdefault(nmethod.id, tracked)

    def _inlined(self, tracked: Tracked, address: int, metadata: Metadata) -> list[Method]:
        """Read anew each time: to keep them for each address would take hundreds of megabytes."""
        position = tracked.info.position_after(address) if self._has_positions else None
        scopes = tracked.info.stack(position)[:-1] if position else []
        for scope in scopes:
            if scope.method not in tracked.names:
                method = metadata.method(scope.method)
                tracked.names[scope.method] = self._methods.setdefault(method, method)
        return [tracked.names[scope.method] for scope in scopes]

    def _count(self, place: Bucket, count: int) -> None:
        self.total += count
        self.elsewhere[place] += count

    def _stub(self, blob: Stub, address: int) -> Bucket:
        if blob.name == "Interpreter":
            return "interpreter", None, None
        return "stubs", None, self._reader.stubs.routine_at(address, blob) or blob.name

    def _wrapper(self, nmethod: Nmethod, metadata: Metadata) -> Bucket:
        if not (compilation := self._reader.compilation(nmethod, metadata)):
            return UNKNOWN
        return ("stubs", None, f"wrapper of {short_name(compilation.method)}")

    def _drop_coldest(self) -> None:
        """Their samples stay with their methods. Only the share of each instruction is lost."""
        hottest = sorted(self.tracked.values(), key=lambda each: -each.total)
        for each in hottest:
            if each.block and each.total < self.hot_from / 2:
                each.block, each.stub_names = None, {}
        if len(hottest) > _MOST_TRACKED:
            self.tracked = {each.nmethod.id: each for each in hottest[: _MOST_TRACKED * 3 // 4]}
