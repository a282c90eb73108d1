"""A recipe as it is written in recipes/build/, with the parts that it uses merged in."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import msgspec

from hsdisctl import data, paths
from hsdisctl.errors import InputError
from hsdisctl.jdk import manifest
from hsdisctl.plugin.recipes.recipe_files import read_merged
from hsdisctl.plugin.recipes.steps import Step
from hsdisctl.plugin.recipes.variables import Conditional, Toolchain, VariableValue, applying

DEFAULT_RECIPE = "capstone"


class Input(Conditional, frozen=True):
    """Entries of one name add up. The first says which pin it is."""

    name: str
    unpack: tuple[str, ...]
    pin: str | None = None
    """Defaults to the name."""
    pin_from_manifest: bool = False
    """It is a JDK's source, which depends on the JDK that is asked for."""


class Definitions(Conditional, frozen=True):
    set: dict[str, VariableValue]


class Refusal(Conditional, frozen=True):
    reason: str


class Remark(Conditional, frozen=True):
    """What whoever gets the result should know about it."""

    label: str
    text: str

    def __str__(self) -> str:
        return f"{self.label}: {self.text}"


class Prerequisite(Conditional, frozen=True):
    """Something that must be on the machine: one of `program`, `header` and `file`."""

    program: str | None = None
    header: str | None = None
    file: str | None = None
    advice: str | None = None
    """How to get it, where no package has it."""

    @property
    def name(self) -> str:
        return self.program or self.header or self.file or ""


class BootJdkNeed(Conditional, frozen=True):
    source: str
    """The input whose version decides which JDKs will do."""


class BuildStage(Conditional, frozen=True):
    """Steps that fill the folder `name`, which is kept for every build that would repeat them."""

    name: str
    steps: tuple[Step, ...]
    plugin_files: tuple[str, ...] = ()


class RecipePart(data.Record, frozen=True, kw_only=True):
    """What any one file may hold."""

    summary: str = ""
    warning: str | None = None
    alternative: str | None = None
    """The recipe to suggest when this one cannot be used."""
    entry_points: tuple[str, ...] = ()
    toolchains: tuple[Toolchain, ...] = ("zig",)
    refusals: tuple[Refusal, ...] = ()
    remarks: tuple[Remark, ...] = ()
    needs: tuple[Prerequisite, ...] = ()
    boot_jdks: tuple[BootJdkNeed, ...] = ()
    inputs: tuple[Input, ...] = ()
    prefix_files: tuple[str, ...] = ()
    plugin_files: tuple[str, ...] = ()
    variables: tuple[Definitions, ...] = ()
    stages: tuple[BuildStage, ...] = ()
    steps: tuple[Step, ...] = ()
    last_steps: tuple[Step, ...] = ()
    resumes: bool = False
    result: str = "${library}"
    self_contained: bool = False
    library_folders: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()


class Recipe(RecipePart, frozen=True):
    name: str

    def refusal(self, facts: Mapping[str, str]) -> str | None:
        return next((each.reason for each in applying(self.refusals, facts)), None)

    def serves(self, row: manifest.ManifestRow) -> bool:
        return not set(self.entry_points).isdisjoint(row.entry_points)

    def served_majors(self) -> list[int]:
        return list(dict.fromkeys(row.major for row in manifest.rows() if self.serves(row)))


def recipe_names() -> list[str]:
    """Those that need nothing on the machine come first."""
    return sorted(_recipe_files(), key=lambda name: not load_recipe(name).self_contained)


@cache
def load_recipe(name: str) -> Recipe:
    if not (path := _recipe_files().get(name)):
        raise InputError(
            f"There is no recipe called {name!r}.", f"Choose one of: {', '.join(recipe_names())}."
        )
    recipe = msgspec.convert(read_merged(path, RecipePart) | {"name": name}, Recipe)
    if not (recipe.summary and recipe.entry_points):
        raise InputError(f"{path} is not a whole recipe.", "Give it `summary` and `entry-points`.")
    return recipe


def _recipe_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(paths.shipped("recipes/build").glob("*.toml"))}
