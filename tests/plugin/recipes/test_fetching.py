"""Which inputs are fetched, and what is said of one that is there but wrong."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from hsdisctl.errors import HsdisctlError
from hsdisctl.plugin.recipes import download, fetch, index
from hsdisctl.plugin.recipes.sources import Archive, BuildInput, Pin
from hsdisctl.target import host
from tests.support.progress import Recorder


@pytest.mark.parametrize(
    ("state", "said"), [("absent", "has not been downloaded"), ("damaged", "does not match")]
)
def test_only_what_is_neither_given_nor_intact_is_fetched(state, said, tmp_path, monkeypatch):
    def source(name, given=None):
        path = tmp_path / name
        archive = SimpleNamespace(path=path, file=name, is_intact=lambda: name == "intact")
        return SimpleNamespace(name=name, given=given, archive=archive)

    (tmp_path / "damaged").touch()
    there, wanted, notes, got = [source("intact"), source("own", tmp_path)], source(state), [], []
    progress = SimpleNamespace(note=notes.append, step=nullcontext)
    monkeypatch.setattr(fetch, "_get", lambda sources, progress: got.append(sources))
    assert fetch.fetch(there, progress) == got == []
    assert [fetch.fetch([*there, wanted], progress)] == got == [[wanted]]
    assert len(notes) == (state == "damaged")
    with pytest.raises(HsdisctlError, match=said):
        fetch.fetch([wanted], progress, offline=True)


def test_packages_share_one_step_and_each_other_archive_has_its_own(monkeypatch):
    def source(name, package=None):
        return BuildInput(name, Pin("1", "", (Archive(name, ""),), package), host(), (), None, (1,))

    packages, archives, progress = [], [], Recorder()
    monkeypatch.setattr(index, "get", lambda source: packages.append(source.name))
    monkeypatch.setattr(download, "download", lambda archive, _: archives.append(archive.file))
    fetch.fetch([source("a"), source("b", "b"), source("c"), source("d", "d")], progress)
    assert (sorted(packages), archives) == (["b", "d"], ["a", "c"])
    assert progress.steps == ["Download b 1, d 1", "Download a 1", "Download c 1"]
