"""Made-up trials of a benchmark, with real machine code."""

from hsdisctl.model.annotations import Annotations
from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activation, SampledCode, SampledStack, Samples
from hsdisctl.model.stack import Frame
from hsdisctl.profile.model import CpuTime, Profile

SUM = ("addl 0x10(%rsi,%rdx,4), %eax", "incl %edx", "cmpl %ecx, %edx")


def stub_of(name, mode="avgt", loader="1"):
    return Method(f"a.jmh_generated.Sum_{name}_jmhTest", f"{name}_{mode}_jmhStub", "()V", loader)


def looping(stack, body=SUM, start=0x1000, compile_id=7, weight=100, tier=4):
    """Samples in one loop, all on its first instruction."""
    compilation = Compilation(compile_id, stack[-1].method, "c2", tier)
    texts = ["xorl %edx, %edx", *body, f"jl {start + 4:#x}", "retq"]
    instructions = tuple(
        Instruction(
            start + 4 * at,
            b"",
            text,
            int(text.split()[1], 16) if text.startswith(("j", "call")) else None,
            known=Annotations(stack),
        )
        for at, text in enumerate(texts)
    )
    code = SampledCode(
        CodeBlob(Origin.of(compilation), "x86_64", instructions), {start + 4: weight}
    )
    sampled = SampledStack((Activation("compiled", compilation, stack),), weight, True)
    return Samples((sampled,), (code,), has_all_positions=True)


def fork(name="add", loader="1", **code):
    stub = stub_of(name, loader=loader)
    samples = looping(
        (Frame(Method("a.Sum", name, "()I", loader), 5, 17), Frame(stub, 3, 99)), **code
    )
    return Profile(samples, Jvm("21.0.1"), 1, "perf", 2, 5, cpu_time=CpuTime(2, 0, 2))
