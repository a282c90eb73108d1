"""Each JDK's state in one word, from made-up predictions."""

import pytest

from hsdisctl.plugin.doctor import survey as module
from hsdisctl.plugin.doctor.survey import survey
from hsdisctl.plugin.install.site import InstallSite
from tests.plugin.install.test_placement import package, place
from tests.plugin.support import binary, ending_at_the_plugin, finding_nothing, found, put
from tests.support.paper_jdk import paper_jdk


def test_bare_jdks_share_an_answer_if_target_and_entry_points_are_the_same(monkeypatch):
    asked = []
    monkeypatch.setattr(module, "predict", lambda jdk: asked.append(jdk) or finding_nothing(jdk))
    kinds = [paper_jdk("21"), paper_jdk("11"), paper_jdk("21", "aarch64-linux")]
    assert list(survey([*kinds, paper_jdk("25")])) == ["not-installed"] * 4
    assert asked == kinds


def test_a_jdk_that_cannot_be_read_is_broken(monkeypatch):
    def refuse(jdk):
        raise PermissionError

    monkeypatch.setattr(module, "predict", refuse)
    assert list(survey([paper_jdk(), paper_jdk("1.7.0")])) == ["broken", "unsupported"]


@pytest.mark.parametrize(
    ("text", "state"), [("hsdis from hsdisctl", "installed"), ("hsdis", "other-plugin")]
)
@pytest.mark.parametrize("place", ["beside the launcher", "behind a link"])
def test_a_plugin_of_the_jdk_is_known_by_its_help_text(place, text, state, tmp_path, monkeypatch):
    jdk = paper_jdk(home=tmp_path / "jdk")
    if place == "behind a link":
        (path := jdk.plugin_path).parent.mkdir(parents=True)
        path.symlink_to(put(tmp_path / "outside", text))
    else:
        path = put(jdk.java.with_name(jdk.target.plugin_name), text)
    monkeypatch.setattr(module, "predict", lambda jdk: ending_at_the_plugin(jdk, found(path)))
    assert list(survey([jdk])) == [state]


@pytest.mark.parametrize(("need", "state"), [("libc.so.6", "installed"), ("libz.so", "broken")])
def test_an_install_is_replayed_only_if_it_needs_a_library(need, state, tmp_path, monkeypatch):
    jdk = paper_jdk(home=tmp_path)
    jdk.plugin_path.parent.mkdir()
    place(InstallSite.inside(jdk), package())
    monkeypatch.setattr(module, "read_binary", lambda path: binary(needs=[need]))
    monkeypatch.setattr(module, "predict", finding_nothing)
    assert list(survey([jdk])) == [state]


def test_an_install_is_not_vouched_for_while_one_earlier_file_hides_it(tmp_path, monkeypatch):
    jdk = paper_jdk(home=tmp_path)
    jdk.plugin_path.parent.mkdir()
    place(InstallSite.inside(jdk), package())
    hiding = put(jdk.search_order()[1])
    monkeypatch.setattr(module, "predict", lambda jdk: ending_at_the_plugin(jdk, found(hiding)))
    assert list(survey([jdk])) == ["other-plugin"]
