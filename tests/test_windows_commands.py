"""Commands as Windows' shells need them. tests/cli runs the same under wine."""

from types import SimpleNamespace

import pytest

from hsdisctl import process
from hsdisctl.errors import InputError


@pytest.fixture(autouse=True)
def on_windows(monkeypatch):
    monkeypatch.setattr(process, "sys", SimpleNamespace(platform="win32"))
    for name in ("PROMPT", "PATHEXT", "COMSPEC"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"C:\jdk\java.exe", r"C:\jdk\java.exe"),
        ("a b", '"a b"'),
        ("", '""'),
        ("-Da.b=1", '"-Da.b=1"'),
        ("a&b\\", '"a&b\\\\"'),
        ("A$B's", "'A$B''s'"),
    ],
)
def test_a_word_for_powershell(word, typed):
    assert process.quote([word]) == typed


def test_cmd_keeps_a_dollar_as_it_is(monkeypatch):
    monkeypatch.setenv("PROMPT", "$P$G")
    assert process.quote(["A$B", "A$B,c"]) == 'A$B "A$B,c"'


def test_a_batch_files_arguments_are_not_obeyed(tmp_path):
    script = tmp_path / "gradlew.bat"
    script.touch()
    command = process.startable([str(tmp_path / "gradlew"), "-x", 'a&"b', "%X%"], {})
    arguments = '-x "a&""b" "%%cd:~,%X%%cd:~,%"'
    assert command == f'"cmd.exe" /d /e:on /v:off /s /c "{script} {arguments}"'
    with pytest.raises(InputError, match="line break"):
        process.startable([str(script), "a\nb"], {})


def test_a_program_is_started_without_a_shell(tmp_path):
    for name in ("java.exe", "java.bat"):
        (tmp_path / name).touch()
    assert process.startable([f"{tmp_path}/java", "a&b"], {}) == [f"{tmp_path}/java.exe", "a&b"]
