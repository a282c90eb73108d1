"""Keeps the profiles of one run in a file, and reads them back."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from hsdisctl.errors import InputError
from hsdisctl.listing import source
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.recording import Jvm
from hsdisctl.profile.model import Profile, ProfileRequest
from hsdisctl.sources.saved import PROFILE, flags, samples
from hsdisctl.sources.saved.stored import convert
from hsdisctl.sources.saved.stored_samples import StoredProfile, StoredProfiles


class SavedProfile(Profile, frozen=True, kw_only=True):
    stored: StoredProfile
    """Its numbers are withheld already, so it is saved again as it is."""

    @cached_property
    def own_classes(self) -> frozenset[str]:
        """It has no class path or command from which to tell them again."""
        return frozenset(self.stored.own_classes)


def save(folder: Path, profiles: Sequence[Profile], sources: Sources) -> Path:
    stored = tuple(_stored(each, sources) for each in profiles)
    return PROFILE.write(folder, StoredProfiles(PROFILE.format, stored))


def load(path: Path, request: ProfileRequest) -> tuple[Profile, ...]:
    """`path` is the folder or its file. `request` says how the code is to be shown."""
    file = PROFILE.decode(_content(_file_at(path)), path, StoredProfiles)
    try:
        return tuple(_restored(each, request) for each in file.profiles)
    except KeyError as error:
        raise PROFILE.damaged(path, f"a table lacks row {error}") from error
    except msgspec.ValidationError as error:
        raise PROFILE.damaged(path, error) from error


def _file_at(path: Path) -> Path:
    file = path / PROFILE.file_name if path.is_dir() else path
    if path.is_dir() and not file.is_file():
        PROFILE.refuse_other_kind(path)
        raise InputError(
            f"The folder {path} holds no saved profile.",
            "Give the folder that `profile --save` wrote.",
        )
    return file


def _content(file: Path) -> bytes:
    """One that was packed, or saved again by an editor, is first turned back as a log would be."""
    if (content := PROFILE.content_of(file)).startswith(b"{"):
        return content
    with source.copied(source.read_text(source.in_memory(content))) as plain:
        return PROFILE.content_of(plain)


def _stored(profile: Profile, sources: Sources) -> StoredProfile:
    """The stored record takes only the fields that it has, and none holds a path or an argument."""
    if isinstance(profile, SavedProfile):
        return profile.stored
    jvm = profile.jvm
    checksums = sources.checksums(profile.own_classes, jvm.started)
    converted = {
        "jvm": replace(jvm, flags=flags.shaping_code(jvm.flags), source_checksums=checksums),
        "samples": samples.store(profile.samples, jvm),
        "own_classes": sorted(profile.own_classes),
    }
    return convert(asdict(profile) | converted, StoredProfile)


def _restored(profile: StoredProfile, request: ProfileRequest) -> SavedProfile:
    converted = {
        "jvm": convert(profile.jvm, Jvm),
        "samples": samples.restore(profile.samples, profile.jvm.cpu, request.syntax),
        "stored": profile,
        "analysed": request.analysed,
    }
    return convert(asdict(profile) | converted, SavedProfile)
