"""A mistake in a recipe is reported when it is read, with its file and key."""

import pytest

from hsdisctl import paths
from hsdisctl.errors import InputError
from hsdisctl.plugin.recipes import recipe
from hsdisctl.plugin.recipes.recipe import RecipePart, load_recipe
from hsdisctl.plugin.recipes.recipe_files import read_merged
from hsdisctl.plugin.recipes.variables import TOOLCHAINS, facts_of, possible_facts
from hsdisctl.target import all_targets
from tests.plugin.support import put

STEP = '[[steps]]\ndo = "run"\nname = "x"\n'
NEVER = 'when = { os = ["macos"], cpu = ["s390x"] }\n'


@pytest.mark.parametrize("file", ["build/mine.toml", "parts/shared.toml"])
@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('[[steps]]\ndo = "dance"\nname = "x"', "'dance' - at `$.steps[0].do`"),
        (STEP + "command = []", "unknown field `command`"),
        (STEP + NEVER + 'commands = [["${typo}"]]', "`steps[0].commands` uses ${typo}"),
        (STEP + 'commands = []\nwhen = { os = ["lnux"] }', "`steps[0].when.os` is 'lnux'"),
        (STEP + 'commands = []\nwhen = { target = ["*-win"] }', "`steps[0].when.target`"),
        (STEP + "commands = []\nwhen = { os = [] }", "$.steps[0].when"),
        (STEP + 'commands = []\nwhen = { os = ["macos"], cup = ["x86"] }', "`steps[0].when.cup`"),
        (
            '[[stages]]\nname = "s"\n[[stages.steps]]\ndo = "run"\nname = "x"\ncommands = []\n'
            'when = { "cpu.llvm" = ["Aarch64"] }',
            "`stages[0].steps[0].when.cpu.llvm` is 'Aarch64'",
        ),
        ('[[variables]]\nset = { a = "${b}", b = ["${c}"], c = "-${a}" }', "through itself: "),
        ("[[variables]]\n" + NEVER + 'set.a = ["${a}", "x"]', "`set.a` is defined through itself"),
        ('boot-jdks = [{ source = "jkd" }]', "`boot-jdks[0].source` names 'jkd'"),
        ('toolchains = ["gcc"]', "$.toolchains[0]"),
        ("[[steps", "Expected ']]'"),
    ],
)
def test_a_mistake_is_named(file, text, complaint, shipped):
    shipped.write("parts/shared.toml", "")
    start = 'summary = "s"\nentry-points = ["e"]\nuses = [{ part = "shared" }]\n'
    shipped.write("build/mine.toml", start)
    shipped.append(file, text)
    with pytest.raises(InputError) as mistake:
        load_recipe("mine")
    assert f"{file} is not valid" in mistake.value.message
    assert complaint in mistake.value.message


@pytest.mark.parametrize(
    ("use", "complaint"),
    [
        ('part = "nowhere"', "no such part"),
        ('part = "shared"', "leads back"),
        ('part = "zig", when = { os = ["linus"] }', r"uses\[0\].when.os"),
    ],
)
def test_a_wrong_use_is_named(use, complaint, shipped):
    shipped.write("build/mine.toml", 'uses = [{ part = "shared" }]')
    shipped.write("parts/shared.toml", f"uses = [{{ {use} }}]")
    with pytest.raises(InputError, match=f"shared.toml is not valid.*{complaint}"):
        load_recipe("mine")


def test_an_input_must_be_pinned(shipped):
    shipped.append("build/capstone.toml", '[[inputs]]\nname = "nowhere"\nunpack = []')
    with pytest.raises(InputError, match="'nowhere' that is not pinned"):
        shipped.plan("capstone")


def test_no_value_that_a_build_can_meet_is_taken_for_a_mistake():
    met = {
        item
        for target in all_targets()
        for host in all_targets()
        for toolchain in TOOLCHAINS
        for has_prefix in (False, True)
        for item in facts_of(target, host, toolchain, has_prefix).items()
    }
    assert met == {(name, value) for name, values in possible_facts().items() for value in values}


@pytest.fixture
def merged(tmp_path, monkeypatch):
    def read(own, **parts):
        monkeypatch.setattr(paths, "shipped", lambda name: tmp_path / name)
        for name, text in parts.items():
            put(tmp_path / f"recipes/parts/{name}.toml", text)
        return read_merged(put(tmp_path / "own.toml", own), RecipePart)

    possible_facts()  # read from the real files, before they are out of reach
    return read


def test_parts_come_first_and_take_on_the_conditions_of_their_uses(merged):
    assert merged(
        'uses = [{ part = "a", when = { os = ["linux"] } }]\nsummary = "own"\nnotices = ["own"]',
        a='uses = [{ part = "b", when = { cpu = ["arm"] } }]\nsummary = "a"\nnotices = ["a"]',
        b='refusals = [{ reason = "no", when = { cross = ["no"] } }]',
    ) == {
        "summary": "own",
        "notices": ["a", "own"],
        "refusals": [
            {"reason": "no", "when": {"os": ("linux",), "cpu": ("arm",), "cross": ["no"]}}
        ],
    }


def test_a_fact_may_not_be_tested_by_both_a_use_and_its_part(merged):
    when = 'when = { os = ["linux"], cpu = ["arm"] }'
    with pytest.raises(InputError, match=r"a\.toml is not valid: `when\.cpu` is also tested"):
        merged(f'uses = [{{ part = "a", {when} }}]', a=f'[[refusals]]\nreason = "no"\n{when}')


def test_two_parts_may_not_use_each_other(merged):
    with pytest.raises(InputError, match=r"b\.toml is not valid: `uses` names 'a', which leads"):
        merged('uses = [{ part = "a" }]', a='uses = [{ part = "b" }]', b='uses = [{ part = "a" }]')


def test_a_circle_of_variables_is_told_in_the_order_of_use(merged):
    with pytest.raises(InputError, match=r"a > b > c > a|b > c > a > b|c > a > b > c"):
        merged('[[variables]]\nset = { a = "${b}", b = "${c}", c = "${a}" }')


@pytest.mark.parametrize("text", ['summary = "s"', 'entry-points = ["e"]'])
def test_a_recipe_needs_both_a_summary_and_entry_points(text, tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "_recipe_files", lambda: {"a": put(tmp_path / "a.toml", text)})
    with pytest.raises(InputError, match="is not a whole recipe"):
        load_recipe("a")


def test_recipes_that_need_nothing_come_first():
    assert recipe.recipe_names() == ["capstone", "llvm", "jdk-binutils", "jdk-capstone", "jdk-llvm"]
