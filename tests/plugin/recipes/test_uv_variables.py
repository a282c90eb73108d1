"""uv's environment variables, in the words of pip's. Nothing is contacted."""

import os
from pathlib import Path
from types import SimpleNamespace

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


@pytest.fixture
def with_file(tmp_path, monkeypatch):
    """pip's settings, when the user's uv.toml has this text."""

    def for_pip(text, **variables):
        (tmp_path / "uv").mkdir(exist_ok=True)
        (tmp_path / "uv/uv.toml").write_text(text)
        for name in [name for name in os.environ if name.startswith("UV_")]:
            monkeypatch.delenv(name)
        for name, value in ({"XDG_CONFIG_HOME": tmp_path} | variables).items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setattr(uv_settings, "_installer", lambda: "uv")
        return uv_settings.for_pip()

    return for_pip


@pytest.mark.parametrize("word", ["1", "TRUE", "yes", "on"])
def test_files_can_be_turned_off(word, with_file):
    assert with_file(f'index-url = "{A}"', UV_NO_CONFIG=word) == {}


def test_a_named_file_replaces_the_others(with_file, tmp_path):
    (named := tmp_path / "named.toml").write_text(f'index-url = "{B}"')
    assert with_file("no-index = true", UV_CONFIG_FILE=named) == {"PIP_INDEX_URL": B}


def test_a_flat_default_index_is_only_a_link(with_file, tmp_path):
    text = f'[[index]]\nurl = "{A}"\ndefault = true\nformat = "flat"'
    assert with_file(text, UV_CONFIG_FILE=tmp_path / "uv/uv.toml") == {"PIP_FIND_LINKS": A}


def test_a_login_in_variables_replaces_the_one_in_the_address(with_file):
    login = {"UV_INDEX_A_USERNAME": "me", "UV_INDEX_A_PASSWORD": "new"}
    found = with_file("", UV_DEFAULT_INDEX="a=https://me:old@a.example/@b", **login)
    assert found["PIP_INDEX_URL"] == "https://me:new@a.example/@b"


@pytest.mark.parametrize(("texts", "name"), [(["uv\n", "pip"], "uv"), ([None], ""), ([], "")])
def test_the_installer_is_read_from_the_first_distribution(texts, name, monkeypatch):
    found = [SimpleNamespace(read_text={"INSTALLER": text}.get) for text in texts]
    monkeypatch.setattr(uv_settings, "metadata", SimpleNamespace(distributions=lambda name: found))
    assert uv_settings._installer() == name


def test_a_relative_link_starts_in_the_working_directory(with_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = with_file("", UV_NO_CONFIG=1, UV_FIND_LINKS="wheels")
    assert found == {"PIP_FIND_LINKS": (tmp_path / "wheels").as_uri()}


@pytest.mark.parametrize(
    ("system", "settings", "folders"),
    [
        ("win32", {"APPDATA": "/me", "PROGRAMDATA": "/all"}, ["/me", "/all"]),
        ("win32", {"PROGRAMDATA": "/all"}, ["/all"]),
        ("linux", {"HOME": "/me"}, ["/me/.config", "/etc/xdg", "/etc"]),
        ("linux", {"XDG_CONFIG_HOME": "/a", "XDG_CONFIG_DIRS": "/b:"}, ["/a", "/b", "/etc"]),
    ],
)
def test_where_each_system_keeps_uvs_settings(system, settings, folders, monkeypatch):
    monkeypatch.setattr(os, "environ", settings)
    monkeypatch.setattr(uv_settings, "sys", SimpleNamespace(platform=system))
    assert uv_settings._config_files() == [Path(each, "uv/uv.toml") for each in folders]
