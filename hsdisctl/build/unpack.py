"""Takes the parts that a recipe needs out of an archive or a checkout, and nothing else."""

import io
import lzma
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from hsdisctl import files
from hsdisctl.build.sources import Source
from hsdisctl.errors import InputError

_CHUNK = 4 << 20  # large, so that inflating zig seldom has to wait for the interpreter lock
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError)

Member = tuple[str, bool, Callable[[], IO[bytes] | None]]
"""A regular file: its name, whether it is executable, and how to open it."""


def missing_parts(source: Source, folder: Path) -> list[str]:
    """A tool's folder is shared and grows by whole parts, so one that exists is complete."""
    return [part for part in source.wanted if not (folder / part).exists()]


def unpack_jobs(source: Source, folder: Path) -> list[Callable[[], None]]:
    """Work that can run side by side. A tool's program is half of its bulk, so it goes alone."""
    if not source.pin.tool:
        return [partial(_unpack, source, source.wanted, folder)]
    parts = missing_parts(source, folder)
    return [partial(_add_parts, source, group, folder) for group in (parts[:1], parts[1:]) if group]


def _add_parts(source: Source, parts: list[str], folder: Path) -> None:
    with files.scratch(folder) as scratch:
        _unpack(source, parts, scratch)
        for part in parts:
            (folder / part).parent.mkdir(parents=True, exist_ok=True)
            with suppress(OSError):  # another build was first, or the archive has no such part
                (scratch / part).rename(folder / part)


def _unpack(source: Source, parts: Iterable[str], folder: Path) -> None:
    choices = "|".join(re.escape(part).replace(r"\*", "[^/]*") for part in parts)
    subfolder = f"(?:{re.escape(source.pin.subfolder)}/)?" if source.pin.subfolder else ""
    wanted = re.compile(rf"(?:\./)?[^/]+/{subfolder}((?:{choices})(?:/.*)?)")
    try:
        for name, executable, open_member in _members(source):
            if (match := wanted.fullmatch(name)) and _stays_inside(match[1]):
                _write(open_member(), folder / match[1], executable)
    except _DAMAGE as error:
        raise InputError(
            f"{source} is not a whole tar or zip archive.",
            "Download it again, or give an unpacked checkout.",
        ) from error


def _members(source: Source) -> Iterator[Member]:
    """Links and devices are left out, so nothing can be written through one."""
    path = source.given or source.archive.path
    if path.is_dir():
        root, names = source.checkout_files()
        for file in (root / name for name in names):
            executable = bool(file.stat().st_mode & 0o100)
            yield f"top/{file.relative_to(root).as_posix()}", executable, partial(io.FileIO, file)
    elif path.suffix in (".whl", ".zip"):
        with zipfile.ZipFile(path) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    executable = bool(entry.external_attr >> 16 & 0o100)
                    yield entry.filename, executable, partial(zipped.open, entry)
    else:
        with tarfile.open(path) as tar:
            for info in tar:
                if info.isfile():
                    yield info.name, bool(info.mode & 0o100), partial(tar.extractfile, info)


def _stays_inside(name: str) -> bool:
    return ".." not in name.split("/") and not re.search(r"^/|[\\:]", name)


def _write(content: IO[bytes] | None, path: Path, executable: bool) -> None:
    assert content is not None
    path.parent.mkdir(parents=True, exist_ok=True)
    with content, path.open("wb") as file:
        shutil.copyfileobj(content, file, _CHUNK)
    if executable:
        path.chmod(0o755)
