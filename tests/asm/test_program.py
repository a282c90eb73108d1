"""The user's program is theirs: its input, signals, console and log are as under plain java."""

import json
import os
import pty
import re
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from xml.etree import ElementTree

import psutil
import pytest

from hsdisctl.process import user
from tests.asm.support import own
from tests.lab import jvms

pytestmark = pytest.mark.usefixtures("host_plugin")


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def read_to(lines, pattern):
    return next(filter(None, (re.search(pattern, line) for line in lines)))


@pytest.fixture
def waiting(classes, tmp_path):
    """asm, and the JVM that it started, once that is warm. Neither may leave anything."""

    @contextmanager
    def start(*options, flags=(), through=(), **settings):
        words = ["Waiting::add", "--json", *options, "--", *flags, "-cp", classes, "Waiting"]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | settings
        command = [*through, sys.executable, "-m", "hsdisctl", "asm", *words]
        env = os.environ | {"TMPDIR": str(tmp_path)}
        with subprocess.Popen(command, text=True, env=env, **pipes) as run:
            try:
                jvm = psutil.Process(int(read_to(run.stderr, r"^pid (\d+)")[1]))
                yield run, jvm
                until(lambda: is_gone(jvm) and not list(tmp_path.iterdir()))
            finally:
                run.kill()

    return start


def test_both_runs_of_a_comparison_read_the_input(hsdisctl, classes):
    words = ("Input::add", "--json", "--vs-flag", "-Dunused", "--", "-cp", classes, "Input")
    done = hsdisctl("asm", *words, input="x" * 2000)
    assert done.stderr.count("n = 2008") == 2
    assert json.loads(done.stdout)["same"]


@pytest.mark.parametrize(
    "number", [signal.SIGTERM, pytest.param(signal.SIGHUP, marks=pytest.mark.lab)]
)
def test_a_kill_ends_a_comparison_while_its_input_stays_open(waiting, number):
    with waiting("--vs-flag", "-Dunused") as (run, _):
        run.send_signal(number)
        assert run.wait(120) == 128 + number
        assert run.stderr.read().splitlines() == ["hook began", "hook done"]


def test_job_control_thread_dumps_and_nohup(waiting):
    with waiting(through=["nohup"], process_group=0) as (run, jvm):
        run.send_signal(signal.SIGHUP)
        run.send_signal(signal.SIGQUIT)
        read_to(run.stderr, r"at Waiting.main")

        both = (jvm, psutil.Process(run.pid))
        run.send_signal(signal.SIGTSTP)
        until(lambda: all(each.status() == psutil.STATUS_STOPPED for each in both))
        run.send_signal(signal.SIGCONT)
        until(lambda: all(each.status() != psutil.STATUS_STOPPED for each in both))

        run.send_signal(signal.SIGINT)
        answer, said = run.communicate(timeout=120)
        assert (json.loads(answer)["stopped_by"], said.count("hook began")) == ("interrupt", 1)


@pytest.mark.lab
def test_keystrokes_reach_the_program_once(waiting):
    keyboard, terminal = pty.openpty()
    settings = {"stdin": terminal, "through": ["setsid", "--ctty"]}
    with waiting(**settings) as (run, _):
        os.write(keyboard, b"\x1c")
        read_to(run.stderr, r"at Waiting.main")
        os.write(keyboard, b"\x03")
        said = run.stderr.read()
        assert ("Full thread dump" in said, "hook done" in said) == (False, True)
        assert json.loads(run.stdout.read())["stopped_by"] == "interrupt"
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.lab
def test_a_slow_shutdown_hook_has_its_time(waiting):
    with waiting(flags=["-Dhook=6000"]) as (run, _):
        run.send_signal(signal.SIGINT)
        assert "hook done" in run.communicate(timeout=120)[1]


def test_a_second_ctrl_c_kills_a_hung_shutdown_and_still_gives_code(waiting):
    with waiting(flags=["-Dhook=600000"]) as (run, jvm):
        run.send_signal(signal.SIGINT)
        read_to(run.stderr, "hook began")
        time.sleep(0.6)
        run.send_signal(signal.SIGINT)
        answer = json.loads(run.communicate(timeout=120)[0])
        assert [each["method"] for each in own(answer)] == ["Waiting::add"]
    assert not [name for name in os.listdir("/tmp") if name.endswith(f"_pid{jvm.pid}.log")]  # noqa: PTH208


@pytest.mark.lab
def test_nothing_outlives_a_kill_9(waiting):
    with waiting() as (run, _):
        run.kill()


def test_the_time_limit_ends_even_what_ignores_it(monkeypatch):
    monkeypatch.setattr(user, "GRACE", 0.1)
    said = []
    command = ["sh", "-c", "trap '' TERM; echo deaf; exec sleep 600"]
    ended = user.attend(
        command, os.environ, said.append, on_start=lambda _: until(lambda: said), time_limit=0.1
    )
    assert (ended.status, ended.stopped_by) == (-signal.SIGKILL, "time limit")


def check_console_and_log(hsdisctl, jdk, classes, folder, *through):
    flags = ("-Xmx64m", "-XX:+ExitOnOutOfMemoryError", "-XX:+PrintCompilation")
    logging = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", "-XX:LogFile=own log.xml")
    words = ("Input::add", "--jdk", jdk, "--", *through, *flags, *logging, "-cp", classes, "Input")
    said = hsdisctl("asm", *words, "exhaust", input="", cwd=folder).stderr
    assert "n = 8" in said  # up to JDK 11, the JVM's own lines can come before its line break
    said = said.replace("n = 8", "").splitlines()
    compiled = [line for line in said if re.match(r" *\d+ +(\d+ .*::|.*SKIPPED)", line)]
    assert any("Input::add" in line for line in compiled)
    assert sorted(line for line in said if line and line not in compiled) == [
        "Terminating due to java.lang.OutOfMemoryError: Java heap space",
        "note: The program ended with exit status 3.",
    ]
    hsdisctl("asm", *words, input="", cwd=folder)
    log = ElementTree.parse(folder / "own log.xml")
    assert any(task.get("method").startswith("Input add") for task in log.iter("task"))
    assert not list(log.iter("print_nmethod"))


def test_the_jvms_own_console_output_and_log(hsdisctl, machine_jdk, classes, tmp_path):
    check_console_and_log(hsdisctl, machine_jdk, classes, tmp_path)


def test_its_unused_log_file_and_inherited_directives_are_left_alone(asm, classes, tmp_path):
    (log := tmp_path / "old.log").write_text("precious")
    (directives := tmp_path / "directives").write_text('[{match: "Foo.*", c2: {Exclude: true}}]')
    inherited = f"-XX:+UnlockDiagnosticVMOptions -XX:CompilerDirectivesFile={directives}"
    words = ("Foo::add", "--callers", "all", "--", f"-XX:LogFile={log}", "-cp", classes, "Foo")
    (missing,) = asm(*words, env={"JAVA_TOOL_OPTIONS": inherited}, status=1)["missing"]
    assert missing["cause"] == "excluded"
    assert log.read_text() == "precious"


@pytest.mark.lab
@pytest.mark.parametrize("version", [8, 11, 21, 27])
def test_the_same_through_a_command_on_other_jdks(hsdisctl, old_classes, tmp_path, version):
    check_console_and_log(hsdisctl, jvms.linux_jdk(version), old_classes, tmp_path, "env", "java")


def test_a_log_that_cannot_grow_is_named(asm, classes):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    answer = asm(
        "Foo::add", "--", "-XX:-UsePerfData", "-cp", classes, "Foo", preexec_fn=limit, status=1
    )
    assert [each["cause"] for each in answer["missing"]] == ["cut-short"]


@pytest.mark.lab
@pytest.mark.parametrize("size", ["16k", "160k"])
def test_a_full_disk_is_named(classes, tmp_path, size):
    inside = ["unshare", "--mount", "--map-root-user", "sh", "-c"]
    mount = f"mount -t tmpfs -o size={size} tmpfs {tmp_path}"
    if subprocess.run([*inside, mount], capture_output=True, check=False).returncode:
        pytest.skip("this machine allows no private mount")
    command = f"TMPDIR={tmp_path} {sys.executable} -m hsdisctl asm Foo::add -- -cp {classes} Foo"
    done = subprocess.run(
        [*inside, f"{mount}; {command}"], capture_output=True, text=True, check=False
    )
    assert (done.returncode, f"{tmp_path} ran full" in done.stderr) == (1, True), done.stderr
