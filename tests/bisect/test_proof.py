"""A trial counts only if it ran the program under our flags, and it leaves nothing behind."""

import shlex
import subprocess
import sys

import psutil
import pytest

from hsdisctl.bisect.hotspot.records import LogHead
from hsdisctl.bisect.output import OutputReader
from tests.bisect import programs
from tests.lab import jvms
from tests.lab.cache import run


def java(words):
    return f"java {shlex.join(words)}"


def refusal(bisect, *arguments, **options):
    return bisect(*arguments, status=2, **options)["error"]["message"]


@pytest.mark.parametrize(
    ("arguments", "overridden"),
    [
        ("-XX:TieredStopAtLevel=4 -XX:TieredStopAtLevel=3 -XX:-UseSuperWord", None),
        ("-XX:TieredStopAtLevel=3 -XX:-UseSuperWord -XX:+UseSuperWord", "-XX:-UseSuperWord"),
        ("-XX:-UseSuperWord", "-XX:TieredStopAtLevel=3"),
    ],
)
def test_a_flag_is_in_effect_only_as_the_last_of_its_name(arguments, overridden):
    head = LogHead(f"<args>\n{arguments} </args>\n<command>\n/opt/app.jar secret\n")
    record = head.record(["-XX:TieredStopAtLevel=3", "-XX:-UseSuperWord"])
    assert (record.program, record.overridden) == ("app.jar", overridden)


def test_output_is_the_same_however_it_arrives_and_differs_by_any_byte():
    def digest(content, size):
        reader = OutputReader(None, ["-Xint"])
        for start in range(0, len(content), size):
            reader.add(content[start : start + size])
        reader.close()
        return reader.digest

    content = "zwölf\n".encode() * 300_000
    assert digest(content, 65_536) == digest(b"[-Xint]\n" + content, 4099)
    assert digest(b"\xfe" + content, 65_536) != digest(b"\xff" + content, 65_536)


@pytest.mark.lab
@pytest.mark.parametrize("version", [8, 11, 17, 25, 27])
def test_each_jdk_shows_that_its_interpreter_compiled_nothing(version, bisect, tmp_path):
    home = jvms.linux_jdk(version)
    words = ["-cp", str(programs.compile_all(home, tmp_path)), "Faults", "always"]
    assert bisect("--jdk", home, "--", "sh", "-c", java(words))["verdict"] == "not-jit"


@pytest.mark.lab
@pytest.mark.parametrize("first", ["java -version", "{helper}"])
def test_only_a_helper_of_a_script_gets_the_flags(first, bisect, faults):
    script = f"{first}; unset _JAVA_OPTIONS; exec {java(faults('first'))}"
    script = script.format(helper=java(faults("never")))
    assert "The JVM of Faults" in refusal(bisect, "--", "sh", "-c", script)


@pytest.mark.lab
def test_a_jvm_that_the_program_starts(bisect, faults):
    assert "did not take hsdisctl's flags" in refusal(bisect, "--", *faults("forking"))


@pytest.mark.lab
@pytest.mark.parametrize(
    ("option", "said"), [("-XX:-TieredCompilation", "not in effect"), ("-Xmixed", "JIT stayed on")]
)
def test_a_script_overrides_our_flags(option, said, bisect, faults):
    script = f'_JAVA_OPTIONS="$_JAVA_OPTIONS {option}" {java(faults("always"))}'
    assert said in refusal(bisect, "--", "sh", "-c", script)


@pytest.mark.lab
def test_a_script_that_skips_what_has_passed(bisect, faults):
    helper = java([*faults("never")[:-2], "FastThrow", "1"])
    script = f"{helper}; test -e passed || {{ {java(faults('first'))} && touch passed; }}"
    message = refusal(bisect, "--", "sh", "-c", script, makes=["passed"])
    assert "passed without starting Faults" in message


@pytest.mark.lab
def test_a_lock_file_that_the_failure_leaves(bisect, machine_jdk, tmp_path):
    words = programs.case(machine_jdk, tmp_path, "Locked", "Hot")
    answer = bisect("--", "-Xbatch", *words, makes=["app.lock"])
    assert (answer["verdict"], answer["obstacle"]) == ("inconclusive", "ends-otherwise")


@pytest.mark.lab
def test_a_lock_file_after_which_the_program_fails_silently(bisect, machine_jdk, tmp_path):
    answer = bisect(
        "--", "-Xbatch", *programs.case(machine_jdk, tmp_path, "SilentLock"), makes=["app.lock"]
    )
    assert (answer["verdict"], answer["obstacle"]) == ("inconclusive", "may-end-early")


@pytest.mark.lab
def test_a_lock_file_that_prints_what_the_user_looks_for(bisect, machine_jdk, tmp_path):
    words = programs.case(machine_jdk, tmp_path, "Locked", "Hot")
    answer = bisect("--fails-with", "MISMATCH|already", "--", "-Xbatch", *words, makes=["app.lock"])
    assert (answer["verdict"], answer["obstacle"]) == ("inconclusive", "may-end-early")


@pytest.mark.lab
def test_a_match_after_the_same_hot_code_is_not_the_jits(bisect, faults):
    script = f"{java(faults('first'))}; echo FAILED"
    assert bisect("--fails-with", "FAILED", "--", "sh", "-c", script)["verdict"] == "not-jit"


@pytest.mark.lab
def test_a_silent_failure_after_the_same_hot_code_is_not_the_jits(bisect, faults):
    script = f"{java(faults('first'))}; exit 3"
    assert bisect("--", "sh", "-c", script)["verdict"] == "not-jit"


@pytest.mark.lab
def test_a_silent_failure_is_the_same_whatever_java_says_of_its_mode(bisect, faults):
    script = f"java -version; {java(faults('never'))}; exit 3"
    assert bisect("--", "sh", "-c", script)["verdict"] == "not-jit"


@pytest.mark.lab
def test_options_after_jar(bisect, machine_jdk, tmp_path):
    programs.case(machine_jdk, tmp_path, "Hot")
    run(machine_jdk / "bin/jar", "cfe", "hot.jar", "Hot", "Hot.class", cwd=tmp_path)
    words = ["-jar", "-Xbatch", "-XX:TieredStopAtLevel=4", tmp_path / "hot.jar"]
    answer = bisect("--switches", "0", "--", *words)
    assert (answer["compiler"], answer["methods"]) == ("c2", ["Hot::length"])


@pytest.mark.lab
def test_a_failure_in_what_the_vm_prints(bisect, faults):
    words = faults("quietly", "-XX:+PrintCompilation")
    answer = bisect("--switches", "0", "--fails-with", r"Faults::first \(", "--", *words)
    assert (answer["verdict"], answer["methods"], answer["repeat"]) == ("jit", ["Faults::first"], 1)


@pytest.mark.lab
@pytest.mark.parametrize("option", ["--fails-with=Error", "--compare-output"])
def test_a_program_that_prints_our_flags_has_not_failed(option, bisect, faults):
    words = faults("logging", "-XX:CompileCommand=dontinline,Faults::first")
    assert bisect(option, "--", *words, status=0)["verdict"] == "not-reproduced"


@pytest.mark.lab
def test_output_is_compared_only_if_the_interpreter_agrees_with_itself(bisect, faults):
    assert "nothing to compare" in refusal(bisect, "--compare-output", "--", *faults("timing"))


@pytest.mark.lab
def test_a_wrong_output(bisect, faults):
    answer = bisect("--compare-output", "--", *faults("quietly"))
    assert (answer["methods"], answer["switches"]) == (["Faults::first"], [programs.FAST_THROW])


@pytest.mark.lab
@pytest.mark.needs("mount")
def test_a_full_disk_is_no_pass(faults, tmp_path):
    command = [sys.executable, "-m", "hsdisctl", "bisect", "--fails-with", "MISMATCH", "--"]
    script = f'mount -t tmpfs -o size=600k none {tmp_path} && TMPDIR={tmp_path} "$@"'
    ran = subprocess.run(
        ["unshare", "-Urm", "sh", "-c", script, "sh", *command, *faults("loudly")],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert (ran.returncode, "is full" in ran.stderr) == (1, True)


@pytest.mark.lab
def test_a_helper_in_a_session_of_its_own_is_ended(bisect, faults, user_folder):
    helper = "(setsid sleep 60 </dev/null >/dev/null 2>&1 & echo $! >> pids)"
    script = f"{helper}; exec {java(faults('never'))}"
    bisect("--", "sh", "-c", script, status=0, makes=["pids"])
    pids = [int(pid) for pid in (user_folder / "pids").read_text().split()]
    left = [psutil.Process(pid).status() for pid in pids if psutil.pid_exists(pid)]
    assert len(pids) == 5
    assert set(left) <= {psutil.STATUS_ZOMBIE}
