"""Which of a run's compilations to show."""

from collections.abc import Sequence
from dataclasses import dataclass

from hsdisctl.asm.jitlog import Compiled, JitLog
from hsdisctl.asm.request import TOP_TIER, Request
from hsdisctl.java.method import Method
from hsdisctl.java.names import Pattern, is_in_jdk


@dataclass(frozen=True)
class Picked:
    log: JitLog
    compiled: Compiled


def compilations_of(pattern: Pattern, logs: Sequence[JitLog]) -> list[Picked]:
    """Oldest first. A name that fits the program's classes does not also mean the JDK's."""
    found = [
        Picked(log, compiled)
        for log in logs
        for compiled in log.compilations
        if pattern.matches(compiled.method)
    ]
    own = [each for each in found if not is_in_jdk(each.compiled.method.holder)]
    return own or found


def pick(candidates: Sequence[Picked], request: Request) -> list[Picked]:
    """Each method's code comes from one JVM: the last to start, which is no build tool's own."""
    tier = request.tier or (None if request.every else TOP_TIER)
    by_method: dict[Method, list[Picked]] = {}
    for each in candidates:
        if tier in (None, each.compiled.tier) and (each.compiled.osr or not request.osr):
            by_method.setdefault(each.compiled.method, []).append(each)

    picked = []
    for method in sorted(by_method, key=lambda each: (str(each), each.signature)):
        found = [each for each in by_method[method] if each.log is by_method[method][-1].log]
        standard = [each for each in found if not each.compiled.osr]
        if request.every:
            picked += found
        else:
            picked.append((standard or found)[-1])
    return picked
