"""What `build --output` may replace."""

import pytest

from hsdisctl.errors import InputError
from hsdisctl.plugin.recipes import store
from hsdisctl.target import parse_target

PLUGIN = "hsdis-aarch64.dll"


@pytest.fixture
def entry(tmp_path, monkeypatch):
    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path / "home"))

    def add(version):
        names = (PLUGIN, PLUGIN + store.NOTICE_SUFFIX, "LLVM-C.dll")
        contents = {name: f"{name} {version}".encode() for name in names}
        return store.add(version, "jdk-llvm", parse_target("aarch64-windows"), contents, {})

    return add


def test_an_earlier_output_is_replaced(entry, tmp_path):
    entry("old").copy_to(tmp_path / "dist")
    entry("new").copy_to(tmp_path / "dist")
    assert [path.read_text()[-3:] for path in (tmp_path / "dist").iterdir()] == ["new"] * 3


@pytest.mark.parametrize(("name", "earlier"), [(PLUGIN, False), ("LLVM-C.dll", True)])
def test_the_users_own_file_is_kept(name, earlier, entry, tmp_path):
    if earlier:
        entry("old").copy_to(tmp_path)
    (tmp_path / name).write_text("theirs")
    with pytest.raises(InputError, match="not replaced"):
        entry("new").copy_to(tmp_path)
    assert (tmp_path / name).read_text() == "theirs"
    assert not [path for path in tmp_path.glob("*.*") if path.read_text().endswith("new")]
