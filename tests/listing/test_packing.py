"""What is packed, and what is no text."""

import io
import tarfile
import zipfile
import zlib

import pytest

from hsdisctl.listing import source
from hsdisctl.listing.transport import packing
from tests.listing.transport import zipped


def names_in(content):
    return [each.name for each in packing.members(source.in_memory(content))]


@pytest.mark.parametrize(
    ("head", "kind"),
    [
        (b"\x04\x22\x4d\x18", "compressed with lz4"),
        (b"7z\xbc\xaf", "a 7-Zip archive"),
        (b"Rar!\x1a", "a RAR archive"),
        (b"MDMP", "a dump of Windows or macOS"),
        (b"MZ\n\0", "a program or library"),
        (b"FLR\0", "a Flight Recorder file"),
        (b"PERFILE2", "perf's binary data"),
        (b"{\\rtf1", "an RTF document"),
    ],
)
def test_a_file_is_named_by_its_first_bytes(head, kind):
    with pytest.raises(packing.NotTextError) as refusal:
        packing.encoding_of(source.in_memory(head))
    assert refusal.value.kind == kind


@pytest.mark.parametrize(
    ("sign", "kind"), [("[Content_Types].xml", "an Office"), ("mimetype", "an OpenDocument")]
)
def test_a_document_that_is_a_zip_is_named_by_a_file_in_it(sign, kind):
    with pytest.raises(packing.NotTextError, match=kind):
        names_in(zipped({"a": "", sign: ""}))


def test_only_a_files_head_has_to_be_text():
    assert packing.encoding_of(source.in_memory(b"a" * 4096 + b"\1" * 4096)) == "utf-8"


def test_a_tars_folders_are_passed_over():
    content, folder = io.BytesIO(), tarfile.TarInfo("logs")
    folder.type = tarfile.DIRTYPE
    with tarfile.open(fileobj=content, mode="w") as archive:
        archive.addfile(folder)
        archive.addfile(tarfile.TarInfo("logs/a"))
    assert names_in(content.getvalue()) == ["logs/a"]


def test_archives_count_towards_the_depth_of_packing():
    content = b"text"
    for _ in range(packing.DEEPEST):
        content = zipped({"a": content})
    assert names_in(content) == ["a"]
    with pytest.raises(packing.NotTextError, match="packed more than"):
        names_in(zipped({"a": content}))


def test_a_zip_with_a_password_is_refused_as_such():
    content = bytearray(zipped({"a": "text"}))
    content[content.index(b"PK\1\2") + 8] |= 1  # the index's flag for encryption
    with pytest.raises(packing.NotTextError, match="a zip with a password"):
        names_in(bytes(content))


def test_only_an_unpackers_own_errors_are_damage():
    damage = [OSError("CRC"), zlib.error(), zipfile.BadZipFile(), tarfile.ReadError()]
    assert all(map(packing.is_damage, damage))
    assert not any(map(packing.is_damage, [OSError(5, "I/O error"), ValueError()]))
