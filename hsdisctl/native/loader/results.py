"""The account of one load: what was tried, what was taken, and what went wrong."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from hsdisctl.native.binary import Binary


class SearchPath(Struct, frozen=True):
    """A file or folder that a loader looks at."""

    text: str
    """What to show: the path, or the other machine's spelling where it cannot be seen."""
    path: Path | None
    """Where it is on this machine. None if it cannot be seen from here."""
    rule: str
    """Why the loader looks there: "executable's folder", "RUNPATH of libLLVM.so"."""
    is_system: bool = False
    """The operating system keeps its own libraries there."""


class CandidateOutcome(StrEnum):
    TAKEN = "taken"
    ASSUMED = "assumed"
    ABSENT = "absent"
    UNSEEN = "unseen"
    """It is on a machine that cannot be looked at."""
    PASSED_OVER = "passed-over"
    """The file is unusable, and the search goes on."""
    REFUSED = "refused"
    """The file is unusable, and the search ends."""


class Candidate(Struct, frozen=True):
    place: SearchPath
    outcome: CandidateOutcome
    reason: str = ""
    """Completes a sentence about the file: "is for x86, not x86_64", "is a broken link"."""


class LoadState(StrEnum):
    FOUND = "found"
    ALREADY_LOADED = "already-loaded"
    """By the process, or nearer the top of this tree. Its dependencies are not repeated."""
    ASSUMED = "assumed"
    """It comes with the operating system, and has no file that could be looked at."""
    FAILED = "failed"


class Library(Struct):
    """One request for a library, and the requests that it led to. The walk fills it in."""

    name: str
    delayed: bool
    """It is loaded only at the first call into it."""
    state: LoadState = LoadState.FAILED
    binary: Binary | None = None
    """The file taken. None if the state is ASSUMED or FAILED."""
    candidates: tuple[Candidate, ...] = ()
    dependencies: list["Library"] = []

    @property
    def path(self) -> Path | None:
        return self.binary.path if self.binary else None

    def walk(self) -> Iterator[tuple[int, "Library"]]:
        """This library and all beneath it, in the order of a printed tree, with their depths."""
        pending = [(0, self)]
        while pending:
            depth, library = pending.pop()
            yield depth, library
            pending += [(depth + 1, child) for child in reversed(library.dependencies)]


class LoadFailure(StrEnum):
    ABSENT = "absent"
    """There is no file for the request itself."""
    NOT_A_LIBRARY = "not-a-library"
    WRONG_ARCHITECTURE = "wrong-architecture"
    """Built for another CPU or another operating system."""
    WRONG_LIBC = "wrong-libc"
    MISSING_DEPENDENCY = "missing-dependency"
    MISSING_SYMBOL = "missing-symbol"
    MISSING_VERSION = "missing-version"
    EXECUTABLE_STACK = "executable-stack"
    UNSIGNED = "unsigned"
    QUARANTINED = "quarantined"


class LoadEffect(StrEnum):
    STOPS_LOAD = "stops-load"
    FIRST_CALL = "first-call"
    """The library loads, and the process dies if it ever uses what is missing."""
    WARNING = "warning"


class LoadProblem(Struct, frozen=True):
    cause: LoadFailure
    effect: LoadEffect
    message: str
    """One sentence that names the files by their base names."""
    name: str
    """The library at fault, as it was asked for; "" for ELF symbols that name no library."""
    path: Path | None = None
    """The file at fault, if there is one."""
    needed_by: Path | None = None
    """The file that asks for it. None for the request itself."""
    symbols: tuple[str, ...] = ()
    """The missing symbols or versions."""
    candidates: tuple[Candidate, ...] = ()
    """The search, if it was a search that failed."""
    supplier: str | None = None
    """Where a well-known missing library comes from: "LLVM", "the MinGW runtime"."""


class Load(Struct, frozen=True):
    library: Library
    problems: tuple[LoadProblem, ...]
    """All of them, not only the loader's first. Those that stop the load lead."""
    symbol_sources: tuple[Binary, ...]
    """What dlsym or GetProcAddress searches."""

    @property
    def succeeds(self) -> bool:
        return all(problem.effect is not LoadEffect.STOPS_LOAD for problem in self.problems)

    def provides(self, symbol: str) -> bool:
        """Whether dlsym or GetProcAddress would find `symbol`, were the load to succeed."""
        return any(binary.exports(symbol) for binary in self.symbol_sources)
