"""A benchmark is called dead only if its bytecode has work that its machine code has not."""

import pytest
from msgspec.structs import replace

from hsdisctl.analysis import dead_work
from hsdisctl.model.java.bytecode import Bytecode
from hsdisctl.model.java.method import Method
from hsdisctl.model.jit_state import BranchProfile, JitState, MethodState
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activation, SampledStack, Samples
from hsdisctl.model.stack import Frame
from tests.profile.jmh.support import looping, stub_of

STUB = stub_of("run")
EMPTY = (
    "movzbl 0x94(%rdi), %r8d",
    "movq 0x30(%r15), %r11",
    "incq %rbp",
    "testl %eax, (%r11)",
    "testl %r8d, %r8d",
)
LOAD = "movl 0xc(%rcx), %r10d"
CHECKS = (LOAD, "cmpl %r9d, %r10d", *EMPTY)
FOR_LOOP = "iload if_icmpge>5 iaload iadd goto>0 return"
CONSUME = "invokevirtual:consume:(I)V"


def assembled(text):
    """Each word is a bytecode, with `>TARGET` or `:METHOD:DESCRIPTOR`. Its line is its index."""
    for bci, word in enumerate(text.split()):
        word, _, target = word.partition(">")
        name, member, descriptor, *_ = *word.split(":"), "", ""
        holder = "org.openjdk.jmh.infra.Blackhole" if member == "consume" else "a.Sum"
        targets = (int(target),) if target else ()
        yield Bytecode(bci, name, "", bci, targets, descriptor, holder=holder, member=member)


@pytest.fixture
def judged(monkeypatch):
    def judged(loop, result="V", counts=None, caller="run", elsewhere=0, tier=4, **methods):
        methods[STUB.name] = f"invokevirtual:run:(){result}"
        monkeypatch.setattr(
            dead_work.Bytecodes, "of", lambda _, x: list(assembled(methods.get(x.name, "")))
        )
        called = [Frame(Method("a.Sum", name), 1) for name in ("sum", caller)]
        in_sum = (Activation("interpreter", stack=(x,)) for x in (*called, Frame(STUB, 0)))
        stack = SampledStack(tuple(in_sum), elsewhere)
        states = (
            (MethodState(called[0].method, 9, branches=(BranchProfile(*counts),)),)
            if counts
            else ()
        )
        measured = looping((Frame(STUB, 0),), loop, tier=tier)
        measured = replace(measured, stacks=(*measured.stacks, stack))
        found = dead_work.find_dead_work(
            measured, Samples((stack,), jit=JitState(states)), Jvm("21")
        )
        return found and (found.reason, found.place.method.name, found.place.line, found.passes)

    return judged


@pytest.mark.parametrize(
    ("result", "bytecode", "expected"),
    [
        ("V", "getfield invokestatic:log:(D)D pop2 return", ("unused", "run", 1, None)),
        ("V", "getfield getfield dmul dstore return", ("unused", "run", 2, None)),
        ("V", "new pop return", ("unused", "run", 0, None)),
        ("V", "invokestatic:help:()V return", ("unused", "help", 1, None)),
        ("D", "ldc invokestatic:log:(D)D dreturn", ("constant", "run", 1, None)),
        ("V", f"ldc invokestatic:twice:(I)I {CONSUME} return", ("constant", "run", 1, None)),
        ("V", "iadd putfield return", ("constant", "run", 0, None)),
        ("V", "return", None),
        ("V", "invokestatic:run:()V return", None),
        ("I", "bipush ireturn", None),
        ("V", "invokestatic:nothing:()V return", None),
        ("V", f"bipush {CONSUME} return", None),
    ],
)
def test_an_empty_loop_is_dead_if_the_bytecode_has_work(judged, result, bytecode, expected):
    assert judged(EMPTY, result, run=bytecode, help="iload imul return") == expected


@pytest.mark.parametrize(
    "left",
    [
        LOAD,
        "movq 0x348(%r15), %r10",
        "movl $1, 0xc(%rcx)",
        "lock addl $0, -0x40(%rsp)",
        "callq 0x9000",
    ],
)
def test_a_loop_that_reads_writes_or_calls_is_alive(judged, left):
    assert judged((left, *EMPTY), run="invokevirtual:get:()I pop return") is None


@pytest.mark.parametrize("doubt", [{"elsewhere": 101}, {"tier": 3}])
def test_only_the_final_code_that_took_most_of_the_time_counts(judged, doubt):
    assert judged(EMPTY, run="iadd", **doubt) is None


def test_an_inner_loop_is_work(judged):
    assert (
        judged(("xorl %ebx, %ebx", "incl %ebx", "cmpl %ecx, %ebx", "jl 0x1008", *EMPTY), run="iadd")
        is None
    )


@pytest.mark.parametrize(
    ("change", "passes"),
    [
        ({}, 1024),
        ({"sum": "iaload if_icmplt>0 return", "counts": (1, 100_000, 200)}, 500),
        ({"counts": (1, 200, 1600)}, None),  # short enough to have been unrolled
        ({"counts": (1, 9, 9216), "run": "ifne>2 invokestatic:sum:()I return"}, None),  # a cache
        ({"counts": (1, 10, 10240), "run": "ifne>2 invokestatic:sum:()I return"}, 1024),
        ({"sum": "iload if_icmpge>5 ifeq>4 ireturn goto>0 return"}, None),  # it has another way out
        ({"sum": "iload if_icmpge>5 ifeq>5 iadd goto>0 return"}, None),
        ({"result": "I"}, None),
        ({"run": CONSUME}, None),
        ({"caller": "setUp"}, None),
        ({"loop": ("vpaddd %ymm0, %ymm1, %ymm1", *CHECKS)}, None),
    ],
)
def test_where_checks_are_left_it_takes_a_long_loop_that_ran(judged, change, passes):
    usual = {"loop": CHECKS, "counts": (1, 200, 204_800), "sum": FOR_LOOP, "run": "return"}
    assert judged(**usual | change) == (passes and ("unused", "sum", 1, passes))


def test_a_loop_that_always_runs_need_not_have_ended_while_it_was_counted(judged):
    assert judged(CHECKS, counts=(1, 0, 40_000), sum=FOR_LOOP) == ("unused", "sum", 1, None)
