"""The product as users get it: installed by pip or uv, and run outside the checkout."""

import json
import os
import sys
from itertools import product
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.lab import jvms
from tests.lab.cache import run
from tests.support.java import has_assembly, print_hashcode

CHECKOUT = Path(__file__).parents[2]
IN_CI = [("wheel", "pip", "this"), ("sdist", "uv", "newest"), ("git", "uv", "this")]
WAYS = [
    pytest.param(*way, marks=pytest.mark.lab if way in IN_CI else pytest.mark.heavy)
    for way in product(("wheel", "sdist", "git"), ("pip", "uv"), ("this", "newest"))
]


@pytest.mark.parametrize(("form", "installer", "python"), WAYS)
def test_the_main_job(form, installer, python, jdk_copy, tmp_path):
    uv = (find_uv_bin(), "--system-certs", "--quiet")
    if form == "git":
        package = f"git+{CHECKOUT.as_uri()}"
    else:
        run(
            *uv, "build", f"--{form}", "--python", sys.executable, "-o", tmp_path / "dist", CHECKOUT
        )
        package = next((tmp_path / "dist").glob("hsdisctl-*"))
    if python == "newest":
        python = jvms.conda("newest-python", "python") / "bin/python"
    else:
        python = sys.executable
    environment = tmp_path / "environment"
    if installer == "uv":
        run(*uv, "venv", "--python", python, environment)
        run(*uv, "pip", "install", "--python", environment, package)
    else:
        run(python, "-m", "venv", environment)
        run(environment / "bin/pip", "install", package)

    def hsdisctl(*arguments):
        settings = {"HSDISCTL_HOME": str(tmp_path / "home"), "JAVA_HOME": str(jdk_copy)}
        return run(
            environment / "bin/hsdisctl", *arguments, cwd=tmp_path, env=os.environ | settings
        )

    assert "proved" in hsdisctl("install")
    assert has_assembly(print_hashcode(jdk_copy))
    assert json.loads(hsdisctl("doctor", "--json"))["ok"]
    assert "LLVM-C.dll" in hsdisctl("explain", "missing-dependency")
    assert "safepoint" in hsdisctl("explain", "{poll_return}").lower()
    assert "jdk-llvm" in hsdisctl("recipes")
