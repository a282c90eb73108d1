"""The orders and tie-breaks by which compilations are picked."""

import pytest
from msgspec.structs import replace

from hsdisctl.asm import pick
from hsdisctl.asm.question import Question
from hsdisctl.model.java.names import java_name, parse
from hsdisctl.model.recording import Coverage
from tests.support.made_up import MadeUpRecording, compiled, use

ADD, MAIN = compiled(1, "Foo::add"), compiled(2, "Main::main")
IN_C1 = compiled(3, "Foo::add", 3)


def found(*jvms, name="Foo::add", every=False):
    return pick.find(parse(name), jvms, every)


def history(*compilations, uses=(), crashed_in=None, **facts):
    jvm = MadeUpRecording(compilations, uses, **facts)
    jvm.crashed_in = crashed_in
    (only,) = found(jvm)
    return only


def inlined(*callers):
    return [use("inlined", "Foo::add", each) for each in callers]


def test_the_caller_that_crashed_comes_first_and_each_comes_once():
    in_jdk = compiled(1, "java.util.List::of")
    crashed = history(in_jdk, MAIN, uses=inlined(MAIN, in_jdk, MAIN), crashed_in=in_jdk)
    assert crashed.callers("inlined") == [in_jdk, MAIN]


def test_the_code_that_crashed_is_shown_whatever_its_tier_or_age():
    later = replace(IN_C1, id=4)
    assert pick.own(history(ADD, IN_C1, later, crashed_in=IN_C1), Question(())) == [IN_C1]
    assert pick.own(history(ADD, IN_C1, crashed_in=IN_C1), Question((), tier=4)) == [ADD]


def test_a_crash_in_another_method_changes_nothing():
    other = compiled(5, "Main::main", 3)
    assert pick.own(history(ADD, IN_C1, other, crashed_in=other), Question(())) == [ADD]


def test_code_without_a_tier_fits_any():
    untiered = replace(ADD, tier=None)
    assert pick.own(history(untiered), Question((), tier=3)) == [untiered]


def test_of_c1s_code_the_latest_normal_one_is_taken():
    later, osr = replace(IN_C1, id=4), replace(IN_C1, id=5, osr=True)
    assert pick.lower_tier(history(IN_C1, later, osr)) == [later]


@pytest.mark.parametrize(("options", "expected"), [({"tier": 4}, [MAIN]), ({"osr": True}, [])])
def test_copies_go_with_the_top_tiers_normal_code(options, expected):
    assert pick.copies(history(MAIN, uses=inlined(MAIN)), Question((), **options)) == expected


def test_the_latest_goes_by_the_size_of_its_id_and_methods_keep_their_order():
    latest = replace(MAIN, id=-9)
    assert pick.latest([latest, ADD, MAIN], MadeUpRecording(coverage=Coverage())) == [latest, ADD]


def test_an_osr_caller_counts_beside_the_normal_one_and_a_replaced_one_does_not():
    old, osr = replace(MAIN, discarded="replaced"), replace(MAIN, id=3, osr=True)
    new, in_c1 = replace(MAIN, id=4), compiled(5, "Main::main", 3)
    callers = history(old, osr, new, in_c1, uses=inlined(old, osr, new)).callers("inlined")
    assert callers == [new, osr]


def test_a_method_may_call_itself_but_is_no_copy_in_itself():
    recursive = history(ADD, uses=[use(kind, "Foo::add", ADD) for kind in ("inlined", "called")])
    assert (recursive.callers("inlined"), recursive.callers("called")) == ([], [ADD])


def test_the_source_launchers_javac_is_no_caller():
    javac = compiled(2, "com.sun.tools.javac.Attr::visit")
    launcher = "com.sun.tools.javac.launcher.Main"
    assert history(ADD, javac, uses=inlined(javac), command=launcher).uses == []


def test_the_programs_method_hides_the_jdks_of_that_name():
    jvm = MadeUpRecording([compiled(2, "java.util.List::add"), ADD])
    assert [each.method for each in found(jvm, name="add")] == [ADD.method]


def test_methods_are_in_the_order_of_their_names_and_then_of_their_signatures():
    methods = [("Foo::mix", "()V"), ("Foo::add", "(J)V"), ("Foo::add", "(I)V")]
    jvm = MadeUpRecording([compiled(n, x, signature=y) for n, (x, y) in enumerate(methods, 1)])
    assert [java_name(each.method) for each in pick.from_last_jvm(found(jvm, name="Foo::*"))] == [
        *("Foo::add(int)", "Foo::add(long)", "Foo::mix()")
    ]


def test_a_forks_own_label_beats_its_number():
    fork = "org.openjdk.jmh.runner.ForkedMain"
    jvms = [MadeUpRecording([ADD], command=fork, label=each) for each in ("Sum.add", "")]
    assert [each.label for each in found(*jvms)] == ["Sum.add", "fork 2"]
