"""A decoded log, page by page: for a terminal, for a pipe, or as one JSON object."""

from collections.abc import Iterable, Iterator, Mapping

import msgspec

from hsdisctl.listing import CodeBlob
from hsdisctl.listing.convert import Converted
from hsdisctl.render import assembly, crash, listing
from hsdisctl.render.text import Line, printable, text_of


def for_terminal(pages: Iterable[Converted[list[str | CodeBlob]]], full: bool) -> Iterator[Line]:
    for page in pages:
        if page.crash:
            yield from crash.lines(page.crash, with_arrows=True)
            yield []
        if page.crash and not full:
            yield [("--full shows the whole report, with all its code decoded.", "dim")]
            continue
        for item in page.body:
            if isinstance(item, str):
                yield from assembly.text_lines(item)
            else:
                yield from assembly.block_lines(item)


def for_pipe(pages: Iterable[Converted[bytes]], full: bool) -> Iterator[bytes]:
    for page in pages:
        if page.crash:
            lines = [*crash.lines(page.crash, with_arrows=False), []]
            yield printable("".join("".join(map(text_of, line)) + "\n" for line in lines)).encode()
        if full or not page.crash:
            yield page.body


class JsonObject:
    """The blocks come first, because what is known of the whole log is known only at its end."""

    def __init__(self, schema: int) -> None:
        self._opening = b'{"schema": %d, "blocks": [\n' % schema
        self._arch: str | None = None
        self._crashes: list[dict[str, object]] = []
        self._last: listing.JsonBlock | None = None
        """It is left open, since the next page may continue it."""

    def add(self, page: Converted[list[listing.JsonBlock]]) -> bytes:
        self._arch = self._arch or page.cpu
        if page.crash:
            self._crashes.append(crash.as_json(page.crash))
        parts, self._opening = [self._opening], b""
        for block in page.body:
            if self._last and block.continues:
                self._last.sections += block.sections
                self._last.lost_bytes += block.lost_bytes
                parts += b",", block.instructions
                continue
            if self._last:
                parts += self._last.closing(), b",\n"
            parts += block.opening, block.instructions
            self._last = block
        return b"".join(parts)

    def end(self, more: Mapping[str, object]) -> bytes:
        fault = self._crashes[0]["fault"] if self._crashes else None
        rest = {"arch": self._arch, "fault": fault, "crashes": self._crashes, **more}
        closing = self._last.closing() if self._last else b""
        return closing + b"\n]," + msgspec.json.format(listing.encoded(rest))[1:] + b"\n"
