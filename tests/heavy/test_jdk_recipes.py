"""The JDK's own configure and make build-hsdis, and the manifest's claims about their results."""

import json

import pytest

from hsdisctl.jdk import manifest
from hsdisctl.plugin.recipes.recipe import load_recipe, recipe_names
from hsdisctl.plugin.recipes.sources import pins
from tests.lab import jvms, sources
from tests.lab.cache import run
from tests.plugin.hsdis.test_in_jvms import with_plugin
from tests.plugin.supply.test_foreign_plugins import starts_and_prints, starts_and_prints_on_windows
from tests.support.java import has_assembly, output_of, print_hashcode

pytestmark = pytest.mark.heavy

VERSIONS = (*jvms.LINUX_VERSIONS, *jvms.NEWEST_VERSIONS)


def source_major(recipe, version):
    """The lab has no source of JDK 27."""
    pin = manifest.row_for((version,)).sources.get(recipe)
    return min(pins()[pin].major, 26) if pin else 25


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("recipe", recipe_names())
def test_the_manifest_is_right_about_each_recipe_in_each_jdk(recipe, version, built):
    plugin = built(recipe, major=source_major(recipe, version))
    output = print_hashcode(jvms.linux_jdk(version), env=with_plugin(plugin))
    assert has_assembly(output) == load_recipe(recipe).serves(manifest.row_for((version,)))


def test_the_rows_marked_as_run_are_those_of_the_lab():
    rows = [row for row in manifest.rows() if row.evidence == "run"]
    assert tuple(row.major for row in rows) == VERSIONS


@pytest.mark.parametrize("recipe", ["jdk-capstone", "jdk-llvm"])
@pytest.mark.parametrize("major", [21, 25])
def test_make_build_hsdis_really_runs(recipe, major, built, heavy_home):
    log = heavy_home / "logs" / f"{built(recipe, major=major).parent.name}.log"
    assert "Finished building target 'build-hsdis'" in log.read_text()


@pytest.mark.parametrize(
    ("recipe", "major"),
    [("jdk-capstone", 21), ("jdk-capstone", 25), ("jdk-llvm", 25), ("jdk-binutils", 25)],
)
def test_cross_builds_for_aarch64(recipe, major, built):
    jvm, folder = jvms.emulated_jvm("aarch64-linux"), built(recipe, "aarch64-linux", major).parent
    assert has_assembly(
        output_of(jvm.command(*jvms.PRINT_HASHCODE, "-version", library_path=folder))
    )


def test_an_installed_capstone_is_left_to_the_system(built):
    plugin = built("jdk-capstone", major=21, prefix="/usr")
    assert not list(plugin.parent.glob("libcapstone*"))
    assert has_assembly(print_hashcode(jvms.linux_jdk(21), env=with_plugin(plugin)))


@pytest.mark.parametrize("major", [21, 25])
def test_an_installed_llvm_travels_with_the_plugin(major, built, hsdisctl, heavy_home, tmp_path):
    prefix = run("llvm-config", "--prefix").strip()
    built("jdk-llvm", major=major, prefix=prefix)
    given = sources.options(**sources.for_recipe("jdk-llvm", major, prefix))
    asked = ["--recipe=jdk-llvm", f"--jdk={major}", *given, "--output", tmp_path / "out", "--json"]
    result = json.loads(hsdisctl("build", *asked, env={"HSDISCTL_HOME": heavy_home}).stdout)
    (carried,) = (tmp_path / "out").glob("libLLVM*")
    assert str(carried) in result["files"]

    home = jvms.copy_jdk(jvms.linux_jdk(major), tmp_path / "jdk")
    hsdisctl("install", home, "--from", result["path"])
    assert has_assembly(print_hashcode(home))
    loads = print_hashcode(home, env={"LD_DEBUG": "libs"})
    assert f"calling init: {home}/bin/../lib/{carried.name}" in loads


def test_binutils_carries_its_warning(built, hsdisctl, heavy_home):
    plugin = built("jdk-binutils")
    assert "redistributable" in plugin.with_name(plugin.name + ".NOTICE.txt").read_text()
    given = sources.options(**sources.for_recipe("jdk-binutils", 25))
    asked = ["--recipe=jdk-binutils", "--jdk=8", "--offline", *given]
    result = hsdisctl("build", *asked, env={"HSDISCTL_HOME": heavy_home})
    assert "redistributable" in result.stderr
    assert "JDK 25's, whose plugin JDK 8 loads" in result.stdout


@pytest.mark.parametrize("route", ["linux", "macos"])
@pytest.mark.parametrize("recipe", recipe_names())
def test_java_starts_with_each_recipes_plugin(recipe, route, built, tmp_path):
    said = starts_and_prints(built(recipe), route, jvms.linux_jdk(25), tmp_path)
    assert ("-agentpath" in said) == (route == "macos" and not recipe.startswith("jdk-"))


@pytest.mark.parametrize("recipe", ["capstone", "llvm", "jdk-capstone", "jdk-llvm"])
def test_java_starts_with_each_recipes_plugin_on_windows(recipe, built, tmp_path):
    starts_and_prints_on_windows(built(recipe, "x86_64-windows", 21), tmp_path)
