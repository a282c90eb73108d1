"""Reads a recipe's file and those of its parts. A mistake is reported with its file and key."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from hsdisctl import data, paths
from hsdisctl.errors import InputError
from hsdisctl.plugin.recipes.variables import PLACES, Condition, Conditional, possible_facts

TomlTables = dict[str, Any]


class _Use(Conditional, frozen=True):
    part: str


class _File(Struct, frozen=True):
    path: Path
    tables: TomlTables
    when: Condition
    """The conditions of the `uses` that led to it."""


def read_merged(path: Path, shape: type[data.Record]) -> TomlTables:
    """Parts come first: lists are joined, and later values win. Each file must fit `shape`."""
    files = list(_with_parts(path, shape, {}, ()))
    _check_variables(files)
    _check_boot_jdks(files)
    merged: TomlTables = {}
    for file in files:
        for key, value in file.tables.items():
            if isinstance(value, list):
                merged[key] = merged.get(key, []) + [_narrowed(entry, file) for entry in value]
            else:
                merged[key] = value
    return merged


def _with_parts(
    path: Path, shape: type[data.Record], when: Condition, users: tuple[Path, ...]
) -> Iterator[_File]:
    uses, tables = _read(path, shape)
    for use in uses:
        part = paths.shipped(f"recipes/parts/{use.part}.toml")
        if not part.is_file():
            raise _mistake(path, f"`uses` names {use.part!r}, and there is no such part")
        if part in (*users, path):
            raise _mistake(path, f"`uses` names {use.part!r}, which leads back to this file")
        yield from _with_parts(part, shape, _both(when, use.when, path), (*users, path))
    yield _File(path, tables, when)


@cache
def _read(path: Path, shape: type[data.Record]) -> tuple[list[_Use], TomlTables]:
    tables = data.load(path, TomlTables)
    own = {key: value for key, value in tables.items() if key != "uses"}
    try:
        uses = msgspec.convert(tables.get("uses", []), list[_Use])
        msgspec.convert(own, shape)
    except msgspec.ValidationError as error:
        raise _mistake(path, str(error)) from error
    for key, pattern in _strings(tables):
        if "when" in key:
            _check_pattern(path, key, pattern)
    return uses, own


def _check_pattern(path: Path, key: Sequence[str], pattern: str) -> None:
    fact = key[key.index("when") + 1]
    if fact not in possible_facts():
        known = ", ".join(sorted(possible_facts()))
        raise _mistake(path, f"`{_dotted(key)}` tests no known fact (there are {known})")
    values = possible_facts()[fact]
    if not any(fnmatchcase(value, pattern) for value in values):
        known = ", ".join(sorted(values))
        raise _mistake(path, f"`{_dotted(key)}` is {pattern!r}, which matches none of {known}")


def _check_variables(files: Sequence[_File]) -> None:
    """Conditions are left aside, so what is wrong for one target is found on every machine."""
    known = {*possible_facts(), *PLACES}
    for tables in (file.tables for file in files):
        known |= {each["name"] for key in ("inputs", "stages") for each in tables.get(key, ())}
        known |= {name for group in tables.get("variables", ()) for name in group["set"]}

    mentions: TopologicalSorter[str] = TopologicalSorter()
    defined_in = {}
    for file in files:
        for key, text in _strings(file.tables):
            for name in data.PLACEHOLDER.findall(text):
                if name not in known:
                    problem = f"`{_dotted(key)}` uses ${{{name}}}, which nothing defines"
                    raise _mistake(file.path, problem)
                if key[0] == "variables":
                    variable = key[key.index("set") + 1]
                    mentions.add(variable, name)
                    defined_in[variable, name] = file.path
    try:
        mentions.prepare()
    except CycleError as error:
        circle = error.args[1][::-1]
        problem = f"`set.{circle[0]}` is defined through itself: {' > '.join(circle)}"
        raise _mistake(defined_in[circle[0], circle[1]], problem) from error


def _check_boot_jdks(files: Sequence[_File]) -> None:
    inputs = {each["name"] for file in files for each in file.tables.get("inputs", ())}
    for file in files:
        for index, need in enumerate(file.tables.get("boot-jdks", ())):
            if need["source"] not in inputs:
                problem = f"`boot-jdks[{index}].source` names {need['source']!r}, which is no input"
                raise _mistake(file.path, problem)


def _strings(value: Any, key: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each string within `value`, with the keys and positions that lead to it."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from _strings(item, (*key, name))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _strings(item, (*key, f"[{index}]") if isinstance(item, dict) else key)


def _dotted(key: Sequence[str]) -> str:
    return ".".join(key).replace(".[", "[")


def _narrowed(entry: Any, file: _File) -> Any:
    if not isinstance(entry, dict):
        return entry
    return entry | {"when": _both(file.when, entry.get("when", {}), file.path)}


def _both(outer: Condition, own: Condition, path: Path) -> Condition:
    if twice := outer.keys() & own.keys():
        raise _mistake(path, f"`when.{min(twice)}` is also tested where this part is used")
    return outer | own


def _mistake(path: Path, problem: str) -> InputError:
    return InputError(
        f"{path} is not valid: {problem}.", "Correct the file, or reinstall hsdisctl."
    )
