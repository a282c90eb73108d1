"""Reading a log in pieces, and going back to a place in it."""

import io

import pytest

from hsdisctl.model.java.names import parse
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


def test_a_piece_is_cut_before_what_is_kept_together_or_else_at_a_line(monkeypatch):
    monkeypatch.setattr(spans, "_PIECE", 10)
    pieces = spans.pieces(io.BytesIO(b"a\n<t>\nb\nc\nd\ne\nfghijk"), b"\n<t")
    assert list(pieces) == [(-1, b"\na"), (1, b"\n<t>\nb\nc\nd\ne"), (13, b"\nfghijk")]


@pytest.mark.parametrize("end", [None, 20])
def test_no_span_is_read_past_the_limit(end, tmp_path, monkeypatch):
    monkeypatch.setattr(spans, "_LONGEST_SPAN", 4)
    (path := tmp_path / "log").write_bytes(LOG)
    assert spans.Span(path, 0, end).read() == b"<a/>"


def test_a_text_may_mention_a_method_if_it_has_the_longest_plain_part_of_both_names():
    may_mention = spans.may_mention(parse("Codec::aödecode"))
    texts = [b"Codec a\\u00f6decode", b"Codec a", b"Other decode"]
    assert list(map(may_mention, texts)) == [True, False, False]
