"""The plugin and the settings that a JVM is given, with the build left out."""

from types import SimpleNamespace

import pytest

from hsdisctl.plugin import supply as module
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.plugin.supply import Supply, supply
from tests.support.paper_jdk import paper_jdk

LINUX, MAC = paper_jdk(), paper_jdk(target="aarch64-macos")


@pytest.fixture(autouse=True)
def built(tmp_path, monkeypatch):
    entry = SimpleNamespace(library=tmp_path / "store/plugin")
    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path))
    monkeypatch.setattr(module, "build", lambda *_: SimpleNamespace(entry=entry))
    return entry


def test_the_users_plugin_serves_unless_a_recipe_is_named(built):
    ours = Supply(built.library, {"LD_LIBRARY_PATH": str(built.library.parent)}, None)
    assert supply(LINUX) == ours
    site = InstallSite.for_user(LINUX.target)
    site.folder.mkdir(parents=True)
    site.plugin.touch()
    assert supply(LINUX) == Supply(site.plugin, {"LD_LIBRARY_PATH": str(site.folder)}, None, False)
    assert supply(LINUX, "capstone") == ours


def test_on_macos_an_agent_carries_the_plugin_past_scripts(built, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Xss1m")
    given = supply(MAC)
    assert given.settings["JAVA_TOOL_OPTIONS"] == f'-Xss1m "-agentpath:{built.library}"'
    assert given.reaches_scripts


def test_a_path_with_an_equals_sign_cannot_be_an_agents(built):
    built.library = built.library.with_name("a=b")
    given = supply(MAC)
    assert (list(given.settings), given.reaches_scripts) == (["DYLD_LIBRARY_PATH"], False)


def test_a_plugin_within_the_jdk_is_named_since_it_wins(monkeypatch):
    monkeypatch.setattr(module, "plugin_within", lambda jdk, folder: jdk.plugin_path)
    assert [supply(each).hidden_by for each in (LINUX, None)] == [LINUX.plugin_path, None]
