"""A decoded log, page by page: for a terminal, for a pipe, or as one JSON object."""

from collections.abc import Iterable, Iterator, Mapping

import msgspec

from hsdisctl.explain.crash.groups import CrashGroups
from hsdisctl.listing import CodeBlob
from hsdisctl.listing.convert import Converted
from hsdisctl.render import assembly, crash, listing
from hsdisctl.render.text import Line, as_bytes


def for_terminal(pages: Iterable[Converted[list[str | CodeBlob]]], full: bool) -> Iterator[Line]:
    groups = CrashGroups()
    for page in pages:
        if page.crash and (groups.add(page.crash) or full):
            yield from crash.lines(page.crash, with_arrows=True)
            yield []
            if not full:
                yield [("--full shows the whole report, with all its code decoded.", "dim")]
        for item in page.body if full or not page.crash else ():
            if isinstance(item, str):
                yield from assembly.text_lines(item)
            else:
                yield from assembly.block_lines(item)
    if groups.count > 1:
        yield from crash.group_lines(groups.commonest_first())


def for_pipe(pages: Iterable[Converted[bytes]], full: bool) -> Iterator[bytes]:
    groups = CrashGroups()
    for page in pages:
        if page.crash and (groups.add(page.crash) or full):
            yield as_bytes([*crash.lines(page.crash, with_arrows=False), []])
        if full or not page.crash:
            yield page.body
    if groups.count > 1:
        yield as_bytes(crash.group_lines(groups.commonest_first()))


class JsonObject:
    """The blocks come first, because what is known of the whole log is known only at its end."""

    def __init__(self, schema: int) -> None:
        self._opening = b'{"schema": %d, "blocks": [\n' % schema
        self._arch: str | None = None
        self._crashes: list[dict[str, object]] = []
        self._groups = CrashGroups()
        self._last: listing.JsonBlock | None = None
        """It is left open, since the next page may continue it."""

    def add(self, page: Converted[list[listing.JsonBlock]]) -> bytes:
        self._arch = self._arch or page.cpu
        if page.crash:
            self._crashes.append(crash.as_json(page.crash))
            self._groups.add(page.crash)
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
        rest: dict[str, object] = {"arch": self._arch, "fault": fault, "crashes": self._crashes}
        rest |= {"crash_groups": crash.groups_json(self._groups.commonest_first()), **more}
        closing = self._last.closing() if self._last else b""
        return closing + b"\n]," + msgspec.json.format(listing.encoded(rest))[1:] + b"\n"
