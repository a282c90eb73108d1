"""Which samples are those of measured iterations."""

from types import SimpleNamespace

import pytest

from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activation
from hsdisctl.model.stack import Frame
from hsdisctl.profile import sampled_jvm
from hsdisctl.profile.jmh import trials
from hsdisctl.profile.jmh.runner import phase_at
from hsdisctl.profile.model import ProfileRequest
from hsdisctl.profile.sampler import Sample
from hsdisctl.profile.thread_kinds import ThreadKinds
from hsdisctl.sources.launched.jmh import FORK
from hsdisctl.sources.live.stacks.walker import CallStack
from hsdisctl.sources.live.vm import HotSpotVm
from tests.profile.jmh.support import stub_of
from tests.sources.live.made_up import MadeUpJvm

CALL, OTHER_CALL = b"\xb6\x07\x00", b"\xb6\x08\x00"
RUNNER = 1
TASK = Method("org.openjdk.jmh.runner.BenchmarkHandler$BenchmarkTask", "call")
STACKS = {
    "stub": (stub_of("add"), TASK),
    "setup": (Method("a.Sum", "setUp"), TASK),
    "pool": (Method("a.Sum", "help"),),
}


@pytest.mark.parametrize(
    ("called", "bci", "phase"),
    [
        ("park poll runIteration", 3, "warm-up"),
        ("park poll runIteration", 6, "measurement"),
        ("park awaitWarmupReady runIteration", 6, "between"),
        ("write iterationResult", 9, "between"),
    ],
)
def test_the_second_call_of_run_iteration_measures(called, bci, phase):
    frames = [Frame(Method("x.Y", name), 0) for name in called.split()]
    frames += (Frame(Method("org.openjdk.jmh.runner.BaseRunner", "run"), x) for x in (bci, 0))
    assert phase_at(frames, OTHER_CALL + CALL + CALL + OTHER_CALL) == phase


@pytest.fixture
def run(monkeypatch):
    """Each step is the runner's phase, the worker, and the weights of the batch before it."""
    now = SimpleNamespace(allocated=0, batches=[])

    def stack_of(self, sample):
        methods = STACKS[sample.stack.decode()]
        return CallStack(tuple(Activation("interpreter", stack=(Frame(x, 0),)) for x in methods))

    sampler = SimpleNamespace(name="perf", period=1, lost=0, notes=(), counts_kernel=False)
    sampler.take = lambda most: now.batches.pop(0) if now.batches else []
    runner = SimpleNamespace(thread_id=RUNNER, phase=lambda threads: now.phase)
    monkeypatch.setattr(sampled_jvm, "start_sampler", lambda *_: sampler)
    monkeypatch.setattr(ThreadKinds, "stack_of", stack_of)
    monkeypatch.setattr(trials, "Runner", lambda *_: runner)
    monkeypatch.setattr(
        trials, "java_threads", lambda vm: [SimpleNamespace(id=x) for x in (RUNNER, now.worker)]
    )
    monkeypatch.setattr(trials, "allocated_bytes", lambda *_: now.allocated)

    def run(command, *steps, late=()):
        monkeypatch.setattr(HotSpotVm, "facts", lambda self: Jvm(command=command))
        jvm = trials.LaunchedJvm(HotSpotVm(MadeUpJvm()), ProfileRequest())
        for now.phase, now.worker, weights in steps:
            batch = [Sample(now.worker, {}, x.encode(), n) for x, n in weights.items()]
            now.batches = [*now.batches, batch, *late]
            late = ()
            now.allocated += 10
            jvm.collect()
        return jvm.finish_trials()

    return run


def test_a_batch_counts_only_between_two_looks_that_both_saw_jmh_measure(run):
    phases = ["warm-up", "measurement", "measurement", "between", "measurement", "measurement"]
    (trial,) = run(FORK, *((x, 2, {"stub": 10**at}) for at, x in enumerate(phases)))
    assert (trial.profile.samples.total, trial.warm_up.total) == (100_100, 11_011)
    assert (trial.stub, trial.allocated) == (stub_of("add"), 20)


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
