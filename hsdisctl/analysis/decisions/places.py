"""Completes frames: a compile log has no source lines, and a listing has no signatures."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property

from hsdisctl.listing import CodeBlob
from hsdisctl.model.java import bytecode
from hsdisctl.model.java.classfile import ClassFile, Declared, line_at
from hsdisctl.model.java.method import Method
from hsdisctl.model.stack import Frame, Stack
from hsdisctl.model.task import Task

FindClass = Callable[[str], ClassFile | None]

_TEST_WITHIN = 4
"""Bytecodes."""


def bcis_of(stack: Iterable[Frame]) -> tuple[int, ...]:
    """What every source tells of a place within one compilation."""
    return tuple(frame.bci for frame in stack)


def loops_in(code: Iterable[bytecode.Bytecode]) -> list[range]:
    """For each jump back, the indexes from its target to that jump."""
    return [range(to, each.bci + 1) for each in code for to in each.targets if to <= each.bci]


def innermost_loop(code: Iterable[bytecode.Bytecode], bci: int) -> range:
    """Empty outside any loop."""
    return min((each for each in loops_in(code) if bci in each), key=len, default=range(0))


class FrameResolver:
    def __init__(self, blob: CodeBlob | None, task: Task | None, find_class: FindClass) -> None:
        self._blob, self._task, self._find_class = blob, task, find_class
        self.bytecodes = cache(self._disassemble)
        self._body = cache(self._find_body)

    def with_lines(self, stack: Stack) -> Stack:
        return tuple(Frame(x.method, x.bci, self._line(x)) for x in stack)

    def method_of(self, stack: Stack) -> Method:
        """The innermost frame's method, with its signature where the source settles that."""
        frame, *outer = stack
        called = self._called.get(bcis_of(outer), ())
        named = [each for each in called if str(each) == str(frame.method)]
        return named[0] if len(set(named)) == 1 else frame.method

    def callee_at(self, stack: Stack, name: str) -> Method | None:
        """The method that the call there names, by the compile log or else by the class file."""
        logged = self._called.get(bcis_of(stack), ())
        if len(named := {each for each in logged if each.name == name}) == 1:
            return named.pop()
        for code in self.bytecodes(self.method_of(stack)):
            if code.bci == stack[0].bci and code.name.startswith("invoke") and code.member == name:
                return Method(code.holder, name, code.descriptor)
        return None

    def field_tested_at(self, stack: Stack) -> str:
        """The one field on which the Java loop at this place branches, if there is just one."""
        code = self.bytecodes(self.method_of(stack))
        span = innermost_loop(code, stack[0].bci)
        body = [each for each in code if each.bci in span]
        fields = {
            each.member
            for at, each in enumerate(body)
            if each.name.startswith("get")
            if any(later.name.startswith("if") for later in body[at + 1 : at + _TEST_WITHIN])
        }
        return fields.pop() if len(fields) == 1 else ""

    def _line(self, frame: Frame) -> int | None:
        known = self._printed.get(frame.method, {})
        if frame.bci in known:
            return known[frame.bci]
        if body := self._body(frame.method):
            return line_at(body[1].lines, frame.bci)
        before = max((bci for bci in known if bci < frame.bci), default=None)
        after = min((bci for bci in known if bci > frame.bci), default=None)
        is_between = before is not None and after is not None and known[before] == known[after]
        return known[before or 0] if is_between else None

    def _disassemble(self, method: Method) -> list[bytecode.Bytecode]:
        body = self._body(method)
        return bytecode.disassemble(*body) if body else []

    def _find_body(self, method: Method) -> tuple[ClassFile, Declared] | None:
        """None too if the class file has changed since the JVM loaded it."""
        owner = self._find_class(method.holder)
        named = [x for x in owner.methods if x.method.name == method.name] if owner else []
        fitting = [x for x in named if method.signature in (None, x.method.signature)]
        is_it = len(fitting) == 1 and self._sizes.get(method) in (None, len(fitting[0].code))
        return (owner, fitting[0]) if owner and is_it else None

    @cached_property
    def _printed(self) -> dict[Method, dict[int, int]]:
        """The lines that the listing gives, by method and bytecode index."""
        lines: dict[Method, dict[int, int]] = defaultdict(dict)
        stacks = {x.annotations.stack for x in self._blob.instructions} if self._blob else ()
        for stack in {each[depth:] for each in stacks for depth in range(len(each))}:
            if stack[0].line:
                lines[self.method_of(stack)][stack[0].bci] = stack[0].line
        return lines

    @cached_property
    def _called(self) -> dict[tuple[int, ...], list[Method]]:
        """The methods that each chain of calls reaches, by the bytecode indexes of those calls."""
        called: dict[tuple[int, ...], list[Method]] = defaultdict(list)
        if self._task:
            called[()].append(self._task.method)
            for place, call in self._task.walk():
                called[bcis_of(place)].append(call.callee)
        elif self._blob and self._blob.origin.method:
            called[()].append(self._blob.origin.method)
        return called

    @cached_property
    def _sizes(self) -> dict[Method, int | None]:
        if not (task := self._task):
            return {}
        return {x.callee: x.bytecodes for _, x in task.walk()} | {task.method: task.bytecodes}
