"""Real bugs of JDK 17.0.3, and HotSpot's own doing on every JDK."""

import math
import re
import shlex
from pathlib import Path

import pytest

from tests.bisect import programs
from tests.bisect.checks import assert_offers_hold
from tests.lab import bugs, jvms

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
        assert answer["switches"] == [KNOWN_SWITCHES[name]]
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
    assert answer["switches"] == ["-XX:-SplitIfBlocks"]


@pytest.mark.parametrize("version", some_in_the_lab(VERSIONS, (8, VERSIONS[-1])))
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
