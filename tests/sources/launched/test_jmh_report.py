"""JMH's report, as its versions, locales and launchers print it."""

import pytest

from hsdisctl.model.benchmark import Score
from hsdisctl.model.recording import Jvm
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
        ("", Score(5, "ns/op", is_unfinished=True)),
        ("  ≈ 10⁻ s/op", Score(5, "ns/op", is_unfinished=True)),
        ("  about 7.000 ns/op", Score(5, "ns/op", is_unfinished=True)),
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
        ("Average time", "0.000 s/op", None),
        ("Average time", "", None),
        ("Sampling time", "2.000 us/op", 1e6),
        ("Throughput", "120.000 ops/min", 2),
        ("Throughput", "7200.000 ops/hr", 2),
        ("Throughput", "86400.000 ops/day", 1),
        ("Throughput", "3.000 ops/s", 3),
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


@pytest.mark.parametrize(
    ("old", "new", "endings"),
    [
        ("2 threads", "1 thread", ["-t 2", "-t 1"]),
        ("Threads: 2", "Threads: all", ["-t 2", "-t 1"]),
        ("# Threads: 2", "", ["#1", "#2"]),
        ("Average time", "Throughput", ["Average time", "Throughput"]),
        ("", "", ["#1", "#2"]),
    ],
)
def test_a_benchmark_that_ran_twice_has_two_labels(old, new, endings):
    *labels, other = (
        read(HEAD + HEAD.replace(old, new) + HEAD.replace("add", "mix")).labels([]).values()
    )
    assert other.removesuffix(" Average time") == "Sum.mix (size = 8)"
    assert labels == [f"Sum.add (size = 8) {each}" for each in endings]


def test_text_is_shown_only_if_the_source_declares_it(tmp_path):
    (tmp_path / "META-INF").mkdir()
    (tmp_path / "META-INF/BenchmarkList").write_text("JMH M 1 1 a 2 8 4BAIAkHA 8 6BA===== E \n")
    report = read(HEAD.replace("size = 8", "a = x y, b = z, key = from a script"))
    labels = report.labels([Jvm(class_path=(tmp_path / "missing", tmp_path))])
    assert list(labels.values()) == ["Sum.add (a = x y, b = z, key = #1)"]


def test_one_rough_iteration_makes_the_mean_rough():
    score = benchmark(HEAD + "Iteration   3: ≈ 10⁻¹ ns/op\n").score
    assert (score.value, score.is_rough) == (pytest.approx(10.1 / 3), True)


def test_a_mode_that_is_unknown_ends_the_benchmark_before_it():
    report = read(HEAD + HEAD.replace("Average time", "Guess"))
    assert [len(each.benchmark.iterations) for each in report.trials] == [2, 2]


def test_a_score_before_the_first_fork_is_the_programs_own():
    assert not read(HEAD.partition("# Warmup Fork")[0] + "Iteration   1: 4.000 ns/op").trials


def test_a_run_without_forks_and_without_a_count_of_threads():
    (trial,) = read("# Benchmark mode: Throughput\n# Fork: N/A, test runs in the host VM").trials
    assert (trial.is_forked, trial.benchmark.threads, trial.benchmark.score) == (False, 1, None)


def test_only_a_file_that_begins_as_a_report_is_read(tmp_path):
    files = [tmp_path / name for name in "abcd"]
    files[1].write_text(HEAD.replace("JMH version", "log").replace("Sum", "Other"), "utf-8")
    files[2].write_text(HEAD, "utf-8")
    files[3].write_text(HEAD.replace("Sum", "Later"), "utf-8")
    assert [x.benchmark.name for x in JmhReport.in_one_of(files).trials] == ["a.b.Sum.add"] * 2


def test_a_benchmark_without_parameters_may_have_its_fork_next():
    report = read("# Benchmark mode: Throughput\n# Benchmark: a.Sum.add\n# Fork: 1 of 1")
    assert list(report.labels([]).values()) == ["Sum.add"]


def test_a_file_is_read_from_its_first_byte(tmp_path):
    (file := tmp_path / "report").write_text(
        "# Benchmark mode: Throughput\n# Fork: 1\n# JMH version"
    )
    assert len(JmhReport.in_one_of([file]).trials) == 1
