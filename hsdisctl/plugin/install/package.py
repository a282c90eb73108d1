"""What gets installed: a plugin and all that travels with it, read into memory."""

import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.errors import InputError
from hsdisctl.jdk.model import Jdk
from hsdisctl.native.binary import NotABinaryError, read_binary
from hsdisctl.plugin.install import receipt
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.plugin.probe.prediction import predict
from hsdisctl.plugin.recipes import store
from hsdisctl.plugin.recipes.inspection import defects, is_stand_in, run_time_libraries, runs_on
from hsdisctl.target import Target

_LARGEST_UNZIPPED = 10**9


class Package(Struct, frozen=True):
    origin: str
    """A recipe's name, or the path of the user's file."""
    plugin: bytes
    notice: bytes | None
    dependencies: Mapping[str, bytes]
    stand_ins: frozenset[str]
    """Those of the dependencies that are only a part of the library whose name they bear."""
    inputs: Mapping[str, str] = {}
    kept: tuple[Path, ...] = ()
    """Libraries on the machine that serve in place of those that came with the plugin."""


def from_store(entry: store.StoreEntry) -> Package:
    contents = {name: (entry.folder / name).read_bytes() for name in entry.files}
    plugin = contents.pop(entry.library.name)
    notice = contents.pop(entry.library.name + store.NOTICE_SUFFIX, None)
    stand_ins = frozenset(n for n in contents if is_stand_in(read_binary(entry.folder / n)))
    return Package(entry.recipe, plugin, notice, contents, stand_ins, entry.inputs)


def from_file(path: Path, jdk: Jdk) -> Package:
    """A library built elsewhere, a release's archive, or the folder that one was unpacked to."""
    if (unpacked := path / jdk.target.plugin_name).is_file():
        return _from_library(unpacked, jdk, unpacked)
    if path.suffix.lower() != ".zip" or not path.is_file():
        return _from_library(path, jdk, path)
    with tempfile.TemporaryDirectory() as folder:
        return _from_library(_unzipped(path, jdk, Path(folder)), jdk, path)


def archive_name(target: Target) -> str:
    """What a release calls its download for that target."""
    return f"hsdis-{target}.zip"


def _from_library(path: Path, jdk: Jdk, origin: Path) -> Package:
    """With the libraries beside it that it needs. `origin` is the file that the user knows."""
    try:
        library = read_binary(path, jdk.target.cpu)
    except NotABinaryError as error:
        raise NotABinaryError(origin, error.reason) from error
    if found := defects(library, jdk.target, jdk.row.entry_points):
        raise _unfit(origin, ", and ".join(found), jdk)
    carried, _ = run_time_libraries(library, jdk.target, [path.parent])
    notice = path.with_name(path.name + store.NOTICE_SUFFIX)
    return Package(
        origin=os.fsencode(origin).decode(errors="backslashreplace"),
        plugin=path.read_bytes(),
        notice=notice.read_bytes() if notice.is_file() else None,
        dependencies={name: each.path.read_bytes() for name, each in carried.items()},
        stand_ins=frozenset(name for name, each in carried.items() if is_stand_in(each)),
    )


def _unzipped(archive: Path, jdk: Jdk, folder: Path) -> Path:
    """Unpacks the archive into `folder`, and returns the plugin for this JDK."""
    name = jdk.target.plugin_name
    try:
        with zipfile.ZipFile(archive) as zipped:
            if sum(member.file_size for member in zipped.infolist()) > _LARGEST_UNZIPPED:
                raise _unfit(archive, "unpacks to more than 1 GB", jdk)
            zipped.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise _unfit(archive, "is damaged or encrypted", jdk) from error
    plugins = list(folder.rglob(name))
    if len(plugins) != 1:
        raise _unfit(archive, f"has {'more than one' if plugins else 'no'} {name}", jdk)
    return plugins[0]


def _unfit(file: Path, problem: str, jdk: Jdk) -> InputError:
    return InputError(
        f"{file} {problem}, so it cannot serve {jdk}.",
        f"Leave out --from, download {archive_name(jdk.target)}, or make a plugin with "
        f"`hsdisctl build --target {jdk.target}`.",
    )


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
