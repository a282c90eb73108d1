"""From a program's run to its profiles, with the run and its JVMs made up."""

import threading
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.process.user import Ended
from hsdisctl.profile import session
from hsdisctl.profile.jmh.trials import BenchmarkTrial
from hsdisctl.profile.model import ProfileRequest
from tests.profile.jmh.support import fork, stub_of
from tests.profile.jmh.test_benchmarks import section
from tests.support.made_up import jdk_at

PID = 4242
WELL, FAILED, STOPPED = Ended(0, None), Ended(3, None), Ended(130, "interrupt")
REPORT = "# JMH version: 1.37\n" + section("add", 1)


def jvm(*trials, files=()):
    return SimpleNamespace(
        has_exited=False,
        effective_count=500,
        attribution=SimpleNamespace(total=500),
        sampler=SimpleNamespace(pause=0.001),
        collect=lambda: None,
        close=lambda: None,
        finish_trials=lambda: list(trials),
        report_files=files,
        profile=lambda ending, notes: replace(fork(), notes=tuple(notes)),
    )


def measured():
    return BenchmarkTrial(fork(), stub_of("add"))


@pytest.fixture
def run(monkeypatch, tmp_path):
    """The program ends once its JVMs are found, or with `samples` once it has been slow to."""
    monkeypatch.delenv("_JAVA_OPTIONS", raising=False)
    monkeypatch.setattr(session, "LaunchedJvm", lambda vm, request: vm)

    def run(*jvms, words="Main", ended=WELL, printed="", on_slow_end=None, vm="HotSpot", **asked):
        waiting, may_end = [jvms], threading.Event()

        def new_jvms():
            if not waiting and "samples" not in asked:
                may_end.set()
            return waiting.pop() if waiting else ()

        def end(pid, sampling, meanwhile):
            if "samples" in asked:
                meanwhile()
                sampling.has_killed = True
            may_end.set()

        def attend(command, environment, on_output, on_start, **_):
            run.flags = command[1:], environment.get("_JAVA_OPTIONS")
            on_start(PID)
            if printed:
                on_output(printed.encode())
            assert asked.get("delay", 0) > 1 or may_end.wait(30)
            return ended

        monkeypatch.setattr(session, "Descendants", lambda _: SimpleNamespace(new_jvms=new_jvms))
        monkeypatch.setattr(session, "attend", attend)
        monkeypatch.setattr(session, "_end", end)
        run.said = []
        jdk, request = replace(jdk_at(tmp_path, "21.0.5"), vm=vm), ProfileRequest(**asked)
        return session.of_program(
            words.split(), jdk, request, run.said.append, ["-Xint"], None, on_slow_end
        )

    return run


@pytest.mark.parametrize(
    ("how", "ending", "is_whole", "notes"),
    [
        ({}, "exited", True, ()),
        ({"delay": 1e-6}, "exited", False, ()),
        ({"ended": FAILED}, "exited", False, ("The program failed, with exit status 3.",)),
        ({"ended": STOPPED}, "interrupted", False, ()),
        ({"ended": Ended(0, "interrupt")}, "interrupted", False, ()),
    ],
)
def test_a_run_is_whole_if_it_is_sampled_to_its_successful_end(run, how, ending, is_whole, notes):
    (found,) = run(jvm(), **how)
    assert (found.ending, found.is_whole_run, found.notes) == (ending, is_whole, notes)


def test_a_jvm_that_ends_before_it_can_be_read_has_no_samples(run):
    (found,) = run()
    assert (found.pid, found.jvm.release, found.sampler) == (PID, "21.0.5", "none")
    assert (found.samples.total, found.seconds, found.ending) == (0, 0, "exited")


@pytest.mark.parametrize(
    ("how", "said"),
    [
        ({"words": "sh run.sh"}, "before hsdisctl could sample"),
        ({"delay": 99}, "before hsdisctl could sample"),
        ({"ended": FAILED}, "exit status 3"),
    ],
)
def test_otherwise_a_run_without_a_jvm_is_an_error(run, how, said):
    with pytest.raises(HsdisctlError, match=said):
        run(**how)


def test_another_vm_is_refused(run):
    with pytest.raises(InputError, match="is not HotSpot"):
        run(vm="OpenJ9")


def test_our_flags_go_in_the_environment_only_if_jmh_would_drop_them(run):
    flags = [*session.FLAGS, "-Xint"]
    run(jvm())
    assert run.flags == ([*flags, "Main"], None)
    echo = f"Picked up _JAVA_OPTIONS: {session.FLAGS[1]}\n"
    run(jvm(), words="org.openjdk.jmh.Main -jvmArgs -ea", printed=f"{echo}hello")
    assert run.flags == (["org.openjdk.jmh.Main", "-jvmArgs", "-ea"], " ".join(flags))
    assert b"".join(run.said) == b"hello\n"


@pytest.mark.parametrize(("printed", "size"), [(REPORT, 1), ("", 2)])
def test_jmhs_report_is_on_the_console_or_else_in_a_file(run, tmp_path, printed, size):
    (file := tmp_path / "report").write_text(REPORT.replace("n = 1", "n = 2"))
    (found,) = run(jvm(), jvm(measured(), files=[file]), printed=printed)
    assert found.benchmark.label == f"Sum.add (n = {size})"


@pytest.mark.parametrize(
    ("how", "label"),
    [
        ({"ended": STOPPED}, "Sum.add (n = 1)"),
        ({"ended": STOPPED, "delay": 1e-6}, "Sum.add"),
        ({}, "Sum.add"),
    ],
)
def test_a_missing_fork_is_the_last_only_if_the_run_was_stopped(run, how, label):
    (found,) = run(jvm(measured()), printed=REPORT + section("add", 2), **how)
    assert found.benchmark.label == label


def test_jmh_has_benchmarks_once_one_of_its_forks_has_measured(run):
    cold = BenchmarkTrial(replace(fork(), seconds=0), None)
    (found,) = run(jvm(cold), printed=REPORT)
    assert (found.benchmark, found.notes[0][:28]) == (None, "No measured iteration of JMH")
    assert len(run(jvm(measured(), cold), printed=REPORT + section("add", 2))) == 2


def test_the_profile_of_a_program_that_is_slow_to_end_is_handed_over_meanwhile(run):
    handed = []
    assert run(jvm(), samples=1, on_slow_end=handed.extend) == ()
    assert [(each.ending, each.notes) for each in handed] == [("done", ())]
    assert [each[:30] for each in run.said] == [
        b"hsdisctl: the program has 30 s",
        b"hsdisctl: The program did not ",
    ]
    (found,) = run(jvm(), samples=1)
    assert (found.ending, found.notes[0][-11:]) == ("done", "was killed.")
    assert run.said[0].startswith(b"hsdisctl: the profile follows when the program ends")


def test_an_error_in_showing_it_comes_after_the_programs_end(run):
    with pytest.raises(ZeroDivisionError):
        run(jvm(), samples=1, on_slow_end=lambda _: 1 / 0)
    assert len(run.said) == 1


def test_a_failure_of_the_sampling_is_passed_on(run):
    broken = jvm()
    broken.collect = lambda: 1 / 0
    with pytest.raises(ZeroDivisionError):
        run(broken)
