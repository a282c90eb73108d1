"""The plugin and the settings that a JVM is given, with the build left out."""

from types import SimpleNamespace

import pytest

from hsdisctl.jdk.manifest import rows
from hsdisctl.plugin import supply as module
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.plugin.supply import Supply, supply
from hsdisctl.target import host
from tests.plugin.support import binary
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


@pytest.mark.parametrize(("jdk", "recipe"), [(paper_jdk("11"), "llvm"), (None, None)])
def test_the_build_is_for_the_jdk_or_else_for_the_newest_on_this_machine(jdk, recipe, monkeypatch):
    asked = []
    monkeypatch.setattr(module, "plan_build", asked.append)
    given = supply(jdk, recipe)
    for_jdk = jdk and BuildRequest(jdk.target, jdk.row, "llvm", jdk)
    assert asked == [for_jdk or BuildRequest(host(), rows()[-1], "capstone")]
    assert given.is_ours is (recipe is None)


def test_the_agent_may_be_the_only_option(built):
    assert supply(MAC).settings["JAVA_TOOL_OPTIONS"] == f'"-agentpath:{built.library}"'


def test_a_path_with_a_quote_cannot_be_an_agents(built):
    built.library = built.library.with_name('a"b')
    assert not supply(MAC).reaches_scripts


@pytest.mark.parametrize(("need", "is_ours"), [("libc.so.6", True), ("libLLVM.so", False)])
def test_an_agent_that_needs_another_library_is_not_ours(need, is_ours, monkeypatch):
    library = binary(exports=["Agent_OnLoad"], needs=[need])
    monkeypatch.setattr(module, "read_binary", lambda *_: library)
    assert supply(LINUX, "llvm").is_ours is is_ours
