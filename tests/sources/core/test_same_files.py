"""What shows that a file is the library that a core's process had loaded."""

from contextlib import closing

import pytest

from hsdisctl.sources.core import memory as core_memory
from hsdisctl.sources.core.file import CoreFile
from hsdisctl.sources.core.memory import CoreMemory
from hsdisctl.sources.core.opening import notes_on
from hsdisctl.sources.live.memory import TornError
from tests.sources.core.made_up import RW, RX, core_bytes, elf_head, files_note, note
from tests.sources.core.test_files import BASE, THREAD, installed
from tests.sources.live.made_up import PAGE

LOAD, NOTE = 1, 4
INNER = "lib/server/libjvm.so"


def library(id_=b"", code=b"code", data=b"data", linked_at=0):
    """Two pages of code, and one of data that has the build id, as patchelf leaves it."""
    notes = note(3 if id_ else 1, id_ or b"none", b"GNU\0")
    head = elf_head(
        (LOAD, RX, 0, linked_at, 2 * PAGE),
        (LOAD, RW, 2 * PAGE, linked_at + 2 * PAGE, PAGE),
        (NOTE, 4, 2 * PAGE, linked_at + 2 * PAGE, len(notes)),
    )
    return head + code * (PAGE // 4) + (notes + data).ljust(PAGE, b"\0")


@pytest.fixture
def opened(core, tmp_path):
    def open_(ran, on_disk, pages=1, folder="ran", jdk=None):
        """The core has that many pages of the code."""
        installed(tmp_path / folder / INNER, on_disk)
        segments = [(BASE, 2 * PAGE, ran[: pages * PAGE], RX)]
        segments.append((BASE + 2 * PAGE, PAGE, ran[2 * PAGE :], RW))
        files = files_note([(BASE, BASE + 3 * PAGE, 0, tmp_path / "ran" / INNER)])
        core.write_bytes(core_bytes(segments, THREAD + files))
        return closing(CoreMemory(CoreFile(core), jdk and tmp_path / jdk))

    return open_


@pytest.mark.parametrize(
    ("ran", "on_disk", "pages", "is_same"),
    [
        (library(b"id-1"), library(b"id-1", data=b"else"), 1, True),
        (library(b"id-1", linked_at=PAGE), library(b"id-1", linked_at=PAGE), 1, True),
        (library(b"id-1"), library(b"id-2"), 1, False),
        (library(), library(), 1, False),
        (library(), library(data=b"else"), 2, True),
        (library(), library(code=b"else"), 2, False),
        (library(), library()[: 2 * PAGE], 2, False),
    ],
    ids=["id", "fixed address", "another id", "no id", "all code", "other code", "cut"],
)
def test_it_takes_the_build_id_or_all_the_code(ran, on_disk, pages, is_same, opened, tmp_path):
    path = tmp_path / "ran" / INNER
    with opened(ran, on_disk, pages) as memory:
        assert memory.jdk_home == (tmp_path / "ran" if is_same else None)
        assert memory.local_path(str(path)) == (path if is_same else tmp_path / "core/absent")
        assert bool(list(notes_on(memory, None))) != is_same


@pytest.mark.parametrize(
    ("ran", "on_disk", "pages", "folder", "is_taken"),
    [
        (library(), library(), 1, "given", True),
        (library(), library(), 1, "ran", False),
        (library(), library(code=b"else"), 2, "given", False),
        (library(b"id-1"), library(b"id-2"), 1, "given", False),
    ],
    ids=["given", "not the one given", "other code", "another id"],
)
def test_the_users_word_counts_unless_the_core_denies_it(
    ran, on_disk, pages, folder, is_taken, opened, tmp_path
):
    jdk = tmp_path / "given"
    with opened(ran, on_disk, pages, folder, "given") as memory:
        assert memory.jdk_home == (jdk if is_taken else None)
        notes = [each.partition(" the JDK that ran")[0] for each in notes_on(memory, jdk)]
        assert notes == ([] if is_taken else [f"{jdk} is not"])


def test_a_page_of_the_file_ends_with_its_mapping(core, tmp_path):
    path = installed(tmp_path / "libfoo.so", library(b"id-1"))
    ranges = [(BASE, BASE + PAGE, 0, path), (BASE + 2 * PAGE, BASE + 3 * PAGE, 2 * PAGE, path)]
    ranges.append((BASE + 8 * PAGE, BASE + 9 * PAGE, PAGE, path))
    content = library(b"id-1")
    segments = [(BASE, PAGE, content[:PAGE], RX), (BASE + 2 * PAGE, PAGE, content[-PAGE:], RW)]
    core.write_bytes(core_bytes(segments, THREAD + files_note(ranges)))
    with closing(CoreMemory(CoreFile(core))) as memory:
        assert memory._read(BASE + 9 * PAGE - 3, 8) == b"ode"
        assert (memory.pid, memory.started, memory.jdk_home) == (4242, core.stat().st_mtime, None)
        file = memory.file_of(memory.libraries()[0]).file
    assert file.closed
    with pytest.raises(ValueError, match="closed file"):
        memory.core.stored_at(BASE, 1)


def test_only_so_many_files_are_opened(opened, monkeypatch):
    monkeypatch.setattr(core_memory, "_MOST_OPEN_FILES", 0)
    with opened(library(b"id-1"), library(b"id-1")) as memory, pytest.raises(TornError):
        memory.word(BASE + PAGE)
