"""File operations that leave either the old state or the new one, never something between."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".hsdisctl-partial"
"""Ends the name of whatever is still being written."""

# These answer no where pathlib's raise: for a name that is too long, or in a closed folder.
exists = os.path.exists
is_file = os.path.isfile
is_folder = os.path.isdir
is_link = os.path.islink


def remove(path: Path) -> None:
    """Delete a file, link or tree, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """A path to fill with a file or folder, which then replaces `destination` in one step.

    The rename replaces a link itself, so nothing is ever written through one.
    """
    partial = _partial_beside(destination)
    try:
        yield partial
        partial.replace(destination)
    finally:
        remove(partial)


@contextmanager
def scratch(neighbour: Path) -> Iterator[Path]:
    """A temporary folder on the same disk as `neighbour`, so that a rename can move things out."""
    folder = _partial_beside(neighbour)
    try:
        folder.mkdir()
        yield folder
    finally:
        remove(folder)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Wait for other holders, or raise TimeoutError. The OS lets go if this process is killed."""
    from filelock import FileLock  # late: it imports asyncio, and only a build takes a lock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path, blocking=wait):
        yield


def make_public_folder(folder: Path) -> None:
    """A folder that everyone can read, whatever the umask is."""
    if not folder.is_dir():
        folder.mkdir()
        folder.chmod(0o755)


def write(destination: Path, content: bytes | Iterable[bytes], mode: int | None = 0o644) -> None:
    """Replace a file durably, with `mode` whatever the umask is. None leaves it to the umask."""
    with staged(destination) as partial:
        with partial.open("xb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            partial.chmod(mode)


def _partial_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{os.urandom(6).hex()}{PARTIAL}")
