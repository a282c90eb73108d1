"""Takes apart a text that holds several files: an archive's, or logs that were joined."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from hsdisctl.patterns import regex
from hsdisctl.sources.logs import spans

# The first is the line that `source` puts above each file of an archive but the first.
_MEMBER = regex(rb"""\n==> ['"](.+)['"] <==(?=\n)""")
_LOG_TOP = regex(rb"<hotspot_log ")
_THREAD_FILE = regex(r"hs_c\d+_pid\d+\.log")
_XML_DECLARATION = 200
"""Bytes. That line stands above a compile log's first tag."""
_CHUNK = 1024 * 1024


class Part(Struct, frozen=True):
    path: Path
    name: str = ""
    """What the archive calls it, if that is known."""


@contextmanager
def parts_of(plain: Path) -> Iterator[list[Part]]:
    """The file itself, or a copy of each part. Compiler threads' files lie beside those."""
    names = _starts(plain)
    if len(names) == 1:
        yield [Part(plain)]
        return
    starts = sorted(names)
    with tempfile.TemporaryDirectory(prefix="hsdisctl-") as folder, plain.open("rb") as whole:
        parts = []
        for start, end in zip(starts, [*starts[1:], plain.stat().st_size], strict=True):
            thread_file = _THREAD_FILE.fullmatch(names[start].rpartition("/")[2])
            path = Path(folder, thread_file[0] if thread_file else f"{start}.log")
            with path.open("wb") as copy:
                for at in range(start, end, _CHUNK):
                    copy.write(whole.read(min(_CHUNK, end - at)))
            if not thread_file:
                parts.append(Part(path, names[start]))
        yield parts


def _starts(plain: Path) -> dict[int, str]:
    """The name of each part, by its offset."""
    names, tops = {0: ""}, []
    with plain.open("rb") as file:
        for offset, piece in spans.pieces(file):
            for found in _MEMBER.finditer(piece):
                names[offset + found.end() + 1] = found[1].decode(errors="replace")
            tops += [offset + found.start() for found in _LOG_TOP.finditer(piece)]
    for top in tops:
        if not any(0 <= top - start < _XML_DECLARATION for start in names):
            names[top] = ""
    return names
