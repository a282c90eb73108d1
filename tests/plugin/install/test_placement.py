"""Placing and removing files, with text in place of libraries."""

from pathlib import Path

import pytest
from msgspec.structs import replace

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


def test_keeping_or_leaving_a_file_is_no_change(site):
    kinds = Changes.__struct_fields__
    assert [kind for kind in kinds if not Changes(**{kind: (site.plugin,)})] == ["kept", "left"]


def test_until_the_proof_the_receipt_names_the_old_files_and_the_new(site):
    def recorded():
        return receipt.read(site).origin, [each.path for each in receipt.read(site).placed]

    place(site, package(stone=b"stone"))
    with placement.placing(site, package(b"new", origin="llvm")):
        assert recorded() == ("unproved", ["stone", site.plugin.name, site.plugin.name])
    assert recorded() == ("llvm", [site.plugin.name])


@pytest.mark.parametrize("state", ["unproved", "damaged"])
def test_the_same_files_again_mend_a_receipt(state, site):
    place(site, package(b"hsdis from hsdisctl", origin="unproved"))
    if state == "damaged":
        receipt.receipt_path(site).write_bytes(b'{"format": 1, "origin": "\xff"}')
    partial = site.state / f".abc{files.PARTIAL}"
    partial.touch()
    assert place(site, package(b"hsdis from hsdisctl")) == Changes()
    assert (receipt.read(site).origin, partial.exists()) == ("capstone", False)


def test_a_failed_first_install_leaves_no_state(site):
    site.plugin.write_text("theirs")
    before = contents(site)
    with pytest.raises(KeyError), placement.placing(site, package()):
        raise KeyError
    assert contents(site) == before


def test_a_failed_upgrade_restores_each_files_mode(site):
    place(site, package())
    site.plugin.chmod(0o750)
    with pytest.raises(KeyError), placement.placing(site, package(b"new")):
        raise KeyError
    assert site.plugin.stat().st_mode & 0o777 == 0o750


def test_uninstall_clears_partial_files_from_every_folder(tmp_path):
    site = InstallSite(tmp_path / "lib/plugin", tmp_path / "bin", tmp_path)
    for folder in (site.folder, site.dependency_folder, site.state):
        folder.mkdir()
        (folder / f".abc{files.PARTIAL}").touch()
    placement.remove(site)
    assert set(contents(site)) == {site.folder, site.dependency_folder}


def test_a_broken_link_is_displaced_and_put_back(site):
    site.plugin.symlink_to("gone")
    assert place(site, package()).displaced == (site.plugin,)
    placement.remove(site)
    assert site.plugin.readlink().name == "gone"


def test_a_placed_file_that_has_gone_is_not_said_to_be_left(site):
    place(site, package())
    site.plugin.unlink()
    assert placement.remove(site) == Changes()


def test_displaced_files_are_ordered_by_number_and_never_lead_outside(site):
    kept = site.state / "displaced"
    kept.mkdir(parents=True)
    for name in ("9-server%2Fa-b", "10-..%2F..%2Fc", "notes-d"):
        (kept / name).touch()
    assert [origin for _, origin in receipt.displaced(site)] == [
        site.folder / "c",
        site.folder / "server/a-b",
    ]
    assert receipt.backup_path(site, site.folder / "server/e") == kept / "11-server%2Fe"


def test_a_damaged_receipt_names_no_file_that_is_absent(site):
    place(site, package(b"hsdis from hsdisctl"))
    receipt.receipt_path(site).write_text("{")
    assert list(receipt.our_files(site)) == [site.plugin]
    site.plugin.unlink()
    assert receipt.our_files(site) == {}


def test_the_places_before_the_plugins_own_are_the_earlier_ones(site):
    assert list(map(site.name_of, site.earlier)) == [
        "server/libhsdis-amd64.so",
        "server/hsdis-amd64.so",
    ]


def test_a_file_that_an_unproved_receipt_names_twice_is_left_once(site):
    twice = tuple(receipt.Placed(site.plugin.name, sha) for sha in ("old", "new"))
    receipt.write(site, receipt.Receipt(receipt.FORMAT, "unproved", twice, {}))
    site.plugin.write_text("theirs")
    assert placement.plan_removal(site).left == (site.plugin,)


def test_undoing_does_not_write_a_file_that_is_as_it_was(site, monkeypatch):
    def write(path, *arguments):
        if path == site.plugin:
            attempts.append(arguments[0])
            raise OSError("full")
        usual(path, *arguments)

    place(site, package())
    usual, attempts, before = files.write, [], contents(site)
    monkeypatch.setattr(files, "write", write)
    with pytest.raises(OSError, match="full"):
        place(site, package(b"new"))
    assert (attempts, contents(site)) == ([b"new"], before)


def test_a_file_that_cannot_be_moved_aside_is_the_error_and_stays(site, monkeypatch):
    def refuse(*_):
        raise PermissionError

    site.plugin.write_text("theirs")
    before = contents(site)
    monkeypatch.setattr(Path, "rename", refuse)
    with pytest.raises(PermissionError):
        place(site, package())
    assert contents(site) == before


def test_the_places_of_a_vm_that_lies_outside_the_jdk_are_never_touched(site):
    jdk = paper_jdk(home=site.boundary)
    jdk = replace(jdk, jvm_libraries=(jdk.jvm_library, paper_jdk().jvm_library))
    assert InstallSite.inside(jdk) == site


def test_a_users_folder_behind_a_link_still_holds_its_files(tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to("real")
    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path / "link"))
    site = InstallSite.for_user(paper_jdk().target)
    assert site.path_of("a") == tmp_path / "real/plugins/x86_64-linux/a"
