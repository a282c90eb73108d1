"""Pieces of the log through an XML parser. The whole is often not well formed, but they are."""

import re
import sys
from collections.abc import Callable
from functools import lru_cache
from xml.parsers import expat

from hsdisctl.model.java.classfile import decode_utf8
from hsdisctl.model.java.method import Method
from hsdisctl.patterns import regex

Attributes = dict[str, str]
Handler = Callable[[str, Attributes], None]

_ESCAPES = regex(r"(?:\\u[0-9a-f]{4})+")


def read(piece: bytes, handler: Handler) -> int | None:
    """Calls `handler` for each opening tag, up to any damage. Returns the number of that line."""
    parser = expat.ParserCreate()
    parser.StartElementHandler = handler
    try:
        parser.Parse(b"<piece>")
        parser.Parse(piece if piece.isascii() else text_of(piece))
    except expat.ExpatError as error:
        return error.lineno
    return None


def text_of(content: bytes) -> str:
    return decode_utf8(content.replace(b"\r\n", b"\n"), errors="replace")


def spelled(text: str) -> str:
    """HotSpot writes most names in ASCII, with Java's escapes for the rest."""

    def letters(escapes: re.Match[str]) -> str:
        found = bytes.fromhex(escapes[0].replace("\\u", "")).decode("utf-16-be", "replace")
        return found if found.isprintable() else escapes[0]

    return _ESCAPES.sub(letters, text) if "\\u" in text else text


def class_named(name: str) -> str:
    """JDK 8 parts packages with slashes. The one before a hidden class's address stays."""
    return re.sub(r"/(?!0x|\d+$)", ".", spelled(name)) if "/" in name else spelled(name)


@lru_cache(maxsize=16384)
def method_named(text: str) -> Method:
    """From `java.lang.String hashCode ()I`."""
    holder, _, rest = text.partition(" ")
    name, _, signature = spelled(rest).rpartition(" ")
    # A long log names the same few classes and signatures in very many methods.
    return Method(sys.intern(class_named(holder)), sys.intern(name), sys.intern(signature))
