"""What a finished search says."""

import pytest
from msgspec.structs import replace

from hsdisctl.bisect.driver import ReportFile
from hsdisctl.bisect.model import Failure, Findings, Outcome, Setup, Switch
from hsdisctl.bisect.result import BisectResult, Invocation, Workaround
from hsdisctl.bisect.trials import Trial, TrialSeries
from hsdisctl.jdk.identify import identify
from hsdisctl.model.compilers import C2
from hsdisctl.model.java.method import Method
from hsdisctl.privacy.arguments import masked_xjit
from hsdisctl.render.bisect import phrases, report, summary
from hsdisctl.render.text import text_of

WORK, HELPER = Method("a.Foo", "work"), Method("a.Foo", "helper")
EXIT = Failure("exit", "3", "exits with status 3")
SWITCH, INTENDED = Switch("-XX:-A"), Switch("-XX:-B", intended="It is meant.")
FOUND = Findings("jit", compiler=C2, methods=(WORK,), is_minimal=True)
FAILED = Trial(1, "", Setup(), Outcome(EXIT, seconds=1.25), "failed", logged=True)
PASSED = Trial(2, "", Setup(), Outcome(None), "passed", logged=False)


@pytest.fixture(scope="module")
def result(machine_jdk):
    runs = [FAILED, PASSED]
    usual = BisectResult(
        identify(machine_jdk),
        ("Main",),
        False,
        FOUND,
        EXIT,
        TrialSeries(runs),
        tuple(runs),
        repeats=1,
        p_value=1 / 3900,
        without_jit=None,
        last_output=(),
    )
    return lambda **changes: replace(usual, **changes)


def text(result):
    return "\n".join("".join(map(text_of, line)) for line in summary.lines(result))


def test_a_crash_banner_announces_no_report_that_is_gone(result):
    frame = "# V  [libjvm.so+0x10]  Unsafe_PutLong+0x4"
    saved = "# An error report file with more information is saved as:"
    banner = (frame, "#", saved, "# /a/run-4/hs_err_12.log", "#")
    assert text(result(found=NOT_JIT, last_output=banner)).endswith(f"ends:\n  {frame}")


def test_a_whole_answer(result):
    answer = result(
        found=replace(FOUND, callees=(HELPER,), fixes=[(SWITCH,), (Switch("-XX:-C"),)]),
        workarounds=(
            Workaround(Setup(excluded=(WORK,)), ("-Xa=<hidden>",), {}, 3, 1 / 120),
            Workaround(Setup(switches=(SWITCH,)), ("-XX:-A",), {}, 4, 1 / 330),
        ),
        command=Invocation(("java", "Main"), {}),
        asm_command=("hsdisctl", "asm"),
    )
    lines = [line.strip() for line in text(answer).splitlines() if line]
    assert lines[:2] == [
        "The JIT brings this failure on.",
        "The program exits with status 3 in 1 of 2 runs.",
    ]
    assert lines[2].endswith("in under 1 in 3,000 searches.")
    assert lines[4:15] == [
        "Compiler    C2",
        "Method      a.Foo::work",
        "Inlined     a.Foo::helper",
        "Gone with   -XX:-A",
        "-XX:-C",
        "Workarounds, narrowest first. Put one after your own flags:",
        "'-Xa=<hidden>'",
        "Put your own values in place of <hidden>.",
        "Leaves a.Foo::work to the interpreter. The whole program passed 3 runs.",
        "-XX:-A",
        "Turns this off in every method. The whole program passed 4 runs.",
    ]
    assert "under 1 in 100 tries" in lines[15]
    assert lines[16:20] == [
        "The shortest failing command:",
        "java Main",
        "To see the method's code, with and without the switch:",
        "hsdisctl asm",
    ]


NOT_JIT = Findings("not-jit")
MANY = tuple(Method("a.Foo", f"m{number}") for number in range(12))


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"repeats": 2}, "Each passing step ran 2 times"),
        ({"found": replace(FOUND, fixes=[(INTENDED,)])}, "probably by design"),
        ({"found": replace(FOUND, fixes=[(SWITCH,)])}, "not proven to be its cause"),
        ({"found": replace(FOUND, callers=(HELPER,))}, "inlined into a.Foo::helper"),
        ({"found": replace(FOUND, settings=("optLevel=noOpt",))}, "the code generator"),
        ({"found": replace(FOUND, has_foreign_handler=True)}, "may be the real cause"),
        ({"found": replace(FOUND, methods=MANY, is_minimal=False)}, "and 2 more"),
        ({"found": replace(FOUND, is_minimal=False)}, "No small set of methods"),
        ({"fault": Failure("hang")}, "volatile"),
        ({"fault": Failure("crash"), "found": replace(FOUND, fixes=[(INTENDED,)])}, "Unsafe"),
        ({"found": NOT_JIT, "last_output": ("bye",)}, "its output ends:\n  bye"),
        ({"found": NOT_JIT, "fault": Failure("hang")}, "much longer --timeout"),
        ({"found": NOT_JIT, "fault": Failure("crash")}, "`hsdisctl decode`"),
        ({"found": NOT_JIT, "is_command": True}, "Picked up"),
        ({"found": replace(NOT_JIT, has_foreign_handler=True)}, "libjsig"),
        ({"found": Findings("not-reproduced"), "fault": None}, "under 78% of runs"),
        ({"found": Findings(obstacle="interrupted")}, "Chance is not ruled out yet"),
        ({"found": Findings(obstacle="interrupted"), "fault": None}, "None had failed"),
        ({"found": Findings(obstacle="too-rare")}, "too seldom"),
        ({"found": Findings(obstacle="unsteady")}, "did not follow the flags"),
        ({"found": Findings(obstacle="ends-otherwise")}, "its last lines are not"),
        ({"found": Findings(obstacle="may-end-early")}, "got as far as the first"),
        ({"found": Findings(obstacle="fails-otherwise"), "without_jit": EXIT}, "one test"),
        (
            {"found": Findings(obstacle="fails-otherwise"), "without_jit": Failure("hang")},
            "The interpreter is slow",
        ),
    ],
)
def test_each_sentence_comes_only_where_it_is_true(changes, said, result):
    assert said in text(result(**changes))
    assert said not in text(result()) + text(result(found=NOT_JIT))


def test_a_crash_of_the_compiler_is_never_the_programs_race(result):
    assert "data race" in text(result())
    assert "note:" not in text(result(fault=Failure("compiler-crash")))


@pytest.mark.parametrize(
    ("setup", "name", "effect"),
    [
        (Setup(tiers="none"), "no JIT", "Turns the JIT off"),
        (Setup(tiers="quick"), "C1 alone, without profiling", "Leaves every method to C1"),
        (Setup(not_inlined=MANY[:2]), "not inlining a.Foo::m0 and a.Foo::m1", "Calls a.Foo::m0"),
        (Setup(excluded=MANY[:3]), "excluding 3 methods", "Leaves a.Foo::m0 and"),
        (
            Setup(only=(), switches=(SWITCH,) * 3),
            "compiling only 0 methods, 3 switches off",
            "Turns this",
        ),
        (Setup(switches=(SWITCH,), scope=(WORK,)), "-XX:-A, for a.Foo::work", "Changes only"),
    ],
)
def test_a_setup_in_words(setup, name, effect):
    assert phrases.setup_text(setup) == name
    assert phrases.effect(setup).startswith(effect)


def test_the_readme_lists_each_file_each_run_and_what_is_left_out(result):
    kept = (ReportFile("a.txt", b"content", "About it."),)
    files = report.files(result(report_files=kept, withheld=("hs_err.log",)))
    readme = files.pop("README.txt").decode()
    assert files == {"a.txt": b"content"}
    assert "  a.txt: About it.\nIt leaves out hs_err.log" in readme
    assert readme.endswith(
        "1  fails    1.2 s  unchanged, with a log\n   2  passes   0.0 s  unchanged\n"
    )


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ("count=0,disableInlining,lastOptIndex=-1,exclude={a/B.c(*|a/B.d(*}", None),
        ("{a/B.c(*}(optLevel=cold,count=5),limitFile=/report/limit.txt", None),
        ("vlog=/home/secret,limitFile=(/secret,1,2)", "vlog=<hidden>,limitFile=<hidden>"),
        ("{a/*}(traceFull,log=secret),/secret", "{a/*}(traceFull,log=<hidden>),<hidden>"),
    ],
)
def test_what_may_be_shown_of_an_xjit_option(options, shown):
    assert masked_xjit(f"-Xjit:{options}", "/report") == f"-Xjit:{shown or options}"


def test_a_program_that_did_not_fail_is_told_what_to_try_next(result):
    def advice(*digests, interpreted=0):
        runs = [replace(PASSED, outcome=Outcome(None, digest=each)) for each in digests]
        history = (*runs, *[PASSED] * interpreted)
        found = result(
            found=Findings("not-reproduced"),
            fault=None,
            unchanged=TrialSeries(runs),
            history=history,
        )
        assert next(summary.lines(found))[0][1] == "good"
        return summary.conclusion(found)[-1]

    assert advice("a", "a").startswith("If it prints a wrong result")
    assert advice("a", "b").startswith("Its output differed between these runs. If")
    assert advice("a", interpreted=2) == "Each run printed what the interpreter prints."


def test_an_interrupted_search_shows_its_suspects_and_no_notes(result):
    found = Findings(
        obstacle="interrupted", compiler=C2, methods=MANY[:10], settings=("lastOptIndex=-1",)
    )
    answer = result(
        found=found, optimisation="inlining", asm_command=("asm",), last_output=("bye",)
    )
    lines = [" ".join(line.split()) for line in text(answer).splitlines() if line]
    assert lines[4:6] == ["Suspects a.Foo::m0", "a.Foo::m1"]
    assert lines[13:] == [
        "a.Foo::m9",
        "Fails from lastOptIndex=-1",
        "Last pass inlining",
        "To see the method's code:",
        "asm",
    ]
    proven = text(result(found=replace(found, verdict="jit")))
    assert [x in proven for x in ("this convincing", "code generator", "No small set")] == [
        True,
        True,
        False,
    ]


def test_a_crash_without_a_report_is_doubted(result):
    lost = replace(FAILED, outcome=Outcome(EXIT, lacks_crash_report=True))
    assert "wrote no crash report" in text(result(unchanged=TrialSeries([lost, PASSED])))
    assert "wrote no crash report" not in text(result())


def test_another_failure_is_named_on_its_line():
    line = phrases.trial_line(replace(FAILED, result="other", logged=False))
    assert "".join(map(text_of, line)) == "   1  other    1.2 s  unchanged (it exits with status 3)"


@pytest.mark.parametrize(
    ("platform", "prompt", "kept", "alone"),
    [
        ("linux", None, "X=\"$X\"' a' run", "X=b run"),
        ("win32", "$P$G", 'set "X=%X% a" && run', 'set "X=b" && run'),
        ("win32", None, "$env:X = $env:X + ' a'; run", "$env:X = 'b'; run"),
    ],
)
def test_a_variable_is_set_as_the_users_shell_does_it(platform, prompt, kept, alone, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", platform)
        patch.setattr("os.environ", {"PROMPT": prompt} if prompt else {})
        found = [phrases.command_text(["run"], {"X": value}) for value in ("$X a", "b")]
    assert found == [kept, alone]


def test_a_commands_workaround_goes_before_it(result):
    workaround = Workaround(Setup(switches=(SWITCH,)), ("-XX:-A",), {"X": "-XX:-A"}, 4, 0)
    said = text(result(found=NOT_JIT, is_command=True, workarounds=(workaround,)))
    assert "Put one before your command:\n  X=-XX:-A\n" in said
    assert "under 1 in 1,000,000 tries" in said


def test_the_report_is_pointed_to_only_if_there_is_one(result, tmp_path):
    assert list(report.pointer(result())) == []
    _, place, (note,) = report.pointer(result(report=tmp_path))
    assert (place[1], note[:25]) == (str(tmp_path), "It may hold private data.")
