"""Reads stay within the file, and within what a real library holds."""

import pytest

from hsdisctl.native.binary.source import BinaryFile, DamageError, counted, string_at
from hsdisctl.native.mangling import demangled


def test_a_read_may_end_at_the_files_end_and_no_later(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"abcd")
    with path.open("rb") as file:
        source = BinaryFile(path, file)
        assert (source.read(1, 3), source.read(9, 0)) == (b"bcd", b"")
        for length, complaint in [(4, "truncated"), (-1, "damaged"), (2**26 + 1, "damaged")]:
            with pytest.raises(DamageError, match=complaint):
                source.read(1, length)


def test_a_table_has_at_most_4096_entries():
    assert len(counted(4096)) == 4096
    with pytest.raises(DamageError):
        counted(4097)


def test_a_string_without_its_end_is_none():
    assert [string_at(b"ab\0cd", at) for at in range(4)] == ["ab", "b", "", ""]


@pytest.mark.parametrize("name", ["main.cold", "_Z", "_Z400" + "x" * 400 + "v"], ids=len)
def test_a_name_that_is_plain_broken_or_endless_stays_as_it_is(name):
    assert demangled(name) == name


def test_a_name_ends_within_16_kilobytes():
    table = b"x" * 16384 + b"\0"
    assert (string_at(table, 0), string_at(table, 1)) == ("", "x" * 16383)


@pytest.mark.parametrize("suffix", ["", ".cold", ".part.0"])
def test_a_clone_has_the_name_of_its_function(suffix):
    assert demangled(f"_ZN4Node4dumpEi{suffix}") == "Node::dump(int)"
