"""The record, kept at the site, of what was placed there and what was moved aside."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec

from hsdisctl import files
from hsdisctl.errors import HsdisctlError
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.plugin.recipes import digests
from hsdisctl.plugin.recipes.inspection import is_ours
from hsdisctl.plugin.recipes.store import NOTICE_SUFFIX

FORMAT = 1


class Placed(msgspec.Struct, frozen=True):
    path: str
    sha256: str


class Receipt(msgspec.Struct, frozen=True):
    format: int
    origin: str
    placed: tuple[Placed, ...]
    inputs: dict[str, str]


class _Header(msgspec.Struct):
    format: int


def receipt_path(site: InstallSite) -> Path:
    return site.state / "receipt.json"


def read(site: InstallSite) -> Receipt | None:
    """None if there is none, or it is damaged."""
    try:
        content = receipt_path(site).read_bytes()
        if msgspec.json.decode(content, type=_Header).format > FORMAT:
            raise HsdisctlError(
                f"{receipt_path(site)} was written by a newer hsdisctl.", "Upgrade hsdisctl."
            )
        return msgspec.json.decode(content, type=Receipt)
    except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError, UnicodeDecodeError):
        return None


def write(site: InstallSite, receipt: Receipt) -> None:
    files.make_public_folder(site.state)
    files.write(receipt_path(site), msgspec.json.format(msgspec.json.encode(receipt)) + b"\n")


def our_files(site: InstallSite) -> dict[Path, str]:
    """What was placed and has not been replaced since, each with its SHA-256."""
    receipt = read(site)
    if receipt is None:
        return _recognised(site)
    named = ((site.path_of(each.path), each.sha256) for each in receipt.placed)
    return {path: sha for path, sha in named if path and _digest(path) == sha}


def displaced(site: InstallSite) -> Iterator[tuple[Path, Path]]:
    """Each file that was moved aside, newest first, and where it came from.

    The name says where, so that a lost or damaged receipt loses no file.
    """
    for _, path in sorted(_numbered(site), reverse=True):
        name = unquote(path.name.partition("-")[2])
        yield path, site.path_of(name) or site.folder / Path(name).name


def backup_path(site: InstallSite, path: Path) -> Path:
    """An unused name under which to keep `path`."""
    number = max((number for number, _ in _numbered(site)), default=0) + 1
    files.make_public_folder(site.state)
    files.make_public_folder(site.state / "displaced")
    return site.state / "displaced" / f"{number}-{quote(site.name_of(path), safe='')}"


def _numbered(site: InstallSite) -> Iterator[tuple[int, Path]]:
    with suppress(FileNotFoundError):
        for path in (site.state / "displaced").iterdir():
            if (number := path.name.partition("-")[0]).isdecimal():
                yield int(number), path


def _recognised(site: InstallSite) -> dict[Path, str]:
    """With a damaged receipt, the project's own plugin is still known by its help text."""
    if not receipt_path(site).exists() or not _digest(site.plugin) or not is_ours(site.plugin):
        return {}
    both = (site.plugin, site.plugin.with_name(site.plugin.name + NOTICE_SUFFIX))
    return {path: sha for path in both if (sha := _digest(path))}


def _digest(path: Path) -> str | None:
    return digests.sha256(path) if path.is_file() and not path.is_symlink() else None
