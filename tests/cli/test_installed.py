"""The product installed by pip or uv, and run outside the checkout.

`nox -s wheel` runs the tests named "the_wheel" on any system, so they use no part of the lab.
They install with pip, since uv does not start under wine, where they can be tried.
"""

import json
import os
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

from hsdisctl.native.binary import read_binary
from hsdisctl.target import all_targets, host
from tests.lab import jvms
from tests.lab.cache import ROOT
from tests.support import installed
from tests.support.java import has_assembly, print_hashcode
from tests.support.trees import snapshot

IN_CI = [("wheel", "pip", "newest"), ("git", "uv", "this")]
WAYS = [
    pytest.param(*way, marks=pytest.mark.lab if way in IN_CI else pytest.mark.heavy)
    for way in product(("wheel", "sdist", "git"), ("pip", "uv"), ("this", "newest"))
]
SUM = installed.CHECKOUT / "docs/examples/Sum.java"
TRACELESS = installed.CHECKOUT / "tests/lab/programs/Traceless.java"


@pytest.fixture(scope="session")
def wheel(shared_home, tmp_path_factory):
    if given := os.environ.get("HSDISCTL_TEST_WHEEL"):
        return Path(given).absolute()
    return installed.release_wheel(tmp_path_factory.mktemp("dist"), shared_home)


@pytest.fixture
def package(form, request, tmp_path):
    if form == "wheel":
        return request.getfixturevalue("wheel")
    return installed.GIT_URL if form == "git" else installed.build(form, tmp_path / "dist")


@pytest.fixture
def install(jdk_copy, tmp_path):
    """Installs a package, and returns a function that runs it with an empty HSDISCTL_HOME."""

    def install(package, *how, **settings):
        program = installed.install(package, tmp_path / "environment", *how)
        return runner(program, tmp_path, jdk_copy, settings)

    return install


def runner(program, folder, jdk, settings):
    settings = settings | {"HSDISCTL_HOME": str(folder / "home"), "JAVA_HOME": str(jdk)}

    def hsdisctl(*words, status=0):
        options = {"cwd": folder, "env": os.environ | settings, "stdin": subprocess.DEVNULL}
        command = [program, *map(str, words)]
        result = subprocess.run(command, capture_output=True, timeout=900, **options)
        assert result.returncode == status, (result.stdout + result.stderr).decode(errors="replace")
        return result.stdout.decode(errors="replace")

    return hsdisctl


@pytest.mark.parametrize(("form", "installer", "python"), WAYS)
def test_the_main_job(form, installer, python, package, install, jdk_copy, tmp_path):
    if python == "newest":
        python = jvms.conda("newest-python", "python") / "bin/python"
    else:
        python = sys.executable
    hsdisctl = install(package, installer, python)

    assert "proved" in hsdisctl("install")
    assert has_assembly(print_hashcode(jdk_copy))
    assert (tmp_path / "home/store").exists() == (form != "wheel")
    assert json.loads(hsdisctl("doctor", "--json"))["ok"]
    assert "LLVM-C.dll" in hsdisctl("explain", "missing-dependency")
    assert "safepoint" in hsdisctl("explain", "{poll_return}").lower()
    assert "jdk-llvm" in hsdisctl("recipes")


@pytest.mark.heavy
@pytest.mark.parametrize("form", ["wheel", "git"])
def test_every_kind_of_work(package, install, jdk_copy, tmp_path):
    hsdisctl = install(package)
    (tmp_path / "hex.log").write_text(print_hashcode(jdk_copy))
    assert "[MachCode]" in (tmp_path / "hex.log").read_text()
    assert has_assembly(hsdisctl("decode", "hex.log").replace("MachCode", ""))

    assert "proved" in hsdisctl("install")
    assert json.loads(hsdisctl("doctor", "--json"))["instructions"] > 20

    answer = json.loads(hsdisctl("asm", "Sum::add", "--json", "--html", "asm.html", "--", SUM))
    assert any(loop["vector_bits"] for loop in answer["compilations"][0]["loops"])
    assert "Sum::add" in (tmp_path / "asm.html").read_text("utf-8")

    (tmp_path / "Sum.java").write_text(SUM.read_text().replace("100_000", "2_000_000_000"))
    timing = ("--delay", 3, "--duration", 2, "--html", "profile.html", "--json")
    hottest = json.loads(hsdisctl("profile", *timing, "--", "Sum.java"))["methods"][0]
    assert hottest["method"].startswith("Sum::")
    assert hottest["share"] > 0.5
    assert hottest["method"] in (tmp_path / "profile.html").read_text("utf-8")

    subprocess.run([jdk_copy / "bin/javac", "-d", tmp_path, TRACELESS], check=True)
    java = ("-Xbatch", "-XX:-TieredCompilation", "-XX:CompileThreshold=1000", "Traceless")
    found = json.loads(hsdisctl("bisect", "--json", "--report", "bug", "--", *java, status=1))
    assert (found["verdict"], found["methods"]) == ("jit", ["Traceless::length"])


@pytest.mark.lab
def test_the_wheel_fetches_and_compiles_nothing(wheel, install, jdk_copy, tmp_path):
    assert wheel.stat().st_size < 15e6
    hsdisctl = install(wheel, "pip", **installed.NO_INDEX)

    java = jdk_copy / "bin/java"
    assert has_assembly(hsdisctl("run", "--", java, *jvms.PRINT_HASHCODE, "-version"))
    assert "C2" in hsdisctl("asm", "Sum::add", "--", SUM)
    assert "proved" in hsdisctl("install")
    assert has_assembly(print_hashcode(jdk_copy))
    assert json.loads(hsdisctl("doctor", "--json"))["instructions"] > 20
    for target in all_targets():
        hsdisctl("build", "--jdk", "21", "--target", target, "--offline", "--output", target)
        assert read_binary(tmp_path / str(target) / target.plugin_name).target == target
    assert not list(tmp_path.glob("home/*/*"))


@pytest.mark.lab
def test_the_wheel_from_install_to_uninstall(wheel, machine_jdk, tmp_path):
    """The product, its home, the temporary folder, the JDK and the program have an awkward path."""
    folder = tmp_path / "José da Silva"
    jdk = jvms.copy_jdk(machine_jdk, folder / "jdk")
    shutil.copy(SUM, folder)
    (folder / "temp").mkdir()
    temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder / "temp"))
    program = installed.install(wheel, folder / "environment", "pip")
    hsdisctl = runner(program, folder, jdk, installed.NO_INDEX | temporary)
    before = snapshot(jdk)

    assert "proved" in hsdisctl("install")
    report = json.loads(hsdisctl("doctor", "--json"))
    assert (report["findings"], report["ran"], report["own_plugin"]) == ([], True, True)
    answer = json.loads(hsdisctl("asm", "Sum::add", "--json", "--", folder / SUM.name))
    assert answer["compilations"][0]["loops"]
    hsdisctl("uninstall")
    assert snapshot(jdk) == before


@pytest.mark.lab
@pytest.mark.heavy
def test_the_wheel_has_the_bytes_that_a_rebuild_gives(wheel, install, tmp_path):
    hsdisctl = install(wheel, "pip")
    shutil.copytree(ROOT / "downloads", tmp_path / "home/downloads", copy_function=os.symlink)
    carried, rebuilt = (
        json.loads(hsdisctl("build", "--target", host(), "--json", *options))
        for options in ([], ["--rebuild"])
    )
    assert (carried["bundled"], rebuilt["bundled"], rebuilt["cached"]) == (True, False, False)
    assert carried["sha256"] == rebuilt["sha256"]
