"""Opens compressed files and archives, and names what is not text."""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from importlib import import_module
from typing import IO, Any, Protocol, cast

from msgspec import Struct

from hsdisctl.errors import InputError
from hsdisctl.patterns import regex

DEEPEST = 4
"""A gzipped log in a tar.gz in a zip."""
CORE = rb"(?s)\x7fELF.{12}(?:\x04\0|\0\x04)"
"""How a core file of Linux begins."""

_HEAD = 4096
_COMPRESSED = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh[1-9]", "lzma": rb"\xfd7zXZ\0|\x5d\0\0.\0"}
_ZIP = regex(rb"PK(?:\x03\x04|\x05\x06)")
_TAR = regex(rb".{257}ustar(?:\0|  \0)", re.DOTALL)
_UTF_16 = {"utf-16le": rb"(?:[\t-~]\0){4}", "utf-16be": rb"(?:\0[\t-~]){4}"}
_BYTE_ORDER_MARKS = (b"\xff\xfe", b"\xfe\xff")
_CONTROLS = bytes(set(range(0x20)) - set(b"\a\b\t\n\f\r\x1b"))
_MOST_CONTROLS = 0.05

_GIVE_TEXT = "Give the text that the JVM wrote: its hs_err_pid file, its log or its output."
_COPY_TEXT = "Copy the text out of it, and give that."
_NOT_TEXT = (
    (rb"\x28\xb5\x2f\xfd", "compressed with zstd", "Unpack it first, with `zstd -dc FILE`."),
    (rb"\x04\x22\x4d\x18", "compressed with lz4", "Unpack it first, with `lz4 -dc FILE`."),
    (rb"7z\xbc\xaf", "a 7-Zip archive", "Unpack it first, with `7z x FILE`."),
    (rb"Rar!\x1a", "a RAR archive", "Unpack it first, with `unrar x FILE`."),
    (rb"\xff\xfe\0\0|\0\0\xfe\xff", "UTF-32", "Convert it first, with `iconv -f UTF-32 FILE`."),
    (CORE, "a core dump", "Give it alone, as an unpacked file: `hsdisctl decode CORE`."),
    (rb"MDMP|\xcf\xfa\xed\xfe.{8}\x04\0", "a dump of Windows or macOS", _GIVE_TEXT),
    (rb"\x7fELF|MZ.\0|\xcf\xfa\xed\xfe", "a program or library", _GIVE_TEXT),
    (rb"\xca\xfe\xba\xbe", "a class file", "`hsdisctl asm` runs a program to get its code."),
    (rb"JAVA PROFILE 1", "a heap dump", _GIVE_TEXT),
    (rb"FLR\0", "a Flight Recorder file", _GIVE_TEXT),
    (rb"PERFILE2", "perf's binary data", _GIVE_TEXT),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "a picture", _GIVE_TEXT),
    (rb"%PDF-", "a PDF document", _COPY_TEXT),
    (rb"\{\\rtf", "an RTF document", _COPY_TEXT),
)
_ZIPPED_KINDS = (
    ("META-INF/MANIFEST.MF", "a jar", "`hsdisctl asm` runs a program to get its code."),
    ("[Content_Types].xml", "an Office document", _COPY_TEXT),
    ("mimetype", "an OpenDocument file", _COPY_TEXT),
)


class Stream(Protocol):
    def peek(self, size: int, /) -> bytes: ...
    def read1(self, size: int, /) -> bytes: ...
    def seekable(self) -> bool: ...


class NotTextError(InputError):
    def __init__(self, kind: str, next_step: str) -> None:
        super().__init__(f"This is {kind}, which hsdisctl cannot read as a log.", next_step)
        self.kind = kind


class Member(Struct, frozen=True):
    """A file in an archive, or the only one. It must be read before the next is asked for."""

    name: str
    stream: Stream


def members(stream: Stream, name: str = "", depth: int = 0) -> Iterator[Member]:
    head = stream.peek(_HEAD)
    module = next((module for module, magic in _COMPRESSED.items() if re.match(magic, head)), None)
    if not (module or _ZIP.match(head) or _TAR.match(head)):
        yield Member(name, stream)
    elif depth == DEEPEST:
        raise NotTextError(f"packed more than {DEEPEST} times over", "Unpack it first.")
    elif module:
        with import_module(module).open(stream) as unpacked:
            yield from members(unpacked, name, depth + 1)
    else:
        files = _zipped(stream, depth) if _ZIP.match(head) else _tarred(stream)
        for inner_name, file in files:
            # macOS puts a file of attributes beside each one that it packs.
            if not inner_name.rpartition("/")[2].startswith("._"):
                yield from members(file, inner_name, depth + 1)


def encoding_of(stream: Stream) -> str:
    """Where there is no byte order mark to say it. Raises `NotTextError`."""
    head = stream.peek(_HEAD)[:_HEAD]
    for magic, kind, next_step in _NOT_TEXT:
        if re.match(magic, head, re.DOTALL):
            raise NotTextError(kind, next_step)
    if wide := next((name for name, start in _UTF_16.items() if re.match(start, head)), None):
        return wide
    # A log that was rotated while the JVM had it open begins with a run of zeros.
    text = head.lstrip(b"\0")
    controls = len(text) - len(text.translate(None, _CONTROLS))
    if controls > _MOST_CONTROLS * len(text) + 1 and not head.startswith(_BYTE_ORDER_MARKS):
        raise NotTextError("binary data", _GIVE_TEXT)
    return "utf-8"


def is_damage(error: Exception) -> bool:
    """Whether unpacking raised this. gzip and bz2 raise an OSError that has no number."""
    if isinstance(error, OSError):
        return error.errno is None
    return type(error).__module__ in ("zlib", "_lzma", "zipfile", "tarfile")


def _zipped(stream: Stream, depth: int) -> Iterator[tuple[str, Stream]]:
    with ExitStack() as stack:
        file = cast(IO[bytes], stream)
        if depth or not stream.seekable():  # its index is at its end
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            file = copy
        try:
            archive = stack.enter_context(zipfile.ZipFile(file))
            for sign, kind, next_step in _ZIPPED_KINDS:
                if not depth and sign in archive.namelist():
                    raise NotTextError(kind, next_step)
            for entry in archive.infolist():
                if not entry.filename.endswith("/"):
                    yield entry.filename, cast(Stream, stack.enter_context(archive.open(entry)))
        except RuntimeError as error:
            raise NotTextError(
                "a zip with a password or an unusual compression", "Unpack it first."
            ) from error
        except (ValueError, OSError) as error:  # an index that points nowhere
            raise zipfile.BadZipFile(error) from error


def _tarred(stream: Any) -> Iterator[tuple[str, Stream]]:
    import tarfile  # slow to load, and few logs need it

    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for entry in archive:
            if entry.isfile():
                yield entry.name, cast(Stream, archive.extractfile(entry))
