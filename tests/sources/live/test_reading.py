"""Reading the machine's own JVM."""

import json
import os
import subprocess
import sys

import psutil
import pytest

from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.model.java.names import parse
from hsdisctl.sources.live import linux
from hsdisctl.sources.live.memory import ExitedError
from hsdisctl.sources.live.recording import attach
from tests.sources.live.support import POSITIONS, PROGRAMS, java, running


@pytest.fixture(scope="module")
def kernels(machine_jdk, classes):
    arguments = ("-Xbatch", "-Dpassword=hunter2", "Linger", "Kernels")
    with java(machine_jdk, classes, *POSITIONS, *arguments) as jvm:
        yield jvm


def test_a_recording_has_the_jvms_facts(kernels, machine_jdk, classes):
    with attach(kernels.pid) as recording:
        assert f'JAVA_VERSION="{recording.jvm.release}' in (machine_jdk / "release").read_text()
        assert recording.jvm.home == machine_jdk
        assert recording.jvm.class_path == (classes,)
        assert recording.jvm.flags["MaxHeapSize"] == str(256 << 20)
        assert recording.jvm.flags["BackgroundCompilation"] == "false"
        assert "hunter2" not in repr(recording.jvm)


def test_code_has_its_source_lines(kernels):
    lines = (PROGRAMS / "Kernels.java").read_text().split("\n")
    with attach(kernels.pid) as recording:
        *_, last = (x for x in recording.compilations if str(x.method) == "Kernels::gather")
        (block,) = recording.blocks([last]).values()
    assert (last.compiler, last.method.signature) == ("c2", "([I[I)I")
    loads = [each for each in block.instructions if each.annotations.bytecode == "iaload"]
    assert loads
    assert all("[index[i]]" in lines[each.annotations.stack[0].line - 1] for each in loads)


def test_inlined_copies_are_found_in_their_callers(machine_jdk, classes):
    flags = ("-Xbatch", "-XX:CompileCommand=dontinline,Split::both", *POSITIONS)
    with java(machine_jdk, classes, *flags, "Split", "loops") as jvm, attach(jvm.pid) as recording:
        uses = list(recording.uses(parse("Split::heavy")))
        assert not list(recording.uses(parse("Split::both")))
    assert {(x.kind, str(x.method), str(x.caller)) for x in uses} == {
        ("inlined", "Split::heavy", "Split::both")
    }


def test_a_jvm_that_is_still_starting_is_waited_for(machine_jdk, classes):
    command = [machine_jdk / "bin/java", "-cp", classes, "Linger"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(command, **pipes) as jvm:
        while psutil.Process(jvm.pid).name() != "java":  # Popen returns just before it is renamed
            assert jvm.poll() is None
        with attach(jvm.pid) as recording:
            assert recording.jvm.release


def test_a_jvm_that_exits_midway_is_said_to(machine_jdk, classes):
    compiling = ("-Xcomp", "-XX:CompileCommand=compileonly,Linger::*", "Linger")
    with java(machine_jdk, classes, *compiling) as jvm, attach(jvm.pid) as recording:
        jvm.kill()
        jvm.wait()
        with pytest.raises(ExitedError):
            recording.blocks(recording.compilations)


def test_what_is_no_jvm_is_refused():
    waiting = running(sys.executable, "-c", "print('ready', flush=True); input()")
    with waiting as other, pytest.raises(InputError, match="not a HotSpot JVM"):
        attach(other.pid)
    for pid in (0, -1, linux.setting("kernel.pid_max") + 1, 1 << 70):
        with pytest.raises(InputError, match="no process"):
            attach(pid)


def test_macos_is_pointed_to_the_launched_form(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(InputError) as refusal:
        attach(os.getpid())
    assert "-- JAVA_ARGS" in refusal.value.next_step


@pytest.mark.parametrize(
    ("scope", "said", "advice"),
    [(1, "kernel.yama.ptrace_scope is 1", "sudo "), (3, "root too", "-- JAVA_ARGS")],
)
def test_a_refusal_names_the_kernels_setting(scope, said, advice, monkeypatch):
    monkeypatch.setattr(linux, "setting", {"kernel.yama.ptrace_scope": scope}.get)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    refusal = linux.refusal(os.getpid())
    assert isinstance(refusal, HsdisctlError)
    assert said in refusal.message
    assert advice in refusal.next_step


@pytest.mark.needs("mappings")
def test_list_shows_a_running_jvm_without_its_arguments(kernels, machine_jdk, hsdisctl):
    jvms = json.loads(hsdisctl("list", "--running", "--json").stdout)["jvms"]
    (ours,) = [each for each in jvms if each["pid"] == kernels.pid]
    assert (ours["program"], ours["home"]) == ("Linger", str(machine_jdk))
    assert f'"{ours["version"]}"' in (machine_jdk / "release").read_text()
    rows = [line.split() for line in hsdisctl("list", "--running").stdout.splitlines()]
    assert [str(value) for value in ours.values()] in rows


def test_a_threads_id_stands_for_its_process(kernels):
    thread = next(x.id for x in psutil.Process(kernels.pid).threads() if x.id != kernels.pid)
    with attach(thread) as recording:
        assert recording.pid == kernels.pid
