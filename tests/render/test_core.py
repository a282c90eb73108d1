"""A core's threads and its last lines, for a core that is made up."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl.listing import Instruction
from hsdisctl.render import core
from hsdisctl.render import crash as crash_view
from tests.render.lines import plain
from tests.render.test_crash import FRAME, PC, crash


def thread(id_, state="Java", frames=(FRAME,), is_whole=True):
    stack = SimpleNamespace(java_frames=frames, is_whole=is_whole)
    return SimpleNamespace(id=id_, state=state, stack=stack)


def dump(*threads, **facts):
    usual = {"pid": 7, "release": "21", "cpu": "x86_64", "path": Path("core.7"), "notes": ()}
    absent = dict.fromkeys(["crash", "signal", "jdk"])
    return SimpleNamespace(threads=threads, **usual | absent | facts)


def shown(found, on_terminal=False, full=False):
    return [each.strip() for each in plain(core.lines(found, on_terminal, full))]


def test_threads_that_do_the_same_are_shown_once_and_those_that_wait_are_counted():
    cut = thread(3, is_whole=False)
    found = dump(thread(1), thread(2), cut, thread(4, "vm"), thread(5, "blocked"), notes=("Odd.",))
    assert shown(found) == [
        "This core shows no crash: it was taken from a running JVM.",
        *("", "Threads 1, 2, running Java code", "A::f  c2"),
        *(
            "",
            "Thread 3, running Java code",
            "A::f  c2",
            "The stack could not be followed further.",
        ),
        *("", "Thread 4, running in the JVM", "A::f  c2"),
        "",
        "--full shows 1 waiting thread too.",
        "Note: Odd.",
        "From the core of process 7: JDK 21, x86_64.",
    ]
    assert "Thread 5, waiting" in shown(found, full=True)


@pytest.mark.parametrize(("count", "more"), [(8, ""), (9, " and 1 more")])
def test_where_all_wait_eight_are_named(count, more):
    lines = shown(dump(*(thread(id_, "blocked") for id_ in range(count))))
    assert (lines[2], len(lines)) == (f"Threads 0, 1, 2, 3, 4, 5, 6, 7{more}, waiting", 6)


@pytest.mark.parametrize(("full", "count"), [(False, 40), (True, 41)])
def test_a_deep_stack_is_cut(full, count):
    frames = tuple(replace(FRAME, line=line) for line in range(1, 42))
    lines = shown(dump(thread(1, frames=frames), crash=crash(java_frames=frames)), full=full)
    assert sum("A::f, line" in each for each in lines) == 2 * count


@pytest.mark.parametrize(("sender", "words"), [(None, ""), (9, ", which process 9 sent")])
def test_a_signal_that_is_no_crash(sender, words):
    found = dump(signal=SimpleNamespace(name="SIGQUIT", sender=sender))
    assert shown(found)[0].endswith(f"The JVM was ended by SIGQUIT{words}.")
    keys = ("signal", "fault", "crashes", "crash_groups")
    assert [core.as_json(found)[key] for key in keys] == ["SIGQUIT", None, [], []]


@pytest.mark.parametrize(
    ("frame", "jdk", "last"),
    [
        (FRAME, None, "Next: hsdisctl asm 'A::f()' --core core.7"),
        (FRAME, Path("jdk"), "Next: hsdisctl asm 'A::f()' --core core.7 --jdk jdk"),
        (replace(FRAME, compiler=None), None, "From the core of process 7: JDK 21, x86_64."),
    ],
)
def test_compiled_code_that_crashed_can_be_shown_next(frame, jdk, last):
    assert shown(dump(crash=crash(frame=frame), jdk=jdk))[-1] == last


def test_only_a_terminal_gets_wrapped_lines_and_arrows():
    loop = (Instruction(PC, b"", "nop"), Instruction(PC + 1, b"", f"jmp {PC:#x}", PC))
    found = dump(crash=crash({"code": loop}, dump_pc=PC), notes=("word " * 99,))
    for on_terminal in (True, False):
        lines = shown(found, on_terminal)
        assert (sum("word" in each for each in lines) > 1) is on_terminal
        assert any("jmp L1" in each for each in lines) is on_terminal


@pytest.mark.parametrize("is_cut", [True, False])
def test_a_crashs_stack_in_json(is_cut):
    fault = Instruction(PC, b"\x90", "nop")
    crashed = crash({"fault": fault}, java_frames=(FRAME,), is_stack_cut=is_cut)
    found = core.as_json(dump(crash=crashed))
    (described,) = found["crashes"]
    assert (described["is_stack_whole"], len(described["java_stack"])) == (not is_cut, 1)
    assert (found["fault"]["text"], found["crash_groups"][0]["count"]) == ("nop", 1)


@pytest.mark.parametrize(
    ("facts", "words"),
    [
        ({"tier": 4, "is_inlined": True}, "A::f  C2 (tier 4), inlined"),
        ({"tier": 0, "compiler": None, "line": 3}, "A::f, line 3  interpreted"),
        ({"compiler": None, "line": 3, "is_near": True, "is_inlined": True}, "A::f, near line 3"),
    ],
)
def test_how_a_frame_ran(facts, words):
    assert plain(crash_view.java_frames("", [replace(FRAME, **facts)], 1))[0].strip() == words


def test_a_crash_has_no_row_for_what_is_not_known():
    lines = plain(crash_view.lines(crash(signal=None), with_arrows=False))
    assert [each for each in lines if each.startswith(("Crash", "Address", "Frame"))] == []


def test_threads_with_other_frames_stay_apart():
    lines = shown(dump(thread(1), thread(2, frames=()), thread(3)))
    assert [x.split(", r")[0] for x in lines if x.startswith("Thread")] == [
        "Threads 1, 3",
        "Thread 2",
    ]


def test_a_core_without_a_crash_as_json():
    frame = replace(FRAME, line=3, tier=4, is_near=True)
    found = core.as_json(dump(thread(5, "vm", (frame,), is_whole=False), notes=("Odd.",)))
    (described,) = found.pop("threads")
    assert described.pop("java_stack") == [
        {
            "method": "A::f",
            "line": 3,
            "is_near": True,
            "compiler": "c2",
            "tier": 4,
            "inlined": False,
        }
    ]
    assert described == {"id": 5, "state": "vm", "is_stack_whole": False}
    keys = ("blocks", "arch", "pid", "jdk", "signal", "notes")
    assert [found[key] for key in keys] == [[], "x86_64", 7, "21", None, ("Odd.",)]


def test_compiled_code_without_a_method_cannot_be_shown_next():
    assert shown(dump(crash=crash(frame=replace(FRAME, method=None))))[-1].startswith("From the")
