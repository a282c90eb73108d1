"""The text, the JSON and the page of profiles that are small enough to add up by hand."""

from types import SimpleNamespace

import lxml.html
import pytest
from msgspec.structs import replace

from hsdisctl.model.code import Origin
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.jit_state import JitState
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activation, SampledCode, SampledStack, Samples
from hsdisctl.model.stack import Frame
from hsdisctl.profile.model import CpuTime, Profile
from hsdisctl.render.profile import answer, collapsed, content, flame, page, report, run
from hsdisctl.render.profile.destinations import Destinations
from hsdisctl.render.text import text_of
from tests.analysis.loops.support import BASE, verdict_of
from tests.profile import made_up
from tests.render.lines import plain
from tests.support.listed import SCALAR, at, loop

NO_SOURCES = Sources((), (), None)
FILL = "java.lang.Throwable::fillInStackTrace"
ONE_FORK, TWO_FORKS = (SimpleNamespace(score=None, forks=count, dead_work=None) for count in (1, 2))


def method(name):
    return Method(*name.split("::"))


def frame(text):
    name, _, line = text.partition("@")
    return Frame(method(name), int(line or 0), int(line) if line else None)


def java(*frames, id_=9, tier=4, osr=False):
    """Innermost first. The number after an @ is both the bytecode's index and the line."""
    stack = tuple(map(frame, frames))
    if not tier:
        return Activation("interpreter", stack=stack)
    compiler = "c2" if tier == 4 else "c1"
    return Activation("compiled", Compilation(id_, stack[-1].method, compiler, tier, osr), stack)


def native(library, function=None):
    return Activation("native", library=library, function=function)


def stack(weight, *activations, is_whole=True):
    return SampledStack(activations, weight, is_whole)


def profile_of(*stacks, code=(), total=1000, **facts):
    """The collector has the rest of the samples."""
    rest = total - sum(each.weight for each in stacks)
    stacks += (stack(rest, Activation("collector")),) * bool(rest)
    samples = Samples(stacks, code, has_all_positions=True, jit=JitState())
    return replace(Profile(samples, Jvm("21", command="App"), 7, "perf", 2.0, 5), **facts)


def cells(table):
    return [" ".join(" ".join(map(text_of, row)).split()) for row in table[1]]


RUN, MAIN = java("App::run@3", id_=1), java("App::main@8", tier=0)
ADD = java("App::add@5", "App::run@4", id_=1)
LISTING = f"{loop(SCALAR, 'App::run@3')} | imull %eax, %eax{at('App::add@5', 'App::run@4')} | retq"


def code_of(weights, listing=LISTING):
    """`weights` are by row."""
    blob = replace(verdict_of(listing).blob, origin=Origin.of(RUN.compilation))
    return SampledCode(blob, {BASE + 4 * row: weight for row, weight in weights.items()})


def whole():
    return profile_of(
        stack(400, RUN, MAIN),
        stack(200, ADD, MAIN),
        stack(100, java("App::run", id_=2), MAIN),
        stack(150, java(FILL, id_=3), java("App::fail@7", tier=3, id_=4), MAIN),
        stack(50, java("App::fail@7", tier=1, id_=5), MAIN),
        code=(code_of({1: 250, 2: 100, 3: 50, 6: 200}),),
    )


@pytest.fixture
def sources(tmp_path):
    (tmp_path / "App.java").write_text("class App {\n" + "  work();\n" * 8 + "}\n")
    return Sources((tmp_path,), (), None)


@pytest.mark.parametrize(
    ("total", "benchmark", "heading"),
    [
        (1, None, "Process 7, JDK 21: 1 sample of CPU time in 2.0 s."),
        (399, ONE_FORK, "Process 7, JDK 21: 399 samples of CPU time in 2.0 s."),
        (
            400,
            TWO_FORKS,
            "2 forks, JDK 21: 400 samples of CPU time in 2.0 s."
            " Chance moves a share by up to 5.0 points.",
        ),
    ],
)
def test_the_heading(total, benchmark, heading):
    assert content.heading(profile_of(total=total, benchmark=benchmark)) == heading


@pytest.mark.parametrize(
    ("facts", "ending"),
    [
        ({"total": 0}, "so put the JVM to work."),
        ({"total": 0, "ending": "exited"}, "too soon, so give it more work."),
        ({"total": 0, "benchmark": ONE_FORK}, "or had too short iterations."),
        ({"total": 4, "ending": "exited"}, "50 points. Sample for longer, or under more load."),
        ({"total": 4, "benchmark": ONE_FORK}, "50 points. Measure for longer."),
        ({"notes": ("Its own.",)}, "Its own."),
        ({"walked": 800}, None),
        ({"walked": 799}, "799 stacks stand for the 1,000 samples."),
        ({"lost": 50}, None),
        ({"lost": 51}, "which hsdisctl was late for."),
        ({"cpu_time": CpuTime(10, 2, 7)}, None),
        ({"cpu_time": CpuTime(10, 0, 8.9)}, "the most easily missed."),
        ({"cpu_time": CpuTime(0.5, 0.4, 0)}, None),
        ({"cpu_time": CpuTime(1, 0.21, 1)}, "under the library that called it."),
        ({"cpu_time": CpuTime(1, 0.21, 1), "sampler": "ptrace"}, "shares leave that out."),
    ],
)
def test_each_note_at_its_edge(facts, ending):
    notes = content.notes(profile_of(**facts))
    assert [each[-len(ending or "") :] for each in notes] == ([ending] if ending else [])


@pytest.mark.parametrize(("cut", "is_noted"), [(50, False), (51, True), (1000, False)])
def test_cut_stacks_are_noted_if_the_source_has_whole_ones(cut, is_noted):
    notes = content.notes(profile_of(stack(cut, RUN, is_whole=False)))
    assert [each[:24] for each in notes] == ["5% of the stacks are cut"] * is_noted


@pytest.mark.parametrize(
    ("stacks", "facts", "words"),
    [
        ([stack(100, RUN, is_whole=False)], {"cpu_time": CpuTime(10, 0, 9)}, "1% of the time."),
        ([stack(101, RUN, is_whole=False)], {}, "cut or missing"),
        ([], {"cpu_time": CpuTime(10, 0, 8.9)}, "cut or missing"),
        ([stack(100, MAIN)], {}, "1% of the time, apart from 10% for ordinary warm-up."),
        ([stack(10, MAIN)], {}, "1% of the time."),
        ([stack(101, MAIN)], {}, "C1's slow code"),
        ([], {"total": 0}, None),
        ([], {"benchmark": SimpleNamespace(score=None, dead_work=True)}, None),
        ([stack(500, java(FILL))], {}, None),
    ],
)
def test_what_is_said_in_place_of_a_cause(stacks, facts, words):
    said = answer.no_cause(profile_of(*stacks, **facts))
    assert words in said if words else said is None


@pytest.mark.parametrize(
    ("callers", "place"),
    [
        ([java("App::fail@7")], " in App::fail (App:7)"),
        ([java("App::fail")], " in App::fail"),
        ([Activation("interpreter", stack=(Frame(method("App::fail"), -1, 7),))], " in App::fail"),
        (
            [Activation("interpreter", stack=(Frame(method("App::fail"), 0, 7),))],
            " in App::fail (App:7)",
        ),
        ([], ""),
    ],
)
def test_a_causes_heading(callers, place):
    (cause,) = answer.findings(profile_of(stack(500, java(FILL), *callers)))
    assert cause.heading == f"Exceptions{place}"


def test_only_a_benchmark_is_told_to_warm_up_for_longer():
    stacks = stack(400, Activation("compiler")), stack(300, java(FILL))
    for benchmark in (None, ONE_FORK):
        found = answer.findings(profile_of(*stacks, benchmark=benchmark))
        assert ["-wi" in each.next_step for each in found] == [bool(benchmark), False]


def test_the_users_eight_biggest_spenders_are_in_the_order_of_their_totals():
    spenders = [stack(100 - n, java(f"App::m{n}"), MAIN) for n in range(8)]
    table = answer.own_methods(profile_of(*spenders, stack(96, MAIN)))
    assert [each.split()[2][5:] for each in cells(table)] == ["main", *(f"m{n}" for n in range(7))]
    few = profile_of(
        stack(5, RUN, MAIN), stack(4, java("App::b"), MAIN), stack(3, java("App::c"), RUN)
    )
    assert cells(answer.own_methods(few)) == ["0.8% 0.5% App::run"]


def test_tiers_under_half_a_percent_are_left_out():
    stacks = stack(5, MAIN), stack(4, java("App::b", tier=1)), stack(6, java("App::c", tier=3))
    assert cells(answer.tiers(profile_of(*stacks, stack(7, RUN)))) == [
        "97.8% garbage collector",
        "0.7% top tier",
        "0.6% C1, tier 3",
        "0.5% interpreter",
    ]


def test_packages_are_shown_if_there_are_two_with_one_percent():
    def packages(*weights):
        stacks = (stack(x, java(f"p{n}.A::f"), MAIN) for n, x in enumerate(weights))
        return cells(answer.packages(profile_of(*stacks, stack(20, MAIN))))

    assert packages(9) == []
    assert packages(10) == ["3.0% 2.0% no package", "1.0% 1.0% p0"]
    assert len(packages(*[30] * 7)) == 6


@pytest.mark.parametrize(
    ("stacks", "command"),
    [
        ([stack(30, RUN)], "App::run"),
        ([stack(29, RUN)], None),
        ([stack(30, RUN), stack(40, java("App::b", tier=1))], "App::b --tier 1"),
        ([stack(30, ADD)], "App::run"),
        ([stack(30, java("App::add", "java.util.A::each"))], "App::add"),
        ([stack(500, RUN), stack(40, java(FILL), java("App::b"))], "App::b"),
        ([stack(500, RUN), stack(40, java(FILL), MAIN)], None),
        ([stack(25, java(FILL), java("App$$Lambda/0x1::run"))], None),
    ],
)
def test_the_next_command(stacks, command):
    assert answer.next_command(profile_of(*stacks), []) == (command and f"hsdisctl asm {command}")


@pytest.mark.parametrize(
    ("weights", "last"),
    [
        ((500, 5), "0.5% C2 App::m1"),
        ((500, 4), "0.4% 1 more compiled method"),
        ((500, 4, 3), "0.7% 2 more compiled methods"),
        ((40, 4), "0.4% C2 App::m1"),
        ((41, 4), "0.4% 1 more compiled method"),
    ],
)
def test_small_methods_are_summed(weights, last):
    stacks = (stack(weight, java(f"App::m{n}")) for n, weight in enumerate(weights))
    assert cells(content.shares(profile_of(*stacks)))[1:-1] == [last]


def test_a_small_method_with_code_keeps_its_row():
    profile = profile_of(stack(500, java("App::b", osr=True)), stack(1, RUN), code=(code_of({}),))
    assert cells(content.shares(profile))[:2] == ["50.0% C2, OSR App::b", "0.1% C2 App::run"]


def test_other_code_names_two_functions_and_sums_small_libraries():
    long = "x" * 20 + "y" * 20
    profile = profile_of(
        *(
            stack(weight, native("a.so", name))
            for weight, name in [(30, "f"), (20, "g"), (10, "h")]
        ),
        stack(40, java(f"{long}::run", tier=0)),
        stack(5, java(f"{long}::go", tier=0)),
        stack(30, Activation("jvm", function=f"{long}12345")),
        stack(4, Activation("jvm", function="small")),
        stack(5, native("b.so")),
        stack(4, native("c.so")),
        stack(3, native("d.so")),
        stack(2, Activation("stubs")),
    )
    assert cells(content.shares(profile))[1:] == [
        "6.0% native a.so: f 3.0%, g 2.0%",
        f"4.5% interpreter ...{long[4:]}::run 4.0%, {long}::go 0.5%",
        f"3.4% JVM runtime {long}1... 3.0%",
        "0.5% native b.so",
        "0.2% JVM stubs",
        "0.7% native c.so and 1 more",
    ]


def test_inlined_methods_from_one_percent():
    profile = profile_of(
        stack(6, java("App::leaf", "App::add", "App::b")), stack(4, ADD), stack(3, RUN)
    )
    assert cells(content.inlined(profile)) == ["1.0% 0.4% App::add App::b and 1 more"]


def fake_code(*loops, weight=1000):
    """Each loop is a depth, a weight, and whether it is from Java."""
    made = [
        SimpleNamespace(address=n, depth=depth, is_from_java=is_java, role="main")
        for n, (depth, _, is_java) in enumerate(loops)
    ]
    in_loops = {n: each[1] for n, each in enumerate(loops)}
    return SimpleNamespace(verdict=SimpleNamespace(loops=made), in_loops=in_loops, weight=weight)


@pytest.mark.parametrize(
    ("loops", "shown"),
    [
        ([(0, 0.9, True), (0, 1, False)], [1]),
        ([(0, 0, True), (0, 0, True), (1, 0, True), (1, 9, True), (1, 0, True)], [1, 3]),
        ([(0, 0, True), (1, 0, True), (1, 0, False), (2, 9, True)], [0, 3]),
    ],
)
def test_a_hot_loop_comes_with_the_java_loops_around_it(loops, shown, monkeypatch):
    monkeypatch.setattr(content, "labels_of", lambda verdict: {})
    monkeypatch.setattr(
        content.verdicts,
        "table",
        lambda chosen, *_, every: ([], [(x, []) for x in chosen if every]),
    )
    _, rows = content.loops(profile_of(), fake_code(*loops), NO_SOURCES)
    assert [each.address for each, _ in rows] == shown


@pytest.mark.parametrize(
    ("loops", "roles", "expected"),
    [
        ([], [], [[]]),
        ([4], ["main"], []),
        ([3], ["main"], [["Most of its time is outside its loops."]]),
        ([5, 4], ["main", "main"], [[0]]),
        ([5, 4], ["harness", "main"], []),
        ([5, 5], ["harness", "main"], [[0, 1]]),
    ],
)
def test_remarks_are_on_the_loops_that_took_time(loops, roles, expected, monkeypatch):
    code = fake_code(*((0, weight, True) for weight in loops), weight=8)
    for each, role in zip(code.verdict.loops, roles, strict=True):
        each.role = role
    monkeypatch.setattr(content, "labels_of", lambda verdict: {})
    monkeypatch.setattr(content, "replace", lambda verdict, loops: loops)
    monkeypatch.setattr(content.verdicts, "remarks", lambda hot, _: [[x.address for x in hot]])
    assert content.remarks(profile_of(), code) == expected


@pytest.mark.parametrize(
    ("rest", "benchmark", "start"),
    [(4, None, None), (5, None, "It was"), (5, ONE_FORK, "It was"), (5, TWO_FORKS, "Its co")],
)
def test_a_methods_other_code(rest, benchmark, start):
    hot, code = SimpleNamespace(weight=100 + rest), SimpleNamespace(weight=100)
    said = content.other_compilations(profile_of(benchmark=benchmark), hot, code)
    assert (said and (said[:6], said[-10:])) == (start and (start, "took 0.5%."))


def test_jmhs_stub_has_no_parameters_in_its_title():
    stub = Method("a.jmh_generated.B_f_jmhTest", "f_avgt_jmhStub", "(I)V")
    assert content.title(stub) == "a.jmh_generated.B_f_jmhTest::f_avgt_jmhStub"
    assert content.title(Method("App", "f", "(I)V")) == "App::f(int)"


def paragraphs(lines):
    return [each.split("\n") for each in "\n".join(plain(lines)).split("\n\n")]


def test_the_whole_report(sources):
    head, cause, own, tiers, packages, shares, inlined, code, *_, hottest, skid, last = paragraphs(
        run.lines([whole()], sources, ["--pid", "7"], is_brief=False)
    )
    assert head == [content.heading(whole())]
    assert (cause[0], cause[-1]) == (
        " 15%  Exceptions in App::fail (App.java:7)",
        "      hsdisctl explain exceptions",
    )
    assert cause[-2].strip() == answer.findings(whole())[0].evidence[-1]
    tables = [[" ".join(row.split()) for row in x[1:]] for x in (own, tiers, packages, inlined)]
    assert tables == [
        ["70.0% 50.0% App::run", "20.0% 20.0% App::add", "20.0% 20.0% App::fail"],
        ["85.0% top tier", "10.0% garbage collector", "5.0% C1, tier 1"],
        ["90.0% 75.0% no package", "15.0% 15.0% java.lang"],
        ["20.0% 20.0% App::add App::run"],
    ]
    assert shares[3].split() == ["5.0%", "C1", "tier", "1", "App::fail"]
    assert code[:2] == [
        "70.0%  App::run  C2",
        "  It was compiled more than once. This is the hottest code; the rest took 10.0%.",
    ]
    assert (code[2][:8], code[3][:8]) == ("   Share", "   40.0%")
    assert hottest[0] == "  Hottest instructions"
    assert [each.split()[0] for each in hottest if "  0x7f" in each] == ["25.0%", "20.0%", "10.0%"]
    assert (skid[0][:5], last) == ("Skid:", ["Next: hsdisctl asm App::fail --tier 3 --pid 7"])


def test_what_a_report_may_leave_out():
    def text(profile, **options):
        lines = report.lines(profile, NO_SOURCES, None, **{"is_brief": False} | options)
        return "\n".join(plain(lines))

    assert not any(each in text(whole(), is_brief=True) for each in ("Hottest", "Skid", "Next"))
    assert "Skid" in text(whole())
    assert "Skid" not in text(whole(), explains_skid=False)
    cold = text(profile_of(stack(4, RUN), code=(code_of({0: 4}),), notes=("Noted.",)))
    assert "\n\nNo known cause costs over 1% of the time.\n\nnote: Noted.\n\n" in cold
    assert cold.endswith("\n\n0.4%  App::run  C2\n  Most of its time is outside its loops.")


def test_the_json():
    profile = replace(whole(), seconds=1.23456, cpu_time=CpuTime(0.12345, 0, 0.45678))
    found = run.as_json([profile], NO_SOURCES, None)
    times = [found[key] for key in ("seconds", "cpu_seconds", "sampled_cpu_seconds")]
    assert (times, found["next_command"]) == ([1.235, 0.123, 0.457], None)
    assert "benchmarks" not in found
    assert found["tiers"] == [
        {"tier": 4, "samples": 850, "share": 0.85},
        {"tier": 1, "samples": 50, "share": 0.05},
    ]
    hot, other, _ = found["methods"]
    assert (hot["compile_id"], [each["share"] for each in hot["loops"]]) == (1, [0.4])
    assert [each["share"] for each in hot["hottest"]] == [0.25, 0.2, 0.1, 0.05]
    assert (other["compile_id"], other["loops"], other["hottest"]) == (None, [], [])
    many = profile_of(*(stack(100, native("a.so", f"f{n}")) for n in range(6)))
    assert len(run.as_json([many], NO_SOURCES, None)["other"][0]["parts"]) == 5


def test_folded_stacks():
    profile = profile_of(
        stack(1, native("a.so", "(anonymous)"), native("b;c.so"), ADD, is_whole=False),
        stack(2, Activation("compiler", function="_ZNK4Node4hashEv"), is_whole=False),
        stack(3, Activation("unknown"), MAIN),
    )
    assert list(run.folded([profile])) == [
        "App.main;[unknown] 3\n",
        "[JIT compilers];Node::hash 2\n",
        "[cut];App.run;App.add;[b_c.so];(anonymous) 1\n",
        "[garbage collector] 994\n",
    ]
    assert next(collapsed.lines(profile.samples, "a;b")).startswith("a_b;App.main;")


FLAME = (
    stack(
        10, Activation("stubs", function="copy"), java("App::b", "App::c", tier=1), is_whole=False
    ),
    stack(50, ADD, MAIN),
    stack(30, java("App::run", tier=0), MAIN),
    stack(10, native("a.so"), MAIN),
)


def boxes(graph):
    return [(str(x.subject), x.depth, x.start, x.weight, *x.kinds) for x in graph.boxes]


def test_a_flame_graph_has_the_widest_on_the_left(monkeypatch):
    graph = flame.of_stacks(FLAME)
    assert (graph.weight, graph.is_complete) == (100, True)
    assert boxes(graph) == [
        ("App::main", 0, 0, 90, "interpreter"),
        ("App::run", 1, 0, 80, "top", "interpreter"),
        ("App::add", 2, 0, 50, "inlined"),
        ("[a.so]", 1, 80, 10, "native"),
        ("[cut]", 0, 90, 10, "unknown"),
        ("App::c", 1, 90, 10, "c1"),
        ("App::b", 2, 90, 10, "c1"),
        ("copy", 3, 90, 10, "jvm"),
    ]
    location = flame.CodeLocation(RUN.compilation, (method("App::run"),))
    assert [each.positions for each in graph.boxes[:2]] == [{}, {location: 50}]
    inlining = flame.of_inlining([*FLAME, stack(5, java("App::b"), RUN)], 1)
    assert boxes(inlining) == [("App::run", 0, 0, 50, "top"), ("App::add", 1, 0, 50, "inlined")]
    monkeypatch.setattr(flame, "MOST_FRAMES", 3)
    cut = flame.of_stacks(FLAME)
    assert (cut.boxes, cut.is_complete) == (graph.boxes[:3], False)
    assert 'class="flame partial"' in flame.markup(cut, 100, lambda box: None)


@pytest.mark.parametrize(("weight", "wide_rows"), [(5, 4), (4, 2)])
def test_a_flame_graphs_markup(weight, wide_rows):
    graph = flame.of_stacks([stack(1000 - weight, java("a.B::f")), stack(weight, ADD, MAIN)])
    tree = lxml.html.fromstring(flame.markup(graph, 2000, lambda box: "c1" * (box.depth == 2)))
    assert tree.get("class") == "flame"
    assert tree.xpath("div[1]/span/@class") == ["top", "inlined", "interpreter"]
    assert tree.xpath(".//div/@style") == [f"--wide-rows:{wide_rows}", "--rows:3"]
    assert [(each.text, each.get("href")) for each in tree.iter("a")] == [
        ("B::f", None),
        ("App::main", None),
        ("App::run", None),
        ("App::add", "#c1"),
    ]
    last = tree.xpath("//a")[-1]
    assert last.get("style") == f"--left:0.99{10 - weight}0000;--width:0.00{weight}0000;--depth:2"
    assert last.get("title") == (
        f"App::add\n0.{5 * weight}% of the samples: 100% inlined in the top tier"
    )


def page_of(profile, sources, target=None):
    return lxml.html.fromstring("".join(page.render([profile], sources, target)))


def links(element, path=".//a"):
    return [(each.text_content().strip(), each.get("href")) for each in element.xpath(path)]


def test_the_page_leads_from_causes_and_tables_to_code_and_source(sources):
    tree = page_of(whole(), sources, ["--pid", "7"])
    index, code, *by_source = tree.xpath("//section[h1]")[:6]
    assert tree.findtext(".//title") == "Profile of process 7: JIT code"
    assert [(x.get("id"), x.findtext("h1/span")) for x in (code, *by_source)] == [
        ("c1", "App::run"),
        ("s0", "App::fail"),
        ("s1", "App::main"),
        ("s2", "App::run"),
        ("s3", "App::add"),
    ]
    assert {each[1:] for each in tree.xpath("//a/@href")} <= set(tree.xpath("//@id"))
    ((_, cause),) = links(index, ".//h2/a")
    assert (cause[:3], cause[-1]) == ("#s0", "7")
    assert [links(each) for each in index.iter("table")] == [
        [("App::run", "#c1"), ("App::add", "#s3"), ("App::fail", "#s0")],
        [],
        [],
        [("App::run", "#c1"), ("App::fail", "#s0")],
        [("App::add", "#s3"), ("App::run", "#c1")],
    ]
    assert index.xpath(".//td/span/span/@style")[0] == "width:70.0%"
    assert dict(links(index, "div[@id='flame']//a[@href]")) == {
        "App::main": "#s1",
        "App::run": f"#c1-at-{BASE + 4:x}",
        "App::add": f"#c1-at-{BASE + 24:x}",
        "App::fail": "#s0",
    }
    said = [each.text_content() for each in index.xpath("p")]
    assert said[-3].endswith("Shift-click always zooms.")
    assert said[-2].startswith("This page has the assembly of 1 of 3 compiled methods.")
    assert said[-1] == "Next: hsdisctl asm App::fail --tier 3 --pid 7"
    assert len(tree.xpath("//input[@id='search']")) == 1

    assert code.findtext("p") == "70.0% of the samples, C2."
    assert code.xpath("p")[1].text.endswith("the rest took 10.0%.")
    loops, hottest = code.xpath("table")
    assert [href for _, href in links(loops)] == [f"#c1-{BASE + 4:x}"]
    assert links(hottest)[1] == ("imull %eax, %eax", f"#c1-at-{BASE + 24:x}")
    assert [each.text_content() for each in hottest.xpath("tr[2]/td")[::2]] == [
        "25.0%",
        "xorl %ebx, %ebx, or a jump",
    ]
    assert [each.find("p").text_content() for each in by_source[1:3]] == [
        "90.0% of the samples, with all that it calls.",
        "70.0% of the samples, with all that it calls. For 10.0% the line is not known."
        " Go to its assembly.",
    ]
    assert by_source[2].xpath(".//span[@class='heat']/text()") == ["40.00%", "20.00%"]


def test_what_a_page_leaves_out(sources):
    empty = page_of(profile_of(total=0), sources)
    assert not empty.xpath("//div[@class='flame'] | //h2[text()='None'] | //code[@class='command']")
    assert empty.findtext(".//p[@class='warning']").startswith("Too few samples")
    bare = page_of(profile_of(stack(4, RUN), code=(code_of({0: 4}),)), sources)
    assert bare.findtext(".//h2").startswith("No known cause")
    assert "This page has" not in bare.get_element_by_id("index").text_content()
    assert not bare.xpath("//section[@id='c1']/*[self::table or @class='flame'] | //*[@id='s0']")
    unplaced = replace(whole(), samples=replace(whole().samples, has_all_positions=False))
    assert len(page_of(unplaced, sources).xpath("//div[@class='flame']")) == 1
    assert not links(page_of(profile_of(stack(500, java(FILL))), sources), "//h2/a")


def test_which_methods_get_their_source(sources):
    profile = profile_of(
        stack(5, java("App::a@2"), java("App::a@3")),
        stack(4, java("App::b@2")),
        stack(9, java("App::c")),
        stack(8, java("Other::d@2")),
        stack(7, java("App::e@99")),
    )
    found = Destinations(profile, sources, "b1")
    assert found.lines == {
        method(name): {Frame(method(name), -1, line): weight}
        for name, line, weight in [("App::a", 2, 5), ("App::e", 99, 7)]
    }
    sites = ["App::a@3", "App::e@99", "App::b@2"]
    assert [found.of_line(frame(each)) for each in sites] == ["b1s1", "b1s0", None]
    many = profile_of(*(stack(5, java(f"App::m{n}@2")) for n in range(101)))
    assert len(Destinations(many, sources).lines) == 100


@pytest.mark.parametrize("is_whole_run", [True, False])
def test_only_a_short_program_is_told_to_do_without_c2(is_whole_run):
    warming = made_up.profile_of({"main": 500, "compiler": 500}, is_whole_run=is_whole_run)
    (cause,) = answer.findings(warming)
    assert ("TieredStopAtLevel=1" in cause.next_step) is is_whole_run
    assert ("keep it under load" in cause.next_step) is not is_whole_run


def test_fifteen_methods_have_a_row_in_each_table():
    profile = profile_of(*(stack(30 - n, java(f"App::in{n}", f"App::m{n}")) for n in range(16)))
    assert cells(content.shares(profile))[14:16] == [
        "1.6% C2 App::m14",
        "1.5% 1 more compiled method",
    ]
    assert cells(content.inlined(profile))[14:] == ["1.6% 1.6% App::in14 App::m14"]


def test_the_json_of_totals_and_of_what_was_inlined():
    found = run.as_json([whole()], NO_SOURCES, None)
    named = {"signature": None, "samples": 700, "share": 0.7}
    assert {"method": "App::run", **named, "direct_share": 0.5} in found["own_methods"]
    assert found["packages"][0] == {"package": "", "samples": 900, "share": 0.9, "own_share": 0.75}
    (inlined,) = found["inlined"]
    keys = ("method", "samples", "own_share", "inlined_into")
    assert [inlined[key] for key in keys] == ["App::add", 200, 0.2, ["App::run"]]
    keys = ("method", "compiler", "tier", "osr")
    assert [found["methods"][-1][key] for key in keys] == ["App::fail", "c1", 1, False]


def test_the_json_has_the_hottest_native_functions_by_their_readable_names():
    stacks = stack(30, native("a.so", "f")), stack(600, native("a.so", "_ZNK4Node4hashEv"))
    found = run.as_json([profile_of(*stacks)], NO_SOURCES, None)["other"][0]
    assert (found["kind"], found["library"], found["share"]) == ("native", "a.so", 0.63)
    assert [(x["name"][:4], x["share"]) for x in found["parts"]] == [("Node", 0.6), ("f", 0.03)]


def test_stacks_that_fold_alike_add_up():
    profile = profile_of(stack(2, RUN), stack(3, java("App::run@9", tier=0)), total=5)
    assert list(run.folded([profile])) == ["App.run 5\n"]


@pytest.mark.parametrize("breaker", "\x00\n\x1f\x7f\x9f\u2028\u2029")
def test_no_name_can_break_a_folded_line(breaker):
    profile = profile_of(stack(1, native("a.so", f"f{breaker}g h")), total=1)
    assert list(run.folded([profile])) == ["f_g h 1\n"]


def test_the_graph_of_a_compilation_is_empty_of_other_code():
    stacks = [stack(3, ADD, MAIN), stack(4, ADD), stack(5, MAIN), stack(6, java("App::b", id_=2))]
    graph = flame.of_inlining(stacks, 1)
    assert (graph.weight, [each.weight for each in graph.boxes]) == (7, [7, 7])


def test_a_frame_has_the_colour_of_its_heaviest_kind_and_names_them_all():
    graph = flame.of_stacks([stack(1, java("App::run", tier=0)), stack(3, RUN)])
    tree = lxml.html.fromstring(flame.markup(graph, 4, lambda box: None))
    (only,) = tree.iter("a")
    assert (only.get("class"), tree.xpath("div[1]/span/@class")) == ("top", ["top"])
    assert only.get("title").endswith(": 75% top tier, 25% interpreter")


def test_the_source_of_the_blamed_comes_first_and_then_the_users(sources, tmp_path):
    (tmp_path / "java/util").mkdir(parents=True)
    (tmp_path / "java/util/A.java").write_text("package java.util;\nclass A {\n}\n")
    profile = profile_of(
        stack(500, java("java.util.A::f@2")),
        stack(300, RUN),
        stack(100, java(FILL), java("App::fail@7")),
    )
    assert [x.name for x in Destinations(profile, sources).lines] == ["fail", "run", "f"]


def test_a_page_says_when_its_graph_is_cut(sources, monkeypatch):
    monkeypatch.setattr(flame, "MOST_FRAMES", 2)
    assert "zooms. Only the 2 widest frames are drawn." in page_of(whole(), sources).text_content()


def test_a_cause_on_the_page_has_its_share_its_advice_its_evidence_and_its_entry(sources):
    (cause,) = answer.findings(whole(), sources)
    (shown,) = page_of(whole(), sources).xpath("//div[@class='cause']")
    assert [each.text_content() for each in shown] == [
        "15% Exceptions in App::fail (App.java:7)",
        f"{cause.message} {cause.next_step}",
        *cause.evidence,
        "hsdisctl explain exceptions",
    ]


def test_a_cause_in_the_text_has_its_advice_after_its_message():
    (cause,) = answer.findings(whole())
    words = " ".join(plain(report.lines(whole(), NO_SOURCES, None, is_brief=True))).split()
    assert f"{cause.message} {cause.next_step} {cause.evidence[0]}" in " ".join(words)


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_ZNK3FooclEv", "Foo::operator()"),
        ("_Z3fooIPFviEEvT_", "void foo<void (*)(int)>"),
        ("Node::hash(int) const", "Node::hash"),
        ("StubRoutines (2)", "StubRoutines"),
    ],
)
def test_a_function_loses_only_its_parameters(symbol, name):
    assert collapsed.function_name(symbol) == name


LAMBDA = "App$$Lambda/0x1::run"


@pytest.mark.parametrize(
    ("stacks", "command"),
    [
        ([stack(90, java(LAMBDA)), stack(30, RUN)], "App::run"),
        ([stack(90, java("App::add", LAMBDA))], "App::add"),
        ([stack(90, java("App::add", "App::main", osr=True))], "App::add"),
        ([stack(90, java("App::main", osr=True))], "App::main --osr"),
        ([stack(90, java("App::add", "java.util.A::each", tier=1))], "App::add --tier 1"),
    ],
)
def test_the_next_command_names_only_what_can_be_typed_and_does_the_work(stacks, command):
    assert answer.next_command(profile_of(*stacks), []) == f"hsdisctl asm {command}"


def test_the_first_of_several_callers_is_the_heaviest():
    stacks = stack(20, java("App::add", "App::b")), stack(30, java("App::add", "App::c"))
    assert cells(content.inlined(profile_of(*stacks))) == ["5.0% 5.0% App::add App::c and 1 more"]


def test_skid_is_explained_if_any_method_has_a_hot_instruction():
    other = java("App::b", id_=2)
    cold = code_of({0: 4})
    cold = replace(cold, blob=replace(cold.blob, origin=Origin.of(other.compilation)))
    profile = profile_of(stack(400, RUN), stack(4, other), code=(code_of({1: 400}), cold))
    assert plain(report.lines(profile, NO_SOURCES, None, is_brief=False))[-1].startswith("Skid: ")


def test_a_page_without_samples_has_no_table(sources):
    assert not page_of(profile_of(total=0), sources).xpath("//table")


def test_a_cause_without_a_line_leads_to_its_method(sources):
    found = Destinations(profile_of(stack(9, java("App::a@2")), stack(9, java("App::a"))), sources)
    assert [found.of_line(frame(x)) for x in ("App::a@2", "App::a")] == ["s0-line-0-2", "s0"]
