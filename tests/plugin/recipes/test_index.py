"""Archives by package name, through the user's settings for pip or uv."""

import base64
import hashlib
import http.server
import io
import os
import threading
import zipfile
from functools import partial

import pytest

from hsdisctl.plugin.recipes import uv_settings
from hsdisctl.plugin.recipes.fetch import fetch
from hsdisctl.plugin.recipes.sources import Archive, BuildInput, Pin
from hsdisctl.progress import SILENT
from hsdisctl.target import host

WHEEL = "tool-1-py3-none-any.whl"


@pytest.fixture(autouse=True)
def no_settings(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    for name in ("HSDISCTL_HOME", "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS"):
        monkeypatch.setenv(name, str(tmp_path / name))


@pytest.fixture
def uv_toml(tmp_path, monkeypatch):
    """Where the user's settings go, with hsdisctl taken to be installed by uv."""
    monkeypatch.setattr(uv_settings, "_installer", lambda: "uv")
    (tmp_path / "XDG_CONFIG_HOME/uv").mkdir(parents=True)
    return tmp_path / "XDG_CONFIG_HOME/uv/uv.toml"


def pinned(path, content):
    path.parent.mkdir(parents=True)
    path.write_bytes(content)
    archive = Archive(path.name, hashlib.sha256(content).hexdigest())
    return BuildInput(
        "tool", Pin("1", "marker", (archive,), package="tool"), host(), (), None, (1,)
    )


def empty_wheel():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as wheel:
        wheel.writestr("tool-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tool\nVersion: 1")
        wheel.writestr("tool-1.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
    return content.getvalue()


@pytest.mark.parametrize("setting", ["environment", "file"])
def test_a_wheelhouse_needs_only_the_pinned_file(setting, tmp_path, monkeypatch):
    source = pinned(tmp_path / "wheel house/tool-1.tar.gz", b"a source archive")
    link = (tmp_path / "wheel house").as_uri()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    if setting == "file":
        (tmp_path / "pip.conf").write_text(f"[global]\nfind-links =\n  /nowhere\n  {link}\n")
        monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    else:
        monkeypatch.setenv("PIP_FIND_LINKS", link)
    fetch([source], SILENT)
    assert source.archive.is_intact()


def test_uvs_index_is_used_with_its_password(uv_toml, tmp_path, monkeypatch):
    class Private(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] == f"Basic {base64.b64encode(b'me:p@ss w').decode()}":
                super().do_GET()
            else:
                self.send_error(401)

    source = pinned(tmp_path / "index/tool" / WHEEL, empty_wheel())
    handler = partial(Private, directory=tmp_path / "index")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        uv_toml.write_text(f'[[index]]\nname = "my-firm"\nurl = "{url}"\ndefault = true\n')
        monkeypatch.setenv("UV_INDEX_MY_FIRM_USERNAME", "me")
        monkeypatch.setenv("UV_INDEX_MY_FIRM_PASSWORD", "p@ss w")
        fetch([source], SILENT)
        server.shutdown()
    assert source.archive.is_intact()


def test_uvs_settings_add_up_as_in_uv(uv_toml, tmp_path, monkeypatch):
    uv_toml.write_text(
        'native-tls = true\nindex-url = "http://localhost/file/"\nfind-links = ["wheels"]\n'
        '[[index]]\nurl = "http://localhost/explicit/"\nexplicit = true\n'
        '[[index]]\nurl = "http://localhost/extra/"\n'
    )
    (tmp_path / "uv-receipt.toml").write_text(
        '[tool.options]\nindex = [{ url = "http://localhost/tool/" }]'
    )
    monkeypatch.setattr("sys.prefix", str(tmp_path))
    monkeypatch.setenv("UV_DEFAULT_INDEX", "firm=http://localhost/default/?a=b")
    monkeypatch.setenv("UV_INDEX", "http://localhost/one/?a=b two=http://localhost/two/")
    assert uv_settings.for_pip() == {
        "PIP_INDEX_URL": "http://localhost/default/?a=b",
        "PIP_EXTRA_INDEX_URL": "http://localhost/one/?a=b http://localhost/two/"
        " http://localhost/tool/ http://localhost/extra/",
        "PIP_FIND_LINKS": uv_toml.with_name("wheels").as_uri(),
    }


def test_an_install_by_pip_ignores_uvs_settings(uv_toml, monkeypatch):
    uv_toml.write_text('index-url = "http://localhost/file/"')
    monkeypatch.setattr(uv_settings, "_installer", lambda: "pip")
    assert uv_settings.for_pip() == {}
