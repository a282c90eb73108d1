"""`decode` beside objdump, and on inputs that could make it crawl."""

import re

from tests.bench.timing import HSDISCTL, Budget, measure, median_seconds
from tests.lab import jvms
from tests.listing import logs

MEGABYTE = 10**6


def benchmarks(bench):
    java = (jvms.linux_jdk(25) / "bin/java",)
    report = logs.crash_report(java, bench.folder)
    for command in ("decode", "explain"):
        taken = median_seconds([HSDISCTL, command, bench.folder / "hs_err.log"])
        yield Budget(f"`{command}` of a crash report", taken, 0.5)
    sample = logs.printed_code(java, "java.*::*")
    yield beside_objdump(bench, sample, 1, runs=9)
    yield beside_objdump(bench, sample, round(100 * MEGABYTE / len(sample)), runs=1)
    megabytes = measure([HSDISCTL, "decode", bench.folder / "hex.log", "--json"])[1]
    costs = [growth(bench, *each) for each in awkward_inputs(sample, report).values()]
    factors, peaks = zip(*costs, strict=True)
    yield Budget("`decode` of an awkward log, against a tenth of it", max(factors), 12, "times")
    yield Budget("`decode` of any of these logs, peak memory", max(megabytes, *peaks), 200, "MB")


def beside_objdump(bench, sample, copies, runs):
    log, code = bench.folder / "hex.log", bench.folder / "code.bin"
    repeat(log, sample.encode(), copies)
    repeat(code, logs.hex_bytes(sample), copies)
    objdump = ["objdump", "-D", "-b", "binary", *logs.OBJDUMP_OPTIONS["x86_64"], code]
    name = f"`decode`, a log of {log.stat().st_size / MEGABYTE:.0f} MB"
    return bench.compare(
        name,
        [HSDISCTL, "decode", log],
        "objdump",
        objdump,
        goal=4 if copies > 1 else None,
        runs=runs,
    )


def repeat(path, content, copies):
    """In little memory: a child's peak is reported as no less than this process's own."""
    with path.open("wb") as file:
        file.writelines([content] * copies)


def awkward_inputs(sample, report):
    """For each, a function from a size to a log, and the smaller size to try."""
    code = logs.hex_bytes(sample)
    squeezed = re.sub(r"\n\s*\n", "\n", report)
    threads = '  0x00007f0000002000 JavaThread "pool-1" [_thread_blocked, id=7]\n'

    def one_block(size):
        content = (code * 5)[: size // 3]
        rows = (
            f"  {logs.START + at:#018x}: {content[at : at + 32].hex(' ', -2)}\n"
            for at in range(0, len(content), 32)
        )
        return f"{logs.header(len(content))}[MachCode]\n{''.join(rows)}[/MachCode]\n"

    def printed_block(size):
        return logs.rows(dict.fromkeys(range(0, size // 12, 4), "mov    0x10(%rsp),%rax"))

    def no_blank_lines(size):
        return squeezed.replace("Java Threads", threads * (size // len(threads)) + "Java Threads")

    def one_line(size):
        return report.replace("Registers:", "0x1f; [a] # " * (size // 12) + "\nRegisters:", 1)

    return {
        "one block of hex": (one_block, 1_200_000),
        "one block of assembly": (printed_block, 1_200_000),
        "a report with no blank lines": (no_blank_lines, 1_200_000),
        "a report with one huge line": (one_line, 800_000),
    }


def growth(bench, make, size):
    """How many times as long ten times the input takes, and its peak megabytes."""
    log, costs = bench.folder / "awkward.log", []
    for factor in (1, 10):
        log.write_text(make(factor * size))
        costs.append(measure([HSDISCTL, "decode", log]))
    (small, _), (large, megabytes) = costs
    return large / small, megabytes
