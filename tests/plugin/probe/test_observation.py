"""How the probe runs a JVM and reads its ending, with a script in place of `java`."""

import pytest

from hsdisctl.jdk.identify import identify
from hsdisctl.plugin.probe.observation import (
    ProbeEnding,
    TracedAttempt,
    observe,
    read_observation,
)
from hsdisctl.process import Finished

CRASH = "# Problematic frame:\n# C  [hsdis-amd64.so+0x10]  decode+0x4\n"


@pytest.fixture
def jdk_running(jdk_copy):
    def replace_launcher(script):
        jdk = identify(jdk_copy)
        jdk.java.unlink()  # it may be a link to the machine's own
        jdk.java.write_text(f"#!/bin/sh\n{script}\n")
        jdk.java.chmod(0o755)
        return jdk

    return replace_launcher


def test_the_jvm_gets_our_settings_but_not_the_users_options(jdk_running, monkeypatch, tmp_path):
    for name in ("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"):
        monkeypatch.setenv(name, "-javaagent:theirs.jar")
    monkeypatch.setenv("INHERITED", "kept")
    seen = tmp_path / "seen"
    variables = "$JAVA_TOOL_OPTIONS $_JAVA_OPTIONS $JDK_JAVA_OPTIONS $INHERITED $ADDED"
    observation = observe(
        jdk_running(f"echo {variables} $(ulimit -c) > '{seen}'"), {"ADDED": "ours"}
    )
    assert seen.read_text().split() == ["kept", "ours", "0"]
    assert (observation.ending, observation.prints_assembly) == (ProbeEnding.FINISHED, False)


@pytest.mark.parametrize(
    ("script", "ending", "reason"),
    [
        ('case "$*" in *print*) exit 3; esac', ProbeEnding.CRASHED, "the JVM exited with status 3"),
        (
            "echo first; echo no heap; exit 1",
            ProbeEnding.CANNOT_RUN,
            "java -version exited with status 1: no heap",
        ),
    ],
)
def test_the_plugin_is_blamed_only_if_java_starts_without_it(script, ending, reason, jdk_running):
    observation = observe(jdk_running(script))
    assert (observation.ending, observation.reason) == (ending, reason)


def test_a_crash_is_told_from_a_hang():
    crashed = read_observation(Finished(134, CRASH, timed_out=False))
    assert crashed.ending is ProbeEnding.CRASHED
    assert crashed.reason == "the JVM crashed in C [hsdis-amd64.so+0x10] decode+0x4"
    assert read_observation(Finished(-9, "", timed_out=True)).ending is ProbeEnding.HUNG


def test_each_attempt_is_read_and_the_one_that_worked_is_named():
    log = (
        "[0.1s][info][os] shared library load of /a/hsdis-amd64.so failed, no such file\n"
        "[0.1s][info][os] shared library load of /a/libjava.so was successful\n"
        "[0.1s][info][os] shared library load of /b/hsdis-amd64.so was successful\n"
    )
    observation = read_observation(Finished(0, log, timed_out=False))
    assert observation.attempts == (
        TracedAttempt("/a/hsdis-amd64.so", "no such file"),
        TracedAttempt("/b/hsdis-amd64.so", None),
    )
    assert observation.loaded == "/b/hsdis-amd64.so"


@pytest.mark.parametrize(
    ("line", "loaded"),
    [
        ("Loaded disassembler from /a/hsdis-amd64.so", "/a/hsdis-amd64.so"),
        ("Could not load /a/hsdis-amd64.so; entry point is missing", "/a/hsdis-amd64.so"),
        ("Could not load hsdis-amd64.so; library not loadable", None),
    ],
)
def test_a_jvm_that_logs_no_attempts_may_still_name_the_file(line, loaded):
    assert read_observation(Finished(0, line, timed_out=False)).loaded == loaded
