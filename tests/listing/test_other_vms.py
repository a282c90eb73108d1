"""The crash reports of OpenJ9 and of native images."""

import pytest

from hsdisctl.listing import Method
from hsdisctl.listing.crash import other_vms
from hsdisctl.listing.crash.frames import CompileTask, CrashFrame
from hsdisctl.listing.crash.report import Stop

METHOD = Method("a.B", "f", "(I)V")
CAUGHT = "[ [ SubstrateSegfaultHandler caught a segfault ] ]\n"
ASSERTION = "Assertion failed at /src/Node.cpp:7: x > 0"
COMPILING = "Method_being_compiled=a/B.f(I)V"
TRACE = "Stacktrace for the failing thread:\n"


def openj9(text):
    return other_vms.parse(f"J9Generic_Signal_Number=18\n{text}\nend\n")


def image_frame(name):
    return f"  SP 0x10 IP 0x0000000000001000 size=16 a.B.{name}(B.java:3)\n"


@pytest.mark.parametrize(
    ("text", "vm"),
    [
        ("J9Generic_Signal_Number=18", "openj9"),
        ("Type=Bus error vmState=0x00000000", "openj9"),
        ('1TISIGINFO Dump Event "gpf"', "openj9"),
        (CAUGHT, "native-image"),
        ("Printing instructions (ip=0x10):", "native-image"),
        (f"# Java VM: OpenJDK\n{CAUGHT}", None),
        ("words", None),
    ],
)
def test_any_one_sign_tells_the_vm(text, vm):
    report = other_vms.parse(text)
    assert (report and report.vm) == vm


@pytest.mark.parametrize(
    ("text", "signal"),
    [
        ("Type=Segmentation error vmState=0 Signal_Number=4", "SIGSEGV"),
        ("Type=Bus error vmState=0", "SIGBUS"),
        ("Type=Illegal instruction vmState=0", "SIGILL"),
        ("Type=Floating point error vmState=0", "SIGFPE"),
        ("Type=Unhandled trap vmState=0", "SIGTRAP"),
        ("Signal_Number: 4", "SIGILL"),
        ("Signal_Number: 5", "SIGTRAP"),
        ("Signal_Number: 6", "SIGABRT"),
        ("Signal_Number: 8", "SIGFPE"),
        ("Signal_Number: A", "SIGBUS"),
        ("Signal_Number: B", "SIGSEGV"),
        ("", None),
    ],
)
def test_openj9s_signal_is_known_by_its_type_or_else_its_number(text, signal):
    assert openj9(text).signal == signal


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("RIP=10 RIP=20", "pc", 0x10),
        ("ExceptionAddress=20 EIP=10", "pc", 0x10),
        ("RIP=none PC=20", "pc", 0x20),
        ("NIP=30", "pc", 0x30),
        ("ExceptionAddress=40", "pc", 0x40),
        ("InaccessibleReadAddress=18", "fault_address", 0x18),
        ("InaccessibleWriteAddress=28", "fault_address", 0x28),
        ("Signal_Code=00000001", "signal_code", None),
        ("ERR=0000", "registers", {"err": 0}),
        ("1XHEXCPCODE", "is_javacore", True),
        ("1TISIGINFO", "is_javacore", True),
        ("", "lacks", ("the lines that name the method or library",)),
        ("Target=2_90", "lacks", ()),
        ("1XHFLAGS\nNo native", "lacks", ()),
        (ASSERTION, "stop", None),
        (COMPILING, "stop", None),
        (f"{ASSERTION}\n{COMPILING}", "stop", Stop("check", "Node.cpp:7", "x > 0")),
        ("Compiling method: a/B.f(I)V", "compile_task", CompileTask("openj9", METHOD)),
        ("", "compile_task", None),
        ("", "frame", None),
    ],
)
def test_a_fact_of_openj9s_report(text, field, value):
    assert getattr(openj9(text), field) == value


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("vmState=0x000501ff", "compiler"),
        ("VM flags:000000000002000F", "collector"),
        ("vmState=0x00040000", None),
    ],
)
def test_the_high_half_of_the_vms_state_tells_the_threads_role(text, role):
    assert openj9(text).thread.role == role


def test_a_compiled_method_counts_before_a_module_and_is_the_only_java_frame():
    report = openj9("Module=/lib/a.so\nCompiled_method=a/B.f(I)V")
    frame = CrashFrame("compiled", "a/B.f(I)V", METHOD, "openj9")
    assert (report.frame, report.java_frames) == (frame, (frame,))


def test_a_library_that_is_not_openj9s_is_native():
    expected = CrashFrame("native", "game.dll", library="game.dll")
    assert openj9(r"Module=C:\bin\game.dll").frame == expected


def test_a_javacores_frames_are_its_current_threads():
    report = openj9(
        "Java callstack\nat a/B.early(B.java:1)\n1XMCURTHDINFO\nJava callstack\n"
        "at a/B.f(B.java:2(Compiled Code))\nat a/B.g(B.java:3)\n"
        "3XMTHREADINFO\nat a/B.other(B.java:4)\nCompiled_method=a/B.f(I)V"
    )
    assert report.java_frames == (
        CrashFrame("compiled", "at a/B.f(B.java:2(Compiled Code))", Method("a.B", "f")),
        CrashFrame("interpreted", "at a/B.g(B.java:3)", Method("a.B", "g")),
    )


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("", "signal", "SIGSEGV"),
        ("caught signal 4", "signal", "SIGILL"),
        ("si_code: 128", "signal_code", "SI_KERNEL"),
        ("si_code: 1", "signal_code", None),
        ("Fatal error: late", "stop", None),
        ("writing address 0x18", "operation", "write"),
        ("si_addr: 0x18", "operation", None),
        (f"  PC 0x{0x20:016x}", "pc", 0x20),
        (f"  PC 0x{0x20:016x}", "meanings", {}),
        (f"  RIP 0x{0x20:016x}\ninstructions (ip=0x30)", "pc", 0x30),
        ("instructions (ip=0x30)", "dump_pc", 0x30),
        (f"  R1 0x{1:016x}\nTop of stack\n  R2 0x{2:016x}", "registers", {"r1": 1}),
        (f'  R1 0x{1:016x} is a String "secret"', "meanings", {"r1": "is a String"}),
    ],
)
def test_a_fact_of_a_native_images_report(text, field, value):
    assert getattr(other_vms.parse(CAUGHT + text), field) == value


@pytest.mark.parametrize(
    ("text", "cpu"),
    [
        (f"  R28 0x{0:016x}", "aarch64"),
        (f"  R28 0x{0:016x}\nPlatform: linux/riscv64", "riscv64"),
        ("", None),
    ],
)
def test_a_native_images_cpu_is_stated_or_shown_by_its_registers(text, cpu):
    assert other_vms.parse(CAUGHT + text).machine.cpu == cpu


def test_a_native_images_frames_end_with_the_failing_threads_trace():
    own = f"{image_frame('f')}  SP 0x20 IP 0x30 unknown\n{image_frame('g')}"
    report = other_vms.parse(f"{CAUGHT}{image_frame('early')}{TRACE}{own}\n{image_frame('other')}")
    assert [each.method for each in report.java_frames] == [Method("a.B", x) for x in "fg"]


def test_an_image_that_stopped_itself_has_no_faulting_frame():
    report = other_vms.parse(f"instructions (ip=0x1000)\n{TRACE}{image_frame('f')}")
    assert (report.frame, len(report.java_frames), report.stop) == (None, 1, Stop("check"))
