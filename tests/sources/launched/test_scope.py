"""The limits of the search for the classes to print."""

import os

import pytest

from hsdisctl.model.java.names import parse
from hsdisctl.sources.launched import flags, scope
from hsdisctl.sources.launched.flags import Printing
from tests.sources.launched.test_flags import FOO, directives, families, jar_of, using
from tests.support.class_files import ClassWriter, write_files


@pytest.fixture
def scope_of(program_of):
    def find(words, callers="near", callees="none", name="Foo::add"):
        program = program_of(words.replace(":", os.pathsep))
        return scope.scope_of([parse(name)], program, callers, callees)

    return find


def calling(holder, name, *callees):
    writer = ClassWriter(holder)
    invokes = (b"\xb8" + writer.member(*each.split("::"), "()V").to_bytes(2) for each in callees)
    return writer.method(name, code=b"".join(invokes) + b"\xb1")


def test_callees_are_searched_for_only_if_nothing_else_prints_them(scope_of, tmp_path):
    calling("a.Foo", "add", "a.Util::dot").write(tmp_path)
    asked = [("near", "near"), ("none", "near"), ("all", "near"), ("near", "all"), ("near", "none")]
    found = [scope_of("Main", *each).callees for each in asked]
    assert found == [families("a.Util")] * 2 + [()] * 3


def test_the_search_takes_only_the_named_method_and_stops_at_the_jdk(scope_of, tmp_path):
    foo = calling("a.Foo", "add", "java.util.List::of", "a.Foo::add", "a.Gone::f", "Api::f")
    other = b"\xb8" + foo.member("a.Other", "f", "()V").to_bytes(2) + b"\xb1"
    foo.method("other", code=other).write(tmp_path)
    calling("java.util.List", "of", "java.util.Deep::f").write(tmp_path)
    ClassWriter("Api").method("f", code=b"", flags=0x401).write(tmp_path)
    assert scope_of("Main", callees="near").callees == families("java.util.List", "a.Gone", "Api")


def test_a_field_is_no_call(scope_of, tmp_path):
    foo = ClassWriter("a.Foo")
    get = b"\xb2" + foo.member("a.Table", "size", "I").to_bytes(2) + b"\xb1"
    foo.method("add", code=get).write(tmp_path)
    assert scope_of("Main", callees="near").callees == ()


def test_the_search_ends_at_25_classes(scope_of, tmp_path):
    calling("Foo", "add", "C0::f").write(tmp_path)
    for number in range(30):
        calling(f"C{number}", "f", f"C{number + 1}::f").write(tmp_path)
    assert scope_of("Main", callees="near").callees == families(*(f"C{x}" for x in range(25)))


def test_where_all_is_printed_no_caller_is_searched_for(scope_of, tmp_path):
    jar_of(tmp_path / "app.jar", ClassWriter("a.Foo").method("add"), using("b.User", "add"))
    assert scope_of("-cp app.jar Main").callers == (*FOO, *families("a.Foo", "b.User"))
    assert scope_of("-cp app.jar Main", callees="all").callers == FOO


def test_a_benchmarks_callers_are_searched_for_too(scope_of, tmp_path):
    jar_of(tmp_path / "app.jar", using("b.User", "add"))
    assert scope_of("-cp app.jar org.openjdk.jmh.Main").callers[-2:] == families("b.User")


def test_a_later_jar_is_listed_if_it_has_the_main_class(scope_of, tmp_path):
    jar_of(tmp_path / "first.jar", using("c.Library"))
    jar_of(tmp_path / "app.jar", using("b.Main"), using("b.Helper"))
    assert scope_of("-cp first.jar:app.jar b.Main").small_program == families("b.Main", "b.Helper")


def test_a_folders_classes_come_before_a_jars(scope_of, tmp_path):
    jar_of(tmp_path / "app.jar", using("a.Near", "add", padding=200_000), using("a.Foo"))
    using("z.Far", "add", padding=200_000).write(tmp_path / "out")
    using("z.Large", padding=200_000).write(tmp_path / "out")
    assert scope_of("-cp app.jar:out b.Main").callers == (*FOO, *families("z.Far"))


def test_for_a_wildcard_the_users_of_its_class_are_the_callers(scope_of, tmp_path):
    jar_of(tmp_path / "app.jar", using("b.User", "a/Foo"), using("b.Other", "a*"), using("a.Foo"))
    assert "b.User::*" in (callers := scope_of("-cp app.jar Main", name="Foo::a*").callers)
    assert "b.Other::*" not in callers


def test_a_name_that_fits_any_class_has_no_class_around_it(scope_of):
    assert scope_of("sh start.sh", name="add").callers == ()


def test_a_source_files_classes_are_a_small_program(scope_of, tmp_path):
    write_files(tmp_path, {"Main.java": "class Other {}"})
    assert scope_of("Main.java").small_program == families("Other", "Main")


@pytest.mark.parametrize(
    ("words", "waits_for_jdk"),
    [("Main", True), ("Main.java", False), ("org.openjdk.jmh.Main", False)],
)
def test_the_jdk_is_waited_for_only_where_no_tool_shares_it(
    program_of, tmp_path, words, waits_for_jdk
):
    write_files(tmp_path, {"Main.java": ""})
    printing = Printing((parse("Foo::add"),), callees="all")
    added = flags.for_hotspot(printing, program_of(words), tmp_path, ())
    unhurried = [x["match"] for x in directives(added) if x.get("c2") == {"PrintAssembly": True}]
    assert ("java.*::*" not in str(unhurried)) == waits_for_jdk


def test_without_directives_the_callees_are_printed_by_commands(program_of, tmp_path):
    calling("a.Foo", "add", "a.Util::dot").write(tmp_path)
    printing = Printing((parse("Foo::add"),), callees="near")
    added = flags.for_hotspot(printing, program_of("Main", "1.8.0_472"), tmp_path, ()).observing
    assert added[-2:] == tuple(f"-XX:CompileCommand=print,{each}" for each in families("a.Util"))


@pytest.mark.parametrize(("spare", "is_small"), [(0, True), (-1, False)])
def test_a_program_is_small_up_to_the_budget(scope_of, tmp_path, monkeypatch, spare, is_small):
    size = sum(using(name).write(tmp_path).stat().st_size for name in ("Main", "Other"))
    monkeypatch.setattr(scope, "_BUDGET", size + spare)
    assert ("Other::*" in scope_of("Main").small_program) is is_small


def test_a_sure_caller_uses_up_the_budget_before_a_nearer_one(scope_of, tmp_path):
    near, sure = (
        using("a.Near", "add", padding=200_000),
        using("z.Sure", "add", "a/Foo", padding=200_000),
    )
    jar_of(tmp_path / "app.jar", near, sure, using("a.Foo"))
    assert scope_of("-cp app.jar b.Main").callers == (*FOO, *families("z.Sure"))


def test_a_caller_near_the_main_class_comes_before_a_far_one(scope_of, tmp_path):
    callers = (using(name, "add", padding=200_000) for name in ("z.b.Far", "b.b.Near"))
    jar_of(tmp_path / "app.jar", *callers)
    assert scope_of("-cp app.jar b.b.Main").callers == (*FOO, *families("b.b.Near"))


def test_a_class_of_the_small_program_is_no_caller_besides(scope_of, tmp_path):
    using("b.Main", "add").write(tmp_path / "out")
    jar_of(tmp_path / "lib.jar", using("c.User", "add"))
    assert scope_of("-cp lib.jar:out b.Main").callers == (*FOO, *families("c.User"))


def test_of_two_classes_with_one_name_the_first_on_the_path_counts(scope_of, tmp_path):
    using("b.User", "add").write(tmp_path / "first")
    using("b.User").write(tmp_path / "second")
    assert "b.User::*" in scope_of("-cp first:second org.openjdk.jmh.Main").callers
    assert "b.User::*" not in scope_of("-cp second:first org.openjdk.jmh.Main").callers


def test_a_method_that_is_named_twice_is_printed_once(program_of):
    patterns = [parse("Foo::add(int)"), parse("a.Foo::add")]
    assert scope.scope_of(patterns, program_of("Main"), "none").methods == ("*Foo::add",)


def test_the_search_follows_only_the_method_that_is_called(scope_of, tmp_path):
    calling("a.Foo", "add", "a.Util::other").write(tmp_path)
    calling("a.Util", "dot", "a.Far::f").method("other").write(tmp_path)
    assert scope_of("Main", callees="near").callees == families("a.Util")


def test_a_class_that_no_flag_can_name_is_left_out(scope_of, tmp_path):
    calling("a.Foo", "add", "[I::clone", "a.$Proxy$1::f").write(tmp_path)
    assert scope_of("Main", callees="near").callees == families("a.$Proxy")
