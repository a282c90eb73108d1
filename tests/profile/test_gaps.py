"""Time that is easily missed or misnamed, and programs that are hard on the sampler."""

import resource
import subprocess
import sys

import pytest

from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.profile import session
from hsdisctl.profile.model import ProfileRequest
from hsdisctl.render.profile import content
from tests.profile.support import profile, using
from tests.sources.live.stacks.oracle import inclusive
from tests.sources.live.support import java, running

pytestmark = pytest.mark.lab

ON_THE_FIRST_THREAD = """
import ctypes, sys
from ctypes import POINTER, byref, c_char_p, c_int, c_void_p

class Arguments(ctypes.Structure):
    _fields_ = [("version", c_int), ("count", c_int), ("options", c_void_p), ("lax", c_int)]

def call(index, *arguments):
    function = ctypes.cast(env, POINTER(POINTER(c_void_p)))[0][index]
    return c_void_p(ctypes.CFUNCTYPE(c_void_p)(function)(env, *arguments))

option = (c_char_p * 2)(b"-Djava.class.path=" + sys.argv[2].encode())
vm, env, arguments = c_void_p(), c_void_p(), Arguments(0x10008, 1, ctypes.addressof(option))
ctypes.CDLL(sys.argv[1]).JNI_CreateJavaVM(byref(vm), byref(env), byref(arguments))
calls = call(6, b"Transfers")  # FindClass, GetStaticMethodID and CallStaticVoidMethod
call(141, calls, call(113, calls, b"main", b"([Ljava/lang/String;)V"), None)
"""

STOPPED_AT_THE_WORST_MOMENT = """
import os, signal, sys, time
from hsdisctl.profile.ptrace import PtraceSampler

def stop(*_):
    time.sleep(0.05)  # as on a loaded machine
    os.kill(os.getpid(), signal.SIGSTOP)
    print("released")

PtraceSampler._read = stop
PtraceSampler(int(sys.argv[1]))
"""


def program(folder, body):
    source = folder / "Program.java"
    source.write_text(
        "class Program { static volatile long sink;"
        f" public static void main(String[] a) throws Exception {{ {body} }} }}"
    )
    return source


@pytest.mark.parametrize("sampler", [using("perf"), using("ptrace")])
def test_short_threads_get_their_share_or_are_said_to_be_missed(sampler, machine_jdk, classes):
    with java(machine_jdk, classes, "ShortThreads") as jvm:
        found = session.of_process(
            jvm.pid, ProfileRequest(samples=800, sampler=sampler, duration=30)
        )
        jvm.stdin.write(b"?")
        jvm.stdin.flush()
        in_requests, in_background = map(int, jvm.stdout.readline().split())
    weights = inclusive(found.samples.stacks)
    request, background = weights["ShortThreads::request"], weights["ShortThreads::background"]
    error = request / (request + background) - in_requests / (in_requests + in_background)
    is_told = sampler == "ptrace" and any("samples miss" in x for x in content.notes(found))
    assert abs(error) < 0.12 or is_told


@pytest.mark.needs("ptrace")
def test_the_first_thread_of_a_program_that_embeds_a_jvm_is_sampled(machine_jdk, classes, hsdisctl):
    library = machine_jdk / "lib/server/libjvm.so"
    command = ["--", sys.executable, "-c", ON_THE_FIRST_THREAD, library, classes]
    answer = profile(hsdisctl, "--sampler", "ptrace", "--samples", 150, "--top", 0, *command)
    assert answer["ending"] == "done"
    assert any(each["method"].startswith("Transfers") for each in answer["methods"])


@pytest.mark.needs("sampler")
def test_a_program_thread_with_a_collectors_name_is_no_collector(machine_jdk, tmp_path):
    body = (
        'new Thread(() -> { System.out.println("ready");'
        ' for (;;) sink += new Throwable().hashCode(); }, "CMS export").start();'
    )
    with running(machine_jdk / "bin/java", "-Xmx256m", program(tmp_path, body)) as jvm:
        found = session.of_process(jvm.pid, ProfileRequest(samples=400))
    by_activity = {each.activity: each.weight for each in found.others}
    assert by_activity["jvm"] > 3 * by_activity.get("collector", 0)
    assert inclusive(found.samples.stacks)["java.lang.Throwable::<init>"] > 40


@pytest.mark.needs("siblings", "ptrace")
def test_the_jvm_runs_on_if_the_sampler_is_stopped_while_it_holds_a_thread(machine_jdk, classes):
    with java(machine_jdk, classes, "Linger") as jvm:
        command = [sys.executable, "-c", STOPPED_AT_THE_WORST_MOMENT, str(jvm.pid)]
        assert subprocess.check_output(command, timeout=60) == b"released\n"


@pytest.mark.needs("sampler")
def test_the_profile_comes_before_a_shutdown_hook_that_never_ends_is_killed(
    machine_jdk, tmp_path, monkeypatch
):
    body = (
        "Runnable spin = () -> { for (;;) sink++; };"
        ' Runtime.getRuntime().addShutdownHook(new Thread(spin)); System.out.println("ready");'
        " spin.run();"
    )

    def progress(sampling):
        return b"ready" in b"".join(said)

    said = []
    monkeypatch.setattr(session, "GRACE", 1)
    monkeypatch.setattr(session._Sampling, "progress", property(progress))
    words, jdk = [str(program(tmp_path, body))], choose_jdk(str(machine_jdk))

    def show(profiles):
        (found,) = profiles
        said.append(f"{found.ending}, {found.samples.total > 0}".encode())

    assert not session.of_program(words, jdk, ProfileRequest(), said.append, on_slow_end=show)
    assert said[-3:-1] == [b"done, True", b"hsdisctl: the program has 1 s to end.\n"]
    assert b"was killed" in said[-1]


@pytest.mark.needs("siblings", "ptrace")
def test_more_threads_than_files(machine_jdk, classes, hsdisctl):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))

    with java(machine_jdk, classes, "-Dthreads=500", "Linger", "Transfers") as jvm:
        answer = profile(
            hsdisctl, "--pid", jvm.pid, "--samples", 100, "--top", 0, preexec_fn=few_files
        )
    assert answer["sampler"] == "ptrace"
    assert answer["sampled_cpu_seconds"] > answer["cpu_seconds"] / 2
