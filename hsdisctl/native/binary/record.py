"""What a loader needs to know about a file, in the same terms for every format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from hsdisctl.errors import InputError
from hsdisctl.target import Target


class NotABinaryError(InputError):
    """`reason` completes a sentence about the file: "is empty", "is an HTML page"."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(
            f"{path} {reason}.", "Give a complete, readable shared library (.so, .dll or .dylib)."
        )
        self.path = path
        self.reason = reason


class Need(Struct, frozen=True):
    """A library that a binary asks for."""

    name: str
    versions: tuple[str, ...] = ()
    """ELF: the symbol versions that it must define, such as GLIBC_2.34."""
    delayed: bool = False
    """PE: it is loaded at the first call into it."""
    weak: bool = False
    """Mach-O: it may be absent."""
    reexported: bool = False
    """Mach-O: its exports count as this binary's own."""


class Import(Struct, frozen=True):
    """A symbol that another library must supply. Optional (weak) ones are left out."""

    name: str
    """As C spells it, without Mach-O's underscore. A PE ordinal is written `#12`."""
    library: str | None = None
    """The `Need` it comes from. ELF records this only for versioned symbols."""
    version: str | None = None
    lazy: bool = False
    """The loader may put off binding it until its first call."""
    deferrable: bool = False
    """ELF: it is lazy, or reached only through the GOT, which musl also leaves for later."""


class Symbols(Protocol):
    """A format's symbol tables, searched on demand. No method fails, whatever they hold."""

    def imports(self) -> Sequence[Import]: ...

    def defines(self, name: str, version: str | None) -> bool: ...

    def forwarded_to(self, name: str) -> Import | None:
        """The other library's symbol that an export stands for (PE only)."""


class Binary(Struct, frozen=True, eq=False):
    path: Path
    format: Literal["pe", "elf", "macho"]
    cpu: str
    """A name from `hsdisctl.target`, or else a description such as "PE machine 0x200"."""
    system: str
    """windows, macos, linux-musl if it asks for musl's library or loader, else linux."""
    is_library: bool
    symbols: Symbols
    needed: tuple[Need, ...] = ()
    soname: str | None = None
    """SONAME, export name or install name."""
    other_cpus: tuple[str, ...] = ()
    """Further CPUs that can load it: the other slices of a fat file, or x86_64 for Arm64X."""
    rpath: tuple[str, ...] = ()
    """DT_RPATH or LC_RPATH, unexpanded."""
    runpath: tuple[str, ...] = ()
    versions: frozenset[str] = frozenset()
    """ELF: the symbol versions that it defines."""
    interpreter: str | None = None
    """ELF: the loader that it names."""
    executable_stack: bool = False
    skips_system_folders: bool = False
    """ELF: linked with `-z nodefaultlib`."""
    signed: bool = False
    """Mach-O: it carries a signature, which is not verified."""
    sdk_version: int = 0
    """Mach-O: the major version of the macOS SDK that it was built with, if stated."""

    @property
    def target(self) -> Target:
        return Target(self.cpu, self.system)

    def exports(self, name: str, version: str | None = None) -> bool:
        """Whether this file itself offers the C symbol `name`."""
        return self.symbols.defines(name, version)
