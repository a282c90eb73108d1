"""Proves from class files that a compilation has no run-time value folded into it.

A JIT learns of such a value only through a static field that is final or @Stable, or through a
constant or call site that is linked at run time. Trusted final fields and stable arrays are
reached from one of those. The proof never looks at the code's numbers, so its outcome tells
nothing about them.
"""

from collections.abc import Callable, Iterator, Sequence

from hsdisctl.model.code import CodeBlob
from hsdisctl.model.java.bytecode import Bytecode, disassemble
from hsdisctl.model.java.classfile import FINAL, PRIVATE, ClassFile, Declared
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import is_in_jdk
from hsdisctl.model.task import Task

ClassFinder = Callable[[str], ClassFile | None]
Literals = dict[str, tuple[str, ...]]
"""The numbers in each method's bytecode, by its name and signature."""

_JVM_TABLES = {
    "java.lang.Character",
    "java.lang.CharacterDataLatin1",
    "java.lang.Integer",
    "java.lang.Integer$IntegerCache",
    "java.lang.Long",
    "java.lang.Long$LongCache",
    "java.lang.String",
    "java.lang.StringUTF16",
    "java.util.ArrayList",
    "java.util.Arrays",
    "jdk.internal.misc.Unsafe",
    "jdk.internal.util.ArraysSupport",
    "jdk.internal.util.Preconditions",
    "sun.misc.Unsafe",
}
"""Their static fields hold the JVM's layout and fixed tables, and nothing of the program's."""
_PURE_CALLS = {"java.lang.Object::<init>", "java.lang.Class::desiredAssertionStatus"}
_METHOD_HANDLES = "java.lang.invoke."
_MOST_METHODS = 300
_DEEPEST_HIERARCHY = 50


class CompiledBytecode:
    """The bytecode that went into one compilation, or that may have."""

    def __init__(self, root: Method, blob: CodeBlob, task: Task | None, find: ClassFinder) -> None:
        self._root, self._blob, self._find = root, blob, find
        self._methods: dict[Method, Sequence[Bytecode]] = {}
        self._is_complete = True
        if task and task.is_whole:
            self._add_inlined(task)
        else:
            self._add_reachable()

    @property
    def folds_only_literals(self) -> bool:
        # Truffle compiles a method together with the objects that it runs on.
        if not self._blob.origin.jit.folds_only_what_it_reads:
            return False
        if not (self._is_complete and self._matches_comments()):
            return False
        return not any(self._may_fold(each) for code in self._methods.values() for each in code)

    @property
    def literals(self) -> Literals:
        """Of the compiled method, and of those of the program's that may be inlined in it."""
        return {
            f"{method}{method.signature}": tuple(
                str(each.literal) for each in code if each.literal is not None
            )
            for method, code in self._methods.items()
            if str(method) == str(self._root) or not is_in_jdk(method.holder)
        }

    def _add_inlined(self, task: Task) -> None:
        self._add(self._root, task.bytecodes)
        for _, call in task.walk():
            if call.outcome == "inlined":
                self._add(call.callee, call.bytecodes)

    def _add_reachable(self) -> None:
        """Debug information will not do: a method that folds to a constant leaves none."""
        waiting, seen = [self._root], {self._root}
        while waiting and len(seen) <= _MOST_METHODS:
            for each in self._add(waiting.pop()):
                if not each.name.startswith("invoke"):
                    continue
                callee = self._only_target(each)
                if not callee:
                    self._is_complete = False
                elif callee not in seen:
                    seen.add(callee)
                    waiting.append(callee)
        self._is_complete &= not waiting

    def _add(self, method: Method, size: int | None = None) -> Sequence[Bytecode]:
        """Without a signature, it adds every overload. `size` is the one that the JVM saw."""
        owner = self._find(method.holder)
        overloads = [
            each
            for each in (owner.methods if owner else ())
            if each.method.name == method.name
            and method.signature in (None, each.method.signature)
            and size in (None, len(each.code))
        ]
        if not (owner and overloads) or method.holder.startswith(_METHOD_HANDLES):
            self._is_complete = False
            return ()
        for each in overloads:
            self._methods[each.method] = disassemble(owner, each)
            self._is_complete &= bool(self._methods[each.method]) or not each.code
        return [bytecode for each in overloads for bytecode in self._methods[each.method]]

    def _only_target(self, call: Bytecode) -> Method | None:
        """None if the receiver's class or a bootstrap method chooses it."""
        classes = list(self._hierarchy(call.holder))
        for declared in (each for owner in classes for each in owner.methods):
            if _is_named_by(declared, call):
                is_final = declared.flags & (FINAL | PRIVATE) or classes[0].flags & FINAL
                is_direct = call.name in ("invokestatic", "invokespecial")
                return declared.method if is_final or is_direct else None
        return None

    def _matches_comments(self) -> bool:
        """Whether the code names only these methods. An agent may have rewritten a class."""
        names = set(map(str, self._methods))
        stacks = (each.annotations.stack for each in self._blob.instructions)
        return all(str(frame.method) in names for stack in stacks for frame in stack)

    def _may_fold(self, bytecode: Bytecode) -> bool:
        if bytecode.name.startswith("ldc"):
            return bool(bytecode.descriptor)  # a bootstrap method computes it
        # A boolean decides which code there is, and no operand could tell more than that does.
        if bytecode.name != "getstatic" or bytecode.descriptor == "Z":
            return False
        if bytecode.holder in _JVM_TABLES:
            return False
        for owner in self._hierarchy(bytecode.holder):
            for field in owner.fields:
                if _is_named_by(field, bytecode):
                    is_constant = bool(field.flags & FINAL) or owner.has_stable_fields
                    return is_constant and not _is_initialized_from_literals(owner)
            if owner.has_interfaces:  # a field of theirs would hide the superclass's
                break
        return True

    def _hierarchy(self, holder: str) -> Iterator[ClassFile]:
        for _ in range(_DEEPEST_HIERARCHY):
            if not (holder and (owner := self._find(holder))):
                return
            yield owner
            holder = owner.superclass


def _is_named_by(declared: Declared, bytecode: Bytecode) -> bool:
    member = declared.method
    return (member.name, member.signature) == (bytecode.member, bytecode.descriptor)


def _is_initialized_from_literals(owner: ClassFile) -> bool:
    """Whether its initializer reads nothing from outside. The JVM sets some JDK fields itself."""
    if is_in_jdk(owner.name) or owner.has_stable_fields:
        return False

    def reads_outside(bytecode: Bytecode) -> bool:
        if bytecode.name.startswith("invoke"):
            return f"{bytecode.holder}::{bytecode.member}" not in _PURE_CALLS
        if bytecode.name == "getstatic":
            own = (each for each in owner.fields if each.flags & FINAL)
            is_own = bytecode.holder == owner.name and any(_is_named_by(x, bytecode) for x in own)
            return not is_own
        return bytecode.name.startswith("ldc") and bool(bytecode.descriptor)

    initializers = (each for each in owner.methods if each.method.name == "<clinit>")
    code = [bytecode for each in initializers for bytecode in disassemble(owner, each)]
    return bool(code) and not any(map(reads_outside, code))
