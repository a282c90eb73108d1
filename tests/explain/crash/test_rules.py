"""Each rule for a crash's cause, on facts that lie just inside and just outside it."""

import pytest

from hsdisctl.explain.crash import illegal, places, signals, stack, stops
from hsdisctl.explain.crash.cause import cause_of
from hsdisctl.explain.crash.groups import grouped
from hsdisctl.explain.crash.remarks import remarks, why_no_instruction
from hsdisctl.listing import Crash, Instruction, Method
from hsdisctl.listing.crash.frames import CompileTask, read_frame
from hsdisctl.listing.crash.machine import CrashedHost, MemoryUse
from hsdisctl.listing.crash.operands import Reference
from hsdisctl.listing.crash.report import CrashReport, Stop, Thread

KB, MB, GB = 2**10, 2**20, 2**30
PC = 0x7F00_0000_1000
COMPILED = f"J 5 c2 a.B.f()V (9 bytes) @ {PC:#x} [{PC:#x}+0x0]"
INTERPRETED = "j  a.B.g()V+1"
STUB = "v  ~StubRoutines::copy"
NAMELESS = "C  0x1234"
TASK = CompileTask("c2", Method("a.B", "f"))
MAC, LINUX = CrashedHost("bsd", "aarch64"), CrashedHost("linux", "amd64")


def native(library, symbol="f"):
    return f"C  [{library}+0x10]  {symbol}+0x4"


def in_vm(symbol="f", library="libjvm.so"):
    return f"V  [{library}+0x10]  {symbol}+0x4"


def crash(*frames, decoded=None, **facts):
    """`frames` are lines of a report, innermost first."""
    listed = tuple(map(read_frame, frames))
    usual = {
        "signal": "SIGSEGV",
        "pc": PC,
        "frame": listed[0] if listed else None,
        "native_frames": listed,
        "java_frames": tuple(each for each in listed if each.method),
    }
    return Crash(CrashReport(**usual | facts), "x86_64", **decoded or {})


def verdict(rule, crash):
    """As `id/case`. The glossary must have the words for it."""
    match = rule(crash)
    assert "${" not in cause_of(crash).message
    return match and f"{match.id}/{match.case}"


def case_of(rule, crash):
    found = verdict(rule, crash)
    return found and found.partition("/")[2]


@pytest.mark.parametrize(
    ("found", "case"),
    [
        (crash(was_sent=True, sender=7, pid=7), "itself"),
        (crash(was_sent=True, sender=8, pid=7), "general"),
        (crash(was_sent=True), "general"),
        (crash(native("libc.so.6", "raise")), "itself"),
        (crash(native("libc.so.6", "raise"), compile_task=TASK), None),
        (crash(native("libgame.so", "raise")), None),
    ],
)
def test_a_signal_that_was_sent(found, case):
    assert case_of(signals.signal_sent, found) == case


@pytest.mark.parametrize(
    ("address", "sp", "is_overflow"),
    [
        (0, 8, True),
        (64 * KB - 1, 64 * KB, True),
        (64 * KB, 64 * KB, False),
        (1 - 64 * KB, 0, True),
        (-64 * KB, 0, False),
        (0, MB - 1, True),
        (0, MB, False),
        (0, 1 - 256 * KB, True),
        (0, -256 * KB, False),
    ],
)
def test_an_overflow_is_a_fault_at_the_stacks_end_near_sp(address, sp, is_overflow):
    thread = Thread(stack=(GB, GB + MB))
    found = crash(thread=thread, fault_address=GB + address, registers={"sp": GB + sp})
    match = signals.stack_overflow(found)
    evidence = f"The address {GB + address:#x} is at the end of the thread's 1024 KB stack."
    assert (match and match.evidence) == ((evidence,) if is_overflow else None)


@pytest.mark.parametrize(
    "facts", [{"signal": "EXCEPTION_STACK_OVERFLOW"}, {"mentions_overflow": 1}]
)
@pytest.mark.parametrize(
    ("role", "case"), [("java", "general"), ("compiler",) * 2, ("foreign",) * 2]
)
def test_an_overflow_that_the_report_states(facts, role, case):
    assert case_of(signals.stack_overflow, crash(thread=Thread(role), **facts)) == case


def bus_error(*frames, **facts):
    return crash(*frames, signal="SIGBUS", **facts)


@pytest.mark.parametrize(
    ("found", "case"),
    [
        (crash(native("libzip.so", "newEntry")), "jar"),
        (crash(native("libzip.so", "newEntry"), jdk=8), "jar-of-jdk-8"),
        (crash(native("libzip.so", "newEntry"), jdk=9), "boot-jar"),
        (crash(native("libzip.so", "newEntry"), was_sent=True), None),
        (crash(native("libzip.so", "inflate")), None),
        (crash(native("libzip.so"), "j  java.util.zip.ZipFile.read()I+0"), "jar"),
        (bus_error("C  [libzip.so+0x10]"), "jar"),
        (bus_error("C  [libzip.so+0x10]", INTERPRETED), None),
        (bus_error(in_shared_archive=True), "shared-archive"),
        (bus_error(signal_code="BUS_OBJERR"), "general"),
        (bus_error(signal_code="BUS_ADRERR", fault_mapping="/tmp/hsperfdata_x/1"), "perf-data"),
        (bus_error(signal_code="BUS_ADRERR", machine=MAC), None),
        (bus_error(signal_code="BUS_ADRALN", machine=LINUX), None),
        (bus_error(machine=LINUX), "likely"),
        (bus_error(machine=CrashedHost("linux", "sparc")), None),
        (crash(signal="EXCEPTION_IN_PAGE_ERROR"), "general"),
        (crash(signal="EXCEPTION_DATATYPE_MISALIGNMENT", machine=LINUX), None),
    ],
)
def test_a_mapped_file(found, case):
    assert case_of(signals.mapped_file, found) == case


@pytest.mark.parametrize(
    ("found", "case"),
    [
        (crash(COMPILED), None),
        (crash(COMPILED, signal="SIGFPE"), "compiled"),
        (crash(COMPILED, signal="SIGFPE", vm="openj9"), "general"),
        (crash(COMPILED, signal="SIGFPE", signal_code="FPE_FLTDIV"), "floating-point"),
        (crash(signal="EXCEPTION_FLT_OVERFLOW"), "floating-point"),
        (crash(in_vm(), signal="EXCEPTION_INT_DIVIDE_BY_ZERO"), "vm"),
        (crash(native("libgame.so"), signal="SIGFPE"), "general"),
    ],
)
def test_a_division(found, case):
    assert case_of(signals.division, found) == case


@pytest.mark.parametrize(("offset", "case"), [(-1, None), (0, "general"), (4096, None)])
def test_the_vsyscall_page(offset, case):
    assert case_of(signals.vsyscall, crash(pc=0xFFFFFFFFFF600000 + offset)) == case


@pytest.mark.parametrize(
    ("found", "case"),
    [
        (bus_error(in_vm("CodeHeap::allocate", "libjvm.dylib")), "write"),
        (bus_error(in_vm("Heap::allocate", "libjvm.dylib")), None),
        (bus_error(STUB, machine=MAC, fault_address=PC), "general"),
        (bus_error(STUB, machine=MAC, fault_address=8), None),
        (bus_error("v  ~StubRoutines::SafeFetchN", machine=MAC), "general"),
        (bus_error(NAMELESS, machine=MAC, fault_address=PC), None),
        (bus_error(STUB, machine=CrashedHost("bsd", "amd64"), fault_address=PC), None),
        (bus_error(STUB, machine=CrashedHost("linux", "aarch64"), fault_address=PC), None),
        (crash(STUB, machine=MAC, fault_address=PC), None),
    ],
)
def test_code_that_macos_would_not_run(found, case):
    assert case_of(signals.code_not_executable, found) == case


def jump_to(pc, *frames, **facts):
    return crash(*frames, pc=pc, fault_address=pc, **facts)


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (jump_to(0), "wild-jump/no-caller"),
        (jump_to(0, signal_code="SI_KERNEL"), None),
        (jump_to(0, signal="SIGILL"), None),
        (jump_to(0, return_library="libgame.so"), "wild-jump/general"),
        (jump_to(0, NAMELESS, INTERPRETED), "wild-jump/general"),
        (jump_to(0, thread=Thread(state="vm")), "wild-jump/vm"),
        (jump_to(0, thread=Thread(state="Java")), "wild-jump/java"),
        (jump_to(16 * MB - 1), "wild-jump/unrelocated"),
        (jump_to(16 * MB), "wild-jump/no-caller"),
        (jump_to(0x2000, machine=MAC), "wild-jump/no-caller"),
        (jump_to(0x2000, machine=CrashedHost("linux", musl="musl")), "glibc-on-musl/general"),
        (crash(pc=0x2000, fault_address=8), None),
        (crash(pc=0x3FFFFF), "wild-jump/unrelocated"),
        (crash(pc=0x400000), None),
        (crash(pc=0xFFFF, machine=MAC), "wild-jump/no-caller"),
        (crash(pc=0x10000, machine=MAC), None),
    ],
)
def test_a_jump_to_no_code(found, expected):
    assert verdict(signals.wild_jump, found) == expected


def without_memory(message="", requested=MB, cpu="amd64", **memory):
    machine = CrashedHost("linux", cpu, memory=MemoryUse(**memory))
    return crash(signal=None, stop=Stop("memory", None, message, requested), machine=machine)


@pytest.mark.parametrize(
    ("found", "case"),
    [
        (without_memory("CodeCache: no room"), "code-cache"),
        (without_memory("Cannot create GC thread"), "threads"),
        (without_memory(mappings=96, most_mappings=100), "mappings"),
        (without_memory(mappings=95, most_mappings=100), "general"),
        (without_memory(commit_free=65 * MB - 1), "commit-limit"),
        (without_memory(commit_free=65 * MB), "general"),
        (without_memory(address_space=GB, virtual=GB - 65 * MB + 1), "ulimit"),
        (without_memory(address_space=GB, virtual=GB - 65 * MB), "general"),
        (without_memory(address_space=GB, heap=GB), "ulimit"),
        (without_memory(address_space=GB), "perhaps-ulimit"),
        (without_memory(data=GB, resident=GB), "ulimit"),
        (without_memory(data=GB), "perhaps-ulimit"),
        (without_memory(cpu="x86"), "32-bit"),
        (without_memory(container=GB, container_used=GB - 65 * MB + 1), "container"),
        (without_memory(container=GB, container_used=GB - 65 * MB), "general"),
        (without_memory(physical_free=MB, swap=0), "machine"),
        (without_memory(physical_free=MB), "general"),
        (without_memory(physical_free=MB, swap=GB, swap_free=63 * MB), "machine"),
        (without_memory(physical_free=MB, swap=GB, swap_free=64 * MB), "general"),
        (without_memory("(mmap) failed", 12 * KB), "stack-guard"),
        (without_memory("(mmap) failed", 16 * KB), "stack-guard"),
        (without_memory("(malloc) failed", 16 * KB), "general"),
    ],
)
def test_the_limit_that_was_reached_with_64_mb_to_spare(found, case):
    assert case_of(stops.out_of_memory, found) == case


def test_every_limit_is_given_as_evidence():
    sizes = {"heap": GB, "resident": 1536 * KB, "container": 2 * GB, "container_used": KB}
    sizes |= {"physical": 4 * GB, "physical_free": 1023, "swap": GB, "swap_free": MB}
    sizes |= {"commit_limit": 8 * GB, "commit_free": 0, "address_space": 3 * GB, "virtual": GB}
    counts = {"mappings": 51, "most_mappings": 100, "tasks": 6, "most_tasks": 10}
    message = "failed to map 1048576 bytes for the heap."
    match = stops.out_of_memory(without_memory(message, data=5 * GB, **sizes, **counts))
    assert match.values == {"what": "the JVM could not get 1 MB (the heap)"}
    assert match.evidence == (
        message,
        "The Java heap may grow to 1 GB.",
        "The process had 1.5 MB in RAM.",
        "The container's limit is 2 GB, of which 1 KB was used.",
        "Free: 1023 bytes of 4 GB of RAM, and 1 MB of 1 GB of swap.",
        "Windows had 0 bytes left of its commit limit of 8 GB.",
        "`ulimit -v` limits the address space to 3 GB, of which 1 GB was used.",
        "`ulimit -d` limits the process's data to 5 GB.",
        "The process had 51 of at most 100 mappings.",
        "The container ran 6 of at most 10 threads.",
    )


def test_a_count_is_no_evidence_up_to_half_its_limit():
    counts = {"mappings": 50, "most_mappings": 100, "tasks": 5, "most_tasks": 10}
    found = without_memory("No room.", None, physical=GB, physical_free=0, swap=0, **counts)
    match = stops.out_of_memory(found)
    assert match.evidence == ("Free: 0 bytes of 1 GB of RAM, and no swap.",)
    assert match.values == {"what": "No room"}


def stopped(message, *frames, **facts):
    return crash(*frames, signal=None, stop=Stop("check", "a.cpp:1", message), **facts)


@pytest.mark.parametrize(
    ("message", "flag", "case"),
    [
        ("OutOfMemory encountered: Metaspace", "-XX:+CrashOnOutOfMemoryError", "java-memory"),
        ("Saw a.Oops, aborting", "-XX:AbortVMOnException", "general"),
        ("Safepoint sync time longer than 1ms", "-XX:+AbortVMOnSafepointTimeout", "general"),
        ("VM operation took too long", "-XX:+AbortVMOnVMOperationTimeout", "general"),
        ("Not compilable at tier 4", "-XX:+AbortVMOnCompilationFailure", "general"),
    ],
)
def test_an_abort_that_a_flag_asked_for(message, flag, case):
    match = stops.requested_abort(stopped(f"fatal error: {message}"))
    assert (match.case, match.values) == (case, {"flag": flag, "message": message})


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (stopped("x"), "internal-error/general"),
        (stopped("x", thread=Thread("collector")), "internal-error/collector"),
        (stopped("x", vm="native-image"), "native-image/fatal-error"),
        (stopped("DEBUG MESSAGE: x", in_vm(), COMPILED), "compiled-code/trap"),
        (stopped("DEBUG MESSAGE: x", in_vm(), INTERPRETED), "internal-error/general"),
        (stopped("x", in_vm(), COMPILED), "internal-error/general"),
    ],
)
def test_a_failed_check(found, expected):
    assert verdict(stops.internal_error, found) == expected


@pytest.mark.parametrize(
    ("facts", "case"),
    [
        ({}, None),
        ({"compile_task": TASK}, "general"),
        ({"compile_task": TASK, "vm": "openj9"}, "openj9"),
        ({"thread": Thread("compiler")}, "no-method"),
        ({"replay_file": "replay.log", "saved_as": "hs_err.log"}, "summary"),
    ],
)
def test_a_compiler_that_crashed(facts, case):
    assert case_of(places.compiler_crash, crash(**facts)) == case


@pytest.mark.parametrize(
    ("frames", "caller"),
    [
        (["j  sun.misc.Unsafe.getInt(J)I+0", "j  jdk.X.f()V+0", INTERPRETED], " from a.B::g"),
        (["j  sun.misc.Unsafe.park()V+0"], None),
        (["j  a.B.getInt(J)I+0"], None),
        ([*[in_vm()] * 3, in_vm("Unsafe_GetInt")], ""),
        ([*[in_vm()] * 4, in_vm("Unsafe_GetInt")], None),
    ],
)
def test_an_access_through_unsafe(frames, caller):
    match = places.unsafe(crash(*frames))
    assert (match and match.values["by"]) == caller


@pytest.mark.parametrize(
    ("facts", "case"),
    [
        ({"fault_address": 4095}, "null"),
        ({"fault_address": 4096}, "general"),
        ({"fault_address": 0, "signal_code": "SI_KERNEL"}, "general"),
        ({}, "general"),
    ],
)
def test_unsafe_near_null_is_not_blamed_on_unmapped_memory(facts, case):
    assert case_of(places.unsafe, crash(in_vm("Unsafe_GetInt"), **facts)) == case


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (crash(INTERPRETED), "interpreter/general"),
        (crash(STUB), "vm-code/stub"),
        (crash("J 5  a.B.f()V (0 bytes)"), "vm-code/stub"),
        (crash(COMPILED), "compiled-code/general"),
        (crash(COMPILED, signal="SIGTRAP"), "compiled-code/trap"),
        (crash(in_vm()), None),
    ],
)
def test_code_that_the_jvm_made(found, expected):
    assert verdict(places.java_code, found) == expected


LIBC = native("libc.so.6")


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (crash(native("libc.so.6", "abort")), "native-library/abort"),
        (crash(LIBC, native("libc.so.6", "_int_free")), "native-library/allocator"),
        (crash(native("libgame.so", "free")), "native-library/general"),
        (crash(native("ld-linux.so.2"), fault_address=0x100), "native-library/loader"),
        (crash(native("ld-linux.so.2"), fault_address=0xFF), "native-library/system"),
        (crash(native("ld-linux.so.2"), fault_address=MB), "native-library/system"),
        (crash(LIBC, native("libnio.so")), "native-library/jdk"),
        (crash(native("nvoglv64.dll")), "native-library/driver"),
        (crash(LIBC, is_exiting=True), "native-library/exit"),
        (crash(LIBC, native_frames=()), "native-library/summary"),
        (crash(NAMELESS), "native-library/unnamed"),
        (crash(in_vm(), native("libgame.so")), "native-library/jni"),
        (crash(in_vm(), INTERPRETED, native("libgame.so")), "vm-code/general"),
        (crash(in_vm(), native("libjli.so")), "vm-code/general"),
        (crash(LIBC, in_vm()), "vm-code/general"),
        (crash(in_vm(), native_frames=(read_frame(LIBC),)), "vm-code/general"),
        (crash(in_vm(), in_vm("AsyncGetCallTrace")), "vm-code/profiler"),
        (crash(in_vm(), skips_verification=True), "vm-code/general"),
        (crash(in_vm(), saved_as="hs_err.log"), "vm-code/summary"),
        (crash(in_vm(), vm="openj9", is_javacore=True), "vm-code/javacore"),
    ],
)
def test_native_code(found, expected):
    assert verdict(places.native_code, found) == expected


def test_all_the_evidence_against_a_library():
    facts = {"is_exiting": True, "thread": Thread("foreign"), "machine": CrashedHost(musl="musl")}
    found = crash(native("libc.so.6", "strlen"), native("libgame.so"), INTERPRETED, **facts)
    assert places.native_code(found).evidence == (
        "It had called strlen of libc.so.6.",
        "The innermost Java method is a.B::g.",
        "The JVM was exiting.",
        "The thread is not one of the JVM's.",
        "The C library is musl, where a library for glibc may crash.",
    )
    assert places.native_code(crash(native("libgame.so"))).evidence == ()


@pytest.mark.parametrize(
    ("found", "owner", "place"),
    [
        (crash(LIBC, native("libgame.so", "g(int)")), "libgame.so", "libgame.so g"),
        (crash("C  [libgame.so+0x10]"), "libgame.so", "libgame.so+0x10"),
        (crash(in_vm()), "libjvm.so", "libjvm.so f"),
        (crash(LIBC, in_vm()), "native code", "libjvm.so f"),
        (crash(NAMELESS, in_vm(), dump_library="libx.so"), "libx.so", "unnamed code"),
        (crash(LIBC, INTERPRETED), "native code", "libc.so.6 f"),
        (crash(stop=Stop("check", "src/opto/a.cpp:1")), "native code", "a.cpp:1"),
    ],
)
def test_who_answers_for_a_crash_and_where_it_is_filed(found, owner, place):
    assert (stack.owner(found.report), grouped([found])[0].place) == (owner, place)


def after_jump(offset, pc_within, size=5, kind="code"):
    jump = Instruction(PC + offset, bytes(size), "jmp 0x10", 0x10)
    fault = Instruction(jump.address + pc_within, b"\0", "add", kind=kind)
    return crash(COMPILED, decoded={"before": jump, "fault": fault})


@pytest.mark.parametrize(
    ("found", "where"),
    [
        (after_jump(0, 4), "inside"),
        (after_jump(64, 1), "inside"),
        (after_jump(72, 1), None),
        (after_jump(4, 1), None),
        (after_jump(0, 1, size=2), None),
        (after_jump(0, 5), None),
        (after_jump(0, 5, kind="unknown"), "just past"),
    ],
)
def test_a_jump_that_was_written_over_an_entry(found, where):
    match = illegal.patched_entry(found)
    assert (match and match.evidence) == (
        where and (f"pc lies {where} a jump at the method's entry.",)
    )


def refused(*frames, code="c5f877", text="vzeroupper", jvm="", kernel=""):
    machine = CrashedHost("linux", "amd64", frozenset(jvm.split()), frozenset(kernel.split()))
    fault = Instruction(PC, bytes.fromhex(code), text)
    return crash(*frames, signal="SIGILL", machine=machine, decoded={"fault": fault})


@pytest.mark.parametrize(
    ("found", "case"),
    [
        (refused(STUB), "jvm-code"),
        (refused(LIBC), "library"),
        (refused(), "unknown-code"),
        (refused(LIBC, code="0f0b", text="ud2"), "trap"),
        (refused(COMPILED, code="0f0b", text="ud2"), None),
        (refused(LIBC, code="90", text="nop"), "general"),
        (crash(STUB, signal="SIGILL"), "jvm-code-unseen"),
        (crash(LIBC, signal="SIGILL"), "unseen"),
    ],
)
def test_whose_instruction_the_cpu_refused(found, case):
    assert case_of(illegal.illegal_instruction, found) == case


@pytest.mark.parametrize(
    ("jvm", "kernel", "words", "evidence"),
    [
        ("", "", "which the CPU may lack", []),
        ("avx", "", "which the CPU claims to have", ["The JVM's list of CPU features has avx."]),
        (
            "",
            "sse",
            "which the report's CPU does not list",
            ["The kernel's list of CPU features lacks avx."],
        ),
    ],
)
def test_what_the_lists_of_features_show(jvm, kernel, words, evidence):
    match = illegal.illegal_instruction(refused(STUB, jvm=jvm, kernel=kernel))
    assert (match.values["verdict"], list(match.evidence)) == (words, evidence)


@pytest.mark.parametrize(
    ("found", "words"),
    [
        (crash(is_mixed=True), "another report's"),
        (stopped("x"), "stopped itself"),
        (crash(is_zero=True, pc=None), "Zero VM"),
        (crash(vm="openj9"), "OpenJ9 does not print"),
        (crash(decoded={"dump": "undecoded"}), "--arch with one of"),
        (crash(pc=None), "The text gives no pc."),
        (crash(pc=None, decoded={"code": (Instruction(1, b"", "nop"),)}), "none of the instr"),
        (crash(dump_pc=16), "around the caller, at 0x10"),
        (crash(pc=0), "pc is 0"),
        (crash(saved_as="hs_err.log"), "Decode the full report: hs_err.log"),
        (crash(is_zero=True), "has no `Instructions:` section"),
        (crash(dump_pc=PC, decoded={"dump": "unreadable"}), "?? in place of bytes"),
        (crash(dump_pc=PC, decoded={"dump": "decoded"}), "cut off before the end"),
        (crash(dump_pc=PC, saved_as="hs_err.log"), "is empty or cut off"),
    ],
)
def test_why_there_is_no_instruction(found, words):
    assert words in why_no_instruction(found)


def protection_fault(address):
    access = {"access": Reference(address, "rax")}
    return crash(signal_code="SI_KERNEL", fault_address=0, decoded=access)


@pytest.mark.parametrize(
    ("found", "phrases"),
    [
        (crash(fault_address=4095), ["typical of a null pointer"]),
        (crash(fault_address=4096), []),
        (crash(fault_address=PC), ["is pc itself"]),
        (crash(fault_address=0, was_sent=True), ["was sent by a process"]),
        (crash(signal="EXCEPTION_UNCAUGHT_CXX_EXCEPTION"), ["raised the C++ exception"]),
        (protection_fault(2**47 - 1), ["placeholder"]),
        (protection_fault(2**47), ["placeholder", "not a canonical"]),
        (protection_fault(2**64 - 2**47), ["placeholder"]),
        (after_jump(0, 1), ["middle of `jmp 0x10`, which starts 1 byte earlier"]),
        (after_jump(0, 5, kind="unknown"), ["no instruction that Capstone knows"]),
        (crash(is_pc_assumed=True), ["pc is assumed"]),
        (crash(COMPILED, lacks=("a", "b")), ["since the text lacks: a, b."]),
        (crash(lacks=("a",)), []),
    ],
)
def test_what_would_mislead_a_reader(found, phrases):
    assert all(phrase in remark for phrase, remark in zip(phrases, remarks(found), strict=True))


def test_the_jvms_function_is_named_and_not_the_systems_that_it_called():
    found = crash(native("libc.so.6", "memcpy"), in_vm("Copy::fill"))
    assert places.native_code(found).values["place"] == "Copy::fill"
