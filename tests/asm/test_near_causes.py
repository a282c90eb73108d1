"""Cases that come near a reason for having no code, and OpenJ9's and Truffle's reasons."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl.asm import unknown_names
from hsdisctl.asm.absence import AbsenceDiagnosis
from hsdisctl.asm.evidence import Evidence
from hsdisctl.asm.question import Question
from hsdisctl.model.compilers import OPENJ9
from hsdisctl.model.java.classfile import ABSTRACT, NATIVE
from hsdisctl.model.java.names import parse
from tests.asm.made_up import log_of, run_of
from tests.asm.test_diagnosis import CUT, IN_C1, IN_C2, MAIN, PART, jvm, own, used
from tests.support.class_files import ClassWriter
from tests.support.made_up import MadeUpRecording, compiled, use


@pytest.fixture(autouse=True)
def _with_classes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    foo = ClassWriter("Foo", "Base").method("add").method("<clinit>")
    foo.method("area", code=b"", flags=ABSTRACT).method("area", "(I)V")
    foo.method("peek", code=b"", flags=NATIVE)
    for writer in (foo, ClassWriter("Base", "Foo").method("<init>", "(I)V")):
        writer.write(tmp_path / "classes")


def why(subject, name="Foo::add", **options):
    pattern = parse(name)
    found = AbsenceDiagnosis(pattern, False, Question((pattern,), **options), subject).why()
    return f"{found.cause}: {found.message} {found.next_step}"


IN_C1_CALLER = compiled(9, "Foo::main", 3)
HIDDEN = compiled(1, "Foo$$Lambda/0x00007f0000001000::add")
LOADED = replace(IN_C2, method=replace(IN_C2.method, loader="0000002a"))
MANY = [compiled(number, f"Zzz{number}::qq") for number in range(5)]


@pytest.mark.parametrize(
    ("subject", "options", "words", "is_said"),
    [
        (lambda: log_of(jvm()), {"name": "Foo::area"}, "abstract", False),
        (
            lambda: log_of(jvm(uses=[use("called", "Foo::peek", MAIN)])),
            {"name": "Foo::peek"},
            "native:",
            True,
        ),
        (
            lambda: log_of(jvm(uses=[use("intrinsic", "Foo::peek", MAIN)])),
            {"name": "Foo::peek"},
            "intrinsic:",
            True,
        ),
        (
            lambda: log_of(jvm(uses=[use("called", "Foo::gone", MAIN)])),
            {"name": "Foo::gone"},
            "never-hot",
            True,
        ),
        (lambda: log_of(jvm()), {"name": "Foo::new(int)"}, "inherited", False),
        (lambda: log_of(jvm()), {"name": "Foo::clinit"}, "<clinit>", False),
        (lambda: log_of(jvm(compiled(1, "Bar::x"))), {"name": "Bar::add"}, "Why is unknown", True),
        (lambda: log_of(jvm(coverage=CUT)), {"name": "Fooo::add"}, "cut-short", True),
        (
            lambda: run_of(jvm(coverage=CUT)),
            {"name": "Fooo::add"},
            "or has code so far. Did you",
            True,
        ),
        (
            lambda: run_of(jvm(coverage=CUT), words="sh a.sh"),
            {"name": "Fooo::add"},
            "cut-short",
            True,
        ),
        (lambda: run_of(jvm(), words="sh a.sh"), {"name": "Fooo::add"}, "or was compiled", True),
        (
            lambda: log_of(jvm(compiled(1, "java.util.Fooo::x"))),
            {"name": "Foooo::x"},
            "java.util",
            False,
        ),
        (lambda: log_of(jvm(LOADED)), {"name": "Foo@1f::add"}, "It has Foo@0000002a::add.", True),
        (lambda: log_of(jvm()), {"name": "Foo@1f::add"}, "It has", False),
        (lambda: log_of(jvm(), kind="process"), {"name": "Foo@1f::add"}, "not-compiled: ", True),
        (lambda: run_of(jvm(HIDDEN)), {"name": "Foo$$Lambda::add"}, "in a hidden class", True),
        (lambda: run_of(jvm(coverage=PART)), {}, "The JVM's log has no C2 code", True),
        (lambda: log_of(jvm(coverage=PART)), {}, "It has", False),
        (lambda: log_of(jvm(coverage=PART)), {"osr": True}, "METHOD --osr --save", True),
        (lambda: log_of(jvm(*MANY, coverage=PART)), {}, "Zzz4::qq", True),
        (lambda: log_of(jvm(*MANY, MAIN, coverage=PART)), {}, "It has Foo::main. ", True),
        (
            lambda: log_of(jvm(coverage=PART, **used("inlined", IN_C1_CALLER))),
            {},
            "inlined into",
            False,
        ),
        (
            lambda: log_of(jvm(coverage=PART, **used("inlined", MAIN)), kind="process"),
            {},
            "frees code",
            True,
        ),
        (lambda: log_of(jvm(**used("called", IN_C1_CALLER))), {}, "not inlined either", False),
        (
            lambda: log_of(jvm(IN_C2, **own("queued", "", IN_C1))),
            {"tier": 3},
            "or add -Xbatch",
            True,
        ),
        (lambda: log_of(jvm(IN_C2, full=True)), {"tier": 3}, "code-cache-full", True),
        (
            lambda: log_of(jvm(IN_C2, flags={"TieredStopAtLevel": "3"})),
            {"tier": 3},
            "Or add",
            False,
        ),
        (lambda: log_of(jvm(IN_C1)), {"osr": True}, "never-hot", True),
        (lambda: log_of(jvm(IN_C1)), {"shows_code": False}, "--tier", False),
        (
            lambda: log_of(jvm(compiled(1, "Foo::add", 2), replace(IN_C1, id=2))),
            {},
            "--tier 3 shows",
            True,
        ),
        (lambda: log_of(jvm(**own("failed", "odd", IN_C1))), {"tier": 3}, "C1 gave up", True),
        (
            lambda: log_of(jvm(uses=[use(x, "Foo::add", MAIN) for x in ("inlined", "intrinsic")])),
            {},
            "inlined: ",
            True,
        ),
    ],
)
def test_what_is_said(subject, options, words, is_said):
    assert (words in why(subject(), **options)) is is_said


class Traced(MadeUpRecording):
    top_compiler = OPENJ9


def test_openj9_traces_what_it_is_told_to():
    assert why(log_of(Traced([IN_C2]))).startswith("no-osr: The trace has no code of Foo::add")
    assert why(log_of(Traced())).startswith("not-traced: the log has no code of Foo::add. Trace")
    assert why(run_of(Traced())).endswith("keeps cached code from taking its place.")
    assert why(run_of(Traced(), words="sh a.sh")).endswith("stops the trace.")


@pytest.mark.parametrize(
    ("name", "holders", "ending"),
    [
        ("fib", ["truffle"], "may take half a minute."),
        ("fib", ["Other", "truffle", "js"], "It has js::run."),
        ("fib", ["Other"], None),
        ("Foo::fib", ["truffle"], None),
        ("add", ["truffle"], None),
        ("run", ["truffle"], None),
    ],
)
def test_a_bare_name_may_be_a_guests_function(name, holders, ending, monkeypatch):
    guests = SimpleNamespace(
        is_truffles=lambda method: method.holder == "truffle",
        is_function=lambda method: method.holder == "js",
    )
    monkeypatch.setattr(unknown_names, "guests", guests)
    said = why(log_of(jvm(*(compiled(1, f"{each}::run", 3) for each in holders))), name)
    assert said.endswith(ending) if ending else "guest" not in said


@pytest.mark.parametrize(
    ("kind", "there", "is_same"),
    [("log", "21.0.5", True), ("log", "21.0.6", False), ("log", "", True), ("process", "17", True)],
)
def test_a_jdk_that_was_replaced_since_the_log_lends_no_classes(kind, there, is_same, monkeypatch):
    monkeypatch.setattr("hsdisctl.asm.question.version_in", lambda home: there or None)
    subject = log_of(MadeUpRecording(home=Path("jdk"), release="21.0.5"), kind=kind)
    assert subject._same_jdk == (Path("jdk") if is_same else None)


@pytest.mark.parametrize(
    ("subject", "is_found"),
    [
        (lambda: log_of(MadeUpRecording()), True),
        (lambda: log_of(MadeUpRecording(), kind="process"), False),
        (lambda: run_of(MadeUpRecording()), False),
        (lambda: run_of(MadeUpRecording(), words="sh a.sh"), True),
    ],
)
def test_a_builds_classes_count_where_the_jvm_may_not_tell_its_own(subject, is_found, tmp_path):
    ClassWriter("Built").write(tmp_path / "target/classes")
    assert bool(subject().classes_at_hand.find("Built")) is is_found


def test_the_tier_that_was_reached_is_the_highest_and_the_calls_the_most():
    versions = compiled(3, "Foo::add", 2, calls=200), IN_C1, compiled(4, "Foo::add", 2)
    assert "it reached tier 3 (C1) at call 2,000," in why(log_of(jvm(*versions)))


def test_the_latest_osr_code_of_another_tier_is_offered():
    versions = compiled(3, "Foo::add", 2, osr=True), replace(IN_C1, osr=True), IN_C2
    assert why(log_of(jvm(*versions)), osr=True) == (
        "no-osr: Foo::add has no C2 OSR code, only that of tier 3. "
        "Give --tier 3, or leave out --osr."
    )


@pytest.mark.parametrize("first", ["odd", "CodeCache is full"])
def test_the_last_failure_counts(first):
    uses = [use("failed", "Foo::add", IN_C2, each) for each in (first, "last")]
    assert why(log_of(jvm(IN_C1, uses=uses, full=True))) == (
        "failed: C2 gave up on Foo::add: last. Split the method up. "
        "--tier 3 shows the code that it has."
    )


def test_a_failure_that_names_the_cache_stands_if_that_was_not_full():
    assert why(log_of(jvm(**own("failed", "CodeCache is full")))).startswith("failed:")


@pytest.mark.parametrize(
    "facts",
    [
        {"flags": {"TieredStopAtLevel": "3"}},
        {"full": True},
        {"coverage": replace(PART, has_every_compilation=True, has_every_decision=False)},
        own("queued"),
    ],
)
def test_each_cause_that_leaves_c1s_code_offers_it(facts):
    assert why(log_of(jvm(IN_C1, **facts))).endswith(". --tier 3 shows the code that it has.")


def test_a_limit_on_the_tier_is_named_before_a_ban_on_osr():
    flags = {"TieredStopAtLevel": "3", "UseOnStackReplacement": "false"}
    assert why(log_of(jvm(flags=flags)), osr=True).endswith("Take out -XX:TieredStopAtLevel=3.")


@pytest.mark.parametrize(
    ("kinds", "facts", "cause"),
    [
        (["excluded"], {"flags": {"UseCompiler": "false"}}, "jit-off"),
        (["excluded"], {"coverage": CUT}, "excluded"),
        (["failed"], {"coverage": CUT}, "cut-short"),
        (["failed", "inlined"], {}, "failed"),
        (["inlined", "queued"], {"full": True}, "inlined"),
        (["queued"], {"full": True}, "code-cache-full"),
    ],
)
def test_of_two_causes_the_surer_is_given(kinds, facts, cause):
    uses = [use(kind, "Foo::add", MAIN, "odd") for kind in kinds]
    assert why(log_of(jvm(uses=uses, **facts))).startswith(f"{cause}:")


def test_the_latest_caller_of_c2s_is_named_first_and_each_once():
    callers = MAIN, compiled(8, "A::a"), compiled(9, "B::b"), MAIN, compiled(10, "C::c", 3)
    said = why(log_of(jvm(**used("inlined", *callers))))
    assert "inlined into Foo::main, B::b and A::a, and has" in said


def test_what_a_part_of_a_log_has_is_named_once():
    assert "It has Foo::main. " in why(log_of(jvm(MAIN, replace(MAIN, id=9), coverage=PART)))


def test_the_flag_to_record_a_method_has_javas_spelling():
    assert why(log_of(jvm(coverage=PART))).endswith("-XX:CompileCommand=print,*Foo::add")


def test_a_use_shows_that_gradle_ran_the_program():
    recording = jvm(uses=[use("called", "Foo::add", MAIN)])
    assert why(run_of(recording, skipped_tasks=(":test",))).startswith("never-hot")


def test_gradle_among_a_programs_arguments_does_not_make_it_gradle():
    assert why(run_of(jvm(command="Main gradle-8"))).startswith("never-hot")


def test_graal_is_not_to_be_waited_for_with_xbatch():
    said = why(log_of(jvm(flags={"UseJVMCICompiler": "true"}, **own("queued"))))
    assert "has no Graal code" in said
    assert "or let asm start it," in said


def test_a_trace_says_what_it_has_in_place_of_the_method():
    assert " It has Foo::main. Trace it" in why(log_of(Traced([MAIN], coverage=PART)))


def test_a_near_class_is_found_by_its_innermost_name():
    said = why(log_of(jvm(compiled(1, "a.Outer$Codec::x"))), "some.long.pkg.Codek::run")
    assert said.endswith("Did you mean a.Outer$Codec::run?")


def test_overloads_are_offered_before_near_names_and_those_before_the_rest():
    ClassWriter("Bar").method("getID").method("getIDs").method("zzz").write(Path("classes"))
    offers = [
        why(log_of(jvm()), x).partition("mean ")[2] for x in ("Bar::getID(int)", "Bar::GETID")
    ]
    assert offers == ["Bar::getID()?", "Bar::getID() or Bar::getIDs()?"]


def test_a_namesake_that_was_compiled_twice_is_offered_once():
    said = why(log_of(jvm(LOADED, replace(LOADED, id=9), MAIN)), "Foo@1f::add")
    assert said.endswith("It has Foo@0000002a::add.")


def test_the_last_hidden_class_that_was_compiled_is_offered():
    later = compiled(2, "Bar$$Lambda/0x00007f0000002000::add")
    said = why(run_of(jvm(HIDDEN, later)), "*$$Lambda::add")
    assert said.endswith("Ask for 'Bar$$Lambda*::add', which covers its address.")


def test_other_methods_are_not_listed_where_one_log_has_all_that_was_compiled():
    assert "It has" not in why(log_of(jvm(MAIN, coverage=PART), jvm()))


def test_one_exclusion_among_other_uses_is_the_cause():
    uses = [use(kind, "Foo::add", MAIN) for kind in ("called", "excluded")]
    assert why(log_of(jvm(uses=uses))).startswith("excluded:")


def test_a_method_with_code_of_its_own_is_not_said_to_be_only_inlined():
    recording = jvm(IN_C2, full=True, **used("inlined", MAIN))
    assert why(log_of(recording), osr=True).startswith("code-cache-full:")


@pytest.mark.parametrize(
    ("compilations", "uses", "cause"),
    [
        ([replace(LOADED, tier=3)], [], "never-hot"),
        ([], [replace(use("inlined", "Foo::add", MAIN), method=LOADED.method)], "inlined"),
    ],
)
def test_a_loaders_class_that_was_seen_is_not_put_down_to_another_jvm(compilations, uses, cause):
    assert why(log_of(jvm(*compilations, uses=uses)), "Foo@0000002a::add").startswith(f"{cause}:")


def test_a_native_method_that_is_also_called_is_still_an_intrinsic():
    uses = [use(kind, "Foo::peek", MAIN) for kind in ("called", "intrinsic")]
    assert why(log_of(jvm(uses=uses)), "Foo::peek").startswith("intrinsic:")


def test_a_class_of_the_jdks_is_found_by_its_simple_name_and_its_methods_are_not_listed(
    monkeypatch,
):
    ClassWriter("java.lang.Text").method("length").write(Path("classes"))
    monkeypatch.setattr(Evidence, "known_classes", set())
    assert why(log_of(jvm()), "Text::zzz") == (
        "no-such-method: There is no method Text::zzz. Check its spelling and package."
    )


def test_a_guests_function_that_was_compiled_twice_is_offered_once():
    versions = [compiled(number, "::fib") for number in (1, 2)]
    assert why(log_of(jvm(*versions)), "fob").endswith(" It has fib.")
