"""Each property's rules, on made-up code."""

import pytest
from msgspec.structs import replace

from hsdisctl.check.judge import check
from hsdisctl.check.model import outcome_of, passes
from hsdisctl.model.java.names import parse
from hsdisctl.model.recording import Coverage
from hsdisctl.model.task import Deoptimization, Receiver
from hsdisctl.render import check as view
from tests.analysis.loops.support import RANGE_TRAP
from tests.asm.made_up import log_of, run_of
from tests.render.lines import plain
from tests.support.listed import PACKED, SCALAR, THROW, ListedRecording, at, call, loop, new, site
from tests.support.made_up import WHOLE_LOG, method

VECTOR_LOOP = loop(PACKED, "Foo::add@9")
SCALAR_LOOP = loop(SCALAR, "Foo::add@20", label="second")
CALL_KERNEL, KERNEL = call("kernel", "Foo::add@5"), site(5, "Lib::kernel")
CALLING_LOOP = loop(f"{CALL_KERNEL} | incl %ebx", "Foo::add@3")
CHECK = "cmpl %edx, %ebx | jae @trap"
TRAP = f"retq | trap: {RANGE_TRAP}"
MEMORY = Coverage(code="all")
LOST = {"discarded": "it hit a trap"}


def jvm(listing="nop", *sites, coverage=WHOLE_LOG, **facts):
    return ListedRecording(coverage).add("Foo::add", listing, *sites, **facts)


def calling(kernel, listing=CALL_KERNEL, **facts):
    return jvm(listing, KERNEL).add("Lib::kernel", kernel, **facts)


def with_copy(recording, listing, *inner, **facts):
    return recording.add("Main::main", listing, site(1, "Foo::add", "inlined", *inner), **facts)


def report_on(wanted, *recordings, kind="log"):
    return check([parse("Foo::add")], [wanted], log_of(*recordings, kind=kind))


def verdict(wanted, *recordings, kind="log"):
    """The outcome, then each fact that decides it."""
    (judgement,) = report_on(wanted, *recordings, kind=kind).judgements
    outcome = outcome_of(judgement)
    facts = dict.fromkeys(x.fact for x in judgement.observations if x.outcome == outcome)
    return " ".join([outcome, *facts])


def tail(start):
    return loop(SCALAR, "Foo::add@20", label="second", start=start)


def on_a_branch(count):
    body = f"testl %edx, %edx | je @skip | {CALL_KERNEL} | skip: {SCALAR}"
    recording = jvm(loop(body, "Foo::add@3"), site(5, "Lib::kernel", count=count))
    return recording.add("Lib::kernel", loop(PACKED, "Lib::kernel@9"))


BOXING = new("jdk/incubator/vector/Int256Vector", "Foo::add@4")
SUMS_LANES = (
    "vmovdqu 0x10(%rsi, %rbx, 4), %ymm1 | vpshufd $1, %xmm1, %xmm2 | vaddss %xmm2, %xmm0, %xmm0"
    " | addl $8, %ebx"
)
ROUNDED = "movl %ecx, %ebx | andl $-8, %ebx"
VECTORISED = {
    "a vector loop": (jvm(VECTOR_LOOP), "holds vector-loop"),
    "a scalar loop": (jvm(SCALAR_LOOP), "fails scalar-loop"),
    "one of each": (jvm(f"{VECTOR_LOOP} | {SCALAR_LOOP}"), "fails scalar-loop"),
    "a tail from loopBound": (jvm(f"{VECTOR_LOOP} | {tail(ROUNDED)}"), "holds vector-loop"),
    "a tail that goes on counting": (
        jvm(
            f"{VECTOR_LOOP} | {call('x', 'Foo::add@15').replace('static_', 'runtime_')}"
            f" | {tail('nop')}"
        ),
        "holds vector-loop",
    ),
    "a mask is no rounding": (
        jvm(f"{VECTOR_LOOP} | {tail('movl %ecx, %ebx | andl $7, %ebx')}"),
        "fails scalar-loop",
    ),
    "only a tail": (jvm(tail(ROUNDED)), "fails scalar-loop"),
    "boxed": (jvm(loop(f"{BOXING} | {PACKED}", "Foo::add@9")), "fails boxed"),
    "lane by lane": (jvm(loop(SUMS_LANES, "Foo::add@9")), "fails serial-reduction"),
    "two versions": (
        jvm(f"{VECTOR_LOOP} | {loop(SCALAR, 'Foo::add@9', label='slow')}"),
        "unknown two-versions",
    ),
    "no loop": (jvm(), "fails no-loop"),
    "a stub does the work": (
        jvm("callq 0x7f0000000100 ;{runtime_call jint_fill}"),
        "unknown builtin-work",
    ),
    "in a callee": (calling(loop(PACKED, "Lib::kernel@9")), "holds vector-loop"),
    "scalar in a callee": (
        calling(loop(SCALAR, "Lib::kernel@9"), f"{VECTOR_LOOP} | {CALL_KERNEL}"),
        "fails scalar-loop",
    ),
    "a loop around a kernel": (
        calling(loop(PACKED, "Lib::kernel@9"), CALLING_LOOP),
        "holds vector-loop",
    ),
    "a loop around a helper": (calling("nop", CALLING_LOOP), "fails scalar-loop"),
    "a loop around the unseen": (jvm(CALLING_LOOP, KERNEL), "unknown callee"),
    "a loop that often calls a kernel": (on_a_branch(1000), "holds vector-loop"),
    "a loop that seldom does": (on_a_branch(1), "fails scalar-loop"),
    "a scalar copy": (
        with_copy(jvm(VECTOR_LOOP), loop(SCALAR, "Foo::add@9", "Main::main@1")),
        "fails scalar-loop",
    ),
    "the caller's own loop": (
        with_copy(
            jvm(VECTOR_LOOP), loop(f"{SCALAR}{at('Foo::add@2', 'Main::main@1')}", "Main::main@0")
        ),
        "holds vector-loop",
    ),
    "a loop of either": (with_copy(jvm(VECTOR_LOOP), loop(SCALAR)), "unknown unplaced-loop"),
}


@pytest.mark.parametrize("case", VECTORISED)
def test_vectorised(case):
    recording, expected = VECTORISED[case]
    assert verdict("vectorised", recording) == expected


def throwing(work, *sites, **facts):
    return jvm(f"testl %edx, %edx | je @throw | retq | throw: {work} | {THROW}", *sites, **facts)


NEW_ERROR = new("Oops", "Foo::add@7")
ALLOCATION = {
    "none": (jvm(VECTOR_LOOP), "holds"),
    "its own": (jvm(new("Point", "Foo::add@2")), "fails allocation"),
    "a callee's": (calling(new("Point", "Lib::kernel@2")), "fails allocation"),
    "a copy's": (with_copy(jvm(), new("Point", "Foo::add@2", "Main::main@1")), "fails allocation"),
    "its caller's": (with_copy(jvm(), new("Point", "Main::main@7")), "holds"),
    "its caller's callee": (with_copy(jvm(), call("other", "Main::main@7")), "holds"),
    "a rare call": (jvm(CALL_KERNEL, site(5, "Lib::kernel", count=2)), "unknown callee"),
    "one call ever": (jvm(CALL_KERNEL, site(5, "Lib::kernel", count=1)), "holds"),
    "one, of a method that got warm": (
        jvm(CALL_KERNEL, site(5, "Lib::kernel", count=1)).add("Lib::kernel", tier=3),
        "unknown callee",
    ),
    "an uncounted call": (jvm(CALL_KERNEL, site(5, "Lib::kernel", count=None)), "unknown callee"),
    "an uncounted one, of a method that had never run": (
        jvm(CALL_KERNEL, site(5, "Lib::kernel", count=None, reason="never executed")),
        "holds",
    ),
    "an uncounted one before a throw": (
        throwing(CALL_KERNEL, site(5, "Lib::kernel", count=None)),
        "unknown callee",
    ),
    "a failure beats the unseen": (
        jvm(f"{new('Point', 'Foo::add@2')} | {CALL_KERNEL}", KERNEL),
        "fails allocation",
    ),
    "a throw that has run": (
        throwing(NEW_ERROR, site(11, "Oops::<init>", "inlined")),
        "fails allocation-to-throw",
    ),
    "a throw that has not": (
        throwing(NEW_ERROR, site(3, "Oops::<init>"), site(11, "Oops::<init>", count=0)),
        "holds",
    ),
    "a call before a throw": (
        throwing(CALL_KERNEL, KERNEL).add("Lib::kernel", new("Oops", "Lib::kernel@0")),
        "fails allocation",
    ),
    "one that has not run": (
        throwing(CALL_KERNEL, site(5, "Lib::kernel", count=0)).add("Lib::kernel", tier=3),
        "holds",
    ),
    "an unnamed routine": (
        jvm(f"callq 0x7f0000000100 ;OopMap{{}} ;*aastore{at('Foo::add@2')} ;{{runtime_call}}"),
        "unknown unnamed-routine",
    ),
}


@pytest.mark.parametrize("case", ALLOCATION)
def test_no_allocation(case):
    recording, expected = ALLOCATION[case]
    assert verdict("no-allocation", recording) == expected


def test_without_class_files_the_next_call_is_the_likely_escape():
    listing = f"{call('early', 'Foo::add@1')} | {new('Point', 'Foo::add@2')} | {CALL_KERNEL}"
    report = report_on("no-allocation", jvm(listing, site(1, "Lib::early"), KERNEL))
    assert "new Point. It may escape into Lib::kernel," in plain(view.lines(report))[1]


def test_memory_does_not_tell_whether_a_throw_has_run():
    assert verdict("no-allocation", jvm(coverage=MEMORY), kind="process") == "holds"
    found = verdict("no-allocation", throwing(NEW_ERROR, coverage=MEMORY), kind="process")
    assert found == "unknown may-allocate"


RANGE_CHECKS = {
    "none": (jvm(SCALAR_LOOP), "holds"),
    "in a loop": (
        jvm(f"{loop(f'{CHECK} | {SCALAR}', 'Foo::add@9')} | {TRAP}"),
        "fails range-check",
    ),
    "before a loop": (jvm(f"{CHECK} | {SCALAR_LOOP} | {TRAP}"), "holds"),
    "without a loop": (jvm(f"{CHECK} | {TRAP}"), "fails range-check"),
    "in what a loop calls": (calling(f"{CHECK} | {TRAP}", CALLING_LOOP), "fails range-check"),
    "in what is called once": (
        calling(f"{CHECK} | {TRAP}", f"{CALL_KERNEL} | {SCALAR_LOOP}"),
        "holds",
    ),
    "in its caller": (with_copy(jvm(), f"{CHECK} | {TRAP}{at('Main::main@7')}"), "holds"),
}


@pytest.mark.parametrize("case", RANGE_CHECKS)
def test_no_range_checks(case):
    recording, expected = RANGE_CHECKS[case]
    assert verdict("no-range-checks", recording) == expected


def also_called(name="Foo::add", outcome="direct", caller=(), **facts):
    other = site(4, name, outcome, **facts)
    return with_copy(jvm(), "nop").add(
        "Other::run", call("add", "Other::run@4"), other, **dict(caller)
    )


INLINED = {
    "into its one caller": (with_copy(jvm(), "nop"), "holds inlined"),
    "no caller": (jvm(), "unknown no-caller"),
    "a hot call": (also_called(), "fails not-inlined"),
    "a rare call": (also_called(count=1), "holds inlined"),
    "an uncounted call": (also_called(count=None), "fails not-inlined"),
    "a call in replaced code": (also_called(caller=LOST).add("Other::run"), "holds inlined"),
    "another overload": (also_called(signature="(I)V"), "holds inlined"),
    "another class": (also_called("Bar::add"), "holds inlined"),
    "a virtual call": (also_called("Sum::add", "virtual"), "unknown may-be-called"),
    "one that reaches it": (
        also_called("Sum::add", "virtual", receivers=(Receiver("Bar", 0.5), Receiver("Foo", 0.4))),
        "fails not-inlined",
    ),
    "no log": (jvm(coverage=MEMORY), "unknown no-decisions"),
}


@pytest.mark.parametrize("case", INLINED)
def test_inlined(case):
    recording, expected = INLINED[case]
    (judgement, *_) = check([parse("Foo::add()")], ["inlined"], log_of(recording)).judgements
    outcome = outcome_of(judgement)
    facts = (each.fact for each in judgement.observations if each.outcome == outcome)
    assert " ".join([outcome, *facts]) == expected


def storm():
    recording = jvm()
    recording.deoptimized = {method("Foo::add"): [Deoptimization(1, "null_check", "none", (), 999)]}
    return recording


UNSEEN = {
    "all is seen": (calling("nop"), "holds", "holds"),
    "only a copy": (with_copy(ListedRecording(), "nop"), "holds", "holds"),
    "never hot": (jvm(tier=3), "unknown absent", "fails absent"),
    "a log that is cut short": (
        jvm(tier=3, coverage=replace(WHOLE_LOG, is_whole=False)),
        "unknown absent",
        "unknown absent",
    ),
    "a callee in C1": (calling("nop", tier=3), "unknown callee", "fails callee"),
    "an interpreted callee": (jvm(CALL_KERNEL, KERNEL), "unknown callee", "fails callee"),
    "a callee not printed": (calling(None), "unknown callee", "unknown callee"),
    "a native callee": (
        jvm(CALL_KERNEL, site(5, "Lib::kernel", bytecodes=0)),
        "unknown callee",
        "holds",
    ),
    "a copy not printed": (with_copy(jvm(), None), *["unknown copy-not-recorded"] * 2),
    "no account of copies": (jvm(coverage=MEMORY), *["unknown copies-unknown"] * 2),
    "an intrinsic": (
        jvm().add("Main::main", "nop", site(1, "Foo::add", "intrinsic")),
        "unknown intrinsic",
        "holds",
    ),
    "only OSR": (jvm(osr=True), *["unknown osr-only"] * 2),
    "OSR and a copy": (with_copy(jvm(osr=True), "nop"), "holds", "holds"),
    "a callee's OSR": (calling("nop", osr=True), *["unknown osr-only"] * 2),
    "discarded": (jvm(**LOST), "unknown discarded", "fails discarded"),
    "discarded for a copy": (with_copy(jvm(**LOST), "nop"), "holds", "holds"),
    "only a discarded copy": (
        with_copy(ListedRecording(), "nop", **LOST),
        "holds",
        "fails discarded",
    ),
    "only a copy in a loop that ended": (
        with_copy(ListedRecording(), "nop", osr=True, **LOST),
        "holds",
        "holds",
    ),
    "OSR and a discarded copy": (
        with_copy(jvm(osr=True), "nop", **LOST),
        "holds",
        "unknown discarded",
    ),
    "its own code and a discarded copy": (with_copy(jvm(), "nop", **LOST), "holds", "holds"),
    "a discarded callee": (calling("nop", **LOST), "unknown discarded", "fails discarded"),
    "it keeps trapping": (storm(), "unknown keeps-trapping", "fails keeps-trapping"),
    "undecoded": (jvm("(bad)"), *["unknown not-analysed"] * 2),
}


@pytest.mark.parametrize("case", UNSEEN)
def test_what_is_not_seen_never_holds(case):
    recording, *expected = UNSEEN[case]
    assert [verdict(each, recording) for each in ("no-allocation", "compiled")] == expected


@pytest.mark.parametrize("cases", [VECTORISED, ALLOCATION, RANGE_CHECKS, INLINED, UNSEEN])
def test_every_fact_has_words(cases):
    properties = ["vectorised", "no-allocation", "no-range-checks", "inlined", "compiled"]
    for recording, *_ in cases.values():
        for result in view.as_json(check([parse("Foo::add")], properties, log_of(recording)))[
            "results"
        ]:
            messages = [result["message"], *(each["message"] for each in result["evidence"])]
            assert all(each.endswith(".") and "--tier" not in each for each in messages)


def test_one_overload_does_not_vouch_for_another():
    copy = loop(PACKED, "Foo::add@9", "Main::main@1")
    recording = with_copy(ListedRecording(), copy).add("Foo::add", tier=3, signature="([F)V")
    report = report_on("vectorised", recording)
    assert [(x.name, outcome_of(x)) for x in report.judgements] == [
        ("Foo::add()", "holds"),
        ("Foo::add(float[])", "unknown"),
    ]
    assert not passes(report)


def test_every_jvm_counts_and_each_benchmark_is_apart():
    assert verdict("vectorised", jvm(SCALAR_LOOP), jvm(VECTOR_LOOP)) == "fails scalar-loop"
    host, slow, fast = jvm(SCALAR_LOOP), jvm(SCALAR_LOOP), jvm(VECTOR_LOOP)
    slow.jvm, fast.jvm = (replace(slow.jvm, label=each) for each in ("slow", "fast"))
    judgements = report_on("vectorised", host, slow, fast).judgements
    assert [(x.label, outcome_of(x)) for x in judgements] == [("slow", "fails"), ("fast", "holds")]


@pytest.mark.parametrize(
    ("ending", "expected"),
    [({}, True), ({"status": 1}, False), ({"status": 130, "stopped_by": "time limit"}, True)],
)
def test_a_program_that_fails_fails_the_check(ending, expected):
    assert passes(check([parse("Foo::add")], ["compiled"], run_of(jvm(), **ending))) is expected


def test_a_failure_shows_the_line_the_reason_and_the_way_there():
    copy = call("kernel", "Foo::add@5", "Main::main@1")
    recording = with_copy(ListedRecording(), copy, KERNEL)
    report = report_on("no-allocation", recording.add("Lib::kernel", new("Point", "Lib::kernel@2")))
    assert plain(view.lines(report))[:3] == [
        "fails   Foo::add()  --no-allocation",
        "  Lib:2: It allocates: new Point.",
        "    in Lib::kernel, called from its copy in Main::main",
    ]
    assert view.as_json(report)["results"] == [
        {
            "method": "Foo::add",
            "signature": "()V",
            "label": None,
            "property": "no-allocation",
            "verdict": "fails",
            "message": "Lib:2: It allocates: new Point.",
            "evidence": [
                {
                    "id": "allocation",
                    "verdict": "fails",
                    "message": "It allocates: new Point.",
                    "source": [{"method": "Lib::kernel", "line": 2}],
                    "through": ["Main::main", "Lib::kernel"],
                    "loop": None,
                }
            ],
        }
    ]
