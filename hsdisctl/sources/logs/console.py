"""What PrintCompilation, PrintInlining and -Xlog:deoptimization tell of a run."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from hsdisctl.model import compilers
from hsdisctl.model.compilers import TOP_TIER, Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Coverage, Jvm, Recording
from hsdisctl.model.stack import Frame
from hsdisctl.model.task import Bailout, CallSite, Deoptimization, Dispatch, MissedCall, is_failure
from hsdisctl.patterns import regex

_METHOD = r"(?P<holder>[^\s:]{1,1000})::(?P<name>[^\s(]+)\S*"
_COMPILATION = regex(
    rf"""\ *+\d+\ ++ (?P<id>\d+)\ (?P<flags>[\ %s!b]++) (?:(?P<tier>[1-4])\ ++)?
         {_METHOD}\ (?:@\ \d+\ )? \(\d+\ bytes\) \s*+ (?P<news>.*)""",
    re.VERBOSE,
)
_DECISION = regex(
    rf"(?P<margin>[ s!m]++)@ (?P<bci>\d+) ++{_METHOD} \((?P<size>\d+) bytes\)(?P<said>.*)"
)
_SKIPPED = regex(r" *+(?:\d+ ++)?(\d+) ++COMPILE SKIPPED: (.*)")
_TRAP = regex(
    r"cid= *(\d+) .*? ([^\s(]+)\.([^\s.(]+)\(\S+ trap_bci=(\d+) (?:osr_bci=\d+ )?(\w+) (\w+)"
)
_FULL = regex(r"Code(?:Cache|Heap '[^']*') is full")
_ALWAYS_C2 = ("hot method too big", "already compiled into a big method", "virtual call")
_EITHER = ("inlining too deep", "recursive inlining is too deep", "size > DesiredMethodLimit")


class ConsoleLog(Recording):
    """Compiler threads print at the same time, so calls are not always under their method."""

    def __init__(self) -> None:
        self.jvm, self.coverage, self.compilations = Jvm(), Coverage(), []
        self.bailouts: list[Bailout] = []
        self._compilations: dict[int, Compilation] = {}
        self._missed: dict[tuple[Frame | None, Method, str], MissedCall] = {}
        self._traps: Counter[tuple[int, str, str, Frame]] = Counter()
        self._callers: list[tuple[int, Method, bool]] = []
        """The lines that the next may be nested in: indentation, method, and whether C2's."""

    def watch(self, pieces: Iterable[str]) -> Iterator[str]:
        """Hands each piece on, so that the text is read once. This is filled after the last."""
        for piece in pieces:
            self.cache_was_full |= " is full" in piece and bool(_FULL.search(piece))
            if _may_tell(piece):
                for line in filter(_may_tell, piece.split("\n")):
                    self._read(line)
            yield piece
        self._finish()

    def _finish(self) -> None:
        if self._compilations or self._callers or self._traps or self.cache_was_full:
            self.coverage = Coverage(decisions="printed")
        self.compilations = list(self._compilations.values())
        self.missed_calls = list(self._missed.values())
        deoptimized: dict[Method, list[Deoptimization]] = {}
        for (id_, reason, action, site), count in self._traps.items():
            method = self._compilations[id_].method if id_ in self._compilations else site.method
            trap = Deoptimization(id_, reason, action, (site,), count)
            deoptimized.setdefault(method, []).append(trap)
        self.deoptimized = deoptimized

    def _read(self, line: str) -> None:
        if found := _DECISION.match(line):
            self._add_decision(found)
        elif found := _COMPILATION.match(line):
            self._add_compilation(found)
        elif found := _SKIPPED.match(line):
            self._skip(int(found[1]), found[2])
        elif "trap_bci=" in line and (found := _TRAP.search(line)):
            site = Frame(Method(found[2], found[3]), int(found[4]))
            self._traps[int(found[1]), found[5], found[6], site] += 1

    def _add_compilation(self, found: re.Match[str]) -> None:
        id_, tier = int(found["id"]), int(found["tier"] or TOP_TIER)
        compiler = compilers.at_tier(tier).name
        compilation = Compilation(id_, _method(found), compiler, tier, "%" in found["flags"])
        known = self._compilations.setdefault(id_, compilation)
        if found["news"].startswith("made not entrant"):
            self._compilations[id_] = replace(known, discarded=found["news"])
        elif found["news"].startswith("COMPILE SKIPPED: "):
            self._skip(id_, found["news"].removeprefix("COMPILE SKIPPED: "))

    def _skip(self, id_: int, message: str) -> None:
        reason, _, ending = message.strip().partition(" (")
        if ending and not ending.startswith(("retry", "not retry")):
            reason = message.strip()
        if (skipped := self._compilations.pop(id_, None)) and is_failure(reason):
            self.bailouts.append(Bailout(skipped.method, skipped.tier, reason))

    def _add_decision(self, found: re.Match[str]) -> None:
        depth, callee = len(found["margin"]), _method(found)
        while self._callers and self._callers[-1][0] >= depth:
            self._callers.pop()
        outer_depth, caller, under_c2 = self._callers[-1] if self._callers else (0, None, False)
        self._callers.append((depth, callee, "inline (hot)" in found["said"]))
        reason = found["said"].strip().partition("   ")[0].removeprefix("failed to inline: ")
        is_nested = under_c2 and depth == outer_depth + 2
        if reason in _ALWAYS_C2 or (is_nested and reason in _EITHER):
            bci = int(found["bci"])
            site = Frame(caller, bci) if caller and is_nested else None
            outcome: Dispatch = "virtual" if reason == "virtual call" else "direct"
            call = CallSite(bci, callee, outcome, reason, bytecodes=int(found["size"]))
            self._missed[site, callee, reason] = MissedCall(call, site, None)


def _may_tell(text: str) -> bool:
    return " bytes)" in text or "trap_bci=" in text or "SKIPPED" in text


def _method(found: re.Match[str]) -> Method:
    return Method(found["holder"], found["name"])
