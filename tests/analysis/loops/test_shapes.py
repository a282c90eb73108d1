"""Verdicts on the loops whose machine code is easily misread."""

from functools import partial

import pytest

from tests.asm.support import PROGRAMS, main_loops
from tests.lab import jvms

pytestmark = pytest.mark.lab


@pytest.fixture
def shapes(asm):
    return partial(asm, "Shapes")


@pytest.mark.parametrize("version", [*jvms.LINUX_VERSIONS, 27])
def test_c2(shapes, version):
    code = shapes(version, "-XX:CompileCommand=dontinline,Shapes::fail")
    for name in ("whileLoop", "doLoop", "recovers"):
        assert [loop["vector_bits"] > 0 for loop in main_loops(code[name])] == [True]
        assert len({str(loop["source"]) for loop in code[name]["loops"]}) == 1
    for name in ("lock", "instances"):
        assert {tuple(loop["calls"]) for loop in code[name]["loops"]} == {()}
    assert {loop["allocations"] > 0 for loop in main_loops(code["clones"])} == {True}
    assert {loop["range_checks"] > 0 for loop in main_loops(code["digits"])} == {True}
    assert {loop["step"] for loop in main_loops(code["compares"])} == {1}
    assert code["differences"]["barriers"] == []


@pytest.mark.parametrize(("method", "version"), [("forEach", 21), ("forEach", 25), ("stream", 25)])
def test_the_copies_of_an_inlined_loop_have_one_main_and_one_place(shapes, method, version):
    counted = [loop for loop in shapes(version, method=method)[method]["loops"] if loop["step"]]
    assert [loop["vector_bits"] > 0 for loop in counted if loop["role"] == "main"] == [True]
    (place,) = {loop["source"][0]["method"] for loop in counted}
    assert place.endswith("::forEachRemaining")


@pytest.mark.parametrize("version", [11, 25])
def test_c1(shapes, version):
    code = shapes(version, "-XX:TieredStopAtLevel=1", options=("--tier", "1"))
    for name in ("box", "unresolved", "instances"):
        assert [loop["step"] for loop in code[name]["loops"]] == [1]
    assert code["box"]["loops"][0]["calls"] == code["instances"]["loops"][0]["calls"] == []


def test_shenandoahs_load_barrier_is_no_call(shapes):
    loops = main_loops(shapes(21, "-XX:+UseShenandoahGC", method="load")["load"])
    assert [loop["calls"] for loop in loops if loop["calls"]] == []
    assert {name for loop in loops for name in loop["barriers"]} == {"GC"}
    assert all(loop["step"] > 1 for loop in loops)


@pytest.mark.heavy
def test_a_stub_that_replaced_the_loop_is_named(hsdisctl):
    words = ("asm", "Shapes::fill", "--brief", "--jdk", jvms.linux_jdk(25))
    program = ("--", "-XX:+OptimizeFill", PROGRAMS / "Shapes.java")
    assert "No loops. Calls: arrayof_jint_fill" in hsdisctl(*words, *program).stdout
    compared = hsdisctl(*words, "--vs-flag", "-XX:-OptimizeFill", *program).stdout
    assert "1: arrayof_jint_fill" in compared
