"""The report on a log's JIT problems: what it lists, and what it says it cannot see."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.decisions.problems import find_problems
from hsdisctl.explain.problems import fix_for_failure, trap_words
from hsdisctl.model.task import Bailout, CallSite, Deoptimization, MissedCall
from hsdisctl.render.problems import ProblemReport, reports_on
from tests.support.class_files import ClassWriter
from tests.support.made_up import WHOLE_LOG, MadeUpRecording, compiled, frame, method
from tests.support.screen import plain, styled

ADD = compiled(1, "Foo::add")
NO_TRACE = "A method with over 8,000 bytes"


def recording(*compilations, jvm=(), coverage=(), **facts):
    made = MadeUpRecording(
        compilations or (ADD,), coverage=replace(WHOLE_LOG, **dict(coverage)), **dict(jvm)
    )
    vars(made).update(facts)
    return made


def missed(name, count, bci=0, outcome="direct", within="Foo::add", **facts):
    call = CallSite(bci, method(name), outcome, count=count, **facts)
    return MissedCall(call, within and frame(within, bci), within and method(within))


def test_faults_come_before_hints_and_each_has_its_command(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    bailouts = [Bailout(method("java.A::b"), 3, ""), Bailout(method("Foo::big"), 4, "out of nodes")]
    found = recording(bailouts=bailouts, missed_calls=[missed("Bar::f", 1234, 7, reason="odd")])
    report = ProblemReport(found, Path("jit.log"))
    assert plain(report.lines()).splitlines() == [
        "2 JIT problems in 1 compilation, 1 of them outside the JDK's own code",
        "",
        " 1. failed-compilation",
        "    C2 could not compile Foo::big: out of nodes.",
        "    Split the method into smaller ones.",
        "    hsdisctl asm 'Foo::big()' --why --log jit.log",
        "",
        " 2. failed-compilation",
        "    C1 could not compile java.A::b: no reason is given.",
        "    hsdisctl asm 'java.A::b()' --why --log jit.log",
        "",
        (
            "The log has 1 hint, such as a call that was not inlined. Healthy programs have "
            "many, and a log has"
        ),
        "no times to tell whether one matters.",
        "",
        " 1. not-inlined  1,234 calls in the warm-up",
        "    Bar::f is not inlined in Foo::add at bytecode 7. HotSpot says: odd.",
        "    hsdisctl asm 'Foo::add()' --why --log jit.log",
        "",
        "To see what costs time: hsdisctl profile -- JAVA_ARGS",
    ]
    assert styled(report.lines(), "warning") == ["1. failed-compilation", "2. failed-compilation"]
    big, hint, _ = report.as_json()
    assert hint == {
        "id": "not-inlined",
        "method": "Bar::f",
        "compiled_method": "Foo::add",
        "callee": "Bar::f",
        "reason": "odd",
        "calls": 1234,
        "hint": True,
        "own_code": True,
        "next_step": None,
        "message": "Bar::f is not inlined in Foo::add at bytecode 7. HotSpot says: odd.",
        "command": "hsdisctl asm 'Foo::add()' --why --log jit.log",
    }
    assert (big["callee"], big["calls"], big["hint"]) == (None, None, False)


def test_a_problem_of_the_whole_jvm_names_no_method():
    (found,) = ProblemReport(recording(cache_was_full=True), None).as_json()
    assert [found[key] for key in ("method", "compiled_method", "reason", "command")] == [None] * 4


@pytest.mark.parametrize(("faults", "hints", "others"), [(10, 3, []), (12, 4, ["2.", "1."])])
def test_ten_faults_and_three_hints_are_shown(faults, hints, others):
    bailouts = [Bailout(method(f"A::f{n}"), 4, "odd") for n in range(faults)]
    found = recording(bailouts=bailouts, missed_calls=[missed(f"B::f{n}", 1) for n in range(hints)])
    text = plain(ProblemReport(found, None).lines())
    assert (text.count(". failed-compilation"), text.count(". not-inlined")) == (10, 3)
    assert [x.split()[-1] for x in text.splitlines() if x.startswith("--json")] == others


@pytest.mark.parametrize(
    ("log", "decisions", "call", "command"),
    [
        (None, "logged", missed("B::f", 1), "hsdisctl asm 'Foo::add()' --why -- JAVA_ARGS"),
        (
            Path("out"),
            "printed",
            missed("B::f", 1, within=None),
            "hsdisctl asm 'B::f()' --why -- JAVA_ARGS",
        ),
        (
            Path("out"),
            "logged",
            missed("B::f", 1, outcome="virtual"),
            "hsdisctl asm 'Foo::add()' --why --log out",
        ),
        (Path("out"), "printed", missed("B::f", 1, outcome="virtual", within=None), None),
    ],
)
def test_only_a_compile_logs_file_can_be_read_again(log, decisions, call, command):
    found = recording(coverage={"decisions": decisions}, missed_calls=[call])
    assert ProblemReport(found, log).as_json()[0]["command"] == command


GRAALS = replace(ADD, compiler="jvmci")


@pytest.mark.parametrize(
    ("found", "notes"),
    [
        (recording(ADD, compiled(2, "java.A::b", 3)), []),
        (recording(coverage={"is_whole": False}), ["The log is cut off"]),
        (recording(coverage={"has_every_compilation": False}), ["The log lacks its top"]),
        (recording(GRAALS, GRAALS), ["Graal logs no decisions, so its 2 compilations"]),
        (
            recording(GRAALS, coverage={"decisions": "printed", "has_every_compilation": False}),
            ["Console output does"],
        ),
        (recording(unread_tasks=2), ["C2's decisions on 2 methods"]),
        (recording(compiled(1, "Foo::add", 3)), ["C2 compiled nothing"]),
        (recording(compiled(1, "java.A::b")), ["None of the program's own"]),
    ],
)
def test_no_problem_is_claimed_only_without_a_blind_spot(found, notes):
    verdict, *said = plain(ProblemReport(found, None).lines()).splitlines()
    assert verdict.startswith(
        "Whether the JIT had a problem is unknown" if notes else "No JIT problem shows in 2"
    )
    assert all(map(str.startswith, said, (f"note: {x}" for x in (*notes, NO_TRACE))))
    assert len(said) == len(notes) + 1


def test_a_log_without_compilations_says_only_what_went_wrong():
    assert list(ProblemReport(MadeUpRecording(), None).lines()) == []
    assert len(list(ProblemReport(MadeUpRecording(), None).notes())) == 1
    full = recording(compilations=(), cache_was_full=True)
    assert plain(ProblemReport(full, None).lines()).startswith("1 JIT problem in 0 compilations")


@pytest.mark.parametrize(
    ("name", "size", "flags", "is_named"),
    [
        ("main", 8001, {}, True),
        ("main", 8000, {}, False),
        ("<clinit>", 8001, {}, False),
        ("main", 8001, {"DontCompileHugeMethods": "false"}, False),
    ],
)
def test_a_huge_method_is_found_in_the_main_classs_file(name, size, flags, is_named, tmp_path):
    (tmp_path / "Main.class").write_bytes(
        ClassWriter("Main").method(name, code=bytes(size)).content()
    )
    found = recording(
        jvm={"class_path": (tmp_path,), "command": "Main secret", "started": 2**50, "flags": flags}
    )
    (note,) = ProblemReport(found, None).notes()
    assert note.startswith(
        "Main::main is too large to be compiled: it has 8,001" if is_named else NO_TRACE
    )
    found.cache_was_full = True
    assert list(ProblemReport(found, None).notes()) == []


def test_several_jvms_are_numbered():
    silent, first, second = (
        recording(coverage={"decisions": "none"}),
        recording(jvm={"release": "21"}),
        recording(),
    )
    assert [each.number for each in reports_on([silent, first], None)] == [None]
    one, two = (plain(each.lines()) for each in reports_on([first, silent, second], None))
    assert (one.startswith("JVM 1, of JDK 21\n"), two.startswith("\nJVM 2, of JDK unknown\n")) == (
        True,
        True,
    )


def test_a_sites_hottest_copy_counts_and_one_fix_is_one_problem():
    calls = [
        missed("B::f", 5),
        missed("B::f", 9),
        missed("B::f", 1, 3),
        missed("B::f", None, reason="other"),
    ]
    calls += [missed("B::g", 3, bci, "virtual") for bci in (1, 2)]
    found = [(x.kind, x.calls, len(x.missed)) for x in find_problems(recording(missed_calls=calls))]
    assert found == [
        ("not-inlined", 10, 3),
        *[("megamorphic-call", 3, 1)] * 2,
        ("not-inlined", 0, 1),
    ]


def test_storms_rank_by_their_traps_and_huge_code_by_its_size():
    storms = {
        method(f"A::fired{n}"): [Deoptimization(1, "null_check", "none", (), n)] for n in (200, 300)
    }
    made = [compiled(1, "A::large"), compiled(2, "A::larger"), compiled(3, "A::c1", 3)]
    found = recording(*made, deoptimized=storms, code_bytes={1: 40000, 2: 50000, 3: 60000})
    assert [(x.method.name, x.code_bytes) for x in find_problems(found)] == [
        ("fired300", None),
        ("fired200", None),
        ("larger", 50000),
        ("large", 40000),
    ]


@pytest.mark.parametrize(
    ("reason", "fix"),
    [
        ("OSR starts with non-empty stack", "The loop runs"),
        ("stack not empty at OSR entry point", "The loop runs"),
        ("java.lang.StackOverflowError", "The compiler itself"),
    ],
)
def test_the_fix_for_a_failed_compilation(reason, fix):
    assert fix_for_failure(reason).startswith(fix)


@pytest.mark.parametrize(
    ("reason", "is_known"),
    [("null_check", True), ("null_assert_or_unreached0", True), ("odd", False)],
)
def test_a_trap_is_explained_by_the_first_of_its_names(reason, is_known):
    words = trap_words(Deoptimization(1, reason, "none", (), 1))
    assert words.startswith(f"{reason}. ") if is_known else words == reason


def test_hints_alone_are_no_problem_but_still_lead_to_a_profile():
    lines = plain(ProblemReport(recording(missed_calls=[missed("B::f", 1)]), None).lines())
    assert lines.startswith("No JIT problem shows in 1 compilation.\nnote: A method with over")
    assert lines.endswith("\nTo see what costs time: hsdisctl profile -- JAVA_ARGS\n")


def test_the_problems_in_the_programs_own_code_are_counted():
    bailouts = [Bailout(method(name), 4, "odd") for name in ("A::f", "A::g", "java.A::f")]
    text = plain(ProblemReport(recording(bailouts=bailouts), None).lines())
    assert text.startswith("3 JIT problems in 1 compilation, 2 of them outside")


@pytest.mark.parametrize("command", ["Foo", "Launcher"])
def test_a_huge_method_of_a_compiled_class_is_named_once(command, tmp_path):
    content = ClassWriter("Foo").method("big", code=bytes(8001)).content()
    (tmp_path / "Foo.class").write_bytes(content)
    found = recording(jvm={"class_path": (tmp_path,), "command": command, "started": 2**50})
    assert [each.split()[0] for each in ProblemReport(found, None).notes()] == ["Foo::big"]
