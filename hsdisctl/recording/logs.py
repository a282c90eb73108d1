"""Opens whatever a user calls a log as Recordings, one for each JVM."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hsdisctl.errors import InputError
from hsdisctl.listing import source
from hsdisctl.recording.compilelog.log import START, CompileLog
from hsdisctl.recording.model import Recording
from hsdisctl.recording.spans import Span

_AS_WRITTEN = re.compile(rb"<\?xml [^>]*>\r?\n<hotspot_log ")
_SAVED = re.compile(rb'\s*\{\s*"format"')
_TOP = 256 * 1024


@contextmanager
def open_recordings(path: Path, arch: str | None = None) -> Iterator[list[Recording]]:
    """A LogCompilation file, console output, a saved recording, or a folder of such files.

    The JVM that started first comes first. Files are only read.
    """
    with ExitStack() as stack:
        found = [each for file in _files(path) for each in _open(file, arch, stack)]
        yield sorted(found, key=lambda each: each.jvm.started)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    from hsdisctl.recording.saved import FILE_NAME

    if (path / FILE_NAME).is_file():
        return [path / FILE_NAME]
    if logs := sorted(each for each in path.glob("*") if is_as_written(each)):
        return logs
    raise InputError(
        f"The folder {path} holds no saved recording and no LogCompilation file.",
        "Give the folder that `asm --save` wrote, or the log's own file.",
    )


def is_as_written(file: Path) -> bool:
    return file.is_file() and _AS_WRITTEN.match(Span(file, 0, 200).read()) is not None


def _open(file: Path, arch: str | None, stack: ExitStack) -> list[Recording]:
    if is_as_written(file):
        return [CompileLog(file)]
    clean = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hsdisctl-"))) / "log"
    with source.open_log(0 if str(file) == "-" else file) as stream, clean.open("wb") as copy:
        copy.writelines(piece.encode() for piece in source.read_text(stream))
    top = Span(clean, 0, _TOP).read()
    if START.search(top.decode(errors="replace")):
        return [CompileLog(clean, file.parent)]
    if _SAVED.match(top):
        from hsdisctl.recording.saved import load

        return [*load(clean.read_bytes(), file)]
    from hsdisctl.recording.plain import read_plain

    return [*read_plain(clean, arch)]
