"""All the code that runs for a method in one JVM: its own, its copies, and what those call."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from msgspec import Struct

from hsdisctl.analysis.graphs import reach
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.asm import pick
from hsdisctl.asm.analyser import Analyser
from hsdisctl.asm.copies import call_path, may_be_same
from hsdisctl.asm.following import CallFilter, CallFollower
from hsdisctl.asm.pick import MethodHistory
from hsdisctl.asm.question import Question, Subject
from hsdisctl.asm.result import Callee, Shown
from hsdisctl.check import throwing
from hsdisctl.check.model import Observation
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import stable
from hsdisctl.model.stack import Stack

_MOST_CALLEES = 200


class ExecutedCode(Struct, frozen=True, dict=True):
    starts: tuple[Shown, ...]
    """The method's own code, and its copies."""
    callees: tuple[Callee, ...] = ()
    missing: tuple[Observation, ...] = ()
    """Why there may be more starts than these."""

    @cached_property
    def pieces(self) -> list[Shown]:
        called = (each.code for each in self.callees if each.code and not each.is_repeat)
        return [*self.starts, *called]

    def unseen(self) -> Iterator[Observation]:
        """Each reason that no property can be said to hold."""
        yield from self.missing
        for piece in self.pieces:
            if not (piece.verdict.is_followed and piece.verdict.is_decoded):
                yield Observation("unknown", "not-analysed", piece)
            elif piece.why.history and piece.why.history.is_storm:
                yield Observation("unknown", "keeps-trapping", piece)
            else:
                yield from self._fired_traps(piece)
            places = throwing.unlogged_calls(piece)
            yield from (Observation("unknown", "may-throw", piece, each) for each in places)
        for each in self.callees:
            if not each.code:
                yield Observation("unknown", "callee", each.caller, each.place, callee=each)
            elif each.code.compilation.osr:
                yield Observation("unknown", "osr-only", each.code)
            elif each.code.compilation.is_lost_c2_code:
                yield Observation("unknown", "discarded", each.code)

    def calls_in(self, piece: Shown, loop: Loop | None = None) -> list[Callee]:
        calls = (each for each in self.callees if each.caller is piece)
        return [x for x in calls if not loop or not loop.addresses.isdisjoint(x.addresses)]

    def under(self, calls: Iterable[Callee]) -> list[Shown]:
        """The code that these calls lead to, at any depth."""
        reached = reach([id(each.code) for each in calls if each.code], self._successors)
        return [each for each in self.pieces if id(each) in reached]

    def way_to(self, piece: Shown) -> tuple[Shown, ...]:
        first = next((x for x in self.callees if x.code is piece and not x.is_repeat), None)
        return (*self.way_to(first.caller), piece) if first else (piece,)

    def _fired_traps(self, piece: Shown) -> Iterator[Observation]:
        """What ran after a trap is not in this code, though another start may have that path."""
        for trap in piece.why.history.traps if piece.why.history else ():
            is_own = trap.compile_id == piece.compilation.id
            if is_own and all(self._lacks(each, trap.place) for each in self._stand_ins(piece)):
                yield Observation("unknown", "trapped", piece, trap.place, trap.reason)

    def _stand_ins(self, piece: Shown) -> list[Shown]:
        """Not an earlier copy, whose caller's constants may have ruled the path out."""
        others = [each for each in self.starts if each is not piece]
        if len(others) == len(self.starts):
            return []
        return [x for x in others if not x.copy_of or x.compilation.id > piece.compilation.id]

    def _lacks(self, start: Shown, place: Stack) -> bool:
        """Whether it too, or what it calls, has a trap in place of the path that begins there."""
        pieces = (start, *self.under(self.calls_in(start)))
        traps = (x for each in pieces for x in each.verdict.callees.values() if x.kind == "trap")
        return any(call_path(each.stack[:1]) == call_path(place[:1]) for each in traps)

    @cached_property
    def _successors(self) -> dict[int, list[int]]:
        return {id(x): [id(y.code) for y in self.calls_in(x) if y.code] for x in self.pieces}


def loops_of(piece: Shown) -> list[Loop]:
    """Those that the program wrote. A caller's loop around a copy is not the method's."""
    return [x for x in piece.verdict.loops if x.is_from_java and piece.covers(x.place)]


class CodeFinder:
    def __init__(self, question: Question, subject: Subject) -> None:
        self._question, self._subject = question, subject
        self.analyser = Analyser(question, subject)
        self._follower = CallFollower(self.analyser, question.depth, _MOST_CALLEES)
        self.executed = cache(self._executed)  # most properties follow the same calls

    def has_top_code(self, history: MethodHistory) -> bool:
        return bool(pick.own(history, self._question) or history.callers("inlined", "intrinsic"))

    def _executed(self, history: MethodHistory, takes: CallFilter) -> ExecutedCode:
        method, own = stable(history.method), pick.own(history, self._question)
        starts, missing = [], []
        for each in (*own, *_inliners(history)):
            copy_of = () if each in own else (method,)
            if code := self.analyser.with_code(history.recording, each, history.label, copy_of):
                starts.append(code)
            else:
                name = str(stable(each.method))
                missing.append(Observation("unknown", "copy-not-recorded", name=name))
        missing += self._doubts(history, starts)
        return ExecutedCode(tuple(starts), self._follower.follow(starts, takes), tuple(missing))

    def _doubts(self, history: MethodHistory, starts: list[Shown]) -> Iterator[Observation]:
        if callers := history.callers("intrinsic"):
            yield Observation("unknown", "intrinsic", name=str(stable(callers[0].method)))
        is_memory = self._subject.kind == "process"
        if not (is_memory or logs_every_call(history, self._subject)):
            yield Observation("unknown", "copies-unknown")
        copies = [each for each in starts if each.copy_of]
        has_live_copy = any(not each.compilation.discarded for each in copies)
        for each in (each for each in starts if not each.copy_of):
            if each.compilation.osr and not copies:
                yield Observation("unknown", "osr-only", each)
            elif each.compilation.is_lost_c2_code and not has_live_copy:
                yield Observation("unknown", "discarded", each)


def logs_every_call(history: MethodHistory, subject: Subject) -> bool:
    """In a run, a compilation that ends with the JVM may lack its decisions, but has not run."""
    recording = history.recording
    if not subject.run:
        return recording.has_every_use(history.method)
    return recording.coverage.is_whole and recording.top_compiler.logs_decisions


def _inliners(history: MethodHistory) -> list[Compilation]:
    """Each caller's code in use, and any OSR version with a copy at a call that this lacks."""
    callers, recording = history.callers("inlined"), history.recording

    def calls_in(caller: Compilation) -> set[tuple[Method, int]]:
        task = recording.task(caller)
        inlined = (x for x in task.walk() if x[1].outcome == "inlined") if task else ()
        places = (place for place, call in inlined if may_be_same(call.callee, history.method))
        return {(caller.method, place[-1].bci) for place in places}

    found = pick.latest(callers, recording)
    seen = {call for each in found for call in calls_in(each)}
    for each in callers:
        if each.osr and not seen >= (calls := calls_in(each)):
            found.append(each)
            seen |= calls
    return found
