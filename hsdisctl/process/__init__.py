"""The one place that starts programs: argument lists, a time limit, no process left behind."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from msgspec import Struct

from hsdisctl import code_page
from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.process.tree import ProcessTree, marked

Command = Sequence[str | Path]

LAST_OUTPUT = 2
"""Seconds to wait for the end of a program's output, which a daemon it started may hold open."""

_WINDOWS_PROGRAMS = ".COM;.EXE;.BAT;.CMD"
# cmd.exe or PowerShell would obey these. PowerShell also splits an option at a dot.
_NEEDS_QUOTES = re.compile(r"[\s&|<>^(){},;'@#]|^-.*\.|^$")

running: set[ProcessTree] = set()


class NotStartedError(HsdisctlError):
    """The program is missing, or this machine cannot run it."""

    def __init__(self, program: str | Path, reason: str) -> None:
        super().__init__(
            f"Could not start {program}: {reason}.",
            "Check that it is installed, and that this machine can run it.",
        )
        self.reason = reason


class Finished(Struct, frozen=True):
    status: int
    output: str
    """Standard output and standard error, as they were interleaved."""
    timed_out: bool


def run(
    command: Command,
    *,
    timeout: float,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    on_line: Callable[[str], None] | None = None,
    encoding: str = code_page.ENCODING,
) -> Finished:
    """Run to the end and capture the output. On a timeout or Ctrl-C its children die with it."""
    env = marked(os.environ if env is None else env)
    with starting(command):
        child = subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    tree = ProcessTree.of(child.pid, env, own_group=True)
    lines: list[str] = []
    timed_out = threading.Event()

    def read() -> None:
        assert child.stdout is not None
        with child.stdout:
            for raw in child.stdout:
                lines.append(raw.decode(encoding, "replace").rstrip("\r\n"))
                if on_line:
                    on_line(lines[-1])

    def expire() -> None:
        timed_out.set()
        tree.kill()

    # A timer, because wait(timeout) polls, and would add to the time of every short command.
    timer, reader = threading.Timer(timeout, expire), threading.Thread(target=read, daemon=True)
    try:
        running.add(tree)
        timer.start()
        reader.start()
        child.wait()
    except BaseException:
        tree.kill()
        child.wait()
        raise
    finally:
        timer.cancel()
        running.discard(tree)
    reader.join(LAST_OUTPUT)
    return Finished(child.returncode, "\n".join(lines), timed_out.is_set())


def become(command: Sequence[str], env: Mapping[str, str]) -> NoReturn:
    """Hand this process's streams, signals and exit status over to `command`."""
    with starting(command):
        if sys.platform == "win32":
            signal.signal(signal.SIGINT, lambda *_: None)  # the console tells the child too
            status = subprocess.call(startable(command, env), env=env)  # there is no exec
            sys.exit(status - (1 << 32) if status >> 31 else status)
        else:
            for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(ignored_by_python, signal.SIG_DFL)
            os.execvpe(command[0], list(command), env)


def kill_all() -> None:
    """End what other threads are running, which Ctrl-C does not reach."""
    for tree in list(running):
        tree.kill()


def quote(command: Command) -> str:
    """The command as a user would type it on this machine."""
    words = [str(word) for word in command]
    return " ".join(map(_typed_on_windows, words)) if sys.platform == "win32" else shlex.join(words)


def is_in_cmd() -> bool:
    """Whether the user's shell is cmd.exe, which exports its prompt, as PowerShell does not."""
    return sys.platform == "win32" and "PROMPT" in os.environ


def find_program(name: str, search_path: str | None = None) -> str | None:
    """The file that a shell would start. On Windows `./gradlew` means gradlew.bat."""
    if sys.platform != "win32" or Path(name).name == name:
        return shutil.which(name, path=search_path)
    # Python 3.11 tries no suffix on a name that has a folder in it.
    suffixes = (os.environ.get("PATHEXT") or _WINDOWS_PROGRAMS).lower().strip(";").split(";")
    names = [name] if name.lower().endswith(tuple(suffixes)) else [name + x for x in suffixes]
    return next(filter(os.path.isfile, names), None)


def startable(command: Sequence[str], env: Mapping[str, str]) -> Sequence[str] | str:
    """Windows finds mvn.cmd, and follows the new PATH, only if told."""
    if sys.platform == "win32":
        program = find_program(command[0], env.get("PATH")) or command[0]
        if program.lower().endswith((".cmd", ".bat")):
            # cmd.exe would take the slash of ./gradlew.bat for the start of an option.
            return _for_cmd([str(Path(program).absolute()), *command[1:]])
        return [program, *command[1:]]
    return command


def _typed_on_windows(word: str) -> str:
    """Double quotes suit every shell there, but only in cmd.exe do they keep a $ as it is."""
    if re.search("[$`]", word) and not is_in_cmd():
        return "'" + word.replace("'", "''") + "'"
    escaped = subprocess.list2cmdline([word])
    if escaped.startswith('"') or not _NEEDS_QUOTES.search(word):
        return escaped
    return '"' + re.sub(r"\\+$", r"\g<0>\g<0>", escaped) + '"'


def _for_cmd(words: Sequence[str]) -> str:
    """cmd.exe runs a batch file, and would obey any & | < > or %NAME% in its arguments."""
    if any("\n" in word for word in words):
        raise InputError(
            f"{words[0]} is a batch file, and would lose all that follows a line break.",
            "Write each of its arguments on one line.",
        )

    def quoted(word: str) -> str:
        if re.fullmatch(r"[\w#$*+\-./:?@\\]+", word):
            return word
        # An empty slice of %cd% after each % keeps it from pairing with a later one.
        text = re.sub(r'(\\*)("|$)', r"\1\1\2\2", word).replace("%", "%%cd:~,%")
        return f'"{text}"'

    shell = os.environ.get("COMSPEC", "cmd.exe")
    return f'"{shell}" /d /e:on /v:off /s /c "{" ".join(map(quoted, words))}"'


@contextmanager
def starting(command: Command) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NotStartedError(command[0], error.strerror or str(error)) from error
