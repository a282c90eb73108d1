"""The encoding and the locale that a JVM gets."""

from types import SimpleNamespace

import pytest

from hsdisctl import code_page


@pytest.mark.parametrize(
    ("system", "exported", "given", "left"),
    [
        ("linux", "C.UTF-8", b"A=1\0MY_LC_CTYPE=x\0", None),
        ("linux", "C.UTF-8", b"A=1\0LC_CTYPE=C\0", b"C"),
        ("linux", "de_DE", b"", b"de_DE"),
        ("darwin", "C.UTF-8", b"", b"C.UTF-8"),
    ],
)
def test_the_locale_that_python_exported_is_taken_back(system, exported, given, left, monkeypatch):
    fake = SimpleNamespace(environ={"LC_CTYPE": exported}, environb={})
    monkeypatch.setattr(code_page, "os", fake)
    monkeypatch.setattr(code_page, "sys", SimpleNamespace(platform=system))
    monkeypatch.setattr(code_page, "Path", lambda _: SimpleNamespace(read_bytes=lambda: given))
    code_page.restore_locale()
    assert (fake.environ.get("LC_CTYPE", "").encode() or fake.environb.get(b"LC_CTYPE")) == left


def test_on_windows_a_letter_outside_the_code_page_is_lost(monkeypatch):
    monkeypatch.setattr(code_page, "ENCODING", "cp1252")
    monkeypatch.setattr(code_page, "sys", SimpleNamespace(platform="win32"))
    assert code_page.encode("é表") == b"\xe9?"
    assert (code_page.can_spell("é"), code_page.can_spell("表")) == (True, False)


def test_a_path_keeps_bytes_that_are_no_text(monkeypatch):
    monkeypatch.setattr(code_page, "ENCODING", "utf-8")
    assert code_page.encode(code_page.decode(b"a\xff")) == b"a\xff"
    assert code_page.path_in_log(r"a\xff") == r"a\xff"
