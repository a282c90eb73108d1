"""`hsdisctl bisect` on this machine's JDK."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.bisect import programs
from tests.bisect.checks import assert_offers_hold, status_of
from tests.bisect.programs import FAST_THROW
from tests.lab import jvms


def test_the_text_and_the_report(hsdisctl, faults, tmp_path):
    report = tmp_path / "new folder/report"
    words = [*faults("first", "-Dpassword=hunter2"), "hunter2"]
    env = {"_JAVA_OPTIONS": "-Dkey=hunter2"}
    result = hsdisctl("bisect", "--report", report, "--", *words, status=1, env=env)
    written = "".join(file.read_text() for file in report.iterdir())
    assert "hunter2" not in result.stdout + result.stderr + written
    assert f"""_JAVA_OPTIONS="$_JAVA_OPTIONS"' {FAST_THROW}'""" in result.stdout
    assert "output.txt" not in [file.name for file in report.iterdir()]
    assert result.stderr.startswith("This runs the program many times")
    for words in ("by design", "Faults::first", FAST_THROW, "hsdisctl asm", "private data"):
        assert words in result.stdout
    assert "its cause" not in result.stdout
    assert "Faults::first" in (report / "listing.txt").read_text()
    readme = (report / "README.txt").read_text()
    assert all(f"  {file.name}: " in readme for file in report.iterdir())
    assert report.stat().st_mode & 0o077 == 0


def test_a_plain_bug_and_a_passing_program(bisect, faults):
    plain = bisect("--", *faults("always"), constants=False)
    assert (plain["verdict"], plain["runs"], plain["workarounds"]) == ("not-jit", 4, [])
    assert "IllegalStateException" in plain["failure"]["message"]
    assert "secret" not in json.dumps(plain)
    passing = bisect("--", *faults("never"), status=0)
    assert (passing["verdict"], passing["report"]) == ("not-reproduced", None)


@pytest.mark.lab
def test_the_output_is_quoted_only_on_request(hsdisctl, faults):
    hidden = hsdisctl("bisect", "--", *faults("always"), status=1).stdout
    assert "IllegalStateException" in hidden.partition("output ends")[2]
    assert "secret" not in hidden
    assert "secret" in hsdisctl("bisect", "--constants", "--", *faults("always"), status=1).stdout


@pytest.mark.lab
def test_two_methods_that_fail_only_together(bisect, faults, machine_jdk, tmp_path):
    words = faults("pair", "-XX:CompileCommand=dontinline,Faults::*")
    answer = bisect("--", *words)
    assert sorted(answer["methods"]) == ["Faults::first", "Faults::zwölf"]
    assert answer["workarounds"][0]["flags"][-1].startswith("-XX:CompileCommand=exclude,")
    assert_offers_hold(answer, machine_jdk, words, tmp_path)


@pytest.mark.lab
def test_each_run_gets_the_input_even_from_a_pipe_that_stays_open(bisect, faults):
    reading, writing = os.pipe()
    os.write(writing, b"y")
    answer = bisect("--", *faults("on-input"), stdin=reading)
    os.close(writing)
    os.close(reading)
    assert (answer["methods"], answer["repeat"]) == (["Faults::first"], 1)


@pytest.mark.lab
def test_a_script_whose_own_flags_and_files_stay_in_force(bisect, faults, user_folder):
    directives = user_folder / "own directives.json"
    directives.write_text('[ /* mine */\n{match: "Faults::loses", inline: "-*::*",},]\n')
    own = f"-XX:+UnlockDiagnosticVMOptions '-XX:CompilerDirectivesFile={directives}'"
    words = " ".join(faults("quietly", "-XX:+OmitStackTraceInFastThrow"))
    script = user_folder / "check.sh"
    script.write_text(f"#!/bin/sh\njava -version\njava {own} {words} | grep MISMATCH\nexit 0\n")
    script.chmod(0o755)

    answer = bisect("--fails-with", "^MISMATCH$|ErrorFile", "--", "./check.sh")
    assert (answer["methods"], answer["switches"]) == (["Faults::first"], [FAST_THROW])
    shown = subprocess.check_output(
        answer["command"], cwd=user_folder, env=os.environ | answer["environment"]
    )
    assert shown == b"MISMATCH\n"


@pytest.mark.lab
def test_a_script_that_starts_a_jdk_of_its_own(hsdisctl, tmp_path):
    """JDK 8 compiles a callee alone if it may inline it, so its caller can look guilty."""
    home = jvms.linux_jdk(8)
    java = f"{home}/bin/java -Xbatch -cp {programs.compile_all(home, tmp_path)} Faults first"
    options = ["--report", tmp_path / "report", "--", "sh", "-c", java]
    lines = hsdisctl("bisect", *options, status=1, stdin=subprocess.DEVNULL).stdout.splitlines()
    assert "  Method      Faults::first" in lines
    assert (tmp_path / "report/README.txt").read_text().startswith("JDK 1.8.0")
    narrowest = next(line for line in lines if "exclude," in line)
    assert status_of(f"{narrowest} {java}", tmp_path, shell=True) == 0


@pytest.mark.lab
def test_flags_in_an_option_file_do_not_override_the_search(bisect, faults, user_folder):
    (user_folder / "options").write_text(" ".join(faults("first", FAST_THROW.replace(":-", ":+"))))
    answer = bisect("--", "@options")
    assert (answer["methods"], answer["switches"]) == (["Faults::first"], [FAST_THROW])


@pytest.mark.lab
def test_a_flaky_fault(bisect, faults):
    answer = bisect("--repeat", "8", "--jobs", "2", "--", *faults("flaky"))
    assert (answer["verdict"], answer["methods"]) == ("jit", ["Faults::first"])
    assert answer["confidence"] >= 0.999


@pytest.mark.heavy
def test_a_program_that_fails_at_random_is_never_blamed(bisect, faults):
    verdicts = {bisect("--", *faults("randomly"), status=None)["verdict"] for _ in range(20)}
    assert "jit" not in verdicts
    assert "not-jit" in verdicts


@pytest.mark.heavy
def test_a_hang(bisect, faults, tmp_path):
    before = set(Path("/tmp").glob("hs_c*"))
    answer = bisect("--timeout", "3", "--", *faults("hanging"))
    assert (answer["methods"], answer["failure"]["kind"]) == (["Faults::spin"], "hang")
    assert "volatile" in answer["notes"][-1]
    assert not [
        file for file in set(Path("/tmp").glob("hs_c*")) - before if "Faults" in file.read_text()
    ]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=lambda it: it.name)
def test_no_jvm_outlives_it(how, faults, tmp_path):
    command = [sys.executable, "-m", "hsdisctl", "bisect", "--json", "--", *faults("sleeping")]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}, **pipes) as search:
        while len(children := psutil.Process(search.pid).children()) < 2:  # the JVM and its guard
            assert search.poll() is None
            time.sleep(0.05)
        jvm = next(child for child in children if child.name() == "java")
        search.send_signal(how)
        printed = search.stdout.read()
    deadline = time.monotonic() + 60
    with suppress(psutil.NoSuchProcess):
        while jvm.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
    if how == signal.SIGINT:
        assert (search.returncode, json.loads(printed)["obstacle"]) == (130, "interrupted")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--", "-cp", ".", "Missing"], "Could not find or load main class"),
        (["--", "-XX:+NoSuchFlag", "Main"], "NoSuchFlag"),
        (["--", "false"], "no JVM that it started"),
        (["--fails-with", "a(", "--", "Main"], "not a regular expression"),
        (["--fails-with", "a|", "--", "Main"], "matches any output"),
        (["--timeout", "0", "--", "Main"], "no time limit"),
        (["--report", "/", "--", "Main"], "is there already"),
    ],
)
def test_bad_input(bisect, arguments, said):
    assert said in json.dumps(bisect(*arguments, status=2)["error"])
