"""Which code a JVM is told to print, and how the flags reach it."""

import json
import os
from pathlib import Path

import pytest

from hsdisctl.model.java.names import parse
from hsdisctl.sources.launched import flags, jmh
from hsdisctl.sources.launched.flags import Flags, Printing, logging_flags
from hsdisctl.sources.launched.program import as_options
from hsdisctl.sources.launched.scope import PrintScope, scope_of
from tests.support.class_files import ClassWriter, write_files, write_jar

COMMAND = "-XX:CompileCommand="
PRINTED, WAITS = {"PrintAssembly": True}, {"BackgroundCompilation": False}
FOO = ("*Foo::*", "*Foo$*::*")


def families(*names):
    return tuple(each for name in names for each in (f"{name}::*", f"{name}$*::*"))


def using(name, *constants, padding=0):
    writer = ClassWriter(name)
    for each in (*constants, *["x" * 50_000] * (padding // 50_000)):
        writer.text(each)
    return writer


def jar_of(path, *writers):
    write_jar(path, {each.file_name: each.content() for each in writers})


@pytest.fixture
def scope(program_of):
    return lambda name, words, callers="near": scope_of([parse(name)], program_of(words), callers)


@pytest.fixture
def added(program_of, tmp_path):
    ClassWriter("a.Foo").method("add").write(tmp_path)

    def flags_for(words="a.Foo", version="21.0.5", extra=(), **options):
        printing = Printing((parse("Foo::add"),), **options)
        return flags.for_hotspot(printing, program_of(words, version), tmp_path, extra)

    return flags_for


def directives(added):
    file = Path(added.observing[-1].removeprefix("-XX:CompilerDirectivesFile="))
    return json.loads(file.read_text())


def test_a_small_program_is_printed_whole(scope, tmp_path):
    for writer in (ClassWriter("a.Foo").method("add"), using("a.Foo$1"), using("b.Main")):
        writer.write(tmp_path)
    assert scope("Foo::add", "b.Main") == PrintScope(
        ("*Foo::add",), callers=FOO, small_program=families("a.Foo", "b.Main")
    )
    assert scope("Foo::add", "b.Main", "all") == PrintScope(("*Foo::add",), callers=("*::*",))
    assert scope("Foo::add", "b.Main", "none") == PrintScope(("*Foo::add",))


def test_of_a_large_program_only_the_likely_callers_are_printed(scope, tmp_path):
    jar_of(
        tmp_path / "app.jar",
        using("b.Main"),
        using("b.Huge", "add", "a/Foo", padding=300_000),
        using("b.ByInterface", "add"),
        using("b.Direct", "add", "a/Foo"),
        using("b.Indirect", "b/Direct"),
        using("b.Unrelated", "address"),
        using("b.jmh_generated.Stub", "add", "a/Foo"),
    )
    jar_of(tmp_path / "other.jar", using("c.Unlisted", "add"))
    jar_of(tmp_path / "foo.jar", ClassWriter("a.Foo").method("add"))
    found = scope("Foo::add", "-cp app.jar:other.jar:missing.jar:foo.jar b.Main")
    assert found.small_program == families("b.Main")
    assert found.callers == (*FOO, *families("a.Foo", "b.Direct", "b.ByInterface", "b.Indirect"))


def test_the_nearest_callers_use_up_the_budget_first(scope, tmp_path):
    callers = [using(name, "add", padding=200_000) for name in ("z.Far", "a.Near")]
    jar_of(tmp_path / "app.jar", *callers, ClassWriter("a.Foo").method("add"))
    found = scope("Foo::add", "-cp app.jar b.Main")
    assert found.callers == (*FOO, *families("a.Foo", "a.Near"))


def test_other_languages_names_are_guessed_only_without_a_class_file(scope, tmp_path):
    assert "*HotKt::scale*" in scope("Hot::scale", "Main").guesses
    assert "*Hot::scale" not in scope("Hot::scale", "Main").guesses
    assert scope("java.util.List::add", "Main").guesses == ()
    write_files(tmp_path, {"Main.java": ""})
    assert scope("Hot::scale", "Main.java").guesses == ()
    ClassWriter("HotKt").method("scale$main").write(tmp_path)
    found = scope("Hot::scale", "Main")
    assert (found.methods[0], found.methods[-1], found.guesses) == (
        *("*Hot::scale", "*HotKt::scale$*", ()),
    )


def test_the_callers_of_lambdas_benchmarks_and_scripts(scope):
    assert "java.util.stream.*::*" in scope("Foo::lambda", "Main").callers
    assert scope("Foo::add", "org.openjdk.jmh.Main").callers == (*FOO, jmh.STUBS)
    for words in ("sh start.sh", "@missing Main"):
        found = scope("Foo::add", words)
        assert (found.callers, found.is_unknown) == (FOO, True)


def test_the_flags_of_a_plain_run(added, tmp_path):
    found = added()
    assert found.altering == ()
    assert found.observing == (
        *logging_flags(tmp_path),
        "-XX:PrintAssemblyOptions=encoding",
        f"{COMMAND}quiet",
        f"{COMMAND}print,*Foo::add",
        f"{COMMAND}option,*Foo::add,bool,BackgroundCompilation,false",
        f"-XX:CompilerDirectivesFile={tmp_path / 'directives.json'}",
    )
    assert directives(found) == [
        {"match": ["*Foo::add"], "c1": {"PrintAssembly": False}},
        {"match": list(families("a.Foo")), "c1": WAITS, "c2": PRINTED | WAITS},
        {"match": list(FOO), "c2": PRINTED},
        {"match": ["*Foo::add", *FOO], "c1": {"Log": True}},
        {"match": ["*::*"], "c1": {"Log": False}},
    ]


def test_each_option_adds_its_flag(added):
    found = added(syntax="intel", opto=True, no_inline=True, extra=["-XX:UseAVX=2"])
    assert "-XX:PrintAssemblyOptions=encoding,intel" in found.observing
    assert f"{COMMAND}option,*Foo::add,PrintOptoAssembly" in found.observing
    assert found.altering == (f"{COMMAND}dontinline,*Foo::add", "-XX:UseAVX=2")


def test_c1s_code_and_log_stay_if_anyone_may_want_them(added):
    for words in ("-XX:+PrintAssembly a.Foo", "-XX:+EnableJVMCI a.Foo"):
        assert directives(added(words))[0]["c1"] == WAITS
    assert directives(added(c1=True))[0]["c1"] == WAITS
    assert "Log" not in str(directives(added("-XX:+LogCompilation a.Foo")))
    assert "Directives" not in str(added("-XX:+LogCompilation a.Foo", c1=True, callers="none"))


def test_a_scripts_own_classes_are_those_of_no_known_tool(added):
    *_, tools, rest = directives(added("sh start.sh"))
    assert {"java.*::*", "org.gradle.*::*"} < set(tools["match"])
    assert (tools["c2"], rest) == ({"Enable": True}, {"match": ["*::*"], "c2": PRINTED})


def test_to_follow_every_call_all_but_the_build_tools_is_printed(added):
    *_, around, tools, jdk, rest = directives(added("sh start.sh", callees="all"))
    assert around == {"match": list(FOO), "c2": PRINTED | WAITS}
    assert ("org.gradle.*::*" in tools["match"], tools["c2"]) == (True, {"Enable": True})
    assert ("java.*::*" in jdk["match"], jdk["c2"]) == (True, PRINTED)
    assert rest == {"match": ["*::*"], "c2": PRINTED | WAITS}
    assert "java.*" not in str(directives(added(callees="all")))
    assert f"{COMMAND}print,*::*" in added(version="1.8.0_472", callees="all").observing


def test_the_classes_that_a_method_leads_to_are_printed(program_of, tmp_path):
    def calling(holder, name, callee):
        writer = ClassWriter(holder)
        invoke = b"\xb8" + writer.member(*callee.split("::"), "()V").to_bytes(2)
        return writer.method(name, code=invoke + b"\xb1")

    calling("a.Foo", "add", "lib.Util::dot").write(tmp_path)
    api = ClassWriter("lib.impl.Api").method("dot", code=b"", flags=0x401)
    unused = calling("lib.Unused", "dot", "lib.Far::away")
    jar_of(tmp_path / "lib.jar", calling("lib.Util", "dot", "lib.impl.Api::dot"), api, unused)
    program = program_of(f"-cp .{os.pathsep}lib.jar a.Foo")
    found = scope_of([parse("Foo::add")], program, "near", "near")
    assert found.callees == (*families("lib.Util", "lib.impl.Api"), "lib.impl.*::*")


def test_commands_stand_in_for_directives(added):
    prints = tuple(f"{COMMAND}print,{each}" for each in (*families("a.Foo"), *FOO))
    assert added("-XX:CompilerDirectivesFile=own a.Foo").observing[-4:] == prints
    on_jdk_8 = added(version="1.8.0_472").observing
    assert (on_jdk_8[-4:], "-Xbatch" in on_jdk_8) == (prints, True)
    assert "BackgroundCompilation" not in str(on_jdk_8)


def test_graalvm_needs_no_flag_to_use_graal(added, tmp_path):
    write_files(tmp_path, {"jdk/lib/libjvmcicompiler.so": ""})
    assert "-XX:+EagerJVMCI" in added().observing
    assert "-XX:+EagerJVMCI" not in added("-XX:-UseGraalJIT a.Foo").observing


def test_a_script_gets_the_flags_in_each_variable_that_it_may_keep(program_of, tmp_path):
    logging, directive = logging_flags(tmp_path), "-XX:CompilerDirectivesFile=d"
    altering = (f"{COMMAND}dontinline,A::a", "-XX:UseAVX=2")
    ours = Flags((*logging, directive), altering)
    command, environment = flags.launch(program_of("sh start.sh"), ours, {}, tmp_path)
    assert command == ["sh", "start.sh"]
    assert environment["JAVA_TOOL_OPTIONS"] == as_options([*logging, *altering])
    assert environment["JDK_JAVA_OPTIONS"] == as_options([*logging, directive])
    assert environment["_JAVA_OPTIONS"] == as_options([*logging, "-XX:UseAVX=2"])
    command, environment = flags.launch(program_of("Main"), ours, {}, tmp_path)
    assert (command[1:], "JAVA_TOOL_OPTIONS" in environment) == ([*ours.all, "Main"], False)


def test_commands_that_jdk_8_has_no_room_for_go_in_a_file(program_of, tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Down=" + "x" * 300)
    commands = [f"print,Foo::method{number}" for number in range(10, 50)]
    ours = Flags(("-Xbatch", *(COMMAND + each for each in commands)), ())
    _, environment = flags.launch(program_of("sh start.sh"), ours, {}, tmp_path)
    _, other, file, *kept = environment["JAVA_TOOL_OPTIONS"].split()
    assert (other, file) == ("-Xbatch", f"-XX:CompileCommandFile={tmp_path / flags.COMMAND_FILE}")
    assert 960 < len(environment["JAVA_TOOL_OPTIONS"]) <= 1000
    quiet, *rest = (tmp_path / flags.COMMAND_FILE).read_text().splitlines()
    assert (quiet, [each.removeprefix(COMMAND) for each in kept] + rest) == ("quiet", commands)


def test_the_flags_that_make_the_log(tmp_path):
    assert logging_flags(tmp_path) == (
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+DebugNonSafepoints",
        "-XX:+LogCompilation",
        "-XX:+PrintFlagsFinal",
        "-XX:-DisplayVMOutput",
        f"-XX:LogFile={tmp_path / 'jit-'}%p.log",
    )


def test_a_guessed_name_is_printed_but_not_kept_from_inlining(program_of, tmp_path):
    printing = Printing((parse("Hot::scale"),), no_inline=True)
    found = flags.for_hotspot(printing, program_of("Main"), tmp_path, ())
    assert f"{COMMAND}print,*HotKt::scale*" in found.observing
    assert "*HotKt::scale*" in directives(found)[0]["match"]
    assert found.altering == (f"{COMMAND}dontinline,*Hot::scale",)


def test_callees_are_printed_with_the_callers(program_of, tmp_path):
    foo = ClassWriter("a.Foo")
    invoke = b"\xb8" + foo.member("java.util.List", "of", "()V").to_bytes(2)
    foo.method("add", code=invoke + b"\xb1").write(tmp_path)
    printing = Printing((parse("Foo::add"),), callees="near")
    found = directives(flags.for_hotspot(printing, program_of("a.Foo"), tmp_path, ()))
    assert found[2] == {"match": [*FOO, *families("java.util.List")], "c2": PRINTED}


@pytest.mark.parametrize(
    "words",
    ["-XX:CompileCommandFile=own a.Foo", f"{COMMAND}print,A::a a.Foo", "@missing a.Foo", "sh a.sh"],
)
def test_c1s_code_stays_where_the_program_may_print_it_or_is_unseen(added, words):
    assert {"PrintAssembly": False} not in [each.get("c1") for each in directives(added(words))]


def test_graalvm_goes_by_c1s_directives_so_they_print(added, tmp_path):
    write_files(tmp_path, {"jdk/lib/libjvmcicompiler.so": ""})
    assert directives(added())[0]["c1"] == WAITS


def test_a_runner_of_benchmarks_gets_jmhs_blackholes(added):
    assert added("sh bench.sh").observing[-3:] == jmh.BLACKHOLES


@pytest.mark.parametrize(
    ("words", "takes"),
    [
        ("org.openjdk.jmh.Main", True),
        ("org.openjdk.jmh.Main -jvmArgs -Xint", False),
        ("@missing Main", False),
    ],
)
def test_flags_on_the_command_line_count_only_if_nothing_drops_them(program_of, words, takes):
    assert flags.takes_flags(program_of(words)) is takes


def test_jdk_8_does_not_get_the_blackholes(program_of, tmp_path):
    ours = Flags(("-Xbatch", *jmh.BLACKHOLES), ())
    _, environment = flags.launch(program_of("sh a.sh"), ours, {"SETTING": "1"}, tmp_path)
    assert (environment["JAVA_TOOL_OPTIONS"], environment["SETTING"]) == ("-Xbatch", "1")
    assert environment["JDK_JAVA_OPTIONS"].endswith(as_options(jmh.BLACKHOLES))


def test_nothing_is_logged_where_nothing_is_observed(program_of, tmp_path):
    _, environment = flags.launch(program_of("sh a.sh"), Flags((), ("-Xint",)), {}, tmp_path)
    assert (environment["_JAVA_OPTIONS"], "JDK_JAVA_OPTIONS" in environment) == ("-Xint", False)


@pytest.mark.parametrize(("length", "needs_file"), [(999, False), (1000, True)])
def test_flags_and_the_space_before_them_take_1000_bytes(program_of, tmp_path, length, needs_file):
    flags.launch(program_of("sh a.sh"), Flags((COMMAND.ljust(length, "x"),), ()), {}, tmp_path)
    assert (tmp_path / flags.COMMAND_FILE).exists() is needs_file
