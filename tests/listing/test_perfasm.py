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
