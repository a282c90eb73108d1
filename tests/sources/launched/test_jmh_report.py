"""JMH's report, as its versions, locales and launchers print it."""

import pytest

from hsdisctl.model.benchmark import Score
from hsdisctl.sources.launched.jmh_report import JmhReport

HEAD = """\
# JMH version: 1.37
# Threads: 2 threads, will synchronize iterations
# Benchmark mode: Average time, time/op
# Benchmark: a.b.Sum.add
# Parameters: (size = 8)

# Warmup Fork: 1 of 1
Iteration   1: 900.000 ns/op
# Fork: 1 of 1
# Warmup Iteration   1: 70.000 ns/op
Iteration   1: 4.000 ±(99.9%) 1.000 ns/op
                 gc.alloc.rate.norm: 99.000 B/op
Iteration   2: 6.000 ns/op
"""


def read(text):
    report = JmhReport()
    report.read(text.encode())
    return report


def benchmark(text):
    return read(text).trials[-1].benchmark


@pytest.mark.parametrize(
    ("result", "score"),
    [
        ("  5.250 ±(99.9%) 0.500 ns/op [Average]", Score(5.25, "ns/op", 0.5)),
        ("  5,250 ?(99.9%) 0,500 ops/ms [Average]", Score(5.25, "ops/ms", 0.5)),
        ("  5.250 ns/op", Score(5.25, "ns/op")),
        ("  N = 90\n  mean =     51.000 ±(99.9%) 2.000 us/op", Score(51, "us/op", 2)),
        ("  ≈ 10⁻⁹ s/op", Score(1e-9, "s/op", is_rough=True)),
        ("", Score(5, "ns/op")),
    ],
)
def test_the_score_is_the_result_or_else_the_mean_of_the_measured_iterations(result, score):
    secondary = 'Secondary result "a.b.Sum.add:get":\n  1.000 ns/op\n'
    assert benchmark(f'{HEAD}Result "a.b.Sum.add":\n{result}\n\n{secondary}').score == score


@pytest.mark.parametrize(
    ("mode", "result", "rate"),
    [
        ("Average time", "4.000 ms/op", 500),
        ("Throughput", "4.000 ops/ms", 4000),
        ("Single shot invocation time", "4.000 ms/op", None),
        ("Average time", "≈ 10⁻⁹ s/op", None),
    ],
)
def test_the_rate_is_that_of_all_threads(mode, result, rate):
    head = HEAD.replace("Average time", mode).partition("Iteration")[0]
    assert benchmark(f'{head}\nResult "x":\n  {result}\n').operations_per_second == rate


def test_the_rate_is_the_mean_of_the_iterations_rates():
    text = f'{HEAD}Result "x":\n  5.000 ns/op\n'
    assert benchmark(text).operations_per_second == pytest.approx(1e9 / 4 + 1e9 / 6)


def test_allocation_is_the_gc_profilers_total_for_each_operation():
    title = 'Secondary result "a.b.Sum.add:gc.{}":\n  {} B/op\n'.format
    text = HEAD + title("alloc.rate.norm", "24.000") + title("churn.Eden.norm", "7.000")
    assert (benchmark(text).allocation_per_operation, benchmark(HEAD).allocation_per_operation) == (
        24,
        None,
    )


def test_a_build_tools_prefix_and_the_programs_own_lines_change_nothing():
    text = HEAD + "# Benchmark: secret\nhello\n# Parameters: (key = secret)\n"
    report = read("".join(f"[info] {line}\r\n" for line in text.splitlines()))
    assert [each.is_warm_up for each in report.trials] == [True, False]
    assert list(report.labels([]).values()) == ["Sum.add (size = 8)"]


def test_classes_of_one_name_keep_their_packages():
    labels = read(HEAD + HEAD.replace("a.b.", "a.c.")).labels([]).values()
    assert list(labels) == ["a.b.Sum.add (size = 8)", "a.c.Sum.add (size = 8)"]


def test_only_a_file_that_begins_as_a_report_is_read(tmp_path):
    files = [tmp_path / name for name in "abcd"]
    files[1].write_text(HEAD.replace("JMH version", "log").replace("Sum", "Other"), "utf-8")
    files[2].write_text(HEAD, "utf-8")
    assert {x.benchmark.name for x in JmhReport.in_one_of(files).trials} == {"a.b.Sum.add"}
