"""A compiled method's tables, in the words of the comments that HotSpot prints."""

from collections.abc import Iterator
from contextlib import suppress

from hsdisctl.listing import Instruction
from hsdisctl.model.java.names import PRIMITIVES
from hsdisctl.sources.live.debuginfo import DebugInfo, Position, Relocation, Scope
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.objects import class_of
from hsdisctl.sources.live.stubs import Stubs, wide_constant
from hsdisctl.sources.live.vm import HotSpotVm

_OOP, _RUNTIME_CALL, _METADATA = 1, 6, 12
_RELOCATIONS = {
    2: "virtual_call",
    3: "optimized virtual_call",
    4: "static_call",
    5: "static_stub",
    7: "external_word",
    8: "internal_word",
    9: "section_word",
    10: "poll",
    11: "poll_return",
    13: "trampoline_stub",
    14: "runtime_call",
    16: "post_call_nop",
    17: "entry_guard",
    18: "barrier",
}
_NO_BYTECODE = {
    -1: "synchronization entry",
    -2: " method exit (unlocked if synchronized)",
    -3: " unwind (locked if synchronized)",
    -4: " unwind (unlocked if synchronized)",
    -6: " invalid frame state",
}
_CALLS = ("invokevirtual", "invokespecial", "invokestatic", "invokeinterface")
_FIELD_ACCESSES = ("getfield", "putfield", "getstatic", "putstatic")


class Commenter:
    def __init__(self, vm: HotSpotVm, stubs: Stubs, metadata: Metadata, info: DebugInfo) -> None:
        self._vm = vm
        self._stubs = stubs
        self._metadata = metadata
        self._info = info

    def on_position(self, position: Position) -> Iterator[str]:
        stack = self._info.stack(position)
        return_oop = self._vm.tables.constant("PcDesc::PCDESC_return_oop")
        reexecute, rethrow, returns = (
            int(bool(position.flags & bit)) for bit in (1, return_oop << 1, return_oop)
        )
        if stack[0].bci < 0:
            yield f"*{_NO_BYTECODE.get(stack[0].bci, ' unknown')}"
        else:
            flags = f"{{reexecute={reexecute} rethrow={rethrow} return_oop={returns}}}"
            yield f"*{self.bytecode(stack[0])} {flags}"
        for depth, scope in enumerate(stack):
            method, bci = scope.method, scope.bci
            line = self._metadata.body(method).line_at(bci)
            mark = "(reexecute) " if reexecute and not depth else ""
            at = "" if line is None else f" (line {line})"
            yield f"- {mark}{self._metadata.method(method)}@{bci}{at}"

    def bytecode(self, scope: Scope) -> str:
        """Such as `iaload` or `invokevirtual size`."""
        code = self._metadata.body(scope.method).bytecodes
        if not 0 <= scope.bci < len(code):
            return "method is native"
        name = self._stubs.bytecodes.get(code[scope.bci], "unknown")
        if name in _CALLS or name in _FIELD_ACCESSES:
            member = self._metadata.member_name(scope.method, scope.bci, name in _FIELD_ACCESSES)
            return f"{name} {member}"
        return name

    def on_relocation(self, relocation: Relocation, instruction: Instruction) -> str:
        if relocation.type == _RUNTIME_CALL:
            target = instruction.target or wide_constant(instruction)
            name = self._stubs.name_at(target) if target else None
            return f"{{runtime_call {name}}}" if name else "{runtime_call}"
        if relocation.type in (_OOP, _METADATA):
            kind = "oop" if relocation.type == _OOP else "metadata"
            with suppress(TornError):
                return f"{{{kind}({self._constant(relocation, instruction)})}}"
            return f"{{{kind}()}}"
        return f"{{{_RELOCATIONS.get(relocation.type, 'other')}}}"

    def on_method(self, address: int) -> str:
        method = self._metadata.method(address)
        holder = method.holder.replace("/", "+").replace(".", "/")
        return f"{{method}} {{{address:#018x}}} '{method.name}' '{method.signature}' in '{holder}'"

    def _constant(self, relocation: Relocation, instruction: Instruction) -> str:
        """It is in the instruction itself, or in a table that the relocation indexes."""
        places, word = self._info.places, self._vm.process.word
        if index := next(iter(relocation.data), 0):
            table = places.oops if relocation.type == _OOP else places.metadata
            slot = table + (index - 1) * WORD
        elif wide_constant(instruction) is not None:
            slot = instruction.address + len(instruction.bytes) - WORD
        else:
            raise TornError
        if not (address := word(slot)):
            return "nullptr"
        text = self._object(address) if relocation.type == _OOP else self._class_or_method(address)
        if word(slot) != address:  # the collector has moved it
            raise TornError
        return text

    def _object(self, oop: int) -> str:
        """Its type. Its value is the user's, and is not read."""
        name = self._metadata.class_name(class_of(self._vm, oop, self._info.places.verified_entry))
        if name == "java/lang/Class":
            field = self._vm.tables.get("java_lang_Class::_klass_offset")
            if klass := self._vm.process.word(oop + field):
                return f"a '{name}' = '{self._metadata.class_name(klass)}'"
        is_plain_array = name[:1] == "[" and name[1:] in PRIMITIVES
        return name if is_plain_array else f"a {_class_value(name)}"

    def _class_or_method(self, address: int) -> str:
        metadata = self._metadata
        if metadata.is_method(address):
            return self.on_method(address)
        owner = self._vm.tables.get("MethodData::_method", address)
        with suppress(TornError):
            if metadata.is_method(owner):
                return f"method data for {self.on_method(owner)}"
        return _class_value(metadata.class_name(address))


def _class_value(name: str) -> str:
    element = name.lstrip("[")
    brackets = "[]" * (len(name) - len(element))
    if not brackets:
        return f"'{name}'"
    if element in PRIMITIVES:
        return f"{{type array {PRIMITIVES[element]}}}{brackets[2:]}"
    return f"'{element[1:-1]}'{brackets}"
