"""Placing and removing files, with text in place of libraries."""

import pytest

from hsdisctl import files
from hsdisctl.errors import HsdisctlError
from hsdisctl.plugin.install import placement, receipt
from hsdisctl.plugin.install.package import Package
from hsdisctl.plugin.install.placement import Changes
from hsdisctl.plugin.install.site import InstallSite
from tests.support.paper_jdk import paper_jdk


@pytest.fixture
def site(tmp_path):
    (tmp_path / "lib/server").mkdir(parents=True)
    return InstallSite.inside(paper_jdk(home=tmp_path))


def package(plugin=b"ours", notice=None, origin="capstone", **dependencies):
    return Package(origin, plugin, notice, dependencies, frozenset(), {"zig": "abc"})


def place(site, package):
    with placement.placing(site, package) as changes:
        return changes


def contents(site):
    return {path: path.is_file() and path.read_bytes() for path in site.boundary.rglob("*")}


def test_what_is_in_the_way_is_put_back_by_uninstall(site):
    hiding = site.folder / "server" / site.plugin.name
    hiding.write_text("first")
    site.plugin.write_text("second")
    before = contents(site)

    assert place(site, package()) == Changes(placed=(site.plugin,), displaced=(hiding, site.plugin))
    assert (hiding.exists(), site.plugin.read_text()) == (False, "ours")
    assert (receipt.read(site).origin, receipt.read(site).inputs) == ("capstone", {"zig": "abc"})
    assert placement.remove(site) == Changes(removed=(site.plugin,), restored=(site.plugin, hiding))
    assert contents(site) == before


def test_the_same_files_again_change_nothing(site):
    place(site, package())
    before = contents(site)
    assert place(site, package(origin="elsewhere")) == Changes()
    assert contents(site) == before


def test_an_upgrade_removes_what_is_no_longer_needed(site):
    notice, stone = site.folder / "hsdis-amd64.so.NOTICE.txt", site.folder / "stone"
    first = place(site, package(notice=b"terms", stone=b"stone"))
    assert first.placed == (stone, notice, site.plugin)
    assert [path.stat().st_mode & 0o777 for path in first.placed] == [0o755, 0o644, 0o755]
    assert placement.plan_placement(site, None) == Changes(placed=(site.plugin,))
    assert place(site, package(b"new", b"terms")) == Changes((site.plugin,), removed=(stone,))
    assert not stone.exists()


def test_a_failed_upgrade_leaves_all_as_it_was(site):
    place(site, package(stone=b"stone"))
    (site.folder / "rock").write_text("the user's")
    before = contents(site)
    with pytest.raises(KeyError), placement.placing(site, package(b"new", rock=b"rock")):
        raise KeyError
    assert contents(site) == before


def test_a_file_that_someone_replaced_is_left_and_the_old_one_is_set_beside_it(site):
    site.plugin.write_text("original")
    place(site, package())
    site.plugin.write_text("theirs")
    taken, beside = (site.folder / f"hsdis-amd64.so.displaced-{n}" for n in (1, 2))
    taken.touch()
    assert placement.remove(site) == Changes(set_beside=(beside,), left=(site.plugin,))
    assert (site.plugin.read_text(), beside.read_text()) == ("theirs", "original")


def test_the_newest_of_two_displaced_files_gets_its_place_back(site):
    for text in ("older", "newer"):
        site.plugin.write_text(text)
        place(site, package())
    (beside,) = placement.remove(site).set_beside
    assert beside.name == "hsdis-amd64.so.displaced-1"
    assert (site.plugin.read_text(), beside.read_text()) == ("newer", "older")


def test_what_a_killed_run_was_writing_is_cleared_away(site):
    partial = site.folder / f".abc{files.PARTIAL}"
    partial.touch()
    place(site, package())
    assert not partial.exists()


@pytest.mark.parametrize(("plugin", "is_ours"), [(b"hsdis from hsdisctl", True), (b"other", False)])
def test_with_a_damaged_receipt_only_our_own_plugin_is_recognised(plugin, is_ours, site):
    place(site, package(plugin, b"terms"))
    receipt.receipt_path(site).write_text("{")
    assert len(receipt.our_files(site)) == (2 if is_ours else 0)
    receipt.receipt_path(site).unlink()
    assert receipt.our_files(site) == {}


def test_a_newer_receipt_is_refused(site):
    receipt.write(site, receipt.Receipt(2, "", (), {}))
    with pytest.raises(HsdisctlError, match="newer hsdisctl"):
        placement.remove(site)


def test_each_of_three_displaced_files_gets_a_name_of_its_own(site):
    for text in ("first", "second", "third"):
        site.plugin.write_text(text)
        place(site, package())
    assert [each.read_text() for each in placement.remove(site).set_beside] == ["second", "first"]


def test_a_link_to_a_copy_of_our_plugin_is_someone_elses(site):
    place(site, package())
    site.plugin.symlink_to(site.plugin.rename(site.folder / "copy"))
    assert placement.remove(site) == Changes(left=(site.plugin,))


def test_a_name_in_the_receipt_that_leads_outside_is_passed_over(site):
    outside = receipt.Placed("../../outside", "abc")
    receipt.write(site, receipt.Receipt(receipt.FORMAT, "capstone", (outside,), {}))
    assert placement.remove(site) == Changes()


def test_a_displaced_files_folder_is_made_again(site):
    hiding = site.folder / "server" / site.plugin.name
    hiding.write_text("first")
    place(site, package())
    hiding.parent.rmdir()
    placement.remove(site)
    assert hiding.read_text() == "first"


def test_removing_from_a_site_without_a_receipt_changes_nothing(site):
    site.plugin.write_text("theirs")
    before = contents(site)
    assert (placement.remove(site), contents(site)) == (Changes(), before)
