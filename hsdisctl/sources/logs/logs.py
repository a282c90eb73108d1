"""Opens whatever a user calls a log as Recordings, one for each JVM."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hsdisctl.errors import InputError
from hsdisctl.listing import source
from hsdisctl.model.recording import Recording
from hsdisctl.sources import saved
from hsdisctl.sources.logs.compilelog import START, is_as_written
from hsdisctl.sources.logs.compilelog.log import CompileLog
from hsdisctl.sources.logs.plain import read_plain
from hsdisctl.sources.logs.spans import Span

_SAVED = re.compile(rb'\s*\{\s*"(?:jvms"|format"\s*:\s*\d)')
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
    if (path / saved.FILE_NAME).is_file():
        return [path / saved.FILE_NAME]
    if logs := sorted(each for each in path.glob("*") if is_as_written(each)):
        return logs
    raise InputError(
        f"The folder {path} holds no saved recording and no LogCompilation file.",
        "Give the folder that `asm --save` wrote, or the log's own file.",
    )


def _open(file: Path, arch: str | None, stack: ExitStack) -> list[Recording]:
    if is_as_written(file):
        return [CompileLog(file)]
    if file.is_file() and _SAVED.match(Span(file, 0, 200).read()):
        return [*saved.load(file.read_bytes(), file)]  # not to be taken for a program's JSON logs
    plain = stack.enter_context(source.plain_file(file))
    top = Span(plain, 0, _TOP).read()
    if _SAVED.match(top) or file.name == saved.FILE_NAME:
        return [*saved.load(plain.read_bytes(), file)]
    if START.search(top.decode(errors="replace")):
        return [CompileLog(plain, file.parent)]
    return [*read_plain(plain, arch)]
