"""A made-up JVM whose compilations have short listings, and a compile log's account of them."""

from msgspec.structs import replace

from hsdisctl.model.code import Origin
from hsdisctl.model.recording import Use
from hsdisctl.model.task import CallSite, Task
from tests.analysis.loops.support import LOAD, STORE, verdict_of
from tests.support.made_up import WHOLE_LOG, MadeUpRecording, compiled, method

CALLS = 1000
SCALAR = f"{LOAD} | {STORE} | incl %ebx"
PACKED = (
    "vmovdqu 0x10(%rsi, %rbx, 4), %ymm0 | vpaddd %ymm1, %ymm0, %ymm0"
    " | vmovdqu %ymm0, 0x10(%rdi, %rbx, 4) | addl $8, %ebx"
)
THROW = "jmp 0x7f0000000200 ;{runtime_call _rethrow_Java}"


def at(*frames):
    """Each is such as `Foo::add@5`, innermost first. Its line is its bytecode index."""
    return "".join(f" ; - {each} (line {each.partition('@')[2]})" for each in frames)


def loop(body, *frames, label="top", start="xorl %ebx, %ebx"):
    test = f"cmpl %ecx, %ebx | jl @{label} ;*if_icmpge{at(*frames)}"
    return f"{start} | {label}: {body} | {test}"


def call(name, *frames, to="0x7f0000000100", bytecode="invokestatic"):
    return f"callq {to} ;OopMap{{}} ;*{bytecode} {name}{at(*frames)} ;{{static_call}}"


def new(type_, *frames):
    return (
        f"movabsq $0x800, %rsi ;{{metadata('{type_}')}} | callq 0x7f0000000100 ;OopMap{{}} ;*new"
        f"{at(*frames)} ;{{runtime_call _new_instance_Java}}"
    )


def site(bci, name, outcome="direct", *inner, signature="()V", count=CALLS, **facts):
    return CallSite(bci, method(name, signature), outcome, count=count, calls=[*inner], **facts)


class ListedRecording(MadeUpRecording):
    def __init__(self, coverage=WHOLE_LOG):
        super().__init__([], [], coverage, [], release="21")
        self._listings, self._tasks = {}, {}

    def add(self, name, listing="nop", *sites, **facts):
        """Without a listing, its code was not printed. Each listing is followed by a return."""
        made = compiled(len(self.compilations) + 1, name, **facts)
        self.compilations.append(made)
        self._listings[made.id] = listing
        self._unprinted += [] if listing else [made.id]
        task = Task(made, invocations=CALLS, calls=[*sites], is_whole=True)
        if self.coverage.decisions == "logged":
            self._tasks[made.id] = task
        for _, each in task.walk():
            kind = "called" if each.is_made else each.outcome
            self._uses.append(Use(kind, each.callee, made.method, made.id, made.tier))
        return self

    def task(self, compilation):
        return self._tasks.get(compilation.id)

    def _read_blob(self, compilation, syntax, constants):
        if listing := self._listings[compilation.id]:
            blob = verdict_of(f"nop | {listing} | retq").blob
            return replace(blob, origin=Origin.of(compilation))
        return None
