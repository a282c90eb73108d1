"""Which compilations make up an answer, how they are described, and what of them is kept."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl.asm import pick
from hsdisctl.asm.answer import answer, histories, keep
from hsdisctl.asm.question import Question
from hsdisctl.errors import HsdisctlError
from hsdisctl.model.java.names import parse
from hsdisctl.sources import saved
from hsdisctl.sources.launched.flags import COMMAND_FILE
from hsdisctl.sources.launched.jmh import FORK
from tests.asm.made_up import answered, log_of, run_of
from tests.support.class_files import ClassWriter
from tests.support.listed import ListedRecording, call, new, site
from tests.support.made_up import MadeUpRecording, compiled, method, use

ADD, MAIN = compiled(1, "Foo::add"), compiled(2, "Main::main")
INLINED = use("inlined", "Foo::add", MAIN)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def asked(subject, *names, **options):
    return answer(Question(tuple(map(parse, names)), **options), subject)


def ids(found):
    return [each.compilation.id for each in found.shown]


def test_a_caller_that_is_asked_for_is_not_shown_again_as_a_copy():
    found = asked(log_of(MadeUpRecording([ADD, MAIN], [INLINED])), "Foo::add", "Main::main")
    assert [(x.compilation.id, x.copy_of) for x in found.shown] == [(1, ()), (2, ())]


def test_a_caller_is_shown_once_for_all_the_methods_that_it_inlined():
    jvm = MadeUpRecording([MAIN], [INLINED, use("inlined", "Foo::mix", MAIN)])
    (copy,) = asked(log_of(jvm), "Foo::mix", "Foo::*").shown
    assert copy.copy_of == (method("Foo::mix"), ADD.method)


def test_each_name_and_each_fork_has_its_own_room_for_copies(monkeypatch):
    monkeypatch.setattr(pick, "MOST_COPIES", 1)
    callers = [compiled(number, f"Main::caller{number}") for number in (1, 2, 3)]
    names = "Foo::add", "Foo::mix", "Foo::add"
    uses = [use("inlined", *pair) for pair in zip(names, callers, strict=True)]
    assert ids(asked(log_of(MadeUpRecording(callers, uses)), "Foo::add", "Foo::mix")) == [3, 2]
    forks = (MadeUpRecording(callers, uses, command=FORK) for _ in range(2))
    assert ids(answered(log_of(*forks))) == [3, 3]


def test_only_the_first_copy_of_a_method_without_code_names_the_other_callers():
    callers = [compiled(number, f"Main::caller{number}") for number in (2, 3, 4)]
    uses = [use("inlined", "Foo::add", each) for each in callers]

    def names_the_unrecorded(*own):
        shown = answered(log_of(MadeUpRecording([*own, *callers], uses, unprinted=[2]))).shown
        return ["The code of Main::caller2 was not recorded." in each.notes for each in shown]

    assert names_the_unrecorded() == [True, False]
    assert names_the_unrecorded(ADD) == [True, False, False]


def test_only_the_latest_class_that_calls_a_lambda_stands_for_it():
    glue = [compiled(number, f"Main{number}$$Lambda::run") for number in (1, 2)]
    jvm = MadeUpRecording(glue, [use("inlined", "Foo::add", each) for each in glue])
    own, copy = answered(log_of(jvm)).shown
    assert (own.compilation.id, own.copy_of, copy.compilation.id) == (2, (), 1)
    assert (own.inlined_into, own.superseded) == ((glue[0].method,), False)


def test_a_call_of_another_overload_does_not_reach_the_method():
    overload = replace(use("called", "Foo::add", MAIN), method=method("Foo::add", "(I)V"))
    assert answered(log_of(MadeUpRecording([ADD, MAIN], [INLINED, overload]))).shown[0].superseded


def test_c1s_code_is_never_called_superseded():
    jvm = MadeUpRecording([compiled(1, "Foo::add", 3), MAIN], [INLINED])
    assert answered(log_of(jvm), tier=3).shown[0].superseded is False


def test_a_name_with_a_loader_keeps_it_though_there_is_no_namesake():
    loaded = replace(ADD, method=replace(ADD.method, loader="1f"))
    subject = log_of(MadeUpRecording([loaded]))
    assert str(answered(subject, "Foo@1f::add").shown[0].exact) == "Foo@1f::add"
    (plain,) = answered(subject).shown
    assert (plain.exact, plain.method) == (None, ADD.method)


def test_a_running_jvms_c1_code_is_not_shown_for_a_method_that_c2_inlined():
    jvm = MadeUpRecording([compiled(1, "Foo::add", 3), MAIN], [INLINED])
    assert ids(answered(log_of(jvm, kind="process"))) == [2]


def test_a_logs_account_does_without_code_unless_code_is_needed():
    subject = log_of(ListedRecording().add("Foo::add", None))
    (shown,) = answered(subject).shown
    assert shown.blob.instructions == ()
    assert shown.notes[0].endswith("give the JVM -XX:CompileCommand=print,Foo::add")
    assert ids(answered(subject, needs_code=True)) == []


def test_code_that_was_freed_since_it_was_listed_is_said_to_be_gone():
    jvm = MadeUpRecording([ADD, MAIN], [INLINED])
    jvm.blocks = lambda *_: {}
    found = answered(log_of(jvm, kind="process"))
    assert (ids(found), [(x.cause, x.message) for x in found.absences]) == (
        [],
        [("not-compiled", "The JVM freed the code of Foo::add while it was being read.")],
    )


@pytest.mark.parametrize("freed", [ADD, MAIN])
def test_a_method_is_not_absent_while_its_own_code_or_a_copy_is_left(freed):
    jvm = MadeUpRecording([ADD, MAIN], [INLINED])
    jvm.blocks = lambda wanted, *_: {} if freed in wanted else MadeUpRecording().blocks(wanted)
    found = answered(log_of(jvm, kind="process"))
    assert (len(found.shown), found.absences) == (1, ())


def test_a_run_need_not_have_printed_a_hidden_class():
    hidden = compiled(1, "Foo$$Lambda/0x00007f0000001000::add")
    found = [
        ids(answered(run_of(MadeUpRecording([hidden], unprinted=each)), "Foo$$Lambda::add"))
        for each in ([], [1])
    ]
    assert found == [[1], []]


def test_a_failed_run_is_no_error_if_there_is_code_or_a_copy():
    for jvm in (MadeUpRecording([ADD]), MadeUpRecording([MAIN], [INLINED])):
        jvm.messages = lambda: ["It crashed."]
        assert len(answered(run_of(jvm, status=1)).shown) == 1


def test_a_full_disk_is_no_error_if_nothing_is_missing():
    assert ids(answered(run_of(MadeUpRecording([ADD]), disk_was_full=True))) == [1]


@pytest.mark.parametrize(
    ("unprinted", "is_full", "flags", "complaint"),
    [
        ([], True, {}, "ran full"),
        ([1], False, {"CompileCommandFile": "own"}, "CompileCommandFile=own replaced"),
        ([1], False, {}, "The JVM printed no code for Foo::add"),
    ],
)
def test_why_a_run_lacks_code_that_it_compiled(tmp_path, unprinted, is_full, flags, complaint):
    (file := tmp_path / COMMAND_FILE).touch()
    subject = run_of(
        MadeUpRecording([ADD], unprinted=unprinted, flags=flags), disk_was_full=is_full
    )
    plugin = SimpleNamespace(plugin=file, hidden_by=None, is_ours=True)
    with pytest.raises(HsdisctlError, match=complaint):
        answered(replace(subject, run=replace(subject.run, plugin=plugin)))


def test_c2s_own_listing_is_given_only_if_asked_for():
    jvm = MadeUpRecording([ADD])
    jvm.opto = lambda compilation: "B1"
    shown = [answered(log_of(jvm), opto=each).shown[0] for each in (True, False)]
    assert [(each.opto, each.notes) for each in shown] == [("B1", ()), (None, ())]


@pytest.mark.parametrize(
    ("name", "compiled_in", "expected"),
    [
        ("List::add", "java.util.List", (0, True)),
        ("List::add", "a.List", (1, False)),
        ("java.util.List::add", "java.util.List", (1, False)),
    ],
)
def test_the_programs_own_class_hides_the_jdks(tmp_path, name, compiled_in, expected):
    for holder in ("a.List", "java.util.List"):
        ClassWriter(holder).method("add").write(tmp_path)
    jvm = MadeUpRecording([compiled(1, f"{compiled_in}::add")], class_path=(tmp_path,))
    found, own_only = histories(parse(name), Question(()), log_of(jvm))
    assert (len(found), own_only) == expected


def test_what_is_kept_has_each_callee_once_with_the_label_and_the_sources(tmp_path, monkeypatch):
    (tmp_path / "Foo.java").write_text("class Foo {}")
    monkeypatch.setattr(saved, "save", lambda folder, *kept: kept)
    monkeypatch.setattr(saved, "Shortlist", lambda recording, picked, *_: (recording, picked))
    calls = " | ".join(call("kernel", f"Foo::add@{bci}") for bci in (5, 6))
    jvm = ListedRecording().add("Foo::add", calls, site(5, "Lib::kernel"), site(6, "Lib::kernel"))
    jvm.add("Lib::kernel").add("Lib::unused")
    jvm.jvm = replace(jvm.jvm, command=FORK, started=1 << 50)
    question = Question((parse("Foo::add"),), tier=4, every=True, copies=False, depth=1)
    found = answer(question, log_of(MadeUpRecording(command=FORK), jvm))
    shortlists, selection = keep(found, question, tmp_path)
    assert shortlists == [(jvm, jvm.compilations[:2])]
    assert selection == saved.Selection(question.patterns, 4, False, True, False)
    assert (jvm.jvm.label, list(jvm.jvm.source_checksums)) == ("fork 2", ["Foo"])


def test_a_copy_of_two_methods_has_what_either_allocates():
    made = [new(x.title(), f"Foo::{x}@2", f"Main::main@{n}") for n, x in enumerate(("add", "mix"))]
    sites = site(0, "Foo::add", "inlined"), site(1, "Foo::mix", "inlined")
    jvm = ListedRecording().add(
        "Main::main", " | ".join([*made, new("Own", "Main::main@7")]), *sites
    )
    (copy,) = answered(log_of(jvm), "Foo::*").shown
    assert [each.type for each in copy.why.allocations] == ["Add", "Mix"]


def test_a_caller_that_inlined_two_loaders_versions_names_the_method_once():
    uses = [replace(INLINED, method=replace(ADD.method, loader=each)) for each in ("1f", "2f")]
    (copy,) = answered(log_of(MadeUpRecording([MAIN], uses))).shown
    assert copy.copy_of == (ADD.method,)
