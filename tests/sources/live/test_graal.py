"""Graal and Truffle in real JVMs."""

import json
import os
import time

import pytest

from hsdisctl.analysis.verdict import analyse
from hsdisctl.model.compilers import TOP_TIER
from hsdisctl.sources.live.recording import attach
from tests.analysis.loops.backward_branches import is_in_a_loop, loops_in
from tests.asm.support import ask_jvm, by_name, main_loops
from tests.lab import graal, jvms
from tests.lab.cache import run
from tests.sources.live.support import POSITIONS, PROGRAMS, java

JDK = ("java.", "jdk.internal.", "sun.", "com.sun.")
ENOUGH = 30
PATIENCE = 300
"""Seconds."""


@pytest.fixture(scope="module")
def guards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guards")
    sources = (PROGRAMS / f"{name}.java" for name in ("Guards", "Linger", "Split"))
    run(jvms.linux_jdk(8) / "bin/javac", "-d", folder, *sources)
    return folder


@pytest.mark.lab
def test_a_short_program_waits_for_graal(hsdisctl, guards):
    flags = [*graal.compiler_flags(21), "-XX:+UseG1GC", "-Dgraal.CrashAt=Guards.add"]
    words = ["Guards::add", "Guards::allocate", "--json", "--jdk", jvms.linux_jdk(21)]
    result = hsdisctl("asm", *words, "--", *flags, "-cp", guards, "Guards", status=1)
    answer = json.loads(result.stdout)
    (loop,) = main_loops(by_name(answer)["allocate"])
    assert (loop["calls"], loop["barriers"]) == ([], ["SATB pre-write", "G1 post-write"])
    assert answer["missing"][0]["message"].startswith("Graal gave up on Guards::add")


@pytest.mark.lab
def test_the_graal_within_jdk_11_whose_snippets_have_frames(hsdisctl, guards):
    flags = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseJVMCICompiler", "-XX:+UseG1GC"]
    words = ["Guards::allocate", "--json", "--jdk", jvms.linux_jdk(11), "--", *flags]
    answer = json.loads(hsdisctl("asm", *words, "-cp", guards, "Guards").stdout)
    (loop,) = (x for x in by_name(answer)["allocate"]["loops"] if x["role"] != "builtin")
    assert (loop["role"], loop["calls"], loop["allocations"]) == ("main", [], 1)
    assert loop["barriers"] == ["SATB pre-write", "G1 post-write"]


def _with_loops(pid):
    with attach(pid) as recording:
        top = (x for x in recording.compilations if x.tier == TOP_TIER)
        blobs = recording.blocks(x for x in top if x.method.holder.startswith(JDK))
        verdicts = (analyse(x, recording.jvm, recording.stub_at) for x in blobs.values())
        return {each.blob.origin.method: each.loops for each in verdicts if each.loops}


@pytest.mark.heavy
@pytest.mark.parametrize("version", graal.RELEASES)
def test_each_loop_in_the_jdks_methods_is_in_their_bytecode(version, guards, tmp_path):
    """They are those of javac, and those that Graal uses itself, being a Java program."""
    jdk = jvms.linux_jdk(version)
    flags = [*graal.compiler_flags(version), "-XX:+EagerJVMCI", *POSITIONS]
    flags += ["-XX:CompileThresholdScaling=0.1", "-XX:Tier4LoadFeedback=100000"]
    work = ["Linger", "javac", "-d", tmp_path, PROGRAMS / "Guards.java"]
    with java(jdk, guards, *flags, *work) as jvm:
        give_up = time.monotonic() + PATIENCE
        while len(found := _with_loops(jvm.pid)) < ENOUGH and time.monotonic() < give_up:
            time.sleep(5)
    assert len(found) >= ENOUGH
    places = [loop.place[0] for loops in found.values() for loop in loops if loop.is_from_java]
    places = [each for each in places if "graal" not in each.method.holder]
    in_bytecode = loops_in(jdk, {each.method.holder for each in places})
    # Where only a callee's branches keep their positions, the loop gets that callee's line.
    misplaced = [str(each) for each in places if not is_in_a_loop(each, in_bytecode)]
    assert len(misplaced) <= 0.05 * len(places), misplaced


@pytest.mark.heavy
@pytest.mark.needs("siblings", "sampler")
@pytest.mark.parametrize("version", graal.RELEASES)
def test_a_guests_functions_are_profiled_and_shown_by_name(version, hsdisctl, tmp_path):
    jdk, jars = jvms.linux_jdk(version), f"{graal.javascript(version)}{os.sep}*"
    run(jdk / "bin/javac", "-proc:none", "-cp", jars, "-d", tmp_path, PROGRAMS / "Script.java")
    options = ["AllowExperimentalOptions=true", "BackgroundCompilation=false"]
    options.append("CompileOnly=checksum,scramble")  # else their caller may inline them
    flags = [*graal.truffle_flags(version), *(f"-Dpolyglot.engine.{each}" for each in options)]
    with java(jdk, tmp_path, *flags, "Script") as jvm:
        (code,) = ask_jvm(jvm.pid, "checksum")["compilations"]
        result = hsdisctl("profile", "--pid", str(jvm.pid), "--duration", "3", "--json")
    assert (code["compiler"], len(main_loops(code))) == ("jvmci", 1)
    methods = json.loads(result.stdout)["methods"]
    hottest = [(x["method"], x["compiler"]) for x in methods[:2]]
    assert hottest == [("checksum", "jvmci"), ("scramble", "jvmci")]
