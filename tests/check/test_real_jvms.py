"""`check` on what a JVM really compiled: in a run, in a log, and while it runs."""

import json
import re
import signal
import subprocess
from pathlib import Path

import pytest

from hsdisctl.asm.question import Subject
from hsdisctl.check.judge import check
from hsdisctl.check.model import outcome_of
from hsdisctl.model.java.names import parse
from hsdisctl.sources.live.recording import attach
from tests.lab import jvms, languages, maven
from tests.sources.core import dumps

PROGRAM = Path(__file__).parent / "programs/Guarded.java"
NAMES = ["Guarded::add", "withTail", "shaped", "Guarded::parsed", "Guarded::cold"]
APART = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Guarded::kernel"]
BOTH = ["--vectorised", "--no-allocation"]
EXPECTED = {
    ("add([I[I)V", "vectorised"): "holds",
    ("add([I[I)V", "no-allocation"): "holds",
    ("add([I[I[I)V", "vectorised"): "fails",
    ("add([I[I[I)V", "no-allocation"): "fails",
    ("withTail([I[I)V", "vectorised"): "holds",
    ("shaped(I)I", "no-allocation"): "unknown",
    ("parsed(Ljava/lang/String;)I", "no-allocation"): "fails",
    ("cold([I)V", "no-allocation"): "holds",
    ("cold([J)V", "no-allocation"): "unknown",
}


def built(jdk, folder, source=PROGRAM):
    subprocess.run([jdk / "bin/javac", "-d", folder, source], check=True)
    return ["-cp", folder, source.stem]


def verdicts(hsdisctl, *arguments):
    said = hsdisctl("check", *NAMES, *BOTH, "--json", *arguments, status=1, input="").stdout
    found = {
        (x["method"].removeprefix("Guarded::") + x["signature"], x["property"]): x["verdict"]
        for x in json.loads(said)["results"]
    }
    return {key: found[key] for key in EXPECTED}


@pytest.fixture(scope="module")
def program(machine_jdk, tmp_path_factory):
    return built(machine_jdk, tmp_path_factory.mktemp("guarded"))


@pytest.mark.lab
@pytest.mark.parametrize("inlining", [APART, []], ids=["apart", "inlined"])
def test_a_run(hsdisctl, machine_jdk, program, inlining):
    assert verdicts(hsdisctl, "--jdk", machine_jdk, "--", *inlining, *program) == EXPECTED


@pytest.mark.lab
def test_a_log(hsdisctl, machine_jdk, program, tmp_path):
    log = tmp_path / "jit.log"
    logged = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", f"-XX:LogFile={log}"]
    printed = "-XX:CompileCommand=print,Guarded::*"
    command = [machine_jdk / "bin/java", "-Xbatch", *logged, *APART, printed, *program]
    subprocess.run(command, input=b"", capture_output=True, check=True)
    found, throws = (
        verdicts(hsdisctl, "--log", log),
        ("parsed(Ljava/lang/String;)I", "no-allocation"),
    )
    assert found.pop(throws) != "holds"
    assert found.items() <= EXPECTED.items()


@pytest.mark.lab
def test_a_running_jvm(machine_jdk, program):
    command = [machine_jdk / "bin/java", "-Xbatch", *APART, *program]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as jvm:
        jvm.stdout.readline()
        with attach(jvm.pid) as recording:
            subject = Subject("process", "the process", [recording])
            patterns = [parse("Guarded::add"), parse("Guarded::shaped")]
            report = check(patterns, ["no-allocation"], subject)
    assert list(map(outcome_of, report.judgements)) == ["holds", "fails", "unknown"]


@pytest.mark.lab
@pytest.mark.needs("cores")
def test_asm_follows_a_call_in_a_core(hsdisctl, machine_jdk, program, tmp_path):
    command = [machine_jdk / "bin/java", *dumps.SMALL, *APART, *program]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=dumps.allow_cores, **pipes) as jvm:
        jvm.stdout.readline()
        jvm.send_signal(signal.SIGABRT)
        jvm.wait()
    core = next(tmp_path.glob("*core*"))
    said = hsdisctl("asm", "Guarded::add(int[],int[])", "--json", "--core", core).stdout
    (callee,) = json.loads(said)["compilations"][0]["followed"]
    assert (callee["method"], callee["signature"]) == ("Guarded::kernel", "([I[I)V")
    assert max(each["vector_bits"] for each in callee["loops"]) >= 128


@pytest.mark.heavy
@pytest.mark.parametrize("major", [8, 11, 17, 25])
def test_other_jdks(hsdisctl, major, tmp_path):
    jdk = jvms.linux_jdk(major)
    assert verdicts(hsdisctl, "--jdk", jdk, "--", *APART, *built(jdk, tmp_path)) == EXPECTED


@pytest.mark.parametrize(
    "major", [pytest.param(21, marks=pytest.mark.lab), pytest.param(8, marks=pytest.mark.heavy)]
)
def test_awkward_shapes_against_the_bytes_that_the_thread_allocated(hsdisctl, major, tmp_path):
    jdk = jvms.linux_jdk(major)
    apart = [APART[0], "-XX:CompileCommand=dontinline,Awkward::apart*"]
    program = [*apart, *built(jdk, tmp_path, PROGRAM.with_name("Awkward.java"))]
    asked = ["Awkward$Cases::*", *BOTH, "--json", "--jdk", jdk]
    ran = hsdisctl("check", *asked, "--", *program, status=1)
    holding = {"vectorised": set(), "no-allocation": set()}
    for each in json.loads(ran.stdout)["results"]:
        if each["verdict"] == "holds":
            holding[each["property"]].add(each["method"].partition("::")[2])
    allocating = set(re.findall(r"allocated (\w+) [1-9]", ran.stderr))
    assert len(allocating) >= 23
    assert holding["no-allocation"] & allocating == set()
    assert holding["no-allocation"] >= {"plain", "locked", "scratchObject", "copied", "idleCatch"}
    assert holding["vectorised"] == {"plain", "locked"}


@pytest.mark.heavy
def test_the_manuals_line_for_gradle(hsdisctl, tmp_path):
    jars = maven.jars("junit-4", "junit:junit:4.13.2")
    (tmp_path / "build.gradle").write_text(
        f"plugins {{ id 'java' }}\ndependencies {{ testImplementation fileTree('{jars}') }}\n"
    )
    (sources := tmp_path / "src/test/java").mkdir(parents=True)
    (sources / PROGRAM.name).write_text(PROGRAM.read_text().replace("System.in.read();", ""))
    (sources / "WarmTest.java").write_text(
        "public class WarmTest {"
        " @org.junit.Test public void warm() throws Exception { Guarded.main(null); } }"
    )
    gradle = ["--", languages.gradle(), "--offline", "test", "--rerun", "--tests", "WarmTest"]
    home = {"GRADLE_USER_HOME": tmp_path / "home"}
    asked = ["Guarded::add(int[],int[])", *BOTH, "--jdk", jvms.linux_jdk(21)]
    ran = hsdisctl("check", *asked, *gradle, cwd=tmp_path, env=home, timeout=600)
    assert ran.stdout.count("holds   ") == 2
