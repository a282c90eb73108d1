"""Questions about a path that answer no where pathlib's raise: a name too long, a closed folder."""

import stat
from pathlib import Path


def exists(path: Path) -> bool:
    return _mode(path) != 0


def is_file(path: Path) -> bool:
    return stat.S_ISREG(_mode(path))


def is_folder(path: Path) -> bool:
    return stat.S_ISDIR(_mode(path))


def is_link(path: Path) -> bool:
    return stat.S_ISLNK(_mode(path, follow_links=False))


def _mode(path: Path, *, follow_links: bool = True) -> int:
    try:
        return path.stat(follow_symlinks=follow_links).st_mode
    except (OSError, ValueError):
        return 0
