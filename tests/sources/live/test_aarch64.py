"""`--pid` on the JVMs of ARM servers, whose relocations are packed differently in each release."""

import pytest

from hsdisctl.analysis.verdict import analyse
from hsdisctl.model.code import Instruction
from hsdisctl.sources.live.addresses import referred_to
from hsdisctl.sources.live.recording import attach
from tests.lab import jvms
from tests.lab.cache import run
from tests.sources.live import comparing
from tests.sources.live.support import POSITIONS, PROGRAMS, running

METHODS = {"poll", "gather", "allocate", "leaf", "call"}


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    run(jvms.linux_jdk(8) / "bin/javac", "-d", folder, PROGRAMS / "Calls.java")
    return folder


def summary(blob, recording):
    verdict = analyse(blob, recording.jvm, recording.stub_at)
    loops = [(x.address, x.role, x.range_checks, x.calls) for x in verdict.loops]
    return comparing.frames_and_calls(blob), verdict.calls, loops, len(verdict.allocations)


@pytest.mark.lab
@pytest.mark.parametrize(("version", "cache"), [(8, 64), (11, 64), (11, 512), (21, 64), (25, 240)])
def test_live_code_is_what_the_plugin_printed(version, cache, calls, plugin_for, tmp_path):
    """A branch reaches 128 MB, so the calls within a larger code cache take other forms."""
    log = tmp_path / "jit.log"
    flags = ["-XX:+LogVMOutput", "-XX:-DisplayVMOutput", f"-XX:LogFile={log}", "-Xbatch"]
    commands = ["quiet", "compileonly,Calls::*", "dontinline,Calls::*", "print,Calls::*"]
    flags += [f"-XX:CompileCommand={each}" for each in commands]
    flags.append(f"-XX:ReservedCodeCacheSize={cache}m")
    arguments = [*POSITIONS, *flags, "-Xmx64m", "-cp", calls, "Calls"]
    plugin = plugin_for("aarch64-linux").parent
    with running(*jvms.aarch64_jvm(version).command(*arguments, library_path=plugin)) as emulator:
        printed = comparing.printed_in(log)
        with attach(emulator.pid) as recording:
            live = recording.blocks(x for x in recording.compilations if not x.discarded)
            pairs = {
                id_: (summary(blob, recording), summary(printed[id_], recording))
                for id_, blob in live.items()
                if id_ in printed
            }

    last = {live[x].origin.method.name: pairs[x][0] for x in sorted(pairs)}
    assert last.keys() >= METHODS
    assert (last["leaf"][1], last["call"][1]) == ((), ("leaf", "leaf"))
    for id_, (ours, theirs) in pairs.items():
        assert ours == theirs, live[id_].origin


@pytest.mark.parametrize(
    ("words", "address"),
    [
        ((0xD2868008, 0xF2B23448, 0xF2DFFFE8, 0xD63F0100), 0xFFFF_91A2_3400),  # movz, 2 movk, blr
        ((0xD2868008, 0xF2B23448, 0xF2DFFFE9, 0xD63F0100), 0x91A2_3400),  # a movk of x9
        ((0xB0000008, 0x91010108, 0xD63F0100), 0x7001_1040),  # adrp of the next page, add
        ((0xF0FFFFE8, 0x91010108, 0xD63F0100), 0x7000_F040),  # and of the page before
        ((0xD2868008, 0xD63F0100), None),  # a small number
    ],
)
def test_an_address_is_read_from_the_instructions_that_build_it(words, address):
    code = [
        Instruction(0x7001_0F00 + 4 * index, word.to_bytes(4, "little"), "")
        for index, word in enumerate(words)
    ]
    assert referred_to(code, 0) == address
