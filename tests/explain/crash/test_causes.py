"""Causes from small reports, written after what people post and a lab cannot provoke."""

import re
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hsdisctl import data
from hsdisctl.errors import InputError
from hsdisctl.explain import glossary
from hsdisctl.explain.crash.finding import exclude_flag
from hsdisctl.listing import Crash, Method, read_log
from hsdisctl.listing.crash import banners
from hsdisctl.render import crash as view
from tests.docs.generate import ROOT
from tests.explain.crash import provoke
from tests.explain.crash.support import CASES, assert_cause, cause_in, screen_of
from tests.explain.reports import ids_in
from tests.listing.damage import changes, damaged
from tests.listing.logs import crash_in

EXPECTED = {
    "oom.log": ("out-of-memory", "could not get 512 MB (G1 virtual space)", "Lower -Xmx"),
    "oom-cpu-flags.log": ("out-of-memory", "536870912 bytes"),
    "internal-error.log": ("internal-error", "queue must not be empty", "example.cpp:42"),
    "zero-vm-signal.log": ("internal-error", "SIGSEGV", "caught unhandled signal 11"),
    "sigbus.log": ("mapped-file", "went away or was cut short", "movq    8(%rax), %rbx"),
    "hashes-stripped.log": ("mapped-file", "went away or was cut short", "movq    8(%rax), %rbx"),
    "sigill-avx.log": ("illegal-instruction", "needs AVX, which the report's CPU does not list"),
    "sigill-patched-entry.log": ("patched-entry", "It seems", "just past a jump", "QEMU TCG"),
    "instructions-only.txt": ("unknown-cause", "part of a JVM's crash report", "hsdisctl decode"),
    "loongarch.log": ("native-library", "libdemo.so", "no decoder for this CPU, loongarch64"),
    "openj9-crash.txt": (
        "compiled-code",
        "SIGSEGV in OpenJ9",
        "'-Xjit:exclude={demo/Box.size()I}'",
    ),
    "native-image-crash.txt": ("native-image", "SIGSEGV in a native image", "ldr     x0, [x1]"),
    "compiler-thread-crash.log": (
        "compiler-crash",
        "C2 crashed while compiling demo.Cart$Lines::next",
        "'-XX:CompileCommand=exclude,demo.Cart$Lines::next'",
        "replay_pid100.log",
    ),
    "null-call-from-library.log": ("wild-jump", "return in overlay64.dll", "JVM was exiting"),
    "unload-at-exit.log": ("native-library", "while the process was exiting"),
    "verify-none.log": ("vm-code", "Klass::method_at_vtable(int). Verification", "An agent"),
    "check-under-qemu.log": ("internal-error", "ran under an emulator", "qemu-x86_64"),
    "debugger-thread.log": ("vm-code", "served the debugger", "came from libjdwp.so"),
    "openj9-compiler.txt": ("compiler-crash", "SIGTRAP", "exclude={Sum.add([I)I}", "cpp:942"),
    "openj9-compiler.javacore.txt": ("compiler-crash", "compiling Sum::add", "-Xjit:exclude"),
    "openj9-compiled.txt": ("compiled-code", "SIGTRAP", "for Sum::add"),
    "openj9-compiled.javacore.txt": ("compiled-code", "SIGTRAP", "for Sum::add", "Sum::main"),
    "openj9-unsafe.txt": ("vm-code", "libj9vm29.so", "Its javacore file has"),
    "openj9-unsafe.javacore.txt": ("unsafe", "Unsafe from Poke::peek"),
    "musl-unresolved-call.log": ("glibc-on-musl", "libdemo.so", "built for glibc"),
}


def case(name, *edits):
    text = (CASES / name).read_text()
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir()))
def test_each_case(name):
    assert_cause(CASES / name, *EXPECTED[name])
    assert "APX" not in screen_of(CASES / name)


def test_a_list_of_cpu_features_explains_no_instruction():
    assert ids_in(case("oom-cpu-flags.log")) == []


def test_each_cause_has_a_page_and_whole_sentences(hsdisctl):
    for entry in glossary.entries(["causes"]):
        assert entry.cases["general"].message
        assert entry.cases["general"].next_step
        for each in entry.cases.values():
            assert "$" not in data.PLACEHOLDER.sub("", each.message + each.next_step)
    assert "[mapped-file]" in hsdisctl("explain", "mapped-file").stdout


@pytest.mark.parametrize(
    ("facts", "words"),
    [
        ("Memory: 4k page, physical 2000000k(90000k free), swap 0k(0k free)", "too little free"),
        ("Memory: 4k page, physical 2000000k(90000k free), swap 900000k(900000k free)", "or give"),
        ("memory_limit_in_bytes: 1048576 k\nmemory_usage_in_bytes: 900000 k", "was at its limit"),
        ("memory_limit_in_bytes: 9223372036854771712\nmemory_usage_in_bytes: 4096", "or give"),
        ("Total number of mappings: 65531\nmax_map_count (maximum): 65530", "vm.max_map_count"),
        ("rlimit: STACK 8192k, CORE 0k, AS 4194304k", "address space to 4 GB"),
        ("vm_info: Client VM (25.1) for windows-x86 JRE", "32-bit JVM"),
    ],
)
def test_the_limit_that_was_reached_chooses_the_next_step(facts, words):
    assert_cause(f"{case('oom.log')}\n{facts}\nEND.\n", "out-of-memory", words)


def test_a_thread_that_could_not_start_is_not_blamed_on_the_heap():
    report = re.sub(
        "Native memory.*", "Cannot create GC thread. Out of resources.", case("oom.log")
    )
    assert_cause(report, "out-of-memory", "refused the JVM a thread", "clone3")


def sigill(cpu, frame, code, features):
    return case(
        "sigill-avx.log",
        ("linux-amd64", f"linux-{cpu}"),
        ("C  [libdemo.so+0x1100]", frame),
        ("c5 f9 ef c0 5d c3", code),
        ("cx8, cmov, sse, sse2, sse4.2, popcnt", features),
    )


@pytest.mark.parametrize(
    ("cpu", "code", "features", "words"),
    [
        (
            "aarch64",
            "e7 e3 18 25 00 00",
            "fp, asimd, sve2",
            "needs SVE, which the report.*UseSVE=0",
        ),
        ("aarch64", "00 00 e0 b8 00 00", "fp, asimd", "needs LSE.*-XX:-UseLSE"),
        ("amd64", "62 f1 7d 48 ef c0", "avx, avx2", "needs AVX-512, .*UseAVX=2"),
        ("amd64", "62 f1 7d 28 ef c0", "avx2, avx512f", "needs AVX-512 VL"),
        ("amd64", "c4 e2 fb f6 c1 90", "avx, bmi1", "needs BMI2.*UseBMI2Instructions"),
        ("amd64", "c4 e2 75 b8 c2 90", "avx, avx2", "needs FMA"),
        ("amd64", "d5 58 89 c1 90 90", "avx, avx2", "needs APX.*-XX:-UseAPX"),
        ("amd64", "c5 fd ef c0 90 90", "avx, avx2", "AVX2, which the CPU claims to have"),
        ("amd64", "48 89 c7 90 90 90", "avx, avx2", "does not settle why"),
    ],
)
def test_the_jvms_own_code_gets_the_flag_for_the_feature(cpu, code, features, words):
    cause = cause_in(sigill(cpu, "j  demo.Box.size()I+0", code, features))
    assert cause.id == "illegal-instruction"
    assert re.search(words, f"{cause.message} {cause.next_step}")


def test_the_summary_of_a_container_on_apples_m4():
    frame = "j  java.lang.System.registerNatives()V+0 java.base"
    summary = sigill("aarch64", frame, "", "").partition("-----")[0]
    assert_cause(summary, "illegal-instruction", "most likely SVE", "-XX:UseSVE=0")


def test_a_summary_whose_lines_were_joined():
    summary = case("sigill-avx.log").partition("-----")[0].replace("\n", " ")
    assert_cause(summary, "illegal-instruction", "in libdemo.so")


def test_marks_that_markdown_escaped_and_other_threads_that_broke_in():
    also = "[thread 12 also had an error]"
    report = case("loongarch.log", ("# A fatal", f"{also}# A fatal"), ("# C  ", f"# {also}\nC  "))
    report = re.sub(r"([#_]|\[(?=lib)|(?<=00)\])", r"\\\1", report)
    assert_cause(report, "native-library", "libdemo.so", "SIGSEGV (SEGV_MAPERR)")


@pytest.mark.parametrize(
    ("symbol", "cause"),
    [
        ("PhaseIdealLoop::build_loop_late_post(Node*)", "compiler-crash"),
        ("void G1ParScanThreadState::trim_queue()", "collector"),
        ("Method::checked_resolve_jmethod_id(_jmethodID*)", "vm-code"),
    ],
)
def test_a_summary_goes_by_the_function(symbol, cause):
    report = case("compiler-thread-crash.log", ("+0x1100]", f"+0x1100]  {symbol}+0x10"))
    assert_cause(report.partition("-----")[0], cause)


@pytest.mark.parametrize(
    "task", ["C2:279  !   a.B.c([B)V (27 bytes)", "C2: 27036 1966 % ! 4 a.B::c @ 5 (17 bytes)"]
)
def test_other_forms_of_the_compile_task(task):
    assert_cause(
        re.sub("C2:9000.*", task, case("compiler-thread-crash.log")), "compiler-crash", "a.B::c"
    )


def test_prose_that_mentions_a_report_is_no_crash():
    log = "See its Problematic frame:\n 120   30   3   demo.Cart::total (28 bytes)\n"
    assert not any(isinstance(item, Crash) for item in read_log(log))
    assert ids_in(log) == ["print-compilation"]


@pytest.mark.parametrize(
    ("frames", "words"),
    [
        ("C  [libc.so.6+0x1]  _int_malloc+0x1\nV  [libjvm.so+0x1]", "The C allocator faulted"),
        ("C  [libc.so.6+0x1]  abort+0x178", "called abort()"),
        ("C  [libc.so.6+0x1]  raise+0x1", "sent SIGSEGV to itself"),
        ("C  [ntdll.dll+0x1]\nC  [AcLayers.DLL+0x1]\nC  [nvoglv64.dll+0x1]", "driver, nvoglv64"),
        ("V  [libjvm.so+0x1]  AsyncGetCallTrace+0x1\nC  [libdemo.so+0x1]", "a profiler"),
        ("C  [libc.so.6+0x1]  freeaddrinfo+0x1\nC  [libnet.so+0x1]", "libnet.so, one of the JDK's"),
        ("C  [libc.so.6+0x1]  memcpy+0x1\nC  [libdemo.so+0x1]", "native library libdemo.so"),
        (
            "C  [libc.so.6+0x1]  memcpy+0x1\nV  [libjvm.so+0x1]\nC  [libjli.so+0x1]",
            "JVM's own code",
        ),
    ],
)
def test_the_frames_show_whose_fault_it_is(frames, words):
    top = frames.partition("\n")[0]
    edits = ("C  [libdemo.so+0x1100]", top), ("siginfo", f"Native frames: ()\n{frames}\nsiginfo")
    assert words in cause_in(case("loongarch.log", *edits)).message


def test_a_register_names_the_caller_that_the_frames_lack():
    """JDK 10 to 17 say what the registers hold before they list them."""
    held = "Register to memory mapping:\nR10=0x1000: Java_a_B_c+0x0 in /tmp/libjni.so at 0x1000\n"
    report = case("loongarch.log", ("libdemo", "libpthread"), ("siginfo", f"{held}Registers:"))
    assert_cause(report, "native-library", "a JNI function in libjni.so")


STACK = "Native frames: (J=compiled)\nC  [libdemo.so+0x1]\nj  demo.Box.size()I+0\n"


def test_a_stack_without_the_reports_head_is_a_crash_only_with_its_thread():
    thread = 'Current thread (0x00007f0000000100):  JavaThread "main" [_thread_in_native]'
    assert_cause(f"{thread}\n{STACK}", "native-library", "libdemo.so", "demo.Box::size")
    warning = f"WARNING in native method: JNI call made with exception pending\n{STACK}"
    assert not any(isinstance(item, Crash) for item in read_log(warning))


def test_a_stack_that_the_jvm_printed_twice_counts_once():
    twice = f"{STACK}Retrying call stack printing without source information...\n{STACK}siginfo"
    assert len(crash_in(case("loongarch.log", ("siginfo", twice))).report.java_frames) == 1


def test_a_wild_jump_in_java_code_is_not_blamed_on_a_library():
    thread = 'Current thread (0x1):  JavaThread "main" [_thread_in_Java, id=1]\nsiginfo'
    edits = ("0x0000000000000008", "0x000000fff0001100"), ("siginfo", thread)
    assert_cause(case("loongarch.log", *edits), "wild-jump", "running Java code")


def test_an_old_jvms_nameless_code_is_no_null_pointer():
    edit = "si_code: 1 (SEGV_MAPERR), si_addr: 0x0000000000000008", "si_code=128 (), si_addr=0x0"
    assert_cause(case("loongarch.log", edit), "native-library", "no sign of a null pointer")


@pytest.mark.parametrize(
    ("signal", "frame", "expected"),
    [
        ("SIGBUS", "v  ~StubRoutines::SafeFetch32", ("code-not-executable", "refused to run")),
        ("SIGBUS", "V  [libjvm.dylib+0x1]  CodeHeap::allocate()+0x1", ("code-not-executable",)),
        ("SIGBUS", "C  [libzip.dylib+0x1]  newEntry+0x1", ("mapped-file", "a jar")),
        ("SIGBUS", "C  [libzip.dylib+0x1]  inflate+0x1", ("native-library",)),
        ("SIGILL", "C  [libsystem_kernel.dylib+0x1]  __kill+0xa", ("signal-sent", "to itself")),
        ("SIGFPE", "C  [libdemo.dylib 0x1]  go 0x1", ("division", "in libdemo.dylib")),
        ("SIGSEGV", "C  [libsystem_c.dylib+0x1]", ("native-library", "give its hs_err_pid file")),
        ("SIGILL", "C  [AppKit+0x1]", ("illegal-instruction", "on purpose")),
        ("SIGILL", "v  ~AdapterBlob", ("illegal-instruction", "an emulator")),
    ],
)
def test_summaries_from_a_mac(signal, frame, expected):
    edits = ("SIGBUS (0x7)", f"{signal} (0xa)"), ("V  [libjvm.so+0x1100]", frame)
    report = case("sigbus.log", ("linux-amd64", "bsd-aarch64"), *edits)
    assert_cause(report.partition("-----")[0], *expected)


def test_a_threads_guard_pages_are_not_blamed_on_the_heap():
    assert_cause(case("oom.log", ("536870912", "16384")), "out-of-memory", "too many threads")


def test_zeros_pc_of_0_is_no_jump():
    signal = "SIGSEGV (0xb) at pc=0x0000000000000000"
    report = case("zero-vm-signal.log", ("Internal Error (os_linux_zero.cpp:250)", signal))
    assert_cause(report, "unknown-cause", "SIGSEGV", "does not record pc")


def test_sigbus_on_macos_is_not_taken_for_a_mapped_file():
    report = case("sigbus.log", ("linux-amd64", "bsd-amd64"), ("Error accessing", ""))
    assert_cause(report, "vm-code", "does not settle")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("0xe06d7363", ("cxx-exception",)),
        ("0xc06d007e", ("native-library", "was not found")),
        ("0x80000101", ("native-library", "Windows exception 0x80000101")),
    ],
)
def test_an_exception_that_hotspot_has_no_name_for_is_no_internal_error(code, expected):
    assert_cause(case("internal-error.log", ("example.cpp:42", code)), *expected)


def test_a_fault_in_the_plugin():
    assert_cause(case("loongarch.log", ("libdemo", "hsdis-amd64")), "native-library", "l install`")


@pytest.mark.parametrize(
    ("state", "fields", "expected"),
    [
        ("0005", "Method_being_compiled=a/B.c()V", ("compiler-crash", "exclude={a/B.c()V}")),
        ("0002", "Module=/jdk/lib/default/libj9gc29.so", ("collector", "OpenJ9")),
        ("0004", "Module=/opt/libdemo.so\nSymbol=go", ("native-library", "libdemo.so")),
        ("0000", "Module=C:\\jdk\\j9vm29.dll", ("vm-code", "j9vm29.dll")),
    ],
)
def test_openj9(state, fields, expected):
    edits = ("vmState=0x0000", f"vmState=0x{state}"), ("Compiled_method=demo/Box.size()I", fields)
    assert_cause(case("openj9-crash.txt", *edits), *expected)


def test_a_native_image_with_its_instruction_and_frames():
    report = """\
[ [ SegfaultHandler caught a segfault in thread 0x00007f0000000100 ] ]
siginfo: si_signo: 11, si_code: 1, si_addr: 0x0000000000000018

General purpose register values:
  RAX 0x0000000000000010 is an unknown value
  RIP 0x0000550000001100 points into AOT compiled code

Printing instructions (ip=0x0000550000001100):
  0x00005500000010fc: 0x90 0x90 0x90 0x90
> 0x0000550000001100: 0x48 0x8b 0x58 0x08 0xc3

Stacktrace for the failing thread 0x00007f0000000100 (A=AOT compiled, i=inlined):
  i  SP 0x00007f0000700000 IP 0x0000550000001100 size=16    demo.Box.size(Box.java:7)
  A  SP 0x00007f0000700000 IP 0x0000550000001100 size=16    demo.Box.main(Box.java:3)
"""
    phrases = ("in demo.Box::size", "rax + 0x8 = 0x18, which matches", "demo.Box::main")
    assert_cause(report, "native-image", *phrases)


@pytest.mark.parametrize(
    "name", ["A$$Lambda$12/0x0000000800c01000", "A$$Lambda+0x7f00", "A$$Lambda$1/55"]
)
def test_the_flag_for_a_lambda_holds_in_the_next_run(name):
    assert exclude_flag(Method(name, "run"), "c2") == "'-XX:CompileCommand=exclude,A$$Lambda*::run'"


@pytest.mark.parametrize("way", ["unsafe", "out-of-memory"])
def test_where_a_summary_and_a_report_end(way, machine_jdk, classes, tmp_path):
    output = provoke.crash([machine_jdk / "bin/java"], way, classes, tmp_path)
    for text in (output.console, re.sub("(?m)^# ?", "", output.console), output.report):
        whole = f"\n{text.rstrip()}\n"
        assert banners.report_end(f"{whole}The program goes on.\n") == len(whole)


def test_explain_answers_while_the_pipe_is_still_open():
    command = [sys.executable, "-m", "hsdisctl", "explain"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(f"{case('sigbus.log')}\nEND.\n".encode())
        process.stdin.flush()
        first = process.stdout.readline()
        process.communicate()
    assert first.startswith(b"Cause        A mapped file")


@given(st.sampled_from(sorted(EXPECTED)), changes())
def test_a_damaged_report_gets_some_answer_and_no_invented_instruction(name, damage):
    text = damaged(case(name), damage)
    digits = re.sub(r"0x|\W", "", text)
    with suppress(InputError):  # no longer a report, but hex for an unknown CPU
        for crash in (item for item in read_log(text) if isinstance(item, Crash)):
            assert view.as_json(crash)["cause"]["id"] in glossary.topic("causes")
            assert list(view.lines(crash, with_arrows=True))
            assert not crash.fault or crash.fault.bytes.hex() in digits


def test_the_manual_lists_every_cause():
    manual = (ROOT / "docs/crash-causes.md").read_text("utf-8")
    listed = re.findall(r"(?m)^\| `([a-z-]+)` \|", manual)
    assert sorted(listed) == sorted(glossary.topic("causes"))


def test_a_failed_check_of_openj9s_jit_is_no_signal_from_a_library():
    log = case("openj9-compiler.txt", ("\nMethod_being", "Symbol=gsignal\nMethod_being"))
    assert_cause(log, "compiler-crash", "compiling Sum::add")


def test_a_programs_thread_is_no_compiler_whatever_its_name():
    log = case("verify-none.log", ('"main"', '"C2 CompilerThread0" daemon'))
    assert_cause(log, "vm-code")


def test_a_compiler_that_fails_to_start_blames_no_method():
    frames = "Native frames:\nV  [libjvm.so+0x10]  JVMCIRuntime::initialize(JVMCIEnv*)+0x1f\n"
    log = case("compiler-thread-crash.log", ("Current CompileTask", f"{frames}Current CompileTask"))
    assert_cause(log, "compiler-crash", "failed as it started")
    assert "exclude" not in screen_of(log)


@pytest.mark.parametrize(
    ("limit", "advice"), [("2000000000k", "machine had too little"), ("4200000k", "at its ulimit")]
)
def test_a_ulimit_is_blamed_only_if_it_was_reached(limit, advice):
    system = f"""
rlimit (soft/hard): STACK 8192k/infinity , AS {limit}/{limit} , CPU infinity/infinity
Virtual Size: 4000000K (peak: 4000000K)
Memory: 4k page, physical 2400000k(100000k free), swap 0k(0k free)
END.
"""
    assert_cause(case("oom.log") + system, "out-of-memory", advice)


@pytest.mark.parametrize(("jdk", "is_advised"), [("8.0_292-b10", True), ("21.0.2+9", False)])
def test_only_jdk_8_is_told_to_stop_mapping_jars(jdk, is_advised):
    frame = ("V  [libjvm.so+0x480000]", "C  [libzip.so+0x4800]  newEntry+0x60")
    log = case("debugger-thread.log", frame, ("11.0.2+9", jdk))
    assert_cause(log, "mapped-file", "overwritten")
    assert ("avoids the crash" in screen_of(log)) == is_advised


@pytest.mark.parametrize(
    ("line", "entry"),
    [
        ("Warning: SIGSEGV handler modified!", "signal-handler-modified"),
        ("#INFO:  <WARNING: JIT CACHES FULL> Disable further compilation", "j9-code-cache-full"),
    ],
)
def test_a_message_of_trouble_to_come(line, entry):
    assert ids_in(line)[0] == entry
