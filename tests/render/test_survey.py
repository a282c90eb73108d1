"""The sections of an explained log, with made-up entries, regions and hot instructions."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.hot_instructions import Fence, HotInstruction
from hsdisctl.explain import glossary
from hsdisctl.explain.survey import HotRegion, Survey
from hsdisctl.listing.hotspot.perfasm import PerfasmRun, Region
from hsdisctl.model.code import Instruction
from hsdisctl.model.samples import Samples
from hsdisctl.render import glossary as entries
from hsdisctl.render import hot_instructions, survey
from tests.render.test_crash import FAULT, FRAME, crash
from tests.support.screen import plain

FENCE = glossary.entry("fence")
STORE, LOCK = Instruction(8, b"", "mov   %eax,(%rsi)"), Instruction(12, b"", "lock  addl")
SOURCE = ("a.b.Foo::add@3", "a.Foo_jmhTest::add_jmhStub@9", "a.Foo::main@1")
HOT = HotInstruction(
    Instruction(16, b"", "inc    %eax"), 12.5, SOURCE, True, None, False, None, None
)


def entry(name, **facts):
    return replace(
        FENCE,
        **{"id": name, "title": name.title(), "summary": "Short.", "text": "Long.", "see": ()}
        | facts,
    )


def below(**facts):
    first, *rest = plain(hot_instructions.lines(replace(HOT, **facts), "5%")).splitlines()
    assert first == "       5%  0x10  inc %eax"
    return [line.removeprefix(" " * 11) for line in rest]


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({}, ["at Foo::add@3", "in Foo::main@1"]),
        ({"source": SOURCE[1:2], "source_is_own": False}, ["near Foo_jmhTest::add_jmhStub@9"]),
        ({"source": (), "before": STORE}, ["after mov %eax,(%rsi)"]),
        (
            {"source": (), "before": STORE, "is_jump_target": True},
            ["after mov %eax,(%rsi), or a jump"],
        ),
    ],
)
def test_where_a_hot_instruction_is_and_what_leads_to_it(facts, expected):
    assert below(**facts) == expected


FOLLOWS = ["The store that it follows:", "  mov %eax,(%rsi)"]


@pytest.mark.parametrize(
    ("fence", "expected"),
    [
        (Fence(STORE, "putfield n", ("Foo::set@1",)), [*FOLLOWS, "putfield n at Foo::set@1"]),
        (Fence(STORE, None, ("Foo::set@1",)), ["at Foo::set@1"]),
        (Fence(STORE, None, ()), [*FOLLOWS, "dropped"]),
        (Fence(None, None, ()), ["dropped"]),
    ],
)
def test_a_fence_takes_the_time_of_the_instruction_after_it(fence, expected, monkeypatch):
    monkeypatch.setattr(
        hot_instructions,
        "paragraph",
        lambda text, indent: [["dropped" if "dropped" in text else text]],
    )
    skid, before, cause, *rest = below(before=LOCK, cause="fence", fence=fence)
    assert (skid[:13], before, cause, rest) == (
        "This is skid.",
        "  lock addl",
        f"{FENCE.title}: {FENCE.summary}",
        expected,
    )
    described = hot_instructions.as_json(replace(HOT, before=LOCK, fence=fence))
    assert (described["before"]["address"], described["fence"]["field"]) == ("0xc", fence.field)
    assert (described["fence"]["store"] or {}).get("address") == (fence.store and "0x8")


def test_an_entry_in_full():
    full = entry("one", text="\nFirst\npart.\n\n  code\n  more\n", see=("a", "b"))
    assert plain(entries.entry_lines(full, "the line", "The detail.")).split("\n\n") == [
        "One  [one]\n  > the line\n  The detail.\n  Short.",
        "  First part.",
        "  code\n  more",
        "  See also: a, b\n",
    ]
    assert plain(entries.entry_lines(entry("two"))) == "Two  [two]\n  Short.\n\n  Long.\n"


def test_words_wrap_in_their_own_column(monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    rows = [("id", "x" * 19 + " y z")]
    assert plain(entries.table("Title", rows)).splitlines() == [
        "Title",
        f"{'  id':29}{'x' * 19} y",
        f"{'':29}z",
    ]


def sections(crashes=(), regions=(), terms=(), problems=None, leading=(), **facts):
    return list(
        map(plain, survey.sections(Survey(crashes, regions, leading, terms, **facts), problems))
    )


def region(run=PerfasmRun(), number=1, weight=12.345, unit="%", code=(), hottest=()):  # noqa: B008
    return HotRegion(Region(run, number, "c2, Foo::add", weight, unit, Samples((), code)), hottest)


def test_regions_stand_under_their_run():
    run = PerfasmRun("a.Bench.add", "cycles", 900)
    regions = (
        region(run, code=("code",), hottest=(replace(HOT, source=()),)),
        region(run, None, 1234567.0, ""),
    )
    none = "  The report has no assembly for it.\n"
    assert sections(
        regions=(*regions, region(weight=None), region(PerfasmRun(event="cycles", samples=1)))
    ) == [
        "a.Bench.add  900 samples of cycles\n",
        "Region 1, 12.35%  c2, Foo::add\n   12.50%  0x10  inc %eax\n",
        f"Region, 1234567  c2, Foo::add\n{none}",
        f"Region 1  c2, Foo::add\n{none}",
        "perfasm  1 samples of cycles\n",
        f"Region 1, 12.35%  c2, Foo::add\n{none}",
    ]
    assert sections(regions=(region(PerfasmRun("a.Bench.add")),))[0] == "a.Bench.add\n"
    described = survey.as_json(Survey((), regions, (), ()))["regions"]
    assert [(x["event"], x["has_assembly"], len(x["hottest"])) for x in described] == [
        ("cycles", True, 1),
        ("cycles", False, 0),
    ]


TERMS = tuple(map(entry, "abcde"))
COMPILED = replace(FRAME, entry=1)
LOG = (entry("compilation-log"),)


@pytest.mark.parametrize(
    ("facts", "beginnings"),
    [
        ({"terms": TERMS[:4]}, ["A  [a]", "B  [b]", "C  [c]", "D  [d]"]),
        ({"terms": TERMS}, [glossary.TOPICS[FENCE.topic], "`hsdisctl explain ID` says"]),
        (
            {"terms": LOG, "regions": (region(),)},
            ["Region", glossary.TOPICS[FENCE.topic], "`hsdisctl explain ID` says"],
        ),
        (
            {"terms": TERMS[:1], "problems": [["bad"]]},
            ["bad", glossary.TOPICS[FENCE.topic], "`hsdisctl explain ID` says"],
        ),
        (
            {"terms": (*LOG, TERMS[0]), "problems": [["bad"]]},
            ["bad", "`hsdisctl explain ID` describes"],
        ),
        (
            {"terms": TERMS[:1], "crashes": (crash(frame=COMPILED),)},
            ["`hsdisctl explain ID` describes"],
        ),
        (
            {"crashes": (crash(), crash({"code": (FAULT,)}, frame=COMPILED))},
            ["2 crash reports", "`hsdisctl decode"],
        ),
        ({"crashes": (crash({"code": (FAULT,)}),)}, []),
        (
            {"leading": (SimpleNamespace(entry=TERMS[0], line="quoted", detail=None),)},
            ["A  [a]\n  > quoted"],
        ),
        (
            {"why_no_assembly": entry("off", next_step="Turn it on.")},
            ["The log has no assembly. Off. Turn it on."],
        ),
    ],
)
def test_terms_are_in_full_only_where_they_are_few_and_all_there_is(facts, beginnings):
    found = sections(**facts)
    assert [text[: len(start)] for text, start in zip(found, beginnings, strict=True)] == beginnings


def test_a_hot_instruction_as_json():
    hot = replace(HOT, is_jump_target=True, cause="fence", fence=Fence(None, "n", ("A::f@1",)))
    found = hot_instructions.as_json(hot)
    assert found.pop("instruction")["address"] == "0x10"
    assert found == {
        "weight": 12.5,
        "source": SOURCE,
        "source_is_own": True,
        "before": None,
        "is_jump_target": True,
        "cause": "fence",
        "fence": {"store": None, "field": "n", "source": ("A::f@1",)},
    }


def test_skid_needs_an_instruction_to_blame():
    assert below(source=(), cause="fence", is_jump_target=True) == ["after a jump"]


def test_a_frame_loses_only_the_package_of_its_class():
    assert below(source=("a.B::f@1 (B.java)",)) == ["at B::f@1 (B.java)"]


def test_a_region_of_no_weight_still_says_so():
    assert sections(regions=(region(weight=0),))[0].startswith("Region 1, 0.00%  c2")


def test_terms_that_share_an_id_are_named_once_after_a_crash():
    (names,) = sections((crash(),), terms=(*TERMS[:2], TERMS[0]))
    assert names.splitlines()[1:] == ["  a, b"]


def test_the_json_has_the_leading_terms_first_and_each_title_once():
    leading = (SimpleNamespace(entry=TERMS[2], line="quoted", detail="Here."),)
    terms = (*TERMS[:2], TERMS[0])
    found = survey.as_json(Survey((), (), leading, terms, why_no_assembly=entry("off")))["entries"]
    assert [each["id"] for each in found] == ["c", "off", "a", "b"]
    assert (found[0]["line"], found[0]["detail"]) == ("quoted", "Here.")


def test_a_region_without_a_title_ends_with_its_weight():
    untitled = replace(region(), region=replace(region().region, title=""))
    ((heading, _),) = map(list, survey.sections(Survey((), (untitled,), (), ()), None))
    assert heading == [("Region 1, 12.35%", "bold"), ""]
