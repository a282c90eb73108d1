"""`asm --pid`, on a JVM that was started with no flag for it."""

import json

import pytest

from tests.lab import jvms
from tests.sources.live.support import PROGRAMS, java, versions

pytestmark = pytest.mark.needs("siblings")

STEADY = ("addInts", "addBytes", "gather", "scatter", "hash", "addRows", "twoLoops", "recurrence")


@pytest.mark.parametrize("version", versions(lab=[8, 27], heavy=[11, 17, 21, 25]))
def test_verdicts_are_those_of_a_run_with_the_plugin(version, classes, hsdisctl):
    """Without debug information, the loops must be told apart by their code alone."""

    def main_loops(*source):
        answer = hsdisctl("asm", "Kernels::*", "--callers", "none", "--json", *source)
        facts = ("step", "vector_bits", "range_checks", "allocations")
        return {
            each["method"]: sorted(
                str([loop[key] for key in facts])
                for loop in each["loops"]
                if loop["role"] == "main"
            )
            for each in json.loads(answer.stdout)["compilations"]
            if each["method"].partition("::")[2] in STEADY
        }

    home = jvms.linux_jdk(version)
    with java(home, classes, "-Xbatch", "Linger", "Kernels") as jvm:
        live = main_loops("--pid", jvm.pid)
    assert len(live) == len(STEADY)
    assert live == main_loops("--jdk", home, "--", "-Xbatch", "-cp", classes, "Kernels")


@pytest.mark.lab
def test_it_is_saved_compared_and_made_a_page(machine_jdk, classes, hsdisctl, tmp_path):
    saved, page = tmp_path / "saved", tmp_path / "code.html"
    with java(machine_jdk, classes, "-Xbatch", "-Dkey=hunter2", "Linger", "Kernels") as jvm:
        asm = ["asm", "Kernels::addInts", "--pid", jvm.pid, "--source-path", PROGRAMS]
        shown = hsdisctl(*asm, "--save", saved, "--why").stdout
        assert "The code is the same" in hsdisctl(*asm, "--vs-log", saved, "--html", page).stdout
    assert "paddd" in shown
    assert "DebugNonSafepoints" in shown
    assert "compile log" in shown
    assert "paddd" in hsdisctl("asm", "Kernels::addInts", "--log", saved).stdout
    assert "paddd" in page.read_text()
    assert not any("hunter2" in each.read_text() for each in (page, *saved.iterdir()))


@pytest.mark.lab
def test_no_line_is_claimed_that_the_jvm_did_not_record(machine_jdk, classes, hsdisctl):
    with java(machine_jdk, classes, "-Xbatch", "Linger", "Kernels") as jvm:
        asm = ["asm", "Kernels::twoLoops", "--callers", "none", "--source-path", PROGRAMS]
        listing = hsdisctl(*asm, "--pid", jvm.pid).stdout.partition("The code of")[2]
    lines = listing.splitlines()
    below_source = [lines[n + 1] for n, line in enumerate(lines) if "Kernels.java:" in line]
    assert all("test" in line or "call" in line for line in below_source), listing
