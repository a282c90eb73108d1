"""Built plugins, each in a folder named by a hash of all that went into it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from hsdisctl import files, paths
from hsdisctl.errors import InputError
from hsdisctl.plugin.recipes import digests
from hsdisctl.target import Target, parse_target

NOTICE_SUFFIX = ".NOTICE.txt"
_RECORD = "entry.json"


class _Record(msgspec.Struct, frozen=True):
    format: Literal[1]
    recipe: str
    target: str
    files: dict[str, str]
    inputs: dict[str, str]


class StoreEntry(Struct, frozen=True):
    folder: Path
    recipe: str
    target: Target
    files: Mapping[str, str]
    """Name and SHA-256 of the plugin and of all that travels with it."""
    inputs: Mapping[str, str]

    @property
    def library(self) -> Path:
        return self.folder / self.target.plugin_name

    def copy_to(self, folder: Path) -> Path:
        """Returns the plugin's new path."""
        for name in self.files:
            if not self._may_replace(folder / name):
                raise InputError(
                    f"{folder / name} is not from this build, so it was not replaced.",
                    "Choose another folder. For a JDK, use `hsdisctl install`, which keeps it.",
                )
        for name in sorted(self.files, reverse=True):  # the notice before the plugin
            files.write(folder / name, (self.folder / name).read_bytes(), mode_for(name))
        return folder / self.library.name

    def _may_replace(self, path: Path) -> bool:
        if not path.exists() or (present := digests.sha256(path)) == self.files[path.name]:
            return True
        notice = path.with_name(self.library.name + NOTICE_SUFFIX)
        # The notice marks an earlier output. An LLVM-C.dll beside it may still be the user's.
        return notice.exists() and (
            path.name in (self.library.name, notice.name) or _stored(present)
        )


def mode_for(name: str) -> int:
    return 0o644 if name.endswith(NOTICE_SUFFIX) else 0o755


def find(name: str) -> StoreEntry | None:
    return read(_folder(name))


def read(folder: Path) -> StoreEntry | None:
    """A damaged entry counts as absent, so it is built again."""
    try:
        record = msgspec.json.decode((folder / _RECORD).read_bytes(), type=_Record)
        intact = all(digests.sha256(folder / file) == sha for file, sha in record.files.items())
        target = parse_target(record.target)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError, InputError):
        return None
    if not intact or target.plugin_name not in record.files:
        return None
    return StoreEntry(folder, record.recipe, target, record.files, record.inputs)


def add(
    name: str, recipe: str, target: Target, contents: Mapping[str, bytes], inputs: dict[str, str]
) -> StoreEntry:
    folder = _folder(name)
    with files.staged(folder) as partial:
        for file, content in contents.items():
            files.write(partial / file, content, mode_for(file))
        sums = {file: digests.sha256(partial / file) for file in contents}
        record = _Record(1, recipe, str(target), sums, inputs)
        files.write(partial / _RECORD, msgspec.json.format(msgspec.json.encode(record)))
        files.remove(folder)
    return StoreEntry(folder, recipe, target, sums, inputs)


def _stored(sha256: str) -> bool:
    records = paths.cache_dir().glob(f"store/*/{_RECORD}")
    return any(sha256.encode() in record.read_bytes() for record in records)


def _folder(name: str) -> Path:
    return paths.cache_dir() / "store" / name
