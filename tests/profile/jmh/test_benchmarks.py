"""From trials and JMH's report to one profile of each benchmark, and to its views."""

import lxml.html
import pytest
from msgspec.structs import replace

from hsdisctl.model.benchmark import DeadWork, Score
from hsdisctl.model.code import Instruction
from hsdisctl.model.java import jmh
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.jit_state import JitState, MethodState
from hsdisctl.model.samples import UNKNOWN_CODE, SampledStack, Samples
from hsdisctl.model.stack import Frame
from hsdisctl.profile.jmh import benchmarks
from hsdisctl.profile.jmh.merging import merged
from hsdisctl.profile.jmh.trials import AllocatedBytes, BenchmarkTrial
from hsdisctl.profile.model import CpuTime
from hsdisctl.render.profile import content, page, run
from hsdisctl.render.profile.benchmarks import dead_work, table
from hsdisctl.render.text import text_of
from hsdisctl.sources.launched.jmh_report import JmhReport
from tests.profile.jmh.support import SUM, fork, looping, stub_of
from tests.profile.made_up import profile_of

SOURCES = Sources((), (), None)


def section(name, size, *forks):
    head = f"# Benchmark mode: Average time, time/op\n# Benchmark: a.Sum.{name}\n"
    headings = "".join(f"# {each}: 1 of 1\n" for each in forks or ["Fork"])
    return f'{head}# Parameters: (n = {size})\n{headings}Result "x":\n  {size}.000 ms/op\n'


def trial(name, weight, allocated=0):
    return BenchmarkTrial(
        fork(name, weight=weight), stub_of(name), allocation=AllocatedBytes(allocated, 2)
    )


def profiles(text, *trials, is_cut_short=False):
    report = JmhReport()
    report.read(text.encode())
    return benchmarks.profiles(trials, report, is_cut_short)


def totals(found):
    return {each.benchmark.label: each.samples.total for each in found}


def test_forks_are_merged_by_parameters_and_warm_up_forks_are_left_out():
    text = section("add", 1, "Warmup Fork", "Fork", "Fork") + section("add", 2)
    first, second = profiles(text, *(trial("add", n, 1000) for n in (1, 20, 300, 4000)))
    assert totals([first, second]) == {"Sum.add (n = 1)": 320, "Sum.add (n = 2)": 4000}
    found = first.benchmark
    assert (found.forks, found.operations, found.allocation_rate) == (2, 4000, 500)
    assert (first.seconds, first.cpu_time, first.notes) == (4, CpuTime(4, 0, 4), ())


def test_a_fork_that_was_missed_gives_no_other_its_parameters():
    text = section("add", 1) + section("add", 2) + section("mix", 3)
    found = profiles(text, trial("add", 10), trial("mix", 20))
    assert totals(found) == {"Sum.mix (n = 3)": 20, "Sum.add": 10}
    assert [bool(each.notes) for each in found] == [False, True]


@pytest.mark.parametrize(("is_cut_short", "label"), [(True, "Sum.add (n = 1)"), (False, "Sum.add")])
def test_only_a_run_that_was_cut_short_may_lack_its_last_fork(is_cut_short, label):
    text = section("add", 1) + section("add", 2)
    assert totals(profiles(text, trial("add", 10), is_cut_short=is_cut_short)) == {label: 10}


def test_a_benchmark_that_was_not_sampled_is_named():
    assert profiles(section("add", 1, "Warmup Fork"), trial("add", 10)) == []
    (found,) = profiles(section("add", 1) + section("mix", 2), trial("mix", 10))
    assert found.notes == ("No measured iteration was sampled of Sum.add (n = 1).",)


def test_a_score_from_a_part_of_the_run_says_so():
    text = section("add", 1).partition("Result")[0] + "Iteration   1: 3.000 ms/op\n"
    (found,) = profiles(text, trial("add", 10), is_cut_short=True)
    assert table([found], SOURCES)[1][0][1] == ("3.000 ms/op, unfinished", "warning")
    assert list(content.notes(found))[1].startswith("JMH did not finish")


def test_the_order_counts_only_if_the_names_agree():
    found = profiles(section("add", 1) + section("mix", 2), trial("mix", 10), trial("add", 20))
    assert totals(found) == {"Sum.mix (n = 2)": 10, "Sum.add (n = 1)": 20}


def test_a_missed_fork_costs_no_other_benchmark_its_parameters():
    text = section("add", 1) + section("mix", 2) + section("mix", 3)
    found = profiles(text, trial("mix", 10), trial("mix", 20))
    assert totals(found) == {"Sum.mix (n = 2)": 10, "Sum.mix (n = 3)": 20}


@pytest.mark.parametrize(
    ("first", "label"), [("Fork", "Sum.add (n = 1)"), ("Warmup Fork", "Sum.add")]
)
def test_one_of_two_forks_is_named_if_either_would_count(first, label):
    assert totals(profiles(section("add", 1, first, "Fork"), trial("add", 10))) == {label: 10}


def test_forks_of_a_second_run_that_has_no_report_are_not_the_firsts():
    found = profiles(section("add", 1), trial("add", 10), trial("add", 20))
    assert totals(found) == {"Sum.add #1": 10, "Sum.add #2": 20}


def test_a_fork_that_failed_has_its_row_with_nothing_made_up():
    failed = BenchmarkTrial(replace(fork(), samples=Samples(), seconds=0), None)
    found = profiles(section("add", 1).partition("Result")[0] + "<failure>\n", failed)
    assert table(found, SOURCES)[1][0][1:] == [
        (each, "dim") for each in ("unknown", "-", "-", "-", "unknown", "no samples")
    ]
    assert list(content.notes(found[0])) == [
        "Too few samples: none. It failed, only waited, or had too short iterations."
    ]


def test_single_shots_need_no_result_to_be_finished():
    text = section("add", 1).replace("Average time", "Single shot invocation time")
    shots = BenchmarkTrial(fork(), stub_of("add", "ss"), allocation=AllocatedBytes(-8, 1))
    (found,) = profiles(text.partition("Result")[0] + "Iteration   1: 3.000 ms/op\n", shots)
    its = found.benchmark
    assert (its.score, its.operations, its.allocation_rate) == (Score(3, "ms/op"), None, 0)


@pytest.mark.parametrize(("weights", "is_dead"), [((1, 1), True), ((1, 2), False), ((2, 1), False)])
def test_work_is_dead_only_if_it_is_in_every_fork_that_has_code(monkeypatch, weights, is_dead):
    monkeypatch.setattr(benchmarks, "find_dead_work", lambda samples, *_: samples.total == 1)
    empty = BenchmarkTrial(replace(fork(), samples=Samples()), None)
    trials = (*(trial("add", each) for each in weights), empty)
    (found,) = profiles(section("add", 1, *["Fork"] * 3), *trials)
    assert found.benchmark.dead_work == is_dead


def test_without_a_report_forks_stay_apart():
    found = profiles(
        "", trial("add", 10), trial("add", 20), BenchmarkTrial(fork(), None), trial("mix", 30)
    )
    assert totals(found) == {"Sum.add #1": 10, "Sum.add #2": 20, "Sum.mix": 30}


@pytest.mark.parametrize(
    ("holder", "name", "benchmark"),
    [
        ("a.jmh_generated.My_Sum_add_all_jmhTest", "add_all", "a.My_Sum.add_all"),
        ("a.generated.Queue_pair_jmhTest", "offer", "a.Queue.pair"),
        ("a.jmh_generated.Outer_Inner_add_jmhTest", "add", "a.Outer.Inner.add"),
    ],
)
def test_a_stub_is_that_of_one_benchmark_and_mode(holder, name, benchmark):
    stub = Method(holder, f"{name}_thrpt_jmhStub")
    assert jmh.benchmark_of(stub) == benchmark.replace("Outer.", "Outer_")
    others = [(benchmark, "thrpt"), (benchmark, "avgt"), (f"{benchmark}2", "thrpt")]
    assert [jmh.is_stub_of(stub, *each) for each in others] == [True, False, False]


def test_a_stub_of_another_shape_keeps_its_names():
    stub = Method("a.Made", "loop_jmhStub")
    assert (jmh.benchmark_of(stub), jmh.method_name_of(stub), jmh.mode_of(stub)) == (
        ("a.Made", "loop_jmhStub", "")
    )


def test_forks_add_up_under_the_busiest():
    quiet = replace(fork(weight=10), pid=2, lost=1, walked=4, effective_count=3, notes=("a", "b"))
    busy = replace(fork(), pid=3, lost=2, notes=("b",))
    idle = replace(fork(), samples=Samples())
    found = merged([quiet, idle, busy])
    assert (found.pid, found.lost, found.walked, found.effective_count) == (3, 3, 4, 103)
    assert (found.notes, found.samples.has_all_positions) == (("a", "b"), True)
    blind = replace(quiet, samples=replace(quiet.samples, has_all_positions=False))
    assert merged([blind, busy]).samples.has_all_positions is False
    assert merged([busy]) is busy


def test_the_code_of_a_later_fork_names_the_first_forks_methods():
    found = merged([fork(), fork(loader="2", body=("negl %eax", *SUM), weight=60)]).samples
    stacks = (stack for code in found.code for stack in code.blob.stacks())
    assert {frame.method.loader for stack in stacks for frame in stack} == {"1"}


def test_methods_without_code_get_ids_of_their_own_and_the_busiests_state():
    def without_code(size):
        jit = JitState((MethodState(Method("a.Sum", "add"), size),))
        stacks = (*fork(weight=size).samples.stacks, SampledStack((UNKNOWN_CODE,), 1))
        return replace(fork(), samples=Samples(stacks, jit=jit))

    found = merged([without_code(5), without_code(9)]).samples
    ids = [(x.compilation and x.compilation.id, n) for x, n in found.innermost()]
    assert (ids, found.jit.methods[0].code_size) == ([(7, 9), (8, 5), (None, 2)], 9)


def test_code_that_forks_compiled_alike_adds_up_whatever_its_address_id_and_loader():
    profile = merged([fork(weight=100), fork(loader="2", start=0x5000, compile_id=9, weight=60)])
    (code,), (stack,) = profile.samples.code, profile.samples.stacks
    assert (code.weights, stack.weight) == ({0x1004: 160}, 160)


def test_code_that_differs_stays_apart_but_its_loop_adds_up():
    profile = merged([fork(weight=100), fork(loader="2", body=("negl %eax", *SUM), weight=60)])
    assert {x.blob.origin.compile_id: x.weights[0x1004] for x in profile.samples.code} == {
        7: 100,
        8: 60,
    }
    assert [weight for _, weight in profile.loops] == [x.weight for x in profile.methods] == [160]


def test_what_the_jit_knew_in_any_fork_is_kept():
    def knowing(name):
        jit = JitState((MethodState(Method("a.Sum", name, "()I", name), 9),))
        return replace(fork(), samples=replace(fork().samples, jit=jit))

    jit = merged([knowing("add"), knowing("mix")]).samples.jit
    assert {(x.method.name, x.method.loader) for x in jit.methods} == {("add", "1"), ("mix", "1")}


def test_a_lambda_is_one_method_in_all_forks():
    holders = (f"a.Sum$$Lambda/0x0000{x}" for x in ("7f01000a00", "3302000a00", "3302000c00"))
    forks = [replace(fork(), samples=looping((Frame(Method(x, "get"), 0),))) for x in holders]
    assert [each.weight for each in merged(forks).methods] == [200, 100]


@pytest.fixture
def three():
    text = section("add", 1) + section("mix", 2) + section("nap", 3)
    asleep = BenchmarkTrial(
        replace(fork(), samples=Samples()), None, allocation=AllocatedBytes(0, 2)
    )
    add, mix, nap = profiles(text, trial("add", 500, 8e6), trial("mix", 600), asleep)
    dead = DeadWork("unused", Frame(Method("a.Sum", "mix"), 5, 21), 6, 1024)
    return add, replace(mix, benchmark=replace(mix.benchmark, dead_work=dead)), nap


def test_the_text_opens_with_the_benchmarks_side_by_side(three):
    lines = [
        " ".join("".join(map(text_of, x)).split()) for x in run.lines(three, SOURCES, [], False)
    ]
    assert lines[2:6] == [
        "Benchmark Score Hottest loop Share Vectors Allocation Cause",
        "Sum.add (n = 1) 1.000 ms/op Sum:17 100% scalar 4.0 MB/s -",
        "Sum.mix (n = 2) 2.000 ms/op Sum:17 100% scalar under 0.1 MB/s Dead code",
        "Sum.nap (n = 3) 3.000 ms/op - - - under 0.1 MB/s no samples",
    ]
    dead = lines.index("== Sum.mix (n = 2)")
    assert lines[dead + 3].startswith(
        "Nothing is left of the loop at Sum:21: its result is unused."
    )
    assert any("No known cause" in each for each in lines[:dead])
    assert not any("No known cause" in each for each in lines[dead:])


def with_benchmark(profile, **changes):
    return replace(profile, benchmark=replace(profile.benchmark, **changes))


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        ({"allocation_per_operation": 1}, "1 B/op"),
        ({"allocation_per_operation": 0.9}, "4.0 MB/s"),
        ({"allocation_rate": 100_000}, "0.1 MB/s"),
        ({"allocation_rate": 99_999}, "under 0.1 MB/s"),
        ({"score": Score(1234.5, "ops/s", 0.25)}, "1,234.500 +- 0.250 ops/s"),
        ({"score": Score(1e-9, "s/op", is_rough=True)}, "about 1e-09 s/op"),
    ],
)
def test_a_figure_in_the_table(three, change, shown):
    _, (row,) = table([with_benchmark(three[0], **change)], SOURCES)
    assert shown in map(text_of, row)


def test_the_words_for_dead_work(three):
    assert dead_work(three[1], SOURCES) == (
        "Nothing is left of the loop at Sum:21: its result is unused. JMH's whole measuring loop is"
        " 6 instructions, and in the warm-up this loop alone made 1,024 passes."
        " Return the result, or give it to a Blackhole."
    )
    folded = replace(three[1].benchmark.dead_work, reason="constant", passes=None)
    assert dead_work(with_benchmark(three[1], dead_work=folded), SOURCES) == (
        "Nothing is left of the work at Sum:21: its result never changes, so the JIT worked it out"
        " in advance. JMH's whole measuring loop is 6 instructions."
        " Read the inputs from fields of a @State that are not final."
    )


def test_a_cold_benchmark_is_told_to_warm_up(three):
    cold = replace(three[0], samples=profile_of({"compiler": 200, "main": 300}).samples)
    assert text_of(table([cold], SOURCES)[1][0][-1]) == "Warm-up (40%)"
    assert run.as_json([cold], SOURCES, None)["causes"][0]["next_step"].endswith("with -wi.")


def test_a_section_has_no_totals_and_only_the_last_explains_skid(three):
    merged_forks = with_benchmark(three[1], forks=2)
    found = [
        "".join(map(text_of, x)) for x in run.lines([three[0], merged_forks], SOURCES, [], False)
    ]
    assert found[0] == "2 JMH benchmarks, sampled in the measured iterations only."
    wanted = ("Process 1,", "2 forks,", "Skid:", "Kind of code", "Next:")
    assert [sum(each in line for line in found) for each in wanted] == [1, 1, 1, 0, 2]
    assert found[-3].startswith("Skid:")


def test_a_label_stays_text_on_the_page(three):
    label = "Sum.add (s = <script>a.b::c</script>)"
    root = lxml.html.fromstring(
        "".join(page.render([with_benchmark(three[0], label=label)], SOURCES, None))
    )
    assert root.findtext(".//title").startswith("Profile of a JMH run")
    assert root.get_element_by_id("b0").text == root.find(".//td/a").text_content() == label
    assert label in root.get_element_by_id("b0c7").find("h1").text_content()
    assert len(root.xpath("//input[@type='search']")) == 1


@pytest.mark.parametrize(("elsewhere", "shown"), [(4500, "Sum:17"), (4501, "-")])
def test_a_loop_needs_a_tenth_of_the_samples(three, elsewhere, shown):
    samples = three[0].samples
    stacks = (*samples.stacks, SampledStack((UNKNOWN_CODE,), elsewhere))
    _, (row,) = table([replace(three[0], samples=replace(samples, stacks=stacks))], SOURCES)
    assert text_of(row[2]) == shown


def test_json_has_each_benchmark_and_the_busiests_keys_on_top(three):
    found = run.as_json(three, SOURCES, None)
    add, mix, _ = found["benchmarks"]
    assert (found["samples"], add["samples"], add["label"]) == (600, 500, "Sum.add (n = 1)")
    assert (add["score"]["value"], add["hottest_loop"]["share"], add["dead_work"]) == (1, 1, None)
    assert mix["dead_work"]["source"] == [{"method": "a.Sum::mix", "line": 21}]
    assert found["next_command"] is None
    assert run.as_json(three, SOURCES, ["--", "M"])["next_command"].endswith(" -- M")
    assert "benchmarks" not in run.as_json([fork()], SOURCES, None)


def test_folded_stacks_begin_with_the_label(three):
    named = replace(three[0], benchmark=replace(three[0].benchmark, label="Sum.add (n = a;b)"))
    stub = "a.jmh_generated.Sum_add_jmhTest.add_avgt_jmhStub"
    assert list(run.folded([named])) == [f"Sum.add (n = a_b);{stub};a.Sum.add 500\n"]


def test_on_the_page_each_benchmark_has_ids_of_its_own(three):
    root = lxml.html.fromstring("".join(page.render(three, SOURCES, None)))
    ids = root.xpath("//@id")
    assert len(ids) == len(set(ids))
    assert {"b0", "b0c7", "b1c7"} <= {x[1:] for x in root.xpath("//a/@href")} <= set(ids)
    assert "Nothing is left of the loop" in root.text_content()


def test_code_is_alike_whatever_data_follows_it():
    def with_data(text, start):
        (code,) = (profile := fork(start=start)).samples.code
        instructions = (*code.blob.instructions, Instruction(start + 99, b"", text, kind="data"))
        code = replace(code, blob=replace(code.blob, instructions=instructions))
        return replace(profile, samples=replace(profile.samples, code=(code,)))

    (code,) = merged([with_data(".byte 1", 0x1000), with_data(".quad 2", 0x3000)]).samples.code
    assert code.weights == {0x1004: 200}
