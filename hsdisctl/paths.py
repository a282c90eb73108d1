"""Where hsdisctl keeps its own files."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PACKAGE = Path(__file__).parent

INSTALL_STATE = ".hsdisctl"
"""The folder, beside an installed plugin, that holds its receipt and displaced files."""

CACHE_PARTS = ("downloads", "tools", "store", "work", "logs")
_CONTENTS = (*CACHE_PARTS, "locks", "plugins")


def shipped(relative: str) -> Path:
    """A file from recipes/ or docs/: inside the package in a wheel, beside it in a checkout."""
    bundled = _PACKAGE / "shipped"
    return (bundled if bundled.is_dir() else _PACKAGE.parent) / relative


def cache_dir() -> Path:
    """Downloads, tools, build folders and the store: all of it can be made again."""
    return _own_folder("cache")


def user_plugin_folder(target: str) -> Path:
    """For `install --user`. It is data, not cache: a shell profile may name it."""
    return _own_folder("data") / "plugins" / target


@contextmanager
def kept_for_their_owner() -> Iterator[None]:
    """sudo may keep HOME or HSDISCTL_HOME. What root makes there is handed to their owner."""
    if sys.platform == "win32" or os.geteuid() != 0:
        yield
        return
    sys.dont_write_bytecode |= "SUDO_UID" in os.environ
    folders = {cache_dir().resolve(), _own_folder("data").resolve()}
    anchors = {each: next(p for p in (each, *each.parents) if p.exists()) for each in folders}
    try:
        yield
    finally:
        for folder, anchor in anchors.items():
            _hand_over(folder, anchor)


def _hand_over(folder: Path, anchor: Path) -> None:
    """`anchor` is the nearest folder that was there before: `folder` itself, or one above it."""
    owner = anchor.stat()
    if sys.platform != "win32" and owner.st_uid != 0:
        made_above = [path for path in (folder, *folder.parents) if anchor in path.parents]
        for path in (*made_above, *(p for name in _CONTENTS for p in _tree(folder / name))):
            with suppress(OSError):
                if path.lstat().st_uid == 0:
                    os.lchown(path, owner.st_uid, owner.st_gid)


def _tree(folder: Path) -> Iterator[Path]:
    for parent, folders, names in () if folder.is_symlink() else os.walk(folder):
        yield from (Path(parent, name) for name in ("", *folders, *names))


def _own_folder(kind: str) -> Path:
    if chosen := os.environ.get("HSDISCTL_HOME"):
        return _as_others_see_it(Path(chosen).expanduser().absolute())

    import platformdirs  # late, since most commands never need these folders

    folders = platformdirs.PlatformDirs("hsdisctl", appauthor=False)
    return _as_others_see_it(folders.user_cache_path if kind == "cache" else folders.user_data_path)


def _as_others_see_it(folder: Path) -> Path:
    """What the Microsoft Store's Python makes under AppData really goes to a folder of its own.

    zig, a JVM and a shell find it only by the real name, which Windows tells once it exists.
    """
    if sys.platform == "win32" and "appdata" in map(str.lower, folder.parts):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            return folder.resolve()
    return folder
