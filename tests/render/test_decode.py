"""A decoded log for a pipe, for a terminal and as JSON."""

import json

import pytest

from hsdisctl.listing import CodeBlob, Crash, Instruction, Method, Origin
from hsdisctl.listing.convert import Converted
from hsdisctl.listing.crash.report import CrashReport
from hsdisctl.model.code import Section
from hsdisctl.render import decode, listing
from tests.support.screen import plain

CRASH = Crash(CrashReport(signal="SIGSEGV"), None)


def page(body, crash=None, cpu=None):
    return Converted(body, crash, cpu, True, frozenset(), "")


@pytest.mark.parametrize(
    ("cpu", "address", "digits"),
    [("x86", 2**32 - 1, 8), ("arm", 16, 8), ("x86", 2**32, 16), ("x86_64", 16, 16)],
)
def test_an_address_is_as_wide_as_the_cpus(cpu, address, digits):
    block = CodeBlob(Origin(), cpu, (Instruction(address, b"", "nop"),))
    assert listing.as_text([block]).decode() == f"  0x{address:0{digits}x}:   nop\n"


def test_text_is_laid_out_as_hotspot_does():
    code = (
        Instruction(1, b"", "nop", comments=("*iadd", "- A::f@1", "{poll}"), heading=("[Code]",)),
        Instruction(2, b"", "add", certain=False),
    )
    text = listing.as_text(["above\n", CodeBlob(Origin(), "x86", code, "head\n", ("foot",))])
    assert text.decode().splitlines() == [
        "above",
        "head",
        "[Code]",
        f"{'  0x00000001:   nop':60};*iadd",
        f"{'':60}; - A::f@1",
        f"{'':60};   {{poll}}",
        "  0x00000002:   add  ; may be misaligned",
        "foot",
    ]


def test_in_xml_code_is_escaped_and_tags_are_not():
    code = (Instruction(1, b"", "call <f>", heading=("<writer/>",)),)
    text = listing.as_text([CodeBlob(Origin(), "x86", code, in_xml=True)])
    assert text == b"<writer/>\n  0x00000001:   call &lt;f&gt;\n"


def test_no_control_character_reaches_the_terminal():
    assert listing.as_text(["é\x1b\t\x7f\n"]).decode() == "é\\x1b\t\\x7f\n"
    assert listing.as_text(["\x7f"]) == b"\\x7f"
    assert listing.encoded(["\x7f"]) == b'["\\u007f"]'
    assert listing.encoded({"é": 1}) == b'{"\\u00e9":1}'


def test_a_block_in_two_parts_is_one_in_json():
    origin = Origin("A::f", Method("A", "f", "()V"), "c2", 7, 4, osr=True)
    jump = Instruction(16, b"\xeb\0", "jmp 0x12", 18, comments=("{poll}",))
    stub = Instruction(18, b"", "nop", heading=("[Stub Code]",), sections=(Section.STUBS,))
    first = CodeBlob(origin, "x86", (jump,), lost_bytes=2)
    second = CodeBlob(origin, "x86", (stub,), lost_bytes=3, continues=True)
    other = CodeBlob(Origin("stub"), "x86", (jump,))
    whole = decode.JsonObject(3)
    text = whole.add(page(listing.as_json(["text", first]), cpu="x86"))
    text += whole.add(page(listing.as_json([second, other]), CRASH))
    found = json.loads(text + whole.end({"more": 1}))

    joined, last = found.pop("blocks")
    assert joined.pop("instructions")[0] == {
        "address": "0x10",
        "bytes": "eb00",
        "text": "jmp 0x12",
        "comments": ["{poll}"],
        "certain": True,
        "kind": "code",
        "target": "0x12",
    }
    assert joined == {
        "name": "A::f",
        "signature": "()V",
        "compiler": "c2",
        "compile_id": 7,
        "tier": 4,
        "osr": True,
        "hotness": None,
        "profiling": False,
        "stage": None,
        "sections": [{"label": "[Stub Code]", "address": "0x12"}],
        "lost_bytes": 5,
    }
    assert (last["name"], last["signature"], last["sections"]) == ("stub", None, [])
    assert [each["signal"] for each in found.pop("crashes")] == ["SIGSEGV"]
    group = {"cause": "unknown-cause", "where": None, "count": 1, "crashes": [0]}
    assert found == {"schema": 3, "arch": "x86", "fault": None, "crash_groups": [group], "more": 1}


def on_terminal(crashes, full):
    pages = [page(["log\n"]), *[page(["report\n"], CRASH)] * crashes]
    return plain(decode.for_terminal(pages, full))


def in_pipe(crashes, full):
    pages = [page(b"log\n"), *[page(b"report\n", CRASH)] * crashes]
    return b"".join(decode.for_pipe(pages, full)).decode()


@pytest.mark.parametrize("shown", [on_terminal, in_pipe])
@pytest.mark.parametrize(
    ("crashes", "full", "answers", "reports"), [(1, False, 1, 0), (2, False, 1, 0), (2, True, 2, 2)]
)
def test_like_crashes_get_one_answer_unless_all_is_asked_for(
    shown, crashes, full, answers, reports
):
    text = shown(crashes, full)
    assert text.startswith("log\nCause ")
    assert (text.count("\nMore "), text.splitlines().count("report")) == (answers, reports)
    assert (" in 1 group\n" in text) == (crashes > 1)
    assert ("--full shows" in text) == (shown is on_terminal and not full)
