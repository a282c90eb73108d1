"""What the JVM says of an instruction, and the one parser of the comments that say it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from hsdisctl.model.java.method import Method
from hsdisctl.model.stack import Frame, Stack
from hsdisctl.patterns import regex

APPROXIMATE = " (approximate)"
"""Ends a comment that may belong to a neighbouring instruction."""
UNINFORMATIVE = ("other", "no_reloc", "post_call_nop", "trampoline_stub")
"""Relocations that say nothing of what an instruction does."""
A_METHOD = "{method} "
"""The referent of metadata that is a method."""

_FRAME = regex(r"- (?:\(reexecute\) )?(\S+)::([^@]+)@(-?\d{1,9})(?: \(line (\d{1,9})\))?")
_RELOCATION = regex(r"\{(?:optimized )?([a-z_]+)[ (]?(.*?)\}?")
_HANDLER = regex(r"implicit exception: dispatches to (0x[0-9a-f]{1,16})")
_CALLEE = regex(r"calls (Stub::(?:Stub Generator )?\S+)")
_STUB_AFFIXES = regex(
    r"^(C[12]|Shared) Runtime |^Stub::(Stub Generator )?|^StubRoutines.*"
    r"|( Runtime1 stub|(_blob|_stub)? ?\(.*|_blob|_stub)$"
)
_GRAALS_STUB = regex(r"Stub(?:<|&lt;)(?:\w+\.)?(\w+)")
"""Such as `Stub<monitorenter(Object,Word)void>` or `Stub<IntrinsicStubsGen.indexOf1S1>`."""
_SNIPPETS = regex(r"graal\S*\.compiler\.\S*Snippet(?:s|Utils)$")
_OBJECT_AFFIXES = regex(r"^a | for \{method\}.*|\{0x\w+\}.*|\)$")
_MIRRORS_ADDRESS = regex(r"(?<='java/lang/Class')\{0x\w+\}")
"""The class that it stands for follows."""
_PRIMITIVE_ARRAY = regex(r"\{type array (\w+)\}")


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
    def is_in_snippet(self) -> bool:
        """JDK 11's Graal gives the frames of the Java code with which it does the JVM's work."""
        return any(_SNIPPETS.search(each.method.holder) for each in self.stack[:-1])

    @property
    def is_safepoint(self) -> bool:
        return self.has_oop_map or self.relocation.endswith(("poll", "poll_return", "_call"))


def stacks(code: Sequence[Annotations]) -> list[Stack]:
    """One for each instruction. HotSpot annotates only the last of a run with the same stack.

    Without DebugNonSafepoints it annotates only safepoints, which then speak for no others.
    """
    if not has_every_position(code):
        return [each.stack for each in code]
    result: list[Stack] = []
    current: Stack = ()
    for each in reversed(code):
        current = each.stack or current
        result.append(current)
    return result[::-1]


def has_every_position(code: Sequence[Annotations]) -> bool:
    """Whether some stack is on neither a safepoint nor its neighbour, where a log may put it."""
    return any(
        each.stack and not any(near.is_safepoint for near in code[max(index - 1, 0) : index + 2])
        for index, each in enumerate(code)
    )


def with_frames(comments: Iterable[str], stack: Stack) -> Iterator[str]:
    """The comments, reworded to show these frames in place of their own."""
    frames = iter(stack)
    for comment in comments:
        if (found := _FRAME.match(comment)) and (frame := next(frames, None)):
            yield f"{comment[: found.start(1)]}{frame}{comment[found.end() :]}"
        else:
            yield comment


@lru_cache(maxsize=16384)
def parse(comments: tuple[str, ...]) -> Annotations:
    frames = []
    bytecode = relocation = referent = ""
    has_oop_map, handler = False, None
    for comment in (each.removesuffix(APPROXIMATE) for each in comments):
        if found := _FRAME.match(comment):
            line = int(found[4]) if found[4] else None
            frames.append(Frame(Method(found[1], found[2]), int(found[3]), line))
        elif comment.startswith("*"):
            bytecode = bytecode or comment[1:].partition(" {")[0].strip()
        elif (found := _RELOCATION.fullmatch(comment)) and found[1] not in UNINFORMATIVE:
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
    if found := _GRAALS_STUB.match(printed.strip()):
        return found[1]
    return _STUB_AFFIXES.sub("", printed.strip())


def _referent(relocation: str, printed: str) -> str:
    if relocation.endswith("_call"):
        return stub_name(printed)
    name = _OBJECT_AFFIXES.sub("", _MIRRORS_ADDRESS.sub("", printed))
    return _PRIMITIVE_ARRAY.sub(r"\1[]", name).replace("'", "").replace("/", ".")
