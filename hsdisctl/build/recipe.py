"""A recipe as it is written in recipes/build/, with the parts that it uses merged in."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import msgspec

from hsdisctl import data, paths
from hsdisctl.build.steps import Step
from hsdisctl.build.variables import Conditional, Value, applying
from hsdisctl.errors import InputError
from hsdisctl.jdk import manifest

DEFAULT_RECIPE = "capstone"


class Input(Conditional, frozen=True):
    """Entries of one name add up."""

    name: str
    unpack: tuple[str, ...]
    pin: str | None = None
    """Defaults to the name. The JDK's is chosen by the manifest."""


class Definitions(Conditional, frozen=True):
    set: dict[str, Value]


class Refusal(Conditional, frozen=True):
    reason: str


class Need(Conditional, frozen=True):
    """Something that must be on the machine: one of `program`, `header` and `file`."""

    program: str | None = None
    header: str | None = None
    file: str | None = None
    advice: str | None = None
    """How to get it, where no package has it."""

    @property
    def name(self) -> str:
        return self.program or self.header or self.file or ""


class Stage(Conditional, frozen=True):
    """Steps that fill the folder `name`, which is kept for every build that would repeat them."""

    name: str
    steps: tuple[Step, ...]
    plugin_files: tuple[str, ...] = ()


class Recipe(data.Record, frozen=True):
    name: str
    summary: str
    entry_points: tuple[str, ...]
    refusals: tuple[Refusal, ...] = ()
    needs: tuple[Need, ...] = ()
    inputs: tuple[Input, ...] = ()
    prefix_files: tuple[str, ...] = ()
    plugin_files: tuple[str, ...] = ()
    variables: tuple[Definitions, ...] = ()
    stages: tuple[Stage, ...] = ()
    steps: tuple[Step, ...] = ()
    last_steps: tuple[Step, ...] = ()
    resumes: bool = False
    result: str = "${library}"
    self_contained: bool = False
    library_folders: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    warning: str | None = None

    def refusal(self, facts: Mapping[str, str]) -> str | None:
        return next((each.reason for each in applying(self.refusals, facts)), None)

    def serves(self, row: manifest.Row) -> bool:
        return not set(self.entry_points).isdisjoint(row.entry_points)

    def served_majors(self) -> list[int]:
        return list(dict.fromkeys(row.major for row in manifest.rows() if self.serves(row)))


def recipe_names() -> list[str]:
    names = sorted(path.stem for path in paths.shipped("recipes/build").glob("*.toml"))
    return sorted(names, key=lambda name: name.startswith("jdk-"))


@cache
def load_recipe(name: str) -> Recipe:
    if name not in recipe_names():
        raise InputError(
            f"There is no recipe called {name!r}.", f"Choose one of: {', '.join(recipe_names())}."
        )
    path = paths.shipped(f"recipes/build/{name}.toml")
    return data.load(path, Recipe, lambda raw: _with_parts(raw) | {"name": name})


class _Use(Conditional, frozen=True):
    part: str


def _with_parts(raw: dict[str, Any]) -> dict[str, Any]:
    """Parts come first: lists are joined, and later values win."""
    uses = msgspec.convert(raw.pop("uses", []), list[_Use])
    merged: dict[str, Any] = {}
    for key, value in (item for tables in (*map(_part, uses), raw) for item in tables.items()):
        merged[key] = merged.get(key, []) + value if isinstance(value, list) else value
    return merged


def _part(use: _Use) -> dict[str, Any]:
    """The part, with the condition of its use added to each entry that can have one."""

    def narrowed(entry: Any) -> Any:
        if not isinstance(entry, dict):
            return entry
        own = entry.get("when", {})
        if twice := own.keys() & use.when.keys():
            raise msgspec.ValidationError(f"{use.part} has its own condition on {min(twice)}")
        return entry | {"when": use.when | own}

    return {
        key: list(map(narrowed, value)) if isinstance(value, list) else value
        for key, value in _read_part(use.part).items()
    }


@cache
def _read_part(name: str) -> dict[str, Any]:
    return data.load(paths.shipped(f"recipes/parts/{name}.toml"), dict[str, Any], _with_parts)
