"""Machine code as every reader gives it, whatever its source."""

from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from hsdisctl.model import annotations, compilers
from hsdisctl.model.annotations import Annotations
from hsdisctl.model.compilers import Compilation, Compiler
from hsdisctl.model.isa import branches
from hsdisctl.model.java.method import Method
from hsdisctl.model.stack import Stack

NO_TEXT = "(bad)"
"""Stands for a row that has an address but nothing that can be read."""
NO_ADDRESS = "the log has a label in place of this address, which is approximate"

Content = Literal["code", "data", "padding", "unknown"]
Stage = Literal["bytecodes", "trees", "instructions"]
Syntax = Literal["att", "intel"]


class Section(StrEnum):
    """A part of a compiled method. Its value is the label that HotSpot prints above it."""

    INSTRUCTIONS = "[Instructions begin]"
    ENTRY = "[Entry Point]"
    VERIFIED_ENTRY = "[Verified Entry Point]"
    CONSTANTS = "[Constants]"
    STUBS = "[Stub Code]"
    EXCEPTION_HANDLER = "[Exception Handler]"
    DEOPT_HANDLER = "[Deopt Handler Code]"
    DEOPT_ENTRY = "[Deopt Handler Entry Point]"
    DEOPT_MH_HANDLER = "[Deopt MH Handler Code]"


_BY_LABEL = {section.value: section for section in Section}


def sections_in(lines: Iterable[str]) -> tuple[Section, ...]:
    return tuple(_BY_LABEL[line] for line in map(str.strip, lines) if line in _BY_LABEL)


class Instruction(Struct, frozen=True, gc=False):
    address: int
    bytes: bytes
    """In memory order. Empty where the log has only the text."""
    text: str
    target: int | None = None
    """Where a direct jump or call goes."""
    certain: bool = True
    """False for bytes that were not decoded, and wherever decoding may be misaligned."""
    kind: Content = "code"
    comments: tuple[str, ...] = ()
    """One a line, without the `;`: `*iaload`, `- Foo::add@12 (line 7)`, `{poll}`."""
    heading: tuple[str, ...] = ()
    """The lines to show above it: labels, `# parm0` lines, and whatever else broke in."""
    sections: tuple[Section, ...] = ()
    """Those that begin here."""
    known: Annotations | None = None
    """Set by a source that has the facts themselves, so that no comment is parsed."""

    @property
    def annotations(self) -> Annotations:
        return self.known or annotations.parse(self.comments)

    @property
    def mnemonic(self) -> str:
        """The first word, which on x86 may be a prefix such as `lock`."""
        return self.text.split(None, 1)[0]

    @property
    def jump_target(self) -> int | None:
        """Where a direct jump goes. A call has none."""
        return None if self.target is None or branches.is_call(self.mnemonic) else self.target


class Origin(Struct, frozen=True):
    """What a listing's header says. A stub has only a name, and a paste not even that."""

    name: str = ""
    method: Method | None = None
    compiler: str | None = None
    """The name of a `Compiler`, such as `c2`. None for a native method's wrapper."""
    compile_id: int | None = None
    tier: int | None = None
    osr: bool = False
    osr_bci: int | None = None
    hotness: str | None = None
    """What OpenJ9 has in place of a tier, such as `warm`."""
    stage: Stage | None = None
    """For what OpenJ9 lists before there is machine code. Addresses are then only indexes."""
    is_profiling: bool = False
    """Whether OpenJ9 made this code to collect a profile for the next compilation."""

    @classmethod
    def of(cls, compilation: Compilation, osr_bci: int | None = None) -> "Origin":
        return cls(
            str(compilation.method),
            compilation.method,
            compilation.compiler,
            compilation.id,
            compilation.tier,
            compilation.osr,
            osr_bci,
        )

    @property
    def jit(self) -> Compiler:
        return compilers.of_code(self.compiler, self.method)

    @property
    def level(self) -> str | None:
        """As OpenJ9's verbose log words it, such as `profiled very-hot`."""
        return f"profiled {self.hotness}" if self.is_profiling else self.hotness


class CodeBlob(Struct, frozen=True):
    """One compiled method, stub or run of pasted rows. It has at least one instruction."""

    origin: Origin
    cpu: str | None
    """A name from targets.toml. Only code that was already disassembled may have none."""
    instructions: tuple[Instruction, ...]
    header: str = ""
    """The log's lines from `Compiled method` down to the code."""
    footer: tuple[str, ...] = ()
    """The lines between the last instruction and the end of the block."""
    printed: str | None = None
    """The log's own text, if the code was already disassembled."""
    in_xml: bool = False
    """Whether the log escapes it as XML. Only `header` and `printed` still are."""
    lost_bytes: int = 0
    """How much of the method's code the log lacks. A line of the listing marks each place."""
    continues: bool = False
    """Whether this is a later part of a very long block. `read_blocks` joins the parts."""
    constants: Mapping[int, int] = {}
    """The 64-bit words of its constant section, by address. Jump tables are among them."""
    withheld: frozenset[int] = frozenset()
    """The addresses of instructions and constants whose numbers a saved recording left out."""
    fault: int | None = None
    """The address of the instruction at which the JVM crashed. Only a core tells."""

    def stacks(self) -> list[Stack]:
        """One for each instruction."""
        return annotations.stacks([each.annotations for each in self.instructions])

    def sections(self) -> Iterator[tuple[str, tuple[Instruction, ...]]]:
        """The code, cut at each label such as `[Stub Code]`. Code above the first has no label."""
        label, first = "", 0
        for index, instruction in enumerate(self.instructions):
            if instruction.sections:
                if index:
                    yield label, self.instructions[first:index]
                label, first = instruction.sections[-1].value, index
        yield label, self.instructions[first:]
