"""Which samples are those of measured iterations."""

from types import SimpleNamespace

import pytest

from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activation
from hsdisctl.model.stack import Frame
from hsdisctl.profile import sampled_jvm
from hsdisctl.profile.jmh import trials
from hsdisctl.profile.model import CpuTime, ProfileRequest
from hsdisctl.profile.sampler import Sample
from hsdisctl.profile.thread_kinds import ThreadKinds
from hsdisctl.sources.launched.jmh import FORK
from hsdisctl.sources.live.stacks.walker import CallStack
from hsdisctl.sources.live.vm import HotSpotVm
from tests.profile.jmh.support import stub_of
from tests.sources.live.made_up import MadeUpJvm

RUNNER = 1
TASK = Method("org.openjdk.jmh.runner.BenchmarkHandler$BenchmarkTask", "call")
STACKS = {
    "stub": (stub_of("add"), TASK),
    "setup": (Method("a.Sum", "setUp"), TASK),
    "pool": (Method("a.Sum", "help"),),
}


@pytest.fixture
def run(monkeypatch):
    """Each step is the runner's phase, the worker, and the weights of the batch before it."""
    now = SimpleNamespace(allocated=0, batches=[], seconds=0)

    def stack_of(self, sample):
        methods = STACKS[sample.stack.decode()]
        return CallStack(tuple(Activation("interpreter", stack=(Frame(x, 0),)) for x in methods))

    sampler = SimpleNamespace(name="perf", period=1, lost=0, notes=(), counts_kernel=False)
    sampler.take = lambda most: now.batches.pop(0) if now.batches else []
    runner = SimpleNamespace(thread_id=RUNNER, phase=lambda threads: now.phase)
    monkeypatch.setattr(sampled_jvm, "start_sampler", lambda *_: sampler)
    monkeypatch.setattr(ThreadKinds, "stack_of", stack_of)
    monkeypatch.setattr(trials, "JmhRunner", lambda *_: runner)
    monkeypatch.setattr(
        trials, "java_threads", lambda vm: [SimpleNamespace(id=x) for x in (RUNNER, now.worker)]
    )
    monkeypatch.setattr(trials, "allocated_bytes", lambda *_: now.allocated)
    monkeypatch.setattr(trials, "cpu_times", lambda _: (3 * now.seconds, now.seconds))
    monkeypatch.setattr(trials.LaunchedJvm, "seconds", property(lambda _: now.seconds))

    def run(command, *steps, late=()):
        monkeypatch.setattr(HotSpotVm, "facts", lambda self: Jvm(command=command))
        jvm = trials.LaunchedJvm(HotSpotVm(MadeUpJvm()), ProfileRequest())
        for now.phase, now.worker, weights in steps:
            batch = [Sample(now.worker, {}, x.encode(), n) for x, n in weights.items()]
            now.batches = [*now.batches, batch, *late]
            late = ()
            now.allocated += 10
            now.seconds += 2
            jvm.collect()
        run.jvm, run.count = jvm, jvm.effective_count
        return jvm.finish_trials()

    return run


def test_a_batch_counts_only_between_two_looks_that_both_saw_jmh_measure(run):
    phases = ["warm-up", "measurement", "measurement", "between", "measurement", "measurement"]
    (trial,) = run(FORK, *((x, 2, {"stub": 10**at}) for at, x in enumerate(phases)))
    assert (trial.profile.samples.total, trial.warm_up.total) == (100_100, 11_011)
    assert (trial.stub, trial.allocation) == (stub_of("add"), trials.AllocatedBytes(20, 4))
    assert (trial.profile.seconds, trial.profile.cpu_time) == (4, CpuTime(16, 4, 100_100))
    assert run.count == trial.profile.effective_count > 0
    assert run.jvm.finish_trials() == [trial]


def test_what_a_setup_allocates_is_not_the_benchmarks(run):
    batches = [{"stub": 1}, {"stub": 1, "setup": 1}, {"stub": 1, "pool": 1}]
    (trial,) = run(FORK, *(("measurement", 2, each) for each in batches))
    assert (trial.profile.seconds, trial.allocation) == (4, trials.AllocatedBytes(10, 2))


def test_a_new_thread_has_allocated_all_of_its_bytes_and_a_fork_has_one_trial(run):
    steps = [("measurement", worker, {"stub": 1}) for worker in (2, 2, 3)]
    (trial,) = run(FORK, *steps, ("warm-up", 3, {"pool": 1}))
    assert (trial.allocation.size, trial.warm_up.total) == (10 + 30, 1)


@pytest.mark.parametrize(("command", "owner"), [(FORK, "parent"), ("a.Main", "own")])
def test_the_report_may_be_in_a_file_that_jmhs_own_jvm_writes(run, monkeypatch, command, owner):
    def process(pid):
        name = "parent" if pid == -1 else "own"
        files = [SimpleNamespace(path=name, mode="w"), SimpleNamespace(path="a.jar", mode="r")]
        return SimpleNamespace(ppid=lambda: -1, open_files=lambda: files)

    monkeypatch.setattr(sampled_jvm, "cpu_times", lambda _: None)
    monkeypatch.setattr(trials.psutil, "Process", process)
    run(command, ("warm-up", 2, {"stub": 1}))
    assert [each.name for each in run.jvm.report_files] == [owner]


def test_samples_from_between_a_batch_and_the_first_look_are_not_measured(run):
    late = [[Sample(2, {}, b"stub", 50)]]
    (trial,) = run(FORK, *[("measurement", 2, {"stub": 1})] * 2, late=late)
    assert (trial.profile.samples.total, trial.warm_up.total) == (1, 51)


def test_a_setup_is_left_out_and_the_benchmarks_other_threads_are_not(run):
    (trial,) = run(FORK, *[("measurement", 2, {"stub": 1, "setup": 10, "pool": 100})] * 2)
    assert trial.profile.samples.total == 101


def test_without_forks_a_warm_up_or_a_new_worker_begins_the_next_trial(run):
    def measuring(worker, weight):
        return [("measurement", worker, {"stub": weight})] * 2

    warm_up = [("warm-up", 2, {"stub": 1000})]
    found = run("a.Main", *warm_up, *measuring(2, 1), *warm_up, *measuring(2, 2), *measuring(3, 4))
    assert [each.profile.samples.total for each in found] == [1, 2, 4]


def test_a_fork_is_a_trial_even_if_it_never_measures(run):
    (trial,) = run(FORK, ("warm-up", 2, {"stub": 1}))
    assert (trial.stub, trial.profile.seconds) == (None, 0)


def test_without_forks_a_trial_lasts_as_long_as_its_worker(run):
    (trial,) = run("a.Main", *[("measurement", 2, {"stub": 1})] * 5)
    assert trial.profile.samples.total == 3


def test_a_jvm_that_runs_no_stub_has_no_trial(run):
    assert run("a.Main", *[("measurement", 2, {"pool": 1})] * 3) == []
    assert run.count == 3


def test_without_forks_nothing_is_counted_until_jmh_measures(run):
    assert (run("a.Main", *[("warm-up", 2, {"stub": 1})] * 3), run.count) == ([], 0)


def test_only_the_first_look_at_a_measurement_discards_what_came_late(run):
    late = [[Sample(2, {}, b"stub", 50)]]
    (trial,) = run(FORK, ("warm-up", 2, {"stub": 1}), late=late)
    assert trial.warm_up.total == 1


@pytest.mark.parametrize("times", [[None, (1, 1)], [(1, 1), None]])
def test_cpu_time_takes_two_readings(run, monkeypatch, times):
    monkeypatch.setattr(trials, "cpu_times", lambda _: times.pop())
    (trial,) = run(FORK, *[("measurement", 2, {"stub": 1})] * 2)
    assert (trial.profile.samples.total, trial.profile.cpu_time) == (1, CpuTime())
