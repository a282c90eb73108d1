"""Checks stacks against the class files: does each caller's bytecode invoke its callee?"""

from collections import Counter
from functools import cache
from itertools import pairwise

from hsdisctl.model.java.bytecode import disassemble
from hsdisctl.model.java.classes import ClassPath

JAVA = ("compiled", "interpreter", "stubs")
# The JVM links these calls to code that the bytecode does not name.
LINKED = ("java.lang.invoke.MethodHandle", "java.lang.invoke.VarHandle")


def of_java_threads(stacks):
    """A cut stack counts unless it is known to be the collector's or a compiler's."""
    return [x for x in stacks if x.is_cut or any(a.activity in JAVA for a in x.activations)]


def whole_share(stacks):
    stacks = of_java_threads(stacks)
    return sum(x.weight for x in stacks if x.is_whole) / sum(x.weight for x in stacks)


def false_calls(stacks, class_path, home):
    """The weight of the stacks that have one, by the first of them."""
    classes = ClassPath(class_path, home)

    @cache
    def bytecodes(holder, name, signature):
        owner = classes.find(holder)
        for declared in owner.methods if owner else ():
            if (declared.method.name, declared.method.signature) == (name, signature):
                return {each.bci: each for each in disassemble(owner, declared)}
        return None

    @cache
    def is_false(callee, caller):
        method = caller.method
        if not (code := bytecodes(method.holder, method.name, method.signature)):
            return False  # generated, or native
        call = code.get(caller.bci)
        if not call or not call.name.startswith("invoke"):
            return True
        is_linked = call.name == "invokedynamic" or call.holder.replace("/", ".") in LINKED
        return not is_linked and call.member != callee.name

    found = Counter()
    for stack in stacks:
        # The JVM's own frames stand between two Java frames where it made the call.
        frames = [x for each in stack.activations for x in each.frames or [None]]
        for callee, caller in pairwise(frames):
            if callee and caller and is_false(callee.method, caller):
                found[f"{caller} -> {callee.method}"] += stack.weight
                break
    return found


def inclusive(stacks):
    """By `Class::method`, the weight of the stacks that hold it."""
    weights = Counter()
    for stack in stacks:
        weights.update(dict.fromkeys({str(x.method) for x, _ in stack.frames()}, stack.weight))
    return weights
