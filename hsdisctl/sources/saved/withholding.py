"""Takes the numbers out of code that may have a run-time value folded into it.

Whether a number stays depends on its place, and never on its value. If those that equal a literal
of the source stayed, a key's digits would show wherever the method also has them as literals.
"""

from msgspec.structs import replace

from hsdisctl.analysis import traps
from hsdisctl.analysis.code import Code
from hsdisctl.model.code import Instruction
from hsdisctl.model.isa.model import Operation, Register
from hsdisctl.model.isa.tokens import WITHHELD
from hsdisctl.patterns import regex

# With its sign, and not as part of a name such as `r10`, `v0.4s` or `{1to16}`.
_NUMBER = regex(r"-?(?<![\w.%{])\d[\w.]*(?:(?<=e)[-+]\d+)?")
_ADDRESS = regex(r"(-?\w*\([^)]*\)|\[[^\]]*\])")
_OPENJ9_GUARD = "vgnop"
"""Its only operand is the place that it may come to jump to."""
_LONGEST_CALL_SETUP = 4
"""AArch64 builds an address in up to three instructions."""


class Withholder:
    def __init__(self, code: Code, jdk: int | None) -> None:
        self._code = code
        trap_requests = (index for index, _ in traps.find(code, jdk))
        self._for_the_jvm = {*trap_requests, *call_addresses(code)}

    def instruction(self, index: int) -> Instruction:
        """The same object if it has nothing to withhold. Otherwise it loses its bytes too."""
        instruction = self._code.instructions[index]
        if instruction.kind == "padding" or instruction.mnemonic == _OPENJ9_GUARD:
            return instruction
        # Zing repeats an operand in a comment.
        comments = tuple(each for each in instruction.comments if not each[:1].isdigit())
        if instruction.kind != "code" or not instruction.certain:
            # Even the mnemonic may have been decoded from the bytes of a value.
            return replace(instruction, bytes=b"", text=WITHHELD, target=None, comments=comments)
        text = self.text(index, instruction.text)
        if text == instruction.text:
            return instruction
        # A bit field's width may pass for a distance.
        target = None if self._code.operations[index].control == "next" else instruction.target
        return replace(instruction, bytes=b"", text=text, target=target, comments=comments)

    def text(self, index: int, text: str) -> str:
        """`text` is that of this instruction, in any syntax."""
        operation, target = self._code.operations[index], self._code.instructions[index].target
        if target and operation.control in ("jump", "branch", "call"):
            # `tbz` names a bit before its target, and s390x compares and jumps at once.
            operands, comma, label = text.rpartition(",")
            return _without_numbers(operands) + comma + label
        if not self._code.is_hotspots:  # other JITs give the registers other jobs
            return _without_numbers(text)
        if index in self._for_the_jvm or _is_housekeeping(operation):
            return text
        memory = operation.memory
        if memory and memory.area != "heap" and not memory.index:
            parts = _ADDRESS.split(text)
            parts[::2] = map(_without_numbers, parts[::2])
            return "".join(parts)
        return _without_numbers(text)


def _without_numbers(text: str) -> str:
    # Intel's syntax sets an offset's sign apart.
    return _NUMBER.sub(WITHHELD, text).replace(f"- {WITHHELD}", f"+ {WITHHELD}")


def _is_housekeeping(operation: Operation) -> bool:
    """Whether it pads, sizes the frame, or works on the JVM's own fields in the thread."""
    memory = operation.memory
    if memory and memory.area == "thread" and not memory.index:
        return True
    registers = (*operation.operands, *(effect.destination for effect in operation.effects))
    uses_stack_pointer = any(isinstance(x, Register) and x.kind == "stack" for x in registers)
    return uses_stack_pointer or operation.action in ("nop", "fence")


def call_addresses(code: Code) -> list[int]:
    """The instructions that load a register for the call or jump that follows at once."""
    found = []
    for index, transfer in enumerate(code.operations):
        if not transfer.is_indirect or transfer.memory:
            continue
        for above in code.preceding(index, _LONGEST_CALL_SETUP):
            load = code.operations[above]
            registers = tuple(each for each in load.operands if isinstance(each, Register))
            if registers != transfer.operands or load.memory or load.constant is None:
                break
            found.append(above)
            if not load.builds_constant:
                break
    return found
