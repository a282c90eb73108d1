"""The two properties of how a method was compiled: by the top tier, and inlined."""

import glob
from collections.abc import Iterator

from msgspec.structs import replace

from hsdisctl.asm import pick
from hsdisctl.asm.analyser import Analyser
from hsdisctl.asm.following import hot_calls
from hsdisctl.asm.pick import MethodHistory
from hsdisctl.asm.question import Subject
from hsdisctl.check.executed import ExecutedCode, logs_every_call
from hsdisctl.check.model import Observation
from hsdisctl.model.compilers import TOP_TIER
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import Pattern, class_identity, stable
from hsdisctl.model.task import CallSite

_DISPROVING = ("discarded", "keeps-trapping", "interpreted", "lower-tier")
_HARMLESS = ("intrinsic", "native", "may-throw")


def compiled(code: ExecutedCode) -> Iterator[Observation]:
    """What leaves other properties unknown may be the very thing that this one is about."""
    for each in code.unseen():
        reason = each.callee.obstacle if each.callee else each.fact
        keeps_code = reason == "trapped" and each.code and not each.code.compilation.discarded
        if reason not in _HARMLESS and not keeps_code:
            yield replace(each, outcome="fails") if reason in _DISPROVING else each
    yield from _lost_copies(code)


def _lost_copies(code: ExecutedCode) -> Iterator[Observation]:
    """A discarded copy still shows what the method did, but is no code for its next call."""
    copies = [each for each in code.starts if each.copy_of]
    own = [each.compilation for each in code.starts if not each.copy_of]
    if all(each.osr for each in own) and all(each.compilation.is_lost_c2_code for each in copies):
        for each in copies:
            yield Observation("unknown" if own or code.missing else "fails", "discarded", each)


def inlined(history: MethodHistory, subject: Subject, analyser: Analyser) -> list[Observation]:
    """Some caller's top-tier code has it inlined, and none has a hot call of it left."""
    if not logs_every_call(history, subject):
        return [Observation("unknown", "no-decisions")]
    callers = history.callers("inlined", "intrinsic")
    names = (str(stable(each.method)) for each in pick.latest(callers, history.recording))
    found = [Observation("holds", "inlined", name=each) for each in names]
    found += _remaining_calls(history, analyser)
    return found or [Observation("unknown", "no-caller")]


def _remaining_calls(history: MethodHistory, analyser: Analyser) -> Iterator[Observation]:
    recording, method = history.recording, history.method
    by_name = Pattern(method.name, "*", method.name, None, (glob.escape(method.name),))
    ids = {use.compile_id for use in recording.calls_by_name(by_name) or ()}
    callers = {each.method for each in recording.compilations if each.id in ids}
    versions = [x for x in recording.compilations if x.method in callers and x.tier == TOP_TIER]
    for caller in (each for each in pick.latest(versions, recording) if each.id in ids):
        if not (code := analyser.with_code(recording, caller, history.label)):
            yield Observation("unknown", "copy-not-recorded", name=str(stable(caller.method)))
            continue
        for site in hot_calls(code):
            reaches = _reaches(site.call, method)
            if reaches:
                yield Observation("fails", "not-inlined", code, site.place, site=site)
            elif reaches is None:
                yield Observation("unknown", "may-be-called", code, site.place, site=site)


def _reaches(call: CallSite, method: Method) -> bool | None:
    """None for a virtual call, which may also reach a method that its receiver inherits."""
    if (call.callee.name, call.callee.signature) != (method.name, method.signature):
        return False
    if class_identity(call.callee) == class_identity(method):
        return True
    if call.outcome != "virtual":
        return False
    return any(each.type == method.holder for each in call.receivers) or None
