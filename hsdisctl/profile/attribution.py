"""Turns a sampler's stacks into Samples, at once: the JVM soon gives an address to other code."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from operator import attrgetter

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
from hsdisctl.sources.live.stacks.compiled import CompiledCode
from hsdisctl.sources.live.stacks.walker import CallStack, Walker

_MOST_TRACKED, _MOST_ADDRESSES = 1000, 60_000
_HOT_SHARE, _HOT_SAMPLES = 0.01, 10
_MOST_COPIED = 100_000
"""Bytes of machine code. Decoded, each takes some 150 of our memory."""


class _Tracked(Struct):
    """A compilation whose samples are counted for each instruction."""

    nmethod: Nmethod
    code_size: int
    total: int = 0
    by_address: dict[int, int] = field(default_factory=dict)
    blob: CodeBlob | None = None
    stub_names: dict[int, str] = {}


class Attribution:
    def __init__(self, reader: Reader, syntax: Syntax, walker: Walker | None = None) -> None:
        self.jvm = reader.vm.facts()
        self.counts = StackCounts()
        self.walked = 0
        """The samples themselves, whatever their weights."""
        self._reader = reader
        self._syntax = syntax
        self.walker = walker or Walker(reader)
        self._threads = ThreadKinds(reader.vm.process, self.walker)
        self._timeline = Timeline()
        self._jit = JitWatch(reader, self.walker.names.methods)
        self._tracked: dict[int, _Tracked] = {}
        self._has_copied = False
        self._addresses = 0
        """Of all the tracked compilations, those that have samples."""
        self._without_positions = 0
        """Samples in code that has positions only at its safepoints."""

    @property
    def total(self) -> int:
        return self.counts.total

    def fresh(self) -> "Attribution":
        """An empty one for the same JVM."""
        return Attribution(self._reader, self._syntax, self.walker)

    def add(
        self,
        batch: Iterable[Sample],
        seconds: float = 0,
        admits: Callable[[Sample, CallStack], bool] | None = None,
    ) -> list[CallStack]:
        """Returns the stacks that it counted. `seconds` is the time since the sampling began."""
        self.walker.refresh()
        self._threads.refresh()
        self._timeline.advance(seconds)
        counted, uncopied = [], []
        for sample in batch:
            found = self._threads.stack_of(sample)
            if admits and not admits(sample, found):
                continue
            counted.append(found)
            self.walked += 1
            self.counts.add(found.activations, found.is_whole, sample.weight)
            self._timeline.add(found.activations[0], sample.weight)
            self._jit.add(found)
            if found.code and found.activations[0].compilation:
                tracked = self._count_in(found.code, sample)
                if not tracked.blob:
                    uncopied.append(tracked)
        self._jit.look()

        # Copying is slow and the next batch is waiting, so only the hottest gets its turn.
        hottest = max(uncopied, key=lambda each: each.total, default=None)
        if hottest and hottest.total >= self._hot_from and self._make_room_for(hottest):
            self._copy_code(hottest)
        if len(self._tracked) > _MOST_TRACKED or self._addresses > _MOST_ADDRESSES:
            self._drop_coldest()
        return counted

    def samples(self) -> Samples:
        """All so far, with the code of the hot methods."""
        samples = Samples(
            self.counts.stacks(),
            has_all_positions=self._has_all_positions(),
            timeline=self._timeline.intervals(),
            jit=self._jit.state(),
        )
        hot = (x for x, count in samples.by_compilation.items() if count >= self._hot_from)
        code = []
        for tracked in _as_many_as_fit(filter(None, (self._tracked.get(x.id) for x in hot))):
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

    def _has_all_positions(self) -> bool:
        has_flag = self._reader.vm.flags.get("DebugNonSafepoints") == "true"
        return has_flag and self._without_positions <= _HOT_SHARE * self.total

    def _count_in(self, code: CompiledCode, sample: Sample) -> _Tracked:
        if not (tracked := self._tracked.get(code.nmethod.id)):
            size = code.info.sections.code_end - code.info.sections.code
            tracked = self._tracked[code.nmethod.id] = _Tracked(code.nmethod, size)
        pc, by_address = sample.registers["pc"], tracked.by_address
        self._addresses += pc not in by_address
        by_address[pc] = by_address.get(pc, 0) + sample.weight
        tracked.total += sample.weight
        if not code.has_all_positions:
            self._without_positions += sample.weight
        return tracked

    def _copy_code(self, tracked: _Tracked) -> None:
        """By the time of the report, the JVM may have freed the code or exited."""
        reader = self._reader
        tracked.blob = reader.block(tracked.nmethod, Metadata(reader.vm), self._syntax)
        if tracked.blob:
            tracked.stub_names = reader.stubs.names_in(tracked.blob)
        if not self._has_copied:  # a JVM that was starting had not told its class path yet
            self.jvm, self._has_copied = reader.vm.facts(), True

    def _hottest_first(self) -> list[_Tracked]:
        return sorted(self._tracked.values(), key=attrgetter("total"), reverse=True)

    def _make_room_for(self, wanted: _Tracked) -> bool:
        """Drops the copies of colder code. Returns whether there is room."""
        hottest = self._hottest_first()
        warm = takewhile(lambda each: each.total >= self._hot_from / 2, hottest)
        kept = list(_as_many_as_fit(warm))
        for each in hottest[len(kept) :]:
            each.blob, each.stub_names = None, {}
        return any(each is wanted for each in kept)

    def _drop_coldest(self) -> None:
        """Their samples stay with their methods. Only the share of each instruction is lost."""
        hottest, self._tracked, self._addresses = self._hottest_first(), {}, 0
        for each in hottest[: _MOST_TRACKED * 3 // 4]:
            if self._addresses < _MOST_ADDRESSES * 3 // 4:
                self._tracked[each.nmethod.id] = each
                self._addresses += len(each.by_address)


def _as_many_as_fit(hottest: Iterable[_Tracked]) -> Iterator[_Tracked]:
    """The last may go past the limit, so the first is never left out."""
    room = _MOST_COPIED
    for each in hottest:
        if room <= 0:
            return
        room -= each.code_size
        yield each
