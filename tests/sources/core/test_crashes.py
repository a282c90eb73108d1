"""Which thread of a made-up core failed, and what is said of it."""

import struct

import pytest

from hsdisctl.explain.crash.cause import cause_of
from hsdisctl.explain.crash.remarks import remarks, why_no_instruction
from hsdisctl.listing.crash.report import Stop, Thread
from hsdisctl.sources.core import signals
from hsdisctl.sources.core.signals import Signal
from hsdisctl.sources.core.stacks import ThreadStacks
from hsdisctl.sources.live.memory import MappedRange
from hsdisctl.sources.live.stacks.walker import CallStack
from hsdisctl.sources.live.symbols import NativeSymbols
from hsdisctl.sources.live.tables import Field
from hsdisctl.sources.live.threads import java_threads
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
    SIGILL,
    SIGSEGV,
    SIGSTOP,
    DyingJvm,
    read,
    siginfo,
    spelt,
    thread_note,
)
from tests.sources.live.made_up import C_HEAP, LIBRARY, PAGE, MadeUpMemory, packed, words

STORE = "48895008"  # mov %rdx, 8(%rax)
NATIVE = 0x20_0000_0000
CALLERS = "run/1 main/3"
TAKEN = (SIGSTOP, 0, 0)


@pytest.fixture
def pc(jvm):
    """In `App::outer`, which has inlined `App::inner`."""
    jvm.java_thread(7, IN_JAVA, jvm.stack)
    return jvm.compiled("App::outer", STORE, inlined=["App::inner"]) + 1


def in_native(jvm, flags=RX, start=b"\x7fELF"):
    """The pc of a store in a library that has no unwind tables, which `run` has called."""
    jvm.ranges.insert(0, MappedRange(NATIVE, NATIVE + PAGE, 0, "/app/libfoo.so"))
    jvm.write(NATIVE, start.ljust(64, b"\x90") + bytes.fromhex(STORE) + b"\xf4")
    jvm.flags[NATIVE] = flags
    jvm.java_thread(7, IN_NATIVE, jvm.stack, last_call=(jvm.sp + 16, 0, 0))
    return NATIVE + 64


def test_a_fault_in_compiled_code(jvm, pc, core):
    jvm.fault(pc, rax=0x1000, trapno=14, err=6)
    found = read(jvm.dump(core))
    crash, report = found.crash, found.crash.report
    assert (found.pid, found.release, found.cpu, found.threads) == (PID, "17.0.9", "x86_64", ())
    assert (report.signal, report.signal_code, report.pc) == ("SIGSEGV", "SEGV_MAPERR", pc)
    assert (report.frame.text, report.frame.entry) == ("J 3 c2 App.outer()V", pc - 1)
    assert spelt(report.java_frames) == f"inner/4i outer/4 {CALLERS}"
    assert report.thread == Thread("java", None, (jvm.stack.start, jvm.stack.stop), "Java")
    assert (crash.fault.bytes.hex(), crash.matches_fault_address) == (STORE, True)
    assert (report.operation, cause_of(crash).id, remarks(crash)) == ("write", "compiled-code", ())


@pytest.mark.parametrize(
    ("rax", "rdx", "constants", "shown"),
    [
        (0x1000, 0x5EC2E7, False, {"rax": 0x1000, "rdx": None, "access": 0x1008}),
        (0x1000, 0, False, {"rax": 0x1000, "rdx": 0, "access": 0x1008}),
        (2**64 - 16, 1, False, {"rax": 2**64 - 16, "rdx": None, "access": 2**64 - 8}),
        (1 << 48, 1, False, {"rax": None, "rdx": None, "access": None}),
        (1 << 48, 1, True, {"rax": 1 << 48, "rdx": 1, "access": (1 << 48) + 8}),
    ],
)
def test_only_the_registers_of_an_address_are_shown(rax, rdx, constants, shown, jvm, pc, core):
    jvm.fault(pc, (SIGSEGV, 1, rax + 8), rax=rax, rdx=rdx)
    crash = read(jvm.dump(core), constants).crash
    values = {each.name: each.value for each in crash.registers}
    assert values | {"access": crash.access and crash.access.address} == shown
    assert crash.report.fault_address == shown["access"]


def test_an_old_signal_frame_is_no_crash(jvm, pc, core):
    jvm.fault(pc, is_noted=False)
    jvm.allocate(words(jvm.context))
    assert read(jvm.dump(core, TAKEN)).crash is None


def test_the_fault_that_the_jvm_noted_counts_whichever_thread_is_first(jvm, pc, core):
    jvm.fault(pc + 4, at=jvm.context + 512, is_noted=False)
    jvm.fault(pc)
    jvm.fault(pc + 5, at=jvm.context - 1024)
    crashed = thread_note(8, rsp=jvm.handler_sp)
    assert read(jvm.dump(core, TAKEN, crashed, rsp=C_HEAP)).crash.report.pc == pc


@pytest.mark.parametrize(("version", "is_found"), [(8, True), (11, False)])
def test_jdk_8_notes_it_in_an_object_on_the_stack(version, is_found, jvm, pc, core, monkeypatch):
    monkeypatch.setattr(HotSpotVm, "version", property(lambda _: version, lambda *_: None), False)
    jvm.fault(pc, is_noted=False)
    jvm.write(jvm.handler_sp + 64, words(0, 0, 0, pc, jvm.context + 304, jvm.context))
    jvm.allocate(words(jvm.handler_sp + 64))
    assert bool(read(jvm.dump(core, TAKEN)).crash) == is_found


def test_a_handler_that_aborts_without_a_report(jvm, pc, core, monkeypatch):
    jvm.fault(pc + 4, at=jvm.context - 1024, is_noted=False)
    jvm.fault(pc, is_noted=False)
    walk, passed = ThreadStacks.walk, (jvm.context - 1024, jvm.context)
    monkeypatch.setattr(
        ThreadStacks, "walk", lambda *x: CallStack(walk(*x).activations, signal_frames=passed)
    )
    assert read(jvm.dump(core)).crash.report.pc == pc
    assert read(jvm.dump(core, TAKEN)).crash is None


@pytest.mark.parametrize(("room", "cause"), [(4096, "stack-overflow"), (65536, "native-library")])
def test_a_fault_for_which_no_handler_ran(room, cause, jvm, core):
    pc = in_native(jvm)
    crash = read(jvm.dump(core, (SIGSEGV, 128, 0), rip=pc, rsp=jvm.stack.start + room)).crash
    assert (crash.report.pc, cause_of(crash).id) == (pc, cause)
    assert spelt(crash.report.java_frames) == CALLERS


def test_native_code_needs_no_unwind_tables(jvm, core):
    jvm.fault(in_native(jvm), (SIGSEGV, 2, NATIVE), rsp=jvm.sp - 64)
    crash = read(jvm.dump(core)).crash
    report = crash.report
    assert (report.frame.text, crash.fault.bytes.hex()) == ("C  [libfoo.so+0x40]", STORE)
    assert (spelt(report.java_frames), report.is_stack_cut) == (CALLERS, False)
    assert report.fault_mapping == "/app/libfoo.so"
    assert cause_of(crash).evidence == ("The innermost Java method is App::run.",)


@pytest.mark.parametrize(("flags", "start"), [(RW, b"\x7fELF"), (RX | RW, b"\x7fELF"), (RX, b"db")])
def test_data_at_pc_is_not_shown_as_code(flags, start, jvm, core):
    pc = in_native(jvm, flags, start)
    jvm.fault(pc, (SIGSEGV, 2, pc))
    crash = read(jvm.dump(core)).crash
    assert (crash.code, crash.fault, cause_of(crash).id) == ((), None, "wild-jump")
    assert why_no_instruction(crash) == f"The core has no code at pc {pc:#x}."


def test_a_call_of_null_is_blamed_on_the_library_at_sp(jvm, core):
    jvm.write(jvm.sp - 64, words(in_native(jvm)))
    jvm.fault(0, (SIGSEGV, 1, 0), rsp=jvm.sp - 64)
    assert read(jvm.dump(core)).crash.report.return_library == "libfoo.so"


def test_a_stack_that_stops_short_is_called_cut(jvm, pc, core):
    jvm.write(jvm.sp + 24, words(0x1234))
    jvm.fault(pc)
    crash = read(jvm.dump(core)).crash
    assert spelt(crash.report.java_frames) == "inner/4i outer/4 run/1"
    assert any("outer Java frames are missing" in each for each in remarks(crash))


def with_positions(jvm, ends, null_check=(), bytecode=180):
    """The pc of a store in `outer`. A position is its end, and 1 in `outer` or 2 in `inner`."""
    start = jvm.compiled("App::outer", STORE, inlined=["App::inner"])
    rows = (packed("PcDesc", pc_offset=x, scope_decode_offset=3 * depth - 2) for x, depth in ends)
    tables = b"".join(rows)
    checks = struct.pack(f"<{len(null_check) + 1}I", len(null_check) // 2, *null_check)
    blob, at = start - 256, 1024
    jvm.write(blob + at, tables + checks)
    ends = {"_dependencies_offset": len(tables), "_nul_chk_table_offset": len(tables)}
    ends |= {"_scopes_pcs_offset": 0, "_nmethod_end_offset": len(tables + checks)}
    for field, offset in ends.items():
        jvm.set(blob, "nmethod", field, at + offset)
    inner = jvm.word(jvm.word(start + 64 + 8) + 8)
    body = jvm.allocate(jvm.read(inner, len(packed("ConstMethod"))) + bytes([bytecode]) * 44)
    jvm.set(body, "ConstMethod", "_constMethod_size", 8)
    jvm.set(body, "ConstMethod", "_code_size", 32)
    jvm.write(jvm.word(start + 64 + 8) + 8, words(body))
    return start + 1


@pytest.mark.parametrize(
    ("ends", "null_check", "bytecode", "frames", "nearest"),
    [
        ([(1, 1), (9, 2)], (), 180, "outer/4~", "inner"),
        ([(9, 2)], (), 180, "outer/4~", "inner"),
        ([(1, 2), (9, 2)], (), 180, "inner/4i~ outer/4", "inner"),
        ([(1, 2), (9, 1)], (), 180, "outer/4~", "outer"),
        ([(1, 2)], (), 180, "outer/4~", "outer"),
        ([(9, 1), (30, 2)], (1, 20), 180, "inner/4i outer/4", None),
        ([(9, 1), (30, 2)], (1, 20), 198, "outer/4~", "outer"),  # ifnull
    ],
)
def test_without_all_positions(ends, null_check, bytecode, frames, nearest, core, monkeypatch):
    monkeypatch.setattr("hsdisctl.sources.core.crash.CrashReader._method_at", lambda *_: ())
    jvm = DyingJvm(positions=False)
    jvm.fault(with_positions(jvm, ends, null_check, bytecode))
    crash = read(jvm.dump(core)).crash
    assert spelt(crash.report.java_frames) == f"{frames} {CALLERS}"
    assert (crash.report.nearest and crash.report.nearest.method.name) == nearest
    assert any("DebugNonSafepoints" in each for each in remarks(crash)) == bool(nearest)


@pytest.mark.parametrize(("is_on_stack", "cause"), [(True, "compiler-crash"), (False, "vm-code")])
def test_a_compilers_thread_names_its_method(is_on_stack, cause, jvm, core):
    task = jvm.allocate(packed("CompileTask", method=jvm.method("App::hard"), comp_level=3), C_HEAP)
    env = jvm.sp + 512 if is_on_stack else C_HEAP + 2048
    jvm.write(env, words(task))
    jvm.java_thread(7, IN_VM, jvm.stack, env=env)
    jvm.fault(LIBRARY + 512, rsp=jvm.sp - 64)
    crash = read(jvm.dump(core)).crash
    assert (cause_of(crash).id, crash.report.is_stack_cut) == (cause, False)
    said = "C1 crashed while compiling App::hard" if is_on_stack else "The core does not settle why"
    assert said in cause_of(crash).message


@pytest.mark.parametrize(
    ("name", "thread"),
    [("GC Thread#1", Thread("collector", "GC Thread#1")), ("hunter2", Thread())],
)
def test_a_thread_of_the_jvms_is_named_only_as_a_collectors(name, thread, jvm, core):
    named = jvm.allocate(packed("NamedThread", name=jvm.c_string(name)), C_HEAP)
    jvm.write(jvm.statics["VMError::_thread"], words(named))
    jvm.fault(LIBRARY + 512)
    assert read(jvm.dump(core)).crash.report.thread == thread


@pytest.mark.parametrize(
    ("where", "said"),
    [
        ("native", "Native code called abort()"),
        ("vm", "The JVM ended itself"),
        ("unknown", "The process ended itself"),
    ],
)
def test_an_abort_is_its_callers(where, said, jvm, core):
    pc = {"native": in_native(jvm), "vm": LIBRARY + 512, "unknown": 0x1234}[where]
    crash = read(jvm.dump(core, rip=pc)).crash
    assert cause_of(crash).message.startswith(said)
    assert (crash.report.pc, spelt(crash.report.java_frames)) == (None, CALLERS)
    assert why_no_instruction(crash) == "The process ended itself, so no instruction faulted."


@pytest.fixture
def stopping(jvm, monkeypatch):
    def stop(id_, message, detail, size=0):
        thread = jvm.java_thread(7, IN_VM, jvm.stack, last_call=(jvm.sp + 16, 0, 0))
        jvm.write(jvm.statics["VMError::_thread"], words(thread))
        values = (id_, jvm.c_string("/src/debug.cpp"), 271, message and jvm.c_string(message))
        found = [jvm.allocate(words(each)) for each in values]
        found += [jvm.c_string(detail), jvm.allocate(words(size))]
        monkeypatch.setattr(NativeSymbols, "addresses_of", lambda *_: found)

    return stop


@pytest.mark.parametrize(
    ("facts", "stop"),
    [
        (
            (0xE0000000, "guarantee(a)", "no\n b"),
            Stop("check", "debug.cpp:271", "guarantee(a): no b"),
        ),
        (
            (0xE0000004, "fatal error", "Saw a.B: hunter2, aborting"),
            Stop("check", "debug.cpp:271", "fatal error: Saw a.B: ..., aborting"),
        ),
        (
            (0xE0000001, 0, "Chunk::new", 64),
            Stop("memory", "debug.cpp:271", "Native memory allocation failed: Chunk::new", 64),
        ),
        ((SIGSEGV, 0, ""), None),
    ],
)
def test_why_the_jvm_ended_itself(facts, stop, stopping, jvm, core, monkeypatch):
    monkeypatch.setattr("hsdisctl.privacy.output.HIDDEN", "...")
    stopping(*facts)
    # As a debugger that -XX:OnError has started takes it.
    dumped = jvm.dump(core, TAKEN, thread_note(8, rsp=jvm.handler_sp), rsp=C_HEAP)
    report = read(dumped).crash.report
    assert (report.stop, spelt(report.java_frames), report.pc) == (stop, CALLERS, None)


def test_without_symbols_the_jvms_reason_is_unknown(stopping, jvm, core, monkeypatch):
    stopping(0xE0000000, "stop", "")
    monkeypatch.undo()
    crash = read(jvm.dump(core)).crash
    assert (crash.report.stop, cause_of(crash).id) == (None, "unknown-cause")


def test_a_fault_in_a_stub(jvm, core):
    pc = jvm.stub("arraycopy") + 200
    jvm.write(pc, bytes.fromhex(f"{STORE}c3"))
    jvm.write(jvm.sp + 8, words(jvm.return_address))
    jvm.fault(pc, rsp=jvm.sp + 8)
    report = read(jvm.dump(core)).crash.report
    assert (report.frame.kind, report.frame.text) == ("stub", "v  ~arraycopy")
    assert spelt(report.java_frames) == CALLERS


def test_the_list_of_jdk_8_may_run_in_a_circle(jvm):
    first, second = (jvm.java_thread(each, BLOCKED, jvm.stack) for each in (1, 2))
    jvm.write(first + 56, words(second))
    jvm.write(second + 56, words(first))
    vm = HotSpotVm(jvm)
    vm.tables.fields["Threads::_thread_list"] = Field("address", jvm.allocate(words(second)))
    vm.tables.fields["JavaThread::_next"] = Field("address", 56)
    assert [each.id for each in java_threads(vm)] == [2, 1]


@pytest.mark.parametrize(("number", "is_stop"), [(SIGILL, True), (SIGSEGV, False)])
def test_an_illegal_instruction_may_be_a_failed_check(number, is_stop, stopping, jvm, core):
    stopping(0xE0000000, "stop", "")
    jvm.fault(LIBRARY + 512, (number, 1, 0))
    report = read(jvm.dump(core)).crash.report
    assert (bool(report.stop), report.has_aborted) == (is_stop, is_stop)


def test_without_a_crash_the_running_threads_come_first(jvm, core):
    call, elsewhere = (jvm.sp + 16, 0, 0), range(0x50000, 0x60000)
    jvm.java_thread(1, BLOCKED, elsewhere, (jvm.sp + 16, jvm.return_address, 0))
    jvm.java_thread(2, IN_NATIVE + 1, elsewhere, call)
    jvm.java_thread(3, BLOCKED, elsewhere)
    jvm.java_thread(4, IN_JAVA, jvm.stack)
    jvm.java_thread(5, IN_JAVA, elsewhere)
    pc = jvm.compiled("App::spin") + 8
    found = read(jvm.dump(core, (SIGABRT, 0, 99), rip=pc, rsp=jvm.sp))
    assert (found.crash, found.signal) == (None, Signal("SIGABRT", False, "SI_USER", sender=99))
    assert [
        (x.id, x.state, spelt(x.stack.java_frames), x.stack.is_whole) for x in found.threads
    ] == [
        (4, "Java", f"spin/4 {CALLERS}", True),
        (5, "Java", "", False),
        (2, "native", CALLERS, True),
        (1, "blocked", CALLERS, True),
    ]


def test_a_fault_that_was_sent_comes_with_the_threads(jvm, core):
    jvm.fault(in_native(jvm), (SIGSEGV, 0, 1000 << 32 | 99))
    found = read(jvm.dump(core))
    assert cause_of(found.crash).message.startswith("Process 99")
    assert [each.id for each in found.threads] == [7]


def test_a_damaged_list_of_threads_is_not_taken_for_an_empty_one(jvm, core):
    said = "The JVM's list of threads is damaged, so threads or frames may be missing."
    assert said not in read(jvm.dump(core, TAKEN)).notes
    jvm.write(jvm.statics["ThreadsSMRSupport::_java_thread_list"], words(8))
    assert said in read(jvm.dump(core, TAKEN)).notes


@pytest.mark.parametrize(
    ("details", "number", "signal"),
    [
        (siginfo(7, 2, 16), 7, Signal("SIGBUS", True, "BUS_ADRERR", 16)),
        (siginfo(8, 1, 16), 8, Signal("SIGFPE", True, "FPE_INTDIV", 16)),
        (siginfo(31, 1, 16), 31, Signal("SIGSYS", False)),
        (siginfo(7, 2, 16), 11, Signal("SIGSEGV", True)),
        (b"", 6, Signal("SIGABRT", False)),
        (siginfo(19, 0, 0), 19, None),
    ],
)
def test_signals(details, number, signal):
    assert signals.signal_in(details, number) == signal


@pytest.mark.parametrize(
    ("number", "tag", "is_frame"), [(11, 0x46508001, True), (11, 0, False), (6, 0x46508001, False)]
)
def test_a_signal_frame_of_aarch64(number, tag, is_frame):
    """The siginfo, a head, the fault's address, x0 to x30, sp, pc, the flags, then records."""
    memory = MadeUpMemory()
    frame = siginfo(number, 1, 8) + bytes(176) + words(8, *range(100, 133), 0, 0, tag)
    memory.write(C_HEAP, frame)
    found = signals.fault_at(memory, "aarch64", C_HEAP + 128)
    named = found and [found.registers[name] for name in ("x0", "fp", "lr", "sp", "pc")]
    assert named == ([100, 129, 130, 131, 132] if is_frame else None)
