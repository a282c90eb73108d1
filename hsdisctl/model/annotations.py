"""HotSpot's comments on an instruction, typed. No other code needs to know their wording."""

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from hsdisctl.model.code import APPROXIMATE, Instruction
from hsdisctl.model.java.method import Method
from hsdisctl.model.stack import Frame
from hsdisctl.model.stack import Stack as Stack

_FRAME = re.compile(r"- (?:\(reexecute\) )?(\S+)::([^@]+)@(-?\d{1,9})(?: \(line (\d{1,9})\))?")
_RELOCATION = re.compile(r"\{(?:optimized )?([a-z_]+)[ (]?(.*?)\}?")
_HANDLER = re.compile(r"implicit exception: dispatches to (0x[0-9a-f]{1,16})")
_CALLEE = re.compile(r"calls (Stub::(?:Stub Generator )?\S+)")
_SAYS_NOTHING = ("other", "no_reloc", "post_call_nop", "trampoline_stub")
_STUB_AFFIXES = re.compile(
    r"^(C[12]|Shared) Runtime |^Stub::(Stub Generator )?|^StubRoutines.*"
    r"|( Runtime1 stub|(_blob|_stub)? ?\(.*|_blob|_stub)$"
)
_OBJECT = re.compile(r"(?:a )?(.*?)(?: for \{method\}.*|\{0x\w+\}.*)?\)?")
_PRIMITIVE_ARRAY = re.compile(r"\{type array (\w+)\}")


class Annotations(Struct, frozen=True):
    stack: Stack = ()
    bytecode: str = ""
    """Such as `iaload` or `invokevirtual`."""
    member: str = ""
    """The method or field that the bytecode names."""
    relocation: str = ""
    """Such as `poll`, `runtime_call`, `virtual_call`, `oop` or `metadata`."""
    referent: str = ""
    """The stub, class or kind of object that it refers to, spelled alike on every JDK."""
    has_oop_map: bool = False
    handler: int | None = None
    """Where the code goes on if this instruction faults."""

    @property
    def is_safepoint(self) -> bool:
        return self.has_oop_map or self.relocation.endswith(("poll", "poll_return", "_call"))


_NONE = Annotations()


def annotations_of(instruction: Instruction) -> Annotations:
    return _typed(instruction.comments) if instruction.comments else _NONE


def stack_of(instruction: Instruction) -> Stack:
    return annotations_of(instruction).stack


def stacks(code: Sequence[Instruction]) -> list[Stack]:
    """One for each instruction. HotSpot comments only on the last of a run with the same stack.

    Without DebugNonSafepoints it comments only on safepoints, which then speak for no others.
    """
    marks = list(map(annotations_of, code))
    if not has_every_position(marks):
        return [each.stack for each in marks]
    result: list[Stack] = []
    current: Stack = ()
    for each in reversed(marks):
        current = each.stack or current
        result.append(current)
    return result[::-1]


def has_every_position(marks: Sequence[Annotations]) -> bool:
    """A safepoint's comment may stand on its neighbour."""
    return any(
        each.stack and not any(near.is_safepoint for near in marks[max(row - 1, 0) : row + 2])
        for row, each in enumerate(marks)
    )


@lru_cache(maxsize=16384)
def _typed(comments: tuple[str, ...]) -> Annotations:
    frames = []
    bytecode = relocation = referent = ""
    has_oop_map, handler = False, None
    for comment in (each.removesuffix(APPROXIMATE) for each in comments):
        if found := _FRAME.match(comment):
            line = int(found[4]) if found[4] else None
            frames.append(Frame(Method(found[1], found[2]), int(found[3]), line))
        elif comment.startswith("*"):
            bytecode = bytecode or comment[1:].partition(" {")[0].strip()
        elif (found := _RELOCATION.fullmatch(comment)) and found[1] not in _SAYS_NOTHING:
            relocation, referent = found[1], referent or _referent(found[1], found[2])
        elif found := _CALLEE.match(comment):
            referent = stub_name(found[1])
        elif found := _HANDLER.match(comment):
            handler = int(found[1], 16)
        else:
            has_oop_map |= "OopMap" in comment
    bytecode, _, member = bytecode.partition(" ")
    return Annotations(tuple(frames), bytecode, member, relocation, referent, has_oop_map, handler)


def stub_name(printed: str) -> str:
    """Empty where HotSpot names only the block of code that the stub is in."""
    return _STUB_AFFIXES.sub("", printed.strip())


def _referent(relocation: str, words: str) -> str:
    if relocation.endswith("_call"):
        return stub_name(words)
    found = _OBJECT.fullmatch(words)
    name = _PRIMITIVE_ARRAY.sub(r"\1[]", found[1]) if found else ""
    return name.replace("'", "").replace("/", ".")
