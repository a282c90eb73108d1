"""The classes and methods that a program has, whether they ran or not."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from hsdisctl.model.java import classfile, runtime
from hsdisctl.model.java.classfile import ClassFile

_MOST_FOLDERS = 3000
"""The default class path is the working directory, which may be a whole disk."""
_START_TIME_ERROR = 1000
"""Milliseconds. Linux counts a process's start from a boot time in whole seconds."""
_NESTED = ("", "BOOT-INF/classes/", "WEB-INF/classes/")
_UNREADABLE = (OSError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


class ClassPathEntry:
    """A folder or a jar. One that cannot be read is empty, as it is to the JVM."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_folder = path.is_dir()

    def read(self, name: str) -> bytes | None:
        if not self._jar:
            return read_file(self.path / name)
        for prefix in _NESTED:
            with suppress(*_UNREADABLE):
                return self._jar.read(prefix + name)
        return None

    def members(self) -> list[str]:
        return self._jar.namelist() if self._jar else []

    def class_bytes(self, holder: str) -> bytes | None:
        return self.read(classfile.file_of(holder))

    def modified(self, holder: str) -> float:
        """When this class's file or jar was last written, in milliseconds since 1970."""
        file = self.path / classfile.file_of(holder) if self.is_folder else self.path
        status = file.stat()
        # A copy may keep the original's time of modification, but not that of its last change.
        return max(status.st_mtime, status.st_ctime) * 1000

    @cached_property
    def sizes(self) -> dict[str, int]:
        """Of its class files, by the class's name."""
        files = ((x.filename, x.file_size) for x in self._jar.infolist()) if self._jar else None
        return {
            name[: -len(".class")].rpartition("-INF/classes/")[2].replace("/", "."): size
            for name, size in files or self._class_files()
            if name.endswith(".class") and not name.startswith("META-INF/")
        }

    @cached_property
    def versioned(self) -> set[str]:
        """The classes of which a multi-release jar has another version for newer JDKs."""
        files = (re.fullmatch(r"META-INF/versions/\d+/(.+)\.class", x) for x in self.members())
        return {found[1].replace("/", ".") for found in files if found}

    @cached_property
    def manifest(self) -> dict[str, str]:
        text = (self.read("META-INF/MANIFEST.MF") or b"").decode(errors="replace")
        return dict(re.findall(r"(?m)^([\w-]+): (.*?)\r?$", re.sub(r"\r?\n ", "", text)))

    @property
    def main_class(self) -> str:
        """Spring Boot's `Main-Class` is only its loader."""
        return self.manifest.get("Start-Class") or self.manifest.get("Main-Class", "")

    @cached_property
    def _jar(self) -> zipfile.ZipFile | None:
        with suppress(*_UNREADABLE):
            return zipfile.ZipFile(self.path) if self.path.is_file() else None
        return None

    def _class_files(self) -> Iterator[tuple[str, int]]:
        for folder, inner, names in islice(os.walk(self.path), _MOST_FOLDERS):
            inner[:] = sorted(name for name in inner if name.replace("$", "_").isidentifier())
            package = Path(folder).relative_to(self.path)
            for name in sorted(name for name in names if name.endswith(".class")):
                with suppress(OSError):
                    yield (package / name).as_posix(), Path(folder, name).stat().st_size


class ClassPath:
    def __init__(self, paths: Iterable[Path], jdk_home: Path | None = None) -> None:
        self._jdk_home = jdk_home
        self._paths = list(dict.fromkeys(paths))
        self._found: dict[str, ClassFile | None] = {}

    @cached_property
    def entries(self) -> list[ClassPathEntry]:
        """A lone jar's manifest may name more, as with `java -jar`."""
        entries = list(map(ClassPathEntry, self._paths))
        jars = [each for each in entries if not each.is_folder]
        more = jars[0].manifest.get("Class-Path", "").split() if len(jars) == 1 else []
        return entries + [
            ClassPathEntry(jars[0].path.parent / unquote(x.removeprefix("file:"))) for x in more
        ]

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for entry in self.entries for name in entry.sizes))

    def find(self, holder: str) -> ClassFile | None:
        if holder not in self._found:
            content = next(filter(None, (x.class_bytes(holder) for x in self.entries)), None)
            if not content and self._jdk_home:
                content = runtime.read_class(self._jdk_home, holder)
            self._found[holder] = classfile.read(content) if content else None
        return self._found[holder]

    def find_unchanged(self, holder: str, since: int) -> ClassFile | None:
        """None if the JVM, started at `since` in milliseconds, may have run another version."""
        entry = next((each for each in self.entries if each.class_bytes(holder)), None)
        if entry and (is_newer(entry.modified(holder), since) or holder in entry.versioned):
            return None
        return self.find(holder)


def is_newer(modified: float, jvm_started: int) -> bool:
    """Both are in milliseconds since 1970."""
    return modified > jvm_started + _START_TIME_ERROR


def read_file(path: Path) -> bytes | None:
    """A JVM or a log names these paths, and a pipe or a device there would never end."""
    with suppress(*_UNREADABLE):
        return path.read_bytes() if path.is_file() else None
    return None


def expand(class_path: str) -> list[Path]:
    """As `java` reads it: `lib/*` is the jars in lib, and an empty entry is this folder."""
    paths = [Path(entry).absolute() for entry in class_path.split(os.pathsep)]
    jars = (sorted(x.parent.glob("*.[jJ][aA][rR]")) if x.name == "*" else [x] for x in paths)
    return [path for each in jars for path in each]


def modules_on(module_path: Iterable[Path]) -> list[Path]:
    """An entry is one module, or a folder of them."""

    def modules(entry: Path) -> list[Path]:
        is_module = not entry.is_dir() or (entry / "module-info.class").exists()
        return [entry] if is_module else sorted(entry.glob("*"))

    return [each for entry in module_path for each in modules(entry)]


def built_in(project: Path) -> list[Path]:
    """Where Maven, Gradle and sbt put the classes of a project and of its modules."""
    layouts = ("target/*classes", "build/classes/*/*", "target/scala-*/*classes")
    return [x for each in layouts for top in ("", "*/") for x in sorted(project.glob(top + each))]
