"""The encoding in which a JVM takes its arguments, and repeats them in logs and memory.

On Windows that is the system's ANSI code page, while Python's `os.fsencode` means UTF-8 there.
The names of classes and methods are another matter: HotSpot prints those in UTF-8 everywhere.
"""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

ENCODING = "mbcs" if sys.platform == "win32" else sys.getfilesystemencoding()

_ESCAPED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")


def restore_locale() -> None:
    """In the C locale Python exports a UTF-8 LC_CTYPE, which would change a JVM's file.encoding."""
    if sys.platform == "linux" and os.environ.get("LC_CTYPE", "").startswith("C."):
        with suppress(OSError):
            given = Path("/proc/self/environ").read_bytes().split(b"\0")
            del os.environ["LC_CTYPE"]
            for setting in (each for each in given if each.startswith(b"LC_CTYPE=")):
                os.environb[b"LC_CTYPE"] = setting.partition(b"=")[2]


def decode(content: bytes, errors: str = "surrogateescape") -> str:
    """By default a path stays the same path, even if its bytes are no valid text."""
    return content.decode(ENCODING, errors)


def encode(text: str) -> bytes:
    """As a JVM receives it: a letter that the code page lacks has become a question mark."""
    return text.encode(ENCODING, "replace" if sys.platform == "win32" else "surrogateescape")


def can_spell(text: str) -> bool:
    return decode(encode(text)) == text


def path_in_log(text: str) -> str:
    r"""A log is read as UTF-8, which leaves the code page's letters in a path as `\xe9`."""
    if not _ESCAPED_BYTE.search(text):
        return text
    undecoded = _ESCAPED_BYTE.sub(lambda found: chr(0xDC00 + int(found[1], 16)), text)
    return decode(undecoded.encode(errors="surrogateescape"), "backslashreplace")
