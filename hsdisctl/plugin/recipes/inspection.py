"""What a library must be before it enters the store or a JDK."""

from collections.abc import Collection, Sequence
from pathlib import Path

from hsdisctl.native.binary import Binary, read_binary
from hsdisctl.native.loader.facts import matches
from hsdisctl.target import Target


def defects(
    library: Binary, target: Target, entry_points: Collection[str], *, self_contained: bool = False
) -> list[str]:
    """Each completes a sentence about the file. One of `entry_points` is enough."""
    found = []
    if not library.is_library:
        found.append("is a program, not a shared library")
    if not runs_on(library, target):
        found.append(f"is built for {library.target}, not {target}")
    if not any(library.exports(name) for name in entry_points):
        found.append(f"does not export {' or '.join(entry_points)}")
    if library.executable_stack:
        found.append("asks for an executable stack, which turns off the JVM's stack guard")
    if library.format == "macho" and library.cpu == "aarch64" and not library.signed:
        found.append("is not signed, and macOS on ARM64 loads only signed code")
    if self_contained and (others := beyond_c_library(library, target)):
        found.append(f"needs {', '.join(others)}, but should need only the C library")
    return found


def beyond_c_library(library: Binary, target: Target) -> list[str]:
    return [need.name for need in library.needed if not matches(need.name, target.traits.c_library)]


def is_ours(plugin: Path) -> bool:
    """Whether it is the project's own plugin, however it got there. Its help text says so."""
    return b"hsdis from hsdisctl" in plugin.read_bytes()


def is_stand_in(library: Binary) -> bool:
    """A recipe made it in place of a fuller library of that name, such as LLVM-C.dll."""
    return library.exports("hsdisctl_stand_in")


def run_time_libraries(
    library: Binary, target: Target, folders: Sequence[Path]
) -> tuple[dict[str, Binary], list[str]]:
    """All that it needs from `folders`, by name, and the names of what is left to the system."""
    fold = str.lower if target.os == "windows" else str
    present = {fold(path.name): path for folder in folders[::-1] for path in folder.glob("*")}
    carried: dict[str, Binary] = {}
    left = []
    wanted = beyond_c_library(library, target)
    for need in wanted:  # grows as it is walked
        name = need.rpartition("/")[2]
        if fold(name) not in present:
            left.append(need)
        elif fold(name) not in map(fold, carried):
            carried[name] = read_binary(present[fold(name)], target.cpu)
            wanted += beyond_c_library(carried[name], target)
    return carried, list(dict.fromkeys(left))


def runs_on(library: Binary, target: Target) -> bool:
    # An ELF file that imports nothing has no C library to disagree about.
    same_system = library.system == target.system or (
        library.target.os == target.os and not library.needed
    )
    return same_system and target.cpu in (library.cpu, *library.other_cpus)
