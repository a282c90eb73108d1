"""Where a block that is too long for a page is cut."""

from hsdisctl.listing import Method, Origin
from hsdisctl.listing.hotspot import page_splits
from hsdisctl.listing.hotspot.headers import Header
from hsdisctl.model.isa.cpus import CPUS
from tests.listing.logs import START, header, rows

CODE = rows(dict.fromkeys(range(4), "nop"))
X86 = CPUS["x86_64"]


def hex_rows(*texts):
    return rows({4 * number: text for number, text in enumerate(texts)})


def test_a_split_goes_above_the_comment_on_its_row():
    last = rows({4: ";   {poll}"}) + rows({4: "retq"})
    assert page_splits.find(CODE + last, 0, None, None).offset == len(CODE)


def test_a_block_that_was_split_before_keeps_its_header():
    resumed = Header(7, Origin("stub"), (1,))
    expected = Header(0, Origin("stub"), (1, START + 3), is_resumed=True)
    assert page_splits.find(CODE, 0, X86, resumed).header == expected


def test_the_header_is_that_of_the_last_block_with_its_signature():
    above = header(4).replace("run", "other") + CODE
    signature = "  # {method} &apos;run&apos; &apos;()V&apos; in &apos;a/B&apos;\n"
    split = page_splits.find(above + header(4) + signature + CODE, len(above), None, None)
    assert (split.header.origin.method, split.header.end) == (
        Method("a.B", "run", "()V"),
        START + 4,
    )


def test_hex_is_split_at_the_last_row_that_begins_with_an_instruction():
    text = hex_rows(*["9090 9090"] * 8, "9090 90b8", "0101 0101")
    split = page_splits.find(text, 0, X86, None)
    assert (split.offset, split.header.starts) == (len(text) // 10 * 8, (START + 32,))


def test_hex_with_no_certain_start_is_split_at_its_last_row_and_claims_none():
    text = hex_rows(*["9090 9090"] * 4)
    split = page_splits.find(text, 0, X86, None)
    assert (split.offset, split.header.starts) == (len(text) // 4 * 3, ())
