"""The rarer sequences of tags in a compile log, written by hand."""

import pytest

from hsdisctl.model.java.names import parse
from hsdisctl.model.task import Bailout, Removal
from hsdisctl.sources.logs.compilelog.log import CompileLog
from tests.sources.logs.test_made_up_logs import (
    ADD,
    REFUSED,
    TOP,
    inlines,
    nmethod,
    task,
    task_text,
)
from tests.support.made_up import method

AT_3 = "<bc bci='3'/>"
VIRTUAL = f"{AT_3}<call method='11' count='100' virtual='1'/>"
PUT_OFF = f"{AT_3}<call method='12'/><inline_success reason='late'/><inline_id id='1'/>"


@pytest.fixture
def log_of(tmp_path):
    def log(*parts, top=TOP, end="</hotspot_log>\n"):
        (tmp_path / "jit.log").write_text("".join([top, *parts, end]))
        return CompileLog(tmp_path / "jit.log")

    return log


def tree(calls):
    return [
        " ".join(
            [f"{x.bci} {x.callee.holder}", x.outcome, *filter(None, [x.reason]), *tree(x.calls)]
        )
        for x in calls
    ]


def late(number, *bcis):
    frames = "".join(f"<jvms bci='{bci}' method='10'/>" for bci in bcis)
    return f"<late_inline method='{number}'>{frames}</late_inline>"


@pytest.mark.parametrize(
    ("parsed", "after", "expected"),
    [
        ("<call method='11' instr='invokeinterface'/>", "", ["-1 Foo virtual"]),
        (f"{AT_3}<call method='11' instr='invokestatic'/>", "", ["3 Foo direct"]),
        (f"{VIRTUAL}<inline_fail reason='virtual call'/>", "", ["3 Foo virtual virtual call"]),
        (f"{VIRTUAL}<inline_success reason='intrinsic'/>", "", ["3 Foo intrinsic intrinsic"]),
        (f"{VIRTUAL}<intrinsic id='_hashCode'/>", "", ["3 Foo intrinsic _hashCode"]),
        (f"{VIRTUAL}{inlines(12)}", "", ["3 a.Circle inlined inline (hot)"]),
        (
            f"{VIRTUAL}{inlines(12)}<intrinsic id='_x'/>",
            "",
            ["3 a.Circle inlined inline (hot)", "3 Foo intrinsic _x"],
        ),
        (f"{VIRTUAL}<parse method='13'><parse_done/></parse>", "", ["3 a.Square inlined"]),
        (
            (
                f"{VIRTUAL}<bc bci='4'/><inline_success reason='x'/><inline_fail "
                f"reason='x'/><inline_id/><virtual_call/><intrinsic id='x'/>"
            ),
            "",
            ["3 Foo virtual"],
        ),
        (
            f"{VIRTUAL}<virtual_call/>",
            f"{late(11, 3)}<inline_fail reason='big'/>",
            ["3 Foo virtual virtual call"],
        ),
        (f"{VIRTUAL}<virtual_call/>", f"{late(11, 3)}<call method='12'/>", ["3 a.Circle direct"]),
        (
            f"<bc bci='1'/>{inlines(13, PUT_OFF)}{PUT_OFF}",
            f"{late(12, 3, 1)}<inline_fail reason='big'/>",
            ["1 a.Square inlined inline (hot) 3 a.Circle direct big", "3 a.Circle inlined late"],
        ),
        (
            f"{PUT_OFF}<call method='13'/><inline_success reason='late'/>",
            f"{late(12, 3)}<inline_fail reason='big'/>",
            ["3 a.Circle direct big", "3 a.Square inlined late"],
        ),
        (PUT_OFF, f"{late(12, 4)}<inline_fail reason='big'/>", ["3 a.Circle inlined late"]),
        (
            REFUSED,
            f"<parse method='12'>{VIRTUAL}<parse_done/></parse><parse_done/>",
            ["3 Foo direct big"],
        ),
        (
            PUT_OFF,
            (
                f"{late(12, 3)}<failure reason='retry'/><parse "
                f"method='10'>{REFUSED}<parse_done/></parse>"
            ),
            ["3 Foo direct big"],
        ),
    ],
    ids=range(16),
)
def test_the_calls_of_a_task(parsed, after, expected):
    assert tree(task(parsed, after).calls) == expected


def test_a_callee_that_is_found_later_brings_its_size():
    (by_c1,) = task(f"{VIRTUAL}<parse method='13'><parse_done/></parse>").calls
    (by_c2,) = task(VIRTUAL, f"{late(11, 3)}<call method='12'/>").calls
    assert (by_c1.bytecodes, by_c2.bytecodes, by_c2.code_bytes, by_c2.is_static) == (
        9,
        8,
        None,
        True,
    )


@pytest.mark.parametrize(
    ("count", "expected", "shares"), [("0", 0, []), ("-1", None, []), ("1", 1, [1])]
)
def test_a_profile_without_calls_has_no_receivers(count, expected, shares):
    (call,) = task(f"<call method='12' count='{count}' receiver='4' receiver_count='1'/>").calls
    assert (call.count, [each.share for each in call.receivers], call.is_static) == (
        expected,
        shares,
        False,
    )


def test_a_lock_on_jdk_8_has_no_place():
    assert task("", "<eliminate_lock lock='1'/><eliminate_lock lock='0'/>").removals == [
        Removal("lock", None, ())
    ]


def test_only_hot_calls_of_a_methods_last_normal_code_are_missed(log_of):
    def at(bci, count):
        return f"<bc bci='{bci}'/><call method='11' count='{count}'/><inline_fail reason='big'/>"

    code = (
        nmethod(1),
        nmethod(2),
        nmethod(3, "compile_kind='osr'"),
        nmethod(4, "level='3'").replace("C2", "C1"),
    )
    tasks = [task_text(at(n, 10) + at(10 + n, 9) + inlines(12), number=n) for n in (1, 2, 3, 4)]
    put_off = task_text(at(5, 10), "<failure reason='stale task'/>", number=5, success=0)
    log = log_of(*code, *tasks, put_off)
    assert ([x.site.bci for x in log.missed_calls], log.bailouts, log.unread_tasks) == ([2], [], 0)
    assert [x.kind for x in log.uses(parse("Foo::add"))] == []


def test_a_task_that_is_cut_off_is_not_taken_for_all_decisions(log_of):
    log = log_of(nmethod(1), task_text(REFUSED).partition("<task_done")[0], end="")
    assert (log.task(log.compilations[0]), len(log.task_numbered(1).calls), log.unread_tasks) == (
        None,
        1,
        1,
    )
    graal = log_of(nmethod(1).replace("C2", "JVMCI"), task_text())
    assert (
        graal.task(graal.compilations[0]),
        graal.coverage.has_every_decision,
        graal.unread_tasks,
    ) == (None, False, 0)


def test_a_task_without_a_tier_has_the_highest_in_force(log_of):
    log = log_of(nmethod(1).replace("C2", "C1"), task_text(), task_text(number=2))
    assert (log.compilations[0].tier, log.task_numbered(2).tier) == (1, 1)


def test_a_killed_jvms_tasks_are_read_from_its_threads_file(log_of, tmp_path):
    (tmp_path / "hs_c7_pid1.log").write_text("\n" + task_text(REFUSED))
    named = "<thread_logfile thread='7' filename='C:\\Temp\\hs_c7_pid1.log'/>\n"
    killed = log_of(named, nmethod(1), end="")
    assert (killed.thread_files, len(killed.task_numbered(1).calls)) == (
        [tmp_path / "hs_c7_pid1.log"],
        1,
    )
    assert log_of(named, nmethod(1)).task_numbered(1) is None


def test_events_that_were_broken_into_cost_only_their_own_line(log_of):
    log = log_of(
        nmethod(1),
        "<nmethod compile_id='2' compi\n",
        nmethod(3),
        "<code_cache_full total='1'/>\n",
        f"<make_not_osr_compilable reason='odd' {ADD}/>\n",
        "<uncommon_trap thread='1' compile_id='1'/>\n<uncommon_trap thread='1' compile_id='-1'/>\n",
        "<uncommon_trap thread='1' compile_id='9'/>\n",
    )
    assert ([each.id for each in log.compilations], log.cache_was_full) == ([1, 3], True)
    assert log.bailouts == [Bailout(method("Foo::add"), None, "odd")]
    assert [(x.reason, x.count) for traps in log.deoptimized.values() for x in traps] == [
        ("unknown", 1)
    ]
    assert list(log.uses(parse("*"))) == []


@pytest.mark.parametrize(
    ("flags", "parts", "expected"),
    [
        ("-XX:+LogCompilation", [], (True, True, "none")),
        ("-XX:+LogVMOutput", [], (False, True, "none")),
        ("-XX:CompilerDirectivesFile=x", [nmethod(1).replace("C2", "C1")], (True, True, "logged")),
        ("-XX:CompilerDirectivesFile=x", [nmethod(1)], (True, False, "logged")),
        ("", [nmethod(1).replace("C2", "C1")], (True, False, "logged")),
        ("", [nmethod(1), task_text(success=0)], (True, False, "logged")),
    ],
    ids=range(6),
)
def test_what_the_flags_say_of_a_logs_coverage(flags, parts, expected, log_of):
    found = log_of(*parts, top=f"{TOP}<args>\n{flags} \n</args>\n").coverage
    assert (found.has_every_compilation, found.has_every_decision, found.decisions) == expected


def test_twenty_lines_of_a_complaint_are_kept_without_the_flags(log_of):
    log = log_of("Error: first\n     intx D  := 5   {product}\n", "more\n" * 30)
    assert log.messages() == ["Error: first", *["more"] * 19]
