"""The causes of programs that are slow on purpose, in real JVMs."""

import json

import pytest

from tests.lab import jvms
from tests.lab.cache import run
from tests.profile.support import profile
from tests.sources.live.support import PROGRAMS, java

pytestmark = [pytest.mark.lab, pytest.mark.needs("perf")]

EXCLUDED = "-XX:CompileCommand=exclude,Slow::excluded"


@pytest.fixture(scope="module")
def slow(machine_jdk, tmp_path_factory):
    folder = tmp_path_factory.mktemp("slow")
    older = ("-nowarn", "-source", "8", "-target", "8")
    run(machine_jdk / "bin/javac", *older, "-d", folder, PROGRAMS / "Slow.java")
    return folder


def causes_of(hsdisctl, version, slow, name):
    """-Xbatch makes the warm-up short in samples, however busy the machine is."""
    program = ("-Xbatch", EXCLUDED, "-cp", slow, "Slow", name)
    home = jvms.linux_jdk(version)
    answer = profile(hsdisctl, "--jdk", home, "--samples", 600, "--", *program)
    return {each["id"]: each for each in answer["causes"] if each["id"] != "warm-up"}


@pytest.mark.parametrize(
    ("version", "name", "wanted", "evidence"),
    [
        (8, "invokes", "handle-not-constant", "Slow::invokes (line"),
        (8, "excluded", "not-compilable", "by C1 and C2"),
        (11, "fill", "class-initialising", "initialiser of Slow$Powers"),
        (17, "casts", "type-pollution", "repne scas"),
        (17, "overflows", "deoptimization", "the action none"),
        (21, "dispatches", "megamorphic-call", "25%, others 50%"),
        (21, "parses", "exceptions", "fillInStackTrace"),
        (25, "wraps", "runtime-call", "Slow::wraps (line"),
        (27, "excluded", "not-compilable", "by C1 and C2"),
        (27, "waits", "endless-loop", "Slow::waits (line"),
    ],
)
def test_a_slow_method_gets_its_cause(version, name, wanted, evidence, slow, hsdisctl):
    cause = causes_of(hsdisctl, version, slow, name)[wanted]
    assert cause["method"].endswith(f"::{name}")
    assert evidence in " ".join(cause["evidence"])


def test_a_mended_call_gets_none(slow, hsdisctl):
    assert causes_of(hsdisctl, 21, slow, "dispatchesByClass") == {}


@pytest.mark.needs("siblings")
@pytest.mark.parametrize("version", [8, 25])
def test_why_gives_a_running_methods_counts(version, slow, hsdisctl):
    apart = ("-Xbatch", "-XX:CompileCommand=dontinline,Slow::dispatches")
    with java(jvms.linux_jdk(version), slow, *apart, "Slow", "dispatches") as jvm:
        asm = ("asm", "Slow::dispatches", "--pid", jvm.pid, "--why", "--brief")
        text = hsdisctl(*asm).stdout
        (counts,) = json.loads(hsdisctl(*asm, "--json").stdout)["compilations"][0]["method_data"]
    assert "describe the warm-up" in text
    # Four classes take turns, in a loop of 1,024.
    (call,), (branch,) = counts["types"], counts["branches"]
    shares = [n / call["others"] for n in call["classes"].values()]
    assert shares == pytest.approx([0.5, 0.5], rel=0.02)
    assert branch["not_taken"] / branch["taken"] == pytest.approx(1024, rel=0.05)
