"""Where hsdisctl keeps its own files."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parent


def shipped(relative: str) -> Path:
    """A file from recipes/ or docs/: inside the package in a wheel, beside it in a checkout."""
    bundled = _PACKAGE / "shipped"
    return (bundled if bundled.is_dir() else _PACKAGE.parent) / relative


def cache_dir() -> Path:
    """Downloads, tools, build folders and the store: all of it can be made again."""
    return _own_folder("cache")


def data_dir() -> Path:
    """What `install --user` placed, which cleaning the cache must not break."""
    return _own_folder("data")


def _own_folder(kind: str) -> Path:
    if chosen := os.environ.get("HSDISCTL_HOME"):
        return Path(chosen).expanduser().absolute()

    import platformdirs

    folders = platformdirs.PlatformDirs("hsdisctl", appauthor=False)
    return folders.user_cache_path if kind == "cache" else folders.user_data_path
