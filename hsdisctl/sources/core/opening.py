"""Finds the JVM in a core, or says what keeps it from being read."""

import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.native.binary.source import DamageError
from hsdisctl.patterns import regex
from hsdisctl.sources.core.file import USE_THE_REPORT, CoreFile, CutCoreError, DamagedCoreError
from hsdisctl.sources.core.memory import CoreMemory, build_id
from hsdisctl.sources.live.memory import MappedLibrary, TornError
from hsdisctl.sources.live.tables import UnknownLayoutError
from hsdisctl.sources.live.vm import HotSpotVm, NotHotSpotError

_VERSION_COUNTER = regex(rb"java\.property\.java\.version\0+(\d[\w.+-]{0,30})\0")
_COUNTERS_SIZE = 1 << 16
_ARCHIVE_START, _ARCHIVE_MAGIC = struct.Struct("<3I"), 0xF00BABA2


@contextmanager
def open_core(path: Path, jdk: Path | None = None) -> Iterator[tuple[CoreMemory, HotSpotVm]]:
    """A read that fails inside the block becomes an error that says why, too."""
    with closing(CoreMemory(CoreFile(path), jdk)) as memory:
        if not memory.jvm:
            raise _no_jvm(memory)
        try:
            vm = HotSpotVm(memory)
            if vm.cpu != memory.core.cpu:
                raise InputError(
                    f"{path} is the core of an emulator that ran a JVM for {vm.cpu}.",
                    USE_THE_REPORT,
                )
            memory.archive_start = _archive_start(vm)
            yield memory, vm
        except (TornError, NotHotSpotError, UnknownLayoutError) as error:
            raise _why_unreadable(memory, memory.jvm, jdk, error) from error


def notes_on(memory: CoreMemory, jdk: Path | None) -> Iterator[str]:
    """What an answer may lack, judging by the reads that it took."""
    core = memory.core
    if core.size < core.whole_size:
        yield f"The core was cut short: it has {core.size:,} of {core.whole_size:,} bytes."
    if memory.missed:
        names = ", ".join(dict.fromkeys(each.name for each in memory.missed))
        yield (
            f"The core leaves out pages of {names}, and no file here is shown to be the same. So "
            "frames or code may be missing."
        )
    if memory.jvm and not memory.jdk_home:
        where = f"{jdk} is not" if jdk else "Nothing here is shown to be"
        yield (
            f"{where} the JDK that ran, so the JVM's own functions have no names. "
            f"--jdk takes it: {_jdk_needed(memory, memory.jvm)}."
        )


def _archive_start(vm: HotSpotVm) -> bytes:
    """From the JVM's copy of the header: the magic number, the checksum and the version."""
    with suppress(TornError, UnknownLayoutError):
        header = vm.tables.get("FileMapInfo::_header", vm.tables.get("FileMapInfo::_current_info"))
        start = vm.process.read(header, _ARCHIVE_START.size)
        magic, checksum, _ = _ARCHIVE_START.unpack(start)
        return start if magic == _ARCHIVE_MAGIC and checksum else b""
    return b""


def _no_jvm(memory: CoreMemory) -> InputError:
    path, libraries = memory.core.path, memory.libraries()
    if not libraries:
        return InputError(
            f"{path} does not list the process's files, as the cores of Linux and gcore do.",
            f"An emulator such as qemu writes such cores. {USE_THE_REPORT}",
        )
    if any(each.is_openj9 for each in libraries):
        return InputError(
            f"{path} is a core of OpenJ9, and hsdisctl reads only HotSpot's.",
            "Give its javacore file to `hsdisctl decode`, or the core to OpenJ9's jdmpview.",
        )
    return InputError(
        f"{path} is not a core of a HotSpot JVM: the process had not loaded libjvm.so.",
        "`file CORE` names its program, and gdb reads it.",
    )


def _why_unreadable(
    memory: CoreMemory, jvm: MappedLibrary, jdk: Path | None, error: Exception
) -> HsdisctlError:
    core = memory.core
    if core.size < core.whole_size:
        return CutCoreError(core.path, core.size, core.whole_size)
    if jvm in memory.missed and memory.first_page(jvm):
        where = f"{jdk} is another" if jdk else "none here is shown to be that one"
        return InputError(
            f"{core.path} needs the JDK that ran, and {where}. It is {_jdk_needed(memory, jvm)}.",
            "Copy that JDK from the machine or image where the core was written, and give its "
            "folder to --jdk.",
        )
    if memory.missed:
        return InputError(
            f"{core.path} leaves out pages of {next(iter(memory.missed)).name}, and no file here "
            "is shown to be the same.",
            "For the next core, write 0x3f to /proc/PID/coredump_filter. " + USE_THE_REPORT,
        )
    if isinstance(error, UnknownLayoutError):
        return InputError(
            error.message, f"The core is damaged, or not of JDK 8 to 27. {USE_THE_REPORT}"
        )
    return DamagedCoreError(core.path, "the JVM's tables lead nowhere, or it had not yet started")


def _jdk_needed(memory: CoreMemory, jvm: MappedLibrary) -> str:
    version, build = _version(memory), _build_id(memory, jvm)
    said = f"JDK {version} from {jvm.home}" if version else f"the one from {jvm.home}"
    return f"{said}, whose {jvm.name} has the build id {build}" if build else said


def _version(memory: CoreMemory) -> str | None:
    """The library's own strings are among the missing pages, but the counters for jstat are not."""
    counters = (each for each in memory.mappings() if "/hsperfdata_" in each.path)
    content = next((memory.core.stored_at(each.start, _COUNTERS_SIZE) for each in counters), b"")
    found = _VERSION_COUNTER.search(content)
    return found[1].decode() if found else None


def _build_id(memory: CoreMemory, library: MappedLibrary) -> str:
    with suppress(DamageError, TornError):
        return build_id(memory.image_of(library))[:32].hex()
    return ""
