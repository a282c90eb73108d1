"""macOS's dyld, for a program that honours DYLD variables, as OpenJDK's launcher does."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from hsdisctl.native.binary import Binary
from hsdisctl.native.loader.results import LoadFailure, SearchPath
from hsdisctl.native.loader.rules import LoadRequest, Module, Objection, Rules, base_name, inside

_QUARANTINE = "com.apple.quarantine"
_APPROVED_BY_USER = 0x40
_FIRST_SDK_WITHOUT_FALLBACKS = 14


class Dyld(Rules):
    format = "macho"

    def folders(self, request: LoadRequest) -> Iterator[SearchPath]:
        yield from self._listed_in("DYLD_LIBRARY_PATH")
        if request.opened:
            yield from self._rpaths(request.asker)
            yield self.place("/usr/lib", "system folder")
        yield self.place(".", "working directory")
        yield from self._fallbacks(request.asker)

    def files(self, request: LoadRequest) -> Iterator[SearchPath]:
        name = request.need.name
        if self.is_bare(name):
            yield from super().files(request)
            if self.is_os_library(f"/usr/lib/{name}"):
                yield SearchPath(f"/usr/lib/{name}", None, "shared cache", is_system=True)
            return
        leaf = base_name(name)
        # This variable overrides even a full path.
        yield from (inside(folder, leaf) for folder in self._listed_in("DYLD_LIBRARY_PATH"))
        if name.startswith("@rpath/"):
            rest = name.removeprefix("@rpath/")
            yield from (inside(folder, rest) for folder in self._rpaths(request.asker))
        elif self.is_os_library(name):
            yield SearchPath(name, None, "shared cache", is_system=True)
        elif request.opened or not request.asker.binary:
            yield self.named_file(request)
        else:
            yield self._expand(name, request.asker.binary, "the path given")
        if not request.opened:  # whatever dlopen(3) says, a path given to it has no fallbacks
            yield from (inside(folder, leaf) for folder in self._fallbacks(request.asker))

    def answers_to(self, module: Module, name: str) -> bool:
        if name.startswith("@rpath/"):
            return module.binary is not None and name == module.binary.soname
        return module.binary is None and name == module.name

    def passes_over(self, objection: Objection) -> bool:
        return True

    def is_os_library(self, name: str) -> bool:
        return super().is_os_library(f"/usr/lib/{name}" if self.is_bare(name) else name)

    def objection(self, binary: Binary) -> Objection | None:
        if objection := super().objection(binary):
            return objection
        if binary.cpu == "aarch64" and not binary.signed:
            return Objection(LoadFailure.UNSIGNED, "is not signed, as ARM64 code must be")
        if _is_quarantined(binary.path):
            return Objection(LoadFailure.QUARANTINED, "is quarantined as a download")
        return None

    def _rpaths(self, asker: Module) -> Iterator[SearchPath]:
        for _, owner in asker.lineage():
            for text in owner.rpath:
                yield self._expand(text, owner, f"LC_RPATH of {owner.path.name}")

    def _expand(self, text: str, owner: Binary, rule: str) -> SearchPath:
        token, separator, rest = text.partition("/")
        if token == "@loader_path":
            return self.beneath(self.follow(owner.path).parent, separator + rest, rule)
        if token == "@executable_path":
            return self.beneath(self.program_folder, separator + rest, rule)
        return self.place(text, rule)

    def _listed_in(self, variable: str) -> list[SearchPath]:
        texts = self.machine.environment.get(variable, "").split(":")
        return [self.place(text, variable) for text in texts if text]

    def _fallbacks(self, asker: Module) -> list[SearchPath]:
        if listed := self._listed_in("DYLD_FALLBACK_LIBRARY_PATH"):
            return listed
        if asker.binary and asker.binary.sdk_version >= _FIRST_SDK_WITHOUT_FALLBACKS:
            return []
        return [self.place(text, "fallback folder") for text in ("/usr/local/lib", "/usr/lib")]


def _is_quarantined(path: Path) -> bool:
    """The attribute reads "flags;time;program;id", with the flags in hexadecimal."""
    try:
        flags = int(_quarantine_attribute(path).partition(b";")[0], 16)
    except (OSError, ValueError):
        return False
    return not flags & _APPROVED_BY_USER


def _quarantine_attribute(path: Path) -> bytes:
    if sys.platform == "darwin":  # where Python has no os.getxattr
        import ctypes

        value = ctypes.create_string_buffer(4096)
        size = ctypes.c_size_t(len(value) - 1)
        ctypes.CDLL(None).getxattr(os.fsencode(path), _QUARANTINE.encode(), value, size, 0, 0)
        return value.value
    if sys.platform == "linux":  # copies from a Mac keep it in the user namespace
        return os.getxattr(path, f"user.{_QUARANTINE}")
    return b""
