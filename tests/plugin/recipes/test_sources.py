"""--source, and unpacking."""

import shutil
import tarfile
import zipfile
from contextlib import nullcontext
from pathlib import Path

import pytest

from hsdisctl.errors import InputError
from hsdisctl.plugin.recipes import unpack as module
from hsdisctl.plugin.recipes.sources import Archive, BuildInput, Pin, pins
from hsdisctl.plugin.recipes.unpack import missing_parts, unpack
from hsdisctl.target import host, parse_target
from tests.plugin.support import put

CAPSTONE = {
    "top/cs.c": "core",
    "top/include/capstone/capstone.h": "#define CS_API_MAJOR 6",
    "top/arch/X86/a.c": "x86",
    "top/arch/ARM/b.c": "arm",
    "top/docs/big": "unused",
}


def source(path, *parts):
    return BuildInput("capstone", pins()["capstone-6"], host(), parts or ("arch/X86",), path, (6,))


def unpacked(given, folder):
    unpack([(given, folder)], lambda done, total: None)
    files = (path for path in folder.rglob("*") if path.is_file() or path.is_symlink())
    return sorted(str(path.relative_to(folder)) for path in files if ".unpacked" not in path.parts)


@pytest.fixture(params=["tar", "zip", "checkout"])
def given(request, make_tar, tmp_path):
    archive = make_tar(CAPSTONE)
    if request.param == "tar":
        return archive
    shutil.unpack_archive(archive, tmp_path / "a checkout é")
    if request.param == "checkout":
        return tmp_path / "a checkout é/top"
    return tmp_path / shutil.make_archive(tmp_path / "source", "zip", tmp_path / "a checkout é")


def test_only_what_is_needed_is_unpacked(given, tmp_path):
    assert unpacked(source(given), tmp_path / "out") == [
        "arch/X86/a.c",
        "cs.c",
        "include/capstone/capstone.h",
    ]


def test_a_folder_grows_by_parts_that_may_overlap(given, tmp_path):
    folder = tmp_path / "out"
    unpacked(source(given), folder)
    assert missing_parts(source(given, "arch"), folder)
    assert "arch/ARM/b.c" in unpacked(source(given, "arch"), folder)
    assert not missing_parts(source(given, "arch/ARM"), folder)


def link(name, target, kind):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = kind, str(target)
    return info


def test_nothing_is_written_outside_the_folder(make_tar, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    members = CAPSTONE | {
        "top/arch/X86/../../../outside/dots": "x",
        "top/arch/X86/..\\..\\backslashes": "x",
        f"{outside}/absolute": "x",
        link("top/arch/X86/soft", outside, tarfile.SYMTYPE): "",
        "top/arch/X86/soft/through": "x",
        link("top/arch/X86/hard", "top/docs/big", tarfile.LNKTYPE): "",
    }
    names = unpacked(source(make_tar(members)), tmp_path / "out")
    assert [name for name in names if "X86" in name] == ["arch/X86/a.c", "arch/X86/soft/through"]
    assert not list(outside.iterdir())


def test_a_zip_cannot_write_outside_either(tmp_path):
    with zipfile.ZipFile(tmp_path / "source.zip", "w") as archive:
        for name, text in (CAPSTONE | {"top/arch/X86/../../../escaped": "x"}).items():
            archive.writestr(name, text)
    assert len(unpacked(source(tmp_path / "source.zip"), tmp_path / "out")) == 3
    assert not list(tmp_path.rglob("escaped"))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"top/include/capstone/capstone.h": "#define CS_API_MAJOR 5"}, "is version 5, not 6"),
        ({"top/include/capstone/capstone.h": ""}, "unknown version"),
        ({"top/cs.c": None}, "has no cs.c"),
    ],
)
def test_the_wrong_source_is_refused_and_not_kept(change, complaint, make_tar, tmp_path):
    members = {name: text for name, text in (CAPSTONE | change).items() if text is not None}
    with pytest.raises(InputError, match=complaint):
        unpacked(source(make_tar(members)), tmp_path / "cache/out")
    assert not list((tmp_path / "cache").iterdir())


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: b"<html>"])
def test_a_broken_archive_is_named(damage, make_tar, tmp_path):
    archive = make_tar(CAPSTONE)
    archive.write_bytes(damage(archive.read_bytes()))
    with pytest.raises(InputError, match="not a whole tar or zip"):
        unpacked(source(archive), tmp_path / "out")


@pytest.mark.parametrize("given", ["checkout"], indirect=True)
def test_a_checkouts_identity_follows_the_files_that_are_read(given):
    before = source(given).identity
    (given / "docs/big").write_text("edited")
    assert source(given).identity == before
    (given / "arch/X86/a.c").write_text("edited")
    assert source(given).identity != before


def test_a_source_goes_into_the_store_key(shipped, make_tar):
    one, other = make_tar(CAPSTONE), make_tar(CAPSTONE | {"top/cs.c": "x"}, "other.tar.gz")
    plans = [shipped.plan("capstone", capstone=path) for path in (one, other)]
    assert len({plan.name for plan in (*plans, shipped.plan("capstone"))}) == 3
    assert plans[0].identities["capstone"] != plans[1].identities["capstone"]


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("jdk=.", "one of: zig, capstone"),
        ("capstone=nowhere", "does not exist"),
        ("x", "NAME=PATH"),
    ],
)
def test_a_mistyped_source_is_a_usage_error(setting, complaint, hsdisctl):
    assert complaint in hsdisctl("build", "--source", setting, "--offline", status=2).stderr


def test_a_checkout_may_have_the_source_in_its_subfolder(tmp_path):
    for name, text in CAPSTONE.items():
        put(tmp_path / "in" / name.replace("top", "src"), text)
    (tmp_path / "in/src/arch/X86/a.c").chmod(0o744)
    assert len(unpacked(source(tmp_path / "in"), tmp_path / "out")) == 3
    assert [each.name for each in tmp_path.glob("out/**/*.c") if each.stat().st_mode & 0o100] == [
        "a.c"
    ]


@pytest.mark.parametrize("top", ["./top", "top/src"])
def test_an_archive_may_start_with_a_dot_or_have_the_subfolder(top, make_tar, tmp_path):
    members = {name.replace("top", top, 1): text for name, text in CAPSTONE.items()}
    members |= {f"{top}/arch/X86_64/a.c": "", f"{top}/arch/X86/c:d": ""}
    assert len(unpacked(source(make_tar(members)), tmp_path / "out")) == 3


def test_a_checkouts_identity_follows_its_names_and_not_its_place(tmp_path):
    for name, text in CAPSTONE.items():
        put(tmp_path / name, text)
    before = source(tmp_path / "top").identity
    moved = (tmp_path / "top").rename(tmp_path / "moved")
    assert source(moved).identity == before
    (moved / "arch/X86/a.c").rename(moved / "arch/X86/b.c")
    assert source(moved).identity != before


def test_a_checkout_of_something_else_has_no_identity(tmp_path):
    with pytest.raises(InputError, match="is not its source"):
        _ = source(tmp_path).identity


def test_each_wanted_part_is_listed_once():
    assert source(None, "cs.c", "arch").wanted == ("cs.c", "arch", "include/capstone/capstone.h")


def test_the_first_archive_that_suits_the_host_is_taken():
    def archive_for(*hosts):
        pin = Pin("1", "marker", tuple(Archive(each, "0" * 64, each) for each in hosts))
        return BuildInput("tool", pin, parse_target("arm-linux"), (), None, (1,)).archive.file

    assert archive_for("*-macos", "*-linux", "*") == "*-linux"
    with pytest.raises(InputError, match="tool 1 is not published for arm-linux"):
        archive_for("*-macos")


def test_the_wrong_jdk_source_is_told_the_versions_that_would_do(tmp_path):
    jdk = BuildInput("jdk", pins()["jdk-21"], host(), (), tmp_path, (20, 21), follows_jdk=True)
    assert jdk.checked_major(b"DEFAULT_VERSION_FEATURE=20") == 20
    with pytest.raises(InputError) as refusal:
        jdk.checked_major(b"DEFAULT_VERSION_FEATURE=17")
    assert (refusal.value.message, refusal.value.next_step) == (
        f"jdk from {tmp_path} is version 17, not 20 or 21.",
        "Give the source of jdk 20 or 21, or choose the version with --jdk.",
    )


def test_what_another_build_has_unpacked_meanwhile_is_not_read_again(make_tar, tmp_path):
    archive = make_tar(CAPSTONE)
    first = unpacked(source(archive), tmp_path / "out")
    archive.write_bytes(b"")
    assert unpacked(source(archive), tmp_path / "out") == first


def test_a_source_without_its_version_file_is_of_no_known_version(tmp_path):
    put(tmp_path / "cs.c")
    with pytest.raises(InputError, match="unknown version: it has no include/"):
        source(tmp_path).check(tmp_path)


@pytest.mark.parametrize("given", ["zip"], indirect=True)
def test_a_zip_is_known_whatever_the_case_of_its_suffix(given, tmp_path):
    assert len(unpacked(source(given.rename(tmp_path / "A.ZIP")), tmp_path / "out")) == 3


def test_unpacking_ends_once_it_is_told_to_stop(make_tar, tmp_path, monkeypatch):
    def stop_and_run(work, report, workers, stop):
        stop()
        with pytest.raises(module._StoppedError):
            work[0]()

    monkeypatch.setattr(module, "in_parallel", stop_and_run)
    assert unpacked(source(make_tar(CAPSTONE)), tmp_path / "out") == []


@pytest.mark.parametrize("was_beaten", [True, False])
def test_a_failed_move_is_fine_only_if_another_build_was_first(
    was_beaten, make_tar, tmp_path, monkeypatch
):
    def rename(path, place):
        if was_beaten:
            (shutil.copytree if path.is_dir() else shutil.copy)(path, place)
        raise OSError("not moved")

    monkeypatch.setattr(Path, "rename", rename)
    with nullcontext() if was_beaten else pytest.raises(OSError, match="not moved"):
        assert len(unpacked(source(make_tar(CAPSTONE)), tmp_path / "out")) == 3
