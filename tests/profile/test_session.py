"""When sampling ends and which sampler is used, with a made-up JVM and made-up samplers."""

import errno
import os
import threading
from contextlib import nullcontext

import pytest

from hsdisctl.errors import HsdisctlError
from hsdisctl.profile import linux_samplers, session
from hsdisctl.profile.model import ProfileRequest
from hsdisctl.profile.sampler import Sample, Sampler
from hsdisctl.sources.live import linux
from hsdisctl.sources.live.memory import ExitedError
from hsdisctl.sources.live.vm import HotSpotVm
from tests.sources.live.made_up import LIBC, MadeUpJvm


@pytest.fixture
def profile(monkeypatch):
    """Each batch has ten samples, and the JVM exits during the fourth."""
    jvm = MadeUpJvm()

    class Steady(Sampler):
        period = pause = batches = 0

        def __init__(self, name, error):
            self.name = name
            if error:
                raise OSError(error, os.strerror(error))

        def take(self, most):
            self.batches += 1
            jvm.has_exited = self.batches > 3
            return [Sample(1, {"pc": LIBC})] * 10

        def close(self):
            pass

    def run(perf_error=0, ptrace_error=0, **request):
        monkeypatch.setattr(linux_samplers, "PerfSampler", lambda _: Steady("perf", perf_error))
        monkeypatch.setattr(
            linux_samplers, "PtraceSampler", lambda _: Steady("ptrace", ptrace_error)
        )
        return session.of_process(jvm.pid, ProfileRequest(**request))

    monkeypatch.setattr(session, "wait_for_vm", lambda pid: HotSpotVm(jvm))
    monkeypatch.setattr(linux, "setting", {"kernel.perf_event_paranoid": 4}.get)
    return run


@pytest.mark.parametrize(
    ("asked", "ending", "total"),
    [
        ({"samples": 20}, "done", 20),
        ({"duration": 1e-9}, "done", 10),
        ({"duration": 1000}, "exited", 30),
    ],
)
def test_sampling_ends_at_the_first_limit(asked, ending, total, profile):
    found = profile(**asked)
    assert (found.sampler, found.ending, found.samples.total) == ("perf", ending, total)


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (errno.EACCES, "perf_event_paranoid is 4"),
        (errno.EPERM, "seccomp"),
        (errno.EMFILE, "ulimit -n"),
    ],
)
def test_ptrace_stands_in_for_perf_and_the_reason_is_given(error, said, profile):
    found = profile(perf_error=error, samples=1)
    assert found.sampler == "ptrace"
    assert said in found.notes[0]


def test_the_sampler_that_was_asked_for_is_used_or_its_refusal_is_an_error(profile):
    assert profile(sampler="ptrace", samples=1).sampler == "ptrace"
    with pytest.raises(HsdisctlError, match="refused perf_event_open"):
        profile(sampler="perf", perf_error=errno.EACCES)
    with pytest.raises(HsdisctlError, match="stop the threads"):
        profile(sampler="ptrace", ptrace_error=errno.EPERM)


@pytest.mark.parametrize("scope", [0, 1])
def test_root_without_the_capability_is_offered_only_what_can_work(scope, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(linux, "setting", {"kernel.yama.ptrace_scope": scope}.get)
    error = linux.refusal(4242)
    assert ("own user" in error.next_step) == (not scope)
    assert ("ptrace_scope is 1" in error.message) == bool(scope)


@pytest.mark.parametrize("delay", [0, 99])
def test_ctrl_c_gives_what_there_is_by_then(delay, profile, monkeypatch):
    def interrupt(*_):
        assert delay or sampling.wait(30)
        raise KeyboardInterrupt

    sampling = threading.Event()
    monkeypatch.setattr(session.SampledJvm, "collect", lambda _: sampling.set())
    monkeypatch.setattr(session, "wait", interrupt)
    with pytest.raises(KeyboardInterrupt) if delay else nullcontext():
        found = profile(delay=delay)
        assert (found.ending, found.notes) == ("interrupted", ())


def test_a_jvm_that_exits_is_said_to(profile, monkeypatch):
    assert profile().notes[0].endswith("exited. This is its time until then.")
    with pytest.raises(ExitedError):
        profile()
