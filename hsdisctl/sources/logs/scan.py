"""Reads any text once, for its terms and for what it says of the JIT's decisions."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path

from hsdisctl.listing import source
from hsdisctl.model.recording import Recording
from hsdisctl.sources.logs.compilelog import START, is_as_written
from hsdisctl.sources.logs.compilelog.elements import text_of
from hsdisctl.sources.logs.compilelog.log import CompileLog
from hsdisctl.sources.logs.console import ConsoleLog
from hsdisctl.sources.logs.parts import parts_of
from hsdisctl.sources.logs.spans import Span

_SAMPLE = 256 * 1024
"""Bytes. A compile log repeats the same few tags, so its top and its end have all of its terms."""


@contextmanager
def scan(text: Iterator[str], path: Path | None) -> Iterator[tuple[list[Recording], Iterator[str]]]:
    """The text as a Recording for each JVM, and its pieces. Take all the pieces first.

    `path` is the file that the text is from, if it is from one.
    """
    first = next(text, "")
    text = chain([first], text)
    if not START.search(first):
        console = ConsoleLog()
        yield [console], console.watch(text)
        return
    with ExitStack() as stack:
        file = path if path and is_as_written(path) else stack.enter_context(source.copied(text))
        logs = [
            CompileLog(part.path, path.parent if path and part.path == file else None)
            for part in stack.enter_context(parts_of(file))
        ]
        yield [*logs], (text_of(piece) for log in logs for piece in _in_order(_with_terms(log)))


def _with_terms(log: CompileLog) -> list[Span]:
    index, file, size = log.index, log.path, log.path.stat().st_size
    printed = [*index.code.spans, *index.opto.values(), *filter(None, [index.complaint])]
    return [Span(file, 0, _SAMPLE), Span(file, max(size - _SAMPLE, 0), size), *printed]


def _in_order(spans: list[Span]) -> Iterator[bytes]:
    """Whole lines, and none twice."""
    done = 0
    for span in sorted(spans, key=lambda each: each.start):
        start, end = max(span.start, done), span.end or span.start + _SAMPLE
        content = Span(span.path, start, end).read() if start < end else b""
        if content := content[: content.rfind(b"\n") + 1]:
            done = start + len(content)
            yield content
