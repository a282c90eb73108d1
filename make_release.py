"""Adds the downloads for people without Python to a folder that has the wheel and the sdist.

`nox -s release` runs this. The plugins are taken out of the wheel, so both have the same bytes.
"""

import json
import stat
import sys
import tempfile
import zipfile
from pathlib import Path

from hsdisctl import __version__, files
from hsdisctl.plugin.install.package import archive_name
from hsdisctl.plugin.recipes import digests, store
from hsdisctl.plugin.recipes.engine import BUNDLE
from hsdisctl.plugin.recipes.recipe import load_recipe
from hsdisctl.plugin.recipes.sources import pins
from hsdisctl.render.plugin.build import served_jdks
from hsdisctl.render.plugin.install import SAMPLE_FLAGS
from hsdisctl.target import Target, all_targets

WHEEL = f"hsdisctl-{__version__}-py3-none-any.whl"
SDIST = f"hsdisctl-{__version__}.tar.gz"
INDEX = "index.json"
CHECKSUMS = "SHA256SUMS"

# For each system: the JVM library, its usual folder, and that folder in JDK 8.
_JVM_PLACES = {
    "linux": ("libjvm.so", "lib/server", "jre/lib/{cpu}/server"),
    "macos": ("libjvm.dylib", "Contents/Home/lib/server", "Contents/Home/jre/lib/server"),
    "windows": ("jvm.dll", r"bin\server", r"jre\bin\server"),
}
_UNIX = 3


def complete(dist: Path) -> None:
    with tempfile.TemporaryDirectory() as unpacked:
        entries = _bundled(dist / WHEEL, Path(unpacked))
        archives = [write_archive(entry, dist) for entry in entries]
    index = {
        "schema": 1,
        "version": __version__,
        "targets": list(map(_describe, entries, archives)),
    }
    files.write(dist / INDEX, json.dumps(index, indent=2).encode() + b"\n")
    names = sorted([WHEEL, SDIST, INDEX, *(archive.name for archive in archives)])
    lines = (f"{digests.sha256(dist / name)}  {name}\n" for name in names)
    files.write(dist / CHECKSUMS, "".join(lines).encode())


def instructions(entry: store.StoreEntry) -> list[str]:
    target, plugin = entry.target, entry.library.name
    jvm, usual, in_jdk_8 = _JVM_PLACES[target.os]
    # Double quotes mean the same to sh, cmd and PowerShell.
    check = " ".join(f'"{flag}"' if "*" in flag else flag for flag in SAMPLE_FLAGS)
    last = "To take it out again, delete that file."
    if target.os == "macos":
        last = f"If macOS refuses the download, run there: xattr -d com.apple.quarantine {plugin}"
    return [
        f"For {served_jdks(load_recipe(entry.recipe))} on {target}, copy {plugin} to the JDK's "
        f"folder that holds {jvm}: usually {usual}, or {in_jdk_8.format(cpu=target.hotspot_cpu)} "
        "in JDK 8.",
        f"To see that it works, run: java {check}",
        last,
    ]


def _bundled(wheel: Path, folder: Path) -> list[store.StoreEntry]:
    with zipfile.ZipFile(wheel) as zipped:
        zipped.extractall(folder)
    found = map(store.read, folder.glob(f"hsdisctl/shipped/{BUNDLE}/*"))
    entries: dict[Target, store.StoreEntry] = {entry.target: entry for entry in found if entry}
    if missing := [str(target) for target in all_targets() if target not in entries]:
        sys.exit(f"{wheel} has no plugin for {', '.join(missing)}. Run `nox -s release`.")
    return [entries[target] for target in all_targets()]


def write_archive(entry: store.StoreEntry, dist: Path) -> Path:
    """A zip for every system, since a JDK's own `jar` can open one."""
    newline = "\r\n" if entry.target.os == "windows" else "\n"
    contents = {name: (entry.folder / name).read_bytes() for name in entry.files}
    contents["README.txt"] = "".join(line + newline for line in instructions(entry)).encode()
    archive = dist / archive_name(entry.target)
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, content in sorted(contents.items()):
            member = zipfile.ZipInfo(name)  # dated 1980, whenever it is made
            member.create_system = _UNIX
            mode = 0o644 if name.endswith(".txt") else 0o755
            member.external_attr = (stat.S_IFREG | mode) << 16
            zipped.writestr(member, content, zipfile.ZIP_DEFLATED)
    return archive


def _describe(entry: store.StoreEntry, archive: Path) -> dict[str, object]:
    return {
        "target": str(entry.target),
        "archive": archive.name,
        "sha256": digests.sha256(archive),
        "plugin": entry.library.name,
        "plugin_sha256": entry.files[entry.library.name],
        "recipe": entry.recipe,
        "jdks": load_recipe(entry.recipe).served_majors(),
        "inputs": [_pinned(name, sha256) for name, sha256 in entry.inputs.items()],
    }


def _pinned(name: str, sha256: str) -> dict[str, str]:
    """The pin whose archive a build used."""
    return next(
        {"name": name, "version": pin.version, "file": archive.file, "sha256": sha256}
        for pin in pins().values()
        for archive in pin.archives
        if archive.sha256 == sha256
    )


if __name__ == "__main__":
    complete(Path(sys.argv[1]))
