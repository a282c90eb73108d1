"""The names of the stubs that JMH generates."""

import pytest

from hsdisctl.model.java import jmh
from hsdisctl.model.java.classes import ClassPath
from hsdisctl.model.java.method import Method
from hsdisctl.model.stack import Frame
from tests.support.class_files import write_files


@pytest.mark.parametrize(
    ("holder", "name", "benchmark"),
    [
        ("a.jmh_generated.Sums_add_jmhTest", "add", "a.Sums.add"),
        ("a.generated.Sums_add_all_jmhTest", "add_all", "a.Sums.add_all"),
        ("a.jmh_generated.Sums_Inner_group_jmhTest", "read", "a.Sums_Inner.group"),
    ],
)
def test_a_stub_names_its_benchmark_or_its_group(holder, name, benchmark):
    stub = Method(holder, f"{name}_avgt_jmhStub")
    found = jmh.benchmark_of(stub), jmh.method_name_of(stub), jmh.mode_of(stub)
    assert found == (benchmark, name, "avgt")


def test_the_stub_among_a_stacks_frames():
    frames = [Frame(Method("B", name), 0) for name in ("add", "add_ss_jmhStub", "run")]
    assert (jmh.stub_in(frames), jmh.stub_in(frames[:1])) == (frames[1].method, None)


def test_a_method_that_jmh_did_not_generate_keeps_its_own_names():
    other = Method("a.Sums", "add")
    found = jmh.benchmark_of(other), jmh.method_name_of(other), jmh.mode_of(other)
    assert found == ("a.Sums", "add", "")


@pytest.mark.parametrize(
    ("benchmark", "mode", "expected"),
    [
        ("a.Sums.Inner.add", "thrpt", True),
        ("a.Sums$Inner.add", "thrpt", True),
        ("a.Sums.Inner.add", "sample", False),
        ("a.Sums.Inner.sum", "thrpt", False),
    ],
)
def test_a_stub_is_that_of_one_benchmark_in_one_mode(benchmark, mode, expected):
    stub = Method("a.jmh_generated.Sums_Inner_add_jmhTest", "add_thrpt_jmhStub")
    assert jmh.is_stub_of(stub, benchmark, mode) == expected


def test_the_values_of_parameters_are_read_from_every_list(tmp_path):
    lists = {"one": "T xAA===== ", "two": "T xAAMAA== xAAMAADA ", "none": None}
    write_files(tmp_path, {f"{x}/{jmh.BENCHMARK_LIST}": text for x, text in lists.items() if text})
    found = jmh.declared_values(ClassPath(tmp_path / each for each in lists))
    assert found == {"1", "10", "100"}
