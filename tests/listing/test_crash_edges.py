"""Reports written by hand, each at the edge of one rule for reading a crash."""

import pytest

from hsdisctl.listing import CodeBlob, Instruction, Options, read_log
from hsdisctl.listing.crash import hs_err
from hsdisctl.listing.crash.frames import read_frame, read_task
from hsdisctl.listing.crash.machine import MemoryUse, read_machine
from hsdisctl.listing.crash.operands import Operands
from hsdisctl.listing.crash.report import CrashReport, Stop
from hsdisctl.model.isa.cpus import CPUS
from tests.listing.logs import crash_in
from tests.listing.test_crash_facts import HEAD, MAPS, facts

PC = 0x7F0000001000
IN_LIBRARY = "# Problematic frame:\n# C  [libz.so+0x10]\n"
IN_JAVA = "# Problematic frame:\n# j  a.B.f()V+1\n"
CHECK = "#  Internal Error (a.cpp:1), pid=1\n#  oops\n#\n"
NATIVE = "Native frames:\nC  [first.so+0x1]\nj  a.B.native()V+1\n"
AT_TOP = f"RSP=0x8\nTop of Stack: (sp=0x8)\n0x8: 00010004 0\n{MAPS}"
COMPILER = 'Current thread (0x1): JavaThread "C2 CompilerThread0" daemon [id=1]\n'
THREAD = (
    f"{HEAD}{IN_LIBRARY}Current thread is native thread\n{NATIVE}siginfo: x\n"
    f"Instructions: (pc={PC:#x})\n"
)


@pytest.mark.parametrize(
    ("text", "path", "value"),
    [
        (HEAD + AT_TOP, "return_library", None),
        (f"{IN_LIBRARY}Instructions: (pc=0x10000)\n{MAPS}", "dump_library", None),
        (f"{IN_JAVA}Instructions: (pc=0x10000)\n{MAPS}", "dump_library", None),
        (
            f"# Problematic frame:\n# C  0x10000\nInstructions: (pc=0x10000)\n{MAPS}",
            "dump_library",
            "libgame.so",
        ),
        (
            (
                "RSP=0x8\nTop of Stack: (sp=0x8)\n0x8: 00010004 0\nDynamic libraries:\n"
                "0x00010000 - 0x00020000 \tC:\\a.dll\n"
            ),
            "return_library",
            "a.dll",
        ),
        (f"{HEAD}Instructions: (pc=0x2000)", "pc", PC),
        (f"{HEAD}Instructions: (pc=0x2000)", "is_pc_assumed", False),
        ("siginfo: x", "is_pc_assumed", False),
        ("#  SIGSEGV (0xb) at pc=0x0, pid=1\n", "pc", 0),
        ("#  SIGSEGV (0xb) at pc=0x0, pid=1\n# Java VM: OpenJDK Zero VM", "pc", None),
        (f"{HEAD}# Java VM: OpenJDK Zero VM", "pc", PC),
        ("#  Internal Error (0xc0000374), pid=1", "signal", "exception 0xc0000374"),
        (HEAD + CHECK, "stop", None),
        (CHECK + "more", "stop", Stop("check", "a.cpp:1", "oops")),
        ("#  Internal Error (a.cpp:1), pid=1\n#\n", "stop", Stop("check", "a.cpp:1")),
        ("#  Out of Memory Error (os.cpp:2), pid=1", "stop", Stop("memory", "os.cpp:2")),
        (
            (
                "# There is insufficient memory for the Java Runtime Environment to continue.\n"
                "# Native failed to map 100 bytes"
            ),
            "stop",
            Stop("memory", None, "Native failed to map 100 bytes", 100),
        ),
        (CHECK + NATIVE, "frame", None),
        (NATIVE, "frame.library", "first.so"),
        (
            f"{NATIVE}Retrying call stack\nNative frames:\nC  [second.so+0x1]",
            "frame.library",
            "second.so",
        ),
        (f"{HEAD}Virtual Size: 9K", "machine.memory", MemoryUse()),
        (f"{CHECK}Virtual Size: 9K", "machine.memory", MemoryUse(virtual=9216)),
        (f"{HEAD}P R O C E S S\nVM_Operation (0x1): Exit, x", "is_exiting", False),
        (f"{HEAD}Error accessing class data sharing archive", "in_shared_archive", True),
        (
            "#  SIGS[thread 5 also had an error]\nEGV (0xb) at pc=0x10, pid=12, tid=1",
            "signal",
            "SIGSEGV",
        ),
        (
            (
                "\\# SIGSEGV (0xb) at pc=0x10, pid=1\n\\# Problematic frame:\n"
                "\\# C  \\[a\\_b.so+0x1\\]"
            ),
            "frame.library",
            "a_b.so",
        ),
        (
            "#  SIGSEGV (0xb) at pc=0x10, pid=1 # Problematic frame: # C  [a.so+0x1] # more",
            "frame.text",
            "C  [a.so+0x1]",
        ),
        ("siginfo: si_signo: 11, more\nsiginfo: si_signo: 11", "is_mixed", False),
        ("siginfo: si_signo: 11\nsiginfo: si_signo: 7", "is_mixed", True),
        ("siginfo: ExceptionCode=0xc0000005, reading address 0x18", "operation", "read"),
        ("Registers:\nTRAPNO=0x000000000000000e", "operation", None),
        (
            "RAX=0x1 is early\nRegister to memory mapping:\nRBX=0x2 is a thread",
            "meanings",
            {"rbx": "is a thread"},
        ),
        (COMPILER + IN_JAVA, "thread.role", "java"),
        (COMPILER + NATIVE, "thread.role", "java"),
        (COMPILER + IN_LIBRARY, "thread.role", "compiler"),
        (f"{COMPILER}{IN_JAVA}Current CompileTask:", "thread.role", "compiler"),
        (f"{COMPILER}{IN_JAVA}CompileBroker", "thread.role", "compiler"),
        (
            "Current thread (0x1): WatcherThread\nVM_Operation (0x2): G1CollectFull",
            "thread.role",
            "vm",
        ),
        (
            "# Problematic frame:\n# V  [libjvm.so+0x1]  PhaseCFG::f()+0x1",
            "thread.role",
            "compiler",
        ),
        (
            "# Problematic frame:\n# V  [libjvm.so+0x1]  G1CMTask::f()+0x1",
            "thread.role",
            "collector",
        ),
        ("# Problematic frame:\n# C  [libapp.so+0x1]  PhaseCFG::f()+0x1", "thread.role", None),
        (f"{THREAD}P R O C E S S", "lacks", ()),
        (
            THREAD.replace(f"{PC:#x}", "0x10").replace(f"{PC:#018x}", "0x10")
            + "P R O C E S S\nvm_info: x",
            "lacks",
            (),
        ),
    ],
    ids=lambda each: each[-40:] if isinstance(each, str) else "",
)
def test_a_fact(text, path, value):
    found = facts(text)
    for name in path.split("."):
        found = getattr(found, name)
    assert found == value


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (NATIVE, ["native"]),
        (
            (
                f"{NATIVE}Java frames:\nj  a.B.f()V+1\nother output\nj  a.B.g()V+1\nsiginfo:\n"
                f"j  a.B.late()V+1"
            ),
            ["f", "g"],
        ),
        (
            (
                f"{NATIVE}JavaThread 0x1 (nid = 2) was being processed\nJava frames:\n"
                f"j  a.B.other()V+1"
            ),
            ["native"],
        ),
        (f"{NATIVE}0x1: istate->_method  = a.B.zero()V", ["zero"]),
        ("Java frames:\n" + "j  a.B.f()V+1\n" * 201, ["f"] * 200),
    ],
    ids=range(5),
)
def test_the_java_frames_are_the_crashed_threads(text, names):
    assert [frame.method.name for frame in facts(text).java_frames] == names


def test_a_report_that_stops_below_the_bytes_lacks_its_end():
    assert hs_err.parse(THREAD).lacks == ("the end of the THREAD section",)


def test_a_short_address_at_the_end_is_whole_if_pc_is_as_short():
    text = "#  SIGSEGV (0xb) at pc=0x12345678, pid=1\nsiginfo: si_addr: 0x00000018"
    assert hs_err.parse(text).fault_address == 0x18
    assert hs_err.parse("siginfo: si_addr: 0x" + "0" * 14 + "18").fault_address == 0x18
    assert hs_err.parse("siginfo: si_addr: 0x" + "0" * 13 + "18").fault_address is None


@pytest.mark.parametrize(
    "fact",
    [
        {"signal": "SIGILL"},
        {"stop": Stop("check")},
        {"frame": read_frame("C  0x1")},
        {"dump_pc": 0},
        {"is_mixed": True},
    ],
)
def test_one_fact_makes_a_report(fact):
    assert (CrashReport().is_empty, CrashReport(**fact).is_empty) == (True, False)


def test_frames_of_other_shapes():
    assert read_frame("J 5  a.B.f()V (0 bytes)").is_wrapper
    assert read_frame("j  a.B.f()V+1").kind == "interpreted"
    assert [read_frame(x).is_generated for x in ("C  0x1", "V  0x1", "v  ~stub")] == [
        False,
        False,
        True,
    ]
    assert read_task("C2:123 ! a.B.f(I)V (9 bytes)").method.signature == "(I)V"


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("Java VM: (linux-amd64) /lib/ld-musl-x86_64.so.1", "musl", "ld-musl-x86_64.so.1"),
        ("Java VM: (windows-amd64) Alpine Linux", "musl", None),
        ("Java VM: (linux-amd64) /rosetta\nflags\t: asimd\nEND.", "emulator", "rosetta"),
        ("Java VM: (linux-amd64)\nflags\t: sse\nEND.", "emulator", None),
        (
            "CPU: total 1 early\nS Y S T E M\nCPU: total 2 sse4.1, avx\nEND.",
            "features",
            {"sse4.1", "avx"},
        ),
        ("CPU: total 2 sse4.1, av", "features", set()),
        (
            f"memory_limit: {2**62}\nmemory_usage: {2**62 - 1}\nEND.",
            "memory",
            MemoryUse(container_used=2**62 - 1),
        ),
    ],
)
def test_the_machine(text, field, value):
    assert getattr(read_machine(text, with_memory=True), field) == value


LOAD = "8b 03"
"""movl (%rbx), %eax"""


def report(
    code=f"90 90 {LOAD} c3",
    start=PC - 2,
    frame="C  [a.so+0x1]",
    address=0x18,
    registers="RBX=0x18",
    head=HEAD,
    cpu="amd64",
):
    return (
        f"# A fatal error has been detected by the Java Runtime Environment:\n"
        f"{head}# Java VM: (linux-{cpu})\n"
        f"# Problematic frame:\n# {frame}\n\n"
        f"siginfo: si_signo: 11 (SIGSEGV), si_addr: {address:#x}\n\n"
        f"Registers:\n{registers}\n\nInstructions: (pc={PC:#018x})\n{start:#018x}:   {code}\n"
        f"\nEND.\n"
    )


def compiled_from(entry):
    return f"J 5 c2 a.B.f()V (7 bytes) @ {PC:#x} [{entry:#x}+{PC - entry:#x}]"


@pytest.mark.parametrize(
    ("value", "reported", "matches"),
    [
        (0x2000, 0x2000, True),
        (0x1FC1, 0x2000, True),
        (0x1FC0, 0x2000, False),
        (0x2001, 0x2000, False),
        (0x2000, 0x2001, False),
    ],
)
def test_a_wide_access_may_be_reported_at_the_next_page(value, reported, matches):
    assert (
        crash_in(report(address=reported, registers=f"RBX={value:#x}")).matches_fault_address
        is matches
    )


@pytest.mark.parametrize(("value", "matches"), [(0x2FFF, True), (0x3000, False), (0x1FFF, False)])
def test_s390_reports_only_the_page(value, matches):
    text = report(
        "58 10 30 00 07 fe 07 07", PC, address=0x2000, registers=f"r3={value:#x}", cpu="s390x"
    )
    assert crash_in(text).matches_fault_address is matches


def test_of_two_accesses_the_one_that_matches_is_shown():
    found = [
        crash_in(report("a4 c3", PC, address=x, registers="RSI=0x11 RDI=0x22")).access.formula
        for x in (0x22, 0x33)
    ]
    assert found == ["rdi", "rsi"]


@pytest.mark.parametrize(
    ("code", "before", "is_misaligned"),
    [(f"ff c0 {LOAD} c3", "incl", False), (f"90 b0 {LOAD} c3 c3 c3", "movb", True)],
)
def test_the_instruction_before_pc_is_decoded_from_the_methods_entry(code, before, is_misaligned):
    crash = crash_in(report(code, frame=compiled_from(PC - 2)))
    assert (crash.before.mnemonic, crash.is_misaligned) == (before, is_misaligned)


def test_what_lies_before_a_compiled_method_is_data():
    crash = crash_in(report(frame=compiled_from(PC)))
    assert [(x.address - PC, x.kind) for x in crash.code] == [
        (-2, "data"),
        (0, "code"),
        (2, "code"),
    ]
    assert (crash.before, crash.dump, crash.is_misaligned) == (None, "decoded", False)


def test_a_functions_entry_makes_the_code_before_pc_certain():
    frames = ("C  [a.so+0x1]  f+0x2", "C  [a.so+0x1]")
    assert [crash_in(report(frame=frame)).code[0].certain for frame in frames] == [True, False]


@pytest.mark.parametrize(
    ("text", "dump"),
    [
        (report("90 90 8b"), "decoded"),
        (report("?? ?? ?? ?? ??"), "unreadable"),
        (report(cpu="sparc"), "undecoded"),
        (report().partition("Instructions")[0], "empty"),
        (report(cpu="sparc").partition("Instructions")[0], "empty"),
        (report(head=CHECK), "decoded"),
    ],
    ids=range(6),
)
def test_why_there_is_no_faulting_instruction(text, dump):
    crash = crash_in(text)
    assert (crash.fault, crash.dump) == (None, dump)


@pytest.mark.parametrize(("distance", "rows"), [(256, 2), (257, 1)])
def test_a_row_below_another_programs_line_counts_only_if_it_is_near_pc(distance, rows):
    crash = crash_in(report(f"c3\nother output\n{PC + distance:#018x}:   c3", PC))
    assert len(crash.code) == rows


def test_the_report_follows_the_crash_with_its_bytes_decoded():
    _, *items = read_log(report())
    assert [x.origin.name for x in items if isinstance(x, CodeBlob)] == ["Instructions"]
    text = "".join(x for x in items if isinstance(x, str))
    assert text == report().replace(f"{PC - 2:#018x}:   90 90 {LOAD} c3\n", "")
    assert not [
        x for x in read_log(report(), options=Options(wanted=bool)) if isinstance(x, CodeBlob)
    ]


@pytest.mark.parametrize(
    ("cpu", "text", "formula", "names"),
    [
        ("x86_64", "movl -8(%rax, %rcx, 4), %edx", "rax + rcx*4 - 0x8", ["rax", "rcx"]),
        ("x86_64", "addl 4(%rax), %edx", "rax + 0x4", ["rax", "rdx"]),
        ("x86_64", "movl 4(%rax), %eax", "rax + 0x4", ["rax"]),
        ("x86_64", "movb (%rax, %rcx), %sil", "rax + rcx", ["rax", "rcx"]),
        ("x86_64", "callq *%rax", "rsp - 0x8", ["rax"]),
        ("x86_64", "movl 0, %edx", "0x0", []),
        ("x86_64", "movl 4(%rip), %esi", "the next instruction + 0x4", []),
        ("arm", "ldr r0, [r1, -r2]", "r1 - r2", ["r0", "r1", "r2"]),
        ("aarch64", "ldr x0, [x30, w2, uxtw #1]", "x30 + w2*2", ["lr", "r2"]),
    ],
)
def test_an_addresss_formula_and_the_registers_in_it(cpu, text, formula, names):
    values = dict.fromkeys(["rax", "rcx", "rdx", "rsp", "r0", "r1", "r2", "lr"], 1)
    operands = Operands(Instruction(0x100, bytes(4), text), CPUS[cpu], values)
    assert ([x.formula for x in operands.accesses()], operands.registers()) == ([formula], names)


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("ldr x0, [x1, w2, uxtw]", 0x80000010),
        ("ldr x0, [x1, w2, sxtw]", 2**64 - 0x7FFFFFF0),
        ("ldr x0, [x1, x2, sxtx]", 0x180000010),
    ],
)
def test_an_index_is_cut_to_its_width_and_an_address_wraps(text, address):
    (found,) = Operands(
        Instruction(0, bytes(4), text), CPUS["aarch64"], {"r1": 0x10, "r2": 0x180000000}
    ).accesses()
    assert found.address == address
