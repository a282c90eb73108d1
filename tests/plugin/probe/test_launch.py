"""How the probe starts a JVM. A shell script stands in for java."""

import resource

import pytest

from hsdisctl import files
from hsdisctl.plugin.probe.observation import observe
from tests.support.paper_jdk import paper_jdk


def jdk_that_runs(script, home, version="21"):
    files.write(home / "bin/java", f"#!/bin/sh\n{script}\n".encode(), 0o755)
    return paper_jdk(version, home=home)


@pytest.mark.parametrize(("version", "logs_attempts"), [("1.8.0", False), ("11", True)])
def test_the_jvm_gets_our_settings_and_not_the_users_options(
    version, logs_attempts, tmp_path, monkeypatch
):
    for name in ("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"):
        monkeypatch.setenv(name, "-agentlib:jdwp")
    monkeypatch.setenv("INHERITED", "kept")
    variables = "$OURS $INHERITED $JAVA_TOOL_OPTIONS $_JAVA_OPTIONS $JDK_JAVA_OPTIONS"
    jdk = jdk_that_runs(f'echo "{variables} $*" > "$0.seen"', tmp_path, version)
    assert observe(jdk, {"OURS": "ours"}).ending == "finished"
    words = (tmp_path / "bin/java.seen").read_text().split()
    assert (*words[:2], words[-1], "-agentlib:jdwp" in words) == ("ours", "kept", "-version", False)
    assert ("-Xlog:os=info" in words) is logs_attempts


def test_no_core_is_dumped_and_our_own_limit_comes_back(tmp_path):
    before = resource.getrlimit(resource.RLIMIT_CORE)
    raised = (before[1], before[1])
    resource.setrlimit(resource.RLIMIT_CORE, raised)
    try:
        seen = observe(jdk_that_runs("ulimit -c; exit 1", tmp_path))
        assert resource.getrlimit(resource.RLIMIT_CORE) == raised
    finally:
        resource.setrlimit(resource.RLIMIT_CORE, before)
    assert (seen.ending, seen.reason) == ("cannot-run", "java -version exited with status 1: 0")


def test_the_plugin_is_blamed_only_if_java_starts_without_it(tmp_path):
    seen = observe(jdk_that_runs('case "$*" in *print*) exit 3;; esac', tmp_path))
    assert (seen.ending, seen.reason) == ("crashed", "the JVM exited with status 3")
