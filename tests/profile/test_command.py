"""How a profile ends, and what it leaves of the JVM."""

import ctypes
import json
import os
import random
import shlex
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from hsdisctl.model.recording import Jvm
from hsdisctl.profile import session
from hsdisctl.profile.model import ProfileRequest
from hsdisctl.profile.ptrace import PtraceSampler
from hsdisctl.sources.live.memory import ExitedError
from hsdisctl.sources.live.vm import HotSpotVm
from tests.profile.support import APART, profile, sampling, share, using, wait_until
from tests.sources.live.support import java, running


@pytest.mark.parametrize(
    "arguments",
    [(), ("--pid", 1, "--", "Foo"), ("4242",), ("--pid", 1, "--duration", "nan")],
)
def test_bad_usage_is_refused(arguments, hsdisctl):
    assert "error:" in hsdisctl("profile", *arguments, status=2).stderr


@pytest.mark.needs("siblings", "sampler")
def test_an_idle_jvm_has_too_few_samples(machine_jdk, classes, hsdisctl):
    with java(machine_jdk, classes, "Linger") as jvm:
        assert "Too few samples" in hsdisctl("profile", "--pid", jvm.pid, "--duration", 0.1).stdout


def test_a_program_that_fails_is_said_to(hsdisctl):
    result = hsdisctl("profile", "--", "NoSuchClass", status=1)
    assert "Could not find or load main class" in result.stderr
    assert "exit status 1" in result.stderr


@pytest.mark.lab
@pytest.mark.parametrize("sampler", [using("perf"), using("ptrace")])
@pytest.mark.parametrize("ending", ["interrupted", "exited"])
@pytest.mark.needs("siblings")
def test_an_early_end_gives_what_there_is(ending, sampler, machine_jdk, classes):
    with (
        java(machine_jdk, classes, *APART, "Split", "methods") as jvm,
        sampling(jvm.pid, "--duration", "1000", "--sampler", sampler) as command,
    ):
        _let_it_work(jvm.pid, seconds=1.2)
        (command if ending == "interrupted" else jvm).send_signal(signal.SIGINT)
        answer = json.loads(command.communicate(timeout=120)[0])
    assert (command.returncode, answer["ending"]) == (0, ending)
    assert "Split::heavy" in [each["method"] for each in answer["methods"] if each["loops"]]
    assert any(ending in note for note in answer["notes"])
    assert ("--pid" in answer["next_command"]) == (ending == "interrupted")


@pytest.mark.lab
@pytest.mark.needs("siblings", "ptrace")
def test_the_jvm_runs_on_after_the_sampler_is_killed(machine_jdk, classes):
    moments = random.Random(1)
    with java(machine_jdk, classes, "Restless") as jvm:
        os.set_blocking(jvm.stdout.fileno(), False)
        for _ in range(10):
            with sampling(jvm.pid, "--duration", "300", "--sampler", "ptrace") as command:
                time.sleep(moments.uniform(0, 0.05))
                while not _traced_threads(jvm.pid):  # the worst moment
                    assert command.poll() is None
                command.kill()
            assert not _traced_threads(jvm.pid)
            jvm.stdout.read()
            wait_until(jvm.stdout.read)
        assert jvm.poll() is None


def test_a_jvm_that_ends_just_before_the_sampling_is_no_refusal(machine_jdk, classes, monkeypatch):
    def end_it(pid):
        jvm.kill()
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        return PtraceSampler(pid)

    monkeypatch.setattr("hsdisctl.profile.linux_samplers.PtraceSampler", end_it)
    with java(machine_jdk, classes, "Linger") as jvm, pytest.raises(ExitedError):
        session.of_process(jvm.pid, ProfileRequest(duration=1, sampler="ptrace"))


@pytest.mark.needs("sampler")
def test_a_class_path_that_the_jvm_tells_late_is_used(machine_jdk, classes, monkeypatch):
    early, facts = [Jvm()], HotSpotVm.facts
    monkeypatch.setattr(HotSpotVm, "facts", lambda vm: early.pop() if early else facts(vm))
    with java(machine_jdk, classes, *APART, "Split", "methods") as jvm:
        assert session.of_process(jvm.pid, ProfileRequest(samples=60)).jvm.class_path == (classes,)


@pytest.mark.lab
@pytest.mark.needs("siblings", "perf")
def test_time_in_the_kernel_is_said_to_be_left_out(hsdisctl, tmp_path):
    source = tmp_path / "Reads.java"
    source.write_text(
        "class Reads { public static void main(String[] a) throws Exception {"
        ' var in = new java.io.FileInputStream("/dev/urandom");'
        ' System.out.println("ready"); for (var all = new byte[1 << 16]; ; ) in.read(all); } }'
    )
    with running("java", source) as jvm, sampling(jvm.pid, "--duration", "1000") as command:
        _let_it_work(jvm.pid, seconds=3)
        command.send_signal(signal.SIGINT)
        answer = json.loads(command.communicate(timeout=120)[0])
    assert any("of its CPU time in the kernel" in note for note in answer["notes"])


@pytest.mark.lab
@pytest.mark.needs("sampler")
def test_the_jvm_that_a_script_starts_is_found(classes, hsdisctl):
    script = f'java -version; java {APART[0]} "{APART[1]}" -cp {classes} Split methods hunter2; :'
    answer = profile(hsdisctl, "--samples", 800, "--", "sh", "-c", script)
    assert answer["methods"][0]["method"] == "Split::heavy"
    assert answer["inlined"] is not None
    assert "hunter2" not in str(answer)
    wait_until(lambda: not _is_running(answer["pid"]))


@pytest.mark.lab
@pytest.mark.needs("ptrace")
def test_without_perf_events_it_stops_threads(classes, hsdisctl):
    program = ["--", *APART, "-cp", classes, "Split", "methods"]
    answer = profile(hsdisctl, "--samples", 300, *program, preexec_fn=_forbid_perf_events)
    assert answer["sampler"] == "ptrace"
    assert any("refused perf_event_open" in note for note in answer["notes"])
    assert share(answer["methods"], "Split::heavy") > 0.1

    insisting = ["profile", "--sampler", "perf", *program]
    result = hsdisctl(*insisting, status=1, preexec_fn=_forbid_perf_events)
    assert f"sudo {sys.executable} -m hsdisctl profile --sampler perf --" in result.stderr


@pytest.mark.lab
@pytest.mark.needs("root")
def test_the_launched_form_needs_no_capability_and_passes_over_what_it_may_not_read(classes):
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", sys.executable]
    shielded = (  # as sudo and gpg are
        "import ctypes, threading; ctypes.CDLL(None).prctl(4, 0); threading.Timer(1, int).start()"
    )
    script = shlex.join([sys.executable, "-c", shielded])
    script += "; " + shlex.join(["java", *APART, "-cp", str(classes), "Split", "methods"])
    program = ["--", "sh", "-c", script]
    command = [*powerless, "-m", "hsdisctl", "profile", "--json", "--samples", "600", *program]
    answer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert answer["methods"][0]["method"] == "Split::heavy"


@pytest.mark.needs("root")
def test_another_users_jvm_gets_the_sudo_command(machine_jdk, classes):
    as_nobody = (
        "import os, hsdisctl.sources.live.linux, hsdisctl.profile.session\n"
        "from hsdisctl.cli.app import create_app, main\n"
        "create_app(['profile']); os.setgid(65534); os.setuid(65534); main()"
    )
    with java(machine_jdk, classes, "Linger") as jvm:
        command = [sys.executable, "-c", as_nobody, "profile", "--pid", str(jvm.pid)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "another user" in result.stderr
    assert f"sudo {sys.executable} -m hsdisctl profile --pid {jvm.pid}" in result.stderr


def _forbid_perf_events():
    """For this process and its children, as a container's seccomp filter does."""
    load_number, if_equal, answer = 0x20, 0x15, 0x06
    perf_event_open, not_permitted, allow = 298, 0x50001, 0x7FFF0000
    rules = [
        (load_number, 0, 0, 0),
        (if_equal, 0, 1, perf_event_open),
        (answer, 0, 0, not_permitted),
        (answer, 0, 0, allow),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    prctl, no_new_privileges, seccomp = ctypes.CDLL(None).prctl, 38, 22
    assert prctl(no_new_privileges, 1, 0, 0, 0) == 0
    assert prctl(seccomp, 2, struct.pack("HP", len(rules), ctypes.addressof(code)), 0, 0) == 0


def _let_it_work(pid, seconds):
    """In CPU time, so that a loaded machine gives as many samples."""
    times = psutil.Process(pid).cpu_times
    enough = sum(times()) + seconds
    wait_until(lambda: sum(times()) > enough)


def _is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _traced_threads(pid):
    traced = []
    for thread in Path(f"/proc/{pid}/task").iterdir():
        try:
            status = (thread / "status").read_text()
        except (FileNotFoundError, ProcessLookupError):
            continue
        if "TracerPid:\t0" not in status or "stop" in status:
            traced.append(thread.name)
    return traced
