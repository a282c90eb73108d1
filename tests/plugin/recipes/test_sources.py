"""--source, and unpacking."""

import shutil
import tarfile
import zipfile

import pytest

from hsdisctl.errors import InputError
from hsdisctl.plugin.recipes.sources import BuildInput, pins
from hsdisctl.plugin.recipes.unpack import missing_parts, unpack
from hsdisctl.target import host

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
