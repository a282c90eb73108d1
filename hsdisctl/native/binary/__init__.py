"""Reads PE, ELF and Mach-O files into one `Binary` record, without loading them."""

import stat
from pathlib import Path

from hsdisctl.native.binary.record import Binary, Import, Need, NotABinaryError
from hsdisctl.native.binary.source import BinaryFile, DamageError

__all__ = ["Binary", "Import", "Need", "NotABinaryError", "read_binary"]

_MACHO_MAGICS = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\xca\xfe\xba\xbf")

# What a failed download or a slip of the hand leaves under a library's name.
_LOOKALIKES = {
    b"PK\x03\x04": "is a zip archive",
    b"\x1f\x8b": "is a gzip archive",
    b"\xfd7zXZ": "is an xz archive",
    b"7z\xbc\xaf": "is a 7-Zip archive",
    b"!<arch>\ndebian": "is a Debian package",
    b"!<arch>\n": "is a static library",
    b"\xed\xab\xee\xdb": "is an RPM package",
    b"version https://git-lfs": "is a Git LFS pointer",
}


def read_binary(path: Path, cpu: str | None = None) -> Binary:
    """Read a library or program. Whatever the file holds, the only error is `NotABinaryError`.

    `cpu` picks the slice of a fat Mach-O file; without such a slice, the first is read.
    The file is closed on return, and the record stays valid if it is moved or deleted.
    """
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):
            raise DamageError(_special_file(mode))
        with path.open("rb") as file:
            return _parse(BinaryFile(path, file), cpu)
    except DamageError as error:
        raise NotABinaryError(path, str(error)) from error
    except OSError as error:
        raise NotABinaryError(path, f"cannot be read: {error.strerror}") from error
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # the parsers answer bad bytes with every kind of exception
        raise NotABinaryError(path, "is damaged") from error


def _parse(source: BinaryFile, cpu: str | None) -> Binary:
    # Each reader is imported at need, since that takes longer than reading a file with it.
    start = source.read(0, min(source.size, 512))
    if start.startswith(b"\x7fELF"):
        from hsdisctl.native.binary import elf_library

        return elf_library.read(source)
    if start.startswith(b"MZ"):
        from hsdisctl.native.binary import pe

        return pe.read(source)
    if start.startswith(_MACHO_MAGICS):
        from hsdisctl.native.binary import macho

        return macho.read(source, cpu)
    raise DamageError(_other_content(start))


def _special_file(mode: int) -> str:
    if stat.S_ISDIR(mode):
        return "is a directory"
    return "is a FIFO" if stat.S_ISFIFO(mode) else "is a device or socket"


def _other_content(start: bytes) -> str:
    if not start:
        return "is empty"
    for magic, description in _LOOKALIKES.items():
        if start.startswith(magic):
            return description
    if b"\0" in start:
        return "is not a PE, ELF or Mach-O file"
    is_html = b"<html" in start.lower() or b"<!doctype html" in start.lower()
    return "is an HTML page" if is_html else "is a text file"
