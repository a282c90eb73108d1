"""What each call in compiled code is for, as far as its comments and its neighbours tell."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from hsdisctl.explain.annotate import Entry
from hsdisctl.listing import Block, Instruction
from hsdisctl.listing.marks import bytecode_of

RANGE_CHECK = "range check"
UNNAMED = "unnamed stub"
TRAP = "uncommon trap"
ALLOCATION = "allocation"

Annotations = Mapping[int, tuple[Entry, ...]]

INTO_JVM = "call into the JVM"
_C1_TRAPS = {
    "range_check|index_exception": RANGE_CHECK,
    "null_pointer": "null check",
    "throw_|handle_exception|unwind_exception|debug64|breakpoint": "exception",
    "predicate_failed": "predicate",
    "deoptimize": TRAP,
}
_CALL = re.compile(r"call.?|blr?")
_RELOCATION = re.compile(r"\{(?:optimized )?(\w+)_call ?([^(}]*)")
_STUB_AFFIXES = re.compile(r"^C[12] Runtime |^Stub::|_blob$| Runtime1 stub$")
_COLLECTOR = re.compile(r"G1|g1_|\b[ZX]BarrierSet|Shenandoah|load_barrier|reference_barrier")
_THREAD_AS_ARGUMENT = re.compile(r"movq? +(?:%r15, ?%\w+|\w+, ?(?:r15|x28))$")
_ALLOCATING = re.compile(r"(?:a|multia)?new(?:array)?\b")
_CLASS_AS_ARGUMENT = ("{metadata('", "{metadata({type array")
_SUBTYPE_CHECK = re.compile(r"subtype_check|secondary_supers")
_HELP = (
    ALLOCATION,
    "locking",
    "conversion",
    "subtype check",
    "entry barrier",
    "counter_overflow",
    INTO_JVM,
)
_HALTS = ("int3", "hlt", "brk", "ud2")
_LONGEST_SETUP = 8


@dataclass(frozen=True)
class Call:
    kind: Literal["java", "runtime", "leaf", "collector", "trap"]
    """A leaf does plain work, such as copying an array. A trap never comes back."""
    name: str
    """The method, the VM's routine or its purpose, or for a trap its reason."""

    @property
    def is_usual(self) -> bool:
        """False for the JVM's help with what compiled code mostly does alone."""
        return self.kind in ("java", "leaf") or (self.kind == "runtime" and self.name not in _HELP)


def is_call(instruction: Instruction) -> bool:
    return _CALL.fullmatch(instruction.mnemonic) is not None


def is_return(instruction: Instruction) -> bool:
    return instruction.mnemonic.startswith("ret")


def find_calls(block: Block, annotations: Annotations) -> dict[int, Call]:
    """By the instruction's index."""
    code = block.instructions
    calls = {
        row: _trap(annotations.get(each.address, ())) or _classify(code, row)
        for row, each in enumerate(code)
        if is_call(each)
    }
    barriers = {each.target for each in code if _is_entry_barrier(annotations, each)}
    for row in calls:
        if code[row].address in barriers or _is_entry_barrier(annotations, code[row]):
            calls[row] = Call("runtime", "entry barrier")
    # JDK 8 names no stub. After one that never returns, C2 halts and C1 does not jump back.
    last_return = max((row for row, each in enumerate(code) if is_return(each)), default=len(code))
    for row in calls:
        following = [each.mnemonic for each in code[row + 1 : row + 3]]
        if calls[row] == Call("runtime", UNNAMED) and following:
            if block.origin.compiler != "c1":
                if row + 1 in calls or following[0] in _HALTS:
                    calls[row] = Call("trap", TRAP)
            elif row > last_return and not {"jmp", "b"}.intersection(following):
                calls[row] = Call("trap", UNNAMED)
        elif (above := calls.get(row - 1)) and above.kind == "trap" and calls[row].kind == "leaf":
            calls[row] = above
    return calls


def _is_entry_barrier(annotations: Annotations, instruction: Instruction) -> bool:
    return any(entry.id == "entry-barrier" for entry in annotations.get(instruction.address, ()))


def _trap(entries: Sequence[Entry]) -> Call | None:
    for entry in entries:
        if entry.id == "uncommon-trap":
            reasons = (
                id_.removeprefix("reason-") for id_ in entry.see if id_.startswith("reason-")
            )
            return Call("trap", next(reasons, TRAP).replace("-", " "))
    return None


def _classify(code: Sequence[Instruction], row: int) -> Call:
    setup = _setup(code, row)
    relocations = (_RELOCATION.match(text) for each in setup for text in each.comments)
    relocation = next(filter(None, relocations), None)
    bytecode = bytecode_of(code[row])
    is_safepoint = any("OopMap" in text for text in code[row].comments)
    if relocation[1] != "runtime" if relocation else is_safepoint:
        return Call("java", bytecode.partition(" ")[2] or "a method")

    name = _STUB_AFFIXES.sub("", relocation[2].strip()) if relocation else ""
    if name == "StubRoutines":  # that is only the block of code that the stub is in
        name = code[row].text.partition("Stub::")[2] or name
    for pattern, reason in _C1_TRAPS.items():
        if re.search(pattern, name):
            return Call("trap", reason)
    if _COLLECTOR.search(name):
        return Call("collector", name)
    if _SUBTYPE_CHECK.search(name):
        return Call("runtime", "subtype check")
    if "monitor" in (name or bytecode.partition(" ")[0]):
        return Call("runtime", "locking")
    if is_safepoint:
        allocates = "new_" in name if name else _seems_to_allocate(setup, bytecode)
        return Call("runtime", ALLOCATION if allocates else name or UNNAMED)
    before = code[max(row - _LONGEST_SETUP, 0) : row]
    if "fixup" in name or (len(setup) == 3 and any("cvtt" in each.mnemonic for each in before)):
        return Call("runtime", "conversion")  # of NaN, or of a number that does not fit
    if not name and any(_THREAD_AS_ARGUMENT.match(each.text) for each in setup):
        return Call("runtime", INTO_JVM)
    return Call("leaf", name or UNNAMED)


def _seems_to_allocate(setup: Sequence[Instruction], bytecode: str) -> bool:
    """An intrinsic such as `clone` has no `new`, but it too hands a class to the JVM."""
    comments = (text for each in setup for text in each.comments)
    takes_class = any(text.startswith(_CLASS_AS_ARGUMENT) for text in comments)
    return bool(_ALLOCATING.match(bytecode)) or (takes_class and bytecode.startswith("invoke"))


def _setup(code: Sequence[Instruction], row: int) -> list[Instruction]:
    """A call, then the instructions that load its address and arguments, backwards."""
    setup = [code[row]]
    for each in reversed(code[max(row - _LONGEST_SETUP, 0) : row]):
        is_jump = each.target is not None or each.mnemonic.startswith("j")
        if is_jump or is_call(each) or is_return(each):
            break
        setup.append(each)
    return setup
