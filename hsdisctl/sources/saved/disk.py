"""The files that `--save` writes: where they are, and how they are written and opened."""

from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Raw, Struct

from hsdisctl import files
from hsdisctl.errors import HsdisctlError, InputError

T = TypeVar("T")

LARGEST = 128 << 20
"""Bytes. The profile of a large program has a few million."""


class SavedKind(Struct, frozen=True):
    noun: str
    command: str
    format: int
    """The one that is written. All before it are read too."""

    @property
    def file_name(self) -> str:
        return f"hsdisctl-{self.noun}.json"

    def require_vacant(self, folder: Path) -> None:
        if files.exists(folder / self.file_name):
            raise InputError(
                f"{folder} already holds a {self.noun}, and --save would replace it.",
                "Give --save another folder, or add --overwrite.",
            )

    def write(self, folder: Path, record: Struct) -> Path:
        content = msgspec.json.encode(record) + b"\n"
        if len(content) > LARGEST:
            raise HsdisctlError(
                f"The {self.noun} has over {LARGEST >> 20} MB, and could not be read again.",
                "Ask for fewer methods or benchmarks at once.",
            )
        files.write(folder / self.file_name, content, mode=None)
        return folder / self.file_name

    def refuse_other_kind(self, folder: Path) -> None:
        """For a folder that has no file of this kind."""
        for kind in (RECORDING, PROFILE):
            if (folder / kind.file_name).is_file():
                self._require(kind, folder)

    def content_of(self, file: Path) -> bytes:
        if file.stat().st_size > LARGEST:
            raise InputError(
                f"The file has over {LARGEST >> 20} MB, so it is no saved {self.noun}.",
                f"Give the folder that `{self.command} --save` wrote.",
            )
        return file.read_bytes()

    def decode(self, content: bytes, path: Path, into: type[T]) -> T:
        try:
            top = msgspec.json.decode(content, type=_Top)
            self._require(PROFILE if top.profiles else RECORDING if top.jvms else self, path)
            if top.format > self.format:
                raise InputError(
                    f"{path} has format {top.format}, and this hsdisctl reads up to {self.format}.",
                    "Upgrade hsdisctl.",
                )
            return msgspec.json.decode(content, type=into)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise self.damaged(path, error) from error

    def damaged(self, path: Path, reason: object) -> InputError:
        return InputError(
            f"{path} is not a whole {self.noun}: {reason}",
            f"Save it again with `{self.command} --save`.",
        )

    def _require(self, found: "SavedKind", path: Path) -> None:
        if found != self:
            raise InputError(
                f"{path} holds a {found.noun} of `{found.command} --save`, and no {self.noun}.",
                f"Give it to `{found.command} --log`, or make one with `{self.command} --save`.",
            )


class _Top(Struct, frozen=True):
    """Enough of a file to tell its kind and its format."""

    format: int
    jvms: Raw = Raw()
    profiles: Raw = Raw()


RECORDING = SavedKind("recording", "asm", format=2)
PROFILE = SavedKind("profile", "profile", format=1)
