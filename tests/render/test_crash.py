"""The facts and the code below a crash's cause."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from hsdisctl.explain.crash.groups import Fleet
from hsdisctl.listing import Crash, Instruction
from hsdisctl.listing.crash.fault import RegisterValue
from hsdisctl.listing.crash.frames import read_frame
from hsdisctl.listing.crash.operands import Reference
from hsdisctl.listing.crash.report import CrashReport, Stop
from hsdisctl.render import crash as view
from tests.support.screen import plain

PC = 0x7000_0000
FAULT = Instruction(PC, b"\x8b\x03", "movl (%rbx), %eax")
FRAME = read_frame("J 5 c2 A.f()V")


def crash(decoded=None, **facts):
    report = CrashReport(**{"signal": "SIGSEGV", "pc": PC} | facts)
    return Crash(report, "x86_64", **decoded or {})


def screen(crash):
    return plain(view.lines(crash, with_arrows=False))


def test_the_facts_of_a_bad_read():
    registers = (RegisterValue("rbx", 0x5000, "is an oop"), RegisterValue("rax", 1, None))
    access = Reference(0x5000, "rbx")
    found = crash(
        {"fault": FAULT, "registers": registers, "access": access, "matches_fault_address": True},
        signal_code="SEGV_MAPERR",
        fault_address=0x5000,
        operation="read",
        frame=FRAME,
        java_frames=(FRAME,),
    )
    assert screen(found).split("\n\n")[1].splitlines() == [
        "Crash        SIGSEGV (SEGV_MAPERR) at pc 0x70000000 on x86_64",
        "Frame        J 5 c2 A.f()V",
        "Instruction  movl (%rbx), %eax   [8b 03]",
        "Registers    rbx = 0x5000  is an oop",
        "             rax = 0x1",
        "Read         rbx = 0x5000, which matches si_addr",
        "Java frames  A::f  c2",
    ]
    described = view.as_json(found)
    assert described["access"] == {
        "address": "0x5000",
        "formula": "rbx",
        "operation": "read",
        "matches_si_addr": True,
    }
    assert described["registers"][1] == {"name": "rax", "value": "0x1", "meaning": None}
    keys = ("pc", "si_addr", "frame", "java_frames", "why_no_fault")
    assert [described[it] for it in keys] == ["0x70000000", "0x5000", FRAME.text, ["A::f"], None]


@pytest.mark.parametrize(
    ("address", "matches", "words"),
    [
        (0x4FFE, True, "rbx = 0x4ffe, which matches si_addr 0x5000, a page's start"),
        (0x10, False, "rbx = 0x10, which does not match si_addr 0x5000"),
        (0x10, None, "rbx = 0x10"),
        (None, None, "0x5000 is si_addr; the operands and registers do not show how it came about"),
    ],
)
def test_the_operands_address_is_compared_with_the_reports(address, matches, words):
    access = address and Reference(address, "rbx")
    decoded = {"fault": FAULT, "access": access, "matches_fault_address": matches}
    assert f"\nAddress      {words}\n" in screen(crash(decoded, fault_address=0x5000))


def test_windows_has_no_si_addr():
    found = crash(signal="EXCEPTION_ACCESS_VIOLATION", fault_address=8, operation="write")
    assert "\nWrote to     0x8 is the exception's address\n" in screen(found)


@pytest.mark.parametrize(
    ("facts", "verdict"), [({}, "Unknown"), ({"pc": 0}, "None"), ({"stop": Stop("check")}, "None")]
)
def test_no_instruction_is_told_from_an_unknown_one(facts, verdict):
    assert f"\nInstruction  {verdict}. " in screen(crash(**facts))


@pytest.mark.parametrize(("count", "last"), [(8, "A::f, line 1  c2"), (9, "and 1 more")])
def test_eight_java_frames_are_shown(count, last):
    frames = tuple(replace(FRAME, line=number) for number in range(count, 0, -1))
    text = screen(crash(java_frames=frames))
    assert (text.count("A::f, line"), text.splitlines()[-1].strip()) == (8, last)


def test_a_recursion_is_shown_once():
    text = screen(crash(java_frames=(replace(FRAME, is_inlined=True), FRAME) * 5))
    assert text.rstrip().endswith("Java frames  A::f  c2  10 times")


@pytest.mark.parametrize(("pc", "mark"), [(PC, "pc"), (0, "return address, not the fault")])
def test_twelve_instructions_stand_above_the_mark_and_six_below(pc, mark):
    code = [Instruction(PC + at, b"\x90", "nop") for at in range(-20, 20)]
    code.insert(19, Instruction(PC - 1, b"\0", "(data)", kind="data"))
    rows = screen(crash({"code": tuple(code)}, pc=pc, dump_pc=PC)).split("\n\n")[-1].splitlines()
    assert [int(row[2:12], 16) - PC for row in rows] == list(range(-12, 7))
    assert rows[12].endswith(f"; <== {mark}")


@pytest.mark.parametrize("unread", [5, 6])
def test_a_fleet_is_answered_by_its_largest_group(unread):
    crashes = [crash(), crash(frame=FRAME), crash(frame=FRAME)]
    problems = {Path(f"x{number}"): "Empty." for number in range(unread)}
    fleet = Fleet(crashes, [Path("a"), Path("b"), Path("c")], problems)
    text = plain(view.fleet_lines(fleet, with_arrows=False))
    assert text.splitlines()[:4] == [
        "3 crash reports in 2 groups",
        "Reports  Cause          Where    First in",
        "2        compiled-code  A::f     b",
        "1        unknown-cause  unknown  a",
    ]
    assert text.count(": Empty.\n") == 5
    assert ("--json lists" in text) == ("--json lists 1 more such file.\n" in text) == (unread == 6)
    assert "\nFile         b\nCause" in text
    assert text.endswith("\nGive any of the files alone to see its answer.\n")
    assert [each["crashes"] for each in view.fleet_json(fleet)["crash_groups"]] == [[1, 2], [0]]


@pytest.mark.parametrize(
    ("facts", "words"),
    [
        ({"pc": None}, "SIGSEGV on x86_64"),
        ({"pc": 0}, "SIGSEGV at pc 0x0 on x86_64"),
        ({"vm": "openj9", "signal_code": "X"}, "SIGSEGV (X) in OpenJ9 at pc 0x70000000 on x86_64"),
        ({"vm": "native-image", "pc": None}, "SIGSEGV in a native image on x86_64"),
    ],
)
def test_the_line_of_the_signal_has_only_what_is_known(facts, words):
    assert f"\nCrash        {words}\n" in screen(crash(**facts))


def test_a_zero_register_is_told_from_a_withheld_one():
    found = crash({"registers": (RegisterValue("rax", 0, None), RegisterValue("rbx", None, None))})
    assert "rax = 0x0\n             rbx = withheld (--constants shows it)\n" in screen(found)
    assert [each["value"] for each in view.as_json(found)["registers"]] == ["0x0", None]


def test_an_address_that_is_its_own_formula_is_said_once():
    found = crash({"fault": FAULT, "access": Reference(0x10, "0x10")})
    assert "\nAddress      0x10\n" in screen(found)


@pytest.mark.parametrize(
    "change",
    [{"line": 1}, {"compiler": "c1"}, {"tier": 4}, {"method": replace(FRAME.method, name="g")}],
)
def test_frames_that_differ_in_one_fact_are_no_recursion(change):
    first, second = plain(
        view.java_frames("Top", [FRAME, replace(FRAME, **change)], 8)
    ).splitlines()
    assert (first, second[:16]) == (f"{'Top':13}A::f  c2", f"{'':13}A::")


def test_each_frame_of_a_recursion_counts_among_those_left_out():
    frames = [FRAME, FRAME, *[replace(FRAME, line=1)] * 3]
    assert plain(view.java_frames("Top", frames, 1)).splitlines() == [
        f"{'Top':13}A::f  c2  2 times",
        f"{'':13}and 3 more",
    ]


def test_a_wrapped_section_has_its_title_once(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    first, second, *_ = plain(view.lines(crash(), with_arrows=True)).splitlines()
    assert (first[:13], second[:13]) == ("Cause        ", " " * 13)


@pytest.mark.parametrize(("with_arrows", "target"), [(True, "L1"), (False, "0x70000000")])
def test_jumps_get_labels_only_with_arrows(with_arrows, target):
    code = (FAULT, Instruction(PC + 2, b"", f"jmp {PC:#x}", PC))
    text = plain(view.lines(crash({"code": code}, dump_pc=PC), with_arrows))
    assert text.endswith(f" jmp {target}\n")


def test_code_is_shown_from_its_start_if_the_pc_is_near_it_or_unknown():
    code = tuple(Instruction(PC + at, b"", "nop", heading=("# noise",)) for at in range(20))
    for centre, count in ((PC + 2, 9), (None, 7)):
        rows = screen(crash({"code": code}, dump_pc=centre)).split("\n\n")[-1].splitlines()
        assert [int(row[2:12], 16) - PC for row in rows] == list(range(count))


def test_a_fleet_of_one_group_has_no_other_answer_to_offer():
    fleet = Fleet([crash(), crash()], [Path("a"), Path("b")], {Path("c"): "Empty."})
    assert "Give any" not in plain(view.fleet_lines(fleet, with_arrows=False))
    found = view.fleet_json(fleet)
    assert [each["file"] for each in found["crashes"]] == [Path("a"), Path("b")]
    assert found["unread"] == [{"file": Path("c"), "reason": "Empty."}]
