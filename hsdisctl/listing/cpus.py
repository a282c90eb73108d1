"""Which CPU a log came from."""

import re
from collections.abc import Callable

from hsdisctl import target
from hsdisctl.errors import InputError
from hsdisctl.model.isa.cpus import CPUS, Cpu
from hsdisctl.patterns import regex

_CHOOSE = f"Give --arch with one of: {', '.join(CPUS)}."
_PLATFORM = regex(
    r"(?:# Java VM: .{0,300}?|\) for )\b(?:linux|windows|bsd|aix|solaris)-([a-z0-9_]+)"
)
_MACH = regex(r"Disassembling for mach=(?:'|&apos;)([\w:-]+)")
_MACH_NAMES = {
    "i386:x86-64": "x86_64",
    "arm-64": "aarch64",
    "s390:64-bit": "s390x",
    "riscv:rv64": "riscv64",
}
_REGISTERS = {
    "x86_64": r"\br(?:sp|bp|ax|si|dx|1[0-5]d)\b",
    "x86": r"[(\[]%?e(?:sp|bp)\b",
    "aarch64": r"\bx(?:8|28|29), |\[x\d+, #",
    "s390x": r"\(%r15\)(?s:.{0,4000})\b(?:lgr|stg|brasl)\b",
    "riscv64": r"\d\(sp\)",
    "arm": r"\[(?:sp|r\d+), #",
}


def cpu_called(spelling: str) -> Cpu:
    if name := target.cpu_named(spelling):
        return CPUS[name]
    raise InputError(f"There is no decoder for the CPU {spelling!r}.", _CHOOSE)


def stated_cpu(text: str) -> Cpu | None:
    """The CPU that a crash report's head, a LogCompilation file or a plugin names."""
    found = _PLATFORM.search(text) or _MACH.search(text)
    name = found and (_MACH_NAMES.get(found[1]) or target.cpu_named(found[1]))
    return CPUS[name] if name else None


def cpu_of_text(assembly: str) -> str | None:
    return next((name for name, uses in _REGISTERS.items() if re.search(uses, assembly)), None)


def cpu_of_code(bits: int, code_for: Callable[[Cpu], bytes]) -> Cpu | None:
    """The CPU whose idioms the code is full of, if one stands out.

    That bytes decode proves little: nearly any do on x86. `code_for` is asked for each CPU, because
    the bytes of a dump in words depend on the byte order.
    """
    scores = {cpu: _count_idioms(cpu, code_for(cpu)) for cpu in CPUS.values() if cpu.bits == bits}
    best, second, *_ = sorted(scores, key=scores.__getitem__, reverse=True)
    return best if scores[best] >= max(2, 4 * scores[second]) else None


def unknown_cpu() -> InputError:
    return InputError("The log does not name its CPU, and its bytes do not settle it.", _CHOOSE)


def _count_idioms(cpu: Cpu, code: bytes) -> int:
    digits = 2 * cpu.alignment
    return sum(found.start() % digits == 0 for found in re.finditer(cpu.idioms, code.hex()))
