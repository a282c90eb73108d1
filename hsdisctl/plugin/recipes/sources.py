"""A build's inputs: pinned in recipes/sources.toml, or the user's own from --source."""

import hashlib
import re
from fnmatch import fnmatchcase
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Struct

from hsdisctl import data, paths
from hsdisctl.errors import InputError
from hsdisctl.plugin.recipes import digests
from hsdisctl.target import Target


class Archive(data.Record, frozen=True):
    file: str
    sha256: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]
    host: str = "*"
    url: str | None = None

    @property
    def path(self) -> Path:
        return paths.cache_dir() / "downloads" / self.file

    def is_intact(self) -> bool:
        return self.path.is_file() and digests.sha256(self.path) == self.sha256


class Pin(data.Record, frozen=True):
    version: str
    marker: str
    archives: tuple[Archive, ...]
    package: str | None = None
    subfolder: str = ""
    keep: bool = False
    version_file: str | None = None
    version_pattern: str = ""

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0])


@cache
def pins() -> dict[str, Pin]:
    return data.load(paths.shipped("recipes/sources.toml"), dict[str, Pin])


def pin_named(name: str) -> Pin:
    if name not in pins():
        raise InputError(
            f"The recipe has an input {name!r} that is not pinned.",
            "Pin it in sources.toml. For the JDK, name a pin under `sources` in manifest.toml.",
        )
    return pins()[name]


class BuildInput(Struct, frozen=True, dict=True):
    name: str
    pin: Pin
    host: Target
    parts: tuple[str, ...]
    """What to unpack: files or folders, with * standing for part of one name."""
    given: Path | None
    """The user's archive or checkout, which replaces the pinned archive."""
    majors: tuple[int, ...]
    """The versions that it may be."""
    follows_jdk: bool = False
    """Its pin comes from the manifest."""

    def __str__(self) -> str:
        return f"{self.name} from {self.given}" if self.given else f"{self.name} {self.pin.version}"

    @property
    def archive(self) -> Archive:
        for archive in self.pin.archives:
            if fnmatchcase(str(self.host), archive.host):
                return archive
        raise InputError(
            f"{self} is not published for {self.host}.",
            "Build on another machine with `hsdisctl build --target T --output DIR`, and use "
            "`hsdisctl install --from` here.",
        )

    @property
    def wanted(self) -> tuple[str, ...]:
        """The recipe's parts, and the files that show whether this is the right source."""
        extra = (self.pin.marker, self.pin.version_file)
        return tuple(dict.fromkeys((*self.parts, *filter(None, extra))))

    @cached_property
    def identity(self) -> str:
        """A SHA-256 of the archive, or of the parts of a checkout that the build reads."""
        if self.given is None:
            return self.archive.sha256
        if self.given.is_file():
            return digests.sha256(self.given)
        root, names = self.checkout_files
        listing = "".join(f"{name}\0{digests.sha256(root / name)}\n" for name in names)
        return hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()

    @cached_property
    def checkout_files(self) -> tuple[Path, list[str]]:
        assert self.given is not None
        nested = self.given / self.pin.subfolder
        root = nested if (nested / self.pin.marker).exists() else self.given
        self.check(root)
        matches = [match for part in self.wanted for match in root.glob(part)]
        found = {p for match in matches for p in (match, *match.rglob("*")) if p.is_file()}
        return root, sorted(path.relative_to(root).as_posix() for path in found)

    def check(self, root: Path) -> None:
        """Refuse a tree that is another project, or another major version."""
        if not (root / self.pin.marker).exists():
            raise self._refusal(f"is not its source: it has no {self.pin.marker}")
        if self.pin.version_file:
            path = root / self.pin.version_file
            self.checked_major(path.read_bytes() if path.is_file() else None)

    def checked_major(self, version_file: bytes | None) -> int:
        if version_file is None:
            raise self._refusal(f"is of an unknown version: it has no {self.pin.version_file}")
        major = re.search(self.pin.version_pattern, version_file.decode(errors="replace"))
        if not major:
            raise self._refusal("is of an unknown version")
        if int(major[1]) not in self.majors:
            raise self._refusal(f"is version {major[1]}, not {self._majors_text}")
        return int(major[1])

    @property
    def _majors_text(self) -> str:
        return " or ".join(map(str, self.majors))

    def _refusal(self, problem: str) -> InputError:
        other_way = "choose the version with --jdk" if self.follows_jdk else "leave out --source"
        return InputError(
            f"{self} {problem}.",
            f"Give the source of {self.name} {self._majors_text}, or {other_way}.",
        )
