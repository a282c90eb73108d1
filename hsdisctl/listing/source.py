"""A log's bytes as text, however it was saved: gzip, UTF-16, CRLF, a prefix on every line."""

import io
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import webencodings

from hsdisctl.errors import InputError
from hsdisctl.listing.prefixes import without_prefixes

CHUNK = 512 * 1024
LONGEST_LINE = 8 * 1024 * 1024


def open_log(file: Path | int) -> io.BufferedReader:
    """By path or descriptor. The buffer is large so that a small log comes as one piece."""
    return io.BufferedReader(io.FileIO(file, closefd=isinstance(file, Path)), CHUNK)


def read_text(stream: io.BufferedReader) -> Iterator[str]:
    """Pieces of whole lines, each as soon as it arrives. What is not UTF-8 becomes `\\xe9`."""
    pieces, _ = webencodings.iter_decode(_chunks(stream), "utf-8", errors="backslashreplace")
    return without_prefixes(_whole_lines(pieces))


def _chunks(stream: io.BufferedReader) -> Iterator[bytes]:
    start = stream.peek(8)
    if start.startswith(b'{"log":'):
        raise InputError(
            "This is Docker's own log file, with each line inside JSON.",
            "Use `docker logs NAME | hsdisctl decode -`, or unwrap it with `jq -j .log FILE`.",
        )
    if not start.startswith(b"\x1f\x8b"):
        yield from iter(lambda: stream.read1(CHUNK), b"")
        return

    import gzip

    try:
        with gzip.GzipFile(fileobj=stream) as unpacked:
            yield from iter(lambda: unpacked.read1(CHUNK), b"")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(
            f"The gzip data is damaged: {error}",
            "Copy the file again, or decode what is left of it: zcat FILE | hsdisctl decode -",
        ) from error


def _whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    unfinished = ""
    for piece in pieces:
        text = unfinished + newlines.decode(piece).replace("\N{NO-BREAK SPACE}", " ")
        end = text.rfind("\n") + 1
        unfinished = text[end:]
        if end:
            yield text[:end]
        if len(unfinished) > LONGEST_LINE:
            raise InputError(
                f"The input has a line of more than {LONGEST_LINE >> 20} MB, so it is no JVM log.",
                "Give the text file that the JVM wrote, or its gzip.",
            )
    if unfinished:
        yield unfinished + "\n"
