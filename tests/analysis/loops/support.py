"""Listings cut down from what JVMs printed. `name:` is a label, and `@name` its address."""

import re

from msgspec.structs import replace

from hsdisctl.analysis.checks import find_checks
from hsdisctl.analysis.code import Code
from hsdisctl.analysis.cold import find_cold
from hsdisctl.analysis.flow import ControlFlowGraph
from hsdisctl.analysis.loops.body import UsualPath
from hsdisctl.analysis.verdict import analyse
from hsdisctl.listing import read_blocks
from hsdisctl.model.recording import Jvm

BASE = 0x7F0000001000
X86_END = "incl %ebx | cmpl %ecx, %ebx | jl @top | retq"
ARM_END = "add w1, w1, #1 | cmp w1, w2 | b.lt @top | ret"
POLL = "testl %eax, (%r10) ;OopMap{} ;*goto ; - Foo::bar@90 (line 27) ;{poll}"
LOAD = "movl 0x10(%rsi, %rbx, 4), %eax"
STORE = "movl %eax, 0x10(%rdi, %rbx, 4)"
CALL = "callq 0x7f0000000100 ;OopMap{} ;*invokestatic work ;{static_call}"
NEW = "callq 0x7f0000000100 ;OopMap{} ;*new ;{runtime_call _new_instance_Java}"
_TRAP = "callq 0x7f0000000100 ;{runtime_call UncommonTrapBlob}"
RANGE_TRAP = f"movl $0xffffffe4, %esi | {_TRAP}"
PREDICATE_TRAP = f"movl $0xffffff76, %esi | {_TRAP}"


def verdict_of(listing, cpu="x86_64", osr=False, jdk=21, compiler="c2", flags=(), constants=()):
    lines = [each.strip() for each in re.split(r"\||\n", listing.strip())]
    labels = {x.split(":")[0]: BASE + 4 * n for n, x in enumerate(lines) if re.match(r"\w+:", x)}
    text = ""
    for number, line in enumerate(lines):
        line = re.sub(r"@([a-z]+)", lambda name: hex(labels[name[1]]), re.sub(r"^\w+:", "", line))
        text += f"  {BASE + 4 * number:#018x}:   " + "\n    ;".join(line.split(" ;")) + "\n"
    (block,) = read_blocks(text, cpu)
    origin = replace(block.origin, compiler=compiler, osr=osr)
    blob = replace(block, origin=origin, constants=dict(constants))
    return analyse(blob, Jvm(jdk and str(jdk), flags=dict(flags)))


def reasons(loop):
    return [each.id for each in loop.why_scalar]


def body_of(listing, **settings):
    """The first loop, as the rules of its verdict see it."""
    verdict = verdict_of(listing, **settings)
    code = Code(verdict.blob)
    cfg = ControlFlowGraph(code, {code.index_at[at]: x for at, x in verdict.callees.items()})
    cold = find_cold(cfg, verdict.jdk)
    return UsualPath(cfg, cold, find_checks(cfg, cold)).bodies(cfg.loops)[0]
