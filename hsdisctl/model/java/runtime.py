"""The JDK's own class files: rt.jar up to JDK 8, and since then the image in lib/modules."""

import mmap
import struct
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from hsdisctl.model.java.classfile import file_of
from hsdisctl.patterns import regex

_MAGIC = 0xCAFEDADA
_PRIME = 0x01000193
_MODULE_NAME = regex(rb"(?<=\0)(?:java|jdk)(?:\.[a-z0-9]+){1,4}(?=\0)")
_MODULE, _PARENT, _BASE, _EXTENSION, _OFFSET, _PACKED_SIZE, _SIZE = range(1, 8)


def read_class(home: Path, holder: str) -> bytes | None:
    """None if this JDK has no such class, or keeps it compressed."""
    with suppress(OSError, KeyError, ValueError, IndexError, struct.error, zipfile.BadZipFile):
        return _reader(home)(file_of(holder))
    return None


@cache
def _reader(home: Path) -> Callable[[str], bytes | None]:
    for jar in (home / "lib/rt.jar", home / "jre/lib/rt.jar"):
        if jar.is_file():
            return zipfile.ZipFile(jar).read
    return _Image(home).read if (home / "lib/modules").is_file() else lambda name: None


class _Image:
    """A perfect hash table from `/module/package/Name.class` to the place of its bytes."""

    def __init__(self, home: Path) -> None:
        with (home / "lib/modules").open("rb") as file:
            self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        magic, *_, self._slots, locations, strings = struct.unpack_from("<7I", self._data)
        if magic != _MAGIC:
            raise ValueError("not a little-endian image")
        self._redirects = struct.calcsize("<7I")
        self._offsets = self._redirects + 4 * self._slots
        self._locations = self._offsets + 4 * self._slots
        self._strings = self._locations + locations
        self._contents = self._strings + strings
        names = self._data[self._strings : self._contents]
        self._modules = ["java.base", *map(bytes.decode, _MODULE_NAME.findall(names))]

    def read(self, name: str) -> bytes | None:
        for module in self._modules:
            wanted = f"/{module}/{name}"
            fields = self._fields(wanted.encode())
            found = (self._string(fields.get(x, 0)) for x in (_MODULE, _PARENT, _BASE, _EXTENSION))
            if "/{}/{}/{}.{}".format(*found) == wanted and not fields.get(_PACKED_SIZE):
                start = self._contents + fields.get(_OFFSET, 0)
                return self._data[start : start + fields[_SIZE]]
        return None

    def _fields(self, name: bytes) -> dict[int, int]:
        """Those of the only entry that can have this name."""
        redirect = self._word(self._redirects, _hash(name, _PRIME) % self._slots)
        slot = -1 - redirect if redirect < 0 else _hash(name, redirect) % self._slots
        at = self._locations + self._word(self._offsets, slot)
        fields = {}
        while kind := self._data[at] >> 3:
            end = at + 2 + (self._data[at] & 7)
            fields[kind], at = int.from_bytes(self._data[at + 1 : end]), end
        return fields

    def _word(self, table: int, slot: int) -> int:
        return int(struct.unpack_from("<i", self._data, table + 4 * slot)[0])

    def _string(self, offset: int) -> str:
        start = self._strings + offset
        return self._data[start : self._data.find(b"\0", start)].decode(errors="replace")


def _hash(name: bytes, seed: int) -> int:
    for byte in name:
        seed = (seed * _PRIME ^ byte) & 0xFFFFFFFF
    return seed & 0x7FFFFFFF
