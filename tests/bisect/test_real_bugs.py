"""Real bugs of old JDKs, and what HotSpot and Graal mean to do."""

import math
import re
import shlex
from pathlib import Path

import pytest

from tests.bisect import programs
from tests.bisect.checks import assert_offers_hold, status_of
from tests.lab import bugs, graal, jvms

QUICK = (
    "TestIVPhiTypeIncorrectAfterCCP",
    "TestArrayAccessAboveRCAfterSplitIf",
    "TestReferenceGetWithNull",
    "TestLSMBadControlOverride",
)
"""Each has -Xbatch, so none can end before the compiler has done its harm."""
KNOWN_SWITCHES = {
    "TestArrayAccessAboveRCAfterSplitIf": "-XX:-SplitIfBlocks",
    "FillArrayWithUnsafe": "-XX:-OptimizeFill",
}
VERSIONS = (*jvms.LINUX_VERSIONS, *jvms.NEWEST_VERSIONS)


def some_in_the_lab(cases, chosen):
    marks = {True: pytest.mark.lab, False: pytest.mark.heavy}
    return [pytest.param(case, marks=marks[case in chosen]) for case in cases]


@pytest.mark.parametrize("name", some_in_the_lab(bugs.SOLVABLE, QUICK))
def test_a_real_bug(name, bisect, tmp_path):
    bug = bugs.BUGS[name]
    answer = bisect("--jdk", bugs.old_jdk(), "--", *bug.words())
    assert (answer["verdict"], answer["compiler"]) == ("jit", bug.compiler)
    (method,) = answer["methods"]
    assert re.fullmatch(bug.methods, method.partition("::")[2])
    assert answer["runs"] <= 60
    assert not answer["intended"]
    if name in KNOWN_SWITCHES:
        assert KNOWN_SWITCHES[name] in answer["switches"]
    assert_offers_hold(answer, bugs.old_jdk(), bug.words(), tmp_path)

    files = {file.name for file in Path(answer["report"]).iterdir()}
    assert ("hs_err.log" in files) == (bug not in bugs.WRONG_RESULTS)
    assert ("replay.log" in files) == (bug in bugs.COMPILER_CRASHES)
    assert "listing.txt" in files or bug in bugs.COMPILER_CRASHES


@pytest.mark.lab
def test_the_asm_command_shows_code_that_crashes(bisect, hsdisctl, tmp_path):
    bug = bugs.BUGS["TestArrayAccessAboveRCAfterSplitIf"]
    _, name, *rest = bisect("--jdk", bugs.old_jdk(), "--", *bug.words())["asm_command"]
    shown = hsdisctl(name, *rest, cwd=tmp_path, status=None).stdout
    assert "test1" in shown
    assert "-XX:-SplitIfBlocks" in shown


@pytest.mark.lab
def test_a_crash_that_is_known_by_its_exit_status_keeps_it(bisect):
    words = bugs.BUGS["TestArrayAccessAboveRCAfterSplitIf"].words()
    script = f"java {shlex.join(words)}; echo status $?"
    options = ["--jdk", bugs.old_jdk(), "--fails-with", "status 134"]
    answer = bisect(*options, "--", "sh", "-c", script)
    assert "-XX:-SplitIfBlocks" in answer["switches"]


@pytest.mark.parametrize("version", some_in_the_lab(VERSIONS, VERSIONS[-1:]))
def test_fast_throw(version, bisect, tmp_path):
    home = jvms.linux_jdk(version)
    words = ["-Xbatch", "-cp", str(programs.compile_all(home, tmp_path)), "FastThrow", "60000"]
    answer = bisect("--jdk", home, "--", *words)
    assert (answer["verdict"], answer["compiler"], answer["intended"]) == ("jit", "c2", True)
    assert {"FastThrow::describe", "FastThrow::lookUp"} >= set(answer["methods"]) != set()
    assert answer["switches"] == ["-XX:-OmitStackTraceInFastThrow"]
    assert_offers_hold(answer, home, words, tmp_path)


@pytest.mark.heavy
@pytest.mark.parametrize("size", [30, 300, 3000])
def test_a_culprit_among_many_compiled_methods(size, bisect, machine_jdk, tmp_path):
    answer = bisect("--", *programs.haystack(machine_jdk, tmp_path, size, size // 3))
    assert answer["methods"] == [f"Haystack::m{size // 3}"]
    assert answer["runs"] <= 27 + math.log2(size)


@pytest.mark.heavy
def test_each_switch_that_stops_the_fault_is_reported(bisect, tmp_path):
    home = jvms.linux_jdk("21.0.1")
    words = programs.case(home, tmp_path, "Bump")
    answer = bisect("--jdk", home, "--", *words)
    assert "Bump::bump" in answer["methods"] + answer["inlined"]
    assert {"-XX:-SplitIfBlocks", "-XX:-UseSuperWord"} <= set(answer["switches"])
    assert_offers_hold(answer, home, words, tmp_path)


@pytest.mark.heavy
def test_a_wrong_result_that_only_shows_in_the_output(bisect, tmp_path):
    home = jvms.linux_jdk("22.0.1")
    words = ["--jdk", home, "--", *programs.case(home, tmp_path, "Widths")]
    message = bisect(*words, status=0)["message"]
    assert "Its output differed between these runs" in message
    assert "--compare-output" in message

    answer = bisect("--compare-output", *words)
    assert (answer["methods"], answer["failure"]["kind"]) == (["Widths::widths"], "output")
    assert "-XX:-UseSuperWord" in answer["switches"]
    assert Path(answer["report"], "expected.txt").read_text() == "checksum 690000\n"


@pytest.mark.lab
def test_a_replaced_signal_handler_is_not_the_jits_fault(bisect, tmp_path):
    home = jvms.linux_jdk(25)
    words = [
        "-Xbatch",
        "--enable-native-access=ALL-UNNAMED",
        *programs.case(home, tmp_path, "Handler"),
    ]
    answer = bisect("--jdk", home, "--", *words)
    assert (answer["verdict"], answer["foreign_signal_handler"]) == ("not-jit", True)
    assert (answer["methods"], answer["report"]) == ([], None)
    (workaround,) = answer["workarounds"]
    assert workaround["flags"] == ["-XX:+UnlockDiagnosticVMOptions", "-XX:-ImplicitNullChecks"]
    assert status_of([home / "bin/java", *workaround["flags"], *words], tmp_path) == 0


@pytest.mark.heavy
@pytest.mark.parametrize(("version", "prefix"), [(21, "-Dgraal"), (25, "-Djdk.graal")])
def test_a_fault_of_graal(version, prefix, bisect, tmp_path):
    home = jvms.linux_jdk(version)
    words = [
        *graal.compiler_flags(version),
        "-XX:+EagerJVMCI",
        "-XX:CompileCommand=dontinline,Escape::work",
        "-XX:CompileCommand=BackgroundCompilation,Escape::work,false",
        *programs.case(home, tmp_path, "Escape"),
    ]
    answer = bisect("--jdk", home, "--fails-with", "MISMATCH", "--", *words)
    assert (answer["compiler"], answer["methods"]) == ("jvmci", ["Escape::work"])
    assert answer["switches"] == [f"{prefix}.PartialEscapeAnalysis=false"]
    assert not [trial for trial in answer["trials"] if trial["result"] == "other"]
