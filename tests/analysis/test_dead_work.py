"""A benchmark is called dead only if its bytecode has work that its machine code has not."""

import time

import pytest
from msgspec.structs import replace

from hsdisctl.analysis import dead_work, hot_methods
from hsdisctl.analysis.decisions.places import FrameResolver
from hsdisctl.model.java.bytecode import Bytecode
from hsdisctl.model.java.method import Method
from hsdisctl.model.jit_state import BranchProfile, JitState, MethodState
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activation, SampledStack, Samples
from hsdisctl.model.stack import Frame
from tests.profile.jmh.support import looping, stub_of
from tests.support.class_files import ClassWriter

STUB = stub_of("run")
BLACKHOLE = "org.openjdk.jmh.infra.Blackhole"
HOLE = BLACKHOLE.replace(".", "/")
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
        holder = BLACKHOLE if member == "consume" else "a.Sum"
        targets = (int(target),) if target else ()
        yield Bytecode(bci, name, "", bci, targets, descriptor, holder=holder, member=member)


@pytest.fixture
def judged(monkeypatch):
    def judged(loop, result="V", counts=None, caller="run", elsewhere=0, tier=4, **methods):
        holder, weights = methods.pop("holder", "a.Sum"), methods.pop("weights", {0x1004: 100})
        methods[STUB.name] = f"invokevirtual:run:(){result}"
        monkeypatch.setattr(
            FrameResolver, "_disassemble", lambda _, x: list(assembled(methods.get(x.name, "")))
        )
        called = [Frame(Method(holder, name), 1) for name in ("sum", caller)]
        in_sum = (Activation("interpreter", stack=(x,)) for x in (*called, Frame(STUB, 0)))
        stack = SampledStack(tuple(in_sum), elsewhere)
        states = (
            (MethodState(called[0].method, 9, branches=(BranchProfile(*counts),)),)
            if counts
            else ()
        )
        measured = looping((Frame(STUB, 0),), loop, tier=tier)
        code = replace(measured.code[0], weights=weights)
        measured = replace(measured, stacks=(*measured.stacks, stack), code=(code,))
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
        ("V", f"iadd invokestatic:give:(L{HOLE};)V return", ("constant", "run", 0, None)),
        ("I", f"{FOR_LOOP} ireturn", ("constant", "run", 3, None)),
        ("V", "iadd if_icmplt>0 return", ("unused", "run", 0, None)),
        ("V", "ifeq>2 goto>1 iadd return", ("unused", "run", 2, None)),
        ("V", "invokespecial:outer:()V return", ("unused", "help", 1, None)),
        ("V", "invokestatic:outermost:()V return", None),
        ("V", "invokevirtual:help:()V return", None),  # an override may have run
        ("V", "invokestatic:consume:()I return", None),
        ("V", "newarray iastore return", None),
        ("V", "getstatic ifne>4 new athrow return", None),  # an assert
        ("V", "invokestatic:isOn:()Z ifeq>3 iadd return", None),
        ("I", "invokestatic:log:(D)D pop2 iconst_0 ireturn", None),
        ("I", "invokestatic:abs:(I)I pop iconst_0 ireturn", None),
        ("I", "getfield imul istore iconst_0 ireturn", None),
        ("I", "invokestatic:reads:()V iconst_0 ireturn", None),
        ("V", "return", None),
        ("V", "invokestatic:run:()V return", None),
        ("I", "bipush ireturn", None),
        ("V", "invokestatic:nothing:()V return", None),
        ("V", f"bipush {CONSUME} return", None),
    ],
)
def test_an_empty_loop_is_dead_if_the_bytecode_has_work(judged, result, bytecode, expected):
    callers = {"outer": "invokestatic:help:()V", "outermost": "invokestatic:outer:()V"}
    helpers = {"help": "iload imul return", "reads": "getfield imul", **callers}
    assert judged(EMPTY, result, run=bytecode, **helpers) == expected


@pytest.mark.parametrize(
    ("facts", "is_dead"),
    [
        ({"callees": (f"{BLACKHOLE}::consume",)}, True),
        ({"callees": (f"{BLACKHOLE}::consumeFull",)}, True),
        ({"callees": (f"{BLACKHOLE}::consumeCPU",)}, False),
        ({"calls": None}, False),
        ({"allocations": 1}, False),
        (None, False),
    ],
)
def test_the_measuring_loop_may_only_hand_over_its_result(judged, monkeypatch, facts, is_dead):
    def analyse(*arguments, real=hot_methods.analyse):
        verdict = real(*arguments)
        return replace(verdict, loops=(replace(verdict.loops[0], **facts),) if facts else ())

    monkeypatch.setattr(hot_methods, "analyse", analyse)
    assert bool(judged(EMPTY, "I", run="invokestatic:work:()I ireturn")) == is_dead


def test_time_in_the_blackhole_is_the_measuring_loops(judged):
    assert judged(EMPTY, run="iadd", elsewhere=100)
    assert judged(EMPTY, run="iadd", elsewhere=900, holder=BLACKHOLE)


@pytest.mark.parametrize(("outside", "is_dead"), [(10, True), (11, False)])
def test_the_measuring_loop_needs_nine_tenths_of_the_stubs_time(judged, outside, is_dead):
    assert bool(judged(EMPTY, run="iadd", weights={0x1004: 90, 0x1000: outside})) == is_dead


def test_a_spill_and_a_constant_are_no_work(judged):
    assert judged(("movl %eax, 8(%rsp)", "movsd -0x20(%rip), %xmm0", *EMPTY), run="iadd")


def test_a_benchmark_whose_class_file_is_unknown_is_alive():
    assert dead_work.find_dead_work(looping((Frame(STUB, 0),), EMPTY), Samples(), Jvm("21")) is None


@pytest.mark.parametrize("is_unchanged", [True, False])
def test_a_method_is_found_by_its_signature_in_the_class_that_declares_it(tmp_path, is_unchanged):
    ClassWriter("Sub", "Base").method("other").method("run", "()I", b"\xac").write(tmp_path)
    ClassWriter("Base", "").method("run", "()J", b"\xad").method("run").write(tmp_path)
    started = int(time.time() * 1000) if is_unchanged else 0
    bytecodes = dead_work.Bytecodes(Jvm(class_path=(tmp_path,), started=started))
    calls = (Bytecode(0, "", "", 0, (), x, 0, "Sub", "run") for x in ("()I", "()V", "()D"))
    callees = list(map(bytecodes.callee, calls))
    assert [each.holder for each in callees] == ["Sub", "Base", "Sub"]
    names = [x.name for each in callees for x in bytecodes.of(each)]
    assert names == ["ireturn", "return"] * is_unchanged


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
        ({"counts": (1, 200, 1800)}, 9),
        ({"counts": (2, 200, 204_800)}, None),
        ({"counts": None}, None),
        ({"sum": "iload if_icmpge>3 goto>0 iinc goto>0"}, 1024),  # inside another loop
        ({"sum": "iload if_icmpge>3 goto>1 return"}, 1024),
        ({"sum": "iload if_icmpge>5 ifeq>4 iadd goto>0 return"}, 1024),
        ({"run": "putfield"}, None),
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
    assert judged(CHECKS, counts=(1, 0, 9), sum=FOR_LOOP)
