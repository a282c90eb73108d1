"""The compile log knows bytecode indexes. Their source lines come from the code or the class."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

from hsdisctl.listing import CodeBlob
from hsdisctl.model.java import bytecode
from hsdisctl.model.java.classfile import ClassFile, Declared
from hsdisctl.model.java.method import Method
from hsdisctl.model.stack import Frame, Stack
from hsdisctl.model.task import Task

FindClass = Callable[[str], ClassFile | None]


class Places:
    def __init__(self, block: CodeBlob | None, task: Task | None, find_class: FindClass) -> None:
        self._block, self._task, self._find_class = block, task, find_class
        self._bodies: dict[Method, tuple[ClassFile, Declared] | None] = {}
        self._bytecodes: dict[Method, list[bytecode.Bytecode]] = {}

    def stack(self, place: Stack) -> Stack:
        return tuple(Frame(x.method, x.bci, self._line(x)) for x in place)

    def bytecodes(self, method: Method) -> list[bytecode.Bytecode]:
        if method not in self._bytecodes:
            body = self._body(method)
            self._bytecodes[method] = bytecode.disassemble(*body) if body else []
        return self._bytecodes[method]

    def method_of(self, stack: Stack) -> Method:
        """The innermost. A frame has no signature, but the log has the one that was inlined."""
        frame, *outer = stack
        called = self._called.get(tuple(each.bci for each in outer), ())
        named = [each for each in called if str(each) == str(frame.method)]
        return named[0] if len(set(named)) == 1 else Method(frame.method.holder, frame.method.name)

    def _line(self, site: Frame) -> int | None:
        known = self._printed.get(site.method, {})
        if site.bci in known:
            return known[site.bci]
        if body := self._body(site.method):
            return bytecode.line_at(body[1], site.bci)
        before = max((bci for bci in known if bci < site.bci), default=None)
        after = min((bci for bci in known if bci > site.bci), default=None)
        is_between = before is not None and after is not None and known[before] == known[after]
        return known[before or 0] if is_between else None

    def _body(self, method: Method) -> tuple[ClassFile, Declared] | None:
        """None too if the class file has changed since the JVM loaded it."""
        if method not in self._bodies:
            owner = self._find_class(method.holder)
            named = [x for x in owner.methods if x.method.name == method.name] if owner else []
            fitting = [x for x in named if method.signature in (None, x.method.signature)]
            is_it = len(fitting) == 1 and self._sizes.get(method) in (None, len(fitting[0].code))
            self._bodies[method] = (owner, fitting[0]) if owner and is_it else None
        return self._bodies[method]

    @cached_property
    def _printed(self) -> dict[Method, dict[int, int]]:
        lines: dict[Method, dict[int, int]] = defaultdict(dict)
        stacks = {x.annotations.stack for x in self._block.instructions} if self._block else ()
        for stack in {each[depth:] for each in stacks for depth in range(len(each))}:
            if stack[0].line:
                lines[self.method_of(stack)][stack[0].bci] = stack[0].line
        return lines

    @cached_property
    def _called(self) -> dict[tuple[int, ...], list[Method]]:
        called: dict[tuple[int, ...], list[Method]] = defaultdict(list)
        if self._task:
            called[()].append(self._task.method)
            for place, call in self._task.walk():
                called[tuple(site.bci for site in place)].append(call.callee)
        elif self._block and self._block.origin.method:
            called[()].append(self._block.origin.method)
        return called

    @cached_property
    def _sizes(self) -> dict[Method, int | None]:
        if not (task := self._task):
            return {}
        return {x.callee: x.bytecodes for _, x in task.walk()} | {task.method: task.bytecodes}
