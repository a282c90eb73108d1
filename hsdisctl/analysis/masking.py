"""The instructions of a method's usual path, without what differs from one run to the next."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.analysis.calls import STUB_FOR, UNNAMED
from hsdisctl.analysis.code import Code
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.model.isa.model import Memory, Operand, Operation, Register
from hsdisctl.model.isa.tokens import WITHHELD
from hsdisctl.model.java.names import java_name
from hsdisctl.model.java.spellings import stable

_ADDRESSES = range(1 << 28, 1 << 48)
_CLASS_BASES, _CLASS_SHIFT = range(1 << 28, 1 << 48, 1 << 24), 10
_PAGE = 4096
_WORD = 8
_MARK_WORD = (1 << 42) - 1
"""The bits of a compact object header that lie below the class."""
_FARTHEST_USE = 300
"""Instructions."""
_PATCHED = {"entry-barrier", "zgc-load-barrier", "zgc-store-barrier"}
"""The idioms whose numbers the collector rewrites."""


class Referent(Struct, frozen=True):
    """What an instruction calls or loads. Not every source tells, so it is compared apart."""

    kind: str
    """`method`, `stub`, `intrinsic`, `oop`, `metadata`, `constant` or `unknown`."""
    name: str | int | None
    """For an unknown one, a clue such as its address, or None."""

    @property
    def is_known(self) -> bool:
        return self.kind != "unknown"


class Masked(Struct, frozen=True):
    shape: Hashable
    """All that it does, but for its choice of registers and stack slots."""
    numbers: tuple[int, ...]
    """Those of its immediates that are the program's."""
    referent: Referent | None


class MaskedCode:
    def __init__(self, verdict: Verdict, ignores_numbers: bool) -> None:
        self.verdict, self.ignores_numbers = verdict, ignores_numbers
        blob = verdict.blob
        if blob.withheld:  # any number will do, to parse the rest
            texts = (replace(x, text=x.text.replace(WITHHELD, "1")) for x in blob.instructions)
            blob = replace(blob, instructions=tuple(texts))
        self.code = Code(blob)

    @cached_property
    def usual(self) -> dict[int, Masked]:
        """By index. A constant that is built in pieces counts as one instruction."""
        code = self.code
        return {
            index: self._masked(index)
            for index, each in enumerate(code.instructions)
            if each.address not in self.verdict.cold and not code.is_padding(index)
            if each.certain and each.kind == "code" and index not in self._pieces
        }

    @cached_property
    def is_complete(self) -> bool:
        """Whether it has all that the usual path does."""
        if self.ignores_numbers or not self.verdict.is_decoded:
            return False
        undecoded = (x for x in self.code.instructions if not x.certain and x.kind != "padding")
        if any(each.address not in self.verdict.cold for each in undecoded):
            return False
        return all(each.referent != Referent("unknown", None) for each in self.usual.values())

    def _masked(self, index: int) -> Masked:
        operation = self.code.operations[index]
        call = self.verdict.callees.get(self.code.instructions[index].address)
        numbers, referent = self._numbers(index)
        operands = tuple(map(self._shape, operation.operands))
        shape = operation.prefixes, operation.mnemonic, operands
        if call:
            return Masked(call.kind if call.kind == "leaf" else call.name, (), self._callee(index))
        if not self.ignores_numbers:
            return Masked(shape, numbers, referent)
        is_number = referent and referent.kind in ("constant", "unknown")
        return Masked(shape, (), None if is_number else referent)

    def _shape(self, operand: Operand) -> Hashable:
        if isinstance(operand, Register):
            return operand.kind, operand.bits
        if isinstance(operand, Memory):
            shape = operand.area, bool(operand.index), operand.size
            has_field = operand.area == "heap" and abs(operand.offset) not in _ADDRESSES
            has_numbers = has_field and not self.ignores_numbers
            return (*shape, operand.scale, operand.offset) if has_numbers else shape
        if isinstance(operand, int) or (self.ignores_numbers and any(map(str.isdigit, operand))):
            return None
        return operand

    def _callee(self, index: int) -> Referent | None:
        instruction = self.code.instructions[index]
        call = self.verdict.callees[instruction.address]
        if call.kind == "java":
            # For a virtual call, a log names the target and a class file the declared method.
            is_static = call.method and self.code.annotations[index].bytecode == "invokestatic"
            name = stable(java_name(call.method)) if call.method else None
            return Referent("method" if is_static else "unknown", name)
        if call.name == UNNAMED:
            return Referent("unknown", instruction.target or self._constants.get(index - 1))
        kind = "intrinsic" if STUB_FOR in call.name else "stub"
        return Referent(kind, call.name) if call.kind == "leaf" else None

    def _numbers(self, index: int) -> tuple[tuple[int, ...], Referent | None]:
        code, operation = self.code, self.code.operations[index]
        numbers = tuple(each for each in operation.operands if isinstance(each, int))
        if index in self._constants:
            numbers = (self._constants[index],)
        if not _PATCHED.isdisjoint(code.idioms.get(index, ())):
            return (), None
        if (address := self._table_address(index)) is not None:
            return (), self._table_entry(index, address)
        if not numbers or self._is_jvms(index):
            return (), None
        if referent := self._object(index, numbers[0]):
            return (), referent
        if code.annotations[index].relocation not in ("", "poll", "poll_return"):
            return (), None
        if self._may_be_class_base(index, numbers[0]):
            is_read_through = None in self._uses(index, through_shifts=True)
            return (), None if is_read_through else Referent("unknown", numbers[0])
        if index in self._constants and _may_be_address(numbers[0], operation):
            if numbers[0] in self._addresses:
                return (), None
            if not any(use and _needs_number(use) for use in self._uses(index)):
                return (), Referent("unknown", numbers[0])
        return numbers, None

    def _is_jvms(self, index: int) -> bool:
        """Whether its number is a target, a frame's size, part of an address or an inline cache."""
        code, operation = self.code, self.code.operations[index]
        if operation.builds_constant or names_stack_pointer(operation):
            return True
        if not self.verdict.is_followed:
            return code.instructions[index].target is not None
        if index and code.operations[index - 1].mnemonic == "adrp" and operation.action == "add":
            return True
        if index not in self._constants:
            return False
        below = (x for x in range(index + 1, len(code)) if x not in self._pieces)
        following = next((x for x in below if not code.is_padding(x)), index)
        call = self.verdict.callees.get(code.instructions[following].address)
        is_argument = code.isa and operation.registers[0].whole in code.isa.argument_registers
        return bool(call and call.kind == "java" and not is_argument and operation.bits == 64)

    def _may_be_class_base(self, index: int, number: int) -> bool:
        """A compressed class pointer is decoded with a base that differs in each run.

        AArch64 may put it in with an xor. For compact headers, x86 adds it before the shift.
        """
        operation = self.code.operations[index]
        if operation.action == "xor" and operation.bits == 64:
            return number in _CLASS_BASES
        if index not in self._constants or number << _CLASS_SHIFT not in _CLASS_BASES:
            return False
        uses = [each and (each.action, each.constant) for each in islice(self._uses(index), 2)]
        return uses == [("add", None), ("shift", _CLASS_SHIFT)]

    def _object(self, index: int, address: int) -> Referent | None:
        """In a hex log, a relocation may stand on a neighbour that has no constant of its own."""
        code, near = self.code, [index]
        if code.operations[index].action in ("move", "compare"):
            beside = (x for x in (index - 1, index + 1) if 0 <= x < len(code))
            near += (x for x in beside if code.operations[x].constant is None)
        for each in (code.annotations[x] for x in near):
            if each.relocation in ("oop", "metadata"):
                if not each.referent:
                    return Referent("unknown", address)
                return Referent(each.relocation, stable(each.referent))
        return None

    def _table_address(self, index: int) -> int | None:
        """Where it reads a constant that lies beside the code."""
        code, operation = self.code, self.code.operations[index]
        if operation.memory and operation.memory.area == "pc" and index + 1 < len(code):
            is_read = operation.loads and operation.action != "poll"
            after = code.instructions[index + 1].address
            return after + operation.memory.offset if is_read else None
        return operation.constant if operation.loads_literal else None

    def _table_entry(self, index: int, address: int) -> Referent | None:
        operation, words = self.code.operations[index], self.code.blob.constants
        size = (operation.memory.size if operation.memory else operation.bits // 8) or 4
        places = [(at - at % _WORD, at % _WORD) for at in range(address, address + size)]
        if all(word in words for word, _ in places):
            content = bytes(words[word] >> 8 * byte & 0xFF for word, byte in places)
            return Referent("constant", hex(int.from_bytes(content, "little")))
        is_jvms = self.code.annotations[index].relocation == "external_word"
        return None if is_jvms else Referent("unknown", None)

    @cached_property
    def _constants(self) -> dict[int, int]:
        """By index, what is loaded into a register, with its later pieces."""
        found = {}
        for index, operation in enumerate(self.code.operations):
            if operation.loads_constant:
                found[index] = operation.constant or 0
            elif index in self._pieces:
                shift = int(str(operation.operands[-1]).partition("lsl")[2] or 0)
                rest = found[self._pieces[index]] & ~(0xFFFF << shift)
                found[self._pieces[index]] = rest | (operation.constant or 0) << shift
        return found

    @cached_property
    def _pieces(self) -> dict[int, int]:
        """The instructions that add 16 bits to a constant, each with the one that began it."""
        pieces: dict[int, int] = {}
        operations = self.code.operations
        for index, each in enumerate(operations[1:], 1):
            first = pieces.get(index - 1, index - 1)
            goes_on = each.builds_constant and each.operands[0] in each.sources
            if goes_on and operations[first].loads_constant:
                pieces[index] = first
        return pieces

    @cached_property
    def _addresses(self) -> set[int]:
        """The constants that are called or read through. Many have no relocation to say so."""
        operations = self.code.operations
        return {
            constant
            for index, constant in self._constants.items()
            if _may_be_address(constant, operations[index])
            if any(use is None for use in self._uses(index))
        }

    def _uses(self, index: int, through_shifts: bool = False) -> Iterator[Operation | None]:
        """What works on this constant, or on a sum with it. None is a use as an address."""
        operations = self.code.operations
        holders = {operations[index].registers[0].whole}
        for below in range(index + 1, min(index + _FARTHEST_USE, len(operations))):
            operation, memory = operations[below], operations[below].memory
            reads = any(isinstance(x, Register) and x.whole in holders for x in operation.sources)
            parts = (memory.base, memory.index) if memory and not reads else ()
            if (reads and operation.is_indirect) or any(x and x.whole in holders for x in parts):
                yield None
            elif reads and below not in self._pieces:
                yield operation
            written = (each.destination for each in operation.effects)
            names = {each.whole for each in written if isinstance(each, Register)} - {"flags"}
            goes_on = below in self._pieces or (through_shifts and operation.action == "shift")
            is_passed_on = reads and (goes_on or not _needs_number(operation))
            if not (holders := holders | names if is_passed_on else holders - names):
                return


def names_stack_pointer(operation: Operation) -> bool:
    return any(isinstance(each, Register) and each.kind == "stack" for each in operation.operands)


def _may_be_address(constant: int, load: Operation) -> bool:
    """A low address is loaded as 32 bits. A compact header holds the address of its class."""
    if load.bits < 64:
        return constant in _ADDRESSES and constant % _PAGE == 0
    return abs(constant) in _ADDRESSES or (constant > _MARK_WORD and constant & _MARK_WORD == 1)


def _needs_number(use: Operation) -> bool:
    """Whether the JVM never does this to an address."""
    return use.action not in ("move", "add", "xor", "compare")
