"""`decode` and `asm` on made-up cores."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from hsdisctl.asm.answer import answer
from hsdisctl.asm.question import Question, Subject
from hsdisctl.listing.crash.cores import core_beside, is_core
from hsdisctl.listing.crash.report import CrashReport, Thread
from hsdisctl.model.java import names
from hsdisctl.render import core as view
from hsdisctl.render.asm import origin
from hsdisctl.render.layout import FAULT, lay_out
from hsdisctl.sources.core.recording import open_recording
from tests.sources.core.made_up import (
    BLOCKED,
    IN_JAVA,
    IN_NATIVE,
    PID,
    RW,
    SIGABRT,
    SIGSEGV,
    SIGSTOP,
    core_bytes,
    process_note,
    read,
    thread_note,
)
from tests.support.screen import plain

STORE = "48895008"  # mov %rdx, 8(%rax)
REPORT = f"""\
# A fatal error has been detected by the Java Runtime Environment:
#  SIGSEGV (0xb) at pc=0x00007f0000001000, pid={PID}, tid=7
"""


@pytest.fixture
def crashed(jvm, core):
    jvm.java_thread(7, IN_JAVA, jvm.stack)
    jvm.fault(jvm.compiled("App::outer", STORE, inlined=["App::inner"]) + 1, rax=0x1000, rdx=5)
    return jvm.dump(core)


def test_a_crash_on_the_screen(crashed):
    screen = plain(view.lines(read(crashed), on_terminal=False, full=True))
    rows = [
        "Registers    rdx = withheld (--constants shows it)",
        "             rax = 0x1000",
        "Address      rax + 0x8 = 0x1008, which matches si_addr",
        "Java frames  App::inner  C2 (tier 4), inlined",
        "             App::outer  C2 (tier 4)",
        "             App::run  C1 (tier 1)",
    ]
    assert "\n".join(rows) in screen
    assert "Note: Nothing here is shown to be the JDK that ran" in screen
    assert screen.endswith(f"x86_64.\nNext: hsdisctl asm 'App::outer()' --core {crashed}\n")


@pytest.mark.parametrize("full", [False, True])
def test_a_deep_stack_is_whole_on_request(full, crashed, monkeypatch):
    monkeypatch.setattr(view, "MOST_FRAMES", 3)
    screen = plain(view.lines(read(crashed), on_terminal=False, full=full))
    assert ("App::main" in screen, "and 1 more" in screen) == (full, not full)


def test_a_thread_whose_stack_is_lost(jvm, core):
    jvm.java_thread(1, IN_JAVA, range(0x50000, 0x60000))
    found = read(jvm.dump(core, (SIGABRT, 0, 0)))
    lost = "SIGABRT.\n\nThread 1, running Java code\n             The stack could not be followed"
    assert lost in plain(view.lines(found, on_terminal=False, full=True))
    keys = view.as_json(found)
    assert (keys["fault"], keys["crashes"], keys["signal"]) == (None, [], "SIGABRT")
    assert keys["threads"] == [
        {"id": 1, "state": "Java", "java_stack": [], "is_stack_whole": False}
    ]


def test_a_crash_as_json_has_a_reports_keys(hsdisctl, crashed):
    ours = json.loads(hsdisctl("decode", "--json", crashed).stdout)
    theirs = json.loads(hsdisctl("decode", "--json", "-", input=REPORT).stdout)
    (crash,) = ours["crashes"]
    assert ours.keys() - theirs.keys() == {"pid", "jdk", "signal", "threads", "notes"}
    assert crash.keys() ^ theirs["crashes"][0].keys() == {"java_stack", "is_stack_whole"}
    assert crash["java_frames"] == ["App::inner", "App::outer", "App::run", "App::main"]
    first = {"method": "App::inner", "line": None, "is_near": False, "compiler": "c2", "tier": 4}
    assert (crash["java_stack"][0], crash["is_stack_whole"]) == (first | {"inlined": True}, True)
    assert (ours["fault"], ours["crash_groups"][0]["where"]) == (crash["fault"], "App::outer")


def test_threads_that_do_the_same_are_shown_once(jvm, core):
    for number in range(10):
        jvm.java_thread(number, BLOCKED, jvm.stack, (jvm.sp + 16, 0, 0))
    waiting = "\nThreads 0, 1, 2, 3, 4, 5, 6, 7 and 2 more, waiting\n             App::run  C1"

    def screen(signal, full):
        return plain(view.lines(read(jvm.dump(core, signal)), on_terminal=False, full=full))

    deadlock = screen((SIGSTOP, 0, 0), full=False)
    assert deadlock.startswith(
        f"This core shows no crash: it was taken from a running JVM.\n{waiting}"
    )
    jvm.java_thread(10, IN_NATIVE, jvm.stack, (jvm.sp + 32, 0, 0))
    brief, full = (screen((SIGABRT, 0, 99), each) for each in (False, True))
    assert "ended by SIGABRT, which process 99 sent.\n\nThread 10, in native code" in brief
    assert (waiting in brief, "--full shows 10 waiting threads too." in brief) == (False, True)
    assert (waiting in full, "could not be followed" in full) == (True, False)


def shown_for(name, core, **options):
    with open_recording(core, None) as recording:
        subject = Subject("process", "core", [recording])
        return answer(Question((names.parse(name),), **options), subject).shown


@pytest.mark.parametrize("header", [{}, {"tier": 3}, {"state": 2}, {"entry_bci": 5}])
def test_asm_picks_the_code_that_crashed_and_marks_it(header, jvm, core):
    pc = jvm.compiled("App::outer", STORE, **header) + 1
    jvm.compiled("App::outer")
    jvm.fault(pc)
    (shown,) = shown_for("App::outer", jvm.dump(core))
    assert [row.offset for row in origin.rows(shown) if FAULT in row.note] == [1]
    assert shown.notes[0] == f"The JVM crashed in this code, at offset 1 (pc {pc:#x})."
    assert len(shown.notes) == 1 + ("state" in header)  # that it was discarded
    assert [each.blob.fault for each in shown_for("App::outer", core, every=True)] == [pc, None]


def test_the_mark_is_neither_folded_away_nor_left_out_of_a_copy(crashed):
    (shown,) = shown_for("App::outer", crashed)
    pc = shown.blob.fault
    verdict = replace(shown.verdict, cold=dict.fromkeys((pc - 1, pc), "slow path"))
    assert [row.cold for row in lay_out(verdict)[:2]] == ["slow path", ""]
    assert FAULT in origin.rows(replace(shown, extent=range(pc + 4, pc + 8)))[1].note


def test_a_signal_that_was_sent_marks_nothing(jvm, core):
    jvm.fault(jvm.compiled("App::outer", STORE) + 1, (SIGSEGV, 0, 99))
    assert shown_for("App::outer", jvm.dump(core))[0].blob.fault is None


def test_options_that_do_not_fit(hsdisctl, crashed):
    refused = hsdisctl("decode", "--method", "outer", crashed, status=2).stderr
    assert f"hsdisctl asm METHOD --core {crashed}" in refused
    refused = hsdisctl("decode", "--jdk", "17", "-", input=REPORT, status=2).stderr
    assert "--jdk is only for a core" in refused


@pytest.mark.parametrize(
    ("name", "pid", "is_found"),
    [("core", PID, True), ("core", 1, False), (f"core.java.{PID}", PID, True), ("x", PID, False)],
)
def test_a_report_knows_its_core(name, pid, is_found, tmp_path):
    (tmp_path / name).write_bytes(core_bytes([], thread_note(7) + process_note(pid)))
    (tmp_path / f"core.{PID}").write_text("no core")
    found = core_beside(tmp_path / "hs_err.log", CrashReport(pid=PID))
    assert found == (tmp_path / name if is_found else None)
    assert core_beside(tmp_path / "javacore.txt", CrashReport(vm="openj9", pid=PID)) is None


@pytest.mark.parametrize(("top", "number"), [(0x1000, None), (0x1001, 1), (0x2000, 1), (0x6000, 2)])
def test_of_cores_with_one_pid_the_reports_has_its_stack(top, number, tmp_path):
    for each, start in ((1, 0x1000), (2, 0x5000)):
        content = core_bytes([(start, 0x1000, b"", RW)], thread_note(7) + process_note())
        (tmp_path / f"core.{PID}.{each}").write_bytes(content)
    found = core_beside(
        tmp_path / "hs_err.log", CrashReport(pid=PID, thread=Thread(stack=(0, top)))
    )
    assert found == (number and tmp_path / f"core.{PID}.{number}")


def test_neither_a_pipe_nor_standard_input_leads_to_a_core(crashed, monkeypatch):
    monkeypatch.chdir(crashed.parent)
    Path("-").write_bytes(crashed.read_bytes())
    os.mkfifo("pipe")
    assert (is_core(crashed), core_beside(Path("-"), CrashReport(pid=PID))) == (True, None)
    monkeypatch.setattr(Path, "open", pytest.fail)
    assert (is_core(Path("pipe")), is_core(Path("-"))) == (False, False)


def test_a_name_in_a_core_cannot_steer_the_terminal(hsdisctl, jvm, core):
    jvm.fault(jvm.compiled("App::out\x1b[2Jer", STORE, inlined=["App::in\x9bner"]) + 1)
    jvm.dump(core)
    for command in (["decode"], ["asm", "App::out*", "--core"]):
        result = hsdisctl(*command, core)
        assert "out\\x1b[2Jer" in result.stdout
        assert not {"\x1b", "\x9b"} & set(result.stdout + result.stderr)


def test_a_report_names_its_core_without_loading_the_reader(crashed):
    report = crashed.with_name("hs_err.log")
    report.write_text(REPORT)
    command = [sys.executable, "-X", "importtime", "-m", "hsdisctl", "decode", "--brief", report]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert f"\nNext: hsdisctl decode {crashed}\n" in result.stdout
    assert "hsdisctl.listing.crash" in result.stderr
    assert "hsdisctl.sources" not in result.stderr
