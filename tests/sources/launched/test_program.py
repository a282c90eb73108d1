"""What the words after `--` say of a program, by the rules of the `java` launcher."""

import os
from types import SimpleNamespace

import pytest

from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.jdk.launcher import JavaArguments
from hsdisctl.privacy.arguments import USERS_ARGUMENTS
from hsdisctl.sources.launched import jmh
from hsdisctl.sources.launched.output import Output
from hsdisctl.sources.launched.program import as_options, compiled
from tests.support.class_files import ClassWriter, write_files, write_jar
from tests.support.made_up import MadeUpRecording, jdk_at

JMH = "org.openjdk.jmh.Main"


@pytest.mark.parametrize(
    ("words", "class_path", "main"),
    [
        ("a/Main", ["."], "a.Main"),
        ("-cp one:two a.Main -cp three", ["one", "two"], "a.Main"),
        ("-cp ignored -jar app.jar", ["app.jar"], "a.Main"),
        ("-jar boot.jar", ["boot.jar"], "a.Shop"),
        ("-p app.jar -m app/a.Main", ["app.jar"], "a.Main"),
        ("Main.java", [], ""),
        ("@options a.Main", ["three"], "a.Main"),
        ("@missing a.Main", [], ""),
        ("sh start.sh", [], ""),
    ],
)
def test_the_class_path_and_the_main_class(program_of, tmp_path, words, class_path, main):
    write_files(tmp_path, {"Main.java": "", "options": "-cp three"})
    write_jar(tmp_path / "app.jar", {"META-INF/MANIFEST.MF": "Main-Class: a.Main\n"})
    write_jar(tmp_path / "boot.jar", {"META-INF/MANIFEST.MF": "Main-Class: L\nStart-Class: a.Shop"})
    program = program_of(words)
    assert (program.class_path, program.main_class) == ([tmp_path / x for x in class_path], main)


def test_the_environment_counts_in_the_launchers_order(program_of, tmp_path, monkeypatch):
    for name in ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"):
        monkeypatch.setenv(name, f"-D{name}")
    monkeypatch.setenv("CLASSPATH", "inherited")
    program = program_of("-Down Main")
    first, launchers, last = "-DJAVA_TOOL_OPTIONS", "-DJDK_JAVA_OPTIONS", "-D_JAVA_OPTIONS"
    assert program.all_options == [first, launchers, "-Down", last]
    assert program_of("-Down Main", "1.8.0_472").all_options == [first, "-Down", last]
    assert program_of("sh run.sh").all_options == [first, launchers, last]
    assert program.class_path == [tmp_path / "inherited"]
    assert program_of("-cp own Main").class_path == [tmp_path / "own"]


@pytest.mark.parametrize(("version", "is_read"), [("1.8.0_472", False), ("9", True), (None, True)])
def test_argument_files_came_with_jdk_9(program_of, tmp_path, version, is_read):
    write_files(tmp_path, {"options": "-Xint"})
    assert program_of("@options Main", version).has_option("-Xint") == is_read


def test_the_classes_of_a_source_file_are_not_those_in_its_comments(program_of, tmp_path):
    code = 'package a; // class No\n/* enum Nor */ record Pair() { String s = "class Never"; }'
    write_files(tmp_path, {"Main.java": code, "Beside.java": ""})
    assert set(program_of("Main.java").source_classes) == {"a.Pair", "a.Main", "a.Beside"}
    assert program_of("Main").source_classes == []


def test_our_flags_follow_the_programs_own(program_of, tmp_path, monkeypatch):
    command, environment = program_of("-Down Main -x").launch(["-Dours"], {"SETTING": "1"})
    assert command == [str(tmp_path / "jdk/bin/java"), "-Down", "-Dours", "Main", "-x"]
    assert (environment["SETTING"], environment["JAVA_HOME"]) == ("1", str(tmp_path / "jdk"))
    monkeypatch.setenv("_JAVA_OPTIONS", "-Down")
    command, environment = program_of("sh start.sh").launch(["-Dours"])
    assert (command, environment["_JAVA_OPTIONS"]) == (["sh", "start.sh"], "-Down -Dours")
    assert environment["GRADLE_OPTS"] == "-Dorg.gradle.daemon=false"
    assert as_options(["-Da", "-Db c", "-Dé", "-D'"]) == '-Da "-Db c" "-Dé" "-D\'"'


@pytest.mark.parametrize(
    ("words", "message", "next_step"),
    [
        ("Missing.java", "There is no file Missing.java", "Give the path from this folder."),
        ("Main.java", "has no compiler", "choose that JDK with --jdk."),
        ("out/a/b/Foo.class", "not its file", "write: -cp out a.b.Foo"),
        ("out/Gone.class", "not its file", "write: -cp out Gone"),
        (USERS_ARGUMENTS, "may hold secrets", "suggested this one."),
    ],
)
def test_what_java_cannot_run(program_of, tmp_path, words, message, next_step):
    write_files(tmp_path, {"Main.java": "", "jdk/release": 'MODULES="java.base"'})
    ClassWriter("a.b.Foo").write(tmp_path / "out")
    with pytest.raises(InputError, match=message) as raised:
        program_of(words)
    assert raised.value.next_step.endswith(next_step)


@pytest.mark.parametrize(
    ("words", "is_benchmark", "drops_flags"),
    [
        ("-cp . Bench", False, False),
        (f"-cp . {JMH}", True, False),
        (f"-cp plain {JMH}", True, False),
        (f"-cp plain {JMH} -jvmArgs -Xmx1g", True, True),
        (f"-cp none.jar:forked {JMH}", True, True),
        ("-cp plain OwnRunner", True, True),
        ("sh run-JMH.sh", True, True),
        ("sh start.sh", False, False),
    ],
)
def test_when_jmhs_forks_miss_our_flags(program_of, tmp_path, words, is_benchmark, drops_flags):
    write_files(tmp_path / "plain", {"META-INF/BenchmarkList": "JMH S 3 Foo E E"})
    write_files(tmp_path / "forked", {"META-INF/BenchmarkList": "JMH S 3 Foo L 1 8 LQBYAA== E"})
    program = program_of(words)
    assert (jmh.is_benchmark(program), jmh.drops_flags(program)) == (is_benchmark, drops_flags)
    assert jmh.blackholes(program) == (jmh.BLACKHOLES if drops_flags else ())


def test_blackholes_are_left_to_a_user_who_chose_and_out_of_an_old_jdk(program_of):
    assert jmh.blackholes(program_of("sh bench.sh -Djmh.blackhole.mode=FULL")) == ()
    assert jmh.blackholes(program_of("sh bench.sh", "11.0.2")) == ()


def labels(report, forks):
    commands = [JMH, *["org.openjdk.jmh.runner.ForkedMain 127.0.0.1"] * forks]
    recordings = [MadeUpRecording(command=each) for each in commands]
    output = Output(lambda content: None, "ours")
    for start in range(0, len(report), 7):
        output.from_program(report[start : start + 7].encode())
    jmh.label(recordings, output.jmh)
    return [each.jvm.label for each in recordings]


def test_jmhs_report_names_its_forks():
    report = (
        "# Benchmark mode: Throughput, ops/time\r\n# Benchmark: a.b.Sum.add\n"
        "# Parameters: (size = 8)\n# Warmup Fork: 1 of 1\n# Fork: 1 of 1\n"
        "# Benchmark mode: Throughput, ops/time\n# Benchmark: a.b.Sum.mix\n# Fork: N/A, in host\n"
        "# Fork: 1 of 1\n"
    )
    named = ["", "Sum.add (size = 8)", "Sum.add (size = 8)", "Sum.mix"]
    assert (labels(report, 3), labels(report, 2)) == (named, named[:3])
    assert (labels(report, 1), labels(report, 4)) == ([""] * 2, [""] * 5)
    assert labels(report.replace("Throughput", "Average time", 1), 3)[2:] == [
        "Sum.add (size = 8) Average time",
        "Sum.mix Throughput",
    ]


def test_only_the_echo_of_our_own_options_is_dropped():
    said = []
    output = Output(said.append, "ours-1")
    for piece in (b"one\n\nNOTE: Picked up A: -XX:Log", b"File=/ours-1/x\nPicked up B: -Down"):
        output.from_program(piece)
    assert output.finish() == ("one",)
    assert b"".join(said) == b"one\n\nPicked up B: -Down\n"


def test_only_the_last_of_the_output_is_kept():
    output = Output(lambda content: None, "ours")
    output.from_program(b"x" * 9000 + b"\nend\n")
    assert output.finish() == ("x" * (4096 - 5), "end")


@pytest.mark.parametrize("outcome", [b"UP-TO-DATE", b"FROM-CACHE"])
def test_gradles_skipped_tasks_that_run_a_program(outcome):
    output = Output(lambda content: None, "ours")
    for task in (b"> Task :compileJava", b"> Task :app:test", b":bootRun"):
        output.from_program(b"%s %s\n> Task :jmh\n" % (task, outcome))
    assert output.skipped_tasks == [":app:test", ":bootRun"]


@pytest.fixture
def compile_(tmp_path, monkeypatch):
    """Gives the arguments that javac would have got, and those for java."""
    monkeypatch.delenv("CLASSPATH", raising=False)

    def compile_(code, *options, status=0):
        given = []

        def run(command, **_):
            given.extend(map(str, command[1:]))
            return SimpleNamespace(status=status, output="error\n" * 40)

        monkeypatch.setattr("hsdisctl.process.run", run)
        source = write_files(tmp_path, {"Script.java": code}) / "Script.java"
        arguments = JavaArguments(options, (str(source), "x"))
        return given, compiled(arguments, source, jdk_at(tmp_path / "jdk"), tmp_path / "out")

    return compile_


def test_a_source_file_is_compiled_as_its_public_class_and_runs_its_first(compile_, tmp_path):
    code, own = "package a;\nclass First {}\npublic final class Open {}", ("-cp", "lib")
    given, arguments = compile_(code, *own, "--enable-preview", "-Xint")
    out = tmp_path / "out"
    assert given == [
        *("-encoding", "UTF-8", "-proc:none", "-cp", "lib", "--enable-preview"),
        *("-d", str(out), str(out / "Open.java")),
    ]
    assert arguments.options == (*own, "--enable-preview", "-Xint", "-cp", f"{out}{os.pathsep}lib")
    assert (arguments.rest, (out / "Open.java").read_text()) == (("a.First", "x"), code)


def test_a_source_file_without_a_class_is_compiled_where_it_is(compile_, tmp_path):
    given, arguments = compile_("void main() {}", "--add-modules", "m")
    assert given[3:7] == ["-cp", ".", "--add-modules", "m"]
    assert (given[-1], arguments.rest) == (str(tmp_path / "Script.java"), ("Script", "x"))


def test_the_start_of_javacs_complaint_is_passed_on(compile_):
    with pytest.raises(HsdisctlError, match="does not compile") as raised:
        compile_("", status=1)
    assert raised.value.details == ("error",) * 30


def test_only_the_paths_to_the_program_are_respelled(program_of, monkeypatch):
    monkeypatch.setattr("hsdisctl.sources.launched.program._paths_for_jvm", str.upper)
    arguments = program_of("-Da=b --class-path=c -p d -De -jar f.jar f.jar").arguments
    assert " ".join((*arguments.options, *arguments.rest)) == (
        "-Da=b --class-path=C -p D -De -jar F.JAR f.jar"
    )
    assert program_of("Main").arguments.rest == ("Main",)


def test_modules_come_before_the_class_path(program_of, tmp_path):
    write_jar(tmp_path / "app.jar", {"META-INF/MANIFEST.MF": ""})
    assert program_of("-cp lib -p app.jar Main").class_path == [
        tmp_path / "app.jar",
        tmp_path / "lib",
    ]


def test_only_the_first_jar_tells_of_benchmarks(program_of, tmp_path):
    write_jar(tmp_path / "sums.jar", {"META-INF/BenchmarkList": "JMH S 3 Foo E E"})
    write_jar(tmp_path / "app.jar", {"other": ""})
    paths = ["sums.jar", "app.jar"], ["app.jar", "sums.jar"]
    programs = [program_of(f"-cp {os.pathsep.join(each)} Main") for each in paths]
    assert list(map(jmh.is_benchmark, programs)) == [True, False]


def test_output_that_ends_its_line_gets_no_other_and_the_jvms_words_count():
    said = []
    output = Output(said.append, "ours")
    output.from_program(b"one\n")
    output.from_jvm(b"two\n")
    assert (output.finish(), said) == (("one", "two"), [b"one\n", b"two\n"])
    assert Output(said.append, "ours").finish() == ()
    assert len(said) == 2
