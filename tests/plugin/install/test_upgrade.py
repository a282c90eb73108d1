"""What an earlier release left in a JDK and in the user's folders is read by this one."""

import json
import os
import shutil
from pathlib import Path

import pytest

from hsdisctl.jdk.identify import identify
from hsdisctl.plugin.recipes import store
from hsdisctl.plugin.recipes.digests import sha256
from tests.lab import releases, sources
from tests.lab.cache import run
from tests.support.java import has_assembly, print_hashcode
from tests.support.trees import snapshot

pytestmark = pytest.mark.lab


@pytest.mark.parametrize("commit", releases.RELEASES)
def test_an_earlier_install_and_store_are_read(commit, hsdisctl, jdk_copy, tmp_path, monkeypatch):
    def earlier(*arguments):
        return json.loads(run(releases.command_of(commit), *arguments, "--json", env=os.environ))

    def today(*arguments):
        return json.loads(hsdisctl(*arguments, "--json", env={"HSDISCTL_HOME": home}).stdout)

    home = sources.home_with_tools(tmp_path / "home")
    monkeypatch.setenv("HSDISCTL_HOME", str(home))
    jdk = identify(jdk_copy)
    for path in jdk.search_order()[1:3]:
        path.write_text(f"the user's own, in {path.parent.name}")
    before = snapshot(jdk.home)
    earlier("install", "--user", jdk.home)
    earlier("install", jdk.home)
    stored = earlier("build", "--jdk", jdk.home)

    entry = store.read(Path(stored["path"]).parent)
    assert (entry.recipe, entry.target, entry.inputs) == ("capstone", jdk.target, stored["inputs"])
    assert entry.files[jdk.plugin_path.name] == stored["sha256"] == sha256(jdk.plugin_path)

    assert today("doctor", jdk.home)["findings"] == []
    assert not today("install", jdk.home, "--from", entry.library)["results"][0]["changed"]
    untouched = shutil.copytree(jdk.home, tmp_path / "copy", symlinks=True)

    today("install", jdk.home)
    assert has_assembly(print_hashcode(jdk.home))
    today("uninstall", jdk.home)
    assert snapshot(jdk.home) == before

    today("uninstall", untouched)
    for path in jdk.search_order()[1:3]:
        assert (untouched / path.relative_to(jdk.home)).read_text() == path.read_text()
    assert not list(untouched.rglob(".hsdisctl"))

    assert today("uninstall", "--user", jdk.home)["results"][0]["changed"]
    assert not list(home.glob("plugins/*/*"))

    for shared in ("downloads", "tools", "locks"):
        (home / shared).unlink()
    today("cache", "--clean")
    assert not list(home.glob("store/*"))
