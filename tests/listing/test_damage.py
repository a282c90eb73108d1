"""No damage to a log gives a traceback, or an instruction that the JVM did not compile."""

from contextlib import suppress

import pytest
from hypothesis import given, settings

from hsdisctl.errors import InputError
from hsdisctl.listing import CodeBlob, Crash, read_log, source
from hsdisctl.listing.hotspot.perfasm import RegionReader
from hsdisctl.render import assembly, listing
from tests.listing import damage, logs, test_openj9
from tests.listing.transport import FORMS

quick = settings(max_examples=20)


def claims(log):
    """What is read as certain code, after all that was read has been rendered."""
    items = [each for each in read_log(log, "x86_64") if not isinstance(each, Crash)]
    blocks = [each for each in items if isinstance(each, CodeBlob)]
    assert listing.as_text(items) or not items
    assert len(listing.as_json(items)) == len(blocks)
    assert all(list(assembly.block_lines(block)) for block in blocks[:1])
    return {
        (each.address, each.text)
        for block in blocks
        if not block.origin.stage  # which has no addresses
        for each in block.instructions
        if each.certain and each.kind == "code" and each.text != "hlt"  # the last of some padding
    }


def assert_only_shortened(part, whole):
    """Text has no checksum, so a line that was cut is read as far as it goes."""
    texts = dict(whole)
    assert not [each for each in part if not texts.get(each[0], "").startswith(each[1])]


@quick
@given(damage.changes())
def test_hex(short_hex_log, changes):
    assert claims(damage.damaged(short_hex_log, changes)) <= claims(short_hex_log)


@quick
@given(damage.changes(("drop", "repeat", "join")), damage.changes())
def test_printed_code(short_printed_log, whole_lines, changes):
    whole = claims(short_printed_log)
    assert claims(damage.damaged(short_printed_log, whole_lines)) <= whole
    assert_only_shortened(claims(damage.damaged(short_printed_log, changes)), whole)


@quick
@given(damage.changes())
def test_the_faulting_instruction(hs_err, changes):
    report = hs_err[: hs_err.index("[/MachCode]")]
    items = read_log(damage.damaged(report, changes), "x86_64")
    faults = {it.fault.text for it in items if isinstance(it, Crash) and it.fault}
    assert faults <= {logs.crash_in(hs_err).fault.text}


@pytest.mark.parametrize("sample", sorted(logs.SAMPLES.iterdir()), ids=lambda path: path.stem)
@settings(max_examples=15)
@given(damage.changes())
def test_xml_perfasm_and_exports(sample, changes):
    log = damage.damaged(sample.read_text(), changes)
    regions = RegionReader()
    regions.feed(f"{log}\n")
    sampled = {
        address for it in regions.finish() for code in it.samples.code for address in code.weights
    }
    whole = {address for address, _ in claims(sample)}
    assert sampled | {address for address, _ in claims(log)} <= whole


@quick
@given(damage.changes())
def test_openj9s_trace(changes):
    log = test_openj9.HEAD + test_openj9.compilation("add")
    assert {at for at, _ in claims(damage.damaged(log, changes))} <= {at for at, _ in claims(log)}


@pytest.mark.parametrize("rest", ["05 0", "05 00", "e8 ff e"])
def test_a_row_of_openj9s_that_ends_inside_its_bytes_is_no_instruction(rest):
    assert claims(f"<jitlog>\n0x7f10000000fc fffffffc [0x7f2000001f50] {rest}\n") == set()


@pytest.mark.parametrize("form", ["docker", "br-and-newline", "timestamps", "zip"])
@settings(max_examples=10)
@given(damage.changes())
def test_a_log_that_was_damaged_on_the_way(form, short_hex_log, changes):
    content = damage.damaged(FORMS[form](short_hex_log).decode("latin-1"), changes)
    with suppress(InputError):
        text = "".join(source.read_text(source.in_memory(content.encode("latin-1"))))
        assert claims(text) <= claims(short_hex_log)
