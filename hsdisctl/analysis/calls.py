"""What each call in compiled code is for, as far as its annotations and its neighbours tell."""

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
from hsdisctl.model.java.method import Method
from hsdisctl.model.stack import Stack
from hsdisctl.patterns import regex

RANGE_CHECK = "range check"
UNNAMED = "unnamed stub"
STUB_FOR = "stub for "
TRAP = "uncommon trap"
ALLOCATION = "allocation"
LOCKING = "locking"
CONVERSION = "conversion"
INTO_JVM = "call into the JVM"
PREDICATES = ("predicate", "profile predicate", "loop limit check", "short running long loop")
"""The traps that C2 puts ahead of a loop."""

REMAINDERS = {"drem": "SharedRuntime::drem", "frem": "SharedRuntime::frem"}
"""The routines that work out `%` on floating-point numbers, by bytecode."""

CallKind = Literal["java", "runtime", "leaf", "collector", "trap"]
"""A leaf does plain work, such as copying an array. A trap never comes back."""
StubNames = Callable[[int], str | None]
CalleeFinder = Callable[[Stack, str], Method | None]
"""From the place of a call, and the name that its bytecode has."""

_PURPOSES: dict[str, tuple[CallKind, str]] = {
    "range_check|index_exception": ("trap", RANGE_CHECK),
    "OutOfBoundsException": ("runtime", RANGE_CHECK),  # Graal makes it, and then throws it
    r"create\w+Exception": ("runtime", "exception"),
    "null_pointer": ("trap", "null check"),
    "throw_|handle_exception|unwind_exception|debug64|breakpoint": ("trap", "exception"),
    "vm_error|exceptionHandler|unwindException": ("trap", "exception"),  # Graal's
    "predicate_failed": ("trap", "predicate"),
    "deoptimize|UncommonTrapBlob|DeoptimizationBlob": ("trap", TRAP),
    "entry_barrier": ("runtime", "entry barrier"),
    r"G1|g1_|\b[ZX]BarrierSet|[Ss]henandoah": ("collector", ""),
    "(load|store|reference|write)_barrier": ("collector", ""),
    "subtype_check|secondary_supers|SecondarySupers": ("runtime", "subtype check"),
    "monitorexit|unlocking": ("runtime", "unlocking"),
    "monitor(?!_notify)": ("runtime", LOCKING),
    "new_|newarray|newArray|newInstance": ("runtime", ALLOCATION),
    "fixup": ("runtime", CONVERSION),  # of NaN, or of a number that does not fit
    "zero_blocks": ("runtime", "zeroing"),
    "OSR_migration": ("runtime", INTO_JVM),
    "^counter_overflow$": ("runtime", "counter_overflow"),
}
"""By a pattern for the stub's name."""
_SLOW_PATHS = {name for kind, name in _PURPOSES.values() if kind == "runtime"}
_ALLOCATING = ("new", "newarray", "anewarray", "multianewarray")
_ALLOCATING_INTRINSICS = ("clone", "copyOf", "copyOfRange", "newArray", "allocateInstance")
_HAS_STUB = regex(
    r"arraycopy|copyOf(Range)?|clone|nanoTime|currentTimeMillis|sin|cos|tan|exp|log(10)?|pow"
    r"|vectorizedMismatch|(en|de)codeBlock|processBlocks|update\w*Byte\w+"
    r"|impl[A-Z]\w+|\w+ImplWorker"
)
"""Intrinsics that compile to a call of a stub. Only these may lend an unnamed stub a name."""
_LONGEST_SETUP = 8
_MOST_SPILLS = 60
_FAR_CALL = 3
"""Instructions that load the address."""


class Call(Struct, frozen=True):
    kind: CallKind
    name: str
    """The method, the VM's routine or its purpose, or for a trap its reason."""
    stack: Stack = ()
    type: str | None = None
    """What it allocates, if the code says."""
    method: Method | None = None
    """What a Java call calls, if the compile log or a class file says."""

    @property
    def full_name(self) -> str:
        return str(self.method or self.name)

    @property
    def is_usual(self) -> bool:
        """False for traps, and for the slow paths of work that is mostly done inline."""
        return self.kind in ("java", "leaf") or (
            self.kind == "runtime" and self.name not in _SLOW_PATHS
        )


def find_calls(
    code: Code, jdk: int | None, stub_at: StubNames, callee_at: CalleeFinder
) -> dict[int, Call]:
    """By instruction index."""
    indexes = [index for index, each in enumerate(code.operations) if each.control == "call"]
    calls = {index: _call(code, index, jdk, stub_at) for index in indexes}
    barrier = {index for index, names in code.idioms.items() if "entry-barrier" in names}
    slow_paths = set(filter(None, map(code.target_index, barrier)))
    # AArch64's JDK 21 builds the stub's address first, and has no relocation that names it.
    beginning = (x for x in calls if slow_paths.intersection((x, *code.preceding(x, _FAR_CALL))))
    for index in (calls.keys() & barrier).union(beginning):
        calls[index] = Call("runtime", "entry barrier")
    if code.blob.origin.osr:  # OSR code begins by freeing the interpreter's frame
        first = next((x for x in calls if x >= code.entry and x not in barrier), None)
        if first is not None and calls[first].kind == "leaf":
            calls[first] = Call("runtime", INTO_JVM)
    _mark_unnamed_traps(code, calls)
    _share_names(code, calls)
    for index, call in calls.items():
        if call.kind == "java" and call.stack:
            calls[index] = replace(call, method=callee_at(call.stack, call.name))
    return calls


def _share_names(code: Code, calls: dict[int, Call]) -> None:
    """Of several calls to one stub, only some may have a comment that tells what it is for."""
    leaves = {index: _address(code, index) for index, x in calls.items() if x.kind == "leaf"}
    names = {at: calls[index].name for index, at in leaves.items() if calls[index].name != UNNAMED}
    for index, address in leaves.items():
        if address and calls[index].name == UNNAMED:
            calls[index] = replace(calls[index], name=names.get(address, UNNAMED))


def _address(code: Code, call: int) -> int | None:
    if code.operations[call].is_indirect and code.preceding(call, 1):
        load = code.operations[call - 1]
        return None if load.builds_constant else load.constant
    return code.instructions[call].target


def _mark_unnamed_traps(code: Code, calls: dict[int, Call]) -> None:
    """JDK 8 names no stub, so a trap shows in what follows: C2 halts, and C1 never jumps back."""
    returns = (index for index, each in enumerate(code.operations) if each.control == "return")
    last_return = max(returns, default=len(code))
    for index, call in calls.items():
        following = [each.control for each in code.operations[index + 1 : index + 3]]
        if (call.kind, call.name) == ("runtime", UNNAMED) and following:
            if code.jit.is_optimizing:
                if following[0] in ("call", "stop"):
                    calls[index] = replace(call, kind="trap", name=TRAP)
            elif index > last_return and "jump" not in following:
                calls[index] = replace(call, kind="trap")
        elif (above := calls.get(index - 1)) and above.kind == "trap" and call.kind == "leaf":
            calls[index] = above


def _call(code: Code, index: int, jdk: int | None, stub_at: StubNames) -> Call:
    annotations, setup = code.annotations[index], code.preceding(index, _LONGEST_SETUP)
    # The relocation of a call through a register is on the instruction that loads the register.
    relocated = (code.annotations[each] for each in (index, *setup))
    relocation = next((each for each in relocated if each.relocation.endswith("_call")), None)
    if relocation.relocation != "runtime_call" if relocation else annotations.has_oop_map:
        return Call("java", annotations.member or "a method", annotations.stack)

    referent = annotations.referent or (relocation and relocation.referent)
    stub = referent or _stub_called(code, index, stub_at)
    if found := traps.trap_at(code, index, jdk, stub):
        return Call("trap", (found[1].reason or TRAP).replace("_", " "), annotations.stack)
    kind, name = next(
        (purpose for names, purpose in _PURPOSES.items() if re.search(names, stub)),
        ("runtime" if annotations.has_oop_map else "leaf", stub)
        if stub
        else _guess_purpose(code, index, setup),
    )
    if name != ALLOCATION:
        return Call(kind, name or stub, annotations.stack)
    return Call(kind, name, _place_of_allocation(code, index), _class_passed(code, index))


def _place_of_allocation(code: Code, call: int) -> Stack:
    """Graal's call has the place of the last side effect. The way back has that of the `new`."""
    following = code.annotations[call : call + _LONGEST_SETUP] if code.jit.has_snippets else ()
    placed = (each for each in following if each.bytecode in _ALLOCATING)
    return next(placed, code.annotations[call]).stack


def _stub_called(code: Code, index: int, stub_at: StubNames) -> str:
    printed, address = branches.printed_name(code.instructions[index].text), _address(code, index)
    return stub_name(printed or (address and stub_at(address)) or "")


def _guess_purpose(code: Code, index: int, setup: list[int]) -> tuple[CallKind, str]:
    """What a stub without a name is for."""
    annotations = code.annotations[index]
    if annotations.bytecode.startswith("monitor"):
        return "runtime", LOCKING if annotations.bytecode == "monitorenter" else "unlocking"
    if annotations.has_oop_map:
        return "runtime", _guess_slow_path(code, index)
    if code.operations[index - 1].is_unsigned and code.target_index(index - 1) == index + 1:
        return "runtime", "zeroing"  # on AArch64, of an object that is too large to do in line
    if len(setup) == 2 and _pushes_float(code.operations[setup[0]]):
        return "runtime", CONVERSION
    if any(each.tests_bit for each in code.operations[max(index - 3, 0) : index]):
        return "runtime", "subtype check"  # the rest of a search in a table of interfaces
    sources = (each for above in setup for each in code.operations[above].sources)
    if any(isinstance(each, Register) and each.kind == "thread" for each in sources):
        return "runtime", INTO_JVM
    # The stub stands in for an intrinsic, whose comment may be on the nop that follows the call.
    near = code.annotations[index : index + 2]
    if remainder := next(filter(None, (REMAINDERS.get(each.bytecode) for each in near)), None):
        return "leaf", remainder
    noted = (each for each in near if _HAS_STUB.fullmatch(each.member))
    return "leaf", next((STUB_FOR + each.member for each in noted), UNNAMED)


def _guess_slow_path(code: Code, index: int) -> str:
    bytecode, member = code.annotations[index].bytecode, code.annotations[index].member
    if bytecode in _ALLOCATING:
        return ALLOCATION
    if bytecode.startswith("synchronization") and code.jit.is_optimizing:
        return LOCKING
    if not bytecode.startswith("invoke"):
        return UNNAMED
    # An intrinsic has no `new`, but it too hands a class to the JVM, which may be a constant.
    if member in _ALLOCATING_INTRINSICS or _class_passed(code, index):
        return ALLOCATION
    return "slow_arraycopy" if member == "arraycopy" else UNNAMED


def _pushes_float(operation: Operation) -> bool:
    memory = operation.memory
    is_top = bool(memory and memory.area == "stack" and not memory.offset)
    return is_top and operation.stores and operation.uses_vector_registers


def _class_passed(code: Code, index: int) -> str | None:
    annotations = (code.annotations[above] for above in code.preceding(index, _MOST_SPILLS))
    classes = (each.referent for each in annotations if each.relocation == "metadata")
    return next((name for name in classes if not name.startswith(("{method", "method "))), None)
