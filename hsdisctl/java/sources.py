"""Finds the Java source of a class, near the program or in the JDK."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from hsdisctl.java.names import is_in_jdk

# Maven's and Gradle's layouts, also for the modules of a project.
_LAYOUTS = ("src", "src/*/java", "*/src/*/java", "*/*/src/*/java")
_MOST_NEIGHBOURS = 200


@dataclass(frozen=True)
class SourceFile:
    name: str
    lines: tuple[str, ...] = ()
    """Empty if the file was not found."""

    def line(self, number: int | None) -> str:
        return self.lines[number - 1] if number and number <= len(self.lines) else ""


class Sources:
    def __init__(self, given: Sequence[Path], class_path: Sequence[Path], jdk_home: Path) -> None:
        """`given` are source files, folders and archives, which are searched first."""
        self._given = given
        self._class_path = class_path
        self._jdk_archives = (jdk_home / "lib/src.zip", jdk_home / "src.zip")
        self._found: dict[str, SourceFile] = {}

    def of(self, holder: str) -> SourceFile:
        top_level = re.sub(r"(?<=[^.$])\$.*", "", holder)
        if top_level not in self._found:
            package, _, simple = top_level.rpartition(".")
            missing = SourceFile(f"{simple}.java")
            self._found[top_level] = next(self._candidates(package, simple), missing)
        return self._found[top_level]

    def _candidates(self, package: str, simple: str) -> Iterator[SourceFile]:
        relative = Path(*package.split("."), f"{simple}.java")
        archives = [path for path in self._given if path.suffix in (".zip", ".jar")]
        files = [path for path in self._given if path not in archives and path.is_file()]
        yield from _declaring(files, package, simple)
        for archive in archives:
            yield from _in_archive(archive, relative)
        if is_in_jdk(f"{package}."):
            for archive in self._jdk_archives:
                yield from _in_archive(archive, relative)
        for root in self._roots:
            yield from _declaring([root / relative, root / relative.name], package, simple)
        for root in self._roots:  # a class that is not public may be in any file of its package
            neighbours = sorted((root / relative).parent.glob("*.java"))[:_MOST_NEIGHBOURS]
            yield from _declaring(neighbours, package, simple)

    @cached_property
    def _roots(self) -> list[Path]:
        given = [path if path.is_dir() else path.parent for path in self._given]
        # Such as target/classes, build/classes/java/main or build/libs/app.jar.
        projects = [
            folder.parent
            for entry in self._class_path
            for folder in (entry, *entry.parents[:4])
            if folder.name in ("target", "build", "out", "bin", "classes")
        ]
        nearby = [Path.cwd(), *(entry for entry in self._class_path if entry.is_dir())]
        roots = [
            root
            for project in dict.fromkeys([*given, *projects, *nearby])
            for root in (project, *(each for name in _LAYOUTS for each in project.glob(name)))
        ]
        return list(dict.fromkeys(roots))


def _declaring(files: Sequence[Path], package: str, simple: str) -> Iterator[SourceFile]:
    declaration = re.compile(rf"\b(?:class|interface|enum|record)\s+{re.escape(simple)}(?![\w$])")
    for path in files:
        try:
            text = path.read_text("utf-8-sig", errors="replace")
        except OSError:
            continue
        stated = re.search(r"(?m)^\s*package\s+([\w$.]+)\s*;", text)
        is_named = path.stem == simple or declaration.search(text)
        if is_named and (stated[1] if stated else "") == package:
            yield SourceFile(path.name, tuple(text.split("\n")))


def _in_archive(path: Path, relative: Path) -> Iterator[SourceFile]:
    with suppress(OSError, zipfile.BadZipFile, KeyError):
        archive, names = _opened(path)
        member = archive.open(names[relative.as_posix()])
        with io.TextIOWrapper(member, "utf-8-sig", errors="replace") as file:
            text = file.read()
        yield SourceFile(relative.name, tuple(text.split("\n")))


@cache
def _opened(path: Path) -> tuple[zipfile.ZipFile, dict[str, str]]:
    """Also by name without the first folder, which in the JDK's archive is a module's."""
    archive = zipfile.ZipFile(path)
    names = archive.namelist()
    return archive, {name.partition("/")[2]: name for name in names} | {
        name: name for name in names
    }
