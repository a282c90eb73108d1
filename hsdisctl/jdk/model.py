"""One JDK, and the places where its HotSpot looks for the plugin."""

import os
from pathlib import Path
from typing import Literal

from msgspec import Struct

from hsdisctl import data
from hsdisctl.jdk import manifest
from hsdisctl.target import Target

VmKind = Literal["HotSpot", "Zero", "OpenJ9"]


class Unsupported(Struct, frozen=True):
    """Why a VM has no use for the plugin."""

    page: str
    """In docs/troubleshooting/."""
    reason: str
    """Completes "This VM ..."."""


_UNSUPPORTED = {
    "Zero": Unsupported("no-jit", "has no JIT, and so no code to print"),
    "OpenJ9": Unsupported("openj9", "prints its own code, and never loads hsdis"),
}


class Jdk(Struct, frozen=True):
    home: Path
    version_text: str | None
    vendor: str | None
    vm: VmKind
    target: Target
    java: Path
    jvm_libraries: tuple[Path, ...]
    """One for each VM variant, such as server and client. The default one is first."""

    def __str__(self) -> str:
        vendor = f"{self.vendor}, " if self.vendor else ""
        return f"JDK {self.version_text or '(no version)'} ({vendor}{self.target}) at {self.home}"

    @property
    def version(self) -> manifest.Version | None:
        return manifest.parse_version(self.version_text or "")

    @property
    def row(self) -> manifest.ManifestRow:
        return manifest.row_for(self.version)

    @property
    def unsupported(self) -> Unsupported | None:
        return _UNSUPPORTED.get(self.vm)

    @property
    def can_use_hsdis(self) -> bool:
        too_old = self.version and self.version[0] < manifest.rows()[0].major
        return not (self.unsupported or too_old)

    @property
    def jvm_library(self) -> Path:
        return self.jvm_libraries[0]

    @property
    def plugin_path(self) -> Path:
        """Where the plugin serves every VM variant."""
        return self.jvm_library.parent.parent / self.target.plugin_name

    @property
    def is_link_farm(self) -> bool:
        """Its JVM library really lies in another JDK, which is where HotSpot then looks."""
        return not self.plugin_path.is_relative_to(self.home)

    @property
    def dependency_folder(self) -> Path:
        """Where the OS loader finds a library that the plugin needs."""
        return self.java.parent if self.target.os == "windows" else self.plugin_path.parent

    def search_order(self, jvm_library: Path | None = None) -> tuple[Path, ...]:
        """What HotSpot asks the OS to load, in order. The last is a bare name."""
        jvm_library = jvm_library or self.jvm_library
        values = {
            "vm": jvm_library.parent,
            "above-vm": jvm_library.parent.parent,
            "lib": jvm_library.name.partition("jvm")[0],
            "name": self.target.plugin_name,
        }
        return tuple(Path(data.fill(template, values)) for template in self.row.search_order)

    def has_plugin_file(self) -> bool:
        """Also beside the launcher, whose own search path leads there."""
        beside_launcher = self.java.with_name(self.target.plugin_name)
        return any(map(os.path.lexists, (*self.places_inside(), beside_launcher)))

    def places_inside(self) -> tuple[Path, ...]:
        """The full paths that any of this JDK's VMs tries, each once."""
        tried = (path for jvm in self.jvm_libraries for path in self.search_order(jvm))
        return tuple(dict.fromkeys(path for path in tried if path.is_absolute()))
