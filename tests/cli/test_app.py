"""What every command shares: help, errors, colour, pipes and completion."""

import json
import os
import pty
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from itertools import pairwise
from pathlib import Path

import pytest
import typer.main

import hsdisctl as package
from hsdisctl.cli.app import COMMANDS, create_app
from tests.docs.generate import pages
from tests.docs.snippets import typed_commands

HSDISCTL = [sys.executable, "-m", "hsdisctl"]


def on_terminal(*arguments, **settings):
    ours, theirs = pty.openpty()
    environment = {k: v for k, v in os.environ.items() if k != "NO_COLOR"}
    environment |= {"TERM": "xterm", **settings}
    output = b""
    with subprocess.Popen([*HSDISCTL, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        with suppress(OSError):  # how Linux ends a terminal's output
            while chunk := os.read(ours, 1 << 16):
                output += chunk
    os.close(ours)
    return output.decode()


def test_version(hsdisctl):
    assert hsdisctl("--version").stdout == f"hsdisctl {package.__version__}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_and_fits_a_narrow_terminal(name, hsdisctl):
    shown = hsdisctl(name, "--help", env={"COLUMNS": 50}).stdout
    assert f"hsdisctl {name}" in " ".join(shown.partition("Examples:")[2].split())
    assert max(map(len, shown.splitlines())) <= 50


def test_every_command_line_in_help_and_manual_parses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    group = typer.main.get_command(create_app())
    modules = (import_module(f"hsdisctl.cli.commands.{name}") for name in COMMANDS)
    texts = [example for module in modules for example in module.EXAMPLES]
    texts += [line for page in pages() for line in typed_commands(page.read_text("utf-8"))]
    checked = 0
    for text in texts:
        plain = re.sub(r'"\$\((hsdisctl [^)]*)\)"', r"\1", text)  # eval "$(hsdisctl env)"
        lexer = shlex.shlex(plain, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words = [*lexer, ";"]
        for option, path in pairwise(words):
            if option in ("--log", "--vs-log", "--source-path") and not Path(path).is_absolute():
                Path(path).mkdir(parents=True, exist_ok=True)
        for at in (at for at, word in enumerate(words) if word.endswith("hsdisctl")):
            end = next(i for i in range(at, len(words)) if set(words[i]) <= set("|&;<>"))
            if end > at + 1 and not words[at + 1].startswith("-"):
                group.commands[words[at + 1]].make_context(text, words[at + 2 : end])
                checked += 1
    assert checked > 50


@pytest.mark.parametrize("arguments", [["instal"], ["build", "--tagret", "x"], ["decode"]])
def test_bad_usage_exits_2_and_is_json_on_request(arguments, hsdisctl):
    result = hsdisctl(*arguments, "--json", status=2)
    assert json.loads(result.stdout)["schema"] == 1
    assert "--help" in json.loads(result.stdout)["error"]["next_step"]
    assert result.stderr.startswith("error: ")


def test_colour_is_for_terminals_without_no_color(hsdisctl):
    assert "\x1b[" in on_terminal("doctor", "--no-run")
    assert "\x1b[" not in on_terminal("doctor", "--no-run", NO_COLOR="1")
    assert "\x1b[" not in hsdisctl("doctor", "--no-run", status=None).stdout


def test_escapes_and_markup_in_a_path_stay_text():
    shown = on_terminal("doctor", "[red]a\x1b]0;title\x07b", NO_COLOR="1")
    assert r"[red]a\x1b]0;title\x07b" in shown


@pytest.mark.parametrize("arguments", [["list"], ["--help"], ["explain", "shadowed"]])
def test_a_closed_pipe_ends_it_quietly(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run([*HSDISCTL, *arguments], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert result.stderr == b""


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("hsdisctl d", ["doctor", "decode"]), ("hsdisctl doctor --sy", ["--sysroot"])],
)
def test_completion(typed, expected, hsdisctl):
    request = {"COMP_WORDS": typed, "COMP_CWORD": typed.count(" ")}
    completions = hsdisctl(env=request | {"_HSDISCTL_COMPLETE": "complete_bash"}).stdout
    assert completions.split() == expected
