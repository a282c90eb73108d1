"""Which JDKs `install` and `uninstall` work on, and what they ask for. No file is placed."""

import json
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import ANY

import pytest

from hsdisctl.cli import batch
from hsdisctl.cli.commands import install, uninstall
from hsdisctl.errors import InputError
from hsdisctl.plugin.install.installer import InstallOptions
from hsdisctl.target import Target
from tests.cli.support import spy
from tests.support.paper_jdk import paper_jdk


@pytest.fixture
def jdks(tmp_path, monkeypatch):
    found = {
        "zero": paper_jdk(home=tmp_path / "zero", vm="Zero"),
        "a": paper_jdk(home=tmp_path / "a"),
        "b": paper_jdk(home=tmp_path / "b", target="s390x-linux"),
    }
    monkeypatch.setattr(batch, "choose_jdk", lambda typed, _: found[typed or "a"])
    monkeypatch.setattr(batch, "discover", lambda: [SimpleNamespace(jdk=x) for x in found.values()])
    return found


@pytest.fixture
def wanted(jdks, monkeypatch):
    asked = []

    def act(verb):
        return lambda jdk, options, *_: asked.append(options) or f"{verb} {jdk.home.name}"

    monkeypatch.setattr(install, "install", act("did"))
    monkeypatch.setattr(install, "plan_install", act("plan"))
    monkeypatch.setattr(install.view, "installed_lines", lambda x, dry_run: [[x + "?" * dry_run]])
    monkeypatch.setattr(install.view, "installed_json", lambda result: {"result": result})
    monkeypatch.setattr(install.view, "next_step_lines", lambda result: [[f"after {result}"]])
    return asked


@pytest.mark.parametrize(
    ("options", "lines"),
    [
        ({}, ["did a", "after did a"]),
        ({"jdks": ["b"], "jdk_options": ["a"]}, ["did b", "did a", "after did b"]),
        ({"jdks": ["zero"], "dry_run": True}, ["plan zero?"]),
        ({"every": True, "dry_run": True}, ["plan a?", "plan b?"]),
    ],
)
def test_each_jdk_is_shown_and_a_next_step_follows_a_real_install(options, lines, wanted, capsys):
    install.command(**options)
    assert capsys.readouterr().out.splitlines() == lines


def test_all_skips_a_jdk_that_cannot_use_the_plugin_with_a_note(jdks, wanted, capsys):
    install.command(every=True, as_json=True)
    out, err = capsys.readouterr()
    results = [{"jdk": str(jdks[x].home), "result": f"did {x}"} for x in "ab"]
    assert json.loads(out) == {"schema": 1, "results": results}
    assert err == f"note: Skipping {jdks['zero']}, which cannot use the plugin.\n"
    del jdks["a"], jdks["b"]
    with pytest.raises(InputError, match="No HotSpot JDK"):
        install.command(every=True)


def test_each_option_reaches_the_installer(wanted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", "/me")
    install.command(recipe="llvm", source=["a=~/b"], toolchain="zig", offline=True)
    install.command(file=Path("~/a.so"), user=True)
    install.command(file=Path("a.so"))
    assert wanted == [
        InstallOptions("llvm", None, False, {"a": Path("/me/b")}, True, "zig"),
        InstallOptions(file=Path("/me/a.so"), for_user=True),
        InstallOptions(file=tmp_path / "a.so"),
    ]


@pytest.mark.parametrize("option", [{"recipe": "llvm"}, {"source": ["a=b"]}, {"toolchain": "zig"}])
def test_a_ready_library_takes_no_option_of_a_build(option, wanted):
    with pytest.raises(InputError, match="--from builds nothing"):
        install.command(file=Path("a.so"), **option)


@pytest.fixture
def removed(jdks, tmp_path, monkeypatch):
    """Only the JDK `b` has a plugin of ours, and the user has one for arm-linux."""
    (jdks["b"].home / "lib/.hsdisctl").mkdir(parents=True)
    (tmp_path / "arm-linux").mkdir()
    sites = SimpleNamespace(
        inside=lambda jdk: SimpleNamespace(plugin=jdk.home.name),
        for_user=lambda target: SimpleNamespace(plugin=target, state=tmp_path / str(target)),
    )
    monkeypatch.setattr(uninstall, "InstallSite", sites)
    monkeypatch.setattr(uninstall.view, "uninstalled_json", lambda changes: {"changes": changes})
    return spy(monkeypatch, uninstall, "uninstall", "some")


@pytest.mark.parametrize(
    ("options", "places"),
    [
        ({}, ["a"]),
        ({"jdks": ["b"], "jdk_options": ["a"]}, ["b", "a"]),
        ({"every": True}, ["b"]),
        ({"user": True}, ["arm-linux"]),
        ({"user": True, "every": True, "jdks": ["b"]}, ["s390x-linux"]),
    ],
)
def test_uninstall_takes_what_is_named_or_else_what_is_there(options, places, removed, capsys):
    uninstall.command(as_json=True, **options)
    results = json.loads(capsys.readouterr().out)["results"]
    assert results == [{"path": each, "changes": "some"} for each in places]
    assert removed == [(ANY, {"dry_run": False})] * len(places)


def test_a_dry_run_of_uninstall_is_shown_as_one(removed, monkeypatch, capsys):
    shown = spy(monkeypatch, uninstall.view, "uninstalled_lines", [["text"]])
    uninstall.command(user=True, dry_run=True)
    ((site, keywords),) = removed
    assert (site.plugin, keywords) == (Target("arm", "linux"), {"dry_run": True})
    assert shown == [("Your plugin for arm-linux", site, "some", {"dry_run": True})]
    assert capsys.readouterr().out == "text\n"


def test_when_there_is_nothing_to_remove(jdks, removed, capsys):
    del jdks["b"]
    uninstall.command(every=True)
    assert capsys.readouterr().out == "Nothing of hsdisctl's to remove.\n"
    uninstall.command(every=True, as_json=True)
    assert json.loads(capsys.readouterr().out) == {"schema": 1, "results": []}
