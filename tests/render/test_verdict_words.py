"""A verdict in words and in JSON. What the code does not tell is never called none."""

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.calls import Call
from hsdisctl.analysis.loops.blockers import Blocker
from hsdisctl.analysis.loops.vectors import BOXED, SCALAR, Vectors
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.analysis.verdict import SlowPathSite, Verdict
from hsdisctl.model.code import CodeBlob, Origin
from hsdisctl.model.java.sources import Sources
from hsdisctl.render import text, verdicts
from tests.render.lines import plain
from tests.support.made_up import frame, method

SOURCES = Sources([], [], None)
PLACE = (frame("java.util.List::add", 3, 7),)
UNKNOWN = Loop(16, PLACE, "main", 0, frozenset([16, 20]), frozenset())
CLEAN = replace(UNKNOWN, step=1, vectors=SCALAR, range_checks=0, calls=(), barriers=())
BUSY = replace(
    CLEAN,
    step=16,
    vectors=Vectors("packed", 256, ("vpaddd",)),
    range_checks=2,
    calls=("f", "f"),
    callees=("a.B::f", "a.B::f"),
    may_skip_calls=True,
    barriers=("fence", "atomic"),
    allocations=3,
)


def remarks(*loops, is_followed=True, **facts):
    verdict = Verdict(CodeBlob(Origin(), None, ()), 21, is_followed, loops=loops, **facts)
    return plain(verdicts.remarks(verdict, {16: "L1"}))


def test_the_facts_of_a_loop():
    assert list(verdicts.facts(UNKNOWN).values()) == ["-", *[("unknown", "warning")] * 5, "2"]
    assert list(verdicts.facts(CLEAN).values()) == ["1", "scalar", *["none"] * 4, "2"]
    assert verdicts.facts(BUSY) == {
        "Step": "16",
        "Vectors": ("256-bit (vpaddd)", "good"),
        "Range checks": ("2 left", "warning"),
        "Calls": ("2 on a branch: B::f", "warning"),
        "Barriers": ("fence, atomic", "warning"),
        "Allocations": ("3", "warning"),
        "Instructions": "2",
    }


@pytest.mark.parametrize(
    ("vectors", "cell", "traits"),
    [
        (BOXED, "boxed: the Vector API fell back to objects", "boxed vectors"),
        (Vectors("packed", None, tuple("abc")), "SVE, width unknown (a, b, c)", None),
        (Vectors("packed", 64, tuple("abcd")), "64-bit (a, b, c, ...)", "64-bit vectors"),
        (
            Vectors("serial-reduction", 128, tuple("ab")),
            "128-bit (a), summed lane by lane",
            "128-bit vectors, summed lane by lane",
        ),
    ],
)
def test_each_use_of_vectors(vectors, cell, traits):
    loop = replace(UNKNOWN, vectors=vectors)
    assert verdicts.facts(loop)["Vectors"][0] == cell
    assert verdicts.caption(loop) == (f"main loop, {traits}" if traits else "main loop")


def test_captions():
    assert verdicts.caption(BUSY) == "main loop, step 16, 256-bit vectors, 2 range checks"
    assert verdicts.caption(replace(CLEAN, range_checks=1)) == "main loop, step 1, 1 range check"
    assert verdicts.caption(replace(BUSY, role="strip")).startswith("strip loop: polls")
    assert verdicts.caption(replace(BUSY, role="harness")).startswith("harness loop: JMH")
    assert verdicts.traits(replace(BUSY, role="strip")) == []


def test_a_loop_as_json():
    assert verdicts.loop_json(replace(BUSY, why_scalar=(Blocker("flag", subject="-XX:-A"),))) == {
        "address": "0x10",
        "role": "main",
        "depth": 0,
        "source": [{"method": "java.util.List::add", "line": 7}],
        "step": 16,
        "vector_use": "packed",
        "vector_bits": 256,
        "vector_operations": ("vpaddd",),
        "range_checks": 2,
        "calls": ("f", "f"),
        "callees": ("a.B::f", "a.B::f"),
        "may_skip_calls": True,
        "no_exit": None,
        "barriers": ("fence", "atomic"),
        "allocations": 3,
        "why_scalar": [{"id": "flag", "message": "-XX:-A rules vectors out.", "inferred": False}],
        "size": 2,
    }
    keys = ("callees", "may_skip_calls", "allocations")
    assert [verdicts.loop_json(UNKNOWN)[key] for key in keys] == [None] * 3
    assert [verdicts.loop_json(CLEAN)[key] for key in keys] == [(), False, 0]


def test_the_table_nests_the_programs_loops_and_leaves_out_the_jits():
    nest = [("harness", 0), ("outer", 1), ("strip", 2), ("main", 3), ("post", 2)]
    loops = [replace(CLEAN, role=role, depth=depth) for role, depth in nest]

    def names(loops, **options):
        return [cells[0] for _, cells in verdicts.table(loops, {16: "L"}, SOURCES, **options)[1]]

    assert names(loops) == [("L outer", "bold"), ("  L main", "bold"), ("  L post", "dim")]
    assert [x.index("L") for x, _ in names(loops, every=True)] == [0, 2, 4, 6, 4]
    assert names(loops[:3:2]) == [("L strip", "bold")]
    assert "Allocations" not in verdicts.table(loops, {}, SOURCES)[0]
    assert "Allocations" in verdicts.table([CLEAN, BUSY], {}, SOURCES)[0]


def test_remarks_on_code_without_loops():
    assert remarks(is_followed=False) == []
    assert remarks() == ["No loops."]
    assert remarks(is_decoded=False) == ["No loops in what was decoded."]
    assert remarks(replace(CLEAN, role="harness")) == [
        "No loops but the one in which JMH measures."
    ]
    callees = {1: Call("java", "f", method=method("a.B::f")), 2: Call("java", "f")}
    made = (SlowPathSite(3, "Point", ()), SlowPathSite(4, None, ()))
    assert remarks(
        calls=("f",), callees=callees, cold={2: "rare path"}, allocations=made, barriers=("fence",)
    ) == ["No loops. Allocates: Point, an object. Calls: B::f. Barriers: fence"]


def test_remarks_on_loops():
    assert remarks(CLEAN) == []
    assert remarks(replace(CLEAN, is_endless=True, awaited="done")) == [
        "L1: The loop has no exit. `done` is read once, before it. If it waits for that field, "
        "make that volatile."
    ]
    reasons = tuple(Blocker("flag", subject=each) for each in "ABCDEF")
    other = replace(CLEAN, address=99, why_scalar=reasons[:1])
    assert remarks(replace(CLEAN, why_scalar=reasons), other)[1:] == [
        "Why scalar (inferred from the code)",
        "  L1, main: A rules vectors out.",
        *(f"  L1: {each} rules vectors out." for each in "BCDE"),
        "  and 1 more, which --json gives",
    ]
    assert len(remarks(replace(CLEAN, why_scalar=reasons[:5]))) == 2 + 5


def test_places_and_the_inlining_that_led_there():
    inner = frame("a.B::f")
    assert [verdicts.place(x, SOURCES) for x in ((), (inner,), PLACE)] == [
        "?",
        "B::f",
        "List.java:7",
    ]
    assert [verdicts.inlining((inner,) * depth + PLACE, SOURCES) for depth in range(4)] == [
        "",
        "B::f, inlined at List.java:7",
        "B::f, inlined at List.java:7 through B::f",
        "B::f, inlined at List.java:7 through 2 methods",
    ]


def test_columns_line_up_on_a_terminal():
    rows = [["漢字", "a"], ["e\u0301", "b"], [("\x1b", "bad"), "c"]]
    assert plain(text.table(["N", "V"], rows)) == ["N     V", "漢字  a", "e\u0301     b", "\x1b  c"]


@pytest.mark.parametrize(("columns", "room"), [("300", 96), ("40", 36), ("10", 20)])
def test_prose_is_wrapped_but_no_flag_is(monkeypatch, columns, room):
    monkeypatch.setenv("COLUMNS", columns)
    assert [len(text.wrapped("x" * (room - n) + " y", 4)) for n in (2, 1)] == [1, 2]
    assert text.wrapped("-XX:a-b" * 30, 4) == ["-XX:a-b" * 30]
    assert text.wrapped("", 4) == [""]


def test_a_verdict_that_was_not_followed_has_null_for_its_loops():
    verdict = Verdict(CodeBlob(Origin(), None, ()), 21)
    assert verdicts.as_json(verdict) == dict.fromkeys(("loops", "calls", "callees", "barriers"))
    followed = replace(verdict, is_followed=True, calls=("f",), barriers=("fence",))
    assert verdicts.as_json(followed) == {
        "loops": [],
        "calls": ("f",),
        "callees": (),
        "barriers": ("fence",),
    }


def test_an_endless_loop_is_named_before_why_it_is_scalar():
    endless = replace(CLEAN, address=99, is_endless=True, why_scalar=(Blocker("allocation"),))
    said = "The loop has no exit. If it waits for a field, make that volatile."
    assert remarks(replace(CLEAN, role="harness"), endless)[:2] == [f"main: {said}", ""]
    assert verdicts.loop_json(endless)["no_exit"] == said


def test_what_code_without_loops_does_twice_is_named_once():
    assert remarks(barriers=("fence", "atomic", "fence")) == ["No loops. Barriers: fence, atomic"]


def test_calls_without_a_known_class_are_named_as_they_are():
    assert verdicts.facts(replace(CLEAN, calls=("f", "g")))["Calls"] == ("2: f, g", "warning")


def test_jmhs_loop_has_no_verdict_on_vectors():
    assert verdicts.facts(replace(BUSY, role="harness"))["Vectors"] == "-"


@pytest.mark.parametrize("role", ["pre", "post", "builtin", "harness"])
def test_the_whole_row_of_a_serving_loop_is_dim(role):
    _, ((_, cells),) = verdicts.table([replace(BUSY, role=role)], {}, SOURCES, every=True)
    assert {style for _, style in cells} == {"dim"}


def test_a_place_in_the_jdk_is_followed_by_the_nearest_of_the_programs():
    inner, outer = frame("a.B::f", 1, 2), frame("a.C::g", 3, 4)
    found = [
        verdicts.whereabouts(x, SOURCES) for x in ((*PLACE, inner, outer), (inner, outer), PLACE)
    ]
    assert found == ["List.java:7 from B:2", "B:2", "List.java:7"]


def test_the_one_method_between_is_named():
    stack = (frame("a.B::f"), frame("a.C::g"), *PLACE)
    assert verdicts.inlining(stack, SOURCES) == "B::f, inlined at List.java:7 through C::g"


def test_the_edges_of_what_a_terminal_would_obey():
    obeyed = "\x00\x08\x0b\r\x1f\x7f\x9f\u202a\u202e\u2066\u2069"
    assert text.printable(obeyed) == r"\x00\x08\x0b\r\x1f\x7f\x9f\u202a\u202e\u2066\u2069"
    harmless = "\t\n ~\xa0\u202f\u2065\u206a"
    assert text.printable(harmless) == harmless


def test_a_full_width_letter_takes_two_columns_and_no_gap_ends_a_row():
    assert list(text.table(["N", "V"], [["\uff21", "abc"]])) == [
        [("N", "bold"), "   ", ("V", "bold")],
        ["\uff21", "  ", "abc"],
    ]
