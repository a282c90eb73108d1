"""Reads any HotSpot log, or a trace log of OpenJ9's, from top to bottom."""

import io
from collections.abc import Iterator
from pathlib import Path

from hsdisctl.listing import cpus, source
from hsdisctl.listing.crash.fault import Crash, read_crash
from hsdisctl.listing.hotspot import blocks
from hsdisctl.listing.hotspot.blocks import Options
from hsdisctl.listing.model import Block
from hsdisctl.listing.openj9 import trace as openj9
from hsdisctl.listing.pages import Page, paginate

Item = str | Block | Crash
"""Text is whole lines that are not code. A crash comes just before its report's text and blocks."""

DEFAULTS = Options()


def read_blocks(
    log: Path | str, arch: str | None = None, options: Options = DEFAULTS
) -> Iterator[Block]:
    """The code in a log, whether it was hex or already disassembled."""
    return (item for item in read_log(log, arch, options) if isinstance(item, Block))


def read_log(
    log: Path | str, arch: str | None = None, options: Options = DEFAULTS
) -> Iterator[Item]:
    """Everything in a log, in order. A `str` is the log's text, not its name."""
    with source.open_log(log) if isinstance(log, Path) else _in_memory(log) as file:
        for page in read_pages(file, arch):
            yield from read_page(page, options)


def read_pages(stream: io.BufferedReader, arch: str | None = None) -> Iterator[Page]:
    """The quick first half of `read_log`. Other processes can do `read_page`, the second."""
    return paginate(source.read_text(stream), cpus.cpu_called(arch) if arch else None)


def read_page(page: Page, options: Options = DEFAULTS) -> Iterator[Item]:
    if page.is_openj9:
        return openj9.read(page.text, options.wanted)
    return read_crash(page, options) if page.is_crash else blocks.read(page, options)


def _in_memory(text: str) -> io.BufferedReader:
    return io.BufferedReader(io.BytesIO(text.encode()), source.CHUNK)
