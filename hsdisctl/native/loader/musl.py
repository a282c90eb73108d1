"""musl's loader, which has no cache, ignores versions and takes the first file it can open."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from hsdisctl.native.binary import Import
from hsdisctl.native.loader.facts import facts
from hsdisctl.native.loader.linux import ORIGIN, Linux
from hsdisctl.native.loader.results import SearchPath
from hsdisctl.native.loader.rules import LoadRequest, Module, Objection
from hsdisctl.patterns import regex

_MUSL_ITSELF = regex(r"lib(c|pthread|rt|m|dl|util|xnet)\.")
_DEFAULT_PATH = b"/lib:/usr/local/lib:/usr/lib"


class Musl(Linux):
    c_library = "libc.so"
    libc_name = "musl"
    other_libc_name = "glibc"
    other_libc_files = ("libc.so.6", "libm.so.6", "libpthread.so.0", "ld-linux*", "ld64.so.*")

    def folders(self, request: LoadRequest) -> Iterator[SearchPath]:
        yield from self.launcher_folders
        yield from (self.place(text, "LD_LIBRARY_PATH") for text in _split(self.library_path))
        yield from self._embedded_folders(request)
        yield from self._system_folders

    def files(self, request: LoadRequest) -> Iterator[SearchPath]:
        if _MUSL_ITSELF.match(request.need.name):
            loader = f"/lib/ld-musl-{self._musl_cpu}.so.1"
            named = self.program.binary and self.program.binary.interpreter
            return iter([self.place(named or loader, "musl itself", is_system=True)])
        return super().files(request)

    def answers_to(self, module: Module, name: str) -> bool:
        return name == module.name  # never its SONAME

    def passes_over(self, objection: Objection) -> bool:
        return objection.unreadable

    def launcher_restarts(self, jvm: Path) -> bool:
        return True

    def binds_late(self, symbol: Import) -> bool:
        return symbol.deferrable

    def _embedded_folders(self, request: LoadRequest) -> Iterator[SearchPath]:
        """RPATH and RUNPATH are alike and both inherited, but dlopen acts for the program."""
        chain = [] if request.opened else list(request.asker.lineage())
        end = next((at + 1 for at, (module, _) in enumerate(chain) if module.opened), len(chain))
        for _, owner in [*chain[:end], *self.program.lineage()]:
            tag, folders = ("RUNPATH", owner.runpath) if owner.runpath else ("RPATH", owner.rpath)
            if any("$" in ORIGIN.sub("", text) for text in folders):
                continue  # one unknown token discards the whole list
            for text in filter(None, folders):
                yield self.expand(text, owner.path.parent, f"{tag} of {owner.path.name}")

    @cached_property
    def _system_folders(self) -> list[SearchPath]:
        name = f"/etc/ld-musl-{self._musl_cpu}.path"
        listed = self.settings_file(name)
        rule, content = ("system folder", _DEFAULT_PATH) if listed is None else (name, listed)
        texts = _split(os.fsdecode(content.partition(b"\0")[0]))
        return [self.place(text, rule, is_system=True) for text in texts]

    @property
    def _musl_cpu(self) -> str:
        return facts().musl_cpus.get(self.target.cpu, self.target.cpu)


def _split(path: str) -> list[str]:
    return re.findall(r"[^:\n]+", path)
