"""The ${variables} and `when` conditions of recipes."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from itertools import product
from typing import Annotated, Any, TypeVar

import msgspec

from hsdisctl.data import PLACEHOLDER, Record
from hsdisctl.errors import InputError

T = TypeVar("T")

Condition = dict[str, Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]]
"""Holds if each named fact matches one of its patterns."""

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
