"""`decode` beside its own start-up, and beside objdump on the bare bytes of the same log."""

from tests.bench.timing import HSDISCTL, Comparison, measure
from tests.lab import jvms
from tests.listing import logs

MEGABYTE = 10**6


def benchmarks(bench):
    java = (jvms.linux_jdk(25) / "bin/java",)
    logs.crash_report(java, bench.folder)
    crash = [HSDISCTL, "decode", bench.folder / "hs_err.log"]
    yield bench.compare(
        "decode an hs_err", crash, "hsdisctl --help", [HSDISCTL, "--help"], goal=1.5
    )

    sample = logs.printed_code(java, "java.*::*")
    log, code = bench.folder / "hex.log", bench.folder / "code.bin"
    copies = round(100 * MEGABYTE / len(sample))
    repeat(log, sample.encode(), copies)
    repeat(code, logs.hex_bytes(sample), copies)
    objdump = ["objdump", "-D", "-b", "binary", *logs.OBJDUMP_OPTIONS["x86_64"], code]
    decode = [HSDISCTL, "decode", log]
    yield bench.compare("decode a 100 MB log", decode, "objdump", objdump, goal=4, runs=3)

    forms = {"text": decode, "JSON": [*decode, "--json"]}
    small = {form: measure(command)[0] for form, command in forms.items()}
    repeat(log, sample.encode(), 10 * copies)
    for form, command in forms.items():
        seconds, megabytes = measure(command)
        name = f"decode a 1 GB log to {form}"
        yield Comparison(name, seconds, "ten times 100 MB", 10 * small[form], goal=1.2)
        yield Comparison(f"{name}, largest process", megabytes, "the limit", 200, goal=1, unit="MB")


def repeat(path, content, copies):
    with path.open("wb") as file:
        file.writelines([content] * copies)
