"""The compiler's decisions in words and in JSON."""

from msgspec.structs import replace

from hsdisctl.analysis.decisions.call_sites import PlacedCall
from hsdisctl.analysis.decisions.escapes import Allocation
from hsdisctl.analysis.decisions.places import FrameResolver
from hsdisctl.analysis.decisions.why import Why
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.task import CallSite, Deoptimization, History, Receiver
from hsdisctl.render import why
from tests.render.lines import plain
from tests.support.made_up import frame, method

SOURCES = Sources([], [], None)
NOTHING = Why(FrameResolver(None, None, lambda holder: None), {}, (), (), True, History((), 0))


def at(*bcis):
    return tuple(frame("Foo::add", bci) for bci in bcis)


def call(name, place, outcome="direct", is_hot=True, finding=None, **facts):
    return PlacedCall(
        place, CallSite(place[0].bci, method(name), outcome, **facts), is_hot, finding
    )


def costs(**facts):
    return [" ".join(x.split()) for x in plain(why.costs(replace(NOTHING, **facts), SOURCES))]


def in_full(**facts):
    return plain(why.in_full(replace(NOTHING, **facts), SOURCES))


def test_none_is_said_only_where_it_is_known():
    assert in_full() == ["Calls: none", "Allocations and locks: none", "Deoptimisations: none"]
    no_log = "unknown, since only a whole compile log records them"
    assert in_full(calls=None, history=None) == [
        f"Calls: {no_log}",
        f"Allocations and locks: the eliminated ones are {no_log}",
        f"Deoptimisations: {no_log}",
    ]
    assert in_full(knows_remaining=False, is_log_whole=False) == [
        "Calls: no Java method",
        "Allocations and locks: those that remain are unknown without all the code",
        "Deoptimisations: none before the log ends, but it is cut short",
    ]
    assert in_full(routines=("jint_fill",))[0] == "Calls: no Java method, but the JVM's jint_fill"


def test_json_is_null_where_it_is_not_known():
    keys = ("call_sites", "allocations", "locks", "deoptimizations")

    def values(**facts):
        return [why.as_json(replace(NOTHING, **facts))[key] for key in keys]

    assert values() == [[], [], [], []]
    assert values(calls=None, history=None) == [None] * 4
    assert values(knows_remaining=False) == [[], None, None, []]


def test_every_call_stands_under_the_one_that_inlined_it():
    calls = (
        call("a.B::f", at(1), "inlined", bytecodes=9, receivers=(Receiver("a.B", 1),)),
        call("a.B::g", at(2, 1), "intrinsic"),
        call("a.B::h", at(3), reason="odd"),
    )
    assert in_full(calls=calls)[:4] == [
        "Calls",
        "  Foo::add@1  inlined  B::f (9 bytes); the profile saw B 100%",
        "    Foo::add@2  intrinsic  B::g",
        "  Foo::add@3  not inlined  B::h. HotSpot says: odd.",
    ]


def test_the_costs_are_hot_calls_by_their_count_and_then_what_is_allocated():
    calls = (
        call("B::cold", at(1), is_hot=False),
        call("B::gone", at(2), finding="removed"),
        call("B::inlined", at(3), "inlined"),
        call("B::warm", at(4, 8), count=5),
        call("B::warm", at(4, 9), count=5),
        call("B::hot", at(5), "virtual", count=9, receivers=(Receiver("a.C", 0.5),)),
    )
    allocations = (
        Allocation("allocation", "a.Point", at(6), False, "c1"),
        Allocation("box", "java.lang.Long", at(7), True),
        Allocation("lock", None, (), False),
    )
    assert costs(calls=calls, allocations=allocations) == [
        "Foo::add@5 megamorphic B::hot. It reaches too many classes: C 50%, others 50%.",
        "Foo::add@4 from Foo::add@8 not inlined (2 places) B::warm. HotSpot gives no reason.",
        "Foo::add@6 allocates new Point. C1 has no escape analysis.",
        "? takes a lock",
    ]
    assert "  Foo::add@7  eliminated  a boxed Long" in in_full(allocations=allocations)


def test_six_costs_at_most():
    calls = tuple(call("B::f", at(bci)) for bci in range(8))
    assert len(costs(calls=calls[:6])) == 6
    assert costs(calls=calls)[6:] == ["and 2 more, which --why shows"]


def test_what_lies_within_a_missing_intrinsic_is_beside_the_point():
    fma = call("java.lang.Math::fma", at(1), "inlined", finding="missing-intrinsic")
    (line,) = costs(calls=(fma, call("B::f", at(2, 1))))
    assert line.startswith("Foo::add@1 no intrinsic Math::fma. It runs as Java code, since UseFMA")


def test_only_a_storm_of_traps_is_a_cost_and_an_overflow_is_named():
    exact = call("java.lang.Math::addExact", at(1), "intrinsic", reason="_addExactI")

    def history(count, bci=1):
        return History((Deoptimization(1, "intrinsic", "none", at(bci), count),), 0)

    assert costs(calls=(exact,), history=history(3)) == []
    (line,) = costs(calls=(exact,), history=history(500))
    assert line.startswith("Foo::add@1 deoptimised This method")
    assert line.endswith("Math::addExact overflows there.")
    assert "overflows" not in costs(calls=(exact,), history=history(500, bci=2))[0]
    assert in_full(history=history(3))[-1].startswith("  Foo::add@1  deoptimised  3 times: ")


def test_calls_and_allocations_as_json():
    site = call("B::f", at(1), is_hot=False, count=4, receivers=(Receiver("B", 1 / 3),))
    kept = Allocation("allocation", "Point", at(2), False, "call", site.call, is_guess=True)
    lock = Allocation("lock", None, (), True)
    found = why.as_json(replace(NOTHING, calls=(site,), allocations=(kept, lock)))
    assert found["call_sites"] == [
        {
            "callee": "B::f",
            "signature": "()V",
            "inlined": False,
            "finding": None,
            "kind": "direct",
            "reason": "",
            "message": "HotSpot gives no reason.",
            "next_step": None,
            "hot": False,
            "count": 4,
            "bytecode_size": None,
            "receivers": [{"type": "B", "share": 0.3333}],
            "source": [{"method": "Foo::add", "line": None, "bci": 1}],
        }
    ]
    (cause,) = (each["kept_by"] for each in found["allocations"])
    assert (cause["id"], cause["callee"], cause["guessed"]) == ("call", "B::f", True)
    assert found["locks"] == [
        {"type": None, "kind": "lock", "eliminated": True, "kept_by": None, "source": []}
    ]


def notes(**facts):
    return [(x.label, x.text.split(".")[0], x.costs) for x in why.notes(replace(NOTHING, **facts))]


def test_a_task_that_is_cut_short_claims_nothing():
    cut = "the log ends before the compilation does, so some may be missing"
    assert in_full(is_task_whole=False, knows_remaining=False)[:2] == [
        f"Calls: {cut}",
        f"Allocations and locks: those that remain are unknown without all the code; {cut}",
    ]
    found = why.as_json(replace(NOTHING, is_task_whole=False))
    assert [found[key] for key in ("call_sites", "allocations", "locks")] == [None] * 3


def test_what_a_cut_task_does_show_is_in_the_json():
    known = {"calls": (call("B::f", at(1)),), "allocations": (Allocation("lock", None, (), True),)}
    found = why.as_json(replace(NOTHING, is_task_whole=False, **known))
    assert (len(found["call_sites"]), found["allocations"], len(found["locks"])) == (1, None, 1)


def test_the_jvms_routines_come_besides_java_calls():
    assert in_full(calls=(call("B::f", at(1)),), routines=("a", "b"))[0] == (
        "Calls: besides those below, it calls the JVM's a, b"
    )


def test_the_outermost_calls_of_a_copy_are_indented_once():
    lines = in_full(calls=(call("B::f", at(1, 9)), call("B::g", at(2, 1, 9))))
    assert [line.index("Foo") for line in lines[1:3]] == [2, 4]


def test_all_notes_begin_with_the_costly_calls_and_end_with_the_traps():
    cold = call("B::cold", at(1), is_hot=False, count=99)
    calls = (cold, cold, call("B::inlined", at(2), "inlined", bytecodes=3), call("B::hot", at(3)))
    history = History((Deoptimization(1, "intrinsic", "none", at(1), 1),), 0)
    gone = Allocation("lock", None, (), True)
    *found, (label, said, is_cost) = notes(calls=calls, allocations=(gone,), history=history)
    assert found == [
        ("not inlined", "B::hot", True),
        ("not inlined", "B::cold", False),
        ("inlined", "B::inlined (3 bytes)", False),
        ("eliminated", "a lock", False),
    ]
    assert (label, said[:8], is_cost) == ("deoptimised", "1 time: ", False)


def test_a_call_is_megamorphic_only_if_its_receivers_were_seen():
    calls = (call("B::f", at(1), "virtual"), call("B::g", at(2), finding="removed"))
    assert [label for label, _, _ in notes(calls=calls)] == ["not inlined", "removed"]


def test_costs_are_merged_only_if_both_place_and_words_agree():
    calls = (call("B::f", at(1, 7)), call("B::g", at(1, 8)), call("B::f", at(2, 5, 9)))
    assert [line.split(".")[0] for line in costs(calls=calls)] == [
        "Foo::add@1 from Foo::add@7 not inlined B::f",
        "Foo::add@1 from Foo::add@8 not inlined B::g",
        "Foo::add@2 from Foo::add@9 not inlined B::f",
    ]


def test_a_missing_intrinsic_hides_all_within_it_and_nothing_beside_it():
    fma = call("java.lang.Math::fma", at(1), "inlined", finding="missing-intrinsic")
    deep = Allocation("allocation", "Point", at(3, 2, 1), False)
    found = costs(calls=(fma, call("B::f", at(1, 2))), allocations=(deep,))
    assert [line.split(".")[0].split()[-1] for line in found] == ["Math::fma", "B::f"]


def test_a_storm_is_placed_at_its_first_trap():
    traps = tuple(Deoptimization(1, "intrinsic", "none", at(bci), 500) for bci in (4, 5))
    assert [line.split()[0] for line in costs(history=History(traps, 0))] == ["Foo::add@4"]


def test_only_an_exact_intrinsic_overflows():
    history = History((Deoptimization(1, "intrinsic", "none", at(1), 1),), 0)
    ways = [("intrinsic", "_addExactL"), ("intrinsic", "_sqrt"), ("inlined", "_addExactL")]
    calls = (call("B::f", at(1), outcome, reason=reason) for outcome, reason in ways)
    said = (in_full(calls=(each,), history=history)[-1] for each in calls)
    assert [line.endswith("B::f overflows there.") for line in said] == [True, False, False]


def test_discarded_code_counts_as_a_deoptimisation_without_a_trap():
    assert in_full(history=History((), 1))[-1].startswith("Deoptimisations: it ")


def test_the_history_as_json():
    history = History((Deoptimization(1, "null_check", "none", at(4), 3),), 1)
    found = why.as_json(replace(NOTHING, history=history))
    source = [{"method": "Foo::add", "line": None, "bci": 4}]
    assert found["deoptimizations"] == [
        {"reason": "null_check", "action": "none", "source": source, "count": 3}
    ]
    assert (found["discarded_compilations"], found["deoptimization_storm"]) == (1, False)
    assert found["method_data"] is None


def test_a_callee_is_blamed_only_if_the_call_keeps_the_object():
    kept = Allocation("allocation", "Point", at(2), False, "c1", call("B::f", at(1)).call)
    (found,) = why.as_json(replace(NOTHING, allocations=(kept,)))["allocations"]
    assert (found["kept_by"]["id"], found["kept_by"]["callee"]) == ("c1", None)
