"""The one form in which every source hands over what a JVM compiled."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from msgspec import Struct

from hsdisctl.model.code import CodeBlob, Syntax
from hsdisctl.model.compilers import TOP_TIER, Compilation, Compiler, at_top_of, at_top_tier
from hsdisctl.model.java.classfile import ClassFile
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import Pattern, in_any_class
from hsdisctl.model.jit_state import MethodState
from hsdisctl.model.task import Bailout, Deoptimization, MissedCall, Task

LineCoverage = Literal["all", "safepoints", "unknown"]


class Jvm(Struct, frozen=True):
    """What the source says of the JVM. None and empty values mean that it does not say."""

    release: str | None = None
    """The JDK's version, such as `21.0.10` or `1.8.0_472`."""
    cpu: str | None = None
    flags: Mapping[str, str] = {}
    """By name, as PrintFlagsFinal spells them: `{"UseSuperWord": "true"}`."""
    class_path: tuple[Path, ...] = ()
    """With each jar or folder on the module path."""
    command: str = ""
    """The main class or jar, and its arguments. They are the user's, so this is never shown."""
    started: int = 0
    """In milliseconds since 1970."""
    home: Path | None = None
    label: str = ""
    """What tells it from the other JVMs of one run, such as a JMH benchmark's parameters."""
    source_checksums: Mapping[str, int] = {}
    """By class. Only what is saved has them, since its sources may be edited afterwards."""

    @property
    def line_coverage(self) -> LineCoverage:
        if "DebugNonSafepoints" not in self.flags:
            return "unknown"
        return "all" if self.flags["DebugNonSafepoints"] == "true" else "safepoints"


class Coverage(Struct, frozen=True, kw_only=True):
    """What a source could see. Beyond that, what it lacks may still have happened."""

    has_every_compilation: bool = False
    """Whether it lists all that the JVM compiled, from its start to the end of the source."""
    has_every_decision: bool = False
    """Whether it tells what each of the listed compilations inlined and called."""
    is_whole: bool = True
    """False if the source is known to be cut short."""
    code: Literal["all", "some", "none"] = "none"
    """How many of the listed compilations have their code. `Recording.has_code` tells which."""
    decisions: Literal["logged", "printed", "none"] = "none"
    """A compile log has them with the profile's counts. Console output has some, without."""
    lines: LineCoverage = "unknown"
    """Which instructions have their position in the source."""

    @property
    def proves_never_compiled(self) -> bool:
        return self.has_every_compilation and self.is_whole

    @property
    def proves_never_inlined(self) -> bool:
        return self.proves_never_compiled and self.has_every_decision


class Use(Struct, frozen=True):
    """What a compilation of `caller` did with a method, or why one of its own left no code."""

    kind: Literal["inlined", "intrinsic", "called", "failed", "excluded", "queued"]
    method: Method
    caller: Method
    compile_id: int | None
    tier: int | None
    reason: str = ""
    """HotSpot's own words."""


class Recording:
    """An index into files or a process. Code and logs are read on demand, so it must be closed."""

    jvm: Jvm
    coverage: Coverage
    compilations: Sequence[Compilation]
    """Oldest first."""
    file_name = ""
    """Where the user gave several files, the one that this is."""
    crashed_in: Compilation | None = None
    """The code in which the JVM crashed. Only a core tells."""

    # What went badly in the whole run. `coverage.decisions` tells whether a source can know.
    cache_was_full = False
    code_bytes: Mapping[int, int] = {}
    """The size of C2's code, by compilation."""

    @cached_property
    def missed_calls(self) -> Sequence[MissedCall]:
        return ()

    @cached_property
    def bailouts(self) -> Sequence[Bailout]:
        return ()

    @cached_property
    def deoptimized(self) -> Mapping[Method, Sequence[Deoptimization]]:
        """By the method whose compilation the trap was in."""
        return {}

    @cached_property
    def unread_tasks(self) -> int:
        """How many methods have C2 code whose decisions are missing from the log, or damaged."""
        return 0

    @property
    def top_compiler(self) -> Compiler:
        """The one that makes the final code of Java methods."""
        return at_top_of(self.compilations) or at_top_tier(self.jvm.flags)

    def blocks(
        self, compilations: Iterable[Compilation], syntax: Syntax = "att", constants: bool = False
    ) -> dict[int, CodeBlob]:
        """By id, the code of those that the source has. `constants` keeps run-time values."""
        found = {each.id: self._read_blob(each, syntax, constants) for each in compilations}
        return {id_: blob for id_, blob in found.items() if blob}

    def _read_blob(self, compiled: Compilation, syntax: Syntax, constants: bool) -> CodeBlob | None:
        return None

    def has_code(self, compilation: Compilation) -> bool:
        """A compile log announces every compilation, and has the code of those it printed."""
        return self.coverage.code != "none"

    def uses(self, pattern: Pattern) -> Iterator[Use]:
        """What compilations did with the methods of this name, as far as the source tells."""
        return iter(())

    def top_uses(self, pattern: Pattern) -> Iterator[Use]:
        """Those of the top tier, which a source may be able to find sooner."""
        return (use for use in self.uses(pattern) if use.tier == TOP_TIER)

    def has_every_use(self, method: Method) -> bool:
        """Whether `top_uses` leaves out nothing that the JVM did with it."""
        return self.coverage.proves_never_inlined

    def calls_by_name(self, pattern: Pattern) -> list[Use] | None:
        """The top tier's calls that may reach these methods. None if the name fits too many.

        A virtual call is logged under the class that declares the method, whichever that is.
        """
        if "*" in pattern.name and not pattern.is_lambda:
            return None
        return [use for use in self.top_uses(in_any_class(pattern)) if use.kind == "called"]

    def task(self, compilation: Compilation) -> Task | None:
        """The compiler's account of its decisions. Only a compile log has one."""
        return None

    def deoptimizations(self, method: Method) -> Sequence[Deoptimization] | None:
        """The traps that fired in any compilation of the method. None if that is not known."""
        return self.deoptimized.get(method, () if self.coverage.proves_never_compiled else None)

    def lost_compilations(self, method: Method) -> int:
        """How many of the method's C2 compilations were thrown away."""
        return self._lost[method]

    @cached_property
    def _lost(self) -> Counter[Method]:
        return Counter(each.method for each in self.compilations if each.is_lost_c2_code)

    def method_states(self, compilation: Compilation) -> Sequence[MethodState]:
        """The JIT's own data on its method, then on those that it inlined. Only memory has it."""
        return ()

    def has_loaded(self, file: ClassFile) -> bool | None:
        """Whether the JVM's class of that name has this file's code. Only its memory tells."""
        return None

    def stub_at(self, address: int) -> str | None:
        """The name of the JVM's own code at this address."""
        return None

    def opto(self, compilation: Compilation) -> str | None:
        """C2's own listing, which only a debug JVM prints."""
        return None

    def messages(self) -> list[str]:
        """What the JVM said of a failed start, a crash or a lack of memory."""
        return []

    def close(self) -> None:
        """Most sources hold nothing open."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
