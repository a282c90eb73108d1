"""A made-up JVM with x86 code and an interpreter, and the stacks of its threads."""

from itertools import count

from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.stacks.walker import Walker
from hsdisctl.sources.live.stubs import Codelet
from hsdisctl.sources.live.tables import Field
from hsdisctl.sources.live.vm import HotSpotVm
from tests.sources.live.made_up import CODE_SIZE, MadeUpJvm, code_of, packed, words

SP = 0x10000
ENTRY = 1
"""Where a Java method returns to when the JVM has called it."""
_FIELDS = {
    "JavaCallWrapper::_anchor": 8,
    "JavaFrameAnchor::_last_Java_sp": 0,
    "JavaFrameAnchor::_last_Java_pc": 8,
    "JavaFrameAnchor::_last_Java_fp": 16,
}


def at(word):
    """The address of that word of the stack."""
    return SP + 8 * word


def entry_frame(fp, last_sp=0, last_pc=0, last_fp=0):
    """The words of the frame whose fp points to that word. Its wrapper lies just above."""
    return {fp - 6: at(fp + 1), fp + 2: last_sp, fp + 3: last_pc, fp + 4: last_fp}


def interpreted_frame(fp, method, bci, returns_to, sender_sp, callers_fp):
    address, bytecodes = method
    fixed = {fp - 8: bytecodes + bci, fp - 3: address, fp - 1: at(sender_sp)}
    return fixed | {fp: at(callers_fp), fp + 1: returns_to}


class Scene:
    def __init__(self):
        self.jvm = MadeUpJvm()
        self.vm = vm = HotSpotVm(self.jvm)
        vm.tables.fields |= {name: Field("address", offset) for name, offset in _FIELDS.items()}
        vm.tables.fields["CodeBlob::_frame_size"] = vm.tables.fields["nmethod::_frame_size"]
        vm.tables.constants["frame::entry_frame_call_wrapper_offset"] = -6
        self.reader = Reader(vm)
        self.reader.stubs.codelets = []
        self.walker = Walker(self.reader)
        self._ids = count(1)

    def compiled(self, name, code="", frame=4, **header):
        """The start of its code, whose prologue takes five bytes. One call ends at its end."""
        facts = {"frame_size": frame, "frame_complete_offset": 5, "stub_offset": 256 + CODE_SIZE}
        address = self.jvm.nmethod(next(self._ids), f"App::{name}", **facts | header)
        self.jvm.set(address, "nmethod", "_verified_entry_point", code_of(address))
        self.jvm.write(code_of(address), bytes.fromhex(code).ljust(CODE_SIZE, b"\xf4"))
        return code_of(address)

    def caller(self, name, **facts):
        """The return address of a compiled method's call."""
        return self.compiled(name, **facts) + CODE_SIZE

    def stub(self, name, code="f4", frame=0):
        address = self.jvm.stub(name, 256 + CODE_SIZE)
        self.jvm.set(address, "nmethod", "_frame_size", frame)
        self.jvm.write(code_of(address), bytes.fromhex(code).ljust(CODE_SIZE, b"\xf4"))
        return code_of(address)

    def codelet(self, description, code="f4"):
        start = self.stub("Interpreter", code)
        self.reader.stubs.codelets.append(Codelet(range(start, start + CODE_SIZE), description, -1))
        return start

    def method(self, name, size=20):
        """Its address, and that of its bytecodes."""
        address = self.jvm.method(f"App::{name}")
        const_method = self.jvm.word(address + 8)
        self.jvm.set(const_method, "ConstMethod", "_code_size", size)
        return address, const_method + len(packed("ConstMethod"))

    def walk(self, pc, stack, sp=0, fp=0, **registers):
        """`stack` has words by their indexes, and `sp` and `fp` are such indexes."""
        content = words(*(stack.get(index, 0) for index in range(sp, max(stack) + 1)))
        return self.walker.walk({"pc": pc, "sp": at(sp), "fp": at(fp), **registers}, content)

    def walked(self, *arguments, **registers):
        return spelt(self.walk(*arguments, **registers))

    def slot_of_return_address(self, pc):
        """Each word of the stack would do as one, so only the right rule finds the right one."""
        decoys = {slot: self.caller(slot, frame=100) for slot in range(8)}
        callers = self.walk(pc, decoys).activations[1:]
        return int(callers[0].compilation.method.name) if callers else None


def spelt(stack):
    """Innermost first, with the bci of each interpreted frame."""

    def name(each):
        if each.activity == "interpreter" and each.stack:
            return f"{each.stack[0].method.name}@{each.stack[0].bci}"
        return each.function or (each.frames and each.frames[0].method.name) or each.activity

    return " < ".join([*map(name, stack.activations), *["cut"] * (not stack.is_whole)])
