"""Why a JVM crashed, as far as its report settles it, and what to do next."""

from msgspec import Struct

from hsdisctl import data
from hsdisctl.explain import glossary
from hsdisctl.explain.crash import illegal, places, signals, stops
from hsdisctl.listing import Crash

# The first rule that finds something wins, so the more telling evidence comes first.
_RULES = (
    stops.out_of_memory,
    stops.requested_abort,
    stops.aborted,
    signals.signal_sent,
    signals.stack_overflow,
    signals.mapped_file,
    places.compiler_crash,
    stops.internal_error,
    places.native_image,
    illegal.patched_entry,
    illegal.illegal_instruction,
    signals.division,
    signals.cxx_exception,
    signals.unnamed_exception,
    signals.vsyscall,
    signals.code_not_executable,
    signals.wild_jump,
    places.collector,
    places.unsafe,
    places.java_code,
    places.native_code,
    places.unknown,
)
_NEVER_PROVISIONAL = ("out-of-memory", "requested-abort", "unknown-cause")
"""No rule comes before the first two, and the last claims nothing."""
_WORDS_FOR_CORE = {
    False: {"text": "text", "backtrace": "a backtrace from the core file"},
    True: {"text": "core", "backtrace": "a backtrace with gdb"},
}


class Cause(Struct, frozen=True):
    id: str
    """`hsdisctl explain ID` shows its page."""
    message: str
    evidence: tuple[str, ...]
    next_step: str
    is_provisional: bool = False
    """Whether a part of the report that the text lacks could show another cause."""


def cause_of(crash: Crash) -> Cause:
    finding = next(filter(None, (rule(crash) for rule in _RULES)))
    cases = glossary.entry(finding.id).cases
    case, general = cases[finding.case], cases["general"]
    values = finding.values | _WORDS_FOR_CORE[crash.report.is_core]
    message = data.fill(case.message or general.message, values)
    next_step = data.fill(case.next_step or general.next_step, values)
    is_provisional = bool(crash.report.lacks) and finding.id not in _NEVER_PROVISIONAL
    return Cause(finding.id, message, finding.evidence, next_step, is_provisional)
