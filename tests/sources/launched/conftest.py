import pytest

from hsdisctl.sources.launched.program import prepare
from tests.support.made_up import jdk_at


@pytest.fixture
def program_of(tmp_path, monkeypatch):
    """A program in `tmp_path`, which is the current folder, for a JDK that is not there."""
    monkeypatch.chdir(tmp_path)
    for name in ("CLASSPATH", "GRADLE_OPTS", "OPENJ9_JAVA_OPTIONS", "IBM_JAVA_OPTIONS"):
        monkeypatch.delenv(name, raising=False)

    def program(words, version="21.0.5"):
        return prepare(words.split(), jdk_at(tmp_path / "jdk", version), tmp_path)

    return program
