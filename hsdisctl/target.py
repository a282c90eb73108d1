"""A CPU and an operating system, under all their usual spellings."""

import os
import platform
import re
import sys
import sysconfig
from functools import cache

import msgspec
from msgspec import Struct

from hsdisctl import data, paths
from hsdisctl.errors import InputError


class Architecture(data.Record, frozen=True):
    hotspot: str
    aliases: tuple[str, ...] = ()
    names: dict[str, str] = msgspec.field(default_factory=dict)


class System(data.Record, frozen=True):
    suffix: str
    library_path: str
    c_library: tuple[str, ...]
    aliases: tuple[str, ...] = ()


class _Table(data.Record, frozen=True):
    cpus: dict[str, Architecture]
    systems: dict[str, System]
    triples: dict[str, str]


class Target(Struct, frozen=True):
    cpu: str
    system: str
    """linux, linux-musl, windows or macos."""

    def __str__(self) -> str:
        return f"{self.cpu}-{self.system}"

    @property
    def os(self) -> str:
        """The system without its C library: linux, windows or macos."""
        return self.system.partition("-")[0]

    @property
    def traits(self) -> System:
        return _table().systems[self.system]

    @property
    def hotspot_cpu(self) -> str:
        cpu = _table().cpus.get(self.cpu)
        return cpu.hotspot if cpu else self.cpu

    @property
    def cpu_names(self) -> dict[str, str]:
        """What compilers and decoders call this CPU."""
        return _table().cpus[self.cpu].names

    @property
    def plugin_name(self) -> str:
        return f"hsdis-{self.hotspot_cpu}{self.traits.suffix}"

    @property
    def triple(self) -> str:
        if str(self) not in _table().triples:
            raise _unknown_target(str(self))
        return _table().triples[str(self)]


def all_targets() -> tuple[Target, ...]:
    """The targets that can be built for."""
    return tuple(Target(*name.split("-", 1)) for name in _table().triples)


def cpu_named(spelling: str) -> str | None:
    word = spelling.strip().lower().replace("x86-64", "x86_64")
    names = (name for name, cpu in _table().cpus.items() if word in (name, *cpu.aliases))
    return next(names, None)


def parse_target(spelling: str) -> Target:
    """Takes either order, aliases and triples: `windows-arm64`, `x86_64-pc-linux-gnu`."""
    text = re.sub(r"x86[-_]64", "amd64", spelling.strip().lower())
    filler = ("pc", "unknown", "apple", "gnu", "gnueabihf", "glibc")
    words = [word for word in re.split(r"[-_/ ]", text) if word not in filler]
    cpus = [cpu for word in words if (cpu := cpu_named(word))]
    rest = "-".join(word for word in words if not cpu_named(word))
    for name, system in _table().systems.items():
        if len(cpus) == 1 and rest in (name, *system.aliases):
            target = Target(cpus[0], name)
            if target in all_targets():
                return target
    raise _unknown_target(spelling)


def cores() -> int:
    """Those that this process may use. macOS and Windows do not say."""
    has_affinity = hasattr(os, "sched_getaffinity")
    return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1


@cache
def host() -> Target:
    """What this Python runs as, which under emulation is not the hardware."""
    if sys.platform == "win32":
        cpu = sysconfig.get_platform().partition("-")[2] or "x86"
        return Target(cpu_named(cpu) or cpu, "windows")
    cpu = cpu_named(platform.machine()) or platform.machine()
    if sys.platform == "darwin":
        return Target(cpu, "macos")
    is_musl = "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or "")
    return Target(cpu, "linux-musl" if is_musl else "linux")


@cache
def _table() -> _Table:
    return data.load(paths.shipped("recipes/targets.toml"), _Table)


def _unknown_target(spelling: str) -> InputError:
    return InputError(
        f"hsdisctl cannot build for the target {spelling!r}.",
        f"Choose one of: {', '.join(_table().triples)}.",
    )
