"""OpenJDK's own build, with MSVC and Cygwin. `nox -s msvc` runs this on a Windows machine."""

import json
import sys

import pytest

from tests.support.java import has_assembly, print_hashcode

pytestmark = [pytest.mark.heavy, pytest.mark.skipif(sys.platform != "win32", reason="needs MSVC")]


@pytest.mark.parametrize("recipe", ["jdk-capstone", "jdk-llvm"])
def test_the_jvm_prints_assembly_with_it(recipe, hsdisctl, jdk_copy):
    options = ("--recipe", recipe, "--jdk", jdk_copy, "--shell", "cygwin", "--json")
    built = json.loads(hsdisctl("build", *options, timeout=4 * 3600).stdout)
    assert built["toolchain"] == "msvc"  # by default, not by --toolchain
    assert "proved" in hsdisctl("install", jdk_copy, "--from", built["path"]).stdout
    assert has_assembly(print_hashcode(jdk_copy))
