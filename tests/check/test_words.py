"""What `check` prints for each kind of observation, and how much of it."""

import pytest
from msgspec.structs import replace

from hsdisctl.check.judge import check
from hsdisctl.check.model import Judgement, Observation
from hsdisctl.model.java.names import parse
from hsdisctl.render import check as view
from tests.asm.made_up import run_of
from tests.check.test_properties import (
    ALLOCATION,
    INLINED,
    RANGE_CHECKS,
    UNSEEN,
    VECTORISED,
    calling,
    jvm,
    report_on,
    with_copy,
)
from tests.render.lines import plain
from tests.support.listed import new

LOST = "The JVM discarded its code, because it hit a trap, and has not compiled it again."


@pytest.mark.parametrize(
    ("wanted", "case", "words"),
    [
        ("vectorised", VECTORISED["a vector loop"], "Foo:9: The loop is "),
        ("vectorised", VECTORISED["no loop"], "Its code has no loop."),
        ("vectorised", VECTORISED["a stub does the work"], "Foo::add: It has no Java loop."),
        ("no-range-checks", RANGE_CHECKS["in a loop"], "Foo:9: The loop keeps 1 range check."),
        (
            "no-range-checks",
            RANGE_CHECKS["without a loop"],
            "Foo::add: A range check is left here.",
        ),
        ("no-allocation", ALLOCATION["a rare call"], "Foo:5: It calls Lib::kernel. "),
        ("no-allocation", ALLOCATION["a throw that has run"], "Foo:7: It allocates Oops on a path"),
        ("inlined", INLINED["into its one caller"], "It is inlined into Main::main."),
        ("inlined", INLINED["a hot call"], "A call of it is left. "),
        ("inlined", INLINED["a virtual call"], "A virtual call may reach it. "),
        ("compiled", UNSEEN["discarded"], f"Foo::add: {LOST}"),
        ("compiled", UNSEEN["a discarded callee"], f"Lib::kernel: {LOST}"),
        ("compiled", UNSEEN["all is seen"], "has top-tier code, in 2 compilations."),
        ("compiled", UNSEEN["a copy not printed"], "The code of Main::main was not recorded."),
    ],
)
def test_the_words_of_a_fact(wanted, case, words):
    assert words in plain(view.lines(report_on(wanted, case[0])))[1]


POINT = new("Point", "Foo::add@2")


@pytest.mark.parametrize(
    ("recording", "way"),
    [
        (jvm(POINT), []),
        (with_copy(jvm(), new("Point", "Foo::add@2", "Main::main@1")), ["its copy in Main::main"]),
        (with_copy(jvm(POINT), new("Point", "Foo::add@2", "Main::main@1")), []),
        (calling(new("Point", "Lib::kernel@2")), ["Lib::kernel, called from Foo::add"]),
    ],
)
def test_the_way_is_shown_unless_it_is_plain(recording, way):
    lines = plain(view.lines(report_on("no-allocation", recording)))
    assert [each.removeprefix("    in ") for each in lines[2:] if "note:" not in each] == way


@pytest.mark.parametrize(("count", "rest"), [(5, []), (7, ["  and 2 more, which --json gives"])])
def test_five_deciding_facts_are_shown(count, rest):
    found = [Observation("unknown", "intrinsic", name=f"m{each}") for each in range(count)]
    holding = Observation("holds", "inlined", name="other")
    judgement = Judgement("Foo::add", None, "fork", "compiled", (holding, *found, *found))
    report = replace(report_on("compiled", jvm()), judgements=(judgement,), unlisted=())
    head, *lines = plain(view.lines(report))
    assert head == "unknown Foo::add  [fork]  --compiled"
    assert ([each.split()[1] for each in lines[:5]], lines[5:]) == (
        ["m0", "m1", "m2", "m3", "m4"],
        rest,
    )
    (result,) = view.as_json(report)["results"]
    assert (result["method"], result["signature"], result["label"]) == ("Foo::add", None, "fork")
    assert (result["message"][:6], len(result["evidence"])) == ("In m0 ", count + 1)


@pytest.mark.parametrize(
    ("name", "is_noted"), [("Foo::add", True), ("Foo::add()", False), ("Foo::a*()", True)]
)
def test_an_overload_may_be_missed_only_if_the_name_leaves_it_open(name, is_noted):
    report = check([parse(name)], ["compiled"], run_of(jvm(), status=3, stopped_by="interrupt"))
    found = view.as_json(report)
    assert [each[:37] for each in found["notes"]] == [
        "The class file of Foo is not at hand,"
    ] * is_noted
    assert plain(view.lines(report))[2:] == [f"note: {each}" for each in found["notes"]]
    assert (found["exit_status"], found["stopped_by"]) == (3, "interrupt")
