"""Which of several JVMs and class files bear witness for a name."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from hsdisctl.asm.evidence import Evidence, means_own_method
from hsdisctl.model.java.names import parse
from hsdisctl.sources.launched import program
from tests.asm.made_up import log_of, run_of
from tests.support.class_files import ClassWriter
from tests.support.made_up import WHOLE_LOG, MadeUpRecording, compiled, use

MAIN = compiled(2, "Foo::main")
ON_DISK = {"class_path": (Path("classes"),), "started": 1 << 50}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def seen(*jvms, name="Foo::add", own_only=False):
    return Evidence(parse(name), own_only, log_of(*jvms))


def test_the_last_jvm_that_ran_the_class_tells_the_flags():
    jvms = [
        MadeUpRecording(x, flags={"F": y}) for x, y in (([MAIN], "a"), ([MAIN], "b"), ([], "c"))
    ]
    jvms[0].cache_was_full = True
    assert (seen(*jvms).flag("F"), seen(*jvms).cache_was_full) == ("b", False)


def test_where_none_ran_the_class_the_jvms_must_agree():
    first = MadeUpRecording(flags={"F": "a", "G": "a"})
    last = MadeUpRecording(flags={"F": "a", "G": "b", "UseJVMCICompiler": "true"})
    first.cache_was_full = True
    found = seen(first, last)
    assert (found.flag("F"), found.flag("G")) == ("a", None)
    assert (found.cache_was_full, found.top_compiler.title) == (True, "Graal")


def test_one_jvm_that_lacks_something_spoils_the_proof():
    lacking = replace(WHOLE_LOG, is_whole=False, has_every_decision=False)
    found = seen(MadeUpRecording(), MadeUpRecording(coverage=lacking))
    assert (found.is_whole, found.has_every_decision, found.proves_never_compiled) == (False,) * 3


def test_each_known_tier_is_listed_once_in_order():
    versions = [compiled(n, "Foo::add", tier) for n, tier in enumerate((4, 3, None, 3))]
    assert seen(MadeUpRecording(versions)).tiers == [3, 4]


def test_the_source_launchers_javac_is_no_evidence():
    javac = compiled(1, "com.sun.tools.javac.List::add")
    uses = [use("inlined", "Foo::add", javac)]
    jvm = MadeUpRecording([javac, MAIN], uses, command="com.sun.tools.javac.launcher.Main")
    found = seen(jvm, name="add")
    assert (found.compilations, found.uses, found.known_classes) == ([], [], {"Foo"})


def test_a_use_of_the_jdks_method_does_not_count_for_the_programs():
    jvm = MadeUpRecording([], [use("inlined", "java.util.Foo::add", MAIN)])
    assert [len(seen(jvm, own_only=each).uses) for each in (False, True)] == [1, 0]


def test_the_programs_classes_come_first_whatever_their_names():
    jvm = MadeUpRecording([compiled(1, f"{each}.Foo::main") for each in ("z", "java", "y")])
    assert seen(jvm).holders == ["y.Foo", "z.Foo", "java.Foo"]


def test_class_files_are_read_only_for_a_method_that_was_not_compiled():
    ClassWriter("Foo").method("main").method("add").write(Path("classes"))
    jvm = MadeUpRecording([MAIN], **ON_DISK)
    assert [len(seen(jvm, name=each).files) for each in ("Foo::add", "Foo::main")] == [1, 0]


def test_a_method_is_inherited_from_the_nearest_ancestor_of_one_class():
    folder = Path("classes")
    ClassWriter("a.Foo", "Parent").write(folder)
    ClassWriter("Parent", "Middle").write(folder)
    ClassWriter("Middle", "Root").method("add").write(folder)
    ClassWriter("Root").method("add").write(folder)
    assert str(seen(MadeUpRecording(**ON_DISK)).inherited()) == "Middle::add"
    ClassWriter("b.Foo", "Root").write(folder)
    assert seen(MadeUpRecording(**ON_DISK)).inherited() is None


def test_a_class_of_the_programs_counts_only_if_it_has_the_method():
    ClassWriter("Foo").method("add").write(Path("classes"))
    subject = log_of(MadeUpRecording(**ON_DISK))
    names = "Foo::add", "Foo::mix", "Bar::add"
    assert [means_own_method(parse(each), subject) for each in names] == [True, False, False]


@pytest.mark.parametrize(
    ("name", "is_own", "runs"), [("Foo::add", True, 1), ("Map::add", False, 0)]
)
def test_javac_is_spared_for_a_class_that_the_source_file_lacks(name, is_own, runs, monkeypatch):
    def javac(arguments, source, jdk, folder):
        made.append(ClassWriter("Foo").method("add").write(folder))

    made = []
    Path("Main.java").write_text("class Main {} class Foo {}")
    monkeypatch.setattr(program, "compiled", javac)
    found = means_own_method(parse(name), run_of(MadeUpRecording(), words="Main.java"))
    assert (found, len(made)) == (is_own, runs)


def test_a_damaged_class_file_has_no_methods():
    ClassWriter("Foo").method("add").write(Path("classes")).write_bytes(b"damaged")
    assert not means_own_method(parse("Foo::add"), log_of(MadeUpRecording(**ON_DISK)))
