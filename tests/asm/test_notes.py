"""The notes on a compilation, word for word and in their order."""

from functools import partial
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl.asm import notes, pick
from hsdisctl.asm.question import Question
from hsdisctl.model.java.names import parse
from hsdisctl.model.recording import Coverage
from hsdisctl.model.task import History
from tests.asm.made_up import answered, log_of, run_of
from tests.support.listed import ListedRecording, at, site
from tests.support.made_up import WHOLE_LOG, MadeUpRecording, compiled, jdk_at, use

ADD, MAIN = compiled(1, "Foo::add"), compiled(2, "Main::main")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def notes_of(subject, name="Foo::add"):
    return answered(subject, name).shown[0].notes


def notes_with(compilation=ADD, blob=(), **verdict):
    subject = log_of(MadeUpRecording([ADD]))
    (shown,) = answered(subject).shown
    changed = replace(shown.verdict, blob=replace(shown.blob, **dict(blob)), **verdict)
    shown = replace(shown, compilation=compilation, verdict=changed)
    return notes.added_to(shown, None, Question(()), subject).notes


@pytest.mark.parametrize("compilation", [ADD, replace(ADD, osr=True), compiled(1, "Foo::add", 3)])
def test_a_crash_is_the_only_reason_given_for_showing_its_code(compilation):
    assert notes_with(compilation, {"fault": 0x7F000000101A}) == (
        "The JVM crashed in this code, at offset 1a (pc 0x7f000000101a).",
    )


def test_only_the_first_reason_for_a_lack_of_verdicts_is_given():
    openj9 = replace(ADD, compiler="openj9", tier=None)
    assert notes_with(openj9, is_followed=False) == (
        "There are no loop verdicts for OpenJ9's code.",
    )
    assert notes_with(blob={"cpu": "s390x"}, is_followed=False, is_decoded=False) == (
        "There are no loop verdicts for s390x code.",
    )


def test_withheld_numbers_are_noted():
    (note,) = notes_with(blob={"withheld": frozenset([1])})
    assert note.startswith("This code may hold run-time values")


def test_notes_go_from_the_jvm_to_the_callers_and_then_to_the_code():
    cut, uses = replace(WHOLE_LOG, is_whole=False), [use("inlined", "Foo::add", MAIN)]
    jvm = MadeUpRecording([ADD, MAIN], uses, cut)
    jvm.file_name = "b.log"
    assert answered(log_of(MadeUpRecording(), jvm), opto=True).shown[0].notes == (
        "From one JVM, in b.log.",
        "The JVM's log was cut short, so later compilations may be missing.",
        "It is also inlined into Main::main.",
        "--opto: there is none here. It takes C2 code and a debug build of the JDK.",
    )


def test_hidden_classes_of_one_name_are_not_put_down_to_loaders():
    twins = [compiled(n, f"Foo$$Lambda/0x00007f000000{n}000::add") for n in (1, 2)]
    assert notes_of(log_of(MadeUpRecording(twins)), "Foo$$Lambda::add") == (
        "This JVM has 2 classes called Foo$$Lambda. The name above picks this one.",
    )


def test_another_jdk_is_named_before_the_one_that_was_chosen():
    assert notes_of(run_of(MadeUpRecording([ADD], release="17.0.5"))) == (
        "The command chose its own JDK, 17.0.5, over 21.0.5.",
    )


def test_a_caller_that_was_compiled_twice_is_named_once():
    callers = [MAIN, replace(MAIN, id=3, osr=True)]
    uses = [use(kind, "Foo::add", x) for kind in ("inlined", "intrinsic") for x in callers]
    shown = answered(log_of(MadeUpRecording([ADD, *callers], uses, unprinted=[3]))).shown[0]
    intrinsic, inlined = shown.notes
    assert intrinsic.startswith("In Main::main C2 put")
    assert "compiled (Main::main) has" in inlined
    assert shown.inlined_into == (MAIN.method,)


def test_a_caller_that_is_an_overload_is_named_with_its_parameters():
    overload = compiled(2, "Foo::add", signature="(I)V")
    jvm = MadeUpRecording([ADD, overload], [use("inlined", "Foo::add", overload)])
    assert "compiled (Foo::add(int)) has" in notes_of(log_of(jvm), "Foo::add()")[0]


def test_code_that_keeps_trapping_is_not_said_to_hardly_run():
    subject = log_of(MadeUpRecording([ADD, MAIN], [use("inlined", "Foo::add", MAIN)]))
    (history,) = pick.find(parse("Foo::add"), subject.recordings, False)
    shown = replace(answered(subject).shown[0], why=SimpleNamespace(history=History((), 8)))
    assert notes.added_to(shown, history, Question(()), subject).notes == (
        "It is also inlined into Main::main.",
    )


def test_where_the_method_has_no_code_its_callers_lack_goes_unsaid():
    jvm = ListedRecording().add("Foo::add", None)
    jvm.add("Main::main", None, site(1, "Foo::add", "inlined"))
    assert not any("was not recorded" in each for each in notes_of(log_of(jvm)))


def test_each_edited_source_is_named_once_and_in_order(tmp_path):
    for name in ("Foo", "Bar"):
        (tmp_path / f"{name}.java").write_text(f"class {name} {{}}")
    frames = at("Bar::f@1", "Foo$In::f@1", "Foo::add@1")
    jvm = ListedRecording().add("Foo::add", f"incl %eax{frames}")
    jvm.jvm = replace(jvm.jvm, source_checksums={"Foo": -1, "Foo$In": -1, "Bar": -1})
    (note,) = notes_of(log_of(jvm))
    assert note.startswith("Bar.java and Foo.java ")
    assert note.endswith("changed since this code was made, so its lines are left out.")


def test_a_list_may_offer_a_choice():
    assert notes.listed(["a", "b", "c"], "or") == "a, b or c"


@pytest.mark.parametrize("own", [[ADD], []])
@pytest.mark.parametrize(
    ("subject", "facts", "words"),
    [
        (partial(log_of, kind="process"), {"coverage": Coverage(lines="safepoints")}, "DebugNon"),
        (log_of, {"coverage": Coverage(is_whole=False)}, "was cut short"),
        (run_of, {"release": "17"}, "chose its own JDK"),
        (partial(log_of, MadeUpRecording()), {"command": "Main"}, "From the JVM that ran"),
    ],
)
def test_what_holds_for_the_whole_jvm_is_not_repeated_for_each_copy(own, subject, facts, words):
    callers = [MAIN, compiled(3, "Main::other")]
    jvm = MadeUpRecording(
        [*own, *callers], [use("inlined", "Foo::add", x) for x in callers], **facts
    )
    first, *others = (words in " ".join(each.notes) for each in answered(subject(jvm)).shown)
    assert (first, others) == (True, [False] * (1 + len(own)))


def test_a_copy_has_no_listing_of_c2s_to_miss():
    jvm = MadeUpRecording([ADD, MAIN], [use("inlined", "Foo::add", MAIN)])
    shown = answered(log_of(jvm), opto=True).shown
    assert ["--opto" in " ".join(each.notes) for each in shown] == [True, False]


def test_a_copy_does_not_say_that_unprinted_compilations_are_shown():
    own = [ADD, replace(ADD, id=3)]
    jvm = MadeUpRecording([*own, MAIN], [use("inlined", "Foo::add", MAIN)], unprinted=[1, 3])
    assert notes_of(log_of(jvm)) == (
        "The JIT credits no instruction to the copy, so this is the whole caller.",
    )


@pytest.mark.parametrize(
    ("other", "ending"),
    [
        (MAIN, "Call the method many times to get one."),
        (replace(ADD, id=2), "None is at hand here."),
    ],
)
def test_only_its_own_normal_code_shows_that_an_osr_method_had_some(other, ending):
    compilations = [replace(ADD, osr=True), other, compiled(3, "Main::other")]
    (note,) = notes_of(log_of(MadeUpRecording(compilations, unprinted=[2])))
    assert note.endswith(ending)


def test_sources_that_are_newer_than_the_jvm_are_named_in_order(tmp_path):
    names = "Foo", "Bar", "Zed", "Mix"
    for name in names:
        (tmp_path / f"{name}.java").write_text(f"class {name} {{}}")
    jvm = ListedRecording().add("Foo::add", f"incl %eax{at(*(f'{x}::add@1' for x in names[::-1]))}")
    jvm.jvm = replace(jvm.jvm, started=1)
    (note,) = notes_of(log_of(jvm))
    assert note.startswith("Bar.java, Foo.java, Mix.java and Zed.java was written after this JVM")


@pytest.mark.parametrize(("ran", "chosen"), [("odd", "21.0.5"), ("21.0.5", None)])
def test_a_version_that_is_not_known_is_another(ran, chosen, tmp_path):
    subject = run_of(MadeUpRecording([ADD], release=ran))
    program = replace(subject.run.program, jdk=jdk_at(tmp_path, chosen))
    (note,) = notes_of(replace(subject, run=replace(subject.run, program=program)))
    assert note.startswith(f"The command chose its own JDK, {ran}, over")


@pytest.mark.parametrize(("version", "count"), [("21", 1), ("1.8.0", 0)])
def test_javac_runs_in_the_programs_jvm_only_where_java_takes_a_source_file(
    version, count, tmp_path
):
    subject = run_of(MadeUpRecording([compiled(1, "java.util.List::add")]))
    program = replace(
        subject.run.program, jdk=jdk_at(tmp_path, version), source_file=tmp_path / "A"
    )
    subject = replace(subject, run=replace(subject.run, program=program))
    assert [x[:9] for x in notes_of(subject, "java.util.List::add")] == ["javac ran"] * count
