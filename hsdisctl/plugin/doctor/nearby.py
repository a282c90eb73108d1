"""Looks around a JDK for files that were meant to be found, and were not."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from hsdisctl.files import is_file
from hsdisctl.jdk.model import Jdk
from hsdisctl.paths import INSTALL_STATE

# Every folder that some guide has told someone to use, for some JDK version on some OS.
_POPULAR = (".", "bin", "bin/*/", "lib", "lib/*/", "lib/*/*/")


def folders_of(jdk: Jdk) -> list[Path]:
    roots = (jdk.home, jdk.home / "jre")
    folders = [jdk.jvm_library.parent, jdk.plugin_path.parent]
    for root, pattern in ((root, pattern) for root in roots for pattern in _POPULAR):
        folders += sorted(root.glob(pattern)) if "*" in pattern else [root / pattern]
    return [folder for folder in dict.fromkeys(folders) if INSTALL_STATE not in folder.parts[-2:]]


def files_in(folders: Iterable[Path], wanted: Callable[[str], object]) -> Iterator[Path]:
    """`wanted` is given each name in lower case."""
    for folder in dict.fromkeys(folders):
        names = []
        with suppress(OSError), os.scandir(folder) as entries:
            names = [each.name for each in entries if wanted(each.name.lower())]
        yield from filter(is_file, (folder / name for name in sorted(names)))
