"""OpenJ9's procedure, on a stand-in that is checked against the recorded runs of a real VM."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.bisect import openj9_stand_in
from tests.bisect.checks import assert_offers_hold

RUNS = Path(__file__).parent / "openj9_runs"
SCALE = "{Scale.at(*}"
KNOWN_ANSWER = ["optLevel=cold", "lastOptIndex=30", "lastOptSubIndex=1"]

pytestmark = pytest.mark.lab


@pytest.fixture
def openj9(machine_jdk, tmp_path):
    home = tmp_path / "openj9"
    for folder in ("bin", "lib/server"):
        (home / folder).mkdir(parents=True)
    shutil.copy(machine_jdk / "lib/libjava.so", home / "lib/server/libjvm.so")
    (home / "release").write_text('JAVA_VERSION="21.0.12"\nJVM_VARIANT="Openj9"\n')
    (home / "bin/java").write_text(
        f"#!{sys.executable} -S\n{Path(openj9_stand_in.__file__).read_text()}"
    )
    (home / "bin/java").chmod(0o755)
    return home


def behaviour(printed, status):
    compiled = re.findall(r"\+ \((\w+)\) (Sum|Scale)\S*\.(add|mix|twice|at)\(", printed)
    return set(compiled), re.findall(r"JIT (?:enabled|disabled)", printed), int(status)


@pytest.mark.parametrize("name", ["option-order", "limit-file", "lastoptindex"])
def test_the_stand_in_does_what_the_real_vm_did(name, openj9, tmp_path):
    recorded = (RUNS / f"{name}.txt").read_text()
    for file, content in re.findall(r"(?m)^(\w+\.txt): (.*)", recorded):
        (tmp_path / file).write_text(f"{content}\n")
    runs = re.findall(r"(?ms)^\$ (?:echo [^\n]*?; )?([^\n]*)\n(.*?)^\[exit (\d+)\]", recorded)
    assert len(runs) >= 10
    env = os.environ | {"PATH": f"{openj9}/bin"}
    for command, printed, status in runs:
        if not command.endswith(" Lam"):
            ran = subprocess.run(
                command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True
            )
            printed = re.sub(r"(?m)^\w+\.txt: .*", "", printed)
            assert behaviour(ran.stderr, ran.returncode) == behaviour(printed, status), command


def test_a_wrong_result_with_the_users_own_options(bisect, openj9, tmp_path):
    words = ["-Xjit:count=7,limit={S*}", "-cp", ".", "Scale"]
    answer = bisect("--jdk", openj9, "--", *words)
    assert (answer["compiler"], answer["methods"]) == ("openj9", ["Scale::at"])
    assert (answer["settings"], answer["optimisation"]) == (KNOWN_ANSWER, "treeSimplification")
    assert [each["flags"] for each in answer["workarounds"]] == [
        [f"-Xjit:count=7,limit={{S*}},{SCALE}(optLevel=noOpt)"],
        [f"-Xjit:count=7,limit={{S*}},exclude={SCALE}"],
    ]
    assert answer["runs"] <= 60
    assert "Performing 30" in Path(answer["report"], "trace.log").read_text()
    assert_offers_hold(answer, openj9, words, tmp_path)


def test_private_values_of_the_users_options_are_not_repeated(hsdisctl, openj9, tmp_path):
    env = {"OPENJ9_JAVA_OPTIONS": f"-Xjit:count=7,{{Other.*}}(log={tmp_path}/hunter2)"}
    options = ["--jdk", openj9, "--report", tmp_path / "report"]
    shown = hsdisctl("bisect", *options, "--", "Scale", status=1, env=env)
    written = "".join(file.read_text() for file in (tmp_path / "report").iterdir())
    assert "hunter2" not in shown.stdout + shown.stderr + written
    assert f"-Xjit:count=7,{{Other.*}}(log=<hidden>),exclude={SCALE}" in shown.stdout


def test_an_inlined_callee(bisect, openj9):
    answer = bisect("--jdk", openj9, "--", "Inl")
    assert (answer["methods"], answer["inlined"]) == (["Inl::at"], ["Inl::pick"])


@pytest.mark.parametrize("option", ["-Xnoaot", "-Xjit:optLevel=hot", "-Xjit:{S*}(optLevel=hot)"])
def test_a_scripts_option_does_not_turn_the_jit_on_again(option, bisect, openj9):
    answer = bisect("--jdk", openj9, "--", "sh", "-c", f"java '{option}' Scale")
    assert (answer["verdict"], answer["methods"]) == ("jit", ["Scale::at"])
    assert answer["settings"] == KNOWN_ANSWER
    assert f"limit={SCALE}" in answer["environment"]["_JAVA_OPTIONS"]


def test_a_script_that_overrides_even_the_variable_is_refused(bisect, openj9):
    script = '_JAVA_OPTIONS="$_JAVA_OPTIONS -Xnoaot" java Scale'
    answer = bisect("--jdk", openj9, "--", "sh", "-c", script, status=2)
    assert "The JIT stayed on in the JVM of Scale" in answer["error"]["message"]


def test_the_users_option_set_does_not_beat_the_level_that_is_tried(bisect, openj9, tmp_path):
    words = ["-Xjit:{Scale.at*}(optLevel=hot,count=5)", "-cp", ".", "Scale"]
    answer = bisect("--jdk", openj9, "--", *words)
    assert (answer["settings"], answer["optimisation"]) == (KNOWN_ANSWER, "treeSimplification")
    assert not any("code generator" in note for note in answer["notes"])
    assert answer["workarounds"][0]["flags"][0].endswith(f"{SCALE}(count=5,optLevel=noOpt)")
    assert_offers_hold(answer, openj9, words, tmp_path)


def test_a_culprit_in_a_hidden_class(bisect, openj9):
    assert bisect("--jdk", openj9, "--", "Hidden", "Scale")["methods"] == ["Scale*::at"]


def test_a_compiler_crash_from_an_option_in_a_variable(bisect, openj9):
    env = {"OPENJ9_JAVA_OPTIONS": "-Xjit:{Sum.add*}(crashDuringCompile)"}
    answer = bisect("--jdk", openj9, "--", "Sum", env=env)
    assert (answer["methods"], answer["failure"]["kind"]) == (["Sum::add"], "compiler-crash")
    assert Path(answer["report"], "javacore.txt").is_file()
