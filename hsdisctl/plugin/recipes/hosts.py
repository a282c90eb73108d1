"""The machine that a plan is for, and on Windows the Unix shell in which the JDK builds."""

import shlex
import shutil
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

from msgspec import Struct, field

from hsdisctl import data, paths, process
from hsdisctl.plugin.recipes import visual_studio
from hsdisctl.target import Target, host


class BuildShell(data.Record, frozen=True):
    drives: str
    bash: str
    signs: tuple[str, ...]
    installer: str

    def spell(self, path: str) -> str:
        windows = PureWindowsPath(path)
        if not windows.drive.endswith(":"):
            return windows.as_posix()
        return "/".join([self.drives + windows.drive[0].lower(), *windows.parts[1:]])


class Installer(data.Record, frozen=True):
    command: str
    packages: dict[str, str]
    separator: str = " "


class _Table(data.Record, frozen=True):
    shells: dict[str, BuildShell]
    installers: dict[str, Installer]


class Host(Struct, frozen=True, dict=True):
    target: Target = field(default_factory=host)
    named_shell: str | None = None

    @property
    def is_here(self) -> bool:
        return self.target == host()

    def place(self, path: Path) -> PurePath:
        """Where a path in the cache is on this host. Another machine gets a typical one."""
        if self.is_here:
            return path
        windows = self.target.os == "windows"
        root = PureWindowsPath("C:/hsdisctl") if windows else PurePosixPath("/var/cache/hsdisctl")
        return root / path.relative_to(paths.cache_dir())

    @property
    def shell(self) -> BuildShell | None:
        return shells()[self._shell_and_bash[0]] if self.target.os == "windows" else None

    @property
    def bash(self) -> str:
        return self._shell_and_bash[1]

    def in_shell(self, command: Sequence[str], folder: str) -> tuple[str, ...]:
        """A login shell, since only that has the Unix tools on its PATH."""
        return self.bash, "-lc", f"cd {shlex.quote(folder)} && {shlex.join(command)}"

    def quote(self, command: Sequence[str]) -> str:
        if self.is_here:
            return process.quote(command)
        if self.target.os != "windows":
            return shlex.join(command)
        return " ".join(f'"{word}"' if " " in word else word for word in command)

    def installer(self) -> Installer | None:
        installers = _table().installers
        if self.shell:
            return installers[self.shell.installer]
        return next((each for name, each in installers.items() if shutil.which(name)), None)

    def msvc(self, target: Target) -> visual_studio.VisualStudio | None:
        """One that can build for `target`. Another machine is taken to have the usual one."""
        if not self.is_here:
            return visual_studio.USUAL
        return visual_studio.find(with_arm64="aarch64" in (target.cpu, self.target.cpu))

    @cached_property
    def _shell_and_bash(self) -> tuple[str, str]:
        """The bash on PATH, else the first that is in its usual place, else what is asked for."""
        names = [self.named_shell] if self.named_shell else list(shells())
        candidates = [shutil.which("bash"), *(shells()[name].bash for name in names)]
        for bash in (Path(each) for each in candidates if each and self.is_here):
            for name in names:
                if bash.is_file() and all(bash.with_name(s).exists() for s in shells()[name].signs):
                    return name, str(bash)
        return names[0], shells()[names[0]].bash


def shells() -> dict[str, BuildShell]:
    return _table().shells


@cache
def _table() -> _Table:
    return data.load(paths.shipped("recipes/hosts.toml"), _Table)
