"""What the walk asks of a loader, with the answers that most loaders share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.native.binary import Binary, Import, Need
from hsdisctl.native.loader.facts import comes_with
from hsdisctl.native.loader.machine import Machine
from hsdisctl.native.loader.results import LoadEffect, LoadFailure, LoadProblem, SearchPath
from hsdisctl.target import Target


class Module(Struct, eq=False):
    """A library or program in the process."""

    name: str
    """As it was first asked for."""
    binary: Binary | None
    """None if it is assumed."""
    parent: "Module | None" = None
    """The module that needed or opened it."""
    opened: bool = False
    """It came by dlopen or LoadLibrary, not as a dependency."""
    delayed: bool = False
    trusted: bool = False
    """It is part of the operating system, so its own dependencies are not followed."""
    links: "dict[str, Module | None]" = {}
    """What each library that it asks for turned out to be; None if the search failed."""

    @property
    def needed_by(self) -> Path | None:
        asker = None if self.opened else self.parent
        return asker.binary.path if asker and asker.binary else None

    def lineage(self) -> Iterator[tuple["Module", Binary]]:
        """This module, the one that brought it in, and so on up to the program."""
        module: Module | None = self
        while module:
            if module.binary:
                yield module, module.binary
            module = module.parent


class LoadRequest(Struct, frozen=True):
    need: Need
    asker: Module
    opened: bool = False
    """Made by dlopen or LoadLibrary."""


class Objection(Struct, frozen=True):
    """Why a file cannot be used."""

    cause: LoadFailure
    reason: str
    unreadable: bool = False
    only_cpu_differs: bool = False


class Rules(ABC):
    format: ClassVar[str]
    flat_namespace: ClassVar[bool] = False
    """A symbol may come from any library, not only the one that it was linked against."""
    checks_versions: ClassVar[bool] = False
    lookup_searches_dependencies: ClassVar[bool] = True
    c_library: ClassVar[str | None] = None
    """The C library that every process has loaded, on Linux."""

    def __init__(self, machine: Machine, cpu: str, program: Module, folder: Path) -> None:
        self.machine = machine
        self.target = Target(cpu, machine.system)
        self.program = program
        self.program_folder = folder
        self.follow = cache(machine.follow)  # every search meets the same folders

    @abstractmethod
    def folders(self, request: LoadRequest) -> Iterator[SearchPath]:
        """Where a bare name is looked for, in order."""

    @abstractmethod
    def answers_to(self, module: Module, name: str) -> bool:
        """Whether a request for `name` gets this loaded module without a search."""

    @abstractmethod
    def passes_over(self, objection: Objection) -> bool:
        """Whether the search goes on after such a file."""

    def files(self, request: LoadRequest) -> Iterator[SearchPath]:
        """The files that are tried, in order."""
        name = request.need.name
        if self.is_bare(name):
            return (inside(folder, name) for folder in self.folders(request))
        return iter([self.named_file(request)])

    def named_file(self, request: LoadRequest) -> SearchPath:
        """The file that a request with a folder in it means."""
        if request.opened:
            return seen(Path(request.need.name).absolute(), "the path given")
        return self.place(request.need.name, "the path given")

    def is_bare(self, name: str) -> bool:
        return "/" not in name and not Path(name).is_absolute()

    def is_os_library(self, name: str) -> bool:
        return comes_with(self.machine.system, name)

    def trusts(self, place: SearchPath, name: str) -> bool:
        return False

    def start_java(self, jvm: Path) -> None:  # noqa: B027
        """Make the changes that the java launcher makes to its environment."""

    def objection(self, binary: Binary) -> Objection | None:
        if binary.format != self.format:
            reason = f"is for {binary.target}, not {self.target}"
            return Objection(LoadFailure.WRONG_ARCHITECTURE, reason)
        if self.target.cpu not in (binary.cpu, *binary.other_cpus):
            cpus = " and ".join((binary.cpu, *binary.other_cpus))
            reason = f"is for {cpus}, not {self.target.cpu}"
            return Objection(LoadFailure.WRONG_ARCHITECTURE, reason, only_cpu_differs=True)
        if not binary.is_library:
            reason = "is a program or object file, not a shared library"
            return Objection(LoadFailure.NOT_A_LIBRARY, reason)
        return None

    def binds_late(self, symbol: Import) -> bool:
        return symbol.lazy

    def review(
        self, new: Sequence[Module], process: Sequence[Module], problems: list[LoadProblem]
    ) -> list[LoadProblem]:
        """The problems of a load, with those that only this loader has."""
        return problems

    def place(self, text: str, rule: str, *, is_system: bool = False) -> SearchPath:
        """The place that the machine calls `text`."""
        path = self.machine.locate(text)
        return SearchPath(str(path or text), path, rule, is_system)

    def respelled(self, place: SearchPath) -> SearchPath:
        path = place.path and self.machine.respell(place.path)
        return place if path == place.path else replace(place, text=str(path), path=path)

    def beneath(self, folder: Path, rest: str, rule: str) -> SearchPath:
        """The place named by a token such as $ORIGIN, which stands for `folder`, and `rest`."""
        path = Path(f"{folder}{rest}")
        if ".." in path.parts:
            path = self.follow(path.parent) / path.name
        return seen(self.follow(path) if path.name == ".." else path, rule)


def seen(path: Path, rule: str) -> SearchPath:
    return SearchPath(str(path), path, rule)


def inside(folder: SearchPath, name: str) -> SearchPath:
    if folder.path:
        return replace(folder, text=str(folder.path / name), path=folder.path / name)
    separator = "\\" if "\\" in folder.text else "/"
    return replace(folder, text=f"{(folder.text or '.').rstrip(separator)}{separator}{name}")


def base_name(name: str) -> str:
    return PureWindowsPath(name).name


def effect_of(late: bool) -> LoadEffect:
    return LoadEffect.FIRST_CALL if late else LoadEffect.STOPS_LOAD
