"""Code that only looks vectorised, and methods whose work is in no loop."""

import json
import re
from pathlib import Path

import pytest

from tests.asm.support import PROGRAMS, main_loops
from tests.lab import debian, jvms

pytestmark = pytest.mark.lab

ONLY_CALLEES = "-XX:CompileCommand=exclude,*::main"
VECTOR_API = ("--add-modules", "jdk.incubator.vector")
SCALAR = ("abs", "max", "sign", "floor", "clones", "shortCopies", "mismatches", "searches")


def uses(compilation):
    return [loop["vector_use"] for loop in main_loops(compilation)]


@pytest.mark.parametrize("version", [17, 21, 27])
def test_lookalikes(asm, version):
    code = asm("Lookalikes", version, ONLY_CALLEES, since=17)
    names = SCALAR + ("hashes",) * (version >= 21)  # before that, it is a loop in Java
    assert {name: uses(code[name]) for name in names} == {name: ["none"] for name in names}
    if version >= 21:
        assert uses(code["dot"]) == ["serial-reduction"]
    assert code["mismatch"]["calls"] == ["vectorizedMismatch"]
    (stub,) = code["copy"]["calls"]
    assert re.fullmatch(r"(arrayof_)?jint_(disjoint_)?arraycopy(_avx3)?", stub)


def test_a_method_with_no_loop_says_what_it_allocates(hsdisctl):
    asked = ("asm", "Lookalikes::merge", "--brief", "--jdk", jvms.linux_jdk(21))
    said = hsdisctl(*asked, "--", ONLY_CALLEES, PROGRAMS / "Lookalikes.java").stdout
    assert "No loops. Allocates: Lookalikes$Point" in said


@pytest.mark.parametrize("version", [17, 27])
def test_the_vector_api(asm, version):
    code = asm("Lanes", version, ONLY_CALLEES, since=17, modules=VECTOR_API)
    for name in ("divide", "anySpecies"):
        assert {(x["vector_use"], x["vector_bits"]) for x in code[name]["loops"]} == {("boxed", 0)}
    assert uses(code["withTail"]) == ["packed", "none"]
    assert uses(code["sumAtEnd"]) == ["packed"]


def test_a_loop_unrolled_by_hand_has_one_main_and_compares_as_the_same(hsdisctl):
    root = debian.files("bookworm", "amd64", "libcommons-codec-java")
    program = ("-cp", root / "usr/share/java/commons-codec.jar", PROGRAMS / "Checksum.java")
    asked = ("asm", "PureJavaCrc32C::update", "--json", "--callers", "none")
    jdk = jvms.linux_jdk(21)
    answer = json.loads(hsdisctl(*asked, "--jdk", jdk, "--vs", jdk, "--", *program).stdout)
    loops = [each for each in answer["compilations"][0]["loops"] if each["role"] != "strip"]
    assert sorted(each["role"] for each in loops) == ["main", "post", "pre"]
    assert {each["step"] for each in loops if each["role"] != "main"} == {-8}
    assert answer["same"]


@pytest.mark.parametrize("version", jvms.NEWEST_VERSIONS)
def test_the_readmes_example_has_one_main_loop(hsdisctl, version):
    example = Path(__file__).parents[3] / "docs/examples/Sum.java"
    printed = hsdisctl("asm", "Sum::add", "--json", "--jdk", jvms.linux_jdk(version), "--", example)
    loops = json.loads(printed.stdout)["compilations"][0]["loops"]
    counted = sorted((each for each in loops if each["step"]), key=lambda each: -each["step"])
    assert counted[0]["role"] == "main"
    assert sorted(each["role"] for each in counted) == ["main", "post", "post", "pre"]
    assert len({str(each["source"]) for each in counted}) == 1
