"""The JDK that the JDK's own configure insists on, although no Java is compiled."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from hsdisctl.jdk import manifest
from hsdisctl.jdk.discovery import discover
from hsdisctl.jdk.identify import identify
from hsdisctl.jdk.model import Jdk
from hsdisctl.plugin.recipes import unpack
from hsdisctl.plugin.recipes.request import BOOT_JDK, BuildRequest
from hsdisctl.plugin.recipes.sources import BuildInput
from hsdisctl.target import Target


class BootJdk(Struct, frozen=True):
    source_major: int
    majors: tuple[int, ...]
    home: Path | None
    rejected: Jdk | None = None
    """The one that the user named, if it will not do."""


def choose(request: BuildRequest, source: BuildInput) -> BootJdk:
    major = unpack.major_of(source)
    majors = manifest.row_for((major,)).boot_jdks

    def will_do(jdk: Jdk) -> bool:
        in_range = bool(jdk.version and jdk.version[0] in majors)
        has_javac = any(jdk.java.parent.glob("javac*"))
        return in_range and has_javac and _runs_on(jdk.target, request.host.target)

    if BOOT_JDK in request.sources:
        named = identify(request.sources[BOOT_JDK])
        if not will_do(named):
            return BootJdk(major, majors, None, rejected=named)
        return BootJdk(major, majors, named.home)
    return BootJdk(major, majors, next((j.home for j in _candidates(request) if will_do(j)), None))


def _runs_on(jdk: Target, host: Target) -> bool:
    return jdk == host or (str(jdk), str(host)) == ("x86_64-windows", "aarch64-windows")


def _candidates(request: BuildRequest) -> Iterator[Jdk]:
    if request.jdk:
        yield request.jdk
    if request.host.is_here:
        yield from (found.jdk for found in discover())
