"""`check` on what a JVM really compiled: in a run, in a log, and while it runs."""

import json
import subprocess
from pathlib import Path

import pytest

from hsdisctl.asm.question import Subject
from hsdisctl.check.judge import check
from hsdisctl.check.model import outcome_of
from hsdisctl.model.java.names import parse
from hsdisctl.sources.live.recording import attach
from tests.lab import jvms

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


def built(jdk, folder):
    subprocess.run([jdk / "bin/javac", "-d", folder, PROGRAM], check=True)
    return ["-cp", folder, "Guarded"]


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


@pytest.mark.heavy
@pytest.mark.parametrize("major", [8, 11, 17, 25])
def test_other_jdks(hsdisctl, major, tmp_path):
    jdk = jvms.linux_jdk(major)
    assert verdicts(hsdisctl, "--jdk", jdk, "--", *APART, *built(jdk, tmp_path)) == EXPECTED
