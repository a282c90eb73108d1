"""Annotates instructions from a compiled method's tables.

Each fact goes into the `Annotations` that analyses read. For people, it is also worded as HotSpot's
own comment would be.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.model.annotations import A_METHOD, UNINFORMATIVE, Annotations, stub_name
from hsdisctl.model.code import Instruction
from hsdisctl.model.java.names import PRIMITIVES, java_type
from hsdisctl.sources.live.addresses import referred_to, wide_constant
from hsdisctl.sources.live.debuginfo import DebugInfo, Position, Relocation, ScopeDesc
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.objects import class_of
from hsdisctl.sources.live.stubs import Stubs
from hsdisctl.sources.live.vm import HotSpotVm

_OOP, _RUNTIME_CALL, _METADATA = 1, 6, 12
_RELOCATIONS = {
    _OOP: "oop",
    2: "virtual_call",
    3: "optimized virtual_call",
    4: "static_call",
    5: "static_stub",
    _RUNTIME_CALL: "runtime_call",
    7: "external_word",
    8: "internal_word",
    9: "section_word",
    10: "poll",
    11: "poll_return",
    _METADATA: "metadata",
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


class _Notes(Struct):
    annotations: Annotations = Annotations()
    comments: tuple[str, ...] = ()

    def add(self, *comments: str, **facts: object) -> None:
        self.comments += comments
        self.annotations = replace(self.annotations, **facts)


class Annotator:
    def __init__(self, vm: HotSpotVm, stubs: Stubs, metadata: Metadata, info: DebugInfo) -> None:
        self._vm = vm
        self._stubs = stubs
        self._metadata = metadata
        self._info = info

    def annotated(self, code: Sequence[Instruction]) -> list[Instruction]:
        """Oop maps and positions are recorded at an instruction's end, and the rest at its start.

        Where one instruction has several of a kind, the first counts.
        """
        info, starts = self._info, [each.address for each in code]
        notes: dict[int, _Notes] = defaultdict(_Notes)

        def index_of(address: int) -> int:
            return bisect_right(starts, address) - 1

        null_checks = {index_of(x[0]): x for x in reversed([*info.null_checks()])}
        for index, (fault, handler) in null_checks.items():
            if fault == handler:
                notes[index].add("implicit exception: deoptimizes")
            else:
                comment = f"implicit exception: dispatches to {handler:#018x}"
                notes[index].add(comment, handler=handler)
        oop_maps = {index_of(end - 1): x for end, x in reversed([*info.oop_maps()])}
        for index, references in oop_maps.items():
            notes[index].add(f"ImmutableOopMap {{{references}}}", has_oop_map=True)
        for index, position in {index_of(x.end - 1): x for x in reversed(info.positions)}.items():
            self._add_position(notes[index], position)
        relocations = [each for each in info.relocations() if each.type]
        for index, relocation in {index_of(x.address): x for x in reversed(relocations)}.items():
            if index >= 0:  # else it is among the constants
                self._add_relocation(notes[index], relocation, code, index)
        return [
            replace(each, comments=found.comments, known=found.annotations)
            if (found := notes.get(index))
            else each
            for index, each in enumerate(code)
        ]

    def method_comment(self, address: int) -> str:
        method = self._metadata.method(address)
        holder = method.holder.replace("/", "+").replace(".", "/")
        return f"{{method}} {{{address:#018x}}} '{method.name}' '{method.signature}' in '{holder}'"

    def _add_position(self, notes: _Notes, position: Position) -> None:
        scopes = self._info.stack(position)
        return_oop = self._vm.tables.constant("PcDesc::PCDESC_return_oop")
        reexecute, rethrow, returns = (
            int(bool(position.flags & bit)) for bit in (1, return_oop << 1, return_oop)
        )
        if scopes[0].bci < 0:
            notes.add(f"*{_NO_BYTECODE.get(scopes[0].bci, ' unknown')}")
        else:
            bytecode, member = self._bytecode(scopes[0])
            flags = f"{{reexecute={reexecute} rethrow={rethrow} return_oop={returns}}}"
            comment = " ".join(filter(None, (bytecode or "method is native", member, flags)))
            notes.add(f"*{comment}", bytecode=bytecode, member=member)
        stack = tuple(self._metadata.frame(each.method, each.bci) for each in scopes)
        innermost = f"- (reexecute) {stack[0]}" if reexecute else f"- {stack[0]}"
        notes.add(innermost, *(f"- {frame}" for frame in stack[1:]), stack=stack)

    def _bytecode(self, scope: ScopeDesc) -> tuple[str, str]:
        """Its name, and that of the method or field which it uses."""
        code = self._metadata.body(scope.method).bytecodes
        if scope.bci >= len(code):
            return "", ""
        name = self._stubs.bytecodes.get(code[scope.bci], "unknown")
        is_field = name in _FIELD_ACCESSES
        if is_field or name in _CALLS:
            return name, self._metadata.member_name(scope.method, scope.bci, is_field)
        return name, ""

    def _add_relocation(
        self, notes: _Notes, relocation: Relocation, code: Sequence[Instruction], index: int
    ) -> None:
        kind, detail, referent = _RELOCATIONS.get(relocation.type, "other"), "", ""
        if relocation.type == _RUNTIME_CALL:
            target = referred_to(code, index)
            if target and (name := self._stubs.name_at(target)):
                detail, referent = f" {name}", stub_name(name)
        elif relocation.type in (_OOP, _METADATA):
            with suppress(TornError):
                detail, referent = self._constant(relocation, code[index])
            detail = f"({detail})"
        notes.add(f"{{{kind}{detail}}}")
        if kind not in UNINFORMATIVE:
            notes.add(relocation=kind.removeprefix("optimized "), referent=referent)

    def _constant(self, relocation: Relocation, instruction: Instruction) -> tuple[str, str]:
        """The object, class or method that the code refers to, as a comment and as a referent.

        Its address is in the instruction itself, or in a table that the relocation indexes.
        """
        sections, word = self._info.sections, self._vm.process.word
        if index := next(iter(relocation.data), 0):
            table = sections.oops if relocation.type == _OOP else sections.metadata
            slot = table + (index - 1) * WORD
        elif wide_constant(instruction) is not None:
            slot = instruction.address + len(instruction.bytes) - WORD
        else:
            raise TornError
        if not (address := word(slot)):
            return "nullptr", "nullptr"
        found = self._object(address) if relocation.type == _OOP else self._class_or_method(address)
        if word(slot) != address:  # the collector has moved it
            raise TornError
        return found

    def _object(self, oop: int) -> tuple[str, str]:
        """Its type. Its value is the user's, and is not read."""
        name = self._metadata.class_name(
            class_of(self._vm, oop, self._info.sections.verified_entry)
        )
        if name == "java/lang/Class":
            field = self._vm.tables.get("java_lang_Class::_klass_offset")
            if klass := self._vm.process.word(oop + field):
                mirrored = self._metadata.class_name(klass)
                return f"a '{name}' = '{mirrored}'", f"{name} = {mirrored}".replace("/", ".")
        if name[:1] == "[" and name[1:] in PRIMITIVES:
            return name, name
        return f"a {_printed_class(name)}", java_type(name)

    def _class_or_method(self, address: int) -> tuple[str, str]:
        metadata = self._metadata
        if metadata.is_method(address):
            return self.method_comment(address), A_METHOD
        owner = self._vm.tables.get("MethodData::_method", address)
        with suppress(TornError):
            if metadata.is_method(owner):
                return f"method data for {self.method_comment(owner)}", "method data"
        name = metadata.class_name(address)
        return _printed_class(name), java_type(name)


def _printed_class(name: str) -> str:
    element = name.lstrip("[")
    brackets = "[]" * (len(name) - len(element))
    if not brackets:
        return f"'{name}'"
    if element in PRIMITIVES:
        return f"{{type array {PRIMITIVES[element]}}}{brackets[2:]}"
    return f"'{element[1:-1]}'{brackets}"
