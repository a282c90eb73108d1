"""uv and pip share no settings. Where uv installed hsdisctl, this tells pip of uv's indexes."""

import os
import re
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from hsdisctl import data


class _Index(msgspec.Struct, frozen=True):
    url: str
    name: str = ""
    default: bool = False
    explicit: bool = False
    """It serves only the packages that a project assigns to it."""
    format: str = "simple"


class _Settings(msgspec.Struct, frozen=True, rename="kebab"):
    index: tuple[_Index, ...] = ()
    index_url: str = ""
    extra_index_url: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    no_index: bool = False

    def indexes(self) -> Iterator[_Index]:
        yield from (each for each in self.index if not each.explicit)
        if self.index_url:
            yield _Index(self.index_url, default=True)
        yield from map(_Index, self.extra_index_url)
        yield from (_Index(link, format="flat") for link in self.find_links)


def for_pip() -> dict[str, str]:
    """Environment variables, which keep passwords off pip's command line."""
    if _installer() != "uv":
        return {}
    layers = [(Path(), _from_environment()), *_from_files()]
    indexes = [_located(index, folder) for folder, layer in layers for index in layer.indexes()]
    default = next((each for each in indexes if each.default), None)
    simple = [each for each in indexes if each.format == "simple"]
    flat = [each for each in indexes if each.format == "flat"]
    settings = {
        "PIP_INDEX_URL": default.url if default and default in simple else "",
        "PIP_EXTRA_INDEX_URL": " ".join(each.url for each in simple if not each.default),
        "PIP_FIND_LINKS": " ".join(each.url for each in flat),
        "PIP_NO_INDEX": "1" if any(layer.no_index for _, layer in layers) else "",
    }
    return {name: value for name, value in settings.items() if value}


def _installer() -> str:
    found = (each.read_text("INSTALLER") for each in metadata.distributions(name="hsdisctl"))
    return (next(found, None) or "").strip()


def _from_environment() -> _Settings:
    def indexes(variable: str, *, default: bool) -> Iterator[_Index]:
        for word in os.environ.get(variable, "").split():
            named = re.fullmatch(r"([\w.-]+)=(.+)", word)
            yield _Index(named[2], named[1], default) if named else _Index(word, "", default)

    return _Settings(
        index=(*indexes("UV_INDEX", default=False), *indexes("UV_DEFAULT_INDEX", default=True)),
        index_url=os.environ.get("UV_INDEX_URL", ""),
        extra_index_url=tuple(os.environ.get("UV_EXTRA_INDEX_URL", "").split()),
        find_links=tuple(filter(None, os.environ.get("UV_FIND_LINKS", "").split(","))),
    )


def _from_files() -> Iterator[tuple[Path, _Settings]]:
    """The options given to `uv tool install`, then the user's uv.toml, then the system's."""

    def tool_options(receipt: Any) -> Any:
        return receipt.get("tool", {}).get("options", {})

    if (receipt := Path(sys.prefix, "uv-receipt.toml")).is_file():
        yield receipt.parent, data.load(receipt, _Settings, tool_options)
    for path in filter(Path.is_file, _config_files()):
        yield path.parent, data.load(path, _Settings)


def _config_files() -> list[Path]:
    setting = os.environ.get
    if named := setting("UV_CONFIG_FILE"):
        return [Path(named)]
    if setting("UV_NO_CONFIG", "").lower() in ("1", "true", "yes", "on"):
        return []
    if sys.platform == "win32":
        folders = [setting("APPDATA"), setting("PROGRAMDATA")]
    else:
        user = setting("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")  # noqa: PTH111
        folders = [user, *(setting("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc"]
    return [Path(folder, "uv/uv.toml") for folder in folders if folder]


def _located(index: _Index, folder: Path) -> _Index:
    """With a URL in place of a path, and with the credentials that uv has under its name."""
    if "://" not in index.url:
        return replace(index, url=(folder / index.url).absolute().as_uri())
    prefix = "UV_INDEX_" + re.sub(r"\W", "_", index.name).upper()
    login = [os.environ.get(f"{prefix}_{part}", "") for part in ("USERNAME", "PASSWORD")]
    if not any(login):
        return index
    credentials = ":".join(quote(part, safe="") for part in login)
    return replace(index, url=re.sub("://([^/]*@)?", f"://{credentials}@", index.url, count=1))
