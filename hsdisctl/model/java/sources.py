"""Finds the source of a class, near the program or in the JDK."""

import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

from msgspec import Struct

from hsdisctl.model.java.classes import ClassPath, ClassPathEntry, is_newer, read_file
from hsdisctl.model.java.names import is_in_jdk, top_level
from hsdisctl.patterns import regex

SUFFIXES = (".java", ".kt", ".kts", ".scala", ".clj", ".cljc", ".groovy")

# Those of Maven, Gradle, sbt and Leiningen, also for the modules of a project.
_LAYOUTS = (
    "src",
    *(f"{top}src/*/[jkscg]*" for top in ("", "*/", "*/*/")),
    "target/generated-*sources/*",
)
_MOST_NEIGHBOURS = 200
_PACKAGE = regex(r"(?m)^\s*package\s+(?!object\b)([\w$.]+)")
_EXPANSION = regex(r"(?m)^(\d+)(?:#\d+)?(?:,(\d+))?:(\d+)(?:,(\d+))?$")


class SourceFile(Struct, frozen=True, cache_hash=True):
    name: str
    lines: tuple[str, ...] = ()
    """Empty if the file was not found."""
    modified: float = 0
    """In milliseconds since 1970. It is 0 for a file in an archive."""

    @property
    def checksum(self) -> int:
        return zlib.crc32("\n".join(self.lines).encode())

    def line(self, number: int | None) -> str:
        return self.lines[number - 1] if number and number <= len(self.lines) else ""


class Sources:
    def __init__(
        self,
        given: Sequence[Path],
        class_path: Sequence[Path],
        jdk_home: Path | None,
        is_stale: Callable[[str], bool] = lambda holder: False,
        saved_checksums: Mapping[str, int] | None = None,
    ) -> None:
        """`given` are source files, folders and archives, which are searched first.

        A class for which `is_stale` holds, or whose source no longer has its saved checksum, gets
        its file's name and none of its lines.
        """
        self._given, self._is_stale = given, is_stale
        self._class_path, self._saved_checksums = class_path, saved_checksums or {}
        self._classes = ClassPath(class_path)
        places = ("lib/src.zip", "src.zip", "../src.zip")
        self._jdk_archives = [jdk_home / each for each in places] if jdk_home else []
        self._by_class: dict[str, SourceFile] = {}
        self._by_name: dict[tuple[str, str], SourceFile] = {}

    def of(self, holder: str) -> SourceFile:
        if holder not in self._by_class:
            found = self._on_disk(holder)
            is_other = self._is_stale(holder) or self.has_changed(holder)
            self._by_class[holder] = SourceFile(found.name) if is_other else found
        return self._by_class[holder]

    def name_of(self, holder: str) -> str:
        """Its file's name. The JDK's follow from the class, and its archive is slow to open."""
        if is_in_jdk(holder) and not self._given:
            return f"{top_level(holder).rpartition('.')[2]}.java"
        return self.of(holder).name

    def has_changed(self, holder: str) -> bool:
        """Whether its source is at hand, and is not the one whose checksum was saved."""
        if holder not in self._saved_checksums:
            return False
        found = self._on_disk(holder)
        return bool(found.lines) and found.checksum != self._saved_checksums[holder]

    def checksums(self, holders: Iterable[str], jvm_started: int) -> dict[str, int]:
        """To be saved with code. A file that the JVM cannot have run gets one that fits none."""
        if not jvm_started:  # as when a recording is saved again
            return dict(self._saved_checksums)
        checksums = {}
        for holder in sorted(each for each in holders if not is_in_jdk(each)):
            if (file := self._on_disk(holder)).lines:
                is_other = self._is_stale(holder) or is_newer(file.modified, jvm_started)
                checksums[holder] = -1 if is_other else file.checksum
        return checksums

    def expansions(self, holder: str) -> dict[int, int]:
        """Maps each line that Kotlin made up for an inline function to the line of its call."""
        found = None if is_in_jdk(holder) else self._classes.find(holder)
        table = found.source_map.partition("*S KotlinDebug")[2] if found else ""
        return {
            int(first) + line * int(each or 1) + step: int(start) + line
            for start, count, first, each in _EXPANSION.findall(table)
            for line in range(int(count or 1))
            for step in range(int(each or 1))
        }

    def _on_disk(self, holder: str) -> SourceFile:
        outermost = top_level(holder)
        package, _, simple = outermost.rpartition(".")
        stated = self._stated_name(holder) or self._stated_name(outermost)
        if (key := (package, stated or simple)) not in self._by_name:
            self._by_name[key] = self._find(package, simple, stated)
        return self._by_name[key]

    def _stated_name(self, holder: str) -> str | None:
        found = None if is_in_jdk(holder) else self._classes.find(holder)
        return re.split(r"[\\/]", found.source_file)[-1] if found and found.source_file else None

    def _find(self, package: str, simple: str, stated: str | None) -> SourceFile:
        """Without a class file, its name is a guess. Clojure's classes seldom have one."""
        is_java = is_in_jdk(f"{package}.") or bool(self._given and self._given[0].suffix == ".java")
        guesses = [f"{simple.removesuffix('Kt')}.kt", f"{simple}.scala", f"{simple}.clj"]
        names = [stated] if stated else [f"{simple}.java", *guesses]
        candidates = (each for name in names for each in self._named(package, simple, name))
        found = next(candidates, None) or (not stated and next(self._others(package, simple), None))
        return found or SourceFile(stated or simple + ".java" * is_java)

    def _named(self, package: str, simple: str, name: str) -> Iterator[SourceFile]:
        relative = Path(*package.split("."), name)
        files = [path for path in self._given if path.suffix not in (".zip", ".jar")]
        yield from _in_package([path for path in files if path.name == name], package)
        yield from _in_package(files, package, declaring=simple)
        archives = [path for path in self._given if path not in files]
        for archive in [*archives, *(self._jdk_archives if is_in_jdk(f"{package}.") else ())]:
            yield from _in_archive(archive, relative)
        if is_in_jdk(f"{package}.") and not self._given:
            return
        # Kotlin and Scala let a file lie anywhere, and their custom is to leave outer folders out.
        tails = [Path(*relative.parts[start:]) for start in range(len(relative.parts))]
        yield from _in_package([root / tail for tail in tails for root in self._roots], package)
        for jar in (entry for entry in self._class_path if entry.suffix == ".jar"):
            yield from _in_archive(jar.with_name(f"{jar.stem}-sources.jar"), relative)
            if name.endswith(".clj"):
                yield from _in_archive(jar, relative)

    def _others(self, package: str, simple: str) -> Iterator[SourceFile]:
        """A class that is not public may be in any file of its package."""
        for root in self._roots:
            neighbours = sorted(root.joinpath(*package.split(".")).glob("*.java"))
            yield from _in_package(neighbours[:_MOST_NEIGHBOURS], package, declaring=simple)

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


def _in_package(files: Sequence[Path], package: str, declaring: str = "") -> Iterator[SourceFile]:
    declaration = re.compile(
        rf"\b(?:class|interface|enum|record)\s+{re.escape(declaring)}(?![\w$])"
        rf"|\(ns\s+{re.escape(f'{package}.{declaring}'.lstrip('.')).replace('_', '[-_]')}[\s)]"
    )
    for path in files:
        if path.suffix.startswith(".clj") or _package_of(path) == package:
            text = _text(read_file(path) or b"")
            if text and (not declaring or declaration.search(text)):
                yield _source(path.name, text, path.stat().st_mtime * 1000)


@cache
def _package_of(path: Path) -> str:
    """A command may name hundreds of sources, and each class is looked for in all of them."""
    return ".".join(_PACKAGE.findall(_text(read_file(path) or b"")))


def _in_archive(path: Path, relative: Path) -> Iterator[SourceFile]:
    archive, tops = _opened(path)
    for content in filter(None, (archive.read(top + relative.as_posix()) for top in tops)):
        yield _source(relative.name, _text(content))


@cache
def _opened(path: Path) -> tuple[ClassPathEntry, list[str]]:
    """With the folders that the packages may lie in. In the JDK's archive they are modules."""
    archive = ClassPathEntry(path)
    tops = {name[: name.find("/") + 1] for name in archive.members()}
    return archive, sorted({"", *tops})


def _source(name: str, text: str, modified: float = 0) -> SourceFile:
    return SourceFile(name, tuple(text.removesuffix("\n").split("\n")), modified)


def _text(content: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", errors="replace").read()
