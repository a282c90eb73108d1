"""Turns sampled addresses into Samples, at once: the JVM soon gives an address to other code."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct, field
from msgspec.structs import replace

from hsdisctl.model.code import CodeBlob, Syntax
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import short_name
from hsdisctl.model.samples import Activation, SampledCode, SampledStack, Samples
from hsdisctl.model.stack import Frame
from hsdisctl.profile.native import UNKNOWN, NativeCode
from hsdisctl.profile.sampler import Sample
from hsdisctl.sources.live.debuginfo import DebugInfo
from hsdisctl.sources.live.heaps import Nmethod, Stub
from hsdisctl.sources.live.memory import ExitedError, TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.reader import Reader

_MOST_TRACKED = 1000
_HOT_SHARE, _HOT_SAMPLES = 0.01, 10


class _Tracked(Struct):
    """A compilation whose samples are counted for each instruction."""

    nmethod: Nmethod
    compilation: Compilation
    info: DebugInfo
    total: int = 0
    by_address: Counter[int] = field(default_factory=Counter)
    methods: dict[int, Method] = {}
    """Those in its frames, by address. The JVM keeps them as long as it keeps this code."""
    blob: CodeBlob | None = None
    stub_names: dict[int, str] = {}


class Attribution:
    """Its memory grows with the code that runs, and not with time."""

    def __init__(self, reader: Reader, syntax: Syntax) -> None:
        self.total = 0
        self.jvm = reader.vm.facts()
        self._reader = reader
        self._syntax = syntax
        self._native = NativeCode(reader)
        # Without this flag, the JVM knows the source of calls and safepoint polls alone.
        self._has_all_positions = reader.vm.flags.get("DebugNonSafepoints") == "true"
        self._counts: Counter[Activation] = Counter()
        self._tracked: dict[int, _Tracked] = {}
        self._interned: dict[Frame, Frame] = {}
        self._last_batch: list[Nmethod] = []
        self._has_copied = False

    def add(self, batch: Iterable[Sample]) -> None:
        in_nmethods: dict[Nmethod, Counter[int]] = defaultdict(Counter)
        self._native.begin_batch()
        code_cache, blob = self._reader.code_cache, None
        # In the order of addresses, so that each blob is looked up once.
        for (thread, address), count in sorted(Counter(batch).items(), key=lambda x: x[0][1]):
            if address not in code_cache:
                self._count(self._native.activation(thread, address), count)
                continue
            if not blob or address >= blob.address + blob.size:
                blob = code_cache.blob_at(address)
            if isinstance(blob, Nmethod):
                in_nmethods[blob][address] += count
            else:
                self._count(self._in_stub(blob, address) if blob else UNKNOWN, count)
        if in_nmethods:
            self._add_to_nmethods(in_nmethods)

    def samples(self) -> Samples:
        """All so far, with the code of the hot methods."""
        stacks = tuple(SampledStack((each,), count) for each, count in self._counts.items())
        samples = Samples(stacks, has_all_positions=self._has_all_positions)
        hot = (x for x, count in samples.by_compilation().items() if count >= self._hot_from)
        code = []
        for tracked in filter(None, (self._tracked.get(each.id) for each in hot)):
            if not tracked.blob:
                with suppress(ExitedError, TornError):
                    self._copy_code(tracked)
            if tracked.blob:
                code.append(SampledCode(tracked.blob, dict(tracked.by_address), tracked.stub_names))
        return replace(samples, code=tuple(code))

    @property
    def _hot_from(self) -> float:
        """The samples from which a method's code is worth reading."""
        return max(_HOT_SAMPLES, _HOT_SHARE * self.total)

    def _add_to_nmethods(self, in_nmethods: dict[Nmethod, Counter[int]]) -> None:
        metadata = Metadata(self._reader.vm)
        uncopied = []
        for nmethod, addresses in in_nmethods.items():
            if self._has_replaced_another(nmethod):
                self._count(UNKNOWN, addresses.total())
            elif not nmethod.tier:
                self._count(self._in_wrapper(nmethod, metadata), addresses.total())
            elif not (tracked := self._count_in(nmethod, addresses, metadata)):
                self._count(UNKNOWN, addresses.total())
            elif not tracked.blob:
                uncopied.append(tracked)
        self._last_batch = list(in_nmethods)

        # Copying is slow and the next batch is waiting, so only the hottest gets its turn.
        hottest = max(uncopied, key=lambda each: each.total, default=None)
        if hottest and hottest.total >= self._hot_from:
            self._copy_code(hottest)
            self._drop_coldest()
        elif len(self._tracked) > _MOST_TRACKED:
            self._drop_coldest()

    def _has_replaced_another(self, nmethod: Nmethod) -> bool:
        """If so, the samples may be those of the code that was at its address a moment ago."""
        return nmethod.id not in self._tracked and any(
            each.id != nmethod.id and -each.size < each.address - nmethod.address < nmethod.size
            for each in self._last_batch
        )

    def _count_in(
        self, nmethod: Nmethod, addresses: Counter[int], metadata: Metadata
    ) -> _Tracked | None:
        """None, with nothing counted, if the code has gone."""
        reader = self._reader
        try:
            if not (tracked := self._tracked.get(nmethod.id)):
                if not (compilation := reader.compilation(nmethod, metadata)):
                    return None
                tracked = _Tracked(nmethod, compilation, DebugInfo(reader.vm, nmethod.address))
            found = [(self._in_compiled(tracked, x, metadata), n) for x, n in addresses.items()]
        except TornError:
            return None
        if not reader.code_cache.still_holds(nmethod):
            return None

        for activation, count in found:
            self._count(activation, count)
        tracked.total += addresses.total()
        tracked.by_address.update(addresses)
        return self._tracked.setdefault(nmethod.id, tracked)

    def _count(self, activation: Activation, count: int) -> None:
        self.total += count
        self._counts[activation] += count

    def _in_compiled(self, tracked: _Tracked, address: int, metadata: Metadata) -> Activation:
        position = tracked.info.position_after(address) if self._has_all_positions else None
        scopes = tracked.info.stack(position) if position else []
        for scope in scopes:
            if scope.method not in tracked.methods:
                tracked.methods[scope.method] = metadata.method(scope.method)
        frames = (Frame(tracked.methods[each.method], each.bci) for each in scopes)
        stack = tuple(self._interned.setdefault(each, each) for each in frames)
        return Activation("compiled", tracked.compilation, stack)

    def _in_stub(self, blob: Stub, address: int) -> Activation:
        if blob.name == "Interpreter":
            return Activation("interpreter")
        routine = self._reader.stubs.routine_at(address, blob)
        return Activation("stubs", function=routine or blob.name)

    def _in_wrapper(self, nmethod: Nmethod, metadata: Metadata) -> Activation:
        if not (compilation := self._reader.compilation(nmethod, metadata)):
            return UNKNOWN
        return Activation("stubs", function=f"wrapper of {short_name(compilation.method)}")

    def _copy_code(self, tracked: _Tracked) -> None:
        """By the time of the report, the JVM may have freed the code or exited."""
        reader = self._reader
        tracked.blob = reader.block(tracked.nmethod, Metadata(reader.vm), self._syntax)
        if tracked.blob:
            tracked.stub_names = reader.stubs.names_in(tracked.blob)
        if not self._has_copied:  # a JVM that was starting had not told its class path yet
            self.jvm, self._has_copied = reader.vm.facts(), True

    def _drop_coldest(self) -> None:
        """Their samples stay with their methods. Only the share of each instruction is lost."""
        hottest = sorted(self._tracked.values(), key=lambda each: -each.total)
        for each in hottest:
            if each.blob and each.total < self._hot_from / 2:
                each.blob, each.stub_names = None, {}
        if len(hottest) > _MOST_TRACKED:
            self._tracked = {each.nmethod.id: each for each in hottest[: _MOST_TRACKED * 3 // 4]}
