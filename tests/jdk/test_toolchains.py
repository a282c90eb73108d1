"""Maven's toolchains.xml, as people save it."""

import shutil

import pytest

from hsdisctl.jdk.discovery import discover
from hsdisctl.jdk.identify import identify

TOOLCHAINS = """<?xml version="1.0" encoding="{encoding}"?>
<toolchains xmlns="http://maven.apache.org/TOOLCHAINS/1.1.0">
  <!-- <toolchain><configuration><jdkHome>/old</jdkHome></configuration></toolchain> -->
  <toolchain><type>jdk</type><configuration><jdkHome>
    <!-- mine --> ${{user.home}}/{name}
  </jdkHome></configuration></toolchain>
</toolchains>
"""


@pytest.fixture
def known_to_maven(tmp_path, monkeypatch):
    def find(content):
        (tmp_path / ".m2").mkdir()
        (tmp_path / ".m2/toolchains.xml").write_bytes(content)
        monkeypatch.setenv("HOME", str(tmp_path))
        return [each.jdk.home for each in discover() if "Maven" in each.sources]

    return find


@pytest.mark.parametrize(
    ("encoding", "codec", "name"),
    [
        ("GBK", "gbk", "工具/jdk"),
        ("Shift_JIS", "shift_jis", "ツール"),
        ("windows-1252", "cp1252", "Zoë"),
        ("UTF-16", "utf-16", "Zoë"),
        ("UTF-8", "utf-8-sig", "jdk [21]"),
    ],
)
def test_any_encoding(encoding, codec, name, known_to_maven, machine_jdk, tmp_path):
    home = tmp_path / name
    (home / "lib/server").mkdir(parents=True)
    shutil.copy(identify(machine_jdk).jvm_library, home / "lib/server")
    (home / "release").touch()
    assert known_to_maven(TOOLCHAINS.format(encoding=encoding, name=name).encode(codec)) == [home]


@pytest.mark.parametrize(
    "content", [b"", b"\0\xff", b"notes", b'<?xml version="1.0" encoding="none"?><a><jdkHome/></a>']
)
def test_a_broken_file_names_no_jdk(content, known_to_maven):
    assert known_to_maven(content) == []


def test_a_name_that_the_locale_cannot_spell_is_passed_over(hsdisctl, tmp_path):
    (tmp_path / ".m2").mkdir()
    content = TOOLCHAINS.format(encoding="UTF-8", name="工具")
    (tmp_path / ".m2/toolchains.xml").write_text(content, "utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0}
    assert "HotSpot" in hsdisctl("list", env={"HOME": tmp_path} | ascii_only).stdout
