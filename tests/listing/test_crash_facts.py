"""The facts that are read from single lines of a crash report."""

import pytest

from hsdisctl.listing import Method
from hsdisctl.listing.crash import hs_err, other_vms
from hsdisctl.listing.crash.frames import CompileTask, read_frame, read_task
from hsdisctl.listing.crash.machine import MemoryUse, read_machine
from hsdisctl.listing.crash.report import CrashReport, Stop, Thread

HEAD = "#  SIGSEGV (0xb) at pc=0x00007f0000001000, pid=12, tid=13\n"
MAPS = """\
Dynamic libraries:
00010000-00020000 r-xp 00000000 08:01 1    /opt/libgame.so
00020000-00030000 rw-p 00000000 08:01 2    /data/table
"""


def facts(text):
    return hs_err.parse(f"{text}\nEND.\n")


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        (HEAD, "pid", 12),
        (HEAD, "is_pc_assumed", False),
        (HEAD, "was_sent", False),
        ("#  SIGSEGV (0xb) at pc=0x10 (sent by kill), pid=1", "was_sent", True),
        ("siginfo: si_signo: 11 (SIGSEGV), si_code: -6 (SI_TKILL)", "was_sent", True),
        ("siginfo: si_signo: 11 (SIGSEGV), si_code: 0 (SI_USER), si_pid: 45", "sender", 45),
        ("siginfo:si_signo=SIGBUS: si_code=128 (), si_addr=0x0", "signal_code", "SI_KERNEL"),
        ("siginfo:si_signo=SIGBUS: si_code=128 (), si_addr=0x0", "signal", "SIGBUS"),
        ("siginfo: ExceptionCode=0xc0000005, writing address 0x18", "operation", "write"),
        ("siginfo: ExceptionCode=0xc0000005, reading address 0x18", "fault_address", 0x18),
        ("#  Internal Error (0xe06d7363), pid=1", "signal", "EXCEPTION_UNCAUGHT_CXX_EXCEPTION"),
        ("#  Internal Error (0xc0000374), pid=1", "stop", None),
        ("# JRE version: OpenJDK (8.0_472-b08) (build 1.8.0_472)", "jdk", 8),
        ("# JRE version: OpenJDK (21.0.1+12)", "jdk", 21),
        ("Instructions: (pc=0x2000)", "pc", 0x2000),
        ("Instructions: (pc=0x2000)", "is_pc_assumed", True),
        ("Registers:\nRIP=0x30\nInstructions: (pc=0x2000)", "pc", 0x30),
        (
            "Registers:\nx1(ra)=0x1 R8 =0x2 R8=0x3\nTop of Stack: (sp=0x4)\nR9=0x5",
            "registers",
            {"ra": 1, "r8": 2, "sp": 4},
        ),
        ("RAX=0x1 is an unknown value\nRBX=0x2 is a thread", "meanings", {"rbx": "is a thread"}),
        ("VM_Operation (0x1): Exit, mode: safepoint", "is_exiting", True),
        ("Command Line: -noverify Main", "skips_verification", True),
        ("Command Line: -Dx=-noverify Main", "skips_verification", False),
        ("jvm_args: -agentpath:x.so", "has_agent", True),
        (HEAD, "has_agent", False),
        (HEAD, "is_exiting", False),
        (HEAD + HEAD, "is_mixed", False),
        (HEAD + HEAD.replace("12", "14"), "is_mixed", True),
        (f"siginfo: si_addr: 0x1ffff\n{MAPS}", "fault_mapping", "/opt/libgame.so"),
        (f"siginfo: si_addr: 0x20000\n{MAPS}", "fault_mapping", "/data/table"),
        (f"siginfo: si_addr: 0x30000\n{MAPS}", "fault_mapping", None),
        (f"Instructions: (pc=0x10000)\n{MAPS}", "dump_library", "libgame.so"),
        (
            f"RSP=0x8\nTop of Stack: (sp=0x8)\n0x8: 00010004 0\n{MAPS}",
            "return_library",
            "libgame.so",
        ),
        (f"RSP=0x8\nTop of Stack: (sp=0x8)\n0x8: 00020004 0\n{MAPS}", "return_library", None),
        (f"Top of Stack: (sp=0x8)\n0x8: 00010004 0\n{MAPS}", "return_library", None),
    ],
)
def test_a_fact_of_hotspots_report(text, field, value):
    assert getattr(facts(text), field) == value


def test_an_address_at_the_very_end_may_be_cut_short():
    text = f"{HEAD}siginfo: si_addr: 0x00000000000012"
    assert hs_err.parse(text).fault_address is None
    assert hs_err.parse(f"{text}34").fault_address == 0x1234


def test_what_a_summary_lacks():
    below_head = ("the thread", "its frames", "`siginfo`", "the bytes at pc")
    assert facts(HEAD).lacks == ("the report's head", *below_head)
    assert facts("#  Internal Error (a.cpp:1), pid=1\n#  oops").lacks == below_head[:2]
    assert facts("Instructions: (pc=0xffffff)").lacks[-1] == "the system's C library"
    assert facts("Instructions: (pc=0x1000000)").lacks[-1] == "`siginfo`"


@pytest.mark.parametrize(
    ("line", "thread"),
    [
        ('(0x1): JavaThread "mine" [_thread_in_native, id=1]', Thread("java", state="native")),
        (
            '(0x1): JavaThread "C2 CompilerThread0" daemon [id=1]',
            Thread("compiler", "C2 CompilerThread0"),
        ),
        ('(0x1): WorkerThread "GC Thread#0" [id=1]', Thread("collector", "GC Thread#0")),
        ('(0x1): VMThread "VM Thread" [id=1]', Thread("vm", "VM Thread")),
        ("(0x1): VMThread\nVM_Operation (0x2): G1CollectFull", Thread("collector")),
        ("is native thread\nStack: [0x1000,0x2000], x", Thread("foreign", stack=(0x1000, 0x2000))),
    ],
)
def test_the_thread_that_crashed(line, thread):
    assert facts(f"Current thread {line}").thread == thread


@pytest.mark.parametrize(
    ("trap", "error", "operation"),
    [(14, 4, "read"), (14, 5, "read"), (14, 6, "write"), (14, 20, None), (13, 0, None)],
)
def test_x86s_error_code_tells_a_read_from_a_write(trap, error, operation):
    assert hs_err.operation(None, {"trapno": trap, "err": error}) == operation


@pytest.mark.parametrize(
    ("signal", "address", "more", "names_data"),
    [
        ("SIGSEGV", 0, {}, True),
        ("SIGSEGV", 0, {"registers": {"trapno": 13}}, False),
        ("SIGSEGV", 8, {"signal_code": "SI_KERNEL"}, True),
        ("SIGSEGV", 8, {"pc": 8}, False),
        ("SIGSEGV", 8, {"was_sent": True}, False),
        ("SIGILL", 8, {}, False),
        ("EXCEPTION_ACCESS_VIOLATION", 0, {}, True),
        ("EXCEPTION_ACCESS_VIOLATION", 2**64 - 1, {}, False),
    ],
)
def test_whether_the_faults_address_is_an_operands(signal, address, more, names_data):
    report = CrashReport(signal=signal, fault_address=address, **more)
    assert report.names_data_address is names_data


def test_frames():
    compiled = read_frame("J 5% JVMCI-native a.B.f(I)V (7 bytes) @ 0x30 [0x20+0x10]")
    assert (compiled.compiler, compiled.entry, compiled.is_wrapper) == ("jvmci", 0x20, False)
    assert compiled.method == Method("a.B", "f", "(I)V")
    mangled = read_frame("V  [libjvm.so+0x99]  _ZN1A1fEi.cold+0x14")
    assert (mangled.kind, mangled.symbol, mangled.offset) == ("vm", "A::f(int)", 0x14)
    assert CrashReport(frame=mangled, dump_pc=0x114).function_entry == 0x100
    assert read_frame("v  ~StubRoutines::call_stub 0x10").symbol == "StubRoutines::call_stub"
    assert read_frame("Various words") is None
    task = CompileTask("c1", Method("a.B", "f"))
    assert read_task("C1:  91  7 %  3  a.B::f @ 2 (9 bytes)") == task


def test_the_sizes_of_memory():
    text = """\
Heap address: 0x80000000, size: 2 GB
Virtual Size: 9K
Resident Set Size: 8K
Memory: 4k page, physical 7k(6k free), swap 5k(4k free)
TotalPageFile size 3M (AvailPageFile size 2M)
rlimit: STACK 8k, AS 11k, DATA 12k
memory_limit_in_bytes: 9223372036854771712
memory_usage_in_bytes: 13
maximum number of tasks: 15
current number of tasks: 14"""
    kb = {"virtual": 9, "resident": 8, "physical": 7, "physical_free": 6, "swap": 5, "swap_free": 4}
    kb |= {"heap": 2 << 20, "commit_limit": 3072, "commit_free": 2048}
    kb |= {"address_space": 11, "data": 12}
    sizes = {name: size * 1024 for name, size in kb.items()}
    assert read_machine(text, True).memory == MemoryUse(container_used=13, most_tasks=15, **sizes)


@pytest.mark.parametrize(("cpu", "is_emulated"), [("amd64", True), ("aarch64", False)])
def test_an_x86_jvm_on_an_arm_kernel_is_emulated(cpu, is_emulated):
    machine = read_machine(f"Java VM: (linux-{cpu})\nFeatures\t: fp asimd\nEND.", False)
    assert (bool(machine.emulator), machine.kernel_features) == (is_emulated, {"fp", "asimd"})


def test_openj9s_console_report():
    report = other_vms.parse("""\
Type=Bus error vmState=0x0002000f
J9Generic_Signal_Number=00000028 Signal_Number=00000007 Signal_Code=00000080
InaccessibleAddress=0000000000000018 RIP=0000000000001000
TRAPNO=000000000000000E ERR=0000000000000006
Module=/opt/lib/libj9gc29.so
Symbol=scan Target=2_90 (Linux)
CPU=amd64 (2 logical CPUs)
""")
    assert (report.signal, report.signal_code, report.pc) == ("SIGBUS", "SI_KERNEL", 0x1000)
    assert (report.fault_address, report.operation) == (0x18, "write")
    assert (report.frame.kind, report.frame.text) == ("vm", "libj9gc29.so  scan")
    assert (report.thread.role, report.machine.cpu) == ("collector", "amd64")
    assert (report.is_javacore, report.java_frames, report.stop) == (False, (), None)


@pytest.mark.parametrize(("ip", "is_in_java"), [(0x1000, True), (0x2000, False)])
def test_a_native_images_first_frame_counts_only_if_pc_is_in_it(ip, is_in_java):
    report = other_vms.parse(f"""\
[ [ SubstrateSegfaultHandler caught a segfault ] ]
siginfo: si_signo: 7, si_code: 2, si_addr: 0x18
  RAX 0x0000000000000005 is an unknown value
  RIP 0x{ip:016x} points into code
Stacktrace for the failing thread:
  SP 0x10 IP 0x0000000000001000 size=16 a.B.f(B.java:3)
""")
    assert (report.signal, report.pc, report.dump_pc) == ("SIGBUS", ip, None)
    assert (report.fault_address, report.machine.cpu) == (0x18, "amd64")
    assert report.meanings == {"rip": "points into code"}
    assert report.frame == (report.java_frames[0] if is_in_java else None)


def test_a_native_image_that_stopped_itself():
    report = other_vms.parse("Fatal error: no room\nPrinting instructions (ip=0x10):\n")
    assert (report.signal, report.stop) == (None, Stop("check", message="no room"))


BANNER = "# A fatal error has been detected by the Java Runtime Environment:\n"
OVERFLOW = "An irrecoverable stack overflow has occurred.\n"


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        (OVERFLOW + BANNER, "mentions_overflow", True),
        (BANNER + OVERFLOW, "mentions_overflow", False),
        (f"Loading hsdis library failed\n{BANNER}", "mentions_hsdis", True),
        (BANNER, "mentions_hsdis", False),
        (HEAD + BANNER, "signal", None),
        (f"P R O C E S S\n{HEAD}", "signal", None),
        ("P R O C E S S\nError accessing class data sharing archive", "in_shared_archive", False),
        ("P R O C E S S\njvm_args: -javaagent:a.jar", "has_agent", True),
        ("Something: -javaagent:a.jar", "has_agent", False),
        ("Command Line: -Xmx1g\njvm_args: -Xverify:none", "skips_verification", True),
        ("VM_Operation (0x1): Halt, mode: safepoint", "is_exiting", True),
        ("siginfo: si_code: -1 (SI_QUEUE)", "was_sent", True),
        ("siginfo: si_code: 0 (SI_USER)", "was_sent", True),
        ("siginfo: si_code: 1 (SEGV_MAPERR)", "was_sent", False),
        ("siginfo: sent from pid: 10 (uid: 0)", "sender", 10),
        ("Registers:\nEIP=0x30", "pc", 0x30),
        ("Registers:\npc =0x30", "pc", 0x30),
        (f"{HEAD}Registers:\nRIP=0x30", "pc", 0x7F0000001000),
        ("Registers:\nSP=0x1\nTop of Stack: (sp=0x2)", "registers", {"sp": 1}),
        ("Stack: [0x1,0x9],  sp=0x2, free", "registers", {"sp": 2}),
        ("RAX=0x1\nRegisters:\nRBX=0x2\nInstructions:\nRCX=0x3", "registers", {"rbx": 2}),
        ("x1(ra)=0x1 is a thread", "meanings", {"ra": "is a thread"}),
        ("RBX={method} f", "meanings", {"rbx": "{method} f"}),
        ('RBX=0x1 is an oop "secret"', "meanings", {"rbx": "is an oop"}),
        (f"siginfo: si_addr: 0xffff\n{MAPS}", "fault_mapping", None),
        ("# Compiler replay data is saved as:\n# /a/replay.log", "replay_file", "/a/replay.log"),
        ("# A file with more information is saved as:\n# /a/b.log", "saved_as", "/a/b.log"),
        ("Current thread (0x1)\nCurrent thread (0x2)", "is_mixed", True),
        ("Instructions: (pc=0x1)\nInstructions: (pc=0x2)", "is_mixed", True),
        ("siginfo: a  \nsiginfo: a, more", "is_mixed", False),
        (
            "Current CompileTask:\nC2: 9 7 4 a.B::f (9 bytes)",
            "compile_task",
            CompileTask("c2", Method("a.B", "f")),
        ),
        (
            "#  Internal Error (a.cpp:1), pid=1\n#  one\n#  two\n# JRE version: 21",
            "stop",
            Stop("check", "a.cpp:1", "one two"),
        ),
    ],
)
def test_a_fact_is_read_in_each_of_its_forms_and_only_in_its_place(text, field, value):
    assert getattr(facts(text), field) == value


def test_the_frame_that_the_head_names_counts_before_the_top_of_the_stack():
    report = facts("# Problematic frame:\n# C  [a.so+0x1]\nNative frames:\nC  [b.so+0x1]")
    assert (report.frame.library, report.native_frames[0].library) == ("a.so", "b.so")


def test_a_frame_that_ends_the_text_without_a_newline_may_be_cut_short():
    report = hs_err.parse("Native frames:\nC  [a.so+0x1]\nC  [b.so+0x1]  cut")
    assert [each.library for each in report.native_frames] == ["a.so"]


@pytest.mark.parametrize(
    ("name", "thread"),
    [
        ("GC Thread#0", Thread("collector", "GC Thread#0")),
        ("GC Thread".ljust(40, "0"), Thread("collector", "GC Thread".ljust(40, "0"))),
        ("GC Thread".ljust(41, "0"), Thread("compiler")),
        ("main", Thread("compiler")),
    ],
)
def test_a_cores_thread_is_known_by_its_name_or_else_its_innermost_telling_frame(name, thread):
    symbols = ("os::abort", "PhaseCFG::f", "G1CMTask::f")
    frames = tuple(read_frame(f"V  [libjvm.so+0x1]  {each}+0x1") for each in symbols)
    assert hs_err.own_thread(name, frames) == thread
