"""glibc's ld.so.

The glibc-hwcaps subfolders are left out: which of them count depends on the processor.
"""

import os
import re
import struct
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from hsdisctl.files import exists, is_folder
from hsdisctl.native.binary import Binary
from hsdisctl.native.binary.source import string_at
from hsdisctl.native.loader.facts import facts
from hsdisctl.native.loader.linux import Linux
from hsdisctl.native.loader.results import LoadEffect, LoadFailure, LoadProblem, SearchPath
from hsdisctl.native.loader.rules import LoadRequest, Module, Objection, inside

_FIRST_TO_REFUSE_EXECUTABLE_STACK = "GLIBC_2.41"
_32_BIT_CPUS = ("x86", "arm")
_BIG_ENDIAN_CPUS = ("s390x", "ppc64")
_CACHE_MAGIC = b"glibc-ld.so.cache1.1"
_CACHE_HEADER_SIZE = 48


class Glibc(Linux):
    checks_versions = True
    c_library = "libc.so.6"
    libc_name = "glibc"
    other_libc_name = "musl"
    other_libc_files = ("libc.so", "libc.musl-*", "ld-musl-*")

    def folders(self, request: LoadRequest) -> Iterator[SearchPath]:
        yield from self._folders_before_cache(request.asker)
        if not _skips_system(request):
            yield from self._system_folders

    def files(self, request: LoadRequest) -> Iterator[SearchPath]:
        name = request.need.name
        if not self.is_bare(name):
            yield self.named_file(request)
            return
        yield from (inside(folder, name) for folder in self._folders_before_cache(request.asker))
        for path in cached_paths(self._cache, name, self.target.cpu):
            if not (_skips_system(request) and path.startswith(("/lib", "/usr/lib"))):
                yield self.place(path, "ld.so.cache")
        if not _skips_system(request):
            yield from (inside(folder, name) for folder in self._system_folders)

    def named_file(self, request: LoadRequest) -> SearchPath:
        if request.opened or not request.asker.binary:
            return super().named_file(request)
        return self.expand(request.need.name, request.asker.binary.path.parent, "the path given")

    def answers_to(self, module: Module, name: str) -> bool:
        return name in (module.name, module.binary and module.binary.soname)

    def passes_over(self, objection: Objection) -> bool:
        return objection.unreadable or objection.only_cpu_differs

    def launcher_restarts(self, jvm: Path) -> bool:
        """It does so only to keep another JDK's libjvm.so on the library path from winning."""
        if self.library_path.startswith(str(jvm.parent)):
            return False
        return any(
            exists(folder / "libjvm.so")
            for text in self.library_path.split(":")
            if re.search(r"lib/(\w+/)?(client|server)", text)
            and (folder := self.machine.locate(text))
        )

    def review(
        self, new: Sequence[Module], process: Sequence[Module], problems: list[LoadProblem]
    ) -> list[LoadProblem]:
        binaries = [module.binary for module in process if module.binary]
        refuses = any(_FIRST_TO_REFUSE_EXECUTABLE_STACK in binary.versions for binary in binaries)
        consequence = "glibc 2.41 and later refuse"
        stacks = [
            LoadProblem(
                LoadFailure.EXECUTABLE_STACK,
                LoadEffect.STOPS_LOAD if refuses else LoadEffect.WARNING,
                f"{module.binary.path.name} asks for an executable stack, which {consequence}.",
                module.name,
                module.binary.path,
                module.needed_by,
            )
            for module in new
            if module.binary and module.binary.executable_stack
        ]
        return super().review(new, process, problems + stacks)

    def _folders_before_cache(self, asker: Module) -> Iterator[SearchPath]:
        """A library with a RUNPATH uses no RPATH, and passes none of its own on."""
        runpath = asker.binary.runpath if asker.binary else ()
        if not runpath:
            for owner in self._rpath_owners(asker):
                if not owner.runpath:
                    yield from self._expand_all(owner.rpath, owner, "RPATH")
        yield from self.launcher_folders
        for text in re.split("[:;]", self.library_path) if self.library_path else ():
            yield self.expand(text, self.program_folder, "LD_LIBRARY_PATH")
        if asker.binary:
            yield from self._expand_all(runpath, asker.binary, "RUNPATH")

    def _rpath_owners(self, asker: Module) -> Iterator[Binary]:
        """RPATH passes to dependencies, but not through dlopen. The program's always counts."""
        for module, binary in asker.lineage():
            if module is not self.program:
                yield binary
            if module.opened:
                break
        if self.program.binary:
            yield self.program.binary

    def _expand_all(self, folders: Sequence[str], owner: Binary, tag: str) -> Iterator[SearchPath]:
        for text in folders:
            yield self.expand(text, owner.path.parent, f"{tag} of {owner.path.name}")

    def expand(self, text: str, origin: Path, rule: str) -> SearchPath:
        text = re.sub(r"\$LIB\b|\$\{LIB\}", self._lib_folders[0], text)
        text = re.sub(r"\$PLATFORM\b|\$\{PLATFORM\}", self.target.cpu, text)
        return super().expand(text, origin, rule)

    @cached_property
    def _lib_folders(self) -> tuple[str, ...]:
        """The folders built into ld.so, under / and /usr. Distributions differ in these."""
        multiarch = f"lib/{facts().multiarch.get(self.target.cpu, self.target.cpu)}"
        folder = self.machine.locate(f"/usr/{multiarch}")
        if folder and is_folder(folder):
            return multiarch, "lib"
        return ("lib",) if self.target.cpu in _32_BIT_CPUS else ("lib64", "lib")

    @cached_property
    def _system_folders(self) -> list[SearchPath]:
        return [
            self.place(f"{prefix}/{folder}", "system folder", is_system=True)
            for folder in self._lib_folders
            for prefix in ("", "/usr")
        ]

    @cached_property
    def _cache(self) -> bytes:
        return self.settings_file("/etc/ld.so.cache") or b""


def _skips_system(request: LoadRequest) -> bool:
    return request.asker.binary is not None and request.asker.binary.skips_system_folders


def cached_paths(cache: bytes, name: str, cpu: str) -> list[str]:
    """What /etc/ld.so.cache has for `name`, for any CPU. A damaged cache has none."""
    # Until glibc 2.32, a table in an older format comes first.
    table = cache[cache.find(_CACHE_MAGIC) :] if _CACHE_MAGIC in cache else b""
    wanted = os.fsencode(name) + b"\0"
    if len(table) < _CACHE_HEADER_SIZE or wanted not in table:
        return []
    order = ">" if cpu in _BIG_ENDIAN_CPUS else "<"
    entry = struct.Struct(f"{order}4xII4xQ")  # name, path, hardware capabilities
    (count,) = struct.unpack_from(f"{order}I", table, len(_CACHE_MAGIC))
    entries = table[_CACHE_HEADER_SIZE : _CACHE_HEADER_SIZE + count * entry.size]
    if len(entries) != count * entry.size:
        return []
    return [
        string_at(table, path)
        for key, path, capabilities in entry.iter_unpack(entries)
        if table.startswith(wanted, key) and not capabilities
    ]
