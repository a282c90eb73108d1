"""What surrounds a sampler: JVMs that come and go, the clock and the budget. Nothing is real."""

import signal
from contextlib import nullcontext
from types import SimpleNamespace

import psutil
import pytest

from hsdisctl.errors import HsdisctlError
from hsdisctl.model.jit_state import MethodState
from hsdisctl.model.samples import Activation
from hsdisctl.process.user import Ended
from hsdisctl.profile import (
    descendants,
    jit_watch,
    linux_threads,
    sampled_jvm,
    session,
    thread_kinds,
)
from hsdisctl.profile.model import CpuTime, ProfileRequest
from hsdisctl.profile.sampler import Sample
from hsdisctl.sources.live.memory import ExitedError, TornError
from hsdisctl.sources.live.stacks.walker import CallStack
from tests.profile.test_causes import java, method, stub


class Clock:
    def __init__(self):
        self.now, self.cpu = 100.0, 0.0

    def monotonic(self):
        return self.now

    def thread_time(self):
        return self.cpu

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    made = Clock()
    for module in (descendants, jit_watch, sampled_jvm, session, thread_kinds):
        monkeypatch.setattr(module, "time", made)
    return made


def raising(error):
    def call(*_):
        raise error

    return call


class FakeJvm:
    """It gives a sample for each look, and exits after `lasts` of them."""

    def __init__(self, pid=1, lasts=99, pause=0.5, total=0):
        self.pid, self.lasts, self.has_exited, self.closed = pid, lasts, False, []
        self.attribution, self.effective_count = SimpleNamespace(total=total), 0
        self.sampler = SimpleNamespace(pause=pause, close=lambda: self.closed.append("sampler"))
        self.report_files = [pid]

    def collect(self):
        self.effective_count = self.attribution.total = self.attribution.total + 1
        self.has_exited = self.attribution.total >= self.lasts

    def close(self):
        self.closed.append("all")

    def is_alive(self):
        return not self.has_exited

    def finish_trials(self):
        return [self.pid]

    def profile(self, ending, notes):
        return self.pid, notes


def sampled(clock, *vms, kind=session._Sampling, ends_with_jvm=True, **asked):
    sampling, waiting = kind(ProfileRequest(**asked)), [vms]
    sampling.stop = SimpleNamespace(wait=clock.sleep, is_set=lambda: clock.now > 120)
    sampling.start(lambda: waiting.pop() if waiting else [], ends_with_jvm)
    sampling.join()
    sampling.done.result()
    return sampling


@pytest.fixture
def _fake_jvms(monkeypatch):
    for name in ("SampledJvm", "LaunchedJvm"):
        monkeypatch.setattr(session, name, lambda vm, request: vm())


@pytest.mark.parametrize(
    ("asked", "seconds", "totals"),
    [
        ({"duration": 2}, 2, [4, 14]),
        ({"duration": 2, "delay": 3}, 5, [4, 14]),
        ({"duration": 9, "samples": 13}, 1.5, [3, 13]),
        ({}, 20.5, [41, 51]),
    ],
)
@pytest.mark.usefixtures("_fake_jvms")
def test_the_busiest_jvm_or_the_time_ends_the_sampling(asked, seconds, totals, clock):
    found = sampled(clock, FakeJvm, lambda: FakeJvm(pause=2, total=10), **asked)
    assert (clock.now - 100, [each.attribution.total for each in found.jvms]) == (seconds, totals)
    found.close()
    assert [each.closed for each in found.jvms] == [["all"], ["all"]]


@pytest.mark.parametrize("ends_with_jvm", [True, False])
@pytest.mark.usefixtures("_fake_jvms")
def test_of_the_jvms_that_have_exited_only_the_busiest_is_kept(ends_with_jvm, clock):
    short, long, closed = FakeJvm(1, lasts=2), FakeJvm(2, lasts=3), []
    gone = raising(TornError)
    gone.process = SimpleNamespace(close=lambda: closed.append(True))
    kind = session._ProgramSampling
    found = sampled(
        clock, lambda: long, gone, lambda: short, kind=kind, ends_with_jvm=ends_with_jvm
    )
    assert (found.jvms, found.jvm_count, closed) == ([long], 2, [True])
    assert (short.closed, long.closed) == (["sampler", "all"], ["sampler"])
    assert (found.trials(), found.report_files) == ([1, 2], {1, 2})
    assert (clock.now == 101.5) is ends_with_jvm


@pytest.mark.usefixtures("_fake_jvms")
def test_a_jvm_that_still_runs_has_its_trials_once_and_a_failure_is_passed_on(clock):
    found = sampled(clock, FakeJvm, kind=session._ProgramSampling, samples=1)
    assert found.trials() == found.trials() == [1]
    with pytest.raises(LookupError):
        sampled(clock, raising(LookupError))


@pytest.mark.parametrize(
    ("takes", "has_ended", "sent", "told_at", "waited"),
    [
        (0, True, [], [], 0),
        (1.9, False, ["SIGTERM"], [], 1.9),
        (29, False, ["SIGTERM"], [2], 29),
        (99, False, ["SIGTERM", "SIGKILL"], [2], 30),
    ],
)
def test_a_program_is_asked_to_end_and_later_killed(
    takes, has_ended, sent, told_at, waited, clock, monkeypatch
):
    signals, told = [], []
    jvm, gone = FakeJvm(8), FakeJvm(9)
    jvm.is_alive, gone.has_exited = lambda: clock.now < 100 + takes, True
    stop = SimpleNamespace(is_set=lambda: has_ended or clock.now > 101)
    sampling = SimpleNamespace(jvms=[jvm, gone], stop=stop, has_killed=False)
    monkeypatch.setattr(session, "os", SimpleNamespace(kill=lambda *call: signals.append(call)))
    session._end(7, sampling, lambda: told.append(round(clock.now - 100, 1)))
    both = [(7, signal.SIGTERM), (8, signal.SIGTERM), (8, signal.SIGKILL)]
    assert sorted(signals, key=lambda x: (-x[1], x[0])) == both[: len(sent) + bool(sent)]
    assert (told, round(clock.now - 100, 1)) == (told_at, waited)
    assert (sampling.has_killed, jvm.closed) == ("SIGKILL" in sent, ["sampler"] * bool(sent))


def busiest(totals, status=0, ending="exited", trials=(), **asked):
    jvms = [FakeJvm(pid, total=total) for pid, total in enumerate(totals)]
    sampling = SimpleNamespace(jvms=jvms, jvm_count=len(jvms), trials=lambda: trials)
    try:
        return session._busiest(sampling, Ended(status, None), ending, ProfileRequest(**asked))
    except HsdisctlError as error:
        return f"{error.message} {error.next_step}"


def test_the_busiest_jvm_is_reported_unless_the_program_failed_early():
    assert busiest([1]) == busiest([400], 3) == busiest([1], 3, "done") == (0, [])
    assert busiest([1, 2]) == (1, ["The command started 2 JVMs. This is the busiest."])
    assert busiest([1], trials=[1])[1][0].startswith("No measured iteration of JMH")
    assert busiest([399], 3) == busiest([], 3)
    assert busiest([], 3).startswith("The program failed, with exit status 3.")
    assert busiest([]).endswith("use --pid.")
    assert busiest([], delay=1).endswith("Give it a shorter --delay, or more work.")


@pytest.mark.parametrize(
    ("status", "ending", "has_killed", "notes"),
    [
        (3, "exited", False, ["The program failed, with exit status 3."]),
        (0, "exited", False, []),
        (3, "done", False, []),
        (
            3,
            "done",
            True,
            ["The program did not end within 30 s of being asked to, and was killed."],
        ),
    ],
)
def test_how_the_program_ended(status, ending, has_killed, notes):
    sampling = SimpleNamespace(has_killed=has_killed)
    assert session._notes_on_end(sampling, Ended(status, None), ending) == notes


@pytest.fixture
def jvm(clock, monkeypatch):
    """Its sampler gives as many samples as it may, and each takes a millisecond to walk."""

    def add(samples, seconds):
        attribution.total += len(samples)
        clock.cpu += len(samples) / 1000

    closed = []
    attribution = SimpleNamespace(total=0, add=add)
    sampler = SimpleNamespace(take=range, period=0.001, counts_kernel=False)
    sampler.close = lambda: closed.append("sampler")
    process = SimpleNamespace(pid=7, read=lambda *_: b"", close=lambda: closed.append("process"))
    monkeypatch.setattr(sampled_jvm, "Reader", lambda vm: None)
    monkeypatch.setattr(sampled_jvm, "Attribution", lambda *_: attribution)
    monkeypatch.setattr(sampled_jvm, "start_sampler", lambda *_: sampler)
    monkeypatch.setattr(sampled_jvm, "cpu_times", lambda pid: (2 * clock.now, clock.now))
    vm = SimpleNamespace(process=process, library=SimpleNamespace(base=1), closed=closed)
    return sampled_jvm.SampledJvm(vm, ProfileRequest())


def test_walking_may_take_half_a_cpu(jvm, clock):
    totals = []
    for seconds in (1.99999, 0, 0.99999):  # a walk is taken to cost 0.2 ms, and then 0.6 ms
        clock.sleep(seconds)
        jvm.collect()
        totals.append(jvm.attribution.total)
    assert totals == [5000, 5008, 5008 + 833]
    assert jvm.seconds == pytest.approx(2.99998)
    jvm.close()
    assert jvm.vm.closed == ["sampler", "process"]


def test_cpu_time_is_accounted_four_times_a_second(jvm, clock):
    totals = []
    for _ in range(4):
        clock.sleep(0.25)
        jvm.collect()
        totals.append(jvm._cpu_time.total)
    assert totals == [0, 1.5, 1.5, 3]
    assert jvm.cpu_time_between((1, 2), (5, 4), 3000) == CpuTime(6, 2, 3)
    jvm.sampler.counts_kernel = True
    assert jvm.cpu_time_between((1, 2), (5, 4), 3000) == CpuTime(6, 0, 3)


@pytest.mark.parametrize(("error", "has_exited"), [(ExitedError(7), True), (TornError(), False)])
def test_the_last_samples_of_a_jvm_that_ends_are_dropped(error, has_exited, jvm, monkeypatch):
    assert jvm.is_alive()
    jvm.vm.process.read = raising(error)
    jvm.collect()
    assert (jvm.has_exited, jvm.is_alive(), jvm.attribution.total) == (has_exited, False, 0)
    monkeypatch.setattr(sampled_jvm, "start_sampler", raising(HsdisctlError("Refused.", "")))
    with pytest.raises(type(error)):
        sampled_jvm.SampledJvm(jvm.vm, ProfileRequest())


@pytest.fixture
def processes(monkeypatch):
    """By pid, a parent and a number of threads."""
    table = {}

    def process(pid):
        if pid not in table:
            raise psutil.NoSuchProcess(pid)
        return SimpleNamespace(ppid=lambda: table[pid][0], num_threads=lambda: table[pid][1])

    monkeypatch.setattr(psutil, "pids", lambda: list(table))
    monkeypatch.setattr(psutil, "Process", process)
    monkeypatch.setattr(descendants, "open_vm", lambda pid: pid)
    return table


def test_each_jvm_among_the_descendants_is_found_once(processes, clock):
    found = descendants.Descendants(1)

    def look(after=0.11):
        clock.sleep(after)
        return sorted(found.new_jvms())

    processes.update({1: (0, 1), 2: (1, 1), 3: (2, 1), 9: (0, 5)})
    assert look() == []
    processes.update({3: (2, 2), 4: (3, 2), 5: (4, 2)})
    assert look(0) == [3, 4, 5]
    processes[6] = 1, 2
    assert (look(0.09), look(0.02), look()) == ([], [6], [])
    del processes[3], processes[4]
    assert look() == []
    processes.update({3: (1, 2), 4: (9, 2)})  # their pids are used again
    assert look() == [3]


@pytest.mark.parametrize(
    ("error", "is_java", "is_raised"),
    [
        (TornError(), True, False),
        (HsdisctlError("Refused.", ""), False, False),
        (HsdisctlError("Refused.", ""), True, True),
    ],
)
def test_only_a_jvms_refusal_is_an_error(error, is_java, is_raised, processes, monkeypatch):
    processes[1] = 0, 2
    monkeypatch.setattr(descendants, "open_vm", raising(error))
    monkeypatch.setattr(descendants, "is_java", lambda pid: is_java)
    with pytest.raises(HsdisctlError) if is_raised else nullcontext():
        assert not list(descendants.Descendants(1).new_jvms())


IN_JVM, IN_LIBC, IN_JAVA = Activation("jvm", function="f"), Activation("native"), java("App::a")


@pytest.mark.parametrize(
    ("name", "stacks", "kinds", "walked"),
    [
        ("main", [(IN_JVM, True)] * 2, ["jvm"] * 2, 2),
        ("GC Thread#0", [(IN_JVM, True)] * 2, ["collector"] * 2, 1),
        ("GC Thread#0", [(IN_JVM, False)] * 2, ["collector"] * 2, 2),
        ("GC Thread#0", [(IN_LIBC, True)] * 2, ["collector"] * 2, 2),
        ("GC Thread#0", [(IN_LIBC, False)], ["native"], 1),
        ("C2 CompilerThre", [(IN_LIBC, False)], ["compiler"], 1),
        ("GC Thread#0", [(IN_JAVA, True), (IN_JVM, True)], ["compiled", "jvm"], 2),
        ("G1 Conc", [(Activation("interpreter"), True)], ["interpreter"], 1),
        ("G1 Conc", [(Activation("native", stack=IN_JAVA.stack), True)], ["native"], 1),
    ],
)
def test_a_threads_name_counts_only_if_it_runs_no_java(name, stacks, kinds, walked):
    copies = []

    def walk(registers, stack):
        copies.append(stack)
        return CallStack((registers[0],), is_whole=registers[1])

    process = SimpleNamespace(thread_name=lambda thread: name)
    threads = thread_kinds.ThreadKinds(process, SimpleNamespace(walk=walk))
    found = [threads.stack_of(Sample(1, each, b"x")).activations[0].activity for each in stacks]
    assert (found, copies.count(b"x")) == (kinds, walked)


def test_what_is_known_of_a_thread_lasts_two_seconds(clock):
    names = iter(["GC Thread#0", "C1 CompilerThre"])
    walker = SimpleNamespace(walk=lambda innermost, _: CallStack((innermost,), is_whole=True))
    threads = thread_kinds.ThreadKinds(SimpleNamespace(thread_name=lambda _: next(names)), walker)
    found = []
    for seconds, innermost in [(0, IN_JAVA), (2, IN_JVM), (0.1, IN_JVM)]:
        clock.sleep(seconds)
        threads.refresh()
        found.append(threads.stack_of(Sample(1, innermost)).activations[0].activity)
    assert found == ["compiled", "jvm", "compiler"]


@pytest.fixture
def watch(clock, monkeypatch):
    """A method's address is its name, and its size is the time at which it was read."""
    reader = SimpleNamespace(
        state=lambda name, _: MethodState(method(f"App::{name}"), clock.now),
        tested_classes=lambda name: [1, 2] if name == "tests" else [],
    )
    glances = iter([3, 0, 3, 3, 3, 3, 3, 4, *[0] * 8])
    names = dict(enumerate(["a/Turns", "a/Quiet", "a/J", "a/I"], 1))
    monkeypatch.setattr(jit_watch, "MethodDataReader", lambda vm: reader)
    monkeypatch.setattr(
        jit_watch, "TrapEvents", lambda vm: SimpleNamespace(recent=lambda: ["trap"])
    )
    monkeypatch.setattr(jit_watch, "Metadata", lambda vm: SimpleNamespace(class_name=names.get))
    vm = SimpleNamespace(tables=SimpleNamespace(get=lambda *_: next(glances)))
    methods = SimpleNamespace(addresses_of=lambda hot: {x: x.name for x in hot if x.name != "lost"})
    code_cache = SimpleNamespace(full_count=lambda: 2)
    made = jit_watch.JitWatch(SimpleNamespace(vm=vm, code_cache=code_cache), methods)

    def look(*stacks, after=1, code=None):
        for each in stacks:
            made.add(CallStack(each, code=code))
        clock.sleep(after)
        made.look()
        return made.state()

    return look


def names_in(state):
    return sorted(each.method.name for each in state.methods)


def test_the_eight_hottest_methods_with_two_samples_are_read(watch):
    def run(name):
        return stub("other"), java(f"App::{name}", "App::outer"), java("App::main")

    assert names_in(watch(run("once"), *[run("lost"), run("twice")] * 2)) == ["twice"]
    assert names_in(watch(run("once"))) == ["twice"]
    hot = [run(f"m{number}") for number in range(9) for _ in range(2 + number)]
    assert names_in(watch(*hot)) == [*(f"m{number}" for number in range(1, 9)), "twice"]


def test_a_compiled_methods_address_comes_from_its_code_for_one_look(watch):
    lost, code = [(java("App::lost"),)] * 2, SimpleNamespace(nmethod=SimpleNamespace(method="a"))
    assert watch(*lost, code=code).methods == (MethodState(method("App::a"), 101),)
    assert watch(*lost).methods == (MethodState(method("App::a"), 101),)


def test_the_methods_that_were_read_longest_ago_make_room(watch, monkeypatch):
    monkeypatch.setattr(jit_watch, "_MOST_KEPT", 2)
    states = [watch(*[(java(f"App::{name}"),)] * 2) for name in "abac"]
    assert list(map(names_in, states[2:])) == [["a", "b"], ["a", "c"]]


def test_looks_come_at_first_five_times_a_second_and_later_once(watch):
    assert watch(after=0.21).cache_full_count is None
    assert watch(after=0.001).cache_full_count == 2
    watch(after=100)
    hot = [(IN_JAVA,)] * 2
    assert (names_in(watch(*hot, after=0.99)), names_in(watch(after=0.02))) == ([], ["a"])


def test_traps_and_supertypes_are_read_where_samples_point_at_them(watch):
    trap = stub("UncommonTrapBlob")
    assert watch((trap,), (IN_JAVA, trap)).recent_traps == watch((trap,)).recent_traps == ()
    found = watch(*[(trap, java("App::tests"))] * 2)
    assert (found.recent_traps, found.cached_supertypes) == (("trap",), {"a.Turns": ("a.I", "a.J")})


@pytest.fixture
def proc(monkeypatch):
    files = {"schedstat": b"5 0 1"}
    monkeypatch.setattr(linux_threads, "_read", lambda pid, thread, name: files.get(name, b""))
    return files


@pytest.mark.parametrize(
    ("content", "seconds"), [(b"2500000000 7 3", 2.5), (b"0 0 1", 1e-9), (b"0 0 0", 0), (b"", None)]
)
def test_a_threads_time_by_the_scheduler(content, seconds, proc):
    clocks = linux_threads.LinuxClocks(7)
    proc["schedstat"] = content
    assert clocks.of_thread(8) == seconds


@pytest.mark.parametrize("schedstat", [b"", b"0 0 0"])
def test_a_threads_time_by_its_ticks(schedstat, proc):
    proc["schedstat"] = schedstat
    clocks = linux_threads.LinuxClocks(7)
    assert (clocks.of_thread(8), clocks.is_running(8)) == (None, False)
    proc["stat"] = b"8 (a) S (b) R 1 2 3 4 5 6 7 8 9 10 200 50 11 12"
    assert (clocks.of_thread(8), clocks.is_running(8)) == (2.5, True)
