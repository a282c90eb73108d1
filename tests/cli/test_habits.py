"""What a user learns from one command holds for the others."""

import os
import re
import shlex

import pytest
import typer.main

from hsdisctl.cli.app import create_app
from hsdisctl.jdk.identify import has_compiler, identify
from hsdisctl.plugin.doctor.diagnosis import diagnose
from tests.lab import jvms
from tests.lab.cache import run
from tests.support.installed import CHECKOUT
from tests.support.java import has_assembly, output_of

SUM = CHECKOUT / "docs/examples/Sum.java"


@pytest.fixture(scope="module")
def commands():
    return typer.main.get_command(create_app()).commands


@pytest.fixture
def openj9(jdk_copy):
    (jdk_copy / "release").write_text('JAVA_VERSION="21"\nJVM_VARIANT="Openj9"\n')
    return jdk_copy


def test_every_command_that_takes_a_jdk_takes_the_option(commands):
    takers = {
        name: [option for each in command.params for option in each.opts]
        for name, command in commands.items()
        if any("JDK" in (each.metavar or "") for each in command.params)
    }
    assert {"install", "uninstall", "doctor", "asm"} <= takers.keys()
    assert [name for name, options in takers.items() if "--jdk" not in options] == []


@pytest.mark.usefixtures("host_plugin")
def test_the_option_picks_the_jdk_and_the_doctor_leads_with_its_verdict(hsdisctl, jdk_copy):
    ill = hsdisctl("doctor", "--jdk", jdk_copy, "--no-run", status=1).stdout
    assert ill.startswith("Not ok: not-installed.\n")
    assert ill.index("more: hsdisctl explain not-installed\n") < ill.index("absent")
    assert f"placed {jdk_copy}" in hsdisctl("install", "--jdk", jdk_copy).stdout
    assert hsdisctl("doctor", "--jdk", jdk_copy, "--no-run").stdout.startswith("ok: ")
    assert f"removed {jdk_copy}" in hsdisctl("uninstall", "--jdk", jdk_copy).stdout
    assert "one thing" in hsdisctl("doctor", "17", "--jdk", jdk_copy, status=2).stderr


def test_a_healthy_doctor_says_nothing_of_apx(host_plugin, jdk_copy):
    (jdk_copy / "release").write_text('JAVA_VERSION="25"\n')
    (jdk_copy / "lib" / host_plugin.name).write_bytes(host_plugin.read_bytes())
    report = diagnose(identify(jdk_copy), run=False)
    assert (report.findings, report.notes) == ((), ())


@pytest.mark.lab
@pytest.mark.parametrize(("version", "options"), [(8, []), (25, ["--user"])])
def test_install_ends_with_lines_that_work(version, options, hsdisctl, host_plugin, tmp_path):
    jdk = jvms.copy_jdk(jvms.linux_jdk(version), tmp_path / "my jdk")
    home = {"HSDISCTL_HOME": str(tmp_path / "home")}
    shown = hsdisctl("install", jdk, "--from", host_plugin, *options, env=home).stdout
    java, asm = map(shlex.split, re.search(r"With java: (.+)\nNext: (.+)\n\Z", shown).groups())
    assert has_assembly(hsdisctl(*java[1:], env=home).stdout if options else output_of(java))
    assert "String::hashCode()  C2" in hsdisctl(*asm[1:]).stdout


@pytest.mark.usefixtures("host_plugin")
def test_run_takes_javas_arguments(hsdisctl):
    assert has_assembly(hsdisctl("run", "--", *jvms.PRINT_HASHCODE, "-version").stdout)


@pytest.mark.usefixtures("host_plugin")
@pytest.mark.parametrize(
    ("words", "expected"),
    [("app.jar x", "-jar app.jar x"), ("Foo.java", "Foo.java"), ("a.Main -v", "a.Main -v")],
)
def test_run_needs_no_java_before_a_program(words, expected, hsdisctl, jdk_copy, tmp_path):
    (jdk_copy / "bin/java").write_text('#!/bin/sh\necho "$@"\n')
    (tmp_path / "a").mkdir()
    (tmp_path / "a/Main.class").touch()
    shown = hsdisctl("run", "--jdk", jdk_copy, "--", *words.split(), cwd=tmp_path).stdout
    assert shown == f"{expected}\n"


def test_env_and_run_build_nothing_for_openj9(hsdisctl, openj9, tmp_path):
    home = {"HSDISCTL_HOME": tmp_path / "home"}
    env = hsdisctl("env", "--jdk", openj9, env=home, status=1)
    script = 'echo "$JAVA_HOME:$LD_LIBRARY_PATH"'
    ran = hsdisctl("run", "--jdk", openj9, "--", "sh", "-c", script, env=home)
    assert (env.stdout, ran.stdout) == ("", f"{openj9}:\n")
    assert "never loads hsdis" in env.stderr
    assert "never loads hsdis" in ran.stderr
    assert not os.path.lexists(tmp_path / "home")


def test_help_says_which_command_reads_a_crash(commands):
    assert commands["decode"].help.startswith("Say why a JVM crashed")
    assert "hsdisctl explain" in commands["decode"].help
    assert "For a crash report, use `hsdisctl decode`" in commands["explain"].help


def test_help_is_a_command_too(hsdisctl):
    assert "Usage: hsdisctl [OPTIONS] COMMAND" in hsdisctl("help").stdout
    assert "Usage: hsdisctl build" in hsdisctl("help", "build").stdout


def test_help_says_what_host_and_shell_are_for(commands):
    helps = {each.name: each.help for each in commands["build"].params}
    assert "another machine" in helps["host"]
    assert "configure on Windows" in helps["shell"]


@pytest.mark.usefixtures("host_plugin")
def test_build_says_that_it_copied(hsdisctl, tmp_path):
    shown = hsdisctl("build", "--output", tmp_path).stdout
    assert shown.startswith(f"Copied from an earlier build to {tmp_path}")


@pytest.mark.lab
def test_a_runtime_without_a_compiler_is_named_as_the_cause(hsdisctl, tmp_path):
    jlink = jvms.linux_jdk(21) / "bin/jlink"
    run(jlink, "--add-modules", "java.base", "--output", tmp_path / "jlinked")
    jvms.copy_jdk(jvms.linux_jdk(8) / "jre", tmp_path / "jre8")
    for runtime in tmp_path.iterdir():
        refusal = hsdisctl("asm", "Sum::add", "--jdk", runtime, "--", SUM, status=2).stderr
        assert "has no compiler" in refusal
    assert all(has_compiler(identify(jvms.linux_jdk(each))) for each in jvms.LINUX_VERSIONS)
