"""Opens whatever a user calls a log as Recordings, one for each JVM."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from hsdisctl.errors import InputError
from hsdisctl.listing import source
from hsdisctl.listing.openj9.trace import is_trace
from hsdisctl.model.recording import Recording
from hsdisctl.patterns import regex
from hsdisctl.sources import saved
from hsdisctl.sources.logs.compilelog import START, is_as_written
from hsdisctl.sources.logs.compilelog.log import CompileLog
from hsdisctl.sources.logs.openj9 import Traces
from hsdisctl.sources.logs.parts import parts_of
from hsdisctl.sources.logs.plain import read_plain
from hsdisctl.sources.logs.spans import Span

_SAVED = regex(rb'\s*\{\s*"(?:jvms"|format"\s*:\s*\d)')
_SAVED_BELOW = regex(rb'"jvms"\s*:\s*\[\s*\{\s*"release"')
"""Finds a recording whose top is damaged, as by a merge conflict."""
_TOP = 256 * 1024
_TOP_PIECES = 4


@contextmanager
def open_recordings(path: Path, arch: str | None = None) -> Iterator[list[Recording]]:
    """A LogCompilation file, console output, a saved recording, or a folder or archive of logs.

    The JVM that started first comes first. Files are only read.
    """
    with ExitStack() as stack:
        found = [each for file in _files(path) for each in _open(file, arch, stack)]
        yield sorted(found, key=lambda each: each.jvm.started)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if (path / saved.RECORDING.file_name).is_file():
        return [path / saved.RECORDING.file_name]
    tops = {each: _top_of(each) for each in sorted(path.glob("*")) if each.is_file()}
    # Console output adds nothing to a log.
    for mark in ("<hotspot_log ", "Compiled method (", "<jitlog>"):
        if logs := [each for each, top in tops.items() if mark in top]:
            return logs
    saved.RECORDING.refuse_other_kind(path)
    raise InputError(
        f"The folder {path} holds no saved recording and no log of the JIT.",
        "Give the folder that `asm --save` wrote, or the log's own file.",
    )


def _top_of(file: Path) -> str:
    """As text, however it is packed. Empty if it is none, unless it is named as a log is."""
    try:
        with source.open_log(file) as stream:
            return "".join(islice(source.read_text(stream), _TOP_PIECES))
    except (InputError, OSError) as error:
        if ".log" not in file.suffixes:
            return ""
        raise InputError(
            f"Could not read {file}: {error}", "Take it out of the folder, or give one log's file."
        ) from error


def _open(file: Path, arch: str | None, stack: ExitStack) -> list[Recording]:
    if file.is_file() and _SAVED.match(Span(file, 0, 200).read()):
        return _saved(file, file)  # not to be taken for a program's JSON logs
    plain = file if is_as_written(file) else stack.enter_context(source.plain_file(file))
    top = Span(plain, 0, _TOP).read()
    if _SAVED.match(top) or _SAVED_BELOW.search(top) or file.name == saved.RECORDING.file_name:
        return _saved(plain, file)
    found: list[Recording] = []
    for part in stack.enter_context(parts_of(plain)):
        folder = file.parent if part.path == plain else part.path.parent
        for each in _read(part.path, folder, arch):
            each.file_name = part.name or (file.name if part.path == plain else "")
            found.append(each)
    return [each for each in found if each.compilations or each.jvm.started] or found[:1]


def _saved(plain: Path, given: Path) -> list[Recording]:
    return [*saved.load(saved.RECORDING.content_of(plain), given)]


def _read(log: Path, folder: Path, arch: str | None) -> Sequence[Recording]:
    top = Span(log, 0, _TOP).text()
    if START.search(top):
        return [CompileLog(log, folder)]
    return [Traces([log])] if is_trace(top) else read_plain(log, arch)
