"""Turns a sampler's stacks into Samples, at once: the JVM soon gives an address to other code."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct, field
from msgspec.structs import replace

from hsdisctl.model.code import CodeBlob, Syntax
from hsdisctl.model.samples import SampledCode, Samples
from hsdisctl.profile.counts import StackCounts, Timeline
from hsdisctl.profile.jit_watch import JitWatch
from hsdisctl.profile.sampler import Sample
from hsdisctl.profile.thread_kinds import ThreadKinds
from hsdisctl.sources.live.heaps import Nmethod
from hsdisctl.sources.live.memory import ExitedError, TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.stacks.walker import Walker

_MOST_TRACKED = 1000
_HOT_SHARE, _HOT_SAMPLES = 0.01, 10


class _Tracked(Struct):
    """A compilation whose samples are counted for each instruction."""

    nmethod: Nmethod
    total: int = 0
    by_address: Counter[int] = field(default_factory=Counter)
    blob: CodeBlob | None = None
    stub_names: dict[int, str] = {}


class Attribution:
    def __init__(self, reader: Reader, syntax: Syntax) -> None:
        self.jvm = reader.vm.facts()
        self.counts = StackCounts()
        self.walked = 0
        """The samples themselves, whatever their weights."""
        self._reader = reader
        self._syntax = syntax
        self._walker = Walker(reader)
        self._threads = ThreadKinds(reader.vm.process, self._walker)
        self._timeline = Timeline()
        self._jit = JitWatch(reader, self._walker.names.methods)
        self._tracked: dict[int, _Tracked] = {}
        self._has_copied = False

    @property
    def total(self) -> int:
        return self.counts.total

    def add(self, batch: Iterable[Sample], seconds: float = 0) -> None:
        """`seconds` is the time since the sampling began."""
        self._walker.refresh()
        self._threads.refresh()
        self._timeline.advance(seconds)
        uncopied = []
        for sample in batch:
            found = self._threads.stack_of(sample)
            self.walked += 1
            self.counts.add(found.activations, found.is_whole, sample.weight)
            self._timeline.add(found.activations[0], sample.weight)
            self._jit.add(found)
            if found.code and found.activations[0].compilation:
                tracked = self._count_in(found.code.nmethod, sample)
                if not tracked.blob:
                    uncopied.append(tracked)
        self._jit.look()

        # Copying is slow and the next batch is waiting, so only the hottest gets its turn.
        hottest = max(uncopied, key=lambda each: each.total, default=None)
        if hottest and hottest.total >= self._hot_from:
            self._copy_code(hottest)
            self._drop_coldest()
        elif len(self._tracked) > _MOST_TRACKED:
            self._drop_coldest()

    def samples(self) -> Samples:
        """All so far, with the code of the hot methods."""
        samples = Samples(
            self.counts.stacks(),
            has_all_positions=self._walker.names.has_all_positions,
            timeline=self._timeline.intervals(),
            jit=self._jit.state(),
        )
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

    def _count_in(self, nmethod: Nmethod, sample: Sample) -> _Tracked:
        if not (tracked := self._tracked.get(nmethod.id)):
            tracked = self._tracked[nmethod.id] = _Tracked(nmethod)
        tracked.total += sample.weight
        tracked.by_address[sample.registers["pc"]] += sample.weight
        return tracked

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
