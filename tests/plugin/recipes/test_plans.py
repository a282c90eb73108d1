"""The shipped recipes' plans and preflight. Nothing is built."""

import json
import shutil
from itertools import product

import pytest

from hsdisctl.jdk import manifest
from hsdisctl.jdk.identify import identify
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.plugin.recipes.plan import plan_build
from hsdisctl.plugin.recipes.recipe import load_recipe, recipe_names
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.plugin.recipes.script import write_script
from hsdisctl.plugin.recipes.sources import pins
from hsdisctl.target import all_targets, parse_target

HOSTS = ["x86_64-windows", "aarch64-windows", "aarch64-macos", "aarch64-linux", "x86_64-linux-musl"]
WINDOWS_ARM64 = ("--recipe", "jdk-llvm", "--target", "aarch64-windows", "--jdk", "21")


@pytest.fixture
def plan_of(hsdisctl):
    def dry_run(*arguments, **options):
        return json.loads(hsdisctl("build", *arguments, "--dry-run", "--json", **options).stdout)

    return dry_run


def commands(plan):
    return {step["name"]: "\n".join(step["commands"]) for step in plan["steps"]}


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("name", recipe_names())
def test_every_build_is_planned_in_full_or_refused(name, host, tmp_path):
    choices = [{}, {"prefix": tmp_path}] if load_recipe(name).prefix_files else [{}]
    planned = 0
    for target, given in product(all_targets(), choices):
        builder = Host(parse_target(host))
        asked = BuildRequest(target, manifest.rows()[-1], name, sources=given, host=builder)
        for request in () if asked.refusal() else asked.for_each_toolchain():
            script = write_script(plan_build(request))
            recipe = script.plan.recipe
            script.variables.words([recipe.result, *recipe.notices, *recipe.library_folders])
            assert script.steps
            planned += 1
    assert planned or (name == "jdk-binutils" and "linux" not in host)


def test_the_manifest_names_a_source_that_can_build_each_jdk_recipe():
    jdk_recipes = [name for name in recipe_names() if name.startswith("jdk-")]
    for row, name in product(manifest.rows(), jdk_recipes):
        source_row = manifest.row_for((pins()[row.sources[name]].major,))
        assert name in source_row.builds
        assert source_row.build_system == "configure"
        assert load_recipe(name).serves(row)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((*WINDOWS_ARM64, "--toolchain=msvc"), ["only on Windows", "Leave out --toolchain."]),
        ((*WINDOWS_ARM64, "--toolchain=gcc"), ["msvc or zig, not 'gcc'"]),
        (("--recipe=jdk-llvm", "--toolchain=zig"), ["only for Windows"]),
        (("--recipe=jdk-binutils", "--target=x86_64-windows"), ["Linux alone", "--recipe llvm."]),
        (("--recipe=jdk-capstone", "--target=riscv64-linux"), ["x86 and AArch64", "capstone."]),
        (("--recipe=jdk-binutils", "--target=aarch64-macos"), ["another system"]),
        (("--host=x86_64-windows",), ["--dry-run"]),
        (("--shell=fish", "--host=x86_64-windows", "--dry-run"), ["cygwin, msys2, wsl"]),
        (("--recipe=gcc",), ["capstone, llvm, jdk-"]),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(arguments, words, hsdisctl):
    errors = hsdisctl("build", *arguments, "--offline", status=2).stderr
    assert [word for word in words if word not in errors] == []


def test_preflight_lists_all_that_is_missing_before_any_work(hsdisctl, tmp_path, machine_jdk):
    programs, home, prefix = tmp_path / "bin", tmp_path / "a home", tmp_path / "LLVM"
    (prefix / "include/llvm-c").mkdir(parents=True)
    (prefix / "include/llvm-c/lto.h").touch()  # all that the Windows installer has
    programs.mkdir()
    for name in ("bash", "make", "file", "unzip"):
        (programs / name).symlink_to(shutil.which(name))
    (programs / "apt-get").touch(0o755)
    major = 21 if identify(machine_jdk).row.major not in (20, 21) else 25
    given = ("--source", f"prefix={prefix}", "--source", f"boot-jdk={machine_jdk}")
    asked = ("build", "--recipe", "jdk-llvm", "--jdk", major, "--offline", *given)
    errors = hsdisctl(*asked, status=1, env={"PATH": programs, "HSDISCTL_HOME": home}).stderr
    assert "sudo apt-get install autoconf zip g++ build-essential" in errors
    assert "Disassembler.h: LLVM's Windows installer lacks it" in errors
    assert f"a boot JDK {major - 1} or {major}" in errors
    assert f"openjdk-{major}-jdk-headless" in errors
    assert "--recipe llvm" in errors
    assert not home.exists()


def test_a_cross_build_asks_for_its_compiler(plan_of, tmp_path):
    (tmp_path / "apt-get").touch(0o755)
    plan = plan_of("--recipe=jdk-binutils", "--target=arm-linux", env={"PATH": tmp_path})
    assert plan["missing"][0]["remedy"].endswith(" g++-arm-linux-gnueabihf")
    assert "--openjdk-target=arm-linux-gnueabihf" in commands(plan)["Configure the JDK"]


@pytest.mark.parametrize(
    ("recipe", "jdk", "source", "boot_jdks"),
    [("jdk-llvm", 23, 23, "22 or 23"), ("jdk-llvm", 23, 25, "24 or 25"), ("jdk-llvm", 8, 21, "20")],
)
def test_a_jdks_own_source_is_taken_if_it_can_build(
    recipe, jdk, source, boot_jdks, hsdisctl, jdk_source
):
    asked = ("--recipe", recipe, "--jdk", jdk, "--source", f"jdk={jdk_source(source)}")
    result = hsdisctl("build", *asked, "--host", "aarch64-linux", "--dry-run")
    assert f"BOOT_JDK, a JDK {boot_jdks}" in result.stdout


@pytest.mark.parametrize(
    ("recipe", "jdk", "source", "complaint"),
    [
        ("jdk-llvm", 17, 17, "is version 17, not 21"),
        ("jdk-binutils", 21, 21, "is version 21, not 25"),
        ("jdk-capstone", 23, 21, "is version 21, not 23 or 25"),
    ],
)
def test_any_other_jdk_source_is_refused(recipe, jdk, source, complaint, hsdisctl, jdk_source):
    asked = ("--recipe", recipe, "--jdk", jdk, "--source", f"jdk={jdk_source(source)}")
    assert complaint in hsdisctl("build", *asked, "--offline", status=2).stderr


def test_the_plan_says_when_the_source_is_another_jdks(plan_of):
    notes = plan_of("--recipe", "jdk-binutils", "--jdk", "21")["notes"]
    assert "JDK 25's, whose plugin JDK 21 loads: its own cannot build jdk-binutils" in notes[0]
    assert "redistributable" in notes[1]
    assert "source:" not in str(plan_of("--recipe", "jdk-llvm", "--jdk", "21")["notes"])


def test_recipes_lists_targets_and_reasons_for_a_host(hsdisctl):
    listed = json.loads(hsdisctl("recipes", "--host", "x86_64-windows", "--json").stdout)
    recipes = {each["name"]: each for each in listed["recipes"]}
    assert len(recipes["llvm"]["targets"]) == len(all_targets())
    assert recipes["jdk-llvm"]["targets"] == ["x86_64-windows", "aarch64-windows", "x86-windows"]
    assert "Linux" in recipes["jdk-binutils"]["refused"]["x86_64-windows"]
    assert "capstone (default)" in hsdisctl("recipes").stdout


def test_manifest_shows_one_jdk_or_all(hsdisctl):
    row = json.loads(hsdisctl("manifest", "--jdk", "17", "--json").stdout)
    assert row["entry_points"] == ["decode_instructions_virtual"]
    assert {"name": "jdk-binutils", "jdk_source": pins()["jdk-25"].version} in row["recipes"]
    assert "with boot JDK 20 or 21" in hsdisctl("manifest", "--jdk", "1.8").stdout
    assert len(json.loads(hsdisctl("manifest", "--json").stdout)["jdks"]) == len(manifest.rows())
    assert "newer than the manifest" in hsdisctl("manifest", "--jdk", "99").stderr
