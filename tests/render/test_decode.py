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


def test_the_last_address_decides_the_width_of_all():
    code = tuple(Instruction(address, b"", "nop") for address in (1, 2**32))
    assert listing.as_text([CodeBlob(Origin(), "x86", code)]).startswith(b"  0x0000000000000001:")


def test_what_the_jvm_disassembled_is_kept_below_its_header():
    block = CodeBlob(Origin(), "x86", (Instruction(1, b"", "nop"),), "head\n", printed="its own\n")
    assert listing.as_text([block]) == b"head\nits own\n"


def test_nothing_is_lost_between_slices_or_batches(monkeypatch):
    monkeypatch.setattr(listing, "_SLICE", 2)
    monkeypatch.setattr(listing, "_BATCH", 2)
    assert listing.as_text(["abcd\x1b"]) == b"abcd\\x1b"
    code = tuple(Instruction(address, b"", "nop") for address in range(3))
    (block,) = listing.as_json([CodeBlob(Origin(), "x86", code)])
    found = json.loads(block.opening + block.instructions + block.closing())["instructions"]
    assert [(each["address"], each["target"]) for each in found] == [
        ("0x0", None),
        ("0x1", None),
        ("0x2", None),
    ]


def test_a_section_has_the_address_of_its_first_instruction():
    code = Instruction(1, b"", "nop", sections=(Section.ENTRY,)), Instruction(2, b"", "nop")
    block = CodeBlob(Origin("copy"), "x86", code)
    assert listing.as_json([block])[0].sections == [{"label": "[Entry Point]", "address": "0x1"}]
    stub = listing.stub_json(block)
    assert (stub["name"], [x["address"] for x in stub["instructions"]]) == ("copy", ["0x1", "0x2"])


def test_the_first_cpu_and_the_first_fault_stand_for_the_log():
    whole, text = decode.JsonObject(1), b""
    for cpu, address in (("x86", 1), ("arm", 2)):
        crash = Crash(CRASH.report, cpu, fault=Instruction(address, b"", "nop"))
        text += whole.add(page([], crash, cpu))
    found = json.loads(text + whole.end({}))
    assert (found["blocks"], found["arch"], found["fault"]["address"]) == ([], "x86", "0x1")


def test_a_later_part_without_a_first_is_a_block_of_its_own():
    block = CodeBlob(Origin("A::f"), "x86", (Instruction(1, b"", "nop"),), continues=True)
    whole = decode.JsonObject(1)
    found = json.loads(whole.add(page(listing.as_json([block]))) + whole.end({}))
    assert [each["name"] for each in found["blocks"]] == ["A::f"]


def test_a_crashs_sentences_are_wrapped_only_on_a_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    assert len(on_terminal(1, False).splitlines()[1]) <= 40 < len(in_pipe(1, False).splitlines()[1])


@pytest.mark.parametrize(
    ("certain", "kind", "mark"),
    [
        (True, "code", ""),
        (False, "code", "  ; may be misaligned"),
        (False, "unknown", "  ; not decoded"),
    ],
)
def test_an_uncertain_instruction_is_marked_in_text_and_in_json(certain, kind, mark):
    instruction = Instruction(1, b"", "add", certain=certain, kind=kind)
    text = listing.as_text([CodeBlob(Origin(), "x86", (instruction,))])
    assert text.decode() == f"  0x00000001:   add{mark}\n"
    described = listing.instruction_json(instruction)
    assert (described["certain"], described["kind"]) == (certain, kind)


def test_the_mark_of_doubt_stays_in_front_of_a_comment():
    code = (Instruction(1, b"", "add", comments=("*iadd",), certain=False),)
    assert listing.as_text([CodeBlob(Origin(), "x86", code)]).decode() == (
        f"{'  0x00000001:   add  ; may be misaligned':60};*iadd\n"
    )
