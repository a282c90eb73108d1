"""Decides which of a plugin's dependencies to install, and where to keep the user's own copy."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from hsdisctl.jdk.model import Jdk
from hsdisctl.native.binary import NotABinaryError, read_binary
from hsdisctl.plugin.install import receipt
from hsdisctl.plugin.install.package import Package
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.plugin.probe.prediction import predict
from hsdisctl.plugin.recipes.inspection import is_stand_in, runs_on


def without_conflicts(package: Package, site: InstallSite, jdk: Jdk) -> Package:
    """The package, less each library that would replace or hide one that serves this JDK."""
    if not package.dependencies:
        return package
    ours = receipt.our_files(site)
    present = {path.name.lower(): path for path in site.dependency_folder.glob("*")}
    placed: dict[str, bytes] = {}
    kept: list[Path] = []
    for name, content in package.dependencies.items():
        there = present.get(name.lower())
        is_partial = name in package.stand_ins
        if there and there not in ours and _loads(there, jdk):  # such as the JDK's vcruntime140.dll
            kept.append(there)
        elif is_partial and there and _is_full_copy(there, jdk):  # an earlier install placed it
            kept.append(there)
            placed[there.name] = there.read_bytes()
        elif is_partial and (full_copy := next(_full_copies_elsewhere(name, jdk), None)):
            kept.append(full_copy)
        else:
            placed[there.name if there else name] = content
    return replace(package, dependencies=placed, kept=tuple(kept))


def _full_copies_elsewhere(name: str, jdk: Jdk) -> Iterator[Path]:
    """Full copies of the library on the search path. A stand-in in the JDK would hide them."""
    for place in predict(jdk).process.search_folders():
        is_elsewhere = place.path not in (Path.cwd(), jdk.dependency_folder)
        if place.path and is_elsewhere and _is_full_copy(place.path / name, jdk):
            yield place.path / name


def _is_full_copy(library: Path, jdk: Jdk) -> bool:
    return _loads(library, jdk) and not is_stand_in(read_binary(library))


def _loads(library: Path, jdk: Jdk) -> bool:
    try:
        return runs_on(read_binary(library, jdk.target.cpu), jdk.target)
    except NotABinaryError:
        return False
