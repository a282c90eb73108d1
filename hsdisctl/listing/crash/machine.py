"""What a crash report says of the machine: its CPU, its C library and its memory."""

import re

from msgspec import Struct

_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30}
_SIZE = r"(\d{1,20}+) ?+([kKMG]|(?!\s*\Z))"  # a number that ends the text may be cut short
_SIZES = {
    "heap": rf"(?:MaxHeapSize += |eap address: \w+, size: ){_SIZE}",
    "resident": rf"(?:Resident Set Size|assigned to process\)): {_SIZE}",
    "virtual": rf"Virtual Size: {_SIZE}",
    "physical": rf"Memory: \d+k page, (?:system-wide )?physical {_SIZE}",
    "physical_free": rf"Memory: \d+k page, (?:system-wide )?physical \w+ ?\({_SIZE} free",
    "swap": rf"free\), swap {_SIZE}",
    "swap_free": rf"free\), swap \w+ ?\({_SIZE} free",
    "commit_limit": rf"TotalPageFile size {_SIZE}",
    "commit_free": rf"AvailPageFile size {_SIZE}",
    "container": rf"memory_limit(?:_in_bytes)?: +{_SIZE}",
    "container_used": rf"memory_usage(?:_in_bytes)?: +{_SIZE}",
    "address_space": rf"rlimit.{{0,200}}? AS {_SIZE}",
    "data": rf"rlimit.{{0,300}}? DATA {_SIZE}",
    "mappings": rf"Total number of mappings: {_SIZE}",
    "most_mappings": rf"max_map_count \(.{{0,80}}\):\s+{_SIZE}",
    "tasks": rf"current number of tasks: +{_SIZE}",
    "most_tasks": rf"maximum number of tasks: +{_SIZE}",
}
_NO_LIMIT = 2**62
_PLATFORM = r"(?:Java VM: .{0,300}?|\) for )\b(linux|windows|bsd|aix|solaris)-([a-z0-9_]+)"
_MUSL = r"libc: ?musl|-musl JRE|ld-musl-[\w.]+|Alpine Linux(?: v[\d.]+)?|-alpine-r\d+"
_EMULATOR = r"QEMU TCG|VirtualApple|/rosetta\b|/qemu-(?:x86_64|i386|aarch64|arm)\b|\(EMULATED\)"


class MemoryUse(Struct, frozen=True):
    """Bytes, but for the counts of mappings and tasks. None if unstated or unlimited."""

    heap: int | None = None
    """The most that the Java heap may take."""
    resident: int | None = None
    virtual: int | None = None
    physical: int | None = None
    physical_free: int | None = None
    swap: int | None = None
    swap_free: int | None = None
    commit_limit: int | None = None
    """Windows promises no more than its RAM and page file together."""
    commit_free: int | None = None
    container: int | None = None
    container_used: int | None = None
    address_space: int | None = None
    data: int | None = None
    mappings: int | None = None
    most_mappings: int | None = None
    tasks: int | None = None
    most_tasks: int | None = None


class CrashedHost(Struct, frozen=True):
    os: str | None = None
    """HotSpot's name, which for macOS is `bsd`."""
    cpu: str | None = None
    """The report's name, such as `amd64`. There may be no decoder for it."""
    features: frozenset[str] = frozenset()
    """Those that the JVM detected, less what its flags turned off."""
    kernel_features: frozenset[str] = frozenset()
    """From /proc/cpuinfo."""
    musl: str | None = None
    """The words that show that the C library is musl."""
    emulator: str | None = None
    """The words that show that the CPU is emulated."""
    memory: MemoryUse = MemoryUse()


def read_machine(text: str, with_memory: bool) -> CrashedHost:
    system = text[max(text.find("S Y S T E M"), 0) :]
    platform = re.search(_PLATFORM, text)
    os, cpu = platform.groups() if platform else (None, None)
    # A list that ends the text may be cut short, so it cannot show that a feature is lacking.
    kernel = re.search(r"\n *(?:flags|Features)\s{1,20}: (.*)\n\s*\S", system)
    kernel_features = frozenset(kernel[1].split() if kernel else ())
    emulator = _words(_EMULATOR, text)
    if not emulator and cpu in ("amd64", "x86") and "asimd" in kernel_features:
        emulator = "an x86 JVM on a kernel that lists an ARM CPU's features"
    listed = re.search(r"CPU: ?total \d+(.*)\n\s*\S", system)
    features = frozenset(re.findall(r"[\w.]+", listed[1]) if listed else ())
    musl = _words(_MUSL, text) if os == "linux" else None
    memory = _memory(text) if with_memory else MemoryUse()
    return CrashedHost(os, cpu, features, kernel_features, musl, emulator, memory)


def _memory(text: str) -> MemoryUse:
    matches = {name: re.search(pattern, text) for name, pattern in _SIZES.items()}
    sizes = {name: int(it[1]) * _UNITS[it[2].lower()] for name, it in matches.items() if it}
    return MemoryUse(**{name: size for name, size in sizes.items() if size < _NO_LIMIT})


def _words(pattern: str, text: str) -> str | None:
    found = re.search(pattern, text)
    return found[0].strip("/-") if found else None
