"""A made-up profile, with code that is too long for one window."""

from hsdisctl.listing import read_blocks
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activation, SampledCode, SampledStack, Samples
from hsdisctl.model.stack import Frame
from hsdisctl.profile.model import Profile

MARKUP = '</div><script>alert("x")</script><img src=x> ${body}'
MAIN, TOTAL, PRICE, TAX = (
    Method("com.acme.Shop", name, "(I)I") for name in ("main", "total", "price", "tax")
)
PRICE_LINES = range(14, 164)
HOT_LINE = 100
SOURCE = "\n".join(
    [
        "package com.acme;",
        "class Shop {",
        "    static int main(int n) {",
        f"        return total(n); // {MARKUP}",
        "    }",
        "    /** The sum,",
        "     * with tax. */",
        "    static int total(int n) {",
        "        int sum = price(n);",
        "        return tax(sum);",
        "    }",
        "",
        "    static int price(int n) {",
        *(f"        n += {line};" for line in PRICE_LINES),
        "    }",
        "}",
    ]
)
START, TAX_START = 0x7F0000001000, 0x7F0000009000


def address_of(line):
    return START + 4 * (line - PRICE_LINES[0] + 1)


def _code(method, compile_id, start, rows):
    end = start + 4 * len(rows)
    lines = [
        f"Compiled method (c2)      70   {compile_id}       4       {method} (4 bytes)",
        f" main code      [{start:#018x},{end:#018x}] = {end - start}",
        "[Verified Entry Point]",
        f"  # {{method}} {{0x00007f0010000300}} '{method.name}' '(I)I' in 'com/acme/Shop'",
    ]
    for number, (text, stack) in enumerate(rows):
        lines.append(f"  {start + 4 * number:#018x}: {text}  ;*iadd")
        lines += (f"{'':50}; - {frame}" for frame in stack)
    (blob,) = read_blocks("\n".join(lines) + "\n")
    return blob


def _inlined(line):
    return Frame(PRICE, line, line), Frame(TOTAL, 1, 9)


def stack_of(*activations, weight):
    return SampledStack(activations, weight, is_whole=True)


def profile_of(stacks, code=()):
    samples = Samples(tuple(stacks), tuple(code), has_all_positions=True)
    return Profile(samples, Jvm("21.0.1"), pid=1, sampler="perf", seconds=1, analysed=2)


def shop():
    call, last = (Frame(TOTAL, 5, 10),), address_of(PRICE_LINES[-1])
    rows = [
        (f"je     {last:#018x}", (Frame(TOTAL, 0, 9),)),
        *((f"add    ${line:#x},%esi", _inlined(line)) for line in PRICE_LINES),
        (f"callq  {TAX_START:#018x}", call),
        ("retq", call),
    ]
    total = SampledCode(_code(TOTAL, 11, START, rows), {address_of(HOT_LINE): 500, last: 100})
    tax = SampledCode(_code(TAX, 12, TAX_START, [("retq", ())]), {TAX_START: 250})

    def in_total(stack):
        return Activation("compiled", Compilation(11, TOTAL, "c2", 4), stack)

    main = Activation("interpreter", stack=(Frame(MAIN, 1, 4),))
    in_tax = Activation("compiled", Compilation(12, TAX, "c2", 4))
    in_c1 = Activation("compiled", Compilation(3, Method("com.acme.Shop", MARKUP), "c1", 3))
    stacks = [
        stack_of(in_total(_inlined(HOT_LINE)), main, weight=500),
        stack_of(in_total(_inlined(PRICE_LINES[-1])), main, weight=100),
        stack_of(in_tax, in_total(call), main, weight=250),
        stack_of(in_c1, main, weight=100),
        SampledStack((Activation("native", library="libz.so", function="inflate"),), 50),
    ]
    return profile_of(stacks, [total, tax])
