"""The blocks of one page."""

import pytest

from hsdisctl.listing import CodeBlob, Options, Origin
from hsdisctl.listing.hotspot import blocks, finding
from hsdisctl.listing.hotspot.headers import Header
from hsdisctl.listing.pages import Page
from hsdisctl.model.isa.cpus import CPUS
from tests.listing.logs import START, header, rows

CODE = rows({0: "nop", 1: "retq"})
CLOSER = "[/Disassembly]\n"
DECODING = f"Decoding compiled method {START - 64:#018x}:\n"


def blobs(text, cpu=None, **facts):
    page = Page(text, cpu and CPUS[cpu], **facts)
    return [each for each in blocks.read(page, Options()) if isinstance(each, CodeBlob)]


def machcode(texts):
    return f"[MachCode]\n{rows(texts)}[/MachCode]\n"


def test_a_block_has_its_own_header_and_the_text_around_it_stays():
    page = Page(f"before\n{header(2)}{CODE}{CLOSER}after\n", None)
    before, block, after = blocks.read(page, Options())
    assert (before, block.header, block.printed) == ("before\n", header(2), CODE + CLOSER)
    assert (block.footer, block.in_xml, after) == ((CLOSER.strip(),), False, "after\n")


@pytest.mark.parametrize(("above", "names"), [("", ["earlier", ""]), (header(2), ["a.B::run", ""])])
def test_only_a_first_block_without_a_header_resumes_the_page_before(above, names):
    resumed = Header(0, Origin("earlier"), is_resumed=True)
    found = blobs(above + (CODE + CLOSER) * 2, resumes=resumed)
    assert [each.origin.name for each in found] == names
    assert [each.continues for each in found] == [not above, False]


def test_only_the_last_block_of_a_page_that_stops_short_may_lack_its_end():
    method = header(41) + CODE
    assert [x.lost_bytes for x in blobs(method + CLOSER + method, stops_short=True)] == [40, 0]


@pytest.mark.parametrize(("above", "lost"), [(DECODING, 40), ("", 0)])
def test_only_a_compiled_method_is_expected_to_have_no_gaps(above, lost):
    (block,) = blobs(above + rows({0: "nop", 40: "retq"}))
    assert block.lost_bytes == lost


def test_jdk_8s_record_below_a_method_names_its_compilation():
    (block,) = blobs(f"{DECODING}{CODE}<nmethod compile_id='7' address='{START - 64:#x}'/>\n")
    assert block.origin.compile_id == 7


def test_the_pages_cpu_counts_before_what_the_text_suggests():
    text = rows({0: "pushq %rbp", 1: "retq"})
    assert [blobs(text, cpu)[0].cpu for cpu in ("x86", None)] == ["x86", "x86_64"]


def test_an_ampersand_alone_is_no_xml():
    (block,) = blobs(rows({0: "nop ; a &amp; b", 1: "retq"}))
    assert (block.in_xml, block.instructions[0].comments) == (False, ("a &amp; b",))


def test_hex_without_a_header_is_certain_from_its_opening_mark():
    (block,) = blobs(machcode({0: "90c3"}), "x86_64")
    assert [(x.mnemonic, x.certain) for x in block.instructions] == [("nop", True), ("retq", True)]
    assert (block.instructions[0].heading, block.printed) == (("[Disassembly]",), None)


def test_decoded_hex_has_no_text_of_the_logs_even_where_it_lacks_bytes():
    (block,) = blobs(header(4) + machcode({0: "90c3"}), "x86_64")
    assert (block.lost_bytes, block.printed) == (2, None)


def test_the_last_row_of_hex_is_mended_by_the_headers_range():
    (block,) = blobs(header(4) + machcode({0: "9090 ?!\n90c3"}).replace("?!", "*"), "x86_64")
    assert b"".join(each.bytes for each in block.instructions).hex() == "909090c3"


def test_the_constants_above_the_code_go_with_the_block():
    pool = f"[Constant Pool]\n  {START - 8:#018x} (offset:    0): 0x00000002   0x{2:016x}\n"
    assert blobs(header(2) + pool + CODE)[0].constants == {START - 8: 2}


@pytest.mark.parametrize(
    "line",
    [
        "[MachCode]",
        "[Disassembly]",
        "Compiled method (c2)",
        "Decoding ExceptionStub",
        "</print_nmethod>",
        "=" * 20,
        "....[Hottest Region 2]",
        "```",
        "# A fatal error",
    ],
)
def test_a_line_that_begins_something_else_ends_a_block(line):
    _, (first, _) = finding.find(Page(f"{CODE}{line}\n{CODE}", None))
    assert first.end == len(CODE)


@pytest.mark.parametrize(
    ("below", "stops_short", "is_taken"),
    [("words\n", True, True), ("words\n", False, False), ("words\n```\n", True, False)],
)
def test_a_block_that_goes_on_takes_the_rest_of_its_page(below, stops_short, is_taken):
    _, (extent,) = finding.find(Page(CODE + below, None, stops_short=stops_short))
    assert extent.end == len(CODE + below * is_taken)


def test_bare_bytes_are_no_code_in_a_log_that_has_machcode():
    dump = f"{START:#018x}: 90 90 c3\n"
    _, found = finding.find(Page(dump + machcode({0: "90c3"}), None, is_whole_log=True))
    assert [each.start for each in found] == [len(dump)]


def test_a_block_with_its_own_signature_does_not_reach_up_to_another():
    above = "  # {method} x\nstray\n"
    _, (extent,) = finding.find(Page(f"{above}  # {{method}} y\n{CODE}", None))
    assert extent.start == len(above)
