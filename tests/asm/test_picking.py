"""Which compilations an answer shows, and what it notes about them."""

import pytest
from msgspec.structs import replace

from hsdisctl.asm.compare import are_same, compare
from hsdisctl.asm.notes import listed
from hsdisctl.model.recording import Coverage
from tests.asm.made_up import answered, log_of, run_of
from tests.support.made_up import WHOLE_LOG, MadeUpRecording, compiled, use

ADD, MAIN = compiled(1, "Foo::add"), compiled(7, "Foo::main")
FORK = "org.openjdk.jmh.runner.ForkedMain"
VERSIONS = [
    compiled(1, "Foo::add", 3, osr=True),
    compiled(2, "Foo::add", 3),
    compiled(3, "Foo::add", discarded="it hit a trap"),
    compiled(4, "Foo::add"),
    compiled(5, "Foo::add", discarded="it hit a trap"),
    compiled(6, "Foo::add", osr=True),
]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shown(*compilations, uses=(), of=log_of, unprinted=(), coverage=WHOLE_LOG, **options):
    return answered(of(MadeUpRecording(compilations, uses, coverage, unprinted)), **options).shown


def ids(*compilations, **options):
    return [each.compilation.id for each in shown(*compilations, **options)]


def notes(*compilations, **options):
    return " | ".join(shown(*compilations, **options)[0].notes)


def inlined(*callers):
    return [use("inlined", "Foo::add", each) for each in callers]


def process(recording):
    return log_of(recording, kind="process")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [4]),
        ({"tier": 3}, [2]),
        ({"osr": True}, [6]),
        ({"osr": True, "tier": 3}, [1]),
        ({"every": True}, [1, 2, 3, 4, 5, 6]),
        ({"every": True, "osr": True}, [1, 6]),
        ({"every": True, "tier": 3}, [1, 2]),
        ({"unprinted": [4]}, [5]),
        ({"unprinted": [3, 4, 5]}, [6]),
    ],
)
def test_the_code_in_use_comes_before_discarded_code_and_that_before_osr(options, expected):
    assert ids(*VERSIONS, **options) == expected


def test_two_in_use_are_of_two_classes_only_where_discarding_is_logged():
    twin = compiled(2, "Foo::add")
    assert [(x.compilation.id, x.namesake) for x in shown(ADD, twin)] == [(1, 0), (2, 1)]
    assert "The log has 2 compilations of this name" in notes(ADD, twin)
    assert ids(ADD, twin, coverage=Coverage(code="all")) == [2]


def test_classes_of_two_loaders_get_names_that_tell_them_apart():
    twins = [replace(ADD, id=n, method=replace(ADD.method, loader=f"{n}f")) for n in (1, 2)]
    assert [str(each.exact) for each in shown(*twins)] == ["Foo@1f::add", "Foo@2f::add"]
    assert "2 classes called Foo, in different class loaders." in notes(*twins)
    assert (ids(*twins, name="Foo@2f::add"), shown(ADD)[0].exact) == ([2], None)


def test_a_running_jvm_shows_c1s_code_for_want_of_better():
    in_c1 = [compiled(1, "Foo::add", 2), compiled(2, "Foo::add", 3, discarded="replaced")]
    assert ids(*in_c1, of=process) == [1]
    assert notes(*in_c1, of=process).startswith("It has no C2 code now")
    assert ids(*in_c1, of=process, tier=4) == ids(*in_c1) == []


def test_copies_follow_the_programs_latest_first():
    replaced = compiled(2, "Foo::main", discarded="replaced")
    callers = [replaced, compiled(3, "A::a"), MAIN, compiled(8, "java.util.List::of")]
    callers += [compiled(9, "B::b", osr=True)]
    uses = inlined(ADD, *callers)
    assert ids(ADD, *callers, uses=uses) == [1, 7, 3, 9, 8]
    assert ids(ADD, *callers, uses=uses, every=True) == [1, 7, 3, 2, 9, 8]
    assert ids(ADD, *callers, uses=uses, copies=False) == [1]
    assert ids(ADD, *callers, uses=uses, tier=3) == []
    own, copy, *_ = shown(ADD, *callers, uses=uses)
    assert tuple(map(str, own.inlined_into)) == ("Foo::main", "A::a", "B::b", "java.util.List::of")
    assert (copy.copy_of, tuple(map(str, copy.inlined_into)), copy.intrinsic) == (
        (ADD.method,),
        ("Foo::main",),
        False,
    )


def test_twenty_copies_at_most_unless_all_are_asked_for():
    callers = [compiled(number, f"Foo::caller{number}") for number in range(1, 23)]
    assert [len(ids(*callers, uses=inlined(*callers), every=x)) for x in (False, True)] == [20, 22]


def test_the_class_that_calls_a_lambda_has_that_lambdas_own_code():
    glue = compiled(1, "Foo$$Lambda/0x00007f0001000a00::run")
    (found,) = shown(glue, uses=inlined(glue))
    assert (found.method, found.copy_of, found.superseded) == (ADD.method, (), False)
    assert found.notes == ("It is inlined into Foo$$Lambda::run, which only calls it.",)


@pytest.mark.parametrize(
    ("kinds", "coverage", "superseded", "intrinsic", "note"),
    [
        ([], WHOLE_LOG, False, False, ""),
        ([], Coverage(), None, None, ""),
        (["inlined"], WHOLE_LOG, True, False, "This code may hardly run: every caller that C2"),
        (["inlined"], Coverage(), None, None, "It is also inlined into Foo::main."),
        (["inlined", "called"], WHOLE_LOG, False, False, "It is also inlined into Foo::main."),
        (["intrinsic"], WHOLE_LOG, True, True, "In Foo::main C2 put its own code for this"),
    ],
)
def test_whether_callers_run_other_code(kinds, coverage, superseded, intrinsic, note):
    found, *_ = shown(ADD, MAIN, uses=[use(x, "Foo::add", MAIN) for x in kinds], coverage=coverage)
    assert (found.superseded, found.intrinsic) == (superseded, intrinsic)
    assert [each.startswith(note) for each in found.notes] == [True] * bool(note)


@pytest.mark.parametrize("kind", ["intrinsic", "inlined"])
def test_a_note_on_callers_names_their_compiler(kind):
    add, main = (replace(each, compiler="jvmci") for each in (ADD, MAIN))
    said = notes(add, main, uses=[use(kind, "Foo::add", main)])
    assert "Graal" in said
    assert "C2" not in said


def test_a_virtual_call_under_another_class_may_still_reach_it():
    uses = [*inlined(MAIN), use("called", "Base::add", MAIN)]
    assert shown(ADD, MAIN, uses=uses)[0].superseded is False
    assert shown(ADD, MAIN, uses=uses, name="Foo::a*")[0].superseded is None


def test_notes_on_the_code_itself():
    assert notes(VERSIONS[2]) == "The JVM later discarded this code: it hit a trap."
    assert notes(replace(VERSIONS[1], discarded="replaced"), tier=3) == ""
    assert notes(VERSIONS[5]).endswith("Call the method many times to get one.")
    assert notes(*VERSIONS[3::2], unprinted=[4]).endswith("None is at hand here.")
    assert notes(VERSIONS[5], osr=True) == ""
    assert notes(ADD, opto=True).startswith("--opto: there is none here.")
    assert notes(ADD, coverage=Coverage(is_whole=False)).startswith("The JVM's log was cut short")
    few_lines = Coverage(lines="safepoints")
    assert "-XX:+DebugNonSafepoints" in notes(ADD, coverage=few_lines, of=process)
    assert notes(ADD, coverage=few_lines) == ""
    assert notes(MAIN, uses=inlined(MAIN)).endswith("so this is the whole caller.")


def test_a_caller_whose_code_is_missing_is_named():
    options = {"uses": inlined(MAIN), "unprinted": [MAIN.id]}
    assert notes(ADD, MAIN, **options).endswith("| The code of Foo::main was not recorded.")
    assert notes(ADD, MAIN, of=run_of, **options).endswith("or give --callers all.")


def test_a_caller_that_is_shown_is_not_called_missing_for_another_version():
    osr = replace(MAIN, id=MAIN.id + 1, osr=True)
    said = notes(MAIN, osr, uses=[*inlined(MAIN), *inlined(osr)], unprinted=[osr.id])
    assert "was not recorded" not in said


def test_of_several_jvms_the_last_counts_but_each_fork_does():
    def jvms(*commands):
        return answered(log_of(*(MadeUpRecording([ADD], command=x) for x in commands))).shown

    (last,) = jvms("Tool", "Main secret")
    assert last.notes == (
        "From the JVM that ran Main. It is the last of 2 that have code for this method.",
    )
    assert [(x.label, x.notes) for x in jvms("Tool", FORK, FORK)] == [
        ("fork 1", ()),
        ("fork 2", ()),
    ]
    assert [each.label for each in jvms("Tool", FORK)] == [""]


def test_the_compiler_of_a_source_file_is_shown_only_by_name():
    javac = [compiled(1, "com.sun.tools.javac.List::add")]
    launched = log_of(MadeUpRecording(javac, command="com.sun.tools.javac.launcher.Main"))
    assert not answered(launched, "add").shown
    assert answered(launched, "com.sun.tools.javac.List::add").shown
    assert answered(log_of(MadeUpRecording(javac)), "add").shown


def test_a_comparison_leaves_out_a_copy_that_one_side_made_but_did_not_record():
    def side(uses, unprinted=()):
        return answered(log_of(MadeUpRecording([ADD, MAIN], uses, unprinted=unprinted)))

    with_copy = side(inlined(MAIN))
    assert [each.same for each in compare(with_copy, side(inlined(MAIN), [7]))] == [True]
    assert [each.same for each in compare(side([]), with_copy)] == [True, False]
    assert are_same(compare(side([]), with_copy)) is False
    assert are_same(compare(with_copy, with_copy)) is True


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ("a", "a"),
        ("abcde", "a, b, c, d and e"),
        ("abcdefg", "a, b, c, d, e and 2 more"),
        (["a" * 119, "b", "c"], f"{'a' * 119}, b and 1 more"),
        (["a" * 200, "b"], f"{'a' * 200} and 1 more"),
    ],
)
def test_a_list_of_names_stays_short(items, expected):
    assert listed(list(items)) == expected


def test_a_copy_in_one_overload_of_a_caller_does_not_stand_for_that_in_another():
    def side(signature):
        caller = compiled(2, "Main::run", signature=signature)
        inlined = [use("inlined", "Foo::add", caller)]
        return answered(log_of(MadeUpRecording([compiled(1, "Foo::add"), caller], inlined)))

    _, *copies = compare(side("(I)V"), side("(J)V"))
    assert [(x.either.method.signature, x.same) for x in copies] == [
        ("(I)V", False),
        ("(J)V", False),
    ]


def test_only_the_same_methods_own_code_tells_that_a_copy_went_unrecorded():
    other = compiled(2, "Foo::addAll")

    def side(name, *uses, **facts):
        return answered(log_of(MadeUpRecording([ADD, other, MAIN], uses, **facts)), name)

    first = side("Foo::add", *inlined(MAIN))
    second = side("Foo::add*", use("inlined", "Foo::addAll", MAIN), unprinted=[MAIN.id])
    assert [x.either.copy_of for x in compare(first, second) if not x.second] == [(ADD.method,)]
