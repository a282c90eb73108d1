"""Which names in the cache are ours to measure and delete."""

from hsdisctl import files
from hsdisctl.plugin.recipes import cache
from hsdisctl.plugin.recipes.sources import pins
from tests.plugin.support import put

KEY, SHORT_KEY = "0123456789abcdef", "0123456789ab"


def test_only_names_that_a_build_makes_are_ours(tmp_path, monkeypatch):
    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path))
    archive = pins()["jdk-21"].archives[0].file
    ours = {
        "downloads": [f".a{files.PARTIAL}", archive],
        "tools": [f"llvm-{SHORT_KEY}", f"zig-{SHORT_KEY}"],
        "store": [f"capstone-x86_64-linux-{KEY}"],
        "work": [KEY],
        "logs": [f"llvm-aarch64-macos-{KEY}.log"],
    }
    others = [KEY[1:], f"{archive}.old", f"zig-{KEY}", f"mine-{SHORT_KEY}", f"llvm-mine-{KEY}"]
    others.append(f"{KEY}.mine")
    for part, names in ours.items():
        for name in (*names, *others):
            put(tmp_path / part / name, "123")
    put(tmp_path / "store" / KEY)
    parts = cache.measure()
    assert {part.name: [each.name for each in part.entries] for part in parts} == ours
    assert [part.size for part in parts] == [6, 6, 3, 3, 3]
