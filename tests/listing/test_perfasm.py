"""Hot regions, as every version and option of JMH prints them."""

import re

import pytest

from hsdisctl.listing import read_blocks
from hsdisctl.listing.hotspot.perfasm import PerfasmRun, RegionReader
from tests.explain.reports import FENCE_REPORT

WEIGHTS = {0x4A: 0.82, 0x55: 0.08, 0x5B: 57.63, 0x5D: 9.0}


def regions_in(*pieces):
    reader = RegionReader()
    for piece in pieces:
        reader.feed(piece)
    return reader.finish()


def weights(region):
    return {address & 0xFF: weight for address, weight in region.samples.code[0].weights.items()}


def test_regions_have_their_run_code_and_first_column():
    java, native = regions_in(FENCE_REPORT)
    assert java.run == PerfasmRun("lab.Maps.construct (size = 16)", "cycles", 5000)
    assert (java.number, java.weight, java.unit, weights(java)) == (1, 67.53, "%", WEIGHTS)
    block = java.samples.code[0].blob
    assert (block.cpu, len(block.instructions)) == ("x86_64", 6)
    assert (native.title, native.weight, native.samples.code) == ("libjvm.so, SpinPause", 22.34, ())


def test_a_report_may_arrive_line_by_line():
    assert regions_in(*FENCE_REPORT.splitlines(keepends=True)) == regions_in(FENCE_REPORT)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: re.sub(r"(\d)\.(\d\d%)", r"\1,\2", text),
        lambda text: re.sub("[↗│╰]", "?", text),
        lambda text: text.replace("% ", "  "),
        lambda text: text[text.index("   0.82%") : text.index("." * 100)],
        lambda text: text[: text.index("." * 100)],
    ],
    ids=["decimal commas", "lost arrows", "counts", "only the rows", "cut off"],
)
def test_other_forms_give_the_same_weights(change):
    assert weights(regions_in(change(FENCE_REPORT))[0]) == WEIGHTS


def test_a_region_is_a_block_named_for_its_method():
    (block,) = read_blocks(FENCE_REPORT)
    origin = block.origin
    assert (origin.name, origin.compiler, origin.tier) == ("lab.Maps::construct", "c2", 4)
    assert origin.compile_id == 635


def test_plain_assembly_has_no_regions(corpus):
    for log in (corpus / "printassembly").iterdir():
        assert regions_in(log.read_text(errors="replace")) == []


def test_weights_add_up_to_jmhs_own_totals(corpus):
    for log in (corpus / "perfasm").iterdir():
        text = log.read_text()
        regions = regions_in(text)
        assert len(regions) == text.count("[Hottest Region ")
        for region in (each for each in regions if each.samples.code and each.weight):
            rows = region.samples.code[0].weights
            rounding = 0.005 * (len(rows) + 1)
            assert sum(rows.values()) == pytest.approx(region.weight, abs=rounding), log


SAMPLED = " 1.00%  0x00001000: nop\n"
OPENING = "....[Hottest Region 1]\n"


def test_a_new_benchmark_ends_a_region_and_forgets_the_run_before():
    first = "# Benchmark: a.f\nColumn 1: cycles (9 events)\n"
    found = regions_in(first, OPENING, SAMPLED, "# Benchmark: a.g\n", OPENING)
    assert [each.run for each in found] == [PerfasmRun("a.f", "cycles", 9), PerfasmRun("a.g")]


def test_a_region_with_nothing_in_it_is_still_one():
    (region,) = regions_in(OPENING)
    assert (region.title, region.unit, region.weight, region.samples.code) == ("", "%", None, ())


def test_pasted_rows_have_no_title_and_end_at_other_text():
    found = regions_in(f"{SAMPLED}words\n{SAMPLED}")
    assert [(each.number, each.title) for each in found] == [(None, "")] * 2


def test_the_total_is_the_regions_weight_and_shows_the_first_column():
    text = f"{OPENING}f&lt;T&gt;, \n        {SAMPLED} 7.00%  <total for region 1>\n"
    (region,) = regions_in(text)
    (stack,) = region.samples.stacks
    assert (region.title, stack.activations[0].function) == ("f<T>", "f<T>")
    assert (stack.weight, weights(region)) == (7, {})


@pytest.mark.parametrize(("shift", "expected"), [(2, {0: 1, 1: 1}), (3, {0: 1})])
def test_a_count_may_stand_two_places_off_its_column(shift, expected):
    (region,) = regions_in(SAMPLED + " " * shift + SAMPLED.replace("1000", "1001"))
    assert weights(region) == expected


def test_a_region_in_hex_has_no_code():
    (region,) = regions_in(SAMPLED.replace("nop", "c390 9090"))
    assert region.samples.code == ()


def test_a_regions_code_is_unescaped_and_has_none_of_the_programs_strings():
    (region,) = regions_in(SAMPLED.replace("nop", "callq &lt;f&gt; ; {oop(&quot;secret&quot;)}"))
    (call,) = region.samples.code[0].blob.instructions
    assert (call.text, "secret" in repr(call)) == ("callq <f>", False)
