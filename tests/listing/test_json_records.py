"""A JVM's lines in JSON records."""

import json

import pytest

from hsdisctl.errors import InputError
from hsdisctl.listing.transport import json_records

METHOD = "Compiled method (c2)"


def lines(*records):
    return "".join(json.dumps(each) + "\n" for each in records)


def unwrapped(*pieces):
    return "".join(json_records.unwrapped(pieces))


@pytest.mark.parametrize("key", ["log", "textPayload", "MESSAGE"])
def test_a_usual_key_needs_no_line_of_a_jvms(key):
    assert unwrapped(lines({key: "a"}, [{key: "b"}, {key: "c"}])) == "a\nb\nc\n"


def test_lines_that_are_no_record_with_text_stay_in_their_place():
    others = 'words\n{"log": 7}\n{"log": \n'
    assert unwrapped(lines({"log": "a\r\nb\r\n"}) + others) == f"a\nb\n{others}"


def test_the_shallowest_key_with_a_jvms_line_is_learned():
    record = {"deep": {"text": f"{METHOD} deep"}, "text": METHOD}
    assert unwrapped(lines({"text": "up"}, record)) == f"up\n{METHOD}\n"


def test_a_usual_key_counts_before_a_learned_one():
    assert unwrapped(lines({"text": METHOD}, {"text": "a", "log": "b"})) == f"{METHOD}\nb\n"


def test_a_report_without_addresses_shows_its_order_by_its_end():
    assert unwrapped(lines({"log": "END."}, {"log": "vm_info: x"})) == "vm_info: x\nEND.\n"


def test_indented_json_may_span_pieces_and_have_text_below_it():
    first, *rest = f"{json.dumps({'log': METHOD}, indent=1)}\nwords\n".splitlines(keepends=True)
    assert unwrapped(first + rest[0], *rest[1:]) == f"{METHOD}\nwords\n"


@pytest.mark.parametrize("text", [f'{{"a": "x\\n{METHOD}', f'[\n  "up",\n  "{METHOD}'])
def test_a_jvms_line_inside_a_string_is_refused(text):
    with pytest.raises(InputError, match="in JSON that is cut off"):
        json_records.require_unwrapped(text)


@pytest.mark.parametrize("text", [f'"{METHOD}"', f'{{"a": "x\n{METHOD}', f'{{"a": "x"}} {METHOD}'])
def test_a_jvms_line_that_is_only_quoted_or_near_json_passes(text):
    assert json_records.require_unwrapped(text) == text
