"""What goes into a plan and its key, on a made-up recipe."""

import os
from pathlib import Path

import pytest
from msgspec.structs import replace

from hsdisctl.errors import InputError
from hsdisctl.jdk.manifest import row_for
from hsdisctl.plugin.recipes import plan as module
from hsdisctl.plugin.recipes import request, script
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.plugin.recipes.plan import plan_build, plugin_files
from hsdisctl.plugin.recipes.recipe import (
    BootJdkNeed,
    BuildStage,
    Definitions,
    Input,
    Prerequisite,
    Recipe,
    Refusal,
    Remark,
)
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.plugin.recipes.steps import RunStep, Write
from hsdisctl.target import parse_target
from tests.lab.plugins import ENTRY
from tests.plugin.support import put

FAR, WINDOWS = parse_target("s390x-linux"), parse_target("x86_64-windows")
NEVER = {"os": ("macos",)}
JDK = Input("jdk", ("make",), pin_from_manifest=True)


@pytest.fixture
def plan(monkeypatch):
    def make(jdk=21, given=None, host=FAR, **facts):
        recipe = Recipe(name="jdk-llvm", entry_points=(ENTRY,), **facts)
        for user in (module, request):
            monkeypatch.setattr(user, "load_recipe", lambda name: recipe)
        monkeypatch.setattr(request, "recipe_names", lambda: [recipe.name])
        asked = BuildRequest(host, row_for((jdk,)), recipe.name, None, given or {})
        return plan_build(replace(asked, host=Host(host)))

    return make


def test_entries_of_one_name_add_up_and_the_first_names_the_pin(plan):
    inputs = (
        Input("stone", ("a",), "capstone-5"),
        JDK,
        Input("stone", ("never",), when=NEVER),
        Input("stone", ("${cpu}",), "capstone-6"),
    )
    made = plan(inputs=inputs)
    assert [(each.name, each.pin.major, each.parts) for each in made.sources] == [
        ("stone", 5, ("a", "s390x")),
        ("jdk", 21, ("make",)),
    ]
    assert made.jdk_source is made.sources[1]


@pytest.mark.parametrize(
    ("source", "jdk", "is_given", "majors"),
    [
        (JDK, 20, True, (20, 21)),
        (JDK, 21, True, (21,)),
        (JDK, 20, False, (21,)),
        (JDK, 17, True, (21,)),
        (Input("jdk", (), "jdk-21"), 20, True, (21,)),
    ],
)
def test_a_jdks_own_source_may_be_given_if_it_can_build(
    source, jdk, is_given, majors, plan, tmp_path
):
    given = {"jdk": put(tmp_path / "jdk.tar")} if is_given else {}
    assert plan(jdk, given, inputs=(source,)).sources[0].majors == majors


def test_the_key_follows_the_recipe_the_machine_and_the_versions_allowed(plan, tmp_path):
    given = {"jdk": put(tmp_path / "jdk.tar")}
    plans = [plan(), plan(summary="other"), plan(host=WINDOWS)]
    plans += [plan(jdk, given, inputs=(JDK,)) for jdk in (20, 21)]
    assert len({each.key for each in plans}) == 5
    assert plan(17).key == plans[0].key


def test_the_key_follows_the_size_and_time_of_a_program(plan, tmp_path, monkeypatch):
    def key_with(text, time):
        os.utime(put(tmp_path / "cc", text), (time, time))
        return plan(needs=(Prerequisite("cc"), Prerequisite("absent"), Prerequisite(file="a"))).key

    monkeypatch.setattr("shutil.which", {"cc": str(tmp_path / "cc")}.get)
    assert key_with("a", 1) == key_with("b", 1)
    assert len({key_with("a", 1), key_with("a", 2), key_with("ab", 1)}) == 3


def test_the_key_follows_where_the_prefix_is(plan, tmp_path):
    plans = [plan(given={"prefix": at}, prefix_files=("none",)) for at in (tmp_path, Path("/"))]
    assert plans[0].key != plans[1].key


def test_the_last_definition_that_applies_wins(plan):
    variables = (
        Definitions({"a": "1"}),
        Definitions({"a": "2"}),
        Definitions({"a": "3"}, when=NEVER),
    )
    remarks = Remark("A", "${a}"), Remark("B", "", when=NEVER)
    assert list(map(str, plan(variables=variables, remarks=remarks).remarks)) == ["A: 2"]


def test_a_shell_is_used_only_for_a_shell_step_that_applies(plan):
    shell = RunStep("", (), shell=True)
    others = Write("", "", ()), RunStep("", ()), replace(shell, when=NEVER)
    assert not plan(steps=others).uses_shell
    assert plan(steps=others, last_steps=(shell,)).uses_shell


@pytest.mark.parametrize("resumes", [False, True])
def test_a_build_resumes_only_if_its_recipe_does(resumes, plan):
    assert plan(resumes=resumes).resumes is resumes


def test_with_no_other_recipe_there_is_no_way_out(plan):
    with pytest.raises(InputError, match="for s390x-linux on s390x-linux: no") as refusal:
        plan(refusals=(Refusal("no"),), alternative="capstone")
    assert refusal.value.next_step == "No recipe can."


def test_the_plugins_files_are_sorted_and_no_folder_is_one():
    assert list(plugin_files(["hsdis.c", "llvm", "capstone.c"])) == ["capstone.c", "hsdis.c"]


def test_a_shell_step_on_windows_is_respelt_and_the_last_steps_end_the_script(plan):
    step = RunStep("", (("make", "${work}"),), "in")
    made = plan(host=WINDOWS, last_steps=(step,), steps=(replace(step, shell=True),))
    in_shell, direct = script.write_script(made).steps
    work = f"/cygdrive/c/hsdisctl/work/{made.key}"
    assert (in_shell.commands[0][2], in_shell.folder) == (f"cd {work}/in && make {work}", ".")
    assert (direct.commands[0][1], direct.folder) == (rf"C:\hsdisctl\work\{made.key}", "in")


def test_a_stage_is_shared_by_builds_that_give_it_the_same_commands(plan):
    def folders(first_word, **facts):
        stages = tuple(
            BuildStage(name, (RunStep("", ((word, "${work}"),)),))
            for name, word in (("first", first_word), ("second", "${first}"))
        )
        return {each.folder for each in script.write_script(plan(stages=stages, **facts)).stages}

    assert folders("a") == folders("a", summary="another key")
    assert len(folders("a") | folders("b")) == 4


def test_a_recipe_that_refuses_the_given_sources_is_not_its_own_way_out(plan, tmp_path):
    refusals = (Refusal("no", when={"backend": ("prefix",)}),)
    with pytest.raises(InputError) as refusal:
        plan(given={"prefix": tmp_path}, refusals=refusals)
    assert "--recipe" not in refusal.value.next_step


def test_the_boot_jdk_suits_the_input_that_the_recipe_names(plan):
    made = plan(inputs=(Input("stone", (), "capstone-5"), JDK), boot_jdks=(BootJdkNeed("jdk"),))
    assert script.write_script(made).boot_jdk == script.BootJdk(21, (20, 21), None)
