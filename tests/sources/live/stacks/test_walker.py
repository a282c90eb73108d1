"""Stacks of real JVMs, against their class files and against jstack."""

import os
import pickle
import re
import signal
import subprocess
from pathlib import Path

import pytest

from hsdisctl.model.samples import SampledStack
from hsdisctl.profile import session
from hsdisctl.profile.model import ProfileRequest
from hsdisctl.profile.ptrace import PtraceSampler, _seize
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.running import wait_for_vm
from hsdisctl.sources.live.stacks import registers
from hsdisctl.sources.live.stacks.walker import Walker
from tests.lab import jvms, libraries, windows_python, wine
from tests.lab.cache import run
from tests.lab.wine import windows_path
from tests.profile.support import wait_until
from tests.sources.live.stacks import oracle
from tests.sources.live.support import POSITIONS, java, running

CALLERS = {
    f"Transfers::{name}" for name in ("dispatch", "calculate", "compress", "copy", "recover")
}


def check(stacks, classes, home, least_whole=0.97):
    """The limits leave room for chance. tests/bench has the exact figures."""
    assert oracle.whole_share(stacks) > least_whole
    total = sum(each.weight for each in oracle.of_java_threads(stacks))
    false = oracle.false_calls(stacks, [classes], home)
    assert false.total() < 0.01 * total, false
    weights = oracle.inclusive(stacks)
    assert weights["Transfers::main"] > 0.8 * total
    assert len(CALLERS & weights.keys()) >= len(CALLERS) - 1


def case(version, sampler, *flags, marks=(pytest.mark.lab,)):
    marks = [*marks, pytest.mark.needs(sampler)]
    return pytest.param(
        version, sampler, flags, marks=marks, id=f"{version}-{sampler}{''.join(flags)}"
    )


@pytest.mark.parametrize(
    ("version", "sampler", "flags"),
    [
        case(8, "perf"),
        case(11, "ptrace", "-XX:TieredStopAtLevel=3"),
        case(17, "perf", "-Xint"),
        case(25, "perf", "-XX:+UseZGC", *POSITIONS),
        case(27, "perf"),
    ],
)
def test_stacks_are_whole_and_have_only_calls_that_the_bytecode_has(
    version, sampler, flags, classes
):
    home = jvms.linux_jdk(version)
    with java(home, classes, *flags, "Transfers") as jvm:
        profile = session.of_process(jvm.pid, ProfileRequest(samples=700, sampler=sampler))
    check(profile.samples.stacks, classes, home)


@pytest.fixture(scope="module")
def parked(machine_jdk, classes):
    """A walker, a sample of the main thread as it waits for input, and that thread by jstack."""
    with java(machine_jdk, classes, "Linger") as jvm:
        dump = subprocess.check_output([machine_jdk / "bin/jstack", str(jvm.pid)], text=True)
        main = dump[dump.index('"main"') :].partition("\n\n")[0]
        thread = int(re.search(r"nid=(\w+)", main)[1], 0)
        sampler = PtraceSampler(jvm.pid)
        sampler._clocks.was_on_cpu = lambda _: True
        assert _seize(thread)
        (sample,) = sampler._sample({thread: 1})
        sampler.close()
        vm = wait_for_vm(jvm.pid)
        yield Walker(Reader(vm)), sample, main
        vm.process.close()


@pytest.mark.needs("ptrace")
def test_a_waiting_thread_has_the_frames_and_lines_of_jstack(parked):
    walker, sample, by_jstack = parked
    found = walker.walk(sample.registers, sample.stack)
    frames = [frame for each in found.activations for frame in each.frames]
    wanted = re.findall(r"at (\S+)\.(\w+)\(.*?(?::(\d+))?\)", by_jstack)
    assert [(x.method.holder, x.method.name, str(x.line or "")) for x in frames] == wanted
    assert found.is_whole
    assert [x.library for x in found.activations[:2]] == ["libc.so.6", "libjava.so"]


@pytest.mark.needs("ptrace")
def test_a_short_copy_is_cut_and_has_no_other_frames(parked):
    walker, sample, _ = parked
    whole, lengths = walker.walk(sample.registers, sample.stack).activations, set()
    for size in range(0, len(sample.stack), 24):
        found = walker.walk(sample.registers, sample.stack[:size])
        assert found.activations == whole[: len(found.activations)]
        assert found.activations == whole or not found.is_whole
        lengths.add(len(found.activations))
    assert len(lengths) > 6


@pytest.mark.needs("ptrace")
def test_a_damaged_word_cuts_the_stack_or_changes_nothing(parked):
    walker, sample, _ = parked
    whole, cut = walker.walk(sample.registers, sample.stack).activations, 0
    for at in range(0, len(sample.stack), 8):
        found = walker.walk(
            sample.registers, sample.stack[:at] + b"\x5a" * 8 + sample.stack[at + 8 :]
        )
        assert found.activations == whole[: len(found.activations)]
        cut += not found.is_whole
    assert cut > 10


@pytest.mark.heavy
def test_on_windows(classes, tmp_path):
    x64, home, file = wine.x64(), jvms.windows_jdk(21), tmp_path / "found"
    folders = (windows_python.CHECKOUT, windows_python.packages())
    environment = x64.environment | {"PYTHONPATH": ";".join(map(windows_path, folders))}
    program = [windows_python.interpreter(), "-m", "tests.sources.live.stacks.on_windows"]
    arguments = map(windows_path, (home / "bin/java.exe", classes, file))
    run(*x64.command(*program, *arguments), env=environment)
    sampler, stacks, exit_status, held_threads = pickle.loads(file.read_bytes())
    assert (sampler, exit_status, held_threads) == ("suspend", 9, 0)
    check(stacks, classes, home, least_whole=0.9)


@pytest.mark.heavy
@pytest.mark.parametrize("version", jvms.AARCH64_SUITES)
def test_on_aarch64(version, classes, tmp_path):
    """qemu runs one instruction at a time, so that a sample may fall on any of them."""
    library, file, slot = tmp_path / "sampler.so", tmp_path / "samples", 16384
    source, code = Path(__file__).with_name("guest_sampler.c"), tmp_path / "sampler.o"
    options = ["--target=aarch64-linux-gnu", "-O", "-fPIC", "-mno-outline-atomics"]
    run(libraries.zig(), "clang", *options, "-c", source, "-o", code)
    run(libraries.zig(), "ld.lld", "-shared", code, "-o", library)
    emulated = jvms.aarch64_jvm(version)
    qemu, *command = emulated.command("-Xmx64m", "-XX:+UseSerialGC", "-cp", classes, "Transfers")
    settings = {"QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1", "SAMPLES": str(file)}
    with running(qemu, "-E", f"LD_PRELOAD={library}", *command, env=os.environ | settings) as jvm:
        file.touch()
        wait_until(lambda: file.stat().st_size > 2500 * slot, seconds=900)
        jvm.send_signal(signal.SIGSTOP)
        walker, content = Walker(Reader(wait_for_vm(jvm.pid))), file.read_bytes()
        samples = (content[at : at + slot] for at in range(0, 2490 * slot, slot))
        found = [walker.walk(registers.of_thread_status("aarch64", x), x[264:]) for x in samples]
    # The compilers' frames are too large for the slots.
    in_java = (x for x in found if any(each.activity in oracle.JAVA for each in x.activations))
    stacks = [SampledStack(each.activations, 1, each.is_whole) for each in in_java]
    assert len(stacks) > len(found) / 3
    assert {each.activations[0].tier for each in stacks} >= {None, 0, 3, 4}
    check(stacks, classes, emulated.home)
