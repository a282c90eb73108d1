"""Which commands the probe runs, and what it makes of their endings. No JVM is started."""

import resource

import pytest

from hsdisctl import process
from hsdisctl.plugin.probe.observation import observe
from hsdisctl.plugin.probe.printed import PrintedCode, measure
from hsdisctl.process import Finished
from hsdisctl.target import host
from tests.support.paper_jdk import paper_jdk

FINE, DIED = Finished(0, "", False), Finished(1, "first\n" + "x" * 300 + "\n", False)
CRASHED = Finished(134, "# Problematic frame:\n# C  [hsdis.so+0x1]   decode\n", False)


@pytest.fixture
def probe(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/java").touch()

    def probed(*endings):
        runs = []

        def run(command, timeout, env):
            runs.append(command)
            return endings[len(runs) - 1]

        monkeypatch.setattr(process, "run", run)
        return observe(paper_jdk(target=str(host()), home=tmp_path)), runs

    return probed


@pytest.mark.parametrize(
    ("endings", "ending", "reason"),
    [
        ([FINE], "finished", ""),
        ([CRASHED, FINE], "crashed", "the JVM crashed in C [hsdis.so+0x1] decode"),
        ([Finished(-9, "", True), FINE], "hung", "the JVM did not finish in 20 s"),
        ([Finished(3, "", False), FINE], "crashed", "the JVM exited with status 3"),
        ([CRASHED, DIED], "cannot-run", "java -version exited with status 1: " + "x" * 200),
    ],
    ids=range(5),
)
def test_the_plugin_is_blamed_only_if_the_jvm_runs_without_it(endings, ending, reason, probe):
    seen, runs = probe(*endings)
    assert (seen.ending, seen.reason, len(runs)) == (ending, reason, len(endings))


def test_a_jdk_that_cannot_run_here(tmp_path):
    jdk = paper_jdk(target=str(host()), home=tmp_path)
    assert observe(jdk).reason == "it has no java launcher"
    assert (
        observe(paper_jdk(target="aarch64-windows")).reason
        == f"it is for aarch64-windows, and this is {host()}"
    )
    jdk.java.mkdir(parents=True)
    assert observe(jdk).reason == f"{jdk.java} cannot be started (Permission denied)"


def test_bytes_are_lost_in_a_gap_of_over_fifteen_or_a_row_without_text():
    method = "Compiled method\n main code [0x100,0x120]\n stub code [0x120,0x130]\n"
    method += " 0x101: nop\n 0x110: nop\n 0x120: ;comment\n 0x122: ret\n 0x130: beyond\n"
    assert measure(f"Compiled method, cut short\n{method}{method}") == PrintedCode(
        6, 96, 2 * (1 + 16 + 2), None
    )


@pytest.mark.parametrize(("version", "is_traced"), [("1.8.0", False), ("21", True)])
def test_the_probe_prints_three_methods_and_its_baseline_none(
    version, is_traced, tmp_path, monkeypatch
):
    jdk, runs = paper_jdk(version, str(host()), tmp_path), []
    jdk.java.parent.mkdir()
    jdk.java.touch()
    monkeypatch.setattr(process, "run", lambda command, **_: runs.append(command) or DIED)
    observe(jdk)
    probed, baseline = runs
    for verb in ("compileonly", "print"):
        prefix = f"-XX:CompileCommand={verb},java.lang.String::"
        methods = [each.removeprefix(prefix) for each in probed if each.startswith(prefix)]
        assert methods == ["equals", "indexOf", "hashCode"]
    assert {"-Xcomp", "-XX:-TieredCompilation", "-XX:+UnlockDiagnosticVMOptions"} <= set(probed)
    assert {"-XX:AVX3Threshold=0", "-XX:CompileCommand=quiet"} <= set(probed)
    assert ("-Xlog:os=info" in probed, "-Xcomp" in baseline) == (is_traced, False)
    for command in runs:
        assert command[:2] == [str(jdk.java), "-XX:+IgnoreUnrecognizedVMOptions"]
        assert {"-XX:-UsePerfData", "-XX:-CreateCoredumpOnCrash"} <= set(command)
        assert {"-XX:-CreateMinidumpOnCrash", "-XX:-DumpReplayDataOnError"} <= set(command)
        assert "-XX:ErrorLogTimeout=4" in command
        assert (command[-2].partition("=")[0], command[-1]) == ("-XX:ErrorFile", "-version")


def test_the_jvm_gets_our_settings_none_of_the_users_options_and_no_core_file(
    tmp_path, monkeypatch
):
    jdk, seen, limits = paper_jdk(target=str(host()), home=tmp_path), {}, [(5, 9)]
    jdk.java.parent.mkdir()
    jdk.java.touch()
    for name in ("JAVA_TOOL_OPTIONS", "KEPT", "CHANGED"):
        monkeypatch.setenv(name, "theirs")
    monkeypatch.setattr(resource, "getrlimit", lambda kind: limits[-1])
    monkeypatch.setattr(resource, "setrlimit", lambda kind, pair: limits.append(pair))
    monkeypatch.setattr(process, "run", lambda command, timeout, env: seen.update(env) or FINE)
    observe(jdk, {"CHANGED": "ours"})
    assert (seen["KEPT"], seen["CHANGED"], "JAVA_TOOL_OPTIONS" in seen) == ("theirs", "ours", False)
    assert limits == [(5, 9), (0, 9), (5, 9)]
