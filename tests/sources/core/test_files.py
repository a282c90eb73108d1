"""Files that are no good as cores, and the files that a core names."""

import gzip
import os
import struct
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from hsdisctl.errors import InputError
from hsdisctl.sources.core.file import CoreFile
from hsdisctl.sources.core.memory import CoreMemory
from hsdisctl.sources.core.recording import open_recording
from hsdisctl.sources.live.memory import MappedRange, TornError
from tests.sources.core.made_up import (
    RW,
    R,
    core_bytes,
    elf_head,
    files_note,
    note,
    process_note,
    read,
    thread_note,
)
from tests.sources.live.made_up import PAGE, words

BASE = 0x7000_0000
THREAD = thread_note(1) + process_note()
JVM = "/jdk/lib/server/libjvm.so"


def library(build_id=b"\xab\xcd", length=4 * PAGE):
    """Its first page has its build id, and its program headers lead to the third."""
    notes = note(3, build_id, b"GNU\0")
    head = elf_head((4, R, 1024, 1024, len(notes)), (2, R, 2 * PAGE, 2 * PAGE, 64))
    return ((head[:1024] + notes).ljust(PAGE, b"\0") + b"code" * PAGE)[:length]


FIRST_PAGE_ONLY = ((BASE, 4 * PAGE, library()[:PAGE], R),)


def naming(path, segments=FIRST_PAGE_ONLY, more=()):
    return core_bytes(segments, THREAD + files_note([(BASE, BASE + 4 * PAGE, 0, path), *more]))


def refusal(core, content, jdk=None):
    core.write_bytes(content)
    with pytest.raises(InputError) as raised:
        read(core, jdk=jdk)
    return f"{raised.value.message} {raised.value.next_step}"


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "is not a Linux core file"),
        (gzip.compress(naming(JVM)), "If it is packed, unpack it first"),
        (naming(JVM)[:40], "cut short: it has 40 of at least 64 bytes"),
        (naming(JVM)[:-1], "cut short"),
        (core_bytes([], THREAD, kind=2), "is a program or library"),
        (core_bytes([], THREAD, machine=21), "another CPU (64-bit EM_PPC64)"),
        (core_bytes([], note(1, bytes(400), b"FreeBSD\0")), "lists no Linux threads"),
        (core_bytes([], note(1, bytes(100))), "damaged core: its headers"),
        (core_bytes([], THREAD + note(0x46494C45, words(1 << 40, 1))), "damaged core: its headers"),
        (core_bytes([], THREAD), "does not list the process's files"),
        (naming("/usr/bin/python3"), "is not a core of a HotSpot JVM"),
        (naming("/jdk/lib/libj9vm29.so", more=[(1, 2, 0, "/libc.so")]), "is a core of OpenJ9"),
        (naming(JVM), "is the one from /jdk, whose libjvm.so has the build id abcd. Copy that JDK"),
        (
            naming(JVM, ()),
            "leaves out pages of libjvm.so, and no file here is shown to be the same",
        ),
        (naming(JVM, [(BASE, 4 * PAGE, library(), R)]), "damaged core: the JVM's tables"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_each_bad_core_has_its_answer(content, said, core):
    assert said in refusal(core, content)


def test_the_jdk_that_is_needed_is_named_with_its_version(core, tmp_path):
    counters = b"java.property.java.version\0\0\0" + b"1.8.0_472\0"
    segments = [(BASE, 4 * PAGE, library()[:PAGE], R), (PAGE, PAGE, counters, RW)]
    content = naming(
        JVM,
        segments,
        [(0, 8, 0, "/app.jar"), (PAGE, 2 * PAGE, 0, "/tmp/hsperfdata_app/7 (deleted)")],
    )
    assert f"{tmp_path} is another. It is JDK 1.8.0_472 from /jdk," in refusal(
        core, content, tmp_path
    )


def test_a_pipe_is_not_opened_as_a_core(core):
    with pytest.raises(InputError, match="There is no file"):
        read(core)
    os.mkfifo(core)
    with pytest.raises(InputError, match="is not a file"):
        read(core)


def test_an_emulators_core_is_not_read_with_the_wrong_registers(jvm, core):
    content = jvm.dump(core).read_bytes()
    assert "an emulator that ran a JVM for x86_64" in refusal(
        core, content[:18] + b"\xb7" + content[19:]
    )


def test_a_jvm_whose_tables_are_unknown(jvm, core):
    content = jvm.dump(core).read_bytes().replace(b"_s_vm_release", b"_s_vm_renamed")
    assert "_s_vm_release, so hsdisctl cannot read its code. The core is" in refusal(core, content)


def test_a_cut_that_spares_what_is_needed_is_noted(jvm, core):
    jvm.write(1 << 47, b"last")
    core.write_bytes(jvm.dump(core).read_bytes()[:-1])
    assert read(core).notes[0].startswith("The core was cut short")


def test_many_segments_are_counted_in_a_section(core):
    content = bytearray(naming(JVM))
    content[56:58], content[40:48] = b"\xff\xff", words(len(content))
    core.write_bytes(content + struct.pack("<44xI16x", 2))
    with closing(CoreFile(core)) as file:
        assert [each.start for each in file.segments] == [BASE]
        assert file.mappings == [MappedRange(BASE, BASE + 4 * PAGE, 0, JVM)]
    assert "damaged" in refusal(core, content + struct.pack("<44xI16x", 1 << 20))


def code_in(core, content, jdk=None):
    """What is read across the first page's end, and the libraries that were missed."""
    core.write_bytes(content)
    with closing(CoreMemory(CoreFile(core), jdk)) as memory:
        try:
            return memory.read(BASE + PAGE - 1, 5)
        except TornError:
            return [each.name for each in memory.missed]


def installed(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize(
    ("on_disk", "found"),
    [
        (library(), b"\0code"),
        (library(b"\xab\xce"), ["libfoo.so"]),
        (library()[: PAGE - 1] + b"x" + library()[PAGE:], ["libfoo.so"]),
        (library(length=PAGE + 2), []),
    ],
    ids=["same", "another build", "the page's last byte", "cut"],
)
def test_pages_come_only_from_the_same_file(on_disk, found, core, tmp_path):
    assert code_in(core, naming(installed(tmp_path / "libfoo.so", on_disk))) == found


def test_a_file_that_is_no_library_is_never_shown_to_be_the_same(core, tmp_path):
    data = installed(tmp_path / "data", b"text" * 2 * PAGE)
    assert code_in(core, naming(data, [(BASE, 4 * PAGE, b"text" * (PAGE // 4), R)])) == ["data"]


@pytest.mark.parametrize(
    ("noted", "on_disk", "is_same"),
    [(7, 7, True), (7, 8, False), (0, 0, False)],
)
def test_the_class_data_archive_is_known_by_its_checksum(noted, on_disk, is_same, jvm, core):
    ours, theirs = (struct.pack("<3I", 0xF00BABA2, each, 11) for each in (noted, on_disk))
    path = installed(core.with_name("classes.jsa"), theirs.ljust(PAGE) + b"name" * PAGE)
    jvm.ranges.insert(0, MappedRange(BASE, BASE + PAGE, PAGE, str(path)))
    info = jvm.allocate(words(jvm.allocate(ours)))
    jvm.write(jvm.statics["FileMapInfo::_current_info"], words(info))
    notes = []
    with open_recording(jvm.dump(core), None, SimpleNamespace(note=notes.append)) as recording:
        assert recording._reader.vm.process._read(BASE, 4) == (b"name" if is_same else b"")
    assert notes[0].startswith("The core leaves out pages of classes.jsa") != is_same


def test_a_read_goes_on_into_the_next_segment(core):
    segments = [(BASE, PAGE, bytes(PAGE), R), (BASE + PAGE, PAGE, b"next" * 8, RW)]
    assert code_in(core, naming(JVM, segments)) == b"\0next"


def test_pages_that_may_have_changed_do_not_come_from_the_file(core, tmp_path):
    path, first = installed(tmp_path / "libfoo.so", library()), library()[:PAGE]
    assert code_in(core, naming(path, [(BASE, PAGE, first, R)])) == b"\0code"  # as gcore has it
    assert code_in(core, naming(path, [(BASE, 4 * PAGE, first, RW)])) == []
    assert code_in(core, naming(path, [(BASE, 4 * PAGE, library(), R)])[: -3 * PAGE]) == []


@pytest.mark.parametrize(
    ("ran", "here"),
    [
        ("lib/server", "lib/server"),
        ("jre/lib/amd64/server", "lib/amd64/server"),
        ("lib/amd64/server", "jre/lib/amd64/server"),
    ],
)
def test_a_jdk_that_has_moved(ran, here, core, tmp_path):
    jdk, content = tmp_path / "copy", naming(f"/jdk/{ran}/libjvm.so")
    installed(jdk / here / "libjvm.so", library())
    assert (code_in(core, content), code_in(core, content, jdk)) == (["libjvm.so"], b"\0code")
    with closing(CoreMemory(CoreFile(core), jdk)) as memory:
        assert memory.jdk_home == jdk


def test_a_library_outside_the_jdk_is_not_looked_for_in_the_one_given(core, tmp_path):
    path = installed(tmp_path / "libfoo.so", library())
    assert code_in(core, naming(path, more=[(8, 16, 0, JVM)]), tmp_path) == b"\0code"


def test_nothing_but_a_plain_file_is_opened(core, tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "device").symlink_to(os.devnull)
    (tmp_path / "empty").touch()
    monkeypatch.setattr(os, "open", pytest.fail)
    for name in ("pipe", "device", "empty", "absent", "x" * 5000):
        assert code_in(core, naming(tmp_path / name)) == [name]


def test_paths_that_lead_to_the_kernel_or_another_machine_lead_nowhere(core, tmp_path):
    (tmp_path / "link").symlink_to("/proc/self/status")
    core.write_bytes(naming(JVM))
    with closing(CoreMemory(CoreFile(core))) as memory:
        for path in (
            "/proc/self/status",
            "/sys",
            "link",
            "a\0",
            "//server/share",
            r"\\server\share",
        ):
            assert memory.local_path(path) == core / "absent"
        assert memory.local_path("app.jar") == tmp_path / "app.jar"
        assert memory.local_path("/srv/app.jar") == Path("/srv/app.jar")
