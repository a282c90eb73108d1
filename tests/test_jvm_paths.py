"""Text and paths on their way to a JVM."""

import json
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from hsdisctl import code_page, jvm_paths, paths
from hsdisctl.errors import HsdisctlError
from hsdisctl.sources.logs.compilelog.log import CompileLog
from tests.support.windows import python_on_windows


@pytest.fixture
def temporary(monkeypatch, tmp_path):
    """Sets the user's temporary folder. The system's is `system`."""
    (tmp_path / "system").mkdir()
    monkeypatch.setattr(jvm_paths, "_system_temporary_folder", lambda: str(tmp_path / "system"))

    def choose(name):
        (tmp_path / name).mkdir()
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / name))
        return tmp_path / name

    return choose


def test_the_users_temporary_folder_is_taken_if_it_will_do(temporary):
    root = temporary("José O'Neil")
    with jvm_paths.scratch_folder() as folder:
        assert (folder.parent, folder.stat().st_mode & 0o777) == (root, 0o700)
    assert not list(root.iterdir())


@pytest.mark.parametrize("name", ["100%p", "a:b", "a,b", "a (2)", 'a"b', "x" * 200])
def test_one_that_would_break_a_flag_is_passed_over(name, temporary, tmp_path):
    root = temporary(name)
    with jvm_paths.scratch_folder() as folder:
        assert folder.parent == tmp_path / "system"
        assert not list(root.iterdir())
    assert not folder.exists()


def test_when_no_folder_will_do(temporary, tmp_path):
    temporary("a:b")
    (tmp_path / "system").rmdir()
    with pytest.raises(HsdisctlError, match="a:b"), jvm_paths.scratch_folder():
        pass


def test_a_folder_that_the_stores_python_redirects_has_its_real_name(monkeypatch, tmp_path):
    """A link that appears as the folder is made stands in for the redirection."""
    private = tmp_path / "Packages/Python/LocalCache"
    private.mkdir(parents=True)
    (tmp_path / "AppData").mkdir()
    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path / "AppData/hsdisctl"))
    with monkeypatch.context() as windows:
        windows.setattr(Path, "mkdir", lambda folder, **_: folder.symlink_to(private))
        windows.setattr(sys, "platform", "win32")
        folder = paths.cache_dir()
    assert folder == private


def test_the_paths_in_a_log_are_in_the_code_page(monkeypatch, tmp_path):
    monkeypatch.setattr(code_page, "ENCODING", "cp1252")
    (tmp_path / "José's").mkdir()
    thread_file = tmp_path / "José's/hs_c1_pid2.log"
    thread_file.touch()
    text = f"""<hotspot_log process='2' time_ms='1'>
java.class.path=/José/classes
<thread_logfile thread='1' filename='{str(thread_file).replace("'", "&apos;")}'/>
"""
    (tmp_path / "jit.log").write_text(text, "cp1252", newline="\r\n")
    log = CompileLog(tmp_path / "jit.log")
    assert (log.jvm.class_path, log.thread_files) == ((Path("/José/classes"),), [thread_file])


@pytest.mark.parametrize(
    ("encoding", "path"),
    [("cp1252", r"C:\José\x64\a.log"), ("cp932", r"C:\表示\a.log"), ("utf-8", r"C:\José\a.log")],
)
def test_a_path_in_a_crash_report(encoding, path, monkeypatch):
    monkeypatch.setattr(code_page, "ENCODING", encoding)
    assert code_page.path_in_log(path.encode(encoding).decode(errors="backslashreplace")) == path


ON_WINDOWS = r"""
import io
from hsdisctl import process
from hsdisctl.cli import output
from hsdisctl.jdk import launcher
from hsdisctl.render.bisect.phrases import command_text

class Console(io.BytesIO):
    def isatty(self):
        return True

sys.stderr = io.TextIOWrapper(console := Console())
output.relay("café".encode("cp1252"))
words = ["a b", "Foo::<init>", "-Dx.y=1", "A$B::m", "a&b\\", r"C:\plain.jar"]
os.environ.pop("PROMPT", None)
in_powershell = process.quote(words)
setting = command_text(["mvn"], {"X": "$X -Xint"})
os.environ["PROMPT"] = "$P$G"
print(json.dumps({
    "console": console.getvalue().decode(),
    "powershell": in_powershell,
    "cmd": process.quote(words),
    "settings": [setting, command_text(["mvn"], {"X": "$X -Xint"})],
    "batch file": launcher.java_arguments([r".\mvnw", "test"]) is None,
    "argument file": launcher.parse(["@arguments"]).expanded().options,
}))
"""


@pytest.mark.lab
def test_with_windows_python(tmp_path):
    (tmp_path / "mvnw.cmd").touch()
    (tmp_path / "arguments").write_text("-cp José Main", "cp1252")
    done = python_on_windows(ON_WINDOWS, settings={}, cwd=tmp_path)
    assert json.loads(done.stdout) == {
        "console": "café",
        "powershell": r""""a b" "Foo::<init>" "-Dx.y=1" 'A$B::m' "a&b\\" C:\plain.jar""",
        "cmd": r""""a b" "Foo::<init>" "-Dx.y=1" A$B::m "a&b\\" C:\plain.jar""",
        "settings": ["$env:X = $env:X + ' -Xint'; mvn", 'set "X=%X% -Xint" && mvn'],
        "batch file": True,
        "argument file": ["-cp", "José"],
    }


def test_only_the_parts_that_cannot_be_spelled_get_short_names(monkeypatch):
    short = {"/é": "/E~1", "/é/long name/ü": "/E~1/LONGNA~1/U~1"}
    monkeypatch.setattr(code_page, "can_spell", str.isascii)
    monkeypatch.setattr(jvm_paths, "short_name", short.__getitem__)
    assert jvm_paths.spelled_for_jvm(Path("/é/long name/ü/a")) == Path("/E~1/long name/U~1/a")


@pytest.mark.parametrize(
    ("folder", "fits"), [("x" * 180, True), ("x" * 181, False), ("é", False), ("a\nb", False)]
)
def test_a_folder_for_flags_is_short_and_can_be_spelled(folder, fits, monkeypatch):
    monkeypatch.setattr(code_page, "can_spell", str.isascii)
    assert jvm_paths._fits_in_flags(folder) is fits


@pytest.mark.parametrize(("system", "folder"), [("win32", r"D:\Win\Temp"), ("linux", "/var/tmp")])
def test_the_systems_temporary_folder(system, folder, monkeypatch):
    monkeypatch.setenv("SYSTEMROOT", r"D:\Win")
    monkeypatch.setattr(jvm_paths, "sys", SimpleNamespace(platform=system))
    assert jvm_paths._system_temporary_folder() == folder


def test_a_temporary_folder_that_is_gone_is_passed_over(temporary, tmp_path):
    temporary("gone").rmdir()
    with jvm_paths.scratch_folder() as folder:
        assert folder.parent == tmp_path / "system"


def test_a_temporary_folder_behind_a_link_has_its_real_name(temporary, tmp_path):
    link = temporary("link")
    link.rmdir()
    link.symlink_to(real := tmp_path / "real")
    real.mkdir()
    with jvm_paths.scratch_folder() as folder:
        assert folder.parent == real


def test_a_root_that_cannot_be_spelled_stays_as_it_is(monkeypatch):
    monkeypatch.setattr(code_page, "can_spell", lambda text: not text.startswith("/"))
    assert jvm_paths.spelled_for_jvm(Path("/a/b")) == Path("/a/b")
