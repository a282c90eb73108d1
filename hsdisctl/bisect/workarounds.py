"""Looks for flags under which the whole program passes. Nothing is offered that has not run."""

from collections.abc import Iterator, Sequence

from hsdisctl.bisect import halving
from hsdisctl.bisect.culprits import Culprits
from hsdisctl.bisect.model import Findings, Inlining, Methods, Setup, Switches
from hsdisctl.bisect.statistics import Expectation

WITHOUT_TOP = Setup(tiers="profiling")
QUICK = Setup(tiers="quick")
INTERPRETED = Setup(tiers="none")
_MOST_FALSE_FIXES = 2
_MOST_MOVES = 3
_SWITCH_PASSES = 4
"""One more than other workarounds need, as a search among many switches gives luck many tries."""
_OTHER_SWITCH_PASSES = 2
"""For one that is named but not offered. It has also passed among others by then."""


class Workarounds:
    def __init__(self, culprits: Culprits, found: Findings) -> None:
        self.culprits, self.found = culprits, found
        self.trials, self.vm = culprits.trials, culprits.vm

    def find(self, inlining: Inlining, control: Setup | None, switches: int | None) -> None:
        """`control` passed without the guilty compiler. `switches` is how many to offer."""
        assert self.trials.fault
        self.trials.stage = "Finding the switch"
        groups = self.vm.switches(self.culprits.compiler, self.trials.fault, inlining)
        self._find_fixes(groups, 1 if switches is None else switches)

        self.trials.stage = "Testing workarounds"
        offered = self.found.workarounds
        for setup in self._for_the_culprits():
            if self.trials.clears(setup):
                offered.insert(len(offered) - len(self.found.fixes), setup)
        # Each offer costs runs, so the wide ones are tried only if nothing narrower was found.
        if control == WITHOUT_TOP and not self.found.fixes and self.trials.clears(QUICK):
            offered.append(QUICK)
        if not offered and control and self.trials.clears(INTERPRETED):
            offered.append(INTERPRETED)
        if switches is None and groups:
            self._find_other_fixes(groups[0])

    def _find_fixes(self, groups: Sequence[Switches], wanted: int) -> None:
        """Each is run often enough to be offered as a workaround."""
        fixes, false_fixes = self.found.fixes, 0
        for group in groups:
            while group and len(fixes) < wanted and false_fixes < _MOST_FALSE_FIXES:
                # The likeliest group most often holds a fix, so it is halved without asking.
                if not (fix := self._fix_among(group, is_likely=group is groups[0])):
                    break
                if self.trials.clears(Setup(switches=fix), least=_SWITCH_PASSES):
                    fixes.append(fix)
                    self.found.workarounds.append(Setup(switches=fix))
                else:
                    false_fixes += 1
                group = group[group.index(fix[-1]) + 1 :]  # those before it have failed together

    def _find_other_fixes(self, likely: Switches) -> None:
        """The first may only hide the fault, so each other likely switch that stops it is named."""
        fixes = self.found.fixes
        if not (fixes and fixes[0][-1] in likely) or any(it.intended for it in fixes[0]):
            return
        self.trials.stage = "Finding other switches"
        # Those before the fix have failed together. What the VM intends is no further cause.
        rest = [it for it in likely[likely.index(fixes[0][-1]) + 1 :] if not it.intended]
        for switch in halving.each(rest, self._stop_the_fault):
            if self.trials.clears(Setup(switches=(switch,)), least=_OTHER_SWITCH_PASSES):
                fixes.append((switch,))

    def _stop_the_fault(self, switches: Switches, rounds: int = 1) -> bool:
        """True too if they bring another failure, which would hide any fix among them."""
        setup = Setup(stabilisers=self.culprits.start.stabilisers, switches=switches)
        # A question that is asked once goes either way, and its failures are evidence for free.
        expected = Expectation.EITHER if rounds * self.trials.repeats(setup) == 1 else None
        return self.trials.judge(setup, expected, rounds) != "failed"

    def _fix_among(self, switches: Switches, is_likely: bool) -> Switches:
        """Many switches go off at once, so one in eighty is found in about five runs."""
        if not (is_likely or self._stop_the_fault(switches)):
            return ()
        fix = halving.checked(switches, self._stop_the_fault)
        return fix if len(fix) <= halving.MOST_NEEDED else ()

    def _for_the_culprits(self) -> Iterator[Setup]:
        """Setups that leave the other methods alone, narrowest first."""
        found = self.found
        if not found.is_minimal:
            return
        for fix in found.fixes:
            if all(switch.per_method for switch in fix):
                yield Setup(switches=fix, scope=found.methods)
        for tunable in self.vm.tunables:
            for index in range(1, len(tunable.values) if tunable.per_method else 0):
                if tunable.setting(index) in found.settings:
                    yield Setup(settings=(tunable.setting(index - 1),), scope=found.methods)
        if found.callees:
            yield Setup(not_inlined=found.callees)
        # An interpreted method is slow, so that is not worth its runs after two better offers.
        if len(found.workarounds) - len(found.fixes) < 2 and (excluded := self._exclusions()):
            yield Setup(excluded=excluded)

    def _exclusions(self) -> Methods:
        """With the culprit excluded, the fault may move to its callee, or to another method."""
        found = self.found
        excluded, is_same = found.methods[:1], True
        for moves in range(_MOST_MOVES + 1):
            setup = Setup(excluded=excluded)
            # The first tries go either way, but a fault that has moved twice will move again.
            expected = Expectation.MAY_FAIL if moves > 1 and is_same else None
            if self.trials.clears(setup, expected):
                return excluded
            series = self.trials.series(setup)
            failed = series.last("failed") or series.last("other")
            if not failed or moves == _MOST_MOVES:
                break
            is_same = series.result == "failed"
            known = failed.suspects + (found.callees + found.methods if is_same else ())
            more = tuple(each for each in known if each not in excluded)[:1]
            if is_same and not (more or found.fixes):  # worth a search only if nothing else helps
                more = self.culprits.among(self.trials.logged_run(setup), excluded)[:1]
            if not more:
                break
            excluded += more
        return ()
