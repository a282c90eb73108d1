"""What `build`, `fetch`, `recipes` and `manifest` ask for. Nothing is built or downloaded."""

import json
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import ANY

import pytest

from hsdisctl.cli import requests
from hsdisctl.cli.commands import build, fetch, recipes
from hsdisctl.cli.commands import manifest as manifest_command
from hsdisctl.errors import InputError
from hsdisctl.jdk import manifest
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.progress import SILENT
from hsdisctl.target import Target, host
from tests.cli.support import spy
from tests.support.paper_jdk import paper_jdk
from tests.support.progress import Recorder

USUAL, NAMED = paper_jdk("17", "s390x-linux"), paper_jdk("11", "riscv64-linux")
WINDOWS, NEWEST = Target("aarch64", "windows"), manifest.rows()[-1]


@pytest.fixture(autouse=True)
def jdks(monkeypatch):
    spy(monkeypatch, requests, "default_jdk", USUAL)
    spy(monkeypatch, requests, "choose_jdk", NAMED)


@pytest.mark.parametrize(
    ("typed", "major", "jdk"), [(None, 17, USUAL), ("21", 21, None), ("/jdk", 11, NAMED)]
)
def test_a_version_needs_no_jdk(typed, major, jdk):
    row, found = requests.choose_row(typed, progress := Recorder())
    assert (row.major, found, progress.notes) == (major, jdk, [])


def test_the_newest_row_serves_no_jdk_and_with_a_note_a_newer_one(monkeypatch):
    spy(monkeypatch, requests, "default_jdk", None)
    progress = Recorder()
    assert [requests.choose_row(x, progress) for x in (None, "99")] == [(NEWEST, None)] * 2
    assert progress.notes == [manifest.caveat((99,))]


@pytest.mark.parametrize(
    ("typed", "target", "builder", "expected"),
    [
        (None, None, Host(), USUAL.target),
        (None, None, Host(WINDOWS), WINDOWS),
        ("/jdk", None, Host(WINDOWS), NAMED.target),
        ("21", None, Host(), host()),
        ("/jdk", "arm64-windows", Host(), WINDOWS),
    ],
)
def test_the_default_jdk_sets_the_target_only_on_this_machine(typed, target, builder, expected):
    request = requests.build_request(typed, target, None, None, builder, SILENT)
    assert (request.target, request.recipe, request.offline) == (expected, "capstone", False)


def test_only_a_windows_host_has_a_shell_and_only_a_known_one():
    assert requests.named_host("arm64-windows", "msys2") == Host(WINDOWS, "msys2")
    assert requests.named_host(None) == Host()
    for spelling, shell in (("arm64-windows", "fish"), ("x64-linux", "msys2")):
        with pytest.raises(InputError, match=f"has no shell called '{shell}'"):
            requests.named_host(spelling, shell)


@pytest.fixture
def built(monkeypatch):
    entry = SimpleNamespace(library="store/plugin", copy_to=lambda folder: folder / "plugin")
    spy(monkeypatch, build, "write_script", "script")
    monkeypatch.setattr(build.view, "plan_json", lambda script: {"plan": script})
    monkeypatch.setattr(build.view, "plan_lines", lambda script: [[script]])
    monkeypatch.setattr(build.view, "built_json", lambda plan, built, path: {"path": path})
    monkeypatch.setattr(build.view, "built_lines", lambda plan, built, path: [[str(path)]])
    return SimpleNamespace(
        plans=spy(monkeypatch, build, "plan_build", "plan"),
        builds=spy(monkeypatch, build, "build", SimpleNamespace(entry=entry)),
    )


def test_each_option_of_build_reaches_the_request(built, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build.command("/jdk", "arm64-windows", "llvm", Path("out"), ["a=/b"], "zig", True, True)
    request = BuildRequest(
        WINDOWS, NAMED.row, "llvm", NAMED, {"a": Path("/b")}, True, Host(), "zig"
    )
    assert (built.plans, built.builds) == ([(request,)], [("plan", ANY, {"rebuild": True})])
    assert capsys.readouterr().out == f"{tmp_path / 'out/plugin'}\n"


def test_without_a_folder_the_plugin_stays_in_the_store(built, capsys):
    build.command(as_json=True)
    assert json.loads(capsys.readouterr().out) == {"schema": 1, "path": "store/plugin"}
    assert built.builds == [("plan", ANY, {"rebuild": False})]


def test_for_another_host_build_only_plans(built, capsys):
    with pytest.raises(InputError, match="This machine is not aarch64-windows"):
        build.command(host="arm64-windows")
    build.command(host="arm64-windows", shell="wsl", dry_run=True)
    assert (capsys.readouterr().out, built.plans[0][0].host) == ("script\n", Host(WINDOWS, "wsl"))
    build.command(dry_run=True, as_json=True)
    assert (json.loads(capsys.readouterr().out)["plan"], built.builds) == ("script", [])


def test_fetch_takes_its_hosts_target_whatever_the_jdks_is(monkeypatch, capsys):
    asked = spy(monkeypatch, fetch, "inputs_for_any_target", "inputs")
    fetched = spy(monkeypatch, fetch, "fetch", "new")
    monkeypatch.setattr(fetch, "fetched_lines", lambda request, *rest: [[" ".join(rest)]])
    monkeypatch.setattr(fetch, "fetched_json", lambda request, *rest: {"rest": rest})
    fetch.command("/jdk", "llvm", "arm64-windows", ["a=/b"])
    request = BuildRequest(
        WINDOWS, NAMED.row, "llvm", NAMED, {"a": Path("/b")}, False, Host(WINDOWS)
    )
    assert (asked, fetched) == ([(request,)], [("inputs", ANY)])
    assert capsys.readouterr().out == "inputs new\n"
    fetch.command(as_json=True)
    assert json.loads(capsys.readouterr().out)["rest"] == ["inputs", "new"]


def test_recipes_are_listed_for_the_host_and_the_newest_jdk(monkeypatch, capsys):
    spy(monkeypatch, recipes, "recipe_names", ["a", "b"])
    listed = spy(monkeypatch, recipes, "recipe_lines", [["text"]])
    monkeypatch.setattr(recipes, "recipe_json", lambda request: request.recipe)
    recipes.command("arm64-windows")
    assert listed == [([BuildRequest(WINDOWS, NEWEST, x, host=Host(WINDOWS)) for x in "ab"],)]
    assert capsys.readouterr().out == "text\n"
    recipes.command("arm64-windows", as_json=True)
    expected = {"schema": 1, "host": "aarch64-windows", "recipes": ["a", "b"]}
    assert json.loads(capsys.readouterr().out) == expected


def test_the_manifest_shows_one_row_or_all(monkeypatch, capsys):
    def shown(*options):
        manifest_command.command(*options)
        return capsys.readouterr().out

    monkeypatch.setattr(manifest_command.view, "row_lines", lambda row: [[str(row.major)]])
    monkeypatch.setattr(manifest_command.view, "manifest_lines", lambda: [["all"]])
    monkeypatch.setattr(manifest_command.view, "row_json", lambda row: {"major": row.major})
    assert (shown("21"), shown()) == ("21\n", "all\n")
    assert json.loads(shown("21", True)) == {"schema": 1, "major": 21}
    assert json.loads(shown(None, True))["jdks"][:2] == [{"major": 8}, {"major": 9}]
