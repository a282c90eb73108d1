"""Which class files and sources may be quoted beside a JVM's code."""

import os

import pytest
from msgspec.structs import replace

from hsdisctl.asm.frames import SourceMapper
from hsdisctl.errors import HsdisctlError
from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.model.java.sources import Sources
from hsdisctl.sources.launched import program
from tests.asm.made_up import answered, log_of, run_of
from tests.support.class_files import ClassWriter, write_files, write_jar
from tests.support.made_up import MadeUpRecording, compiled

ADD = compiled(1, "Foo::add")
LATER = 1 << 50


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"Foo.java": "class Foo {}"}))
    ClassWriter("Foo").method("add").source("Foo.java").write(tmp_path / "target/classes")


def test_the_projects_classes_count_only_where_the_class_path_may_lack_them():
    jvm = MadeUpRecording()
    subjects = [
        log_of(jvm),
        run_of(jvm, words="sh start.sh"),
        run_of(jvm),
        log_of(jvm, kind="process"),
    ]
    assert [each.classes.names for each in subjects] == [["Foo"], ["Foo"], [], []]


@pytest.mark.parametrize("is_loaded", [True, None, False])
def test_a_class_file_that_the_jvm_does_not_run_is_not_quoted(tmp_path, is_loaded):
    jvm = MadeUpRecording([ADD], class_path=(tmp_path / "target/classes",), started=LATER)
    jvm.has_loaded = lambda file: is_loaded
    subject, is_other = log_of(jvm, kind="process"), is_loaded is False
    found = subject.classes_run_by(jvm)("Foo"), subject.classes_to_quote(False)("Foo")
    assert [not each for each in (*found, subject.sources.of("Foo").lines)] == [is_other] * 3
    assert ("is not what this JVM runs" in str(answered(subject).shown[0].notes)) == is_other


@pytest.mark.parametrize(("started", "is_noted"), [(0, False), (3000, True), (5000, False)])
def test_a_source_that_is_newer_than_the_jvm_is_noted(started, is_noted):
    os.utime("Foo.java", (5, 5))
    (shown,) = answered(log_of(MadeUpRecording([ADD], started=started))).shown
    assert ("Foo.java was written after" in str(shown.notes)) == is_noted


@pytest.mark.parametrize(
    ("release", "is_used"), [("21.0.5", True), ("21.0.4", False), (None, True)]
)
def test_a_jdk_that_was_upgraded_since_the_log_is_not_quoted(tmp_path, release, is_used):
    home = write_files(tmp_path / "jdk", {"release": 'JAVA_VERSION="21.0.5"\n'})
    write_jar(home / "lib/src.zip", {"java.base/java/util/List.java": "interface List {}"})
    subject = log_of(MadeUpRecording(home=home, release=release))
    assert bool(subject.sources.of("java.util.List").lines) == is_used


def test_frames_get_their_sources_lines_and_names_that_hold_in_each_run(tmp_path):
    ClassWriter("HotKt").source("Hot.kt", "*S KotlinDebug\n*L\n5#1:21\n").write(tmp_path)
    comments = ("- HotKt::sum@1 (line 21)", "- A$$Lambda/0x00007f0001000a00::run@4 (line 21)")
    blob = CodeBlob(Origin(), None, (Instruction(0, b"", "nop", comments=comments),), "a header")
    mapped = SourceMapper(Sources([], [tmp_path], None)).mapped(blob)
    (instruction,), frames = (
        mapped.instructions,
        ["HotKt::sum@1 (line 5)", "A$$Lambda::run@4 (line 21)"],
    )
    assert list(map(str, instruction.annotations.stack)) == frames
    assert (instruction.comments, mapped.header) == (tuple(f"- {each}" for each in frames), "")


@pytest.mark.parametrize(
    ("words", "needs_classes", "runs"),
    [("Foo.java", True, 1), ("Foo.java", False, 0), ("Main", True, 0), ("sh a.sh", True, 0)],
)
def test_javac_runs_once_and_only_for_a_source_files_bytecode(
    monkeypatch, words, needs_classes, runs
):
    folders = []

    def compile_(arguments, source, jdk, folder):
        folders.append(folder)
        ClassWriter("Built").write(folder)
        raise HsdisctlError("It does not compile.", "Correct it.")

    monkeypatch.setattr(program, "has_compiler", lambda jdk: True)
    monkeypatch.setattr(program, "compiled", compile_)
    found = [run_of(words=words).classes_to_quote(needs_classes)("Built") for _ in range(2)]
    assert (len(folders), list(map(bool, found))) == (runs, [bool(runs)] * 2)


@pytest.mark.parametrize(
    ("words", "holder", "is_noted"),
    [("Foo.java", "java.util.Foo", True), ("Foo.java", "Foo", False), ("Main", "java.Foo", False)],
)
def test_javac_shapes_the_profile_of_the_jdks_methods(monkeypatch, words, holder, is_noted):
    monkeypatch.setattr(program, "has_compiler", lambda jdk: True)
    subject = run_of(MadeUpRecording([compiled(1, f"{holder}::add")]), words=words)
    (shown,) = answered(subject, f"{holder}::add").shown
    assert ("javac ran in this JVM too" in str(shown.notes)) == is_noted


def test_the_home_is_that_of_the_last_jvm_that_names_one_or_else_of_the_run(tmp_path):
    jvms = [MadeUpRecording(home=each) for each in (tmp_path / "a", tmp_path / "b", None)]
    homes = [run_of(*jvms).home, run_of(jvms[2]).home, log_of(jvms[2]).home]
    assert homes == [tmp_path / "b", tmp_path / "jdk", None]


def test_a_source_that_a_command_names_is_found(tmp_path):
    write_files(tmp_path, {"far/away/Bar.java": "class Bar {}"})
    assert run_of(words="sh run.sh far/away/Bar.java").sources.of("Bar").lines


def test_the_last_jvms_class_path_comes_first(tmp_path):
    for name in ("first", "last"):
        ClassWriter("Bar").method(name).write(tmp_path / name)
    subject = log_of(*(MadeUpRecording(class_path=(tmp_path / x,)) for x in ("first", "last")))
    assert subject.classes.find("Bar").methods[0].method.name == "last"


@pytest.mark.parametrize(
    ("kind", "holder", "differs"),
    [("process", "Bar", True), ("log", "Bar", False), ("process", "java.Bar", False)],
)
def test_only_a_process_tells_that_the_programs_class_differs(tmp_path, kind, holder, differs):
    ClassWriter(holder).write(tmp_path / "out")
    jvm = MadeUpRecording(class_path=(tmp_path / "out",))
    jvm.has_loaded = lambda file: False
    subject = log_of(jvm, kind=kind)
    assert (subject.has_loaded_another(holder), subject.has_loaded_another("No")) == (
        differs,
        False,
    )


def test_a_run_trusts_class_files_that_are_newer_than_its_jvm():
    jvm = MadeUpRecording(started=1)
    subjects = run_of(jvm, words="sh a.sh"), log_of(jvm)
    assert [bool(each.classes_run_by(jvm)("Foo")) for each in subjects] == [True, False]


def test_a_run_keeps_the_source_path_that_was_given(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("apart"), {"Foo.java": "class Foo { int given; }"})
    subject = replace(run_of(MadeUpRecording()), source_path=(folder,))
    assert subject.sources.of("Foo").lines == ("class Foo { int given; }",)
