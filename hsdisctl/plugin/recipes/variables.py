"""The ${variables} and `when` conditions of recipes, and the facts that those can test."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cache
from itertools import cycle, product
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec

from hsdisctl.data import PLACEHOLDER, Record
from hsdisctl.errors import InputError
from hsdisctl.target import Target, all_targets

T = TypeVar("T")

Condition = dict[str, Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]]
"""Holds if each named fact matches one of its patterns."""

Toolchain = Literal["unix", "msvc", "zig"]
TOOLCHAINS: tuple[Toolchain, ...] = get_args(Toolchain)

VariableValue = str | tuple[str, ...]

PLACES = ("work", "jobs", "prefix", "boot-jdk", "python", "visual-studio", "visual-studio-year")
"""The variables that script.py supplies, besides the folder of each input and stage."""


class Conditional(Record, frozen=True, kw_only=True):
    when: Condition = msgspec.field(default_factory=dict)


C = TypeVar("C", bound=Conditional)


def applying(entries: Iterable[C], facts: Mapping[str, str]) -> list[C]:
    return [entry for entry in entries if holds(entry.when, facts)]


def holds(condition: Condition, facts: Mapping[str, str]) -> bool:
    return all(
        name in facts and any(fnmatchcase(facts[name], pattern) for pattern in patterns)
        for name, patterns in condition.items()
    )


class Variables:
    """`facts` are taken literally; a recipe's `definitions` may refer to facts and each other."""

    def __init__(self, facts: Mapping[str, str], definitions: Mapping[str, VariableValue]) -> None:
        self._facts = facts
        self._definitions = definitions

    def words(self, templates: Iterable[str]) -> list[str]:
        """A word that names a list is repeated for each item: -I${dirs} gives -Ia -Ib."""
        words = []
        for template in templates:
            pieces = PLACEHOLDER.split(template)
            choices = [self._lookup(p) if i % 2 else [p] for i, p in enumerate(pieces)]
            words += ["".join(choice) for choice in product(*choices)]
        return words

    def text(self, template: str) -> str:
        return PLACEHOLDER.sub(lambda match: " ".join(self._lookup(match[1])), template)

    def fill(self, record: T) -> T:
        """A copy of a record with every string in it expanded."""
        return msgspec.convert(self._expand(msgspec.to_builtins(record)), type(record))

    def _expand(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {key: self._expand(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            are_words = all(isinstance(item, str) for item in value)
            return self.words(value) if are_words else [self._expand(item) for item in value]
        return value

    def _lookup(self, name: str) -> list[str]:
        if name not in self._definitions:
            if name not in self._facts:
                raise InputError(
                    f"The recipe uses ${{{name}}}, which is not defined for this build.",
                    "Define it under [[variables]], or put a `when` on what uses it.",
                )
            return [self._facts[name]]
        value = self._definitions[name]
        return [self.text(value)] if isinstance(value, str) else self.words(value)


def facts_of(target: Target, host: Target, toolchain: str, has_prefix: bool) -> dict[str, str]:
    """What a `when` condition can test. None of these facts depends on a path."""
    facts = {
        "target": str(target),
        "cpu": target.cpu,
        "system": target.system,
        "os": target.os,
        "triple": target.triple,
        "library": target.plugin_name,
        "host": str(host),
        "host.os": host.os,
        "host.triple": "native",
        "host.exe": ".exe" if host.os == "windows" else "",
        "cross": _crossing(target, host),
        "toolchain": toolchain,
        "backend": "prefix" if has_prefix else "source",
    }
    facts |= {f"cpu.{tool}": name for tool, name in target.cpu_names.items()}
    if host in all_targets():
        facts["host.triple"] = host.triple
        facts |= {f"host.cpu.{tool}": name for tool, name in host.cpu_names.items()}
    return facts


@cache
def possible_facts() -> dict[str, set[str]]:
    """Every value that each fact can have. A sample of builds shows them all, and is quick."""
    targets = all_targets()
    pairs = [(each, each) for each in targets] + [(each, targets[0]) for each in targets]
    possible = defaultdict(set)
    for pair, choices in zip(pairs, cycle(product(TOOLCHAINS, (False, True))), strict=False):
        for name, value in facts_of(*pair, *choices).items():
            possible[name].add(value)
    return dict(possible)


def _crossing(target: Target, host: Target) -> str:
    if target == host:
        return "no"
    return "cpu" if target.system == host.system else "system"
