"""How the facts that only a core has are judged and worded."""

import pytest

from hsdisctl.explain.crash.cause import cause_of
from hsdisctl.explain.crash.remarks import remarks, why_no_instruction
from hsdisctl.listing import Crash
from hsdisctl.listing.crash.frames import CompileTask, CrashFrame
from hsdisctl.listing.crash.hs_err import own_thread
from hsdisctl.listing.crash.report import CrashReport, Thread
from hsdisctl.model.stack import Frame
from hsdisctl.render.crash import java_frames
from tests.support.made_up import method
from tests.support.screen import plain


def crash(is_core=True, **facts):
    return Crash(CrashReport(is_core=is_core, **facts), "x86_64")


@pytest.mark.parametrize(
    ("name", "symbol", "thread"),
    [
        ("G1 Conc#0", None, Thread("collector", "G1 Conc#0")),
        ("G1 \x1b", None, Thread()),
        ("G1 " + "x" * 38, None, Thread()),
        ("VM Thread", "VM_G1CollectFull::doit()", Thread("collector")),
        ("", "GCTaskThread::run()", Thread("collector")),
        ("", "PhaseIdealLoop::build()", Thread("compiler")),
        ("VM Thread", "VM_Exit::doit()", Thread()),
    ],
)
def test_a_thread_that_runs_no_java_is_known_by_its_name_or_its_frames(name, symbol, thread):
    assert own_thread(name, (CrashFrame("vm", ""), CrashFrame("vm", "", symbol=symbol))) == thread


@pytest.mark.parametrize(
    ("is_core", "code", "room", "is_overflow"),
    [
        (True, "SI_KERNEL", 65535, True),
        (True, "SI_KERNEL", 65536, False),
        (False, "SI_KERNEL", 8, False),
        (True, "SEGV_MAPERR", 8, False),
    ],
)
def test_a_stack_with_no_room_for_the_handler(is_core, code, room, is_overflow):
    stack = {"thread": Thread("java", stack=(1 << 20, 2 << 20)), "registers": {"sp": 2**20 + room}}
    found = crash(is_core, signal="SIGSEGV", signal_code=code, fault_address=0, pc=1, **stack)
    assert (cause_of(found).id == "stack-overflow") == is_overflow


@pytest.mark.parametrize("line", [7, None])
def test_the_next_recorded_place_is_named_if_it_has_a_line(line):
    found = remarks(crash(nearest=Frame(method("a.B::f"), 0, line)))
    said = " The next recorded place is in a.B::f, line 7." if line else ""
    assert any(f"at pc may be missing.{said} For the exact place" in each for each in found)


def test_only_a_core_with_a_pc_lacks_code_there():
    said = [why_no_instruction(x) for x in (crash(pc=16), crash(pc=0), crash(False, pc=16))]
    assert ["The core" in each for each in said] == [True, False, False]


def test_an_abort_names_what_was_being_compiled():
    found = crash(has_aborted=True, compile_task=CompileTask("c2", method("a.B::f")))
    assert cause_of(found).evidence == ("C2 was compiling a.B::f.",)


def test_a_recursion_is_one_row():
    def frame(name, line=1, tier=4, **facts):
        return CrashFrame("compiled", "", method(name), "c2", line=line, tier=tier, **facts)

    frames = [frame("A::f", is_inlined=True), frame("A::f"), frame("A::f", 2), *[frame("A::g")] * 3]
    assert plain(java_frames("Frames", frames, 2)).splitlines() == [
        "Frames       A::f, line 1  C2 (tier 4)  2 times",
        "             A::f, line 2  C2 (tier 4)",
        "             and 3 more",
    ]
