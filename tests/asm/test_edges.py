"""Which compilations an answer has, and each of its notes beside the case that lacks it."""

import pytest
from msgspec.structs import replace

from hsdisctl.asm import pick
from hsdisctl.asm.compare import compare
from hsdisctl.asm.copies import may_be_same
from hsdisctl.asm.evidence import Evidence
from hsdisctl.model.java.names import parse
from tests.asm.made_up import answered, log_of, run_of
from tests.check.test_properties import MEMORY, jvm, with_copy
from tests.support.listed import SCALAR, ListedRecording, at, loop, new, site
from tests.support.made_up import WHOLE_LOG, MadeUpRecording, compiled, method, use

ADD, MAIN = compiled(1, "Foo::add"), compiled(2, "Main::main")
INLINED = use("inlined", "Foo::add", MAIN)
LOST = {"discarded": "it hit a trap"}
CUT = replace(WHOLE_LOG, is_whole=False)
OSR = "OSR only"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def log(*compilations, kind="log", **facts):
    return log_of(MadeUpRecording(compilations, **facts), kind=kind)


def says(subject, words, **options):
    """For each piece of code that is shown."""
    return [words in " ".join(each.notes) for each in answered(subject, **options).shown]


@pytest.mark.parametrize(
    ("subject", "options", "words", "expected"),
    [
        (log(replace(ADD, **LOST)), {}, "later discarded this code: it hit a trap.", [True]),
        (log(ADD), {}, "later discarded", [False]),
        (log(replace(ADD, osr=True, **LOST)), {}, "later discarded", [False]),
        (log(compiled(1, "Foo::add", 3, **LOST)), {"tier": 3}, "later discarded", [False]),
        (log(replace(ADD, osr=True), MAIN), {}, "Call the method many times", [True]),
        (log(replace(ADD, osr=True), compiled(2, "Foo::add", 3)), {}, "many times", [True]),
        (log(replace(ADD, osr=True), coverage=CUT), {}, "None is at hand", [True]),
        (log(replace(ADD, osr=True), replace(ADD, id=2), unprinted=[2]), {}, "None is at", [True]),
        (log(replace(ADD, osr=True)), {"osr": True}, OSR, [False]),
        (log(replace(ADD, osr=True)), {"every": True}, OSR, [False]),
        (log(replace(MAIN, osr=True), uses=[INLINED]), {}, OSR, [False]),
        (log(compiled(1, "Foo::add", 3), kind="process"), {}, "no C2 code now", [True]),
        (log(compiled(1, "Foo::add", 3), kind="process"), {"tier": 2}, "", []),
        (log(compiled(1, "Foo::add", 3), kind="process"), {"osr": True}, "", []),
        (log(compiled(1, "Foo::add", 3, **LOST), kind="process"), {}, "", []),
        (log(compiled(1, "Foo::add", 3)), {"tier": 3}, "no C2 code now", [False]),
        (
            log(compiled(1, "Foo::add", 3), replace(ADD, id=2)),
            {"every": True},
            "no C2",
            [False] * 2,
        ),
        (log(ADD, coverage=CUT), {}, "cut short", [True]),
        (log(ADD, replace(ADD, id=2)), {}, "has 2 compilations of this name", [True] * 2),
        (log(ADD, replace(ADD, id=2)), {"every": True}, "compilations of this name", [False] * 2),
        (log(ADD, MAIN, uses=[INLINED]), {}, "credits no instruction", [False, True]),
        (log(ADD, MAIN, uses=[INLINED]), {"opto": True}, "--opto: there is none", [True, False]),
        (log(ADD), {}, "--opto", [False]),
        (
            log(ADD, MAIN, uses=[INLINED, use("called", "Foo::add", MAIN)]),
            {},
            "It is also inlined into Main::main.",
            [True, False],
        ),
        (log(ADD, MAIN, uses=[INLINED], unprinted=[2]), {}, "Main::main was not recorded.", [True]),
        (log(ADD, MAIN, uses=[INLINED], unprinted=[2]), {}, "--callers all", [False]),
        (log(ADD, MAIN, uses=[use("intrinsic", "Foo::add", MAIN)]), {}, "In Main::main C2", [True]),
        (log_of(jvm("(bad)")), {}, "Some bytes were not decoded", [True]),
    ],
)
def test_a_note(subject, options, words, expected):
    assert says(subject, words, **options) == expected


@pytest.mark.parametrize(("status", "is_noted"), [(0, True), (-9, True), (1, False)])
def test_a_program_that_failed_explains_its_cut_log(status, is_noted):
    run = run_of(MadeUpRecording([ADD], coverage=CUT), status=status)
    assert says(run, "cut short") == [is_noted]


@pytest.mark.parametrize(
    ("release", "is_noted"), [("21.0.1", False), ("17.0.5", True), (None, False)]
)
def test_a_command_may_choose_its_own_jdk(release, is_noted):
    assert says(run_of(MadeUpRecording([ADD], release=release)), "its own JDK") == [is_noted]


@pytest.mark.parametrize(
    ("first", "command", "said"),
    [
        ([MAIN], "", []),
        ([MAIN], "App x", ["From the JVM that ran App."]),
        ([ADD], "", ["From one JVM. It is the last of 2 that have code for this method."]),
    ],
)
def test_which_of_several_jvms_the_code_is_from(first, command, said):
    subject = log_of(MadeUpRecording(first), MadeUpRecording([ADD], command=command))
    assert list(answered(subject).shown[0].notes) == said


@pytest.mark.parametrize(
    ("uses", "coverage", "superseded", "intrinsic"),
    [
        ([], WHOLE_LOG, False, False),
        ([INLINED], WHOLE_LOG, True, False),
        ([INLINED], MEMORY, None, None),
        ([INLINED, use("called", "Foo::add", MAIN)], MEMORY, False, None),
        ([INLINED, use("called", "Bar::add", MAIN)], WHOLE_LOG, False, False),
        ([use("intrinsic", "Foo::add", MAIN)], WHOLE_LOG, True, True),
    ],
)
def test_whether_callers_run_other_code(uses, coverage, superseded, intrinsic):
    own = answered(log(ADD, MAIN, uses=uses, coverage=coverage)).shown[0]
    assert (own.superseded, own.intrinsic) == (superseded, intrinsic)


@pytest.mark.parametrize(("every", "ids"), [(False, [3]), (True, [3, 2])])
def test_a_replaced_callers_copy_counts_only_if_all_are_wanted(every, ids):
    old, new = replace(MAIN, **LOST), replace(MAIN, id=3)
    subject = log(old, new, uses=[use("inlined", "Foo::add", each) for each in (old, new)])
    assert [each.compilation.id for each in answered(subject, every=every).shown] == ids


def test_a_copy_that_a_side_did_not_record_is_left_out_of_a_comparison():
    whole = answered(log(ADD, MAIN, uses=[INLINED]))
    unrecorded = answered(log(ADD, MAIN, uses=[INLINED], unprinted=[2]))
    assert [len(compare(whole, each)) for each in (unrecorded, answered(log(ADD)))] == [1, 2]
    other = compiled(2, "Main::main", signature="(I)V")
    overload = answered(log(other, uses=[use("inlined", "Foo::add", other)]))
    assert [each.first for each in compare(whole, overload)][:2] == list(whole.shown)


@pytest.mark.parametrize(
    ("name", "signature", "may_be"),
    [
        ("Foo::add", "()V", True),
        ("Foo::add", None, True),
        ("Foo::add", "(I)V", False),
        ("Bar::add", "()V", False),
    ],
)
def test_a_method_without_a_signature_may_be_any_overload(name, signature, may_be):
    assert may_be_same(ADD.method, method(name, signature)) is may_be


IN_COPY = ("Foo::add@9", "Main::main@5")


def around(first, last, *inner):
    """A loop of the caller's, whose instructions are from these bytecodes."""
    body = " | ".join([f"{SCALAR}{at(f'Main::main@{first}')}", *inner])
    return loop(body, f"Main::main@{last}", label="outer", start="xorl %r8d, %r8d")


@pytest.mark.parametrize(
    ("listing", "loops"),
    [
        (around(0, 9, loop(SCALAR, *IN_COPY)), [("add", 0)]),
        (around(7, 9, f"incl %edx{at(*IN_COPY)}"), [("main", 0)]),
        (around(1, 9), [("main", 0)]),
        (around(0, 1), [("main", 0)]),
        (f"incl %edx{at(*IN_COPY)} | {around(6, 9)}", []),
        (f"incl %edx{at(*IN_COPY)} | {around(2, 4)}", []),
    ],
    ids=range(6),
)
def test_a_copy_keeps_its_own_loops_or_else_those_around_it(listing, loops):
    (copy,) = answered(log_of(with_copy(ListedRecording(), listing))).shown
    assert [(x.place[0].method.name, x.depth) for x in copy.verdict.loops] == loops
    assert copy.extent


def test_a_copy_has_only_its_own_allocations():
    listing = f"{new('Own', *IN_COPY)} | {new('Callers', 'Main::main@7')}"
    (copy,) = answered(log_of(with_copy(ListedRecording(), listing))).shown
    assert [each.type for each in copy.verdict.allocations] == ["Own"]
    assert len(copy.verdict.calls) <= 1


@pytest.mark.parametrize(("own_only", "count"), [(False, 2), (True, 1)])
def test_the_jdks_methods_count_unless_the_users_own_is_meant(own_only, count):
    found = Evidence(parse("Foo::add"), own_only, log(ADD, compiled(2, "java.util.Foo::add")))
    assert (len(found.compilations), found.holders) == (count, ["Foo", "java.util.Foo"][:count])


def test_a_copy_with_a_loop_comes_before_a_later_one_without():
    recording = ListedRecording()
    inlined = site(1, "Foo::add", "inlined")
    recording.add("A::run", loop(SCALAR, "Foo::add@5", "A::run@1"), inlined)
    recording.add("B::run", f"incl %ebx ;*iadd{at('Foo::add@5', 'B::run@1')}", inlined)
    shown = answered(log_of(recording)).shown
    assert [str(each.compilation.method) for each in shown] == ["A::run", "B::run"]


def test_a_copy_of_unknown_signature_is_no_second_overload():
    unsigned = replace(INLINED, method=method("Foo::add", None))
    (history,) = pick.find(parse("Foo::add"), [MadeUpRecording([ADD, MAIN], [unsigned])], False)
    assert (history.compilations, history.callers("inlined")) == ([ADD], [MAIN])
