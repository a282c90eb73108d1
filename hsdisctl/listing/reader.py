"""Reads any HotSpot log, or a trace log of OpenJ9's, from top to bottom."""

import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from hsdisctl.listing import cpus, source
from hsdisctl.listing.crash.fault import Crash, read_crash
from hsdisctl.listing.hotspot import blocks
from hsdisctl.listing.hotspot.blocks import Options
from hsdisctl.listing.openj9 import trace as openj9
from hsdisctl.listing.pages import Page, paginate
from hsdisctl.model.code import CodeBlob
from hsdisctl.privacy.code import without_strings

P = TypeVar("P")
T = TypeVar("T")

Item = str | CodeBlob | Crash
"""Text is whole lines that are not code. A crash comes just before its report's text and blocks."""

DEFAULTS = Options()


def read_blocks(
    log: Path | str, arch: str | None = None, options: Options = DEFAULTS
) -> Iterator[CodeBlob]:
    """The code in a log, whether it was hex or already disassembled."""
    return (item for item in read_log(log, arch, options) if isinstance(item, CodeBlob))


def read_log(
    log: Path | str, arch: str | None = None, options: Options = DEFAULTS
) -> Iterator[Item]:
    """Everything in a log, in order. A `str` is the log's text, not its name."""
    with source.open_log(log) if isinstance(log, Path) else source.in_memory(log) as file:
        parts: list[CodeBlob] = []
        for page in read_pages(file, arch):
            items = list(read_page(page, options))
            if parts and items and isinstance(items[0], CodeBlob) and items[0].continues:
                parts.append(items[0])
                del items[0]
            if parts and (items or not page.stops_short):
                yield _joined(parts)
                parts = []
            if page.stops_short and items and isinstance(items[-1], CodeBlob):
                parts.append(items[-1])
                del items[-1]
            yield from items
        if parts:
            yield _joined(parts)


def read_pages(stream: io.BufferedReader, arch: str | None = None) -> Iterator[Page]:
    """The quick first half of `read_log`. Other processes can do `read_page`, the second."""
    return paginate(source.read_text(stream), cpus.cpu_called(arch) if arch else None)


def read_page(page: Page, options: Options = DEFAULTS) -> Iterator[Item]:
    if page.is_openj9:
        text = page.text if options.constants else without_strings(page.text)
        return openj9.read(text, options.wanted)
    return read_crash(page, options) if page.is_crash else blocks.read(page, options)


def map_pages(read: Callable[[P], T], pages: Iterable[P], in_parallel: bool) -> Iterator[T]:
    if not in_parallel:
        return map(read, pages)

    from hsdisctl.listing import parallel  # multiprocessing is slow to load

    return parallel.map_pages(read, pages)


def _joined(parts: list[CodeBlob]) -> CodeBlob:
    first = parts[0]
    return replace(
        first,
        instructions=tuple(each for part in parts for each in part.instructions),
        footer=tuple(line for part in parts for line in part.footer),
        printed=first.printed and "".join(part.printed or "" for part in parts),
        lost_bytes=sum(part.lost_bytes for part in parts),
    )
