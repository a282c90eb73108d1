"""Which libraries travel with a plugin, on made-up binaries."""

import pytest

from hsdisctl.plugin.recipes import inspection
from hsdisctl.plugin.recipes.inspection import defects, run_time_libraries
from hsdisctl.target import parse_target
from tests.plugin.support import binary, put

LINUX = parse_target("x86_64-linux")


@pytest.fixture(autouse=True)
def files_list_their_needs(monkeypatch):
    def read(path, cpu):
        return binary(path, needs=path.read_text().split())

    monkeypatch.setattr(inspection, "read_binary", read)


def test_each_library_comes_once_from_the_first_folder_that_has_it(tmp_path):
    a, b = put(tmp_path / "1/a", "b z libc.so.6"), put(tmp_path / "2/b", "a z /opt/y")
    put(tmp_path / "2/a")
    carried, left = run_time_libraries(binary(needs=["@rpath/a"]), LINUX, [a.parent, b.parent])
    assert {name: each.path for name, each in carried.items()} == {"a": a, "b": b}
    assert left == ["z", "/opt/y"]


@pytest.mark.parametrize(
    ("target", "expected"), [("x86_64-windows", (["LIB"], [])), (str(LINUX), ([], ["LIB", "lib"]))]
)
def test_only_windows_ignores_the_case_of_a_name(target, expected, tmp_path):
    put(tmp_path / "Lib")
    plugin = binary(needs=["LIB", "lib"])
    carried, left = run_time_libraries(plugin, parse_target(target), [tmp_path])
    assert (list(carried), left) == expected


def test_every_defect_is_listed():
    library = binary(needs=["a", "b"], is_library=False, cpu="aarch64")
    assert defects(library, LINUX, ["new", "old"], self_contained=True) == [
        "is a program, not a shared library",
        "is built for aarch64-linux, not x86_64-linux",
        "does not export new or old",
        "needs a, b, but should need only the C library",
    ]
