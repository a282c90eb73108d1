"""Takes the parts that a recipe needs out of an archive or a checkout, and nothing else."""

import hashlib
import io
import lzma
import re
import shutil
import tarfile
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec import Struct

from hsdisctl import files
from hsdisctl.errors import InputError
from hsdisctl.plugin.recipes.sources import BuildInput
from hsdisctl.plugin.recipes.workspace import in_parallel
from hsdisctl.progress import OnProgress

_CHUNK = 4 << 20  # large, so that inflating zig seldom has to wait for the interpreter lock
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError)


class _Member(Struct, frozen=True):
    """A regular file. Links and devices are left out, so nothing can be written through one."""

    name: str
    executable: bool
    open: Callable[[], Any]
    position: float
    """How much of the archive lies before it, from 0 to 1."""


class _StoppedError(Exception):
    pass


def unpack(wanted: Sequence[tuple[BuildInput, Path]], report: OnProgress) -> None:
    """A folder grows by whole parts, so builds can share it and an interruption spoils nothing."""
    jobs = [(s, parts, folder) for s, folder in wanted for parts in _groups(s, folder) if parts]
    positions = [0.0] * len(jobs)
    stop = threading.Event()

    def advance(job: int, position: float) -> None:
        if stop.is_set():
            raise _StoppedError
        if position - positions[job] > 0.01:
            positions[job] = position
            report(sum(positions), len(jobs))

    work = [partial(_add_parts, *job, partial(advance, index)) for index, job in enumerate(jobs)]
    if work:  # another build may have unpacked it all during this one's download
        in_parallel(work, lambda done, total: None, len(work), stop.set)


def major_of(source: BuildInput) -> int:
    """The version of the user's source, read without unpacking it."""
    if not source.given:
        return source.pin.major
    version_file = source.pin.version_file or ""
    with _reading(source):
        for _, member in _matching(source, [version_file]):
            with member.open() as content:
                return source.checked_major(content.read())
    return source.checked_major(None)


def missing_parts(source: BuildInput, folder: Path) -> list[str]:
    def is_there(part: PurePosixPath) -> bool:
        return any(_mark(folder, str(whole)).exists() for whole in (part, *part.parents))

    return [part for part in source.wanted if not is_there(PurePosixPath(part))]


def _mark(folder: Path, part: str) -> Path:
    return folder / ".unpacked" / hashlib.sha256(part.encode()).hexdigest()[:16]


def _groups(source: BuildInput, folder: Path) -> tuple[list[str], ...]:
    """The parts for each thread: a wheel's first is half of its bulk; a tar is read in order."""
    parts = missing_parts(source, folder)
    is_wheel = not source.given and source.archive.file.endswith(".whl")
    return (parts[:1], parts[1:]) if is_wheel else (parts,)


def _add_parts(
    source: BuildInput, parts: list[str], folder: Path, advance: Callable[[float], None]
) -> None:
    with files.scratch(folder) as scratch:
        with _reading(source):
            for name, member in _matching(source, parts, advance):
                _write(member, scratch / name)
        if source.pin.marker in parts:
            source.check(scratch)
        _mark(folder, "").parent.mkdir(parents=True, exist_ok=True)
        _merge(scratch, folder)
    for part in parts:
        _mark(folder, part).touch()


def _merge(new: Path, folder: Path) -> None:
    for path in new.iterdir():
        place = folder / path.name
        try:
            if not place.exists():
                path.rename(place)
        except OSError:
            if not place.exists():  # else another build was first
                raise
        if path.is_dir():  # not moved
            _merge(path, place)


@contextmanager
def _reading(source: BuildInput) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(
            f"{source} is not a whole tar or zip archive.",
            "Download it again, or give an unpacked checkout.",
        ) from error


def _matching(
    source: BuildInput,
    parts: Iterable[str],
    advance: Callable[[float], None] = lambda position: None,
) -> Iterator[tuple[str, _Member]]:
    """Members within `parts`, by their names below the archive's top folder."""
    choices = "|".join(re.escape(part).replace(r"\*", "[^/]*") for part in parts)
    subfolder = f"(?:{re.escape(source.pin.subfolder)}/)?" if source.pin.subfolder else ""
    wanted = re.compile(rf"(?:\./)?[^/]+/{subfolder}((?:{choices})(?:/.*)?)")
    for member in _members(source):
        advance(member.position)
        if (match := wanted.fullmatch(member.name)) and _stays_inside(match[1]):
            yield match[1], member


def _members(source: BuildInput) -> Iterator[_Member]:
    path = source.given or source.archive.path
    opener: Callable[[], Any]
    if path.is_dir():
        root, names = source.checkout_files
        for index, name in enumerate(names):
            executable = bool((root / name).stat().st_mode & 0o100)
            opener = partial(io.FileIO, root / name)
            yield _Member(f"top/{name}", executable, opener, index / len(names))
        return
    size = path.stat().st_size
    if path.suffix.lower() in (".whl", ".zip"):
        with zipfile.ZipFile(path) as zipped:
            for entry in (entry for entry in zipped.infolist() if not entry.is_dir()):
                executable = bool(entry.external_attr >> 16 & 0o100)
                opener = partial(zipped.open, entry)
                yield _Member(entry.filename, executable, opener, entry.header_offset / size)
    else:
        with path.open("rb") as file, tarfile.open(fileobj=file) as tar:
            for info in (info for info in tar if info.isfile()):
                opener = partial(tar.extractfile, info)
                yield _Member(info.name, bool(info.mode & 0o100), opener, file.tell() / size)


def _stays_inside(name: str) -> bool:
    return ".." not in name.split("/") and not re.search(r"^/|[\\:]", name)


def _write(member: _Member, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with member.open() as content, path.open("wb") as file:
        shutil.copyfileobj(content, file, _CHUNK)
    if member.executable:
        path.chmod(0o755)
