"""The classes and methods that a program has, whether they ran or not."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from urllib.parse import unquote

from hsdisctl import process
from hsdisctl.java import classfile
from hsdisctl.java.classfile import ClassFile, Declared
from hsdisctl.java.method import Method
from hsdisctl.java.names import CONSTRUCTOR

_MOST_FOLDERS = 3000
"""The default class path is the working directory, which may be a whole disk."""
_NESTED = ("", "BOOT-INF/classes/", "WEB-INF/classes/")
_UNREADABLE = (OSError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)

_CLASS = re.compile(r"[\w -]*?\b(?:class|interface) ([^\s<]+).*\{")
_MEMBER = re.compile(r"  (.*?)([^\s(]+)\(.*;|  (static) \{\};")
_MODIFIERS = {"native": classfile.NATIVE, "abstract": classfile.ABSTRACT}


class Entry:
    """A folder or a jar. One that cannot be read is empty, as it is to the JVM."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_folder = path.is_dir()

    def read(self, name: str) -> bytes | None:
        for prefix in _NESTED[: 1 if self.is_folder else None]:
            with suppress(*_UNREADABLE):
                return self._jar.read(prefix + name) if self._jar else self._file(name)
        return None

    def class_bytes(self, holder: str) -> bytes | None:
        return self.read(f"{holder.replace('.', '/')}.class")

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
    def manifest(self) -> dict[str, str]:
        text = (self.read("META-INF/MANIFEST.MF") or b"").decode(errors="replace")
        return dict(re.findall(r"(?m)^([\w-]+): (.*?)\r?$", re.sub(r"\r?\n ", "", text)))

    @cached_property
    def _jar(self) -> zipfile.ZipFile | None:
        with suppress(*_UNREADABLE):
            return zipfile.ZipFile(self.path) if self.path.is_file() else None
        return None

    def _file(self, name: str) -> bytes:
        return (self.path / name).read_bytes()

    def _class_files(self) -> Iterator[tuple[str, int]]:
        for folder, inner, names in islice(os.walk(self.path), _MOST_FOLDERS):
            inner[:] = sorted(name for name in inner if name.replace("$", "_").isidentifier())
            package = Path(folder).relative_to(self.path)
            for name in sorted(name for name in names if name.endswith(".class")):
                with suppress(OSError):
                    yield (package / name).as_posix(), Path(folder, name).stat().st_size


class ClassPath:
    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths = list(dict.fromkeys(paths))
        self._found: dict[str, ClassFile | None] = {}

    @cached_property
    def entries(self) -> list[Entry]:
        """A lone jar's manifest may name more, as with `java -jar`."""
        entries = list(map(Entry, self._paths))
        jars = [each for each in entries if not each.is_folder]
        more = jars[0].manifest.get("Class-Path", "").split() if len(jars) == 1 else []
        return entries + [
            Entry(jars[0].path.parent / unquote(x.removeprefix("file:"))) for x in more
        ]

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for entry in self.entries for name in entry.sizes))

    def find(self, holder: str) -> ClassFile | None:
        if holder not in self._found:
            content = next(filter(None, (x.class_bytes(holder) for x in self.entries)), None)
            self._found[holder] = classfile.read(content) if content else None
        return self._found[holder]


def expand(class_path: str) -> list[Path]:
    """As `java` reads it: `lib/*` is the jars in lib, and an empty entry is this folder."""
    paths = [Path(entry).absolute() for entry in class_path.split(os.pathsep)]
    jars = (sorted(x.parent.glob("*.[jJ][aA][rR]")) if x.name == "*" else [x] for x in paths)
    return [path for each in jars for path in each]


def built_in(project: Path) -> list[Path]:
    """Where Maven, Gradle and sbt put the classes of a project and of its modules."""
    layouts = ("target/*classes", "build/classes/*/*", "target/scala-*/*classes")
    return [x for each in layouts for top in ("", "*/") for x in sorted(project.glob(top + each))]


def in_jdk(holders: Sequence[str], home: Path) -> list[Declared]:
    """What javap finds of these classes, less their code. That is nothing if this is only a JRE."""
    javap = (home.parent if home.name == "jre" else home) / "bin" / "javap"
    encoding = ["-J-Dfile.encoding=UTF-8", "-J-Dstdout.encoding=UTF-8"]
    try:
        output = process.run(
            [javap, *encoding, "-p", "-s", "-cp", home, *holders], timeout=60
        ).output
    except process.NotStartedError:
        return []
    declared: list[Declared] = []
    holder = ""
    for line, below in pairwise(output.splitlines()):
        if found := _CLASS.fullmatch(line):
            holder = found[1]
        elif (found := _MEMBER.fullmatch(line)) and "descriptor: " in below:
            name = "<clinit>" if found[3] else CONSTRUCTOR if found[2] == holder else found[2]
            flags = sum(_MODIFIERS.get(word, 0) for word in (found[1] or "").split())
            declared.append(
                Declared(Method(holder, name, below.partition("descriptor: ")[2]), flags)
            )
    return declared
