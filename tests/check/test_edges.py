"""The limits of each rule of `check`: what it must leave out, and what it says besides."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl.asm.following import CallFollower
from hsdisctl.asm.result import Absence
from hsdisctl.check.judge import check
from hsdisctl.check.model import outcome_of
from hsdisctl.errors import HsdisctlError
from hsdisctl.model.java.names import parse
from hsdisctl.model.task import Removal
from hsdisctl.render import check as view
from tests.asm.made_up import log_of, run_of
from tests.check.test_properties import (
    BOXING,
    CALL_KERNEL,
    CALLING_LOOP,
    CHECK,
    KERNEL,
    LOST,
    MEMORY,
    ROUNDED,
    SCALAR_LOOP,
    SUMS_LANES,
    TRAP,
    VECTOR_LOOP,
    calling,
    jvm,
    report_on,
    storm,
    tail,
    throwing,
    verdict,
    with_copy,
)
from tests.render.lines import plain
from tests.support.class_files import ClassWriter
from tests.support.listed import PACKED, SCALAR, ListedRecording, at, call, loop, new, site
from tests.support.made_up import frame

RUNTIME = "callq 0x7f0000000100 ;OopMap{{}} ;*aastore{} ;{{runtime_call{}}}"
COPY, CALLER = ("Foo::add@9", "Main::main@1"), "Main::main@7"
ZEROING = "z: movq %r12, (%rdi) | addq $8, %rdi | cmpq %rsi, %rdi | jb @z"
IN_VECTOR_API = "jdk.incubator.vector.IntVector::add@1"
IN_CALLERS_LOOP = loop(f"{CHECK} | {SCALAR}", CALLER)
PRE_LOOP = loop(f"{SCALAR} | jge @on | {CHECK} | on: nop", "Foo::add@9", label="pre")
MAIN_LOOP = loop(PACKED, "Foo::add@9", start="nop")
MAY_THROW = (
    "retq | movabsq $0x700, %r10 ;{oop(a 'java/lang/ArrayIndexOutOfBoundsException')}"
    " | trap: incl %eax"
)
POINT = new("Point", "Foo::add@2")
INLINES_ADD = site(1, "Foo::add", "inlined")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def with_removal():
    recording = jvm()
    removal = Removal("allocation", "Point", (frame("Foo::add", 2),))
    recording.task(recording.compilations[0]).removals.append(removal)
    return recording


def two_deep(kernel, **facts):
    """A loop calls the kernel, which calls something else."""
    recording = jvm(CALLING_LOOP, KERNEL)
    recording.add("Lib::kernel", call("inner", "Lib::kernel@2"), site(2, "Lib::inner"))
    return recording.add("Lib::inner", kernel, **facts)


def nested(body):
    inner = loop(SCALAR, "Foo::add@9", label="inner", start="xorl %ebx, %ebx")
    return f"top: {body} | {inner} | incl %r8d | cmpl %r9d, %r8d | jl @top{at('Foo::add@2')}"


def compiled_by(compiler, recording):
    recording.compilations[0] = replace(recording.compilations[0], compiler=compiler)
    return recording


CASES = {
    "compiled": [
        (with_copy(jvm(**LOST), "nop", **LOST), "fails discarded"),
        (
            with_copy(jvm(**LOST), "nop", **LOST).add("Other::run", "nop", INLINES_ADD),
            "holds",
        ),
        (throwing(CALL_KERNEL, site(5, "Lib::kernel", "inlined")), "holds"),
        (compiled_by("openj9", jvm()), "unknown not-analysed"),
    ],
    "no-allocation": [
        (throwing(new("Oops"), site(11, "Oops::<init>", "inlined")), "fails allocation-to-throw"),
        (with_removal(), "holds"),
        (jvm(RUNTIME.format(at("Foo::add@2"), " _complete_monitor_locking_Java")), "holds"),
        (with_copy(jvm(), RUNTIME.format(at(CALLER), "")), "holds"),
        (throwing("callq 0x7f0000000100 ;{runtime_call}"), "holds"),
        (throwing(RUNTIME.format(at("Foo::add@2"), " _slow_arraycopy_Java")), "holds"),
        (throwing(CALL_KERNEL, site(5, "Lib::kernel", count=0)), "holds"),
        (jvm(coverage=MEMORY).add("Foo::add", None, osr=True), "unknown copies-unknown"),
    ],
    "vectorised": [
        (jvm(f"{loop(SUMS_LANES, 'Foo::add@9')} | {tail(ROUNDED)}"), "fails serial-reduction"),
        (jvm(f"{loop(f'{BOXING} | {PACKED}', 'Foo::add@9')} | {tail(ROUNDED)}"), "fails boxed"),
        (jvm(f"{loop(PACKED)} | {loop(SCALAR, label='second')}"), "fails scalar-loop"),
        (jvm(f"{SCALAR_LOOP} | {loop(SCALAR, 'Foo::add@20')}"), "fails scalar-loop"),
        (jvm(loop(f"(bad) | {SCALAR}", "Foo::add@9")), "unknown not-analysed"),
        (jvm(nested("nop").replace(SCALAR, PACKED)), "holds vector-loop"),
        (two_deep(loop(PACKED, "Lib::inner@9")), "holds vector-loop"),
        (two_deep("nop", tier=3), "unknown callee"),
        (two_deep("nop"), "fails scalar-loop"),
        (
            calling(loop(PACKED, "Lib::kernel@9"), f"{CALL_KERNEL} | {SCALAR_LOOP}"),
            "fails scalar-loop",
        ),
        (
            jvm(CALLING_LOOP, site(5, "Lib::kernel", count=2)).add("Lib::kernel", loop(PACKED)),
            "holds vector-loop",
        ),
        (jvm(f"{loop(SCALAR, label='pre')} | {MAIN_LOOP}"), "holds vector-loop"),
        (with_copy(jvm(VECTOR_LOOP), loop(f"(bad) | {SCALAR}", *COPY)), "unknown not-analysed"),
        (with_copy(jvm(), loop(f"{SCALAR}{at(*COPY)}", CALLER)), "fails no-loop"),
        (jvm(ZEROING), "unknown builtin-work"),
        (jvm(f"incl %eax{at(IN_VECTOR_API, 'Foo::add@2')}"), "unknown builtin-work"),
        (with_copy(jvm(), f"incl %eax{at(IN_VECTOR_API, CALLER)}"), "fails no-loop"),
        (with_copy(jvm(), f"{ZEROING}{at(CALLER)}"), "fails no-loop"),
        (with_copy(jvm(VECTOR_LOOP), ZEROING), "holds vector-loop"),
        (
            with_copy(jvm(VECTOR_LOOP), loop(PACKED, "Foo::add@-1", "Main::main@1")),
            "holds vector-loop",
        ),
    ],
    "no-range-checks": [
        (jvm(f"{nested(CHECK)} | {TRAP}"), "fails range-check"),
        (two_deep(f"{CHECK} | {TRAP}"), "fails range-check"),
        (with_copy(jvm(), f"{CHECK} | {TRAP}{at(*COPY)}"), "fails range-check"),
        (with_copy(jvm(), f"{CHECK}{at(*COPY)} | {TRAP}"), "fails range-check"),
        (with_copy(jvm(), f"{CHECK} | {TRAP}"), "unknown unclear-check"),
        (with_copy(jvm(), loop(SCALAR)), "unknown unplaced-loop"),
        (jvm(f"{CHECK} | {TRAP}".replace("0xffffffe4", "0xffffff45")), "holds"),
        (jvm(loop(f"(bad) | {SCALAR}", "Foo::add@9")), "unknown unclear-check not-analysed"),
        (jvm(f"{CHECK} | {MAY_THROW}"), "unknown unclear-check"),
        (with_copy(jvm(), f"{CHECK}{at(CALLER)} | {TRAP}"), "holds"),
        (with_copy(jvm(), f"{IN_CALLERS_LOOP} | {TRAP}{at(*COPY)}"), "fails range-check"),
        (
            with_copy(jvm(), f"{loop(f'{CHECK}{at(*COPY)} | {SCALAR}', CALLER)} | {TRAP}"),
            "fails range-check",
        ),
        (calling(f"{loop(SCALAR)} | {CHECK} | {TRAP}", CALLING_LOOP), "fails range-check"),
        (jvm(f"{PRE_LOOP} | {MAIN_LOOP} | {TRAP}"), "holds"),
        (calling(f"{PRE_LOOP} | {MAIN_LOOP} | {TRAP}", CALLING_LOOP), "holds"),
    ],
    "inlined": [
        (
            jvm()
            .add("Main::main", call("add", "Main::main@4"), site(4, "Foo::add"), **LOST)
            .add("Main::main", tier=3),
            "fails not-inlined",
        ),
        (jvm().add("Main::main", "nop", site(1, "Foo::add", "intrinsic")), "holds inlined"),
        (jvm().add("Main::main", None, site(1, "Foo::add")), "unknown copy-not-recorded"),
        (with_copy(jvm(), "nop").add("Other::run", None), "holds inlined"),
        (
            with_copy(jvm(), "nop").add("Other::run", None, site(4, "Foo::add"), tier=3),
            "holds inlined",
        ),
        (
            with_copy(jvm(), "nop")
            .add("Other::run", None, site(4, "Foo::add"), **LOST)
            .add("Other::run", None),
            "holds inlined",
        ),
        (
            jvm().add(
                "Main::main",
                call("add", "Main::main@4"),
                site(1, "Foo::add", "inlined"),
                site(4, "Foo::add", count=1),
            ),
            "holds inlined",
        ),
    ],
}


@pytest.mark.parametrize(
    ("wanted", "recording", "expected"),
    [(wanted, *each) for wanted, cases in CASES.items() for each in cases],
)
def test_a_limit(wanted, recording, expected):
    assert verdict(wanted, recording) == expected


def said(wanted, recording):
    return plain(view.lines(report_on(wanted, recording)))[1].strip()


def after_point(*sites, place=("Foo::add@2",)):
    calls = (call(each.callee.name, f"Foo::add@{each.bci}") for each in sites if each.is_made)
    return jvm(" | ".join([new("Point", *place), *calls]), *sites)


LATER = site(9, "Lib::later")


@pytest.mark.parametrize(
    ("recording", "callee"),
    [
        (after_point(LATER, KERNEL), "Lib::kernel"),
        (after_point(site(2, "Lib::same"), LATER), "Lib::later"),
        (after_point(site(5, "Lib::kernel", "inlined"), LATER), "Lib::later"),
        (after_point(site(5, "Lib::kernel", count=1), LATER), "Lib::later"),
        (after_point(LATER, place=("Lib::make@1", "Foo::add@2")), ""),
        (after_point(LATER, place=()), ""),
    ],
)
def test_the_likely_escape_is_the_next_hot_call_of_the_same_method(recording, callee):
    words = said("no-allocation", recording)
    assert words.partition("may escape into ")[2].partition(",")[0] == callee


def test_no_escape_is_guessed_where_the_cause_is_known():
    recording = after_point(KERNEL)
    recording.jvm = replace(recording.jvm, flags={"DoEscapeAnalysis": "false"})
    words = said("no-allocation", recording)
    assert ("DoEscapeAnalysis" in words, "may escape" in words) == (True, False)


def test_nor_where_the_class_file_would_have_shown_one(tmp_path):
    ClassWriter("Foo").method("add").write(tmp_path / "target/classes")
    assert said("no-allocation", after_point(KERNEL)).endswith("It allocates: new Point.")


def test_code_that_is_called_twice_is_read_once():
    twice = f"{CALL_KERNEL} | {call('kernel', 'Foo::add@6')}"
    recording = jvm(twice, KERNEL, site(6, "Lib::kernel")).add("Lib::kernel")
    assert said("no-allocation", recording) == "Nothing is allocated, in 2 compilations."
    assert report_on("compiled", recording, jvm()).judgements[0].compilations == 3


def test_the_way_to_a_method_that_calls_itself_ends():
    recording = jvm(f"{POINT} | {call('add', 'Foo::add@5')}", site(5, "Foo::add"))
    (found,) = report_on("no-allocation", recording).judgements[0].observations
    assert [str(each.method) for each in found.way] == ["Foo::add"]


def test_a_storm_is_told_in_its_own_words():
    assert "999 times" in said("compiled", storm())


def test_a_small_method_needs_a_hot_caller_and_a_cold_one_more_calls():
    assert said("compiled", jvm(tier=1)).endswith("so that C2 compiles it there.")
    assert said("compiled", jvm(tier=3)).endswith("calls and loop iterations.")


def test_a_name_that_fits_nothing_is_unknown_once():
    names = [parse("Foo::add"), parse("Foo::gone"), parse("Foo::add()")]
    found = check(names, ["no-allocation"], log_of(jvm())).judgements
    assert [(x.name, outcome_of(x)) for x in found] == [
        ("Foo::add()", "holds"),
        ("Foo::gone", "unknown"),
    ]


@pytest.mark.parametrize(
    ("recordings", "facts", "message"),
    [
        ([], {}, "started no JVM"),
        ([ListedRecording()], {"status": 1}, "The program failed"),
        ([jvm(tier=3)], {"disk_was_full": True}, "ran full"),
    ],
)
def test_a_run_that_went_wrong_explains_a_lack_of_code(recordings, facts, message):
    with pytest.raises(HsdisctlError, match=message):
        check([parse("Foo::add")], ["compiled"], run_of(*recordings, **facts))


def test_only_methods_that_the_program_wrote_are_overloads(tmp_path):
    recording = jvm()
    recording.jvm = replace(recording.jvm, class_path=(tmp_path / "target/classes",))
    writer = ClassWriter("Foo").method("add").method("<clinit>")
    writer.method("add", "(I)V", flags=0x40).method("add", "(J)V", code=b"", flags=0x100)
    writer.method("other").write(tmp_path / "target/classes")
    found = check([parse("Foo::*")], ["compiled"], run_of(recording))
    assert ([x.name for x in found.judgements], found.unlisted) == (
        ["Foo::add()", "Foo::other()"],
        (),
    )


def test_a_hidden_class_has_no_file_to_miss():
    recording = ListedRecording().add("Foo$$Lambda/0x00007f0001000a00::run").add("Foo::run")
    names = [parse("Foo$$Lambda::run"), parse("Foo::run")]
    report = check(names, ["compiled"], log_of(recording))
    assert ([outcome_of(x) for x in report.judgements], report.unlisted) == (
        ["holds"] * 2,
        ("Foo",),
    )


def test_in_a_run_a_compilation_that_the_jvm_did_not_finish_hides_no_copy():
    def outcome(subject, **coverage):
        recording = jvm()
        recording.coverage = replace(recording.coverage, **coverage)
        return outcome_of(
            check([parse("Foo::add")], ["compiled"], subject(recording)).judgements[0]
        )

    assert outcome(run_of, has_every_decision=False) == "holds"
    assert outcome(log_of, has_every_decision=False) == "unknown"
    assert outcome(run_of, is_whole=False) == "unknown"


def test_properties_that_take_the_same_calls_follow_them_once(monkeypatch):
    filters, follow = [], CallFollower.follow
    monkeypatch.setattr(CallFollower, "follow", lambda *x: filters.append(x[-1]) or follow(*x))
    properties = ["compiled", "vectorised", "no-allocation", "no-range-checks"]
    check([parse("Foo::add")], properties, log_of(calling("nop")))
    assert [each.__name__ for each in filters] == ["is_usual", "may_have_run"]


def test_graal_does_not_log_where_it_inlined_a_method():
    report = check([parse("Foo::add")], ["compiled"], run_of(compiled_by("jvmci", jvm())))
    assert [each.fact for each in report.judgements[0].observations] == ["copies-unknown"]


def test_a_guests_range_checks_cannot_be_told_from_its_other_guards():
    recording = compiled_by("jvmci", ListedRecording().add("::fib"))
    report = check([parse("fib")], ["no-range-checks"], log_of(recording))
    assert [each.fact for each in report.judgements[0].observations] == ["unclear-check"]


def test_memory_has_copies_and_allocations_but_no_account_of_calls():
    recording = with_copy(jvm(coverage=MEMORY), new("Point", *COPY))
    assert verdict("no-allocation", recording, kind="process") == "fails allocation"


def test_the_latest_caller_with_an_intrinsic_is_named():
    recording = jvm()
    for caller in ("Early::run", "Late::run"):
        recording.add(caller, "nop", site(1, "Foo::add", "intrinsic"))
    assert said("no-allocation", recording).startswith("In Late::run the JIT put its own code")


def test_overloads_are_judged_in_the_order_of_their_names():
    report = report_on("compiled", jvm(signature="(J)V").add("Foo::add", signature="(I)V"))
    assert [each.name for each in report.judgements] == ["Foo::add(int)", "Foo::add(long)"]


def test_a_failed_run_is_judged_if_any_name_has_code():
    recording = jvm()
    recording.messages = lambda: ["It crashed."]
    names = [parse("Foo::add"), parse("Foo::gone")]
    report = check(names, ["no-allocation"], run_of(recording, status=1))
    assert [outcome_of(each) for each in report.judgements] == ["holds", "unknown"]


def test_a_class_file_that_is_newer_than_the_log_tells_of_no_overload(tmp_path):
    ClassWriter("Foo").method("add").method("add", "(I)V").write(tmp_path / "target/classes")
    recording = jvm()
    recording.jvm = replace(recording.jvm, started=1)
    report = report_on("compiled", recording)
    assert (len(report.judgements), report.unlisted) == (1, ("Foo",))


@pytest.mark.parametrize(
    ("cause", "outcome"),
    [
        *((x, "fails") for x in ("never-hot", "jit-off", "excluded", "too-big", "failed")),
        ("code-cache-full", "fails"),
        *((x, "unknown") for x in ("cut-short", "not-printed", "not-compiled", "trivial")),
    ],
)
def test_only_some_causes_prove_that_a_method_was_not_compiled(cause, outcome, monkeypatch):
    diagnosis = SimpleNamespace(why=lambda: Absence("Foo::add", cause, "", ""))
    monkeypatch.setattr("hsdisctl.check.judge.AbsenceDiagnosis", lambda *_: diagnosis)
    assert verdict("compiled", ListedRecording()) == f"{outcome} absent"
