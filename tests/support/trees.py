"""Shows that a folder is exactly as it was."""

import os
import stat
from pathlib import Path

from hsdisctl.plugin.recipes.digests import sha256


def snapshot(root):
    """Names, kinds, modes and contents. The few huge files count by size and time."""
    paths = (Path(at, name) for at, folders, files in os.walk(root) for name in folders + files)
    return {str(path.relative_to(root)): _state(path) for path in paths}


def _state(path):
    status = path.lstat()
    if stat.S_ISLNK(status.st_mode):
        return "link", str(path.readlink())
    if stat.S_ISDIR(status.st_mode):
        return "folder", status.st_mode
    content = sha256(path) if status.st_size < 8 << 20 else status.st_size
    return "file", status.st_mode, status.st_mtime_ns, content
