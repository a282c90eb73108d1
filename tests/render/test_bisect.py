"""The order of a bisection's phrases, the keys of its JSON and the files of its report."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from hsdisctl.bisect.driver import ReportFile
from hsdisctl.bisect.model import Failure, Findings, Outcome, Setup, Switch
from hsdisctl.bisect.result import BisectResult, Invocation, Workaround
from hsdisctl.bisect.trials import Trial, TrialSeries
from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.model.compilers import C2
from hsdisctl.model.java.method import Method
from hsdisctl.render.bisect import phrases, report, summary
from hsdisctl.render.bisect.as_json import fields
from tests.render.lines import plain
from tests.support.paper_jdk import paper_jdk

METHODS = F, G, H, *_ = tuple(Method("A", name) for name in "fghij")
ONE, TWO, MEANT = Switch("-a"), Switch("-b"), Switch("-c", intended="It is meant.")
EXIT = Failure("exit", "3", "exits")
FAILED = Trial(1, "", Setup(), Outcome(EXIT), "failed", logged=False)
PASSED = Trial(2, "", Setup(tiers="none"), Outcome(None), "passed", logged=False)
FOUND = Findings("jit", compiler=C2, methods=(F,), is_minimal=True)


def result(found=FOUND, **changes):
    runs = TrialSeries([FAILED]), (FAILED, PASSED)
    usual = BisectResult(paper_jdk("21"), ("Main",), False, found, EXIT, *runs, 1, 0.25, None, ())
    return replace(usual, **changes)


def test_the_parts_of_a_setup_have_a_fixed_order():
    setup = Setup("profiling", ("-Xbatch",), (F,), C2, (G,), (H,), (ONE, TWO), ("n=1",), (F, G))
    assert phrases.setup_text(replace(setup, form="bare")) == (
        "C1 alone, -Xbatch, compiling only A::f, excluding A::g, not inlining A::h, -a -b, n=1,"
        " for A::f and A::g, without your -XX flags"
    )
    assert phrases.setup_text(Setup(form="pasted")) == "as plain flags"


@pytest.mark.parametrize(
    ("setup", "effect"),
    [
        (Setup(scope=(F,), not_inlined=(G,)), "Changes only how A::f is compiled."),
        (Setup(not_inlined=(G,), excluded=(H,)), "Calls A::g instead of inlining it."),
        (Setup(excluded=METHODS, switches=(ONE,)), "Leaves 5 methods to the interpreter."),
        (Setup(excluded=METHODS[:4]), "Leaves A::f and A::g and A::h and A::i to the interpreter."),
        (Setup("quick", switches=(ONE,)), "Turns this off in every method."),
    ],
)
def test_the_narrowest_part_of_a_workaround_gives_its_effect(setup, effect):
    assert phrases.effect(setup) == effect


def test_the_first_intended_switch_of_any_fix_is_the_only_note():
    found = replace(FOUND, fixes=[(ONE,), (TWO, MEANT), (replace(MEANT, intended="Also."),)])
    assert list(phrases.notes(result(found))) == ["It is meant."]
    assert fields(result(found))["intended"] is True


def test_a_foreign_handler_explains_a_missing_crash_report():
    lost = replace(FAILED, outcome=Outcome(EXIT, lacks_crash_report=True))
    found = replace(FOUND, has_foreign_handler=True)
    notes = phrases.notes(result(found, unchanged=TrialSeries([lost])))
    assert [each.split()[0] for each in notes] == ["Native", "Correct"]


@pytest.mark.parametrize(
    ("kind", "is_command", "caveats"),
    [
        ("exit", False, []),
        ("crash", True, ["Run"]),
        ("exit", True, ["Each"]),
        ("hang", True, ["If"]),
    ],
)
def test_the_caveats_on_clearing_the_jit(kind, is_command, caveats):
    cleared = result(Findings("not-jit"), fault=Failure(kind, "", "ends"), is_command=is_command)
    verdict, seen, *rest = summary.conclusion(cleared)
    assert verdict == "The JIT is not to blame."
    assert seen.startswith("The program ends in 1 of 1 runs. It does so with -Xint too")
    assert [each.split()[0] for each in rest] == caveats


@pytest.mark.parametrize(
    "changes",
    [
        {"found": Findings(has_foreign_handler=True)},
        {"found": Findings(obstacle="fails-otherwise")},
        {"found": Findings(obstacle="unsteady"), "without_jit": EXIT},
    ],
)
def test_half_of_a_reason_leaves_the_search_undecided(changes):
    verdict, _, why = summary.conclusion(result(**changes))
    assert verdict == "The search could not tell whether the JIT is to blame."
    assert why.startswith("The failures did not follow the flags")


def test_a_search_counts_all_its_runs():
    assert summary.conclusion(result())[2].startswith("The search took 2 runs. ")
    assert summary.conclusion(result(Findings(obstacle="interrupted")))[0] == (
        "Stopped after 2 runs."
    )


def test_sections_stand_apart_and_a_fix_has_its_switches_on_one_line():
    found = replace(FOUND, fixes=[(ONE, TWO)])
    *lines, note = plain(
        summary.lines(
            result(
                found, fault=Failure("compiler-crash"), command=Invocation(("java",), {"X": "1"})
            )
        )
    )
    assert lines[3:] == [
        "",
        "  JDK         21 at /jdk",
        "  Compiler    C2",
        "  Method      A::f",
        "  Gone with   -a -b",
        "",
        "The shortest failing command:",
        "  X=1 java",
        "",
    ]
    assert note.startswith("note: A switch that makes the fault go away")


def test_every_key_of_the_json():
    found = replace(FOUND, callees=(G,), fixes=[(ONE, TWO), (ONE,)], settings=("n=1",))
    whole = result(
        found,
        workarounds=(Workaround(Setup(switches=(ONE,)), ("-a",), {}, 5, 0.125),),
        optimisation="inlining",
        command=Invocation(("java",), {"X": "1"}),
        asm_command=("asm",),
        report=Path("report"),
    )
    keys = fields(whole)
    assert keys.pop("message").startswith("The JIT brings this failure on. The program exits in")
    assert [each.split()[0] for each in keys.pop("notes")] == ["A", "Correct"]
    effect = "Turns this off in every method."
    assert keys == {
        "verdict": "jit",
        "obstacle": None,
        "jdk": Path("/jdk"),
        "failure": {"kind": "exit", "message": "The program exits."},
        "foreign_signal_handler": False,
        "compiler": "c2",
        "methods": ["A::f"],
        "minimal": True,
        "inlined": ["A::g"],
        "switches": ["-a", "-b", "-a"],
        "settings": ("n=1",),
        "optimisation": "inlining",
        "intended": False,
        "workarounds": [{"flags": ("-a",), "effect": effect, "runs": 5, "confidence": 0.875}],
        "command": ("java",),
        "environment": {"X": "1"},
        "asm_command": ("asm",),
        "report": Path("report"),
        "runs": 2,
        "repeat": 1,
        "confidence": 0.75,
        "trials": [
            {"change": "unchanged", "result": "failed", "seconds": 0},
            {"change": "no JIT", "result": "passed", "seconds": 0},
        ],
    }


def test_a_search_that_found_nothing_has_empty_keys():
    keys = fields(result(Findings("not-reproduced"), fault=None))
    names = ("failure", "compiler", "command", "environment", "notes")
    assert [keys[name] for name in names] == [None, None, None, {}, []]


def test_the_readme_has_the_command_the_summary_and_each_file():
    kept = ReportFile("a.txt", b"a", "x" * 78 + " y z\x1b")
    code = CodeBlob(Origin(), "x86", (Instruction(16, b"", "nop"),))
    whole = result(report_files=(kept,), code=(code,))
    files = report.files(whole)
    assert list(files) == ["README.txt", "a.txt", "listing.txt"]
    assert files["listing.txt"] == b"  0x00000010:   nop\n"
    head, *middle, contents, runs = files["README.txt"].decode().split("\n\n")
    assert head == f"{whole.jdk}\nCommand: Main"
    assert "\n\n".join(middle) == "\n".join(plain(summary.lines(whole)))
    _, itself, first, wrapped, last = contents.splitlines()
    assert (first, wrapped) == (f"  a.txt: {'x' * 78} y", "    z\\x1b")
    assert (itself.split()[0], last.split()[0]) == ("README.txt:", "listing.txt:")
    assert runs.startswith("Runs\n   1  fails")


def test_the_pointer_names_all_that_the_report_leaves_out():
    *_, (note,) = report.pointer(result(report=Path("report"), withheld=("a", "b")))
    assert note.startswith("It leaves out a, b, which")
