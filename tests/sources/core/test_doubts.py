"""What is not claimed of a core that lacks the evidence, and the edges of each rule."""

import struct
from contextlib import closing

import pytest

from hsdisctl.errors import InputError
from hsdisctl.listing.crash.frames import CrashFrame
from hsdisctl.listing.crash.machine import CrashedHost
from hsdisctl.listing.crash.report import Stop
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.samples import Activation
from hsdisctl.model.stack import Frame
from hsdisctl.sources.core import failure, signals, stacks
from hsdisctl.sources.core.file import CoreFile, Segment
from hsdisctl.sources.core.recording import open_recording
from hsdisctl.sources.core.signals import Signal
from hsdisctl.sources.live.memory import MappedRange
from hsdisctl.sources.live.stacks.walker import CallStack
from hsdisctl.sources.live.symbols import NativeSymbols
from hsdisctl.sources.live.vm import HotSpotVm
from tests.sources.core.made_up import (
    BLOCKED,
    IN_JAVA,
    IN_NATIVE,
    IN_VM,
    PID,
    RW,
    RX,
    SIGABRT,
    SIGSEGV,
    R,
    core_bytes,
    note,
    process_note,
    read,
    siginfo,
    spelt,
    thread_note,
)
from tests.sources.core.test_crashes import CALLERS, NATIVE, STORE, TAKEN, in_native
from tests.sources.live.made_up import C_HEAP, LIBRARY, PAGE, MadeUpMemory, words
from tests.sources.live.test_code_tables import Fake
from tests.support.made_up import method

LOST = 0x50000
"""An address that the core does not have."""


def test_an_abort_is_not_claimed_without_the_stack_that_would_show_a_fault(jvm, core):
    jvm.write(1 << 47, b"last")
    core.write_bytes(jvm.dump(core, rsp=1 << 47).read_bytes()[:-PAGE])
    with pytest.raises(InputError, match="cut short"):
        read(core)


def test_a_waiting_thread_whose_stack_is_lost_is_not_left_out(jvm, core):
    jvm.java_thread(1, BLOCKED, jvm.stack, (LOST, 0, 0))
    (thread,) = read(jvm.dump(core, TAKEN)).threads
    assert (thread.id, thread.stack.java_frames, thread.stack.is_whole) == (1, (), False)


@pytest.mark.parametrize(
    ("state", "last_sp", "is_listed", "is_cut"),
    [
        (None, 0, True, False),
        (None, 0, False, True),
        (IN_VM, 0, True, False),
        (IN_JAVA, 0, True, True),
        (IN_NATIVE, LOST, True, True),
    ],
)
def test_no_java_frames_is_a_claim(state, last_sp, is_listed, is_cut, jvm, core):
    if state:
        jvm.java_thread(7, state, jvm.stack, (last_sp, 0, 0))
    if not is_listed:
        jvm.write(jvm.statics["ThreadsSMRSupport::_java_thread_list"], words(8))
    jvm.fault(LIBRARY + 512, rsp=jvm.sp - 64)
    found = read(jvm.dump(core))
    assert (found.crash.report.java_frames, found.crash.report.is_stack_cut) == ((), is_cut)
    assert any("list of threads is damaged" in each for each in found.notes) != is_listed


def test_a_cut_stack_stays_cut_on_a_thread_that_the_jvm_does_not_list(jvm, core):
    jvm.write(jvm.sp + 24, words(0x1234))
    jvm.fault(jvm.compiled("App::outer", STORE) + 1)
    assert read(jvm.dump(core)).crash.report.is_stack_cut


def frames(text):
    return tuple(Frame(method(f"A::{each[0]}"), int(each[1])) for each in text.split())


@pytest.mark.parametrize(
    ("before", "after", "given"),
    [
        ("c1 b1 a1", "c2 b1 a1", "c2 b1 a1"),
        ("c1 b1 a1", "c1 b2 a1", "b2 a1"),
        ("c1 b1 a1", "c1 b1 a2", "a2"),
        ("c1 b1 a1", "d1 b1 a1", "b1 a1"),
        ("b1 a1", "c1 b1 a1", "b1 a1"),
        ("c1 b1 a1", "b1 a1", "b1 a1"),
    ],
)
def test_between_two_calls_of_one_method_pc_is_in_their_caller(before, after, given):
    positions = [Fake(end=1, frames=()), Fake(end=5, frames=frames(before)), Fake(end=6, frames=())]
    following = Fake(frames=frames(after))
    info = Fake(null_checks=list, positions=positions, position_after=lambda pc: following)
    code = Fake(info=info, activation=lambda position: position)
    assert stacks.ThreadStacks._position(None, code, 5) == (frames(given), frames(after)[0])


RUN = method("a.B::run")


@pytest.mark.parametrize(
    ("activation", "frame"),
    [
        (Activation("interpreter"), CrashFrame("stub", "v  ~Interpreter", symbol="Interpreter")),
        (Activation("stubs", function="copy"), CrashFrame("stub", "v  ~copy", symbol="copy")),
        (Activation("jvm"), CrashFrame("vm", "V  [libjvm.so]", library="libjvm.so")),
        (Activation("native"), CrashFrame("native", "C  [unknown code]")),
        (
            Activation("native", library="libc.so", function="abort"),
            CrashFrame("native", "C  [libc.so]  abort", library="libc.so", symbol="abort"),
        ),
    ],
)
def test_a_frame_that_runs_no_java(activation, frame):
    assert stacks._machine_frame(activation, "libjvm.so") == frame


@pytest.mark.parametrize(
    ("activity", "compilation", "bci", "expected"),
    [
        ("interpreter", None, 7, ("interpreted", "j  a.B.run()V+7", None, False)),
        ("interpreter", None, -1, ("interpreted", "j  a.B.run()V+0", None, False)),
        ("stubs", None, -1, ("compiled", "J a.B.run()V", None, True)),
        (
            "compiled",
            Compilation(5, RUN, "c1", 3, True),
            7,
            ("compiled", "J 5% c1 a.B.run()V", "c1", False),
        ),
    ],
)
def test_a_frame_that_runs_java(activity, compilation, bci, expected):
    stack = (Frame(RUN, bci, 12),)
    activation = Fake(activity=activity, compilation=compilation, frames=stack, tier=0)
    frame = stacks._machine_frame(activation, "libjvm.so")
    assert (frame.kind, frame.text, frame.compiler, frame.is_wrapper) == expected
    assert (frame.line, frame.is_inlined) == (12, False)


@pytest.mark.parametrize(("verifies", "libc"), [("true", "libc.so.6"), ("false", "ld-musl.so.1")])
def test_the_facts_of_a_report(verifies, libc, jvm, core, monkeypatch):
    monkeypatch.setattr(HotSpotVm, "flags", {"BytecodeVerificationRemote": verifies})
    jvm.ranges.append(MappedRange(LOST, LOST + PAGE, 0, f"/lib/{libc}"))
    pc = in_native(jvm)
    jvm.write(jvm.sp - 64, words(pc))
    jvm.fault(pc, rsp=jvm.sp - 64, rbp=77)
    report = read(jvm.dump(core)).crash.report
    assert report.machine == CrashedHost("linux", "amd64", musl=libc if "musl" in libc else None)
    assert (report.skips_verification, report.jdk, report.pid) == (verifies == "false", 17, PID)
    assert [report.registers[x] for x in ("rip", "rsp", "rbp")] == [pc, jvm.sp - 64, 77]
    assert (report.return_library, report.fault_mapping, report.dump_pc) == (None, None, pc)
    assert [each.text for each in report.native_frames] == [
        "C  [libfoo.so+0x40]",
        "J 1 c1 App.run()V",
        "J 2 c1 App.main()V",
    ]


def test_a_stub_that_called_the_jvm_is_one_frame(jvm, core, monkeypatch):
    stub, java = Activation("stubs", function="new"), Activation("interpreter", stack=frames("f1"))
    walked = CallStack((Activation("jvm"), stub, java))
    monkeypatch.setattr(stacks.ThreadStacks, "walk", lambda *_: walked)
    monkeypatch.setattr(stacks.ThreadStacks, "_from_last_call", lambda *_: CallStack((stub, java)))
    jvm.java_thread(7, IN_VM, jvm.stack)
    kinds = [each.kind for each in read(jvm.dump(core)).crash.report.native_frames]
    assert kinds == ["vm", "stub", "interpreted"]


def test_data_at_sp_is_no_caller(jvm, core):
    jvm.write(jvm.sp - 64, words(in_native(jvm, RW)))
    jvm.fault(0, (SIGSEGV, 1, 0), rsp=jvm.sp - 64)
    report = read(jvm.dump(core)).crash.report
    assert (report.return_library, report.frame.text) == (None, "C  [unknown code]")


def test_a_page_that_cannot_be_run_is_no_code(jvm, core):
    jvm.fault(in_native(jvm, R))
    assert read(jvm.dump(core)).crash.code == ()


@pytest.mark.parametrize(
    ("offset", "shown"), [(64, range(320)), (1000, range(744, 1256)), (4000, range(3744, PAGE))]
)
def test_the_bytes_around_pc_stay_in_its_mapping(offset, shown, jvm, core, monkeypatch):
    monkeypatch.setattr("hsdisctl.sources.core.crash.HexRows", lambda rows: rows)
    seen = []
    monkeypatch.setattr("hsdisctl.sources.core.crash.crash_in_memory", lambda *x: seen.append(x[2]))
    in_native(jvm)
    jvm.write(NATIVE + PAGE, b"more")
    jvm.fault(NATIVE + offset)
    read(jvm.dump(core))
    assert seen == [{NATIVE + shown.start: jvm.read(NATIVE + shown.start, len(shown))}]


@pytest.mark.parametrize(("above", "is_crash"), [(0, True), (8, False)])
def test_a_signal_frame_below_sp_is_over(above, is_crash, jvm, core):
    jvm.fault(LIBRARY + 512)
    higher = thread_note(8, rsp=jvm.sp)
    assert bool(read(jvm.dump(core, TAKEN, higher, rsp=jvm.context + above)).crash) == is_crash


def test_a_signal_frame_on_no_stack_is_none(jvm, core):
    jvm.fault(LIBRARY + 512, at=C_HEAP + 1024)
    assert read(jvm.dump(core, TAKEN)).crash is None


@pytest.mark.parametrize(
    ("signal", "has_aborted"),
    [((SIGABRT, -6, PID), True), ((SIGABRT, 128, 0), True), ((3, 0, PID), False)],
)
def test_only_its_own_sigabrt_is_an_abort(signal, has_aborted, jvm, core):
    crash = read(jvm.dump(core, signal)).crash
    assert (crash and crash.report.signal) == ("SIGABRT" if has_aborted else None)


def stopped(jvm, monkeypatch, thread, id_=0xE0000000, file="a/b.cpp"):
    jvm.write(jvm.statics["VMError::_thread"], words(thread))
    values = {"3_id": 7 << 32 | id_, "9_filename": file and jvm.c_string(file)}
    values |= {"7_lineno": 7 << 32 | 5, "8_message": 0, "11_detail_msg": 0, "5_size": 0}
    symbols = {f"_ZN7VMError{name}E": jvm.allocate(words(x)) for name, x in values.items()}
    monkeypatch.setattr(NativeSymbols, "addresses_of", lambda _, names: [*map(symbols.get, names)])


@pytest.mark.parametrize(
    ("id_", "file", "stop"),
    [
        (0xE0000000, "a/b.cpp", Stop("check", "b.cpp:5", None)),
        (0xE0000003, 0, Stop("memory", None, "Native memory allocation failed: ", None)),
        (0xE0000005, 0, None),
    ],
)
def test_a_stop_with_few_words(id_, file, stop, jvm, core, monkeypatch):
    stopped(jvm, monkeypatch, C_HEAP, id_, file)
    assert read(jvm.dump(core)).crash.report.stop == stop


def test_a_stop_outranks_the_signal_that_ended_the_process(jvm, core, monkeypatch):
    stopped(jvm, monkeypatch, C_HEAP)
    dumped = jvm.dump(core, (SIGSEGV, 1, 8), thread_note(8, rsp=C_HEAP), rsp=LOST)
    report = read(dumped).crash.report
    assert (report.stop.kind, report.pc, report.registers["sp"]) == ("check", None, LOST)


def test_a_failed_check_inside_a_signals_handler_is_no_fault(jvm, core, monkeypatch):
    stopped(jvm, monkeypatch, C_HEAP)
    monkeypatch.setattr(failure, "_being_handled", pytest.fail)
    assert read(jvm.dump(core)).crash.report.registers["sp"] == jvm.handler_sp


def test_jdk_8_does_not_list_the_thread_that_failed():
    assert failure.failed_thread(Fake(vm=Fake(tables=Fake(fields={})))) == 0


def test_no_stop_is_read_unless_a_thread_has_failed(jvm, core, monkeypatch):
    stopped(jvm, monkeypatch, 0)
    jvm.fault(LIBRARY + 512, (4, 1, 0))
    assert read(jvm.dump(core)).crash.report.stop is None


def test_registers_count_only_for_a_thread_in_java_code(jvm, core):
    jvm.java_thread(1, IN_NATIVE, jvm.stack)
    jvm.java_thread(2, IN_VM, jvm.stack, (jvm.sp + 16, 0, 0))
    jvm.java_thread(3, IN_NATIVE, jvm.stack, (jvm.sp + 16, 0, 0))
    found = read(jvm.dump(core, TAKEN, rip=jvm.compiled("App::spin") + 8, rsp=jvm.sp)).threads
    assert [(x.id, spelt(x.stack.java_frames)) for x in found] == [(2, CALLERS), (3, CALLERS)]


@pytest.mark.parametrize("has_crashed", [True, False])
def test_a_recording_knows_the_code_that_crashed(has_crashed, jvm, core):
    pc = jvm.compiled("App::outer", STORE) + 1
    jvm.fault(pc, is_noted=has_crashed)
    with open_recording(jvm.dump(core, TAKEN, rip=pc), None) as recording:
        assert (recording.crashed_in and recording.crashed_in.id) == (3 if has_crashed else None)
        assert (recording.jvm.home, recording.pid) == (None, PID)


def test_what_a_core_says_of_itself(core):
    notes = thread_note(7, SIGSEGV, rip=1, rsp=2) + note(0x53494749, siginfo(SIGSEGV, 2, 16))
    notes += note(1, bytes(400), b"LINUX\0") + process_note(9) + note(6, b"auxiliary")
    notes += thread_note(8, SIGABRT) + note(0x53494749, siginfo(SIGABRT, 0, 5))
    content = core_bytes([(200, 50, b"abcd", RX), (100, 2, b"efgh", RW), (300, 9, b"", R)], notes)
    core.write_bytes(content)
    size = len(content)
    with closing(CoreFile(core)) as file:
        assert file.segments == [
            Segment(100, 102, 102, size - 4, is_writable=True, is_executable=False),
            Segment(200, 250, 204, size - 8, is_writable=False, is_executable=True),
            Segment(300, 309, 300, size, is_writable=False, is_executable=False),
        ]
        assert (file.pid, file.cpu, file.whole_size) == (9, "x86_64", size - 2)
        assert file.signal == Signal("SIGSEGV", True, "SEGV_ACCERR", 16)
        assert [(x.id, x.registers["pc"], x.registers["sp"]) for x in file.threads] == [
            (7, 1, 2),
            (8, 0, 0),
        ]
        starts = [file.segment_at(x) for x in (99, 100, 101, 102, 249, 250)]
        assert [x and x.start for x in starts] == [None, 100, 100, None, 200, None]
        assert [file.stored_at(x, 2) for x in (99, 201, 203, 205)] == [b"", b"bc", b"d", b""]


def test_notes_that_are_listed_over_and_over_are_not_read_for_ever(core):
    content = bytearray(core_bytes([(0, 0, b"", R)] * 99, thread_note(7)))
    content[64 : 64 + 5600] = content[64:120] * 100
    core.write_bytes(content)
    with closing(CoreFile(core)) as file:
        assert (len(file.threads), file.pid, file.whole_size) == (16, 0, 0)


@pytest.mark.parametrize(
    ("number", "code", "name", "said"),
    [
        (4, 2, "SIGILL", "ILL_ILLOPN"),
        (5, 1, "SIGTRAP", "TRAP_BRKPT"),
        (11, 128, "SIGSEGV", "SI_KERNEL"),
        (3, 0, "SIGQUIT", "SI_USER"),
        (24, -1, "SIGXCPU", "SI_QUEUE"),
        (25, -6, "SIGXFSZ", "SI_TKILL"),
    ],
)
def test_the_names_of_signals_and_their_codes(number, code, name, said):
    signal = signals.signal_in(siginfo(number, code, 0)[:24], number)
    assert (signal.name, signal.code) == (name, said)


@pytest.mark.parametrize(("number", "segment"), [(SIGSEGV, 0x33), (SIGSEGV, 0x23), (0, 0x33)])
def test_a_signal_frame_of_x86(number, segment):
    memory = MadeUpMemory()
    frame = bytes(40) + words(*range(18)) + struct.pack("<H", segment)
    memory.write(C_HEAP, frame.ljust(304, b"\0") + siginfo(number, 1, 8))
    found = signals.fault_at(memory, "x86_64", C_HEAP)
    named = found and [found.registers[name] for name in ("r8", "fp", "rax", "sp", "pc")]
    assert named == ([0, 10, 13, 15, 16] if (number, segment) == (SIGSEGV, 0x33) else None)
    assert signals.fault_at(memory, "x86_64", LOST) is None
