"""Reading a log in pieces, and going back to a place in it."""

import io

import pytest

from hsdisctl.sources.logs import spans

LOG = b"<a/>\n<trap>\n<at/>\na line that is longer than a piece\n<trap>\n<at/>\ncut"


@pytest.mark.parametrize("size", [1, 7, 16, 1000])
def test_pieces_cover_the_log_and_each_is_at_its_offset(size, monkeypatch):
    monkeypatch.setattr(spans, "_PIECE", size)
    pieces, whole = list(spans.pieces(io.BytesIO(LOG), b"\n<trap")), b"\n" + LOG
    assert b"".join(piece for _, piece in pieces) == whole
    assert all(whole.startswith(piece, offset + 1) for offset, piece in pieces)


def test_a_span_that_is_still_open_reaches_the_end(tmp_path):
    (path := tmp_path / "log").write_bytes(LOG)
    assert spans.Span(path, 5, 11).read() == b"<trap>"
    assert spans.Span(path, len(LOG) - 3).read() == b"cut"
