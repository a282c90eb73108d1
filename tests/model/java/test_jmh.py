"""The names of the stubs that JMH generates."""

import pytest

from hsdisctl.model.java import jmh
from hsdisctl.model.java.method import Method
from hsdisctl.model.stack import Frame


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
