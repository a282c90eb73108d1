"""What travels with a plugin, and what yields to the machine's own. Files say what they are."""

import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from hsdisctl.errors import InputError
from hsdisctl.native.binary import NotABinaryError
from hsdisctl.native.loader.results import SearchPath
from hsdisctl.plugin.install import package as module
from hsdisctl.plugin.install.package import Package, from_file, from_store, without_conflicts
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.plugin.recipes import inspection
from tests.plugin.install.test_placement import package, place
from tests.plugin.support import binary, finding_nothing, put
from tests.support.paper_jdk import paper_jdk

NAME = "hsdis-amd64.so"
KINDS = {
    "plugin": {"needs": ["whole", "part"]},
    "full": {},
    "stand-in": {"exports": ["hsdisctl_stand_in"]},
    "foreign": {"cpu": "aarch64"},
}


def read_kind(path, cpu=None):
    if not path.exists() or path.read_text() not in KINDS:
        raise NotABinaryError(path, "is text")
    return binary(path, **KINDS[path.read_text()])


@pytest.fixture(autouse=True)
def jdk(tmp_path, monkeypatch):
    """Its library path has the working directory, its own folder, `first` and `second`."""
    jdk = paper_jdk(home=tmp_path / "jdk")
    jdk.dependency_folder.mkdir(parents=True)
    paths = [None, tmp_path, jdk.dependency_folder, tmp_path / "first", tmp_path / "second"]
    folders = [SearchPath(str(each), each, "rule") for each in paths]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(module, "predict", lambda jdk: finding_nothing(jdk, folders=folders))
    for reader in (module, inspection):
        monkeypatch.setattr(reader, "read_binary", read_kind)
    return jdk


def whole_package(origin, inputs):
    libraries = {"whole": b"full", "part": b"stand-in"}
    return Package(origin, b"plugin", b"terms", libraries, frozenset(["part"]), inputs)


@pytest.fixture
def folder(tmp_path):
    contents = {NAME: "plugin", f"{NAME}.NOTICE.txt": "terms", "whole": "full", "part": "stand-in"}
    for name, text in contents.items():
        put(tmp_path / "dist" / name, text)
    return tmp_path / "dist"


def test_a_store_entry_brings_its_notice_libraries_and_inputs(folder):
    names, inputs = [each.name for each in folder.iterdir()], {"zig": "abc"}
    entry = SimpleNamespace(
        folder=folder, files=names, library=folder / NAME, recipe="llvm", inputs=inputs
    )
    assert from_store(entry) == whole_package("llvm", inputs)


def test_a_folder_brings_what_lies_beside_its_plugin(folder, jdk):
    assert from_file(folder, jdk) == whole_package(str(folder / NAME), {})


def zipped(path, text):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(NAME, text)
    return path


def test_an_archive_is_the_origin_whatever_the_case_of_its_suffix(jdk, tmp_path):
    archive = zipped(tmp_path / "A.ZIP", "full")
    assert from_file(archive, jdk) == Package(str(archive), b"full", None, {}, frozenset())


@pytest.mark.parametrize("exists", [True, False])
def test_an_archive_without_a_library_is_named_as_the_user_knows_it(exists, jdk, tmp_path):
    archive = zipped(tmp_path / "a.zip", "words") if exists else tmp_path / "a.zip"
    with pytest.raises(NotABinaryError, match=r"a\.zip is text"):
        from_file(archive, jdk)


def test_an_archive_may_unpack_to_the_limit_and_no_more(jdk, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_LARGEST_UNZIPPED", 4)
    assert from_file(zipped(tmp_path / "a.zip", "full"), jdk).plugin == b"full"
    with pytest.raises(InputError, match="unpacks to more than"):
        from_file(zipped(tmp_path / "a.zip", "fuller"), jdk)


def settled(jdk, is_stand_in):
    """What is placed and what is kept, of a package with the one library `Lib`."""
    wanted = Package("", b"", None, {"Lib": b"new"}, frozenset(["Lib"] * is_stand_in))
    result = without_conflicts(wanted, InstallSite.inside(jdk), jdk)
    return result.dependencies, [each.relative_to(Path.cwd()).as_posix() for each in result.kept]


@pytest.mark.parametrize(
    ("present", "is_stand_in", "kept"),
    [
        ({"first": "full", "second": "full"}, True, "first/Lib"),
        ({"first": "stand-in", "second": "full"}, True, "second/Lib"),
        ({"first": "foreign", ".": "full"}, True, None),
        ({"first": "full"}, False, None),
    ],
)
def test_a_stand_in_yields_to_the_first_full_copy_on_the_path(
    present, is_stand_in, kept, jdk, tmp_path
):
    for folder, kind in present.items():
        put(tmp_path / folder / "Lib", kind)
    assert settled(jdk, is_stand_in) == (({}, [kept]) if kept else ({"Lib": b"new"}, []))


@pytest.mark.parametrize(
    ("earlier", "is_stand_in", "expected"),
    [
        (b"full", True, ({"LIB": b"full"}, ["jdk/lib/LIB"])),
        (b"full", False, ({"LIB": b"new"}, [])),
        (b"stand-in", True, ({"LIB": b"new"}, [])),
    ],
)
def test_our_earlier_library_stays_only_if_it_is_the_fuller(earlier, is_stand_in, expected, jdk):
    place(InstallSite.inside(jdk), package(LIB=earlier))
    assert settled(jdk, is_stand_in) == expected


def test_someone_elses_file_that_is_no_library_does_not_serve(jdk):
    put(jdk.dependency_folder / "Lib", "words")
    assert settled(jdk, is_stand_in=True) == ({"Lib": b"new"}, [])
