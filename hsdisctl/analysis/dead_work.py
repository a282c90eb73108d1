"""Finds a JMH benchmark whose work the JIT has removed.

That takes two facts: the bytecode has work to do, and the loop in which JMH measures has no room
for it. A tiny benchmark that is healthy lacks one of them.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

from hsdisctl.analysis.code import Code
from hsdisctl.analysis.decisions.places import FrameResolver, innermost_loop
from hsdisctl.analysis.hot_methods import HotCode, class_path_of, hot_code
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.model.benchmark import DeadWork
from hsdisctl.model.compilers import TOP_TIER
from hsdisctl.model.isa.model import Operation
from hsdisctl.model.java import jmh
from hsdisctl.model.java.bytecode import Bytecode
from hsdisctl.model.java.method import Method
from hsdisctl.model.jit_state import BranchProfile
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activation, SampledStack, Samples, totals
from hsdisctl.model.stack import Frame, Stack
from hsdisctl.patterns import regex

_BLACKHOLE = "org.openjdk.jmh.infra.Blackhole"
_SINKS = (f"{_BLACKHOLE}::consume", f"{_BLACKHOLE}::consumeFull")
"""Not `consumeCPU`, which is work."""
_NEARLY_ALL = 0.9
_LEAST_RUNS = 10
"""A loop that ran less often, and lies behind a test, may only have filled a cache."""
_DEEPEST_CALL = 2
_WORK = regex(r"[ilfd](add|sub|mul|div|rem|neg|u?sh[lr]|and|x?or)|(multi)?a?new(array)?")
_STORE = regex(r"put\w+|.astore")


class Bytecodes:
    def __init__(self, jvm: Jvm) -> None:
        self._classes = class_path_of(jvm.class_path, jvm.home)
        find_class = partial(self._classes.find_unchanged, since=jvm.started)
        self.of = FrameResolver(None, None, find_class).bytecodes
        """Gives nothing if the class file may not be the one that ran."""

    def callee(self, call: Bytecode) -> Method:
        """With the class that declares it, which a call need not name."""
        file, called = self._classes.find(call.holder), (call.member, call.descriptor)
        while file and all((x.method.name, x.method.signature) != called for x in file.methods):
            file = self._classes.find(file.superclass) if file.superclass else None
        return Method(file.name if file else call.holder, *called)


def find_dead_work(measured: Samples, warm_up: Samples, jvm: Jvm) -> DeadWork | None:
    """Both samples are of one JVM."""
    bytecodes = Bytecodes(jvm)
    for code in hot_code(measured, jvm):
        stub = code.sampled.blob.origin.method
        if stub and jmh.is_stub(stub) and (loop := _only_loop(code, stub, measured)):
            operations = _operations(code, loop)
            if found := _judge(stub, operations, warm_up, bytecodes):
                return found
    return None


def _judge(
    stub: Method, loop: Sequence[Operation], warm_up: Samples, bytecodes: Bytecodes
) -> DeadWork | None:
    """`loop` is all that runs in the stub, apart from its calls of JMH's blackhole."""
    name = jmh.method_name_of(stub)
    call = next((each for each in bytecodes.of(stub) if each.member == name), None)
    if not call or any(map(_has_effect, loop)):
        return None
    benchmark = bytecodes.callee(call)
    code = bytecodes.of(benchmark)
    gives_result = not call.descriptor.endswith(")V") or any(map(_names_blackhole, code))
    is_unused = not gives_result and not any(_STORE.fullmatch(each.name) for each in code)
    if is_unused and not any(each.vector_bits for each in loop):
        for place, passes, runs in _loops_that_ran(stub, warm_up, bytecodes):
            each_run = round(passes / max(runs, 1))
            if each_run > len(loop):  # so it cannot have been unrolled whole
                known = each_run if runs >= _LEAST_RUNS else None
                return DeadWork("unused", place, len(loop), known)
    work = _first_work(benchmark, bytecodes, _DEEPEST_CALL) if _reads_nothing(loop) else None
    if not work:
        return None
    if is_unused:
        return DeadWork("unused", work, len(loop))
    # If it drops a value, or has a field that is no longer read, the work may just be unused.
    around = (*code, *bytecodes.of(work.method))
    if gives_result and not any(x.name in ("pop", "pop2", "getfield") for x in around):
        return DeadWork("constant", work, len(loop))
    return None


def _names_blackhole(bytecode: Bytecode) -> bool:
    return bytecode.holder == _BLACKHOLE or _BLACKHOLE.replace(".", "/") in bytecode.descriptor


def _only_loop(code: HotCode, stub: Method, measured: Samples) -> Loop | None:
    """The measuring loop, if it has most of the time, and no inner loop, call or allocation."""
    under = [x for x in measured.stacks if any(frame.method == stub for frame, _ in x.frames())]
    inside = sum(each.weight for each in under if _is_in_harness(each.activations[0], stub))
    if code.sampled.blob.origin.tier != TOP_TIER or 2 * inside < sum(x.weight for x in under):
        return None
    loops = code.verdict.loops
    loop = max(loops, key=lambda each: code.in_loops[each.address], default=None)
    if not loop or loop.calls is None or loop.allocations or any(each.depth for each in loops):
        return None
    is_hot = code.in_loops[loop.address] >= _NEARLY_ALL * code.weight
    return loop if is_hot and all(each in _SINKS for each in loop.callees) else None


def _is_in_harness(activation: Activation, stub: Method) -> bool:
    return any(x.method == stub or x.method.holder == _BLACKHOLE for x in activation.frames[-1:])


def _operations(code: HotCode, loop: Loop) -> list[Operation]:
    facts = Code(code.sampled.blob)
    indexes = (facts.index_at[address] for address in sorted(loop.addresses))
    return [facts.operations[index] for index in indexes if not facts.is_padding(index)]


def _has_effect(operation: Operation) -> bool:
    is_store = operation.stores and operation.memory and operation.memory.area != "stack"
    return bool(is_store) or operation.action in ("fence", "atomic")


def _reads_nothing(loop: Sequence[Operation]) -> bool:
    """JMH itself reads one flag, and the JVM reads from its thread where to poll."""
    loads = [(each.memory.area, each.action) for each in loop if each.loads and each.memory]
    polls = sum(action == "poll" and area == "heap" for area, action in loads)
    areas = [area for area, action in loads if action != "poll"]
    return areas.count("heap") <= 1 and areas.count("thread") <= polls


def _first_work(method: Method, bytecodes: Bytecodes, depth: int) -> Frame | None:
    """Where it first computes or makes something, or calls a method for its result.

    None if it makes a choice, as an `assert` or a logger does: its work may never have run.
    """
    code = bytecodes.of(method)
    if not _only_loops(code):
        return None
    for each in code:
        is_call = each.name.startswith("invoke") and each.holder != _BLACKHOLE
        if _WORK.fullmatch(each.name) or (is_call and not each.descriptor.endswith(")V")):
            return Frame(method, each.bci, each.line)
        is_bound = is_call and each.name in ("invokestatic", "invokespecial")  # has no override
        work = is_bound and depth and _first_work(bytecodes.callee(each), bytecodes, depth - 1)
        if work:
            return work
    return None


def _only_loops(code: Sequence[Bytecode]) -> bool:
    """Whether each jump forwards leaves a loop, and so lands just past a jump back."""
    ends = {y.bci for x, y in pairwise(code) if any(to <= x.bci for to in x.targets)}
    return all(to <= each.bci or to in ends for each in code for to in each.targets)


def _loops_that_ran(
    stub: Method, warm_up: Samples, bytecodes: Bytecodes
) -> Iterator[tuple[Frame, int, int]]:
    """The benchmark's loops, each with its passes and its runs as the JIT's profile counted them.

    The JIT stops counting once it has compiled a loop, so a very long one has no run.
    """
    stacks = totals((_under(stub, each), each.weight) for each in warm_up.stacks)
    for innermost, *callers in filter(None, stacks):
        method = innermost.method
        state = warm_up.jit and warm_up.jit.of(method)
        for branch in state.branches if state else ():
            if counted := _counted_at(branch, bytecodes.of(method)):
                line, passes, runs = counted
                frames = (place := Frame(method, branch.bci, line), *callers)
                above = (y for x in frames for y in bytecodes.of(x.method) if y.bci < x.bci)
                if runs >= _LEAST_RUNS or not any(each.targets for each in above):
                    yield place, passes, runs


def _under(stub: Method, stack: SampledStack) -> Stack:
    """The frames of the benchmark and what it calls. None in a `@Setup` that the stub calls too."""
    frames = [frame for frame, _ in stack.frames()]
    depth = next((at for at, each in enumerate(frames) if each.method == stub), 0)
    is_benchmark = depth and frames[depth - 1].method.name == jmh.method_name_of(stub)
    return tuple(frames[:depth]) if is_benchmark else ()


def _counted_at(
    branch: BranchProfile, code: Sequence[Bytecode]
) -> tuple[int | None, int, int] | None:
    """The line, the passes and the runs of a loop, if this branch is the only way out of it."""
    span = innermost_loop(code, branch.bci)

    def is_exit(each: Bytecode) -> bool:
        falls_out = each.bci == span[-1] and each.name.startswith("if")
        return falls_out or each.name.endswith("return") or any(x not in span for x in each.targets)

    exits = [each for each in code if each.bci in span and is_exit(each)]
    if [each.bci for each in exits] != [branch.bci]:
        return None
    if branch.bci == span[-1]:
        return exits[0].line, branch.taken, branch.not_taken
    return exits[0].line, branch.not_taken, branch.taken
