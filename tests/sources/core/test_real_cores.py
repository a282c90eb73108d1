"""The cores of real JVMs, against their crash reports and the program's own source."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from hsdisctl.explain.crash.cause import cause_of
from tests.explain.crash import provoke
from tests.lab import jvms
from tests.lab.cache import run
from tests.listing.logs import crash_in
from tests.sources.core import dumps
from tests.sources.core.dumps import KINDS, line_of
from tests.sources.core.made_up import read

pytestmark = pytest.mark.needs("cores")

VERSIONS = (*jvms.LINUX_VERSIONS, 27)
IN_LAB = {(8, "jni"), (21, "c2"), (27, "compiler")}
CAUSES = {"jni": "native-library", "compiler": "compiler-crash", "interpreter": "interpreter"}


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    return dumps.program(tmp_path_factory.mktemp("doomed"))


@pytest.fixture
def crashing(classes, tmp_path):
    folder = tmp_path / "crash"

    def crash(home, *arguments):
        return dumps.crashed([home / "bin/java", *dumps.arguments(classes, *arguments)], folder)

    yield crash
    shutil.rmtree(folder)


def lines(frames):
    return [(each.method.name, each.line) for each in frames]


def written(*names, main):
    """The stack that the program was written to have."""
    return [*((name, line_of(name)) for name in names), ("main", line_of(f"main: {main}"))]


def assert_is_the_reports(core, kind):
    crash = read(core).crash
    report = crash_in(next(core.parent.glob("hs_err*")).read_text(errors="replace"))
    assert crash.report.pc == dumps.reported_pc(core)
    assert crash.matches_fault_address
    # On AArch64, JDK 11's report has no bytes at pc.
    assert not report.fault or (crash.fault.text, crash.access) == (
        report.fault.text,
        report.access,
    )
    assert cause_of(crash).id == cause_of(report).id == CAUSES.get(kind, "compiled-code")
    frames = crash.report.java_frames
    assert not crash.report.is_stack_cut
    if kind == "compiler":
        assert (frames, str(crash.report.compile_task.method)) == ((), "Doomed::keepConstant")
    elif kind == "jni":
        assert lines(frames) == [("readNull", None), *written("callNative", main="native")]
    else:
        expected = written("inner", "middle", "outer", "followWildReference", main="java")
        tier = {"c2": 4, "c1": 1, "interpreter": 0}[kind]
        assert lines(frames) == expected
        assert [each.tier for each in frames] == [tier, tier, tier, 0, 0]
        assert [each.is_inlined for each in frames[:3]] == [tier > 0, tier > 0, False]


@pytest.mark.parametrize(
    ("version", "kind"),
    [
        pytest.param(*cell, marks=pytest.mark.lab if cell in IN_LAB else pytest.mark.heavy)
        for cell in ((version, kind) for version in VERSIONS for kind in KINDS)
    ],
)
def test_the_pc_is_the_reports_and_the_stack_is_the_programs(version, kind, crashing):
    assert_is_the_reports(crashing(jvms.linux_jdk(version), *KINDS[kind]), kind)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("version", "kind"), [(8, "c2"), (11, "c1"), (17, "interpreter"), (21, "jni"), (25, "c2")]
)
def test_aarch64_under_qemu(version, kind, tmp_path):
    classes = dumps.program(tmp_path / "classes", "aarch64-linux")
    command = jvms.aarch64_jvm(version).command(*dumps.arguments(classes, *KINDS[kind]))
    assert_is_the_reports(dumps.completed(dumps.crashed(command, tmp_path / "crash")), kind)
    shutil.rmtree(tmp_path / "crash")


@pytest.mark.parametrize(
    ("arguments", "cause", "innermost"),
    [
        pytest.param(
            ("java", "-XX:+SuppressFatalErrorMessage"),
            "compiled-code",
            "inner",
            marks=pytest.mark.lab,
        ),
        pytest.param(("abort",), "native-library", "abort", marks=pytest.mark.heavy),
        pytest.param(("overflow",), "stack-overflow", "recurse", marks=pytest.mark.heavy),
    ],
)
def test_crashes_that_leave_no_report(arguments, cause, innermost, crashing):
    core = crashing(jvms.linux_jdk(17), *arguments)
    crash = read(core).crash
    assert not list(core.parent.glob("hs_err*"))
    assert (cause_of(crash).id, crash.report.is_stack_cut) == (cause, False)
    assert crash.report.java_frames[0].method.name == innermost


@pytest.mark.heavy
def test_a_core_without_its_libraries_and_its_class_data_archive(crashing):
    flags = ["+UnlockDiagnosticVMOptions", "-DumpPrivateMappingsInCore", "+CrashOnOutOfMemoryError"]
    flags.append("ArchiveRelocationMode=0")
    home = jvms.linux_jdk(21)
    found = read(crashing(home, "fill", *(f"-XX:{each}" for each in flags)), jdk=home)
    assert (lines(found.crash.report.java_frames), found.notes) == (written(main="fill"), ())
    assert cause_of(found.crash).id == "requested-abort"


@pytest.mark.heavy
@pytest.mark.parametrize("version", [11, 25])
def test_each_way_to_crash_has_its_reports_cause(version, machine_jdk, tmp_path):
    classes, library = tmp_path, provoke.library(tmp_path, "x86_64-linux")
    provoke.compile_classes(machine_jdk, classes)
    ways = "unsafe unsafe-copy collector mapped-file fill-heap throw divide exhaust-stack"
    for way in [*ways.split(), "call-null", "overwrite-used", "trap", "misuse-jni"]:
        flags = ["-Xmx64m", "-XX:+UnlockDiagnosticVMOptions", *provoke.FLAGS.get(way, ())]
        java = [jvms.linux_jdk(version) / "bin/java", *flags, "-cp", classes]
        core = dumps.crashed([*java, "Crashes", way, library], tmp_path / way)
        ours = read(core).crash
        theirs = crash_in(next(core.parent.glob("hs_err*")).read_text(errors="replace"))
        core.unlink()
        assert cause_of(ours).id == cause_of(theirs).id, way
        assert ours.report.pc == (None if theirs.report.stop else theirs.report.pc), way
        ours, theirs = (
            [str(each.method) for each in crash.report.java_frames if not each.is_inlined]
            for crash in (ours, theirs)
        )
        assert ours == theirs or (not theirs and ours[-1] == "Crashes::main"), way


@pytest.mark.needs("siblings")
@pytest.mark.parametrize(
    "version", [pytest.param(8, marks=pytest.mark.lab), pytest.param(25, marks=pytest.mark.heavy)]
)
def test_gcore_of_a_jvm_that_hangs(version, classes, tmp_path):
    core = dumps.hung(jvms.linux_jdk(version), classes, tmp_path)
    found = read(core)
    core.unlink()
    running, *waiting = found.threads
    assert (found.crash, found.signal, found.notes) == (None, None, ())
    assert running.state != "blocked"
    assert "spin" in [each.method.name for each in running.stack.java_frames]
    assert written("hang", main="hang") in [lines(x.stack.java_frames)[-2:] for x in waiting]
    assert all(each.stack.is_whole for each in found.threads)


@pytest.mark.lab
def test_a_jdk_that_has_moved_is_asked_for_and_taken(crashing, hsdisctl, tmp_path):
    home = jvms.copy_jdk(jvms.linux_jdk(8), tmp_path / "ran", unused=(*jvms.UNUSED, "tools.jar"))
    core = crashing(home, *KINDS["c1"])
    moved = home.rename(tmp_path / "moved")
    refused = hsdisctl("decode", "--jdk", jvms.linux_jdk(11), core, status=2).stderr
    assert "is another. It is JDK 1.8.0_" in refused
    assert f" from {home}, whose libjvm.so has the build id " in refused
    asked = hsdisctl("asm", "Doomed::outer", "--json", "--core", core, "--jdk", moved).stdout
    (compilation,) = json.loads(asked)["compilations"]
    assert (compilation["tier"], compilation["fault"]) == (1, hex(dumps.reported_pc(core)))
    shutil.rmtree(moved)


@pytest.mark.parametrize(
    ("version", "count"),
    [pytest.param(8, 15, marks=pytest.mark.lab), pytest.param(21, 200, marks=pytest.mark.heavy)],
)
def test_cuts_and_corruptions_give_no_traceback_and_no_hang(version, count, crashing):
    core = crashing(jvms.linux_jdk(version), *KINDS["c2"])
    root = Path(__file__).parents[3]
    said = run(sys.executable, "-m", "tests.sources.core.damage", core, count, cwd=root)
    outcomes = [line.split()[1] for line in said.splitlines()]
    assert (len(outcomes), set(outcomes)) == (count, {"answered", "refused"})
