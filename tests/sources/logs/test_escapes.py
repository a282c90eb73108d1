"""An object is said to escape only into what really takes it."""

import json

import pytest

from tests.asm.support import PROGRAMS
from tests.lab import jvms
from tests.lab.cache import run

FLAGS = (
    "-Xbatch",
    "-XX:CompileCommand=exclude,Escapes::main",
    "-XX:CompileCommand=dontinline,Escapes::far*",
)


def remaining(said):
    return {
        each["method"].removeprefix("Escapes::"): [
            x for x in each["allocations"] if not x["eliminated"]
        ]
        for each in reversed(json.loads(said.stdout)["compilations"])
    }


@pytest.mark.parametrize(
    "version", [None, *(pytest.param(each, marks=pytest.mark.lab) for each in (8, 27))]
)
def test_the_bytecode_tells_what_keeps_an_object(hsdisctl, machine_jdk, tmp_path, version):
    jdk = jvms.linux_jdk(version) if version else machine_jdk
    run(jdk / "bin/javac", "-d", tmp_path, PROGRAMS / "Escapes.java")
    asked = ("asm", "--json", "Escapes::*")
    program = ("--", *FLAGS, "-cp", tmp_path, "Escapes")
    found = remaining(hsdisctl(*asked, "--jdk", jdk, "--save", tmp_path / "saved", *program))

    for name in ("another", "overwritten", "returnsAnother"):
        assert [(x["type"], x["kept_by"]) for x in found[name]] == [("Escapes$Point", None)]
    assert [x["kept_by"]["id"] for x in found["returnsIt"]] == ["returned"]
    (point,) = found["throughInlined"]
    assert (point["kept_by"]["callee"], point["kept_by"]["guessed"]) == ("Escapes::farAny", False)
    # C2 puts a String and its array in place of the builder.
    types = {x["type"] for x in found["builds"]}
    assert "java.lang.String" in types
    assert "java.lang.StringBuilder" not in types

    (point,) = remaining(hsdisctl(*asked, "--log", tmp_path / "saved"))["returnsIt"]
    assert (point["kept_by"]["id"], point["kept_by"]["guessed"]) == ("returned", True)
