import pytest


@pytest.fixture(autouse=True)
def _with_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Foo.java").write_text("".join(f"  line{number};\n" for number in range(1, 22)))
