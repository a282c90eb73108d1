"""Turns a log's bytes back into the text that the JVM wrote. Every reader starts here."""

import io
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import webencodings

from hsdisctl.errors import InputError
from hsdisctl.listing.transport import json_records, marks, packing, wrapping
from hsdisctl.listing.transport.prefixes import without_prefixes
from hsdisctl.listing.transport.writers import by_thread

CHUNK = 512 * 1024
LONGEST_LINE = 8 * 1024 * 1024
BIG_FILE = 4 * 1024 * 1024
"""Above this, other cores and a progress bar are worth their start-up."""
STANDARD_INPUT = Path("-")

_PROOF_OF_PLAIN = 64 * 1024


class CutOffError(InputError):
    """All the text that came before this is sound."""


def open_log(path: Path) -> io.BufferedReader:
    """`-` is standard input. The buffer is large so that a small log comes as one piece."""
    file = io.FileIO(0, closefd=False) if path == STANDARD_INPUT else io.FileIO(path)
    return io.BufferedReader(file, CHUNK)


def open_argument(path: Path) -> io.BufferedReader:
    try:
        return open_log(path)
    except OSError as error:
        raise InputError(
            f"Could not read {path}: {error.strerror}",
            "Give a crash report or log, or - to read standard input.",
        ) from error


def size_of(stream: io.BufferedReader) -> int:
    """0 for a pipe."""
    return os.fstat(stream.fileno()).st_size if stream.seekable() else 0


def in_memory(log: str | bytes) -> io.BufferedReader:
    content = log if isinstance(log, bytes) else log.encode(errors="backslashreplace")
    return io.BufferedReader(io.BytesIO(content), CHUNK)


def read_text(stream: io.BufferedReader) -> Iterator[str]:
    """Pieces of whole lines, each as soon as it arrives. What is not UTF-8 becomes `\\xe9`."""
    return by_thread(_as_written(stream))


def is_plain(path: Path) -> bool:
    """Whether the file starts with a JVM's own lines, with nothing done to them."""
    if path == STANDARD_INPUT or not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_PROOF_OF_PLAIN)
    head = head[: head.rfind(b"\n") + 1]
    try:
        text = "".join(_as_written(in_memory(head)))
    except InputError:
        return False
    return text == head.decode(errors="backslashreplace") and bool(marks.offsets(text))


@contextmanager
def plain_file(path: Path) -> Iterator[Path]:
    """The log as a file that can be mapped: itself if it is plain, or else a temporary copy."""
    if is_plain(path):
        yield path
        return
    with open_log(path) as stream, copied(_as_written(stream)) as copy:
        yield copy


@contextmanager
def copied(text: Iterable[str]) -> Iterator[Path]:
    """A temporary file that holds it."""
    with tempfile.TemporaryDirectory(prefix="hsdisctl-") as folder:
        copy = Path(folder, "plain.log")
        with copy.open("w", encoding="utf-8", newline="") as file:
            file.writelines(text)
        yield copy


def _as_written(stream: io.BufferedReader) -> Iterator[str]:
    try:
        yield from _members_text(packing.members(stream))
    except EOFError as error:
        raise CutOffError(
            "The compressed data is damaged: it is cut off, so the end of the log is missing.",
            "Copy the file again.",
        ) from error
    except Exception as error:
        if not packing.is_damage(error):
            raise
        raise InputError(
            f"The compressed data is damaged: {error}",
            "Copy the file again, or unpack what is left of it and give that.",
        ) from error


def _members_text(members: Iterable[packing.Member]) -> Iterator[str]:
    """An archive's files follow each other. A line names each but the first."""
    refusals: list[packing.NotTextError] = []
    notices: list[str] = []
    has_text = False
    for member in members:
        try:
            encoding = packing.encoding_of(member.stream)
        except packing.NotTextError as refusal:
            refusals.append(refusal)
            notices.append(f"==> {member.name!r} is {refusal.kind}, and is left out <==\n")
            continue
        if has_text:
            yield f"==> {member.name!r} <==\n"
        has_text = True
        yield from _unwrapped(_decoded(member.stream, encoding))
    if refusals and not has_text:
        raise refusals[0]
    if notices:
        yield "".join(notices)


def _decoded(stream: packing.Stream, encoding: str) -> Iterator[str]:
    chunks = iter(lambda: stream.read1(CHUNK), b"")
    text = webencodings.iter_decode(chunks, encoding, errors="backslashreplace")[0]
    return _whole_lines(wrapping.out_of_mail(_whole_lines(text)))


def _unwrapped(pieces: Iterable[str]) -> Iterator[str]:
    bare = wrapping.out_of_html(json_records.unwrapped(pieces))
    plain = map(wrapping.without_colours, map(wrapping.out_of_escapes, bare))
    checked = map(wrapping.require_no_table, map(json_records.require_unwrapped, plain))
    lines = without_prefixes(piece.replace("\N{NO-BREAK SPACE}", " ") for piece in checked)
    return map(wrapping.require_unfolded, lines)


def _whole_lines(pieces: Iterable[str]) -> Iterator[str]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    unfinished = ""
    for piece in pieces:
        text = unfinished + newlines.decode(piece)
        end = text.rfind("\n") + 1
        unfinished = text[end:]
        if end:
            yield text[:end].lstrip("\0")
        if len(unfinished) > LONGEST_LINE:
            raise InputError(
                f"The input has a line of more than {LONGEST_LINE >> 20} MB, so it is no JVM log.",
                "Give the text file that the JVM wrote.",
            )
    if unfinished:
        yield unfinished + "\n"
