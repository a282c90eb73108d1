"""Paths that configure and make can take: short, with no spaces and nothing beyond ASCII."""

import os
import re
import sys
import tempfile
from pathlib import Path

from hsdisctl.errors import HsdisctlError
from hsdisctl.patterns import regex

# On Windows configure stops at a source folder of 100 characters. It counts the /jdk below this
# folder, and /cygdrive/c in place of C:.
_LONGEST_WORK_FOLDER = 86
_PLAIN = regex(r"(?:[a-z]:)?(?:[\\/][\w.~-]+)+", re.ASCII | re.IGNORECASE)


def is_plain(path: object) -> bool:
    return bool(_PLAIN.fullmatch(str(path)))


def work_folder(usual: Path) -> Path:
    """`usual` if it will do, and otherwise a new name in a temporary folder that will."""
    if _will_do(usual):
        return usual
    for root in _temporary_folders():
        folder = root.resolve() / f"hsdisctl-{os.urandom(6).hex()}"
        if _will_do(folder) and _can_build_in(root):
            return folder
    raise HsdisctlError(
        "The JDK's configure needs a short folder with a plain name, and no temporary folder "
        "of this machine is one.",
        "Set HSDISCTL_HOME to a short path of ASCII letters and digits.",
    )


def _will_do(folder: Path) -> bool:
    """make follows links, so where they lead matters too."""
    spellings = (folder, folder.resolve())
    return all(is_plain(each) and len(str(each)) <= _LONGEST_WORK_FOLDER for each in spellings)


def _temporary_folders() -> list[Path]:
    """On Windows the usual one has the user's name in it, and every user may add to ProgramData."""
    shared = (
        os.environ.get("PROGRAMDATA", "C:/ProgramData") if sys.platform == "win32" else "/var/tmp"
    )
    return [Path(tempfile.gettempdir()), Path(shared)]


def _can_build_in(root: Path) -> bool:
    if not os.access(root, os.W_OK):
        return False
    return sys.platform != "linux" or not os.statvfs(root).f_flag & os.ST_NOEXEC
