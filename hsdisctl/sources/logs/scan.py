"""Reads any text once, for its terms and for what it says of the JIT's decisions."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path

from hsdisctl.listing import source
from hsdisctl.model.recording import Recording
from hsdisctl.sources.logs.compilelog import START, is_as_written
from hsdisctl.sources.logs.compilelog.elements import text_of
from hsdisctl.sources.logs.compilelog.log import CompileLog
from hsdisctl.sources.logs.console import ConsoleLog
from hsdisctl.sources.logs.spans import Span

_SAMPLE = 256 * 1024
"""Bytes. A compile log repeats the same few tags, so its top and its end have all of its terms."""


@contextmanager
def scan(text: Iterator[str], path: Path | None) -> Iterator[tuple[Recording, Iterator[str]]]:
    """The text as a Recording, and its pieces. Take all the pieces before asking the Recording.

    `path` is the file that the text is from, if it is from one.
    """
    first = next(text, "")
    text = chain([first], text)
    if not START.search(first):
        console = ConsoleLog()
        yield console, console.watch(text)
        return
    with nullcontext(path) if path and is_as_written(path) else source.copied(text) as file:
        log = CompileLog(file, path and path.parent)
        index, size = log.index, file.stat().st_size
        printed = [*index.code.spans, *index.opto.values(), *filter(None, [index.complaint])]
        ends = [Span(file, 0, _SAMPLE), Span(file, max(size - _SAMPLE, 0), size)]
        yield log, map(text_of, _in_order([*ends, *printed]))


def _in_order(spans: list[Span]) -> Iterator[bytes]:
    """Whole lines, and none twice."""
    done = 0
    for span in sorted(spans, key=lambda each: each.start):
        start, end = max(span.start, done), span.end or span.start + _SAMPLE
        content = Span(span.path, start, end).read() if start < end else b""
        if content := content[: content.rfind(b"\n") + 1]:
            done = start + len(content)
            yield content
