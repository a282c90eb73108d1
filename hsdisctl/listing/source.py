"""A log's bytes as text, however it was saved: gzip, UTF-16, CRLF, a prefix on every line."""

import io
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import webencodings

from hsdisctl.errors import InputError

CHUNK = 512 * 1024
LONGEST_LINE = 8 * 1024 * 1024

# HotSpot starts a line with each of these, so whatever stands before one was added later.
_MARKER = re.compile(
    r"\[MachCode\]|\[Disassembly\]|Compiled method \(|Decoding compiled method"
    r"|# A fatal error has|# There is insufficient memory|Instructions: \(pc="
)
_ROW = re.compile(r"(?<![^\s>|])(?:  |=>)?0x[0-9a-f]{8,16}: +(?:[0-9a-f]{2,8}|[a-z]{2,9})\s")
_PERFASM_MARGIN = re.compile(r"(?:\s|[\d.,]+%|[\u2190-\u21ff\u2500-\u257f])*")
_LONGEST_PREFIX = 300


def open_log(file: Path | int) -> io.BufferedReader:
    """By path or descriptor. The buffer is large so that a small log comes as one piece."""
    return io.BufferedReader(io.FileIO(file, closefd=isinstance(file, Path)), CHUNK)


def read_text(stream: io.BufferedReader) -> Iterator[str]:
    """Pieces of whole lines, each as soon as it arrives. What is not UTF-8 becomes `\\xe9`."""
    pieces, _ = webencodings.iter_decode(_chunks(stream), "utf-8", errors="backslashreplace")
    return _without_prefixes(_whole_lines(pieces))


def _chunks(stream: io.BufferedReader) -> Iterator[bytes]:
    if not stream.peek(2).startswith(b"\x1f\x8b"):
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


def _without_prefixes(pieces: Iterable[str]) -> Iterator[str]:
    prefix, has_markers = None, False
    for text in pieces:
        found = _MARKER.search(text)
        has_markers = has_markers or found is not None
        if not has_markers:  # a paste of bare rows; in a log, a program may print such rows itself
            found = _ROW.search(text)
        prefix = (found and _prefix_before(found, text)) or prefix
        yield prefix.sub("", text) if prefix else text


def _prefix_before(found: re.Match[str], text: str) -> re.Pattern[str] | None:
    """The shape of a timestamp, container name or quote mark before one of HotSpot's lines."""
    line_start = text.rfind("\n", 0, found.start()) + 1
    sample = text[line_start : found.start()]
    if len(sample) > _LONGEST_PREFIX or _PERFASM_MARGIN.fullmatch(sample):
        return None

    mark = sample.rstrip()
    shape = re.sub(r"(?:\\ )+", " +", re.sub(r"\d+", r"\\d+", re.escape(mark)))
    prefix = re.compile(rf"(?m)^{shape}[ \t]{{0,{max(len(sample) - len(mark), 1)}}}")
    # Output that merely broke into one line does not repeat on the next.
    following = text[line_start : line_start + 4096].split("\n")[1:-1][:3]
    return prefix if all(map(prefix.match, following)) else None
