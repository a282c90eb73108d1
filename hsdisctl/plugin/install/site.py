"""The two kinds of place that a plugin is installed in: a JDK, and the user's data folder."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from hsdisctl import files, paths
from hsdisctl.errors import HsdisctlError
from hsdisctl.jdk.model import Jdk
from hsdisctl.target import Target


class InstallSite(Struct, frozen=True):
    plugin: Path
    dependency_folder: Path
    boundary: Path
    """Nothing outside this folder is ever changed."""
    earlier: tuple[Path, ...] = ()
    """Where a file would be found first, and hide the plugin."""

    @classmethod
    def inside(cls, jdk: Jdk) -> "InstallSite":
        if jdk.is_link_farm:
            raise HsdisctlError(
                f"The JVM of {jdk.home} is a link to {jdk.jvm_library}, and HotSpot looks for "
                "the plugin there, outside this JDK.",
                "Name the JDK that the link leads to, or use --user.",
            )
        tried = (path for path in jdk.places_inside() if path.is_relative_to(jdk.home))
        earlier = tuple(path for path in tried if path != jdk.plugin_path)
        return cls(jdk.plugin_path, jdk.dependency_folder, jdk.home, earlier)

    @classmethod
    def for_user(cls, target: Target) -> "InstallSite":
        folder = paths.user_plugin_folder(str(target)).resolve()
        return cls(folder / target.plugin_name, folder, folder)

    @property
    def folder(self) -> Path:
        return self.plugin.parent

    @property
    def is_for_user(self) -> bool:
        return self.folder == self.boundary

    @property
    def state(self) -> Path:
        """Holds the receipt and displaced files, so that they move or go with the JDK."""
        return self.folder / paths.INSTALL_STATE

    def name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.folder)).as_posix()

    def path_of(self, name: str) -> Path | None:
        """None if a stored name leads out of bounds."""
        path = self.folder / name
        real = path.parent.resolve() / path.name
        return real if real.is_relative_to(self.boundary) and path.name != ".." else None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A lock on the folder itself, so it holds whatever the user or HSDISCTL_HOME."""
        if sys.platform == "win32":
            with files.locked(self.folder / ".hsdisctl.lock"):
                yield
        else:
            import fcntl

            descriptor = os.open(self.folder, os.O_RDONLY)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                yield
            finally:
                os.close(descriptor)
