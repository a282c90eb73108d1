"""Each cause that can be provoked, on the report of a JVM that has just crashed."""

import json
import shlex
import shutil
import subprocess

import pytest

from hsdisctl.explain.crash.illegal import FEATURES
from tests.explain.crash import provoke
from tests.explain.crash.support import assert_cause, cause_in
from tests.lab import bugs, jvms, plugins, wine
from tests.listing import logs

IN_JAVA = {
    "unsafe": ("unsafe", "from Crashes::main"),
    "unsafe-copy": ("unsafe", "Unsafe::copyMemory"),
    "collector": ("collector",),
    "mapped-file": ("mapped-file", "mapped.bin could not be read", "Crashes::readTruncatedFile"),
    "fill-heap": ("requested-abort", "CrashOnOutOfMemoryError", "Java heap space"),
    "wait": ("signal-sent", "sent SIGSEGV"),
    "out-of-memory": ("out-of-memory", "could not get", "heap may grow to 2 GB", "of RAM"),
}
IN_NATIVE_CODE = {
    "read-null": ("native-library", "native library {library}", "Crashes::readNull"),
    "divide": ("division", "in {library}"),
    "exhaust-stack": ("stack-overflow", "in {library}"),
    "call-null": ("wild-jump", "went to 0x0", "Crashes::callNull"),
    "trap": ("illegal-instruction", "{library} stopped itself with `ud2`"),
    "misuse-jni": ("native-library", "a call that the native library {library} made"),
}
NOT_IN_SUMMARY = ("collector", "misuse-jni", "unsafe", "unsafe-copy", "wait")
each_jdk = pytest.mark.parametrize("version", [*jvms.LINUX_VERSIONS, *jvms.NEWEST_VERSIONS])


@pytest.mark.parametrize("way", IN_JAVA)
def test_this_machines_jvm(way, machine_jdk, classes, tmp_path):
    output = provoke.crash([machine_jdk / "bin/java"], way, classes, tmp_path)
    assert_cause(output.report, *IN_JAVA[way])


def test_a_fault_in_compiled_code_points_to_bisect(hs_err):
    flag = "-XX:CompileCommand=exclude,WildRead::peek"
    assert_cause(hs_err, "compiled-code", "C2 compiled for WildRead::peek", "hsdisctl bisect", flag)


def test_a_fault_in_the_interpreter(machine_jdk, tmp_path):
    java = ["env", "_JAVA_OPTIONS=-Xint", machine_jdk / "bin/java"]
    assert_cause(logs.crash_report(java, tmp_path), "interpreter", "faulted in WildRead::peek")


def test_the_answer_keeps_the_command_line_and_environment_private(
    hsdisctl, machine_jdk, classes, tmp_path
):
    environment = {"JAVA_TOOL_OPTIONS": "-Dtoken=hunter2"}
    output = provoke.crash([machine_jdk / "bin/java"], "unsafe", classes, tmp_path, env=environment)
    assert output.report.count("hunter2") > 2
    for command in (
        ["decode", "--brief"],
        ["decode", "--json"],
        ["explain"],
        ["explain", "--json"],
    ):
        answer = hsdisctl(*command, "-", input=output.report).stdout
        assert "hunter2" not in answer
        if "--json" in command:
            (crash,) = json.loads(answer)["crashes"]
            assert (crash["cause"]["id"], crash["java_frames"][-1]) == ("unsafe", "Crashes::main")
        else:
            assert answer.startswith("Cause        An access through Unsafe")


@pytest.mark.lab
@each_jdk
def test_each_jdk(version, classes, tmp_path):
    java = [jvms.linux_jdk(version) / "bin/java"]
    library = provoke.library(tmp_path, "x86_64-linux")
    for way, expected in (IN_JAVA | IN_NATIVE_CODE).items():
        (folder := tmp_path / way).mkdir()
        output = provoke.crash(java, way, classes, folder, library)
        assert_cause(output.report, *(each.format(library=library.name) for each in expected))
        if way not in NOT_IN_SUMMARY:
            assert cause_in(output.console).id == expected[0], output.console


@pytest.mark.lab
@pytest.mark.parametrize(
    ("way", "expected"),
    [
        ("verify", ("internal-error", "collector's checks", "should be oop", "objArrayKlass.cpp")),
        ("throw", ("requested-abort", "-XX:AbortVMOnException", "IllegalStateException")),
    ],
)
def test_failed_checks(way, expected, classes, tmp_path):
    output = provoke.crash([jvms.linux_jdk(21) / "bin/java"], way, classes, tmp_path)
    assert_cause(output.report, *expected)


@pytest.mark.lab
@pytest.mark.parametrize(
    ("way", "expected"),
    [
        ("read-null", ("native-library", "crashes.dll", "EXCEPTION_ACCESS_VIOLATION")),
        ("divide", ("division", "crashes.dll", "EXCEPTION_INT_DIVIDE_BY_ZERO")),
        ("exhaust-stack", ("stack-overflow", "crashes.dll")),
        ("trap", ("illegal-instruction", "`ud2`", "EXCEPTION_ILLEGAL_INSTRUCTION")),
        ("throw-cxx", ("cxx-exception", "Crashes::throwCxx")),
    ],
)
def test_windows_exceptions_count_as_their_signals(way, expected, classes, tmp_path):
    windows = wine.x64()
    java = windows.command(jvms.windows_jdk(21) / "bin/java.exe")
    library = wine.windows_path(provoke.library(tmp_path, "x86_64-windows"))
    output = provoke.crash(java, way, classes, tmp_path, library, windows.environment)
    assert_cause(output.report, *expected)


@pytest.mark.lab
def test_a_jar_that_was_overwritten_under_jdk_8(classes, tmp_path):
    output = provoke.crash([jvms.linux_jdk(8) / "bin/java"], "jar", classes, tmp_path)
    assert_cause(output.report, "mapped-file", "app.jar was overwritten")
    assert_cause(output.console, "mapped-file", "a jar was overwritten")


@pytest.mark.lab
@pytest.mark.parametrize("version", [8, 25])
@pytest.mark.parametrize(
    ("way", "cause"), [("overwrite-used", "wild-jump"), ("overwrite-unused", "native-library")]
)
def test_a_library_that_was_overwritten(way, cause, version, classes, tmp_path):
    library = provoke.library(tmp_path, "x86_64-linux")
    java = [jvms.linux_jdk(version) / "bin/java"]
    output = provoke.crash(java, way, classes, tmp_path, library)
    assert_cause(output.report, cause, "overwritten while it was loaded", "Crashes::callLibc")


@pytest.mark.lab
def test_the_zero_vm(classes, tmp_path):
    home = jvms.copy_jdk(jvms.linux_jdk(17), tmp_path / "jdk")
    shutil.copy(plugins.zero_vm(), home / "lib/server/libjvm.so")
    output = provoke.crash([home / "bin/java", "-Xshare:off"], "unsafe", classes, tmp_path)
    assert_cause(output.report, "unsafe", "from Crashes::main", "Zero VM does not record pc")


@pytest.mark.lab
def test_avx2_on_a_cpu_without_it(classes, tmp_path):
    java = ["qemu-x86_64", "-cpu", "Nehalem", jvms.linux_jdk(17) / "bin/java"]
    library = provoke.library(tmp_path, "x86_64-linux")
    output = provoke.crash(java, "vectors", classes, tmp_path, library)
    assert_cause(output.report, "illegal-instruction", "libcrashes.so needs AVX2", "lacks avx2")


@pytest.mark.lab
def test_sve_on_a_cpu_without_it(classes, tmp_path):
    qemu, *java = jvms.emulated_jvm("aarch64-linux").command()
    library = provoke.library(tmp_path, "aarch64-linux")
    output = provoke.crash(
        [qemu, "-cpu", "cortex-a72", *java], "vectors", classes, tmp_path, library
    )
    assert_cause(output.report, "illegal-instruction", "`cntb x0` in libcrashes.so needs SVE")


@pytest.mark.lab
def test_a_real_jvm_takes_each_flag_that_turns_a_feature_off():
    on_arm = {"sve", "sve2", "lse", "crc32", "sha256", "sha3"}
    for java, is_arm in (
        ([jvms.linux_jdk(25) / "bin/java"], False),
        (jvms.emulated_jvm("aarch64-linux").command(), True),
    ):
        flags = [it.flag or "" for name, it in FEATURES.items() if (name in on_arm) == is_arm]
        subprocess.run([*java, *" ".join(flags).split(), "-version"], check=True)


def run_bug(bug, folder, *flags):
    options = ["-XX:-CreateCoredumpOnCrash", "-XX:ErrorFile=hs_err.log", *flags]
    command = [bugs.old_jdk() / "bin/java", *options, *bug.words()]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.lab
def test_a_compiler_crash_names_its_replay_file_and_a_flag_that_avoids_it(tmp_path):
    bug = bugs.BUGS["TestLSMBadControlOverride"]
    console = run_bug(bug, tmp_path).stdout
    (replay,) = tmp_path.glob("replay*")
    report = tmp_path / "hs_err.log"
    assert_cause(report, "compiler-crash", f"C2 crashed while compiling {bug.name}::", replay.name)
    assert_cause(console, "compiler-crash", str(replay), "hsdisctl bisect")
    (flag,) = (word for word in shlex.split(cause_in(report).next_step) if word.startswith("-XX"))
    assert run_bug(bug, tmp_path, flag).returncode == 0


@pytest.mark.lab
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("TestArrayAccessAboveRCAfterSplitIf", ("compiled-code", "C2 compiled for", "::test1")),
        ("TestReferenceGetWithNull", ("compiled-code", "C1 compiled for", "::test")),
        ("TestLoopPredicationDivZeroCheck", ("division", "points to a JIT bug")),
        ("TestAssertionPredicates", ("compiled-code", "unreachable", "predicate failed")),
    ],
)
def test_real_miscompilations(name, expected, tmp_path):
    run_bug(bugs.BUGS[name], tmp_path)
    assert_cause(tmp_path / "hs_err.log", *expected, "hsdisctl bisect")
