"""Which lines of a log belong to a block, and where a page may end."""

import pytest

from hsdisctl.listing import cpus, read_blocks
from hsdisctl.listing.hotspot import finding, page_splits
from hsdisctl.listing.hotspot.perfasm import RegionReader
from hsdisctl.listing.pages import Page, paginate
from hsdisctl.model.isa.cpus import CPUS
from tests.listing.logs import START, header, rows

CODE = rows({0: "nop", 1: "retq"})
DUMP = f"{START:#018x}: 90 90 c3\n"
MACHCODE = f"[MachCode]\n  {START:#018x}: 9090 90c3\n[/MachCode]\n"


@pytest.mark.parametrize(
    ("above", "block", "below"),
    [
        ("text\n\n", f"[Entry Point]\n\n  # parm0\n{CODE}    ; note\n", "text\n"),
        ("[Constant Pool (empty)]\n", f"[Entry Point]\n{CODE}", ""),
        ("text\n", f"[Entry Point]\n  # {{method}} x\nstray\n  # parm0\n{CODE}", ""),
        (f"  # {{method}} x\n{'-' * 20}\n", CODE, "<tag/>\n"),
        ("text\n", f"{CODE}stray\n[/Disassembly]\n", "    ; not of it\n"),
        ("text\n", MACHCODE, "text\n"),
    ],
)
def test_a_block_reaches_from_its_labels_to_its_last_comment(above, block, below):
    page, (extent,) = finding.find(Page(above + block + below, None))
    assert page.text[extent.start : extent.end] == block
    assert (extent.address, extent.is_hex) == (START, block == MACHCODE)


@pytest.mark.parametrize(
    ("above", "is_whole_log", "is_code"),
    [
        ("", True, True),
        ("", False, False),
        ("Top of Stack:\n", True, False),
        ("[Entry Point]\n", True, False),
    ],
)
def test_bare_bytes_are_code_only_in_a_paste(above, is_whole_log, is_code):
    assert bool(finding.find(Page(above + DUMP, None, is_whole_log=is_whole_log))[1]) is is_code


def test_one_nameless_row_is_no_block():
    assert list(read_blocks(rows({0: "nop"}))) == []
    assert len(list(read_blocks(CODE))) == len(list(read_blocks(header(1) + rows({0: "nop"})))) == 1


def test_a_page_ends_where_a_method_is_known_to_be_whole():
    method = header(2) + CODE
    pages = paginate(["text\n", method, method, "[/Disassembly]\n", "more\n"])
    assert [each.text for each in pages] == [
        "text\n",
        method,
        f"{method}[/Disassembly]\n",
        "more\n",
    ]


def test_a_long_block_is_split_above_its_last_row_and_that_rows_label():
    last = "[Stub Code]\n" + rows({3: "retq"})
    text = header(4) + rows(dict.fromkeys(range(3), "nop")) + last
    split = page_splits.find(text, 0, None, None)
    assert text[split.offset :] == last
    assert (split.header.starts, split.header.code_start) == ((START, START + 3), START + 3)
    assert (split.header.is_resumed, split.header.offset) == (True, 0)
    assert page_splits.find(header(2) + CODE, 0, None, None) is None


@pytest.mark.parametrize(("returns", "cpu"), [(1, None), (2, "aarch64")])
@pytest.mark.parametrize("lead", [b"", b"\0"], ids=["aligned", "misaligned"])
def test_it_takes_two_aligned_idioms_to_show_a_cpu(returns, cpu, lead):
    found = cpus.cpu_of_code(64, lambda _: lead + bytes.fromhex("c0035fd6") * returns)
    assert found == (CPUS[cpu] if cpu and not lead else None)


@pytest.mark.parametrize(("returns", "cpu"), [(3, None), (4, CPUS["aarch64"])])
def test_a_cpu_needs_four_times_the_idioms_of_the_next(returns, cpu):
    code = bytes.fromhex("c0035fd6" * returns + "2000804e")  # the last is ppc64le's return
    assert cpus.cpu_of_code(64, lambda _: code) == cpu


@pytest.mark.parametrize(("count", "unit"), [("2,50%", "%"), ("  2.5", "")])
def test_a_region_is_weighed_in_its_own_unit_by_its_first_column(count, unit):
    reader = RegionReader()
    reader.feed(
        "....[Hottest Region 3]....\nc2, level 4, a.B::f, compile id 7\n"
        f"{count}        {START:#018x}: nop\n"
        f"        9.00 {START + 1:#018x}: retq\n"
    )
    (region,) = reader.finish()
    assert (region.number, region.unit, region.weight) == (3, unit, None)
    (stack,) = region.samples.stacks
    assert (stack.weight, stack.activations[0].compilation.id) == (2.5, 7)


@pytest.mark.parametrize("is_closed", [False, True])
def test_any_row_below_an_open_machcode_mark_is_hex(is_closed):
    above = "[MachCode]\n" + "[/MachCode]\n" * is_closed
    _, extents = finding.find(Page(f"{above}{START:#018x}: 90\n", None))
    assert [(each.start, each.is_hex) for each in extents] == [(0, True)] * (not is_closed)


def test_a_signature_on_the_first_line_belongs_to_its_block():
    _, (extent,) = finding.find(Page(f"# {{method}} x\nstray\n{CODE}", None))
    assert extent.start == 0


def test_hex_of_no_known_cpu_is_split_at_any_row():
    text = "".join(f"  {START + 4 * n:#018x}: 0102 0304\n" for n in range(4))
    assert page_splits.find(text, 0, None, None).header.starts == (START + 12,)


def test_a_region_ends_where_the_next_begins_and_a_comment_has_no_weight():
    reader = RegionReader()
    for number in (1, 2):
        reader.feed(f"....[Hottest Region {number}]\n 1.00%{rows({0: 'nop'})} 2.00%   ; a remark\n")
    found = [(each.number, each.samples.code[0].weights) for each in reader.finish()]
    assert found == [(1, {START: 1}), (2, {START: 1})]
