"""The classes and methods that a program has, whether they ran or not."""

import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path

from hsdisctl import process
from hsdisctl.java.method import Method
from hsdisctl.java.names import CONSTRUCTOR
from hsdisctl.jdk.model import Jdk
from hsdisctl.jdk.tools import tool

_MOST_FOLDERS = 20_000
"""The default class path is the working directory, which may be a whole disk."""

_CLASS = re.compile(r"[\w -]*?\b(?:class|interface) ([^\s<]+).*\{")
_BYTECODE = re.compile(r" +(\d+): [a-z]")
_MEMBER = re.compile(r"  (.*?)([^\s(]+)\(.*;|  (static) \{\};")


@dataclass(frozen=True)
class Declared:
    method: Method
    modifiers: tuple[str, ...]
    size: int = 0
    """Of its bytecode, counting one byte for the last instruction."""


def classes_on(class_path: Sequence[Path]) -> Iterator[str]:
    for entry in class_path:
        for name in _files_in(entry):
            if name.endswith(".class"):
                yield name.removesuffix(".class").replace("/", ".")


def methods_of(holders: Sequence[str], class_path: Sequence[Path], jdk: Jdk) -> list[Declared]:
    """What javap finds of these classes, which is nothing if this is only a JRE."""
    path = os.pathsep.join(map(str, class_path)) or "."
    command = [str(tool(jdk, "javap")), "-J-Dfile.encoding=UTF-8", "-J-Dstdout.encoding=UTF-8"]
    options = ["-p", "-s", "-c", "-cp", path]
    try:
        output = process.run([*command, *options, *holders], timeout=60).output
    except process.NotStartedError:
        return []
    declared: list[Declared] = []
    holder = ""
    for line, below in pairwise(output.splitlines()):
        if found := _BYTECODE.match(line):
            if not _BYTECODE.match(below) and declared:
                declared[-1] = replace(declared[-1], size=int(found[1]) + 1)
        elif found := _CLASS.fullmatch(line):
            holder = found[1]
        elif (found := _MEMBER.fullmatch(line)) and "descriptor: " in below:
            name = "<clinit>" if found[3] else CONSTRUCTOR if found[2] == holder else found[2]
            method = Method(holder, name, below.partition("descriptor: ")[2])
            declared.append(Declared(method, tuple((found[1] or "").split())))
    return declared


def _files_in(entry: Path) -> Iterator[str]:
    if entry.is_dir():
        for folder, _, names in islice(os.walk(entry), _MOST_FOLDERS):
            yield from (Path(folder, name).relative_to(entry).as_posix() for name in names)
    else:
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(entry) as jar:
            yield from jar.namelist()
