"""Finds HotSpot in a process's memory, and reads what it says of itself."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from hsdisctl import code_page
from hsdisctl.errors import InputError
from hsdisctl.model.recording import Jvm
from hsdisctl.patterns import regex
from hsdisctl.sources.live import tables
from hsdisctl.sources.live.exports import exports
from hsdisctl.sources.live.layout import Layout
from hsdisctl.sources.live.memory import (
    SEE_THE_LIST,
    MappedLibrary,
    ProcessMemory,
    TornError,
)
from hsdisctl.sources.live.tables import VmStructs

_MOST_FLAGS = 5000
_FLAG_TYPES = {
    "bool": "?",
    "int": "i",
    "uint": "I",
    "intx": "q",
    "uintx": "Q",
    "uint64_t": "Q",
    "size_t": "Q",
    "double": "d",
}
"""In the order in which newer JVMs number them. Strings are left out: they are the user's."""
_JDK_8_RELEASE = regex(r"25\.(\d+)-b\d+")
_CLASS_PATH_COUNTER = regex(rb"java\.property\.java\.class\.path\0+([^\0]*)")
_LONGEST_COUNTER = 1024
_RAW_COUNTERS_SINCE = 16
"""Older JVMs copy a property to its counter from a Java string, and so in UTF-8."""


class NotHotSpotError(InputError):
    def __init__(self, pid: int, libraries: list[MappedLibrary]) -> None:
        if any(each.is_openj9 for each in libraries):
            super().__init__(
                f"Process {pid} is an OpenJ9 JVM. Only HotSpot can be read while it runs.",
                "`hsdisctl asm METHOD -- JAVA_ARGS` shows OpenJ9's code.",
            )
        else:
            super().__init__(f"Process {pid} is not a HotSpot JVM.", SEE_THE_LIST)


class HotSpotVm:
    """Raises TornError while the JVM is still starting."""

    def __init__(self, process: ProcessMemory) -> None:
        self.process = process
        self.library, cpu, addresses = _find_library(process)
        self.cpu = cpu
        self.tables = VmStructs(process, addresses)
        if not self.tables.get("AbstractInterpreter::_code"):
            raise TornError
        release = process.string(self.tables.get("Abstract_VM_Version::_s_vm_release"))
        if "CodeCache::_heap" in self.tables.fields:  # JDK 8 gives HotSpot's own version, 25
            update = _JDK_8_RELEASE.match(release)
            self.version, self.release = 8, "1.8.0" + (f"_{update[1]}" if update else "")
        else:
            self.version = max(self.tables.get("Abstract_VM_Version::_vm_major_version"), 9)
            self.release = re.split("[+-]", release)[0]
        self.layout = Layout(self.tables, self.version, cpu)
        self.is_windows = self.library.name.lower().endswith(".dll")

    @cached_property
    def flags(self) -> dict[str, str]:
        return dict(self._flags())

    def facts(self) -> Jvm:
        address = self.tables.get("Arguments::_java_command")
        command = self.process.string(address, encoding=code_page.ENCODING) if address else ""
        class_path = dict.fromkeys(map(self.process.local_path, self._class_path(command)))
        started = round(self.process.started * 1000)
        # After an upgrade, the classes and sources that are there belong to another JDK.
        home = None if self.library.is_deleted else self.process.local_path(self.library.home)
        return Jvm(
            self.release, self.cpu, self.flags, tuple(class_path), command, started, home=home
        )

    def _flags(self) -> Iterator[tuple[str, str]]:
        tables, process = self.tables, self.process
        flag = tables.first("JVMFlag::flags", "Flag::flags").partition("::")[0]
        read = tables.reader(f"{flag}::_name", f"{flag}::_addr", f"{flag}::_type")
        first, size = tables.get(f"{flag}::flags"), tables.size(flag)
        types, string = dict(enumerate(_FLAG_TYPES)), process.string_reader()
        for index in range(min(tables.get(f"{flag}::numFlags"), _MOST_FLAGS)):
            name, address, type_ = read(first + index * size)
            if name and type_ not in types:
                types[type_] = string(type_) if type_ > _MOST_FLAGS else ""
            if name and (code := _FLAG_TYPES.get(types[type_])):
                (value,) = struct.unpack(code, process.read(address, struct.calcsize(code)))
                yield string(name), str(value).lower()

    def _class_path(self, command: str) -> Iterator[str]:
        """The tables do not list the system properties, but the counters for jstat have this."""
        tables, process = self.tables, self.process
        separator = ";" if self.is_windows else ":"
        start, end = tables.get("PerfMemory::_start"), tables.get("PerfMemory::_top")
        counters = b""
        with suppress(TornError):  # a core may leave them out
            counters = process.read(start, end - start)
        if found := _CLASS_PATH_COUNTER.search(counters):
            encoding = code_page.ENCODING if self.version >= _RAW_COUNTERS_SINCE else "utf-8"
            entries = found[1].decode(encoding, "surrogateescape").split(separator)
            yield from entries[:-1] if len(found[1]) >= _LONGEST_COUNTER else entries
        else:
            jar, is_jar, _ = command.partition(".jar")
            yield jar + is_jar if is_jar else "."
        arguments = tables.get("Arguments::_jvm_args_array")
        count = min(tables.get("Arguments::_num_jvm_args"), _MOST_FLAGS)
        for argument in process.words(arguments, count):
            name, _, value = process.string(argument, 1 << 16, code_page.ENCODING).partition("=")
            if name == "--module-path":
                yield from value.split(separator)


def _find_library(process: ProcessMemory) -> tuple[MappedLibrary, str, dict[str, int]]:
    libraries = process.libraries()
    for library in (each for each in libraries if each.is_jvm):
        found = exports(process, library, tables.PREFIX)
        if not found.cpu:
            raise InputError(
                f"Process {process.pid} is a 32-bit or big-endian JVM, which hsdisctl cannot read.",
                "Let hsdisctl start the program: hsdisctl asm METHOD -- JAVA_ARGS",
            )
        if found.addresses:
            return library, found.cpu, found.addresses
    raise NotHotSpotError(process.pid, libraries)
