"""A recipe as it is written in recipes/build/, with the parts that it uses merged in."""

from fnmatch import fnmatchcase
from functools import cache
from typing import Any

import msgspec

from hsdisctl import data, paths
from hsdisctl.build.steps import Step
from hsdisctl.build.variables import Condition, Value
from hsdisctl.errors import InputError
from hsdisctl.jdk import manifest
from hsdisctl.target import Target, all_targets, host

DEFAULT_RECIPE = "capstone"


class Input(data.Record, frozen=True):
    unpack: tuple[str, ...]
    pin: str | None = None
    """Left out for the JDK's source, which the manifest chooses."""


class Definitions(data.Record, frozen=True):
    set: dict[str, Value]
    when: Condition | None = None


class Recipe(data.Record, frozen=True):
    name: str
    summary: str
    entry_points: tuple[str, ...]
    steps: tuple[Step, ...]
    inputs: dict[str, Input] = msgspec.field(default_factory=dict)
    variables: tuple[Definitions, ...] = ()
    targets: tuple[str, ...] = ("*",)
    native_only: bool = False
    programs: tuple[str, ...] = ()
    self_contained: bool = False
    result: str = "${library}"
    notices: tuple[str, ...] = ()

    def builds_for(self) -> tuple[Target, ...]:
        """The targets that it can build for on this host."""
        candidates = (host(),) if self.native_only else all_targets()
        return tuple(t for t in candidates if any(fnmatchcase(str(t), p) for p in self.targets))

    def serves(self, row: manifest.Row) -> bool:
        return not set(self.entry_points).isdisjoint(row.entry_points)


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


def _with_parts(raw: dict[str, Any]) -> dict[str, Any]:
    """Parts come first: lists are joined, tables are merged, and later values win."""
    parts = [
        data.load(paths.shipped(f"recipes/parts/{name}.toml"), dict[str, Any], _with_parts)
        for name in raw.pop("uses", [])
    ]
    merged: dict[str, Any] = {}
    for key, value in (item for tables in (*parts, raw) for item in tables.items()):
        if isinstance(value, list):
            merged[key] = merged.get(key, []) + value
        elif isinstance(value, dict):
            merged[key] = merged.get(key, {}) | value
        else:
            merged[key] = value
    return merged
