"""Reads a class file's constant pool, fields, methods and line numbers."""

import re
import struct
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

from msgspec import Struct

from hsdisctl.model.java.method import Method
from hsdisctl.patterns import regex

PRIVATE, STATIC, FINAL, BRIDGE, NATIVE, ABSTRACT = 0x2, 0x8, 0x10, 0x40, 0x100, 0x400

_SURROGATES = regex(rb"(?:\xed[\xa0-\xbf][\x80-\xbf])+")
_STABLE = ("Ljdk/internal/vm/annotation/Stable;", "Ljava/lang/invoke/Stable;")
_UTF8, _LONG, _DOUBLE = 1, 5, 6
_FORMATS = {
    tag: struct.Struct(f">{layout}")
    for tags, layout in (
        ((3,), "i"),
        ((4,), "f"),
        ((_LONG,), "q"),
        ((_DOUBLE,), "d"),
        ((7, 8, 16, 19, 20), "H"),
        ((9, 10, 11, 12, 17, 18), "HH"),
        ((15,), "BH"),
    )
    for tag in tags
}

Constant = tuple[int, tuple[Any, ...]]
"""Its tag, and its text, its number or the indexes that it refers to."""


class Declared(Struct, frozen=True):
    """A method, or a field with its descriptor for a signature."""

    method: Method
    flags: int = 0
    code: bytes = b""
    lines: tuple[tuple[int, int], ...] = ()
    """The bytecode index at which each source line starts, and that line."""


class ClassFile(Struct, frozen=True, dict=True):
    name: str
    pool: dict[int, Constant]
    methods: tuple[Declared, ...]
    source_file: str | None
    source_map: str
    """In the format of JSR 45. Kotlin writes one for the inline functions that it expanded."""
    flags: int = 0
    superclass: str = ""
    has_interfaces: bool = False
    fields: tuple[Declared, ...] = ()

    @cached_property
    def has_stable_fields(self) -> bool:
        """Whether it uses the JDK's @Stable, which lets the JIT fold a field that is not final."""
        return any(values[0] in _STABLE for _, values in self.pool.values())


def read(content: bytes) -> ClassFile | None:
    """None if it is no class file, or a damaged one."""
    try:
        return _Reader(content).class_file() if content.startswith(b"\xca\xfe\xba\xbe") else None
    except (struct.error, KeyError, IndexError, UnicodeError):
        return None


def file_of(holder: str) -> str:
    """Its path within a folder or jar of classes."""
    return f"{holder.replace('.', '/')}.class"


def line_at(lines: Sequence[tuple[int, int]], bci: int) -> int | None:
    """Of several lines that start at one index, HotSpot takes the first there and else the last."""
    bci = max(bci, 0)
    row = bisect_left(lines, bci, key=itemgetter(0))
    if row < len(lines) and lines[row][0] == bci:
        return lines[row][1]
    return lines[row - 1][1] if row else None


def decode_utf8(content: bytes, errors: str = "strict") -> str:
    """Modified UTF-8 spells zero in two bytes, and a character above U+FFFF as two surrogates.

    A surrogate that lacks its other half is no error, and becomes U+FFFD.
    """
    if not content.isascii():
        content = _SURROGATES.sub(_join_surrogates, content).replace(b"\xc0\x80", b"\0")
    return content.decode(errors=errors)


def _join_surrogates(surrogates: re.Match[bytes]) -> bytes:
    halves = surrogates[0].decode(errors="surrogatepass")
    return halves.encode("utf-16-be", "surrogatepass").decode("utf-16-be", "replace").encode()


class _Reader:
    def __init__(self, content: bytes, pool: dict[int, Constant] | None = None) -> None:
        self._content, self._at, self._pool = content, 0, pool or {}

    def class_file(self) -> ClassFile:
        self._take(8)
        self._read_pool()
        flags, name, superclass = self._number(), self._class_name(), self._class_name()
        interfaces = self._take(2 * self._number())
        fields, methods = tuple(self._members(name)), tuple(self._members(name))
        attributes = dict(self._attributes())
        source = attributes.get("SourceFile")
        source_map = attributes.get("SourceDebugExtension", b"").decode(errors="replace")
        source_file = self._text(int.from_bytes(source)) if source else None
        return ClassFile(
            name,
            self._pool,
            methods,
            source_file,
            source_map,
            flags=flags,
            superclass=superclass,
            has_interfaces=bool(interfaces),
            fields=fields,
        )

    def _class_name(self) -> str:
        """Empty for the superclass of Object."""
        index = self._number()
        return self._text(self._pool[index][1][0]).replace("/", ".") if index else ""

    def _read_pool(self) -> None:
        index, count = 1, self._number()
        while index < count:
            if (tag := self._number(1)) == _UTF8:
                self._pool[index] = tag, (decode_utf8(self._take(self._number())),)
            else:
                self._pool[index] = tag, _FORMATS[tag].unpack(self._take(_FORMATS[tag].size))
            index += 2 if tag in (_LONG, _DOUBLE) else 1

    def _members(self, holder: str) -> Iterator[Declared]:
        for _ in range(self._number()):
            flags = self._number()
            method = Method(holder, self._text(self._number()), self._text(self._number()))
            body = dict(self._attributes()).get("Code")
            yield (
                _Reader(body, self._pool)._body(method, flags) if body else Declared(method, flags)
            )

    def _body(self, method: Method, flags: int) -> Declared:
        self._take(4)
        code = self._take(self._number(4))
        self._take(8 * self._number())
        tables = (table[2:] for name, table in self._attributes() if name == "LineNumberTable")
        lines = (pair for table in tables for pair in struct.iter_unpack(">HH", table))
        return Declared(method, flags, code, tuple(sorted(lines, key=itemgetter(0))))

    def _attributes(self) -> Iterator[tuple[str, bytes]]:
        for _ in range(self._number()):
            yield self._text(self._number()), self._take(self._number(4))

    def _text(self, index: int) -> str:
        return str(self._pool[index][1][0])

    def _number(self, size: int = 2) -> int:
        return int.from_bytes(self._take(size))

    def _take(self, size: int) -> bytes:
        self._at += size
        if self._at > len(self._content):
            raise IndexError
        return self._content[self._at - size : self._at]
