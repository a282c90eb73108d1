"""/etc/ld.so.cache, the index that ldconfig writes."""

import os
import struct

from hsdisctl.native.binary.source import string_at

_MAGIC = b"glibc-ld.so.cache1.1"
_HEADER_SIZE = 48
_BIG_ENDIAN_CPUS = ("s390x", "ppc64")


def lookup(cache: bytes, name: str, cpu: str) -> list[str]:
    """The paths recorded for `name`, for any CPU. A damaged cache has none."""
    # Until glibc 2.32, a table in an older format comes first.
    table = cache[cache.find(_MAGIC) :] if _MAGIC in cache else b""
    wanted = os.fsencode(name) + b"\0"
    if len(table) < _HEADER_SIZE or wanted not in table:
        return []
    order = ">" if cpu in _BIG_ENDIAN_CPUS else "<"
    entry = struct.Struct(f"{order}4xII4xQ")  # name, path, hardware capabilities
    (count,) = struct.unpack_from(f"{order}I", table, len(_MAGIC))
    entries = table[_HEADER_SIZE : _HEADER_SIZE + count * entry.size]
    if len(entries) != count * entry.size:
        return []
    return [
        string_at(table, path)
        for key, path, capabilities in entry.iter_unpack(entries)
        if table.startswith(wanted, key) and not capabilities
    ]
