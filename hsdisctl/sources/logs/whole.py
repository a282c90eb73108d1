"""Reads any text once, for its words and for whatever it says of the JIT's decisions."""

from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path

from hsdisctl.listing import source
from hsdisctl.model.decisions import Decisions
from hsdisctl.sources.logs.compilelog import START, is_as_written
from hsdisctl.sources.logs.console import ConsoleReader
from hsdisctl.sources.logs.spans import Span

_SAMPLE = 256 * 1024
"""Bytes. A compile log repeats the same few tags, so its top and its end have all of its words."""


class WholeLog:
    def __init__(self, text: Iterator[str], path: Path | None) -> None:
        """`path` is the file that the text is from, if it is from one."""
        self._text, self._path = text, path
        self.decisions: Decisions | None = None
        """Known once the pieces have been taken."""
        self.compile_log: Path | None = None

    def pieces(self) -> Iterator[str]:
        first = next(self._text, "")
        text = chain([first], self._text)
        if START.search(first):
            yield from self._of_compile_log(text)
        else:
            reader = ConsoleReader()
            yield from reader.watch(text)
            self.decisions = reader.decisions()

    def _of_compile_log(self, text: Iterator[str]) -> Iterator[str]:
        from hsdisctl.sources.logs.compilelog.elements import text_of
        from hsdisctl.sources.logs.compilelog.log import CompileLog
        from hsdisctl.sources.logs.compilelog.sweep import decisions_in

        path = self.compile_log = self._path
        with nullcontext(path) if path and is_as_written(path) else source.copied(text) as file:
            log = CompileLog(file, path and path.parent)
            self.decisions = decisions_in(log) if log.compilations or log.index.tasks else None
            index, size = log.index, file.stat().st_size
            wordy = [*index.code.spans, *index.opto.values(), *filter(None, [index.complaint])]
            ends = [Span(file, 0, _SAMPLE), Span(file, max(size - _SAMPLE, 0), size)]
            for content in _in_order([*ends, *wordy]):
                yield text_of(content)


def _in_order(spans: list[Span]) -> Iterator[bytes]:
    """Whole lines, and none twice."""
    done = 0
    for span in sorted(spans, key=lambda each: each.start):
        start, end = max(span.start, done), span.end or span.start + _SAMPLE
        content = Span(span.path, start, end).read() if start < end else b""
        if content := content[: content.rfind(b"\n") + 1]:
            done = start + len(content)
            yield content
