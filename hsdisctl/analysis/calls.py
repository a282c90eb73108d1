"""What each call in compiled code is for, as far as its marks and its neighbours tell."""

import re
from collections.abc import Callable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.analysis import traps
from hsdisctl.analysis.code import Code
from hsdisctl.model.annotations import stub_name
from hsdisctl.model.isa import branches
from hsdisctl.model.isa.model import Operation, Register
from hsdisctl.model.stack import Stack

RANGE_CHECK = "range check"
UNNAMED = "unnamed stub"
TRAP = "uncommon trap"
ALLOCATION = "allocation"
LOCKING = "locking"
CONVERSION = "conversion"
INTO_JVM = "call into the JVM"
PREDICATES = ("predicate", "profile predicate", "loop limit check", "short running long loop")
"""The traps that C2 puts ahead of a loop."""

CallKind = Literal["java", "runtime", "leaf", "collector", "trap"]
"""A leaf does plain work, such as copying an array. A trap never comes back."""
StubNames = Callable[[int], str | None]

_PURPOSES: dict[str, tuple[CallKind, str]] = {
    "range_check|index_exception": ("trap", RANGE_CHECK),
    "null_pointer": ("trap", "null check"),
    "throw_|handle_exception|unwind_exception|debug64|breakpoint": ("trap", "exception"),
    "predicate_failed": ("trap", "predicate"),
    "deoptimize|UncommonTrapBlob": ("trap", TRAP),
    "entry_barrier": ("runtime", "entry barrier"),
    r"G1|g1_|\b[ZX]BarrierSet|[Ss]henandoah|(load|store|reference)_barrier": ("collector", ""),
    "subtype_check|secondary_supers": ("runtime", "subtype check"),
    "monitorexit|unlocking": ("runtime", "unlocking"),
    "monitor(?!_notify)": ("runtime", LOCKING),
    "new_|newarray": ("runtime", ALLOCATION),
    "fixup": ("runtime", CONVERSION),  # of NaN, or of a number that does not fit
    "zero_blocks": ("runtime", "zeroing"),
    "OSR_migration": ("runtime", INTO_JVM),
}
"""By a pattern for the stub's name."""
_HELP = {name for kind, name in _PURPOSES.values() if kind == "runtime"} | {"counter_overflow"}
_ALLOCATING = ("new", "newarray", "anewarray", "multianewarray")
_HAS_STUB = re.compile(
    r"arraycopy|copyOf(Range)?|clone|nanoTime|currentTimeMillis|sin|cos|tan|exp|log(10)?|pow"
    r"|vectorizedMismatch|(en|de)codeBlock|processBlocks|update\w*Byte\w+"
    r"|impl[A-Z]\w+|\w+ImplWorker"
)
"""Intrinsics that are calls. Any other name beside such a call belongs to a neighbour."""
_LONGEST_SETUP = 8
_MOST_SPILLS = 60


class Call(Struct, frozen=True):
    kind: CallKind
    name: str
    """The method, the VM's routine or its purpose, or for a trap its reason."""
    stack: Stack = ()
    type: str | None = None
    """What it allocates, if the code says."""

    @property
    def is_usual(self) -> bool:
        """False for the JVM's help with what compiled code mostly does alone."""
        return self.kind in ("java", "leaf") or (self.kind == "runtime" and self.name not in _HELP)


def find_calls(code: Code, jdk: int | None, stub_at: StubNames) -> dict[int, Call]:
    """By row."""
    rows = [row for row, each in enumerate(code.operations) if each.control == "call"]
    calls = {row: _call(code, row, jdk, stub_at) for row in rows}
    barrier = {row for row, names in code.idioms.items() if "entry-barrier" in names}
    for row in calls.keys() & (barrier | set(map(code.target_row, barrier))):
        calls[row] = Call("runtime", "entry barrier")
    if code.block.origin.osr:  # it first frees the interpreter's frame
        first = next((row for row in rows if row >= code.entry and row not in barrier), None)
        if first is not None and calls[first].kind == "leaf":
            calls[first] = Call("runtime", INTO_JVM)

    # JDK 8 names no stub. After one that never returns, C2 halts and C1 does not jump back.
    returns = (row for row, each in enumerate(code.operations) if each.control == "return")
    last_return = max(returns, default=len(code))
    for row, call in calls.items():
        following = [each.control for each in code.operations[row + 1 : row + 3]]
        if (call.kind, call.name) == ("runtime", UNNAMED) and following:
            if code.block.origin.compiler != "c1":
                if following[0] in ("call", "stop"):
                    calls[row] = replace(call, kind="trap", name=TRAP)
            elif row > last_return and "jump" not in following:
                calls[row] = replace(call, kind="trap")
        elif (above := calls.get(row - 1)) and above.kind == "trap" and call.kind == "leaf":
            calls[row] = above
    return calls


def _call(code: Code, row: int, jdk: int | None, stub_at: StubNames) -> Call:
    marks, setup = code.marks[row], code.leading_to(row, _LONGEST_SETUP)
    # The relocation of a call through a register is on the instruction that loads the register.
    relocated = (code.marks[each] for each in (row, *setup))
    relocation = next((each for each in relocated if each.relocation.endswith("_call")), None)
    if relocation.relocation != "runtime_call" if relocation else marks.has_oop_map:
        return Call("java", marks.member or "a method", marks.stack)

    stub = (
        marks.referent or (relocation and relocation.referent) or _stub(code, row, setup, stub_at)
    )
    if found := traps.trap_at(code, row, jdk, stub):
        return Call("trap", (found[1].reason or TRAP).replace("_", " "), marks.stack)
    kind, name = next(
        (purpose for names, purpose in _PURPOSES.items() if re.search(names, stub)),
        ("runtime" if marks.has_oop_map else "leaf", stub) if stub else _guess(code, row, setup),
    )
    return Call(
        kind, name or stub, marks.stack, _class_passed(code, row) if name == ALLOCATION else None
    )


def _stub(code: Code, row: int, setup: list[int], stub_at: StubNames) -> str:
    instruction, address = code.instructions[row], code.instructions[row].target
    if setup and code.operations[row].is_indirect:
        address = code.operations[setup[0]].constant
    return stub_name(
        branches.printed_name(instruction.text) or (address and stub_at(address)) or ""
    )


def _guess(code: Code, row: int, setup: list[int]) -> tuple[CallKind, str]:
    """What a stub without a name is for."""
    marks = code.marks[row]
    if marks.bytecode.startswith("monitor"):
        return "runtime", LOCKING if marks.bytecode == "monitorenter" else "unlocking"
    if marks.has_oop_map:
        # An intrinsic such as `clone` has no `new`, but it too hands a class to the JVM.
        is_intrinsic = marks.bytecode.startswith("invoke") and _class_passed(code, row)
        return "runtime", ALLOCATION if marks.bytecode in _ALLOCATING or is_intrinsic else UNNAMED
    if code.operations[row - 1].is_unsigned and code.target_row(row - 1) == row + 1:
        return "runtime", "zeroing"  # on AArch64, of an object that is too large to do in line
    if len(setup) == 2 and _pushes_float(code.operations[setup[0]]):
        return "runtime", CONVERSION
    if any(each.tests_bit for each in code.operations[max(row - 3, 0) : row]):
        return "runtime", "subtype check"  # the rest of a search in a table of interfaces
    sources = (each for above in setup for each in code.operations[above].sources)
    if any(isinstance(each, Register) and each.kind == "thread" for each in sources):
        return "runtime", INTO_JVM
    # The stub stands in for an intrinsic, whose comment may be on the nop that follows the call.
    noted = (each for each in code.marks[row : row + 2] if _HAS_STUB.fullmatch(each.member))
    return "leaf", next((f"stub for {each.member}" for each in noted), UNNAMED)


def _pushes_float(operation: Operation) -> bool:
    memory = operation.memory
    is_top = bool(memory and memory.area == "stack" and not memory.offset)
    return is_top and operation.stores and operation.uses_vector_registers


def _class_passed(code: Code, row: int) -> str | None:
    marks = (code.marks[above] for above in code.leading_to(row, _MOST_SPILLS))
    classes = (each.referent for each in marks if each.relocation == "metadata")
    return next((name for name in classes if not name.startswith(("{method", "method "))), None)
