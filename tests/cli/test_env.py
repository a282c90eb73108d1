"""The line that `env` prints, for a plugin that is taken to be there."""

import json
from pathlib import Path
from unittest.mock import ANY

import pytest

from hsdisctl.cli.commands import env
from hsdisctl.errors import HsdisctlError
from hsdisctl.plugin.supply import Supply
from hsdisctl.target import host
from tests.cli.support import spy
from tests.support.paper_jdk import paper_jdk

ON_WINDOWS = paper_jdk(target="aarch64-windows")


@pytest.fixture(autouse=True)
def supplied(monkeypatch):
    spy(monkeypatch, env, "choose_jdk", ON_WINDOWS)
    spy(monkeypatch, env, "default_jdk", None)
    monkeypatch.setenv("SHELL", "/bin/mine")
    monkeypatch.setattr(env, "usual_shell", lambda target, login: login)
    monkeypatch.setattr(env, "library_path_line", lambda *parts: " ".join(map(str, parts)))
    return spy(monkeypatch, env, "supply", Supply(Path("/store/plugin"), {}, None))


def test_without_a_jdk_it_is_for_this_machine_and_the_login_shell(capsys):
    env.command()
    assert capsys.readouterr() == (f"{host()} /store /bin/mine\n", "")


def test_a_named_jdk_and_shell_decide(supplied, capsys):
    env.command("21", "fish", as_json=True)
    assert supplied == [(ON_WINDOWS, None, ANY)]
    assert json.loads(capsys.readouterr().out) == {
        "schema": 1,
        "variable": "PATH",
        "folder": "/store",
        "line": "aarch64-windows /store fish",
        "hidden_by": None,
    }


def test_a_plugin_that_hides_ours_is_noted(monkeypatch, capsys):
    spy(monkeypatch, env, "supply", Supply(Path("/store/plugin"), {}, Path("/own")))
    env.command(as_json=True)
    out, err = capsys.readouterr()
    assert (json.loads(out)["hidden_by"], "always wins: /own" in err) == ("/own", True)


def test_a_jdk_without_a_jit_is_refused(supplied, monkeypatch):
    spy(monkeypatch, env, "default_jdk", paper_jdk(vm="Zero"))
    with pytest.raises(HsdisctlError, match="no JIT"):
        env.command()
    assert supplied == []
