"""What an install asks of a build, and which plugin hides the user's."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl.errors import HsdisctlError
from hsdisctl.plugin.install import installer
from hsdisctl.plugin.install.installer import InstallOptions, install, plan_install, plugin_within
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.plugin.recipes.request import BuildRequest
from tests.plugin.install.test_placement import package
from tests.plugin.support import finding_nothing, found, predicted, put
from tests.support.paper_jdk import paper_jdk
from tests.support.progress import Recorder


@pytest.fixture
def jdk(tmp_path):
    (tmp_path / "jdk/lib").mkdir(parents=True)
    return paper_jdk(home=tmp_path / "jdk")


def test_every_option_reaches_the_build(jdk, monkeypatch):
    asked, sources = [], {"llvm": Path("a")}
    monkeypatch.setattr(installer, "plan_build", asked.append)
    monkeypatch.setattr(installer.engine, "find", lambda plan: None)
    plan_install(jdk, InstallOptions("llvm", sources=sources, offline=True, toolchain="zig"))
    expected = BuildRequest(jdk.target, jdk.row, "llvm", jdk, sources, True, named_toolchain="zig")
    assert asked == [expected]


def test_the_remarks_of_a_recipe_are_passed_on(jdk, monkeypatch):
    built = SimpleNamespace(entry=SimpleNamespace(library="plugin"))
    monkeypatch.setattr(installer, "plan_build", lambda _: SimpleNamespace(remarks=["a", "b"]))
    monkeypatch.setattr(installer.engine, "build", lambda *_: built)
    monkeypatch.setattr(installer.package, "from_store", lambda _: package())
    monkeypatch.setattr(installer, "prove", lambda *_: "proved")
    result = install(jdk, InstallOptions(), progress := Recorder())
    assert (progress.notes, result.proof, result.hidden_by) == (["a", "b"], "proved", None)


@pytest.mark.parametrize(
    ("met", "expected"), [("jdk/lib/../bin/p", "jdk/bin/p"), ("jdk/../p", None), (None, None)]
)
def test_only_a_file_in_the_jdk_hides_the_users_plugin(met, expected, jdk, tmp_path, monkeypatch):
    def predict(jdk, settings):
        assert settings == {"LD_LIBRARY_PATH": "/ours"}
        return predicted(jdk, found(tmp_path / met)) if met else finding_nothing(jdk)

    put(jdk.plugin_path)
    monkeypatch.setattr(installer, "predict", predict)
    assert plugin_within(jdk, Path("/ours")) == (expected and tmp_path / expected)


def test_the_plugin_at_the_far_end_of_a_link_farm_hides_the_users(jdk, tmp_path, monkeypatch):
    monkeypatch.setattr(installer, "predict", lambda jdk, **_: predicted(jdk, found(plugin)))
    plugin = put(jdk.plugin_path)
    assert plugin_within(replace(jdk, home=tmp_path / "farm"), Path("/ours")) == plugin


def test_uninstalling_nothing_makes_no_folder(tmp_path):
    assert not installer.uninstall(InstallSite.inside(paper_jdk(home=tmp_path)))
    assert list(tmp_path.iterdir()) == []


def test_a_refused_uninstall_gives_the_whole_command(jdk, monkeypatch):
    def refuse(site):
        raise PermissionError

    (site := InstallSite.inside(jdk)).state.mkdir()
    monkeypatch.setattr(sys, "executable", "/python")
    monkeypatch.setattr(installer.placement, "remove", refuse)
    with pytest.raises(HsdisctlError) as refusal:
        installer.uninstall(site)
    assert refusal.value.next_step.endswith(f"\n  sudo /python -m hsdisctl uninstall {jdk.home}")
