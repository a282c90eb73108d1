"""Words for a call's fate, a rejected command and a trap, and the lookup of a name."""

import pytest

from hsdisctl.analysis import traps
from hsdisctl.analysis.decisions.call_sites import PlacedCall
from hsdisctl.analysis.decisions.escapes import Allocation
from hsdisctl.analysis.slowdowns.model import Slowdown
from hsdisctl.explain import calls, escapes, lookup
from hsdisctl.explain.annotate import annotate, entry_for
from hsdisctl.explain.slowdowns import words_for
from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.model.task import CallSite, Receiver
from tests.support.made_up import method

BIG = "already compiled into a big method"


def call(reason="", outcome="direct", shares=(), **facts):
    receivers = tuple(map(Receiver, ("a.A", "a.B"), shares))
    return CallSite(
        0, method("a.Foo::f"), outcome, reason, receivers=receivers, bytecodes=400, **facts
    )


@pytest.mark.parametrize(
    ("site", "flags", "ending"),
    [
        (call("hot method too big"), {}, "(400 bytes, and FreqInlineSize is 325)."),
        (call("too big"), {"MaxInlineSize": "9"}, "(400 bytes, and MaxInlineSize is 9)."),
        (call(BIG, code_bytes=3000), {}, "(3000 bytes, and the limit is InlineSmallCode)."),
        (call(BIG), {}, "(the limit is InlineSmallCode)."),
        (
            call("inlining too deep", code_bytes=3000),
            {"MaxInlineLevel": "15"},
            "(MaxInlineLevel is 15).",
        ),
        (call("odd", shares=[1]), {}, "HotSpot says: odd."),
        (call(outcome="virtual", shares=[0.996, 0.004]), {}, "saw only A 100%, B under 1%."),
        (call(outcome="virtual", shares=[0.99, 0.006]), {}, "classes: A 99%, B 1%."),
        (call(outcome="virtual", shares=[0.9, 0.094]), {}, "classes: A 90%, B 9%, others 1%."),
    ],
    ids=range(9),
)
def test_why_a_call_was_not_inlined(site, flags, ending):
    assert calls.why(site, flags).endswith(ending)


def test_only_a_call_that_can_be_helped_gets_advice():
    sites = (
        call("too big"),
        call("virtual call", "virtual", [0.5]),
        call("virtual call", "virtual", [1]),
    )
    assert [bool(calls.fix_for(each)) for each in sites] == [True, True, False]
    assert calls.about(PlacedCall((), call(), True, "removed"), {}).startswith(
        "The log has this call"
    )


@pytest.mark.parametrize(
    ("kept_by", "is_guess", "words"),
    [
        ("returned", True, "The method returns this type"),
        ("returned", False, "The method returns it"),
        ("flag", False, "-XX:-Some keeps"),
        ("call", True, "It may escape into Foo::f"),
        ("call", False, "It probably escapes into Foo::f, which is not inlined. HotSpot"),
    ],
)
def test_what_keeps_an_object(kept_by, is_guess, words):
    kept = Allocation("allocation", None, (), False, kept_by, call(), "Some", is_guess)
    assert (escapes.what(kept), escapes.why_kept(kept, {})[: len(words)]) == ("an object", words)


def test_a_trap_has_its_reason_or_all_that_it_may_be():
    known, unsure = (entry_for(traps.decode(8, 2, jdk)) for jdk in (8, None))
    assert (known.title, known.see) == (
        "Uncommon trap (unloaded, reinterpret)",
        ("reason-unloaded", "action-reinterpret"),
    )
    assert (unsure.title, unsure.see) == (
        "Uncommon trap (reason 8, reinterpret)",
        ("action-reinterpret",),
    )
    assert unsure.summary.startswith(
        "Its meaning depends on the JDK: unloaded on 8; profile_predicate on 11, 17"
    )


@pytest.mark.parametrize(("compiler", "topics"), [("c2", ["idioms", "comments"]), ("openj9", [])])
def test_idioms_come_before_comments_and_both_are_hotspots(compiler, topics):
    code = (Instruction(0, b"", "lock addl $0, -0x40(%rsp)", comments=("ImmutableOopMap {}",)),)
    assert [
        x.topic for x in annotate(CodeBlob(Origin(compiler=compiler), "x86_64", code)).get(0, ())
    ] == topics


def test_a_page_has_its_summary_and_its_link(monkeypatch):
    monkeypatch.delenv("HSDISCTL_DOCS_URL", raising=False)
    page = lookup.page(" `Wrong_Name` ")
    assert page.markdown.splitlines()[0].endswith(f"wrong-name: {page.summary}")
    assert (bool(page.summary), page.link[:5], lookup.page("README")) == (True, "file:", None)
    monkeypatch.setenv("HSDISCTL_DOCS_URL", "https://docs.example/")
    assert lookup.page_link("a") == "https://docs.example/troubleshooting/a.md"


def test_near_names_are_five_at_most_and_need_three_letters_to_be_sought_within():
    assert lookup.near_names("wrong-nam")[0] == "wrong-name"
    assert (len(lookup.near_names("the")), lookup.near_names("th")) == (5, [])
    assert "wrong-libc" in lookup.near_names("g-l")


def test_a_slowdowns_form_takes_what_it_lacks_from_the_general_one():
    details = {"barred": "C2 OSR"}
    general, loop = (
        words_for(Slowdown("not-compilable", 1, None, form, details))
        for form in ("general", "loop")
    )
    assert (
        general.evidence == loop.evidence == ("The JVM has marked it as not compilable by C2 OSR.",)
    )
    assert loop.title == "A loop that the JIT cannot enter"
    assert loop.message.startswith("The JIT gave up on compiling this loop")
    assert loop.next_step.startswith("Move the loop")
