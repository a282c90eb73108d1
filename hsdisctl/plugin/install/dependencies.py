"""Which of the libraries that travel with a plugin are placed, and which give way to the user's."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from hsdisctl.jdk.model import Jdk
from hsdisctl.native.binary import NotABinaryError, read_binary
from hsdisctl.plugin.install import receipt
from hsdisctl.plugin.install.package import Package
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.plugin.recipes.inspection import is_stand_in, runs_on


def fitted(package: Package, site: InstallSite, jdk: Jdk) -> Package:
    """The package, less each library that would replace or hide one that serves this JDK."""
    if not package.dependencies:
        return package
    ours = receipt.our_files(site)
    present = {path.name.lower(): path for path in site.dependency_folder.glob("*")}
    placed: dict[str, bytes] = {}
    kept: list[Path] = []
    for name, content in package.dependencies.items():
        there = present.get(name.lower())
        gives_way = name in package.stand_ins
        if there and there not in ours and _loads(there, jdk):  # such as the JDK's vcruntime140.dll
            kept.append(there)
        elif gives_way and there and _is_whole(there, jdk):  # an earlier install placed it
            kept.append(there)
            placed[there.name] = there.read_bytes()
        elif gives_way and (whole := next(_whole_elsewhere(name, jdk), None)):
            kept.append(whole)
        else:
            placed[there.name if there else name] = content
    return replace(package, dependencies=placed, kept=tuple(kept))


def _whole_elsewhere(name: str, jdk: Jdk) -> Iterator[Path]:
    """On PATH, say. A stand-in in the JDK would hide it from every Java program that loads it."""
    from hsdisctl.plugin.probe.prediction import predict

    for place in predict(jdk).process.search_folders():
        lasting = place.path not in (None, Path.cwd(), jdk.dependency_folder)
        if place.path and lasting and _is_whole(place.path / name, jdk):
            yield place.path / name


def _is_whole(library: Path, jdk: Jdk) -> bool:
    return _loads(library, jdk) and not is_stand_in(read_binary(library))


def _loads(library: Path, jdk: Jdk) -> bool:
    try:
        return runs_on(read_binary(library, jdk.target.cpu), jdk.target)
    except NotABinaryError:
        return False
