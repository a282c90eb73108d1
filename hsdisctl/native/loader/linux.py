"""What glibc and musl have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from hsdisctl.files import is_file
from hsdisctl.native.binary import Binary
from hsdisctl.native.loader.facts import matches
from hsdisctl.native.loader.results import LoadEffect, LoadFailure, LoadProblem, SearchPath
from hsdisctl.native.loader.rules import Module, Rules, seen
from hsdisctl.patterns import regex

ORIGIN = regex(r"\$ORIGIN\b|\$\{ORIGIN\}")
_MAX_SETTINGS_FILE = 16 << 20


class Linux(Rules):
    format = "elf"
    flat_namespace = True
    libc_name: ClassVar[str]
    other_libc_name: ClassVar[str]
    other_libc_files: ClassVar[tuple[str, ...]]

    launcher_folders: tuple[SearchPath, ...] = ()

    @abstractmethod
    def launcher_restarts(self, jvm: Path) -> bool:
        """Whether java starts itself again, with its own folders first in LD_LIBRARY_PATH."""

    def start_java(self, jvm: Path) -> None:
        if self.launcher_restarts(jvm):
            rule = "LD_LIBRARY_PATH, as the java launcher sets it"
            self.launcher_folders = (seen(jvm.parent, rule), seen(jvm.parent.parent, rule))

    @cached_property
    def library_path(self) -> str:
        return self.machine.environment.get("LD_LIBRARY_PATH", "")

    def expand(self, text: str, origin: Path, rule: str) -> SearchPath:
        if token := ORIGIN.match(text):
            return self.beneath(origin, text[token.end() :], rule)
        return self.place(text, rule)

    def settings_file(self, name: str) -> bytes | None:
        """The content of one of the machine's files, if it has it."""
        located = self.machine.locate(name)
        if located is None or not is_file(path := self.follow(located)):
            return None
        try:
            with path.open("rb") as file:
                return file.read(_MAX_SETTINGS_FILE)
        except OSError:
            return None

    def review(
        self, new: Sequence[Module], process: Sequence[Module], problems: list[LoadProblem]
    ) -> list[LoadProblem]:
        for module in new:
            needs = module.binary.needed if module.binary else ()
            if module.binary and any(matches(need.name, self.other_libc_files) for need in needs):
                problems = self._blame_libc(module, module.binary, problems)
        return problems

    def _blame_libc(
        self, module: Module, binary: Binary, problems: list[LoadProblem]
    ) -> list[LoadProblem]:
        """Replace the problems that come from needing the other C library by one that says so."""
        consequences = [
            problem
            for problem in problems
            if problem.needed_by == binary.path and matches(problem.name, self.other_libc_files)
        ]
        effects = {problem.effect for problem in consequences} | {LoadEffect.WARNING}
        wrong_libc = LoadProblem(
            LoadFailure.WRONG_LIBC,
            min(effects, key=list(LoadEffect).index),
            f"{binary.path.name} is built for {self.other_libc_name}, not {self.libc_name}.",
            module.name,
            binary.path,
            module.needed_by,
            tuple(symbol for problem in consequences for symbol in problem.symbols),
        )
        return [wrong_libc, *(problem for problem in problems if problem not in consequences)]
