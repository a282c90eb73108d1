"""`decode` beside its own start-up, beside objdump, and on inputs that could make it crawl."""

import re
import time
from collections import deque
from functools import partial

from hsdisctl.listing import source
from tests.bench.timing import HSDISCTL, Comparison, measure, seconds
from tests.lab import jvms
from tests.listing import logs

MEGABYTE = 10**6
REFUSED = 2


def benchmarks(bench):
    java = (jvms.linux_jdk(25) / "bin/java",)
    report = logs.crash_report(java, bench.folder)
    crash = [HSDISCTL, "decode", bench.folder / "hs_err.log"]
    yield bench.compare(
        "decode an hs_err", crash, "hsdisctl --help", [HSDISCTL, "--help"], goal=1.5
    )
    sample = logs.printed_code(java, "java.*::*")
    yield from large_log(bench, sample)
    for name, (make, size) in awkward_inputs(sample, report).items():
        yield from growth(bench, name, make, size)
    yield from refusals(bench)


def large_log(bench, sample):
    log, code = bench.folder / "hex.log", bench.folder / "code.bin"
    copies = round(100 * MEGABYTE / len(sample))
    repeat(log, sample.encode(), copies)
    repeat(code, logs.hex_bytes(sample), copies)
    objdump = ["objdump", "-D", "-b", "binary", *logs.OBJDUMP_OPTIONS["x86_64"], code]
    decode = [HSDISCTL, "decode", log]
    whole = bench.compare("decode a 100 MB log", decode, "objdump", objdump, goal=4, runs=1)
    yield whole
    undoing = min(reading(log, source.read_text) - reading(log, bare_text) for _ in range(3))
    yield Comparison("undo transport in it", undoing, "decode it", whole.ours, goal=0.05)
    megabytes = measure([*decode, "--json"])[1]
    yield Comparison("decode it to JSON", megabytes, "the limit", 200, goal=1, unit="MB")


def repeat(path, content, copies):
    """In little memory: a child's peak is reported as no less than this process's own."""
    with path.open("wb") as file:
        file.writelines([content] * copies)


def bare_text(stream):
    return (chunk.decode(errors="replace") for chunk in iter(partial(stream.read1, 1 << 19), b""))


def reading(log, read):
    started = time.process_time()
    with source.open_log(log) as stream:
        deque(read(stream), maxlen=0)
    return time.process_time() - started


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


def growth(bench, name, make, size):
    log, costs = bench.folder / "awkward.log", []
    for factor in (1, 10):
        log.write_text(make(factor * size))
        costs.append(measure([HSDISCTL, "decode", log]))
    (small, _), (large, megabytes) = costs
    title = f"decode {name}, {10 * size // MEGABYTE} MB"
    yield Comparison(title, large, "a tenth of it", small, goal=12)
    yield Comparison(title, megabytes, "the limit", 200, goal=1, unit="MB")


def refusals(bench):
    log = bench.folder / "line.log"
    repeat(log, b"a" * MEGABYTE, 100)
    refuse = partial(seconds, [HSDISCTL, "decode", log], status=REFUSED)
    name, help_ = "refuse a line of 100 MB", [HSDISCTL, "--help"]
    yield bench.compare(name, refuse, "hsdisctl --help", help_, goal=3, runs=3)
