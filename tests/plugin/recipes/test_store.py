"""The store, and what a library must be to enter it."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from hsdisctl import files
from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.native.binary import Binary, Need
from hsdisctl.plugin.recipes import cache, store
from hsdisctl.plugin.recipes.inspection import defects
from hsdisctl.target import parse_target

LINUX = parse_target("x86_64-linux")
PLUGIN, NOTICE = "hsdis-amd64.so", "hsdis-amd64.so.NOTICE.txt"
NAME = "capstone-x86_64-linux-0123456789abcdef"
LIBC = (Need("libc.so.6"),)


@pytest.fixture
def entry(tmp_path, monkeypatch):
    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path))
    contents = {PLUGIN: b"plugin", NOTICE: b"terms", "stone": b"stone"}
    return store.add(NAME, "capstone", LINUX, contents, {"zig": "abc"})


@pytest.mark.parametrize("name", [PLUGIN, "stone", "entry.json"])
def test_a_damaged_entry_counts_as_absent(name, entry):
    assert store.find(NAME) == entry
    (entry.folder / name).write_text("damaged")
    assert store.find(NAME) is None


@pytest.mark.parametrize(
    ("present", "is_replaced"),
    [
        ({PLUGIN: b"plugin"}, True),
        ({PLUGIN: b"other"}, False),
        ({PLUGIN: b"other", NOTICE: b"older"}, True),
        ({"stone": b"the user's", NOTICE: b"older"}, False),
        ({"stone": b"plugin", NOTICE: b"older"}, True),
    ],
)
def test_a_copy_replaces_only_an_earlier_output(present, is_replaced, entry, tmp_path):
    for name, content in present.items():
        files.write(tmp_path / "out" / name, content)
    if is_replaced:
        assert entry.copy_to(tmp_path / "out").read_text() == "plugin"
    else:
        with pytest.raises(InputError, match="was not replaced"):
            entry.copy_to(tmp_path / "out")
        assert {it.name: it.read_bytes() for it in (tmp_path / "out").iterdir()} == present


def test_cleaning_spares_other_parts_and_other_peoples_files(entry, tmp_path):
    for name in ("work/0123456789abcdef/a", "work/0123456789abcdef/b/c", "work/notes"):
        files.write(tmp_path / name, b"12345")
    sizes = {part.name: part.size for part in cache.measure()}
    assert (sizes["work"], list(sizes)) == (10, ["downloads", "tools", "store", "work", "logs"])
    with files.locked(tmp_path / "locks/x"), pytest.raises(HsdisctlError, match="A build is using"):
        cache.clean(["work"])
    cache.clean(["work"])
    assert [path.name for path in (tmp_path / "work").iterdir()] == ["notes"]
    assert store.find(NAME) == entry


@pytest.mark.parametrize(
    ("target", "facts", "defect"),
    [
        ("x86_64-linux", {"needed": LIBC}, None),
        ("x86_64-linux", {"is_library": False}, "is a program"),
        ("x86_64-linux", {"executable_stack": True}, "asks for an executable stack"),
        ("x86_64-linux", {"needed": (*LIBC, Need("libz.so"))}, "needs libz.so, but"),
        ("x86_64-linux", {"system": "linux-musl"}, None),
        (
            "x86_64-linux",
            {"system": "linux-musl", "needed": LIBC},
            "is built for x86_64-linux-musl",
        ),
        ("x86_64-linux", {"system": "windows"}, "is built for x86_64-windows"),
        ("x86_64-macos", {"format": "macho"}, None),
        ("x86_64-macos", {"cpu": "aarch64", "other_cpus": ("x86_64",)}, None),
        ("aarch64-macos", {"format": "macho"}, "is not signed"),
        ("aarch64-macos", {"format": "macho", "signed": True}, None),
    ],
)
def test_a_librarys_defects(target, facts, defect):
    target = parse_target(target)
    symbols = SimpleNamespace(defines=lambda name, version: name == "old")
    usual = {"format": "elf", "cpu": target.cpu, "system": target.system, "is_library": True}
    library = Binary(Path(PLUGIN), symbols=symbols, **usual | facts)
    found = defects(library, target, ["new", "old"], self_contained=True)
    assert [each[: len(defect or "")] for each in found] == ([defect] if defect else [])


def test_an_entry_without_the_plugin_counts_as_absent(entry):
    store.add(NAME, "capstone", LINUX, {NOTICE: b"terms"}, {})
    assert not entry.library.exists()
    assert store.find(NAME) is None


def test_a_copy_writes_the_notice_before_the_plugin(entry, tmp_path, monkeypatch):
    written = []
    monkeypatch.setattr(files, "write", lambda path, _, mode: written.append((path.name, mode)))
    entry.copy_to(tmp_path / "out")
    assert written == [("stone", 0o755), (NOTICE, 0o644), (PLUGIN, 0o755)]


def test_an_entry_whose_target_is_damaged_counts_as_absent(entry):
    record = entry.folder / "entry.json"
    record.write_text(record.read_text().replace("linux", "linuy"))
    assert store.find(NAME) is None
