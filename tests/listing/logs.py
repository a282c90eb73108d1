"""Fresh logs from real JVMs, and GNU objdump's opinion of their bytes."""

import re
import resource
import subprocess
from functools import cache
from pathlib import Path

from hsdisctl.listing import Crash, read_blocks, read_log
from tests.lab.cache import run

PROGRAMS = Path(__file__).parents[1] / "lab/programs"
SAMPLES = Path(__file__).with_name("samples")
START = 0x7F0000001000

OBJDUMP_OPTIONS = {
    "x86_64": ["-m", "i386:x86-64"],
    "x86": ["-m", "i386"],
    "aarch64": ["-m", "aarch64"],
    "arm": ["-m", "arm"],
    "ppc64le": ["-m", "powerpc:common64", "-EL"],
    "s390x": ["-m", "s390:64-bit", "-EB"],
    "riscv64": ["-m", "riscv:rv64"],
}


def compile_program(name, folder):
    run("javac", "-source", "8", "-target", "8", "-d", folder, PROGRAMS / f"{name}.java")
    return ["-cp", folder, name]


@cache
def printed_code(java, methods="java.lang.String::*", plugin_folder=None):
    """What -XX:+PrintAssembly prints: hex, unless there is a plugin. `java` is a tuple of words."""
    options = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintAssembly", "-Xcomp", "-Xmx64m"]
    options += ["-XX:CompileCommand=quiet", f"-XX:CompileCommand=compileonly,{methods}"]
    options += ["-XX:PrintAssemblyOptions=encoding"] if plugin_folder else []
    prefix = ["env", f"LD_LIBRARY_PATH={plugin_folder}"] if plugin_folder else []
    return run(*prefix, *java, *options, "-version", timeout=120)


def crash_report(java, folder):
    """The hs_err of a C2 method that reads a field through the reference 0x1000."""
    report = folder / "hs_err.log"
    options = ["-Xmx64m", "-Xcomp", "-XX:-TieredCompilation", f"-XX:ErrorFile={report}"]
    options += ["-XX:CompileCommand=compileonly,WildRead::peek"]
    subprocess.run(
        [*java, *options, *compile_program("WildRead", folder)],
        cwd=folder,
        capture_output=True,
        timeout=120,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
    )
    return report.read_text()


def crash_in(log, **options):
    (crash,) = (item for item in read_log(log, **options) if isinstance(item, Crash))
    return crash


def code_in(log, **options):
    return [block.instructions for block in read_blocks(log, **options)]


def essence(log):
    """What must not depend on how a log was passed on."""
    return [
        (
            block.origin,
            block.lost_bytes,
            [(it.address, it.text, it.comments, it.certain) for it in block.instructions],
        )
        for block in read_blocks(log)
    ]


def header(size):
    """Of a method with `size` bytes of code at START."""
    return (
        "Compiled method (c2) 55    3       4       a.B::run (7 bytes)\n"
        f" main code      [{START:#018x},{START + size:#018x}] = {size}\n"
    )


def rows(texts):
    """Printed code, from each instruction's text by its offset from START."""
    return "".join(f"  {START + at:#018x}:   {text}\n" for at, text in sorted(texts.items()))


def objdump_starts(cpu, instructions, folder):
    """Where objdump, given only their bytes, finds that these instructions start."""
    binary = folder / "code.bin"
    binary.write_bytes(b"".join(each.bytes for each in instructions))
    listing = run(
        "objdump", "-Dz", "-b", "binary", "--insn-width=15", *OBJDUMP_OPTIONS[cpu], binary
    )
    return [int(offset, 16) for offset in re.findall(r"(?m)^ *([0-9a-f]+):\t", listing)]


def hex_bytes(log):
    """Every byte of a log's [MachCode] rows, read without the product."""
    rows = re.findall(r"(?m)^  0x[0-9a-f]+: ((?:[0-9a-f]{4}[ |]*)+)$", log)
    return bytes.fromhex("".join(rows).replace("|", ""))
