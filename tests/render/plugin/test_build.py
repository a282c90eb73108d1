"""What `build`, `fetch`, `recipes` and `manifest` say."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from hsdisctl import paths
from hsdisctl.jdk.manifest import row_for
from hsdisctl.plugin.recipes.engine import BUNDLE, Built
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.plugin.recipes.plan import plan_build
from hsdisctl.plugin.recipes.recipe import Recipe
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.plugin.recipes.script import write_script
from hsdisctl.plugin.recipes.store import StoreEntry
from hsdisctl.render.plugin import build as view
from hsdisctl.render.plugin import manifest, recipes
from hsdisctl.target import parse_target
from tests.support.paper_jdk import paper_jdk
from tests.support.screen import plain

LINUX, WINDOWS = parse_target("x86_64-linux"), parse_target("x86_64-windows")
NAME = "hsdis-amd64.so"
FILES = {NAME: "abc", f"{NAME}.NOTICE.txt": "def", "libstone.so": "123"}


def request(recipe="capstone", major=21, target=LINUX, host=LINUX, **more):
    return BuildRequest(target, row_for((major,)), recipe, host=Host(host), **more)


def built(folder=Path("/store/x"), cached=False):
    return Built(StoreEntry(folder, "capstone", LINUX, FILES, {}), cached)


@pytest.mark.parametrize(
    ("cached", "is_bundled", "is_copy", "words"),
    [
        (False, False, True, "Built"),
        (True, False, False, "Already built"),
        (True, True, False, "Came with hsdisctl:"),
        (True, False, True, "Copied from an earlier build to"),
        (True, True, True, "Copied from hsdisctl itself to"),
    ],
)
def test_how_the_plugin_was_made(cached, is_bundled, is_copy, words):
    result = built((paths.shipped(BUNDLE) if is_bundled else Path("/store")) / "x", cached)
    path = Path("/out", NAME) if is_copy else result.entry.library
    plan = plan_build(request())
    assert plain(view.built_lines(plan, result, path)).startswith(f"{words} {path}\n")
    described = view.built_json(plan, result, path)
    assert [described[key] for key in ("cached", "bundled")] == [cached, is_bundled]
    assert described["files"] == [path.with_name(name) for name in FILES]
    assert "capstone" not in described["other_recipes"]


@pytest.mark.parametrize(
    ("jdk", "step"),
    [
        (paper_jdk(), "Next: hsdisctl install /jdk"),
        (paper_jdk(target="aarch64-linux"), "Next, with your JDK's home: hsdisctl install JDK"),
        (None, "Next, with your JDK's home: hsdisctl install JDK"),
    ],
)
def test_only_a_jdk_of_the_same_target_is_offered_the_plugin(jdk, step):
    text = plain(view.built_lines(plan_build(request(jdk=jdk)), built(), Path("/out", NAME)))
    assert text.endswith(f"{step} --from /out/{NAME}\n")
    assert "  needs    libstone.so, beside it\n  sha256   abc\n  others   --recipe " in text
    assert "  serves   JDK 8 to " in text
    assert (f"  JDK      {jdk}\n" in text) == bool(jdk)


def test_a_plugin_for_another_machine_is_installed_without_a_path_of_this_one():
    plan = plan_build(request(host=WINDOWS))
    assert plain(view.built_lines(plan, built(), Path("/out", NAME))).endswith(
        "Next, copy its folder to the x86_64-linux machine, and run this in it: "
        f"hsdisctl install --from {NAME}\n"
    )


@pytest.mark.parametrize(
    ("major", "note"),
    [
        (21, None),
        (17, "JDK 21's, whose plugin JDK 17 loads: its own cannot build jdk-capstone"),
        (20, "JDK 21's, whose plugin JDK 20 loads; --source jdk=PATH builds its own"),
    ],
)
def test_why_another_jdks_source_is_built(major, note):
    assert view.source_note(plan_build(request("jdk-capstone", major))) == note


def test_a_plan_for_another_machine_lists_its_needs_and_misses_nothing():
    script = write_script(plan_build(request("jdk-capstone", target=WINDOWS, host=WINDOWS)))
    text, described = plain(view.plan_lines(script)), view.plan_json(script)
    assert text.startswith("Plan: jdk-capstone for x86_64-windows on x86_64-windows, in C:\\")
    assert "  needs: Visual Studio with the C++ workload, and Cygwin, MSYS2 or WSL\n" in text
    assert "  needs: BOOT_JDK, a JDK 20 or 21\n" in text
    assert f"\n1. {described['steps'][0]['name']}\n" in text
    assert "Missing on this machine" not in text
    assert (described["host"], described["missing"]) == (WINDOWS, [])


def test_fetched_inputs_are_told_from_those_that_were_there(tmp_path, monkeypatch):
    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path))
    asked = request(target=WINDOWS, host=WINDOWS)
    old, new = inputs = plan_build(asked).sources[:2]
    (tmp_path / "downloads").mkdir()
    old.archive.path.write_bytes(bytes(1_500_000))
    new.archive.path.touch()
    assert plain(view.fetched_lines(asked, inputs, [new])).splitlines() == [
        f"The inputs of capstone on x86_64-windows are in {tmp_path}/downloads",
        f"  present    1.5 MB  {old.archive.file}",
        f"  fetched    0.0 MB  {new.archive.file}",
        "Next: copy them to downloads in its HSDISCTL_HOME, and run "
        "hsdisctl build --recipe capstone --offline",
    ]
    listed = view.fetched_json(asked, inputs, [new])["inputs"]
    assert [(it["name"], it["cached"]) for it in listed] == [(old.name, True), (new.name, False)]


@pytest.mark.parametrize(("name", "is_default"), [("capstone", True), ("jdk-capstone", False)])
def test_a_recipe_serves_or_refuses_each_target(name, is_default):
    described = recipes.recipe_json(request(name))
    assert described["default"] is is_default
    assert LINUX in described["targets"]
    assert not {*map(str, described["targets"])} & {*described["refused"]}
    text = plain(recipes.recipe_lines([request(name)]))
    assert text.startswith(f"{name} (default): " if is_default else f"{name}: ")
    assert text.count("\n  targets  ") == 1
    assert text.endswith("\n\nTargets are those that can be built on x86_64-linux.\n")


@pytest.mark.parametrize(
    ("major", "field", "words"),
    [
        (8, "entry point", "decode_instructions_virtual or decode_instructions"),
        (8, "search order", "VM/[lib]NAME, VM/NAME, VM/../NAME, NAME"),
        (8, "-Xlog:os", "does not exist"),
        (8, "own source", "builds none of the recipes"),
        (17, "VM folder", "lib/server or bin/server"),
        (17, "on failure", "says nothing"),
        (17, "-Xlog:os", "lists each attempt"),
        (21, "APX code", "never"),
        (21, "own source", "builds jdk-capstone, jdk-llvm"),
        (21, "capstone", "hsdisctl's own plugin"),
        (25, "APX code", "with -XX:+UseAPX; Capstone cannot read it"),
        (25, "boot JDK", "24 or 25, for its own source"),
    ],
)
def test_a_row_of_the_manifest(major, field, words):
    assert f"\n  {field:14}{words}\n" in plain(manifest.row_lines(row_for((major,))))


def test_which_source_serves_a_jdk():
    row = row_for((17,))
    names = ("capstone", "jdk-capstone", "jdk-binutils", "unheard-of")
    cells = [manifest.compatibility(row, name) for name in names]
    assert cells == ["yes", "from 21", "from 25", "no"]
    sources = {each["name"]: each["jdk_source"] for each in manifest.row_json(row)["recipes"]}
    assert (sources["capstone"], sources["jdk-capstone"][:2]) == (None, "21")


def test_a_plan_has_the_same_inputs_notes_and_steps_in_text_and_json():
    plan = plan_build(request("jdk-capstone", 17, target=WINDOWS, host=WINDOWS))
    script = write_script(plan)
    lines, described = plain(view.plan_lines(script)).splitlines(), view.plan_json(script)
    assert [x for x in lines if x.startswith("  input: ")] == [
        f"  input: {each} (SHA-256 {each.identity})" for each in plan.sources
    ]
    assert described["notes"][0] == f"source: {view.source_note(plan)}"
    rest = [f"  {note}" for note in described["notes"]]
    for number, step in enumerate(described["steps"], 1):
        rest += [f"{number}. {step['name']}", *(f"   {each}" for each in step["commands"])]
    assert lines[-len(rest) :] == "\n".join(rest).splitlines()
    shared = [step for stage in script.stages for step in stage.steps]
    assert [x["name"] for x in described["steps"]] == [x.name for x in (*shared, *script.steps)]


def test_a_plugin_from_another_jdks_source_says_so():
    plan = plan_build(request("jdk-capstone", 17))
    text = plain(view.built_lines(plan, built(), Path("/out", NAME)))
    assert "\n  target   x86_64-linux\n  recipe   jdk-capstone: " in text
    assert f"\n  source   {view.source_note(plan)}\n" in text


@pytest.mark.parametrize(("recipe", "option"), [("capstone", ""), ("jdk-capstone", " --jdk 21")])
def test_the_offline_build_names_the_jdk_if_an_input_follows_it(
    recipe, option, tmp_path, monkeypatch
):
    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path))
    asked = request(recipe, target=WINDOWS, host=WINDOWS)
    inputs = plan_build(asked).sources
    (tmp_path / "downloads").mkdir()
    for each in inputs:
        each.archive.path.touch()
    text = plain(view.fetched_lines(asked, inputs, []))
    assert text.endswith(f" --recipe {recipe}{option} --offline\n")


@pytest.mark.parametrize(("columns", "room"), [("62", 50), ("20", 30)])
def test_a_recipes_field_wraps_below_its_name(columns, room, monkeypatch):
    monkeypatch.setenv("COLUMNS", columns)
    text = f"{'x' * (room - 2)} y {'x' * (room - 3)} a-b"
    monkeypatch.setattr(recipes, "served_jdks", lambda recipe: text)
    assert plain(recipes.recipe_lines([request()])).splitlines()[1:4] == [
        f"  serves   {'x' * (room - 2)} y",
        f"           {'x' * (room - 3)}",
        "           a-b",
    ]


def test_a_served_row_names_the_boot_jdk_of_the_source_that_is_built():
    lines = plain(manifest.row_lines(row_for((17,)))).splitlines()
    (line,) = (each for each in lines if each.startswith("  jdk-capstone"))
    assert line.endswith(", with boot JDK 20 or 21")


def test_the_manifest_has_a_column_for_each_recipe():
    headings, *rows = (x.split("  ") for x in plain(manifest.manifest_lines()).splitlines())
    (row,) = (each for each in rows if each[0] == row_for((17,)).since)
    cells = dict(zip(*([x.strip() for x in each if x] for each in (headings, row)), strict=True))
    names = ("Boot JDK", "capstone", "jdk-capstone")
    assert [cells[name] for name in names] == ["16 or 17", "yes", "from 21"]


def test_an_input_that_the_user_gave_is_not_listed_as_fetched():
    given = [SimpleNamespace(given=Path("own"), follows_jdk=False)]
    assert view.fetched_json(request(), given, [])["inputs"] == []
    assert len(list(view.fetched_lines(request(), given, []))) == 2


def test_inputs_for_this_machine_need_no_copying():
    here = BuildRequest(LINUX, row_for((21,)), "capstone")
    last = plain(view.fetched_lines(here, [], [])).splitlines()[-1]
    assert last == "Next: hsdisctl build --recipe capstone --offline"


def test_a_recipe_that_builds_for_no_target_says_why(monkeypatch):
    monkeypatch.setattr(BuildRequest, "able_targets", lambda self: [])
    monkeypatch.setattr(BuildRequest, "refusal", lambda self: "It cannot.")
    assert "\n  targets  none: It cannot.\n" in plain(recipes.recipe_lines([request()]))


def test_the_only_able_recipe_has_no_others(monkeypatch):
    plan = plan_build(request())
    monkeypatch.setattr(BuildRequest, "able_recipes", lambda self: ["capstone"])
    assert "  others " not in plain(view.built_lines(plan, built(), Path("/out", NAME)))


def test_a_recipe_that_does_not_serve_a_jdk_is_not_listed(monkeypatch):
    monkeypatch.setattr(Recipe, "serves", lambda self, row: self.name == "capstone")
    assert manifest.row_json(row_for((21,)))["recipes"] == [
        {"name": "capstone", "jdk_source": None}
    ]


def test_our_own_plugin_needs_no_boot_jdk():
    script = write_script(plan_build(request(target=WINDOWS, host=WINDOWS)))
    assert "BOOT_JDK" not in plain(view.plan_lines(script))
