"""Causes for an instruction that the CPU refused to run."""

from collections.abc import Iterator

from msgspec import Struct

from hsdisctl.explain.crash.finding import RuleMatch, found, name_of
from hsdisctl.listing import Crash
from hsdisctl.listing.crash.machine import CrashedHost
from hsdisctl.listing.crash.report import CrashReport
from hsdisctl.model.isa import cpus, features
from hsdisctl.model.isa.cpus import CPUS

_JUMP_SIZE = 5
_ENTRY_ALIGNMENT = 8
_LATEST_ENTRY = 64
"""The verified entry follows a short check of the receiver's class."""


class Feature(Struct, frozen=True):
    title: str
    flag: str | None
    """What keeps the JVM's own code from using it."""
    other_names: tuple[str, ...] = ()
    """In /proc/cpuinfo, and in older JVMs."""


FEATURES = {
    "sse3": Feature("SSE3", "-XX:UseSSE=2", ("pni",)),
    "ssse3": Feature("SSSE3", "-XX:UseSSE=2"),
    "sse4.1": Feature("SSE4.1", "-XX:UseSSE=3", ("sse4_1",)),
    "sse4.2": Feature("SSE4.2", "-XX:UseSSE=3", ("sse4_2",)),
    "popcnt": Feature("POPCNT", "-XX:-UsePopCountInstruction"),
    "avx": Feature("AVX", "-XX:UseAVX=0"),
    "avx2": Feature("AVX2", "-XX:UseAVX=1"),
    "avx512f": Feature("AVX-512", "-XX:UseAVX=2", ("evex",)),
    **{
        f"avx512{part}": Feature(f"AVX-512 {part.upper()}", "-XX:UseAVX=2")
        for part in ("vl", "bw", "dq", "cd")
    },
    "apx_f": Feature("APX", "-XX:+UnlockExperimentalVMOptions -XX:-UseAPX", ("apx",)),
    "bmi1": Feature("BMI1", "-XX:-UseBMI1Instructions"),
    "bmi2": Feature("BMI2", "-XX:-UseBMI2Instructions"),
    "fma": Feature("FMA", "-XX:-UseFMA"),
    "f16c": Feature("F16C", "-XX:UseAVX=0"),
    "aes": Feature("AES", "-XX:-UseAES"),
    "clmul": Feature("CLMUL", "-XX:-UseCLMUL", ("pclmulqdq",)),
    "sha": Feature("SHA", "-XX:-UseSHA", ("sha_ni",)),
    "sve": Feature("SVE", "-XX:UseSVE=0"),
    "sve2": Feature("SVE2", "-XX:UseSVE=0"),
    "lse": Feature("LSE", "-XX:-UseLSE", ("atomics",)),
    "crc32": Feature("CRC32", "-XX:-UseCRC32", ("crc",)),
    "sha256": Feature("SHA-2", "-XX:-UseSHA", ("sha2",)),
    "sha3": Feature("SHA-3 or SHA-512", "-XX:-UseSHA"),
    "dotprod": Feature("the dot product extension", None, ("asimddp",)),
    "rcpc": Feature("RCpc", None, ("lrcpc",)),
}


def patched_entry(crash: Crash) -> RuleMatch | None:
    """Up to JDK 25, HotSpot retired a method by writing a jump over its first instruction."""
    report, jump = crash.report, crash.before
    if not (jump and crash.fault and jump.jump_target and len(jump.bytes) == _JUMP_SIZE):
        return None
    offset = jump.address - (report.method_entry or 0)
    ran_rubbish = crash.is_misaligned or crash.fault.kind == "unknown"
    if offset > _LATEST_ENTRY or offset % _ENTRY_ALIGNMENT or not ran_rubbish:
        return None
    where = "inside" if crash.is_misaligned else "just past"
    evidence = [f"pc lies {where} a jump at the method's entry.", emulation(report.machine)]
    case = "emulated" if report.machine.emulator else "general"
    return found("patched-entry", case, evidence, method=name_of(report.frame))


def illegal_instruction(crash: Crash) -> RuleMatch | None:
    report, fault = crash.report, crash.fault
    if report.posix_signal != "SIGILL":
        return None
    is_generated = report.frame and report.frame.is_generated
    if not (fault and crash.cpu):
        case = "jvm-code-unseen" if is_generated else "unseen"
        if _is_first_native_call_on_arm(report):
            case = "sve-at-start"
        return found("illegal-instruction", case, place=name_of(report.frame))

    cpu, machine = CPUS[crash.cpu], report.machine
    text = " ".join(fault.text.split())
    values = {"instruction": text, "place": report.dump_library or name_of(report.frame)}
    if cpus.parse(fault.text, cpu.name).control == "stop":
        is_library = report.frame and report.frame.kind == "native"
        return found("illegal-instruction", "trap", (), **values) if is_library else None
    needed = features.needed_by(fault.bytes, cpu)
    if not needed:
        return found("illegal-instruction", "general", [emulation(machine)], **values)

    name = next((each for each in needed if False in _listings(each, machine)), needed[0])
    feature, listings = _feature(name), _listings(name, machine)
    verdict = "which the report's CPU does not list"
    if False not in listings:
        verdict = "which the CPU claims to have" if True in listings else "which the CPU may lack"
    case = "library"
    if feature.flag and (is_generated or not report.frame):
        case = "jvm-code" if is_generated else "unknown-code"
    evidence = [*_about_lists(name, machine), emulation(machine)]
    values |= {"feature": feature.title, "verdict": verdict, "flag": feature.flag or ""}
    return found("illegal-instruction", case, evidence, **values)


def emulation(machine: CrashedHost) -> str | None:
    return machine.emulator and f"The report shows an emulator: {machine.emulator}."


def _is_first_native_call_on_arm(report: CrashReport) -> bool:
    """After each native call the JVM resets an SVE register, so the first is where it shows."""
    is_arm_linux = (report.machine.os, report.machine.cpu) == ("linux", "aarch64")
    return is_arm_linux and name_of(report.frame) == "java.lang.System::registerNatives"


def _feature(name: str) -> Feature:
    return FEATURES.get(name) or Feature(name.upper(), None)


def _listings(name: str, machine: CrashedHost) -> tuple[bool | None, ...]:
    """Whether the JVM, then the kernel, lists a feature. None for a list that cannot tell."""
    feature = _feature(name)
    by_jvm = machine.features if feature.flag else None  # it lists only what it can use
    names = {name, *feature.other_names}
    return tuple(bool(names & each) if each else None for each in (by_jvm, machine.kernel_features))


def _about_lists(name: str, machine: CrashedHost) -> Iterator[str]:
    sources = ("The JVM's list of CPU features", "The kernel's list of CPU features")
    for source, is_listed in zip(sources, _listings(name, machine), strict=True):
        if is_listed is not None:
            yield f"{source} {'has' if is_listed else 'lacks'} {name}."
