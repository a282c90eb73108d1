"""Paths that a JVM can take. On Windows it loses every letter that the code page lacks."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hsdisctl import code_page
from hsdisctl.errors import HsdisctlError
from hsdisctl.patterns import regex

# HotSpot expands a % in a file's name, OpenJ9 ends the name at a comma or a bracket, a class
# path is split at the separator, and a variable's options are put in double quotes.
_SPECIAL_IN_FLAGS = regex(f'[%,(){os.pathsep}"\n]')
_LONGEST_FOLDER = 180
"""A JVM on Windows opens no file whose path has 260 characters."""


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private temporary folder that can be named in any flag. It is removed on leaving."""
    for root in (tempfile.gettempdir(), _system_temporary_folder()):
        with ExitStack() as stack:
            try:
                made = tempfile.TemporaryDirectory(
                    "", "hsdisctl-", root, ignore_cleanup_errors=True
                )
            except OSError:
                continue
            # Only once it exists does Windows say where the Store's Python has really put it.
            folder = spelled_for_jvm(Path(stack.enter_context(made)).resolve())
            if _fits_in_flags(str(folder)):
                yield folder
                return
    variable = "TMP and TEMP" if sys.platform == "win32" else "TMPDIR"
    raise HsdisctlError(
        f"No folder that a JVM can use could be made in {tempfile.gettempdir()}.",
        f"Set {variable} to a writable folder with a short path of ASCII letters and digits.",
    )


def spelled_for_jvm(path: Path) -> Path:
    """The same file, with the 8.3 name of each part that the code page cannot spell.

    A part stays as it is if the drive keeps no such names.
    """
    if code_page.can_spell(str(path)) or path == path.parent:
        return path
    name = path.name if code_page.can_spell(path.name) else Path(short_name(str(path))).name
    return spelled_for_jvm(path.parent) / name


def short_name(path: str) -> str:
    """Windows' 8.3 spelling of a path, where the drive keeps one."""
    if sys.platform == "win32":
        import ctypes

        short = ctypes.create_unicode_buffer(32768)
        if ctypes.windll.kernel32.GetShortPathNameW(path, short, len(short)):
            return short.value
    return path


def _fits_in_flags(folder: str) -> bool:
    is_special = _SPECIAL_IN_FLAGS.search(folder)
    return code_page.can_spell(folder) and not is_special and len(folder) <= _LONGEST_FOLDER


def _system_temporary_folder() -> str:
    """Unlike ProgramData, Windows' own lets no user read what another has put there."""
    if sys.platform == "win32":
        return os.environ.get("SYSTEMROOT", r"C:\Windows") + r"\Temp"
    return "/var/tmp"
