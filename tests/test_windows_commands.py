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


def test_pathext_gives_the_suffixes_and_their_order(tmp_path, monkeypatch):
    monkeypatch.setenv("PATHEXT", ";.BAT;.EXE;")
    for name in ("a", "a.exe", "a.bat", "b.EXE", "c.cmd"):
        (tmp_path / name).touch()
    found = [process.find_program(f"{tmp_path}/{name}") for name in ("a", "b.EXE", "c")]
    assert found == [f"{tmp_path}/a.bat", f"{tmp_path}/b.EXE", None]


def test_a_bare_name_is_looked_for_on_the_new_path(tmp_path, monkeypatch):
    monkeypatch.setenv("COMSPEC", "shell.exe")
    (tmp_path / "mvn.CMD").touch(0o700)
    command = process.startable(["mvn.CMD", "a b\\"], {"PATH": str(tmp_path)})
    assert command == f'"shell.exe" /d /e:on /v:off /s /c "{tmp_path}/mvn.CMD "a b\\\\""'
    assert process.startable(["absent", "x"], {"PATH": str(tmp_path)}) == ["absent", "x"]


def test_a_batch_file_is_started_by_its_full_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.bat").touch()
    assert process.startable(["./a"], {}).endswith(f'/c "{tmp_path}/a.bat"')


def test_a_prompt_means_cmd_only_on_windows(monkeypatch):
    monkeypatch.setenv("PROMPT", "$P$G")
    monkeypatch.setattr(process, "sys", SimpleNamespace(platform="linux"))
    assert (process.is_in_cmd(), process.quote(["a b", "c"])) == (False, "'a b' c")
