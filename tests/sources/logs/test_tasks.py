"""The facts of a task and of its calls, from tags that are written by hand."""

import pytest

from hsdisctl.model.compilers import Compilation
from hsdisctl.model.task import Task
from hsdisctl.sources.logs.compilelog.tasks import read_task
from tests.sources.logs.test_log_edges import AT_3, PUT_OFF, VIRTUAL, late, tree
from tests.sources.logs.test_made_up_logs import ADD, REFUSED, inlines, task, task_text
from tests.support.made_up import method

VECTOR_SUPPORT = (
    "<klass id='6' name='jdk.internal.vm.vector.VectorSupport'/>"
    "<method id='14' holder='6' name='load' return='1'/>"
)
VECTOR_CALL = f"{VECTOR_SUPPORT}{AT_3}<call method='14'/>"
GUESSED = f"{AT_3}<call method='11' count='100' virtual='1' receiver='4' receiver_count='60'"


def test_a_task_that_states_little_has_no_made_up_numbers():
    text = f"<task compile_id='5' compile_kind='osr' {ADD}>"
    expected = Task(Compilation(5, method("Foo::add"), "", 3, osr=True))
    assert read_task(text.encode(), 3, {}) == expected
    assert not task().compilation.osr
    assert read_task(b"<task compile_id='5'>", 3, {}) is None


def test_a_task_ends_at_its_closing_tag():
    text = task_text() + "<failure reason='of the next'/>"
    assert read_task(text.encode(), 4, {}).failure is None


def test_what_came_before_a_lost_line_stands():
    found = task(f"{REFUSED}<bc bci='4'/><call method='99'/>{inlines(12)}")
    assert (tree(found.calls), found.is_whole) == (["3 Foo direct big"], False)


def test_the_programs_output_among_the_tags_does_no_harm():
    assert task(f"\nprinted & <mixed in\n{REFUSED}") == task(REFUSED)


def test_a_signature_is_put_together_from_its_types():
    types = (
        "<klass id='6' name='[La.B;'/><type id='7' name='long'/><klass id='8' name='a.\\u00f6'/>"
    )
    declared = "<method id='14' holder='8' name='\\u00e4' return='8' arguments='6 7' flags='1'/>"
    (call,) = task(f"{types}{declared}<call method='14'/>").calls
    assert call.callee == method("a.ö::ä", "([La/B;J)La/ö;")
    assert (call.is_static, call.bytecodes, call.count) == (False, None, None)


@pytest.mark.parametrize(
    ("parsed", "after", "expected"),
    [
        (f"{VECTOR_CALL}<inline_id/>", "", ("intrinsic", True)),
        (f"{VECTOR_CALL}<inline_id/>", late(14, 3), ("direct", False)),
        (f"{VECTOR_CALL}<intrinsic id='_load'/>", late(14, 3), ("intrinsic", False)),
        (f"{VECTOR_CALL}<inline_success reason='late'/><inline_id/>", "", ("inlined", True)),
        (f"{AT_3}<call method='12'/><inline_id/>", "", ("direct", False)),
        (PUT_OFF, late(12, 3), ("inlined", True)),
    ],
    ids=range(6),
)
def test_only_the_vector_apis_undecided_calls_pass_for_intrinsics(parsed, after, expected):
    assert [(x.outcome, x.is_dropped) for x in task(parsed, after).calls] == [expected]


@pytest.mark.parametrize(
    ("parsed", "after", "expected"),
    [
        (f"{AT_3}<call method='11' instr='invokevirtual'/>", "", ["3 Foo virtual"]),
        (f"{VIRTUAL}<inline_fail reason='big'/>", "", ["3 Foo direct big"]),
        (f"{VIRTUAL}<call method='12'/><intrinsic id='_x'/>", "", ["3 a.Circle intrinsic _x"]),
        (
            f"{VIRTUAL}<call method='12'/><inline_fail reason='big'/><virtual_call/>",
            "",
            ["3 a.Circle direct big", "3 Foo virtual virtual call"],
        ),
        (
            f"{PUT_OFF}{inlines(13)}<parse method='12'>{REFUSED}<parse_done/></parse>",
            "",
            ["3 a.Circle inlined late 3 Foo direct big", "3 a.Square inlined inline (hot)"],
        ),
        (
            f"{PUT_OFF}{inlines(12, REFUSED)}",
            "",
            ["3 a.Circle inlined late", "3 a.Circle inlined inline (hot) 3 Foo direct big"],
        ),
        (
            f"{PUT_OFF}<call method='13'/><inline_success reason='late'/>",
            f"{late(11, 3)}<inline_fail reason='big'/>",
            ["3 a.Circle inlined late", "3 a.Square direct big"],
        ),
        (
            f"{AT_3}{inlines(12, REFUSED)}{inlines(12)}",
            f"{late(12, 3)}<inline_fail reason='deep'/>",
            ["3 a.Circle inlined inline (hot) 3 Foo direct big", "3 a.Circle direct deep"],
        ),
        (
            PUT_OFF,
            f"{late(12, 3)}<parse method='12'><parse_done/></parse><inline_fail reason='big'/>",
            ["3 a.Circle inlined late"],
        ),
        (
            f"{VIRTUAL}<call method='12'/><inline_success reason='x'/><call method='13'/>"
            "<parse method='10'><parse_done/></parse>",
            "",
            ["3 a.Circle inlined x", "3 Foo inlined"],
        ),
    ],
    ids=range(10),
)
def test_a_decision_goes_to_the_right_target_of_its_site(parsed, after, expected):
    assert tree(task(parsed, after).calls) == expected


def test_a_late_call_is_found_along_its_frames_outermost_first():
    def nested(outer, inner):
        return f"<bc bci='{outer}'/>" + inlines(13, f"<bc bci='{inner}'/>{inlines(13, PUT_OFF)}")

    found = task(nested(1, 2) + nested(2, 1), f"{late(12, 3, 2, 1)}<inline_fail reason='big'/>")
    assert [each.calls[0].calls[0].reason for each in found.calls] == ["big", "late"]


def test_a_late_target_brings_the_size_of_its_code():
    (call,) = task(PUT_OFF, f"{late(12, 3)}<call method='11'/>").calls
    assert (call.reason, call.bytecodes, call.code_bytes) == ("", 7, 128)


def test_a_receiver_that_was_not_guessed_stays_with_the_virtual_call():
    site = f"{GUESSED} receiver2='5' receiver2_count='30'/>"
    assert [x.count for x in task(f"{site}{inlines(12)}<virtual_call/>").calls] == [60, 40]
    assert [x.count for x in task(f"{site}<virtual_call/>").calls] == [100]


def test_a_target_past_the_profiles_receivers_keeps_its_own_count():
    assert [x.count for x in task(f"{GUESSED}/>{inlines(12)}{inlines(13)}").calls] == [60, 100]


def test_a_removals_frames_may_be_declared_among_them():
    declared = "<type id='7' name='long'/><klass id='8' name='B'/>"
    declared += "<method id='14' holder='8' name='f' return='7'/>"
    frames = f"<jvms bci='1' method='12'/>{declared}<jvms bci='2' method='14'/>"
    stray = "<other><jvms bci='9' method='99'/></other>"
    found = task("", f"<eliminate_allocation type='4'>{frames}</eliminate_allocation>{stray}")
    assert [list(map(str, x.place)) for x in found.removals] == [["a.Circle::area@1", "B::f@2"]]
    assert found.is_whole


def test_a_new_attempt_forgets_what_the_last_took_out():
    again = "<failure reason='retry'/><parse method='10'><parse_done/></parse>"
    assert task("", f"<eliminate_lock lock='1'/>{again}").removals == []
