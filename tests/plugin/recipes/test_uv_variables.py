"""uv's environment variables, in the words of pip's. Nothing is contacted."""

import os

import pytest

from hsdisctl.plugin.recipes import uv_settings

A, B = "https://a.example/simple", "https://b.example/simple"


@pytest.mark.parametrize(
    ("of_uv", "of_pip"),
    [
        ({}, {}),
        ({"UV_INDEX": f"{A} b={B}"}, {"PIP_EXTRA_INDEX_URL": f"{A} {B}"}),
        ({"UV_DEFAULT_INDEX": A, "UV_INDEX_URL": B}, {"PIP_INDEX_URL": A}),
        (
            {"UV_INDEX_URL": A, "UV_EXTRA_INDEX_URL": B},
            {"PIP_INDEX_URL": A, "PIP_EXTRA_INDEX_URL": B},
        ),
        ({"UV_FIND_LINKS": f"/wheels,{A}"}, {"PIP_FIND_LINKS": f"file:///wheels {A}"}),
        (
            {"UV_DEFAULT_INDEX": f"my-a={A}", "UV_INDEX_MY_A_USERNAME": "u/v"},
            {"PIP_INDEX_URL": "https://u%2Fv:@a.example/simple"},
        ),
    ],
)
def test_each_variable(of_uv, of_pip, monkeypatch):
    for name in [name for name in os.environ if name.startswith("UV_")]:
        monkeypatch.delenv(name)
    for name, value in (of_uv | {"UV_NO_CONFIG": "True"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(uv_settings, "_installer", lambda: "uv")
    assert uv_settings.for_pip() == of_pip


def test_the_users_settings_come_before_the_systems(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("UV_")]:
        monkeypatch.delenv(name)
    for folder, variable, url in (("user", "HOME", A), ("system", "DIRS", B)):
        (tmp_path / folder / "uv").mkdir(parents=True)
        (tmp_path / folder / "uv/uv.toml").write_text(f'index-url = "{url}"\nno-index = true')
        monkeypatch.setenv(f"XDG_CONFIG_{variable}", str(tmp_path / folder))
    monkeypatch.setattr(uv_settings, "_installer", lambda: "uv")
    found = uv_settings.for_pip()
    assert (found["PIP_INDEX_URL"], found["PIP_NO_INDEX"]) == (A, "1")
    (tmp_path / "user/uv/uv.toml").unlink()
    assert uv_settings.for_pip()["PIP_INDEX_URL"] == B
