"""The machine on which a load happens, and how its paths look from this one."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from msgspec import Struct, field

from hsdisctl.errors import InputError
from hsdisctl.files import exists, is_folder, is_link
from hsdisctl.native.binary import Binary
from hsdisctl.target import host

_MAX_LINKS = 40
# The other CPUs whose programs a host runs.
_EMULATED = {
    "x86_64-windows": ("x86",),
    "aarch64-windows": ("x86", "x86_64"),
    "aarch64-macos": ("x86_64",),
}


class Machine(Struct, frozen=True):
    """With a system alone, a foreign machine of which only the files named to it can be seen."""

    system: str
    """linux, linux-musl, windows or macos."""
    sysroot: Path | None = None
    """Its root folder, or its drive C:, as seen from here."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """In its own spelling, with names in upper case. A Windows PATH may hold POSIX paths too."""
    working_directory: Path | None = None
    """As seen from here."""
    is_local: bool = False

    @classmethod
    def local(cls, system: str) -> "Machine":
        """This machine, as this process sees it. `system` picks the C library on Linux."""
        try:
            directory = Path.cwd()
        except OSError:  # it has been deleted
            directory = None
        return cls(system, None, dict(os.environ), directory, is_local=True)

    @classmethod
    def foreign(cls, system: str, sysroot: Path | None = None) -> "Machine":
        """Another machine, with an empty environment. A wine prefix stands for its drive_c."""
        if sysroot is None:
            return cls(system)
        if not is_folder(sysroot):
            raise InputError(
                f"The sysroot {sysroot} is not a folder.",
                "Give the folder that holds the other machine's root, or its drive C:.",
            )
        if system == "windows" and (sysroot / "drive_c").is_dir():
            sysroot /= "drive_c"
        return cls(system, sysroot.resolve())

    @classmethod
    def for_binary(cls, binary: Binary, sysroot: Path | None = None) -> "Machine":
        """This machine if `binary` can run here and no sysroot is given, else a foreign one.

        Give the launcher where there is one: only a program names its loader, which is how
        a musl or 32-bit JDK is seen to run on this Linux.
        """
        if sysroot is None and _runs_here(binary):
            return cls.local(binary.system)
        return cls.foreign(binary.system, sysroot)

    def locate(self, text: str) -> Path | None:
        """A path in that machine's spelling, as seen from here. None if it cannot be seen."""
        if self.system == "windows" and not self.is_local:
            return self._locate_windows(text)
        path = Path(text)
        if not path.anchor:
            return self.working_directory / path if self.working_directory else None
        if self.is_local:
            return path
        return self.sysroot / path.relative_to(path.anchor) if self.sysroot else None

    def follow(self, path: Path) -> Path:
        """`path` without links. Absolute links within the sysroot stay within it."""
        root = self.sysroot
        if root is None or self.system == "windows" or not path.is_relative_to(root):
            return Path(os.path.realpath(path))
        current, pending, links = root, list(reversed(path.relative_to(root).parts)), 0
        while pending:
            part = pending.pop()
            if part == "..":
                current = current if current == root else current.parent
            elif links < _MAX_LINKS and is_link(current / part):
                links += 1
                target = (current / part).readlink()
                if target.anchor:
                    base = root if target.is_relative_to(root) else target.anchor
                    current, target = root, target.relative_to(base)
                pending += reversed(target.parts)
            else:
                current /= part
        return current

    def respell(self, path: Path) -> Path:
        """`path` in the letter case that it has on disk, where that machine ignores case."""
        if self.is_local or self.system not in ("windows", "macos"):
            return path
        known = next((at for at in (path, *path.parents) if os.path.lexists(at)), Path())
        for part in path.relative_to(known).parts:
            names: list[str] = []
            with suppress(OSError):
                names = [entry.name for entry in os.scandir(known)]
            known /= min((name for name in names if name.lower() == part.lower()), default=part)
        return known

    def _locate_windows(self, text: str) -> Path | None:
        if text.startswith("/"):
            return Path(text)
        path = PureWindowsPath(text)
        base = self.sysroot if path.anchor else self.working_directory
        if base and path.drive.lower() not in ("", "c:"):
            # A wine prefix links each drive's letter to a folder.
            drive = base.parent / "dosdevices" / path.drive.lower()
            base = drive.resolve() if is_folder(drive) else None
        return base.joinpath(*path.parts[bool(path.anchor) :]) if base else None


def _runs_here(binary: Binary) -> bool:
    if binary.target.os != host().os:
        return False
    if binary.interpreter:
        return binary.target == host() or exists(Path(binary.interpreter))
    return binary.target == host() or binary.cpu in _EMULATED.get(str(host()), ())
