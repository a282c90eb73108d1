"""`run`, `env` and `install --user`: the plugin without changing a JDK."""

import os
import signal
import subprocess
import sys

import pytest

from hsdisctl import process
from hsdisctl.jdk.identify import identify
from tests.lab.jvms import PRINT_HASHCODE
from tests.support.java import has_assembly, output_of
from tests.support.trees import snapshot

pytestmark = pytest.mark.usefixtures("host_plugin")


def test_a_jvm_forked_by_the_command_prints_assembly(hsdisctl, jdk_copy):
    before = snapshot(jdk_copy)
    script = f'echo "$JAVA_HOME"; {process.quote(["java", *PRINT_HASHCODE, "-version"])}; true'
    shown = hsdisctl("run", "--jdk", jdk_copy, "--", "sh", "-c", script).stdout
    assert shown.startswith(f"{jdk_copy}\n")
    assert has_assembly(shown)
    assert snapshot(jdk_copy) == before


def test_arguments_streams_and_status_pass_through(hsdisctl):
    words = ["--json", "--", "a b", "*", "", "--help"]
    script = 'printf "<%s>" "$@"; cat; echo oops >&2; exit 7'
    result = hsdisctl("run", "--", "sh", "-c", script, "sh", *words, status=7, input="typed")
    assert result.stdout == "".join(f"<{word}>" for word in words) + "typed"
    assert result.stderr == "oops\n"


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGPIPE"])
def test_signals_reach_the_command_itself(name):
    command = [sys.executable, "-m", "hsdisctl", "run", "sh", "-c", "echo ready; exec sleep 60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        child.send_signal(signal.Signals[name])
    assert child.returncode == -signal.Signals[name]


def test_an_existing_library_path_is_kept_and_no_empty_entry_added(hsdisctl, host_plugin):
    show = ("run", "--", "printenv", "LD_LIBRARY_PATH")
    assert hsdisctl(*show).stdout == f"{host_plugin.parent}\n"
    assert hsdisctl(*show, env={"LD_LIBRARY_PATH": "/x"}).stdout == f"{host_plugin.parent}:/x\n"


@pytest.mark.parametrize("given", [None, "POSIX", "C.UTF-8"])
def test_the_locale_is_the_callers_and_not_pythons(given, hsdisctl):
    locale = {"LANG": None, "LC_ALL": None, "LC_CTYPE": given}
    shown = hsdisctl("run", "--", "sh", "-c", 'echo "${LC_CTYPE-None}"', env=locale).stdout
    assert shown == f"{given}\n"


@pytest.mark.parametrize(
    ("program", "status"), [("no-such-program", 127), ("./notes.txt", 126), ("./notes.txt/x", 126)]
)
def test_a_command_that_cannot_start_exits_as_with_env(program, status, hsdisctl, tmp_path):
    (tmp_path / "notes.txt").touch()
    by_env = subprocess.run(["env", program], cwd=tmp_path, capture_output=True, check=False)
    assert by_env.returncode == status
    errors = hsdisctl("run", "--", program, status=status, cwd=tmp_path).stderr
    assert f"Could not start {program}" in errors


def test_an_empty_command_is_a_usage_error(hsdisctl):
    assert "empty" in hsdisctl("run", "--", "", status=2).stderr


def test_the_printed_line_works_in_a_shell(hsdisctl, jdk_copy, host_plugin, tmp_path):
    home = {"HSDISCTL_HOME": tmp_path / "it's `a` home", "SHELL": "/bin/sh"}
    before = snapshot(jdk_copy)
    said = hsdisctl("install", "--user", "--from", host_plugin, jdk_copy, env=home).stdout
    line = hsdisctl("env", "--jdk", jdk_copy, env=home).stdout
    assert "proved" in said
    assert line in said
    java = process.quote([jdk_copy / "bin/java", *PRINT_HASHCODE, "-version"])
    assert has_assembly(output_of(["sh", "-c", line + java], env=os.environ))
    assert snapshot(jdk_copy) == before

    hsdisctl("uninstall", "--user", env=home)
    assert not list(home["HSDISCTL_HOME"].glob("plugins/*"))


@pytest.mark.parametrize("size", [None, 100], ids=["usable", "damaged"])
def test_both_say_when_the_jdks_own_plugin_wins(size, hsdisctl, jdk_copy, host_plugin, tmp_path):
    own = identify(jdk_copy).plugin_path
    own.write_bytes(host_plugin.read_bytes()[:size])
    arguments = ("install", "--user", "--from", host_plugin, jdk_copy)
    assert f"always wins: {own}" in hsdisctl(*arguments, env={"HSDISCTL_HOME": tmp_path}).stdout
    assert f"always wins: {own}" in hsdisctl("run", jdk_copy / "bin/java", "-version").stderr
