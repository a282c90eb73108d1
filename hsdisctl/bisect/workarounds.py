"""Looks for flags under which the whole program passes. Nothing is offered that has not run."""

from collections.abc import Iterator, Sequence

from hsdisctl.bisect import halving
from hsdisctl.bisect.culprits import Culprits
from hsdisctl.bisect.findings import Findings
from hsdisctl.bisect.odds import Bet
from hsdisctl.bisect.plan import Inlining, Methods, Plan, Switch, Vm
from hsdisctl.bisect.trials import Trials

INTERPRETED = Plan(tiers="none")
_MOST_CURES = 2
_MOST_FALSE_CURES = 2
_MOST_MOVES = 3


class Workarounds:
    def __init__(self, trials: Trials, vm: Vm, culprits: Culprits, found: Findings) -> None:
        self.trials, self.vm, self.culprits, self.found = trials, vm, culprits, found

    def find(self, inlining: Inlining) -> None:
        assert self.trials.fault
        self.trials.stage = "Finding the switch"
        self._find_cures(self.vm.switches(self.culprits.compiler, self.trials.fault, inlining))

        self.trials.stage = "Testing workarounds"
        offered = self.found.workarounds
        for plan in self._for_the_culprits():
            if self._works(plan):
                offered.insert(len(offered) - len(self.found.cures), plan)
        quick = Plan(tiers="quick")
        if self.vm.lower_compiler and self.found.compiler == self.vm.top_compiler:
            offered += [quick] * self._works(quick)
        if not offered and self._works(INTERPRETED):
            offered.append(INTERPRETED)

    def _works(self, plan: Plan) -> bool:
        """It has to pass twice as often as a step of the search, and never fail in any way."""
        tally = self.trials.tally(plan)
        for rounds, bet in enumerate((Bet.MAY_PASS, Bet.PASSES), 1):
            self.trials.judge(plan, bet, rounds)
            if tally.count("passed") < len(tally):
                return False
        return True

    def _find_cures(self, switches: Sequence[Switch]) -> None:
        """Many switches go off at once, so one in sixty is found in about six runs."""

        def matter(chosen: tuple[Switch, ...]) -> bool:
            """Also if they bring another failure: that would hide every cure tried with them."""
            return not self.trials.fails(Plan(aids=self.culprits.start.aids, switches=chosen))

        rest = tuple(switches)
        for attempt in range(_MOST_CURES + _MOST_FALSE_CURES):
            if attempt and not (rest and matter(rest)):
                return
            cure = halving.smallest(rest, matter)
            if not 0 < len(cure) <= halving.MOST_NEEDED:
                return
            if self._works(Plan(switches=cure)):
                self.found.cures.append(cure)
                self.found.workarounds.append(Plan(switches=cure))
                if len(self.found.cures) == _MOST_CURES or cure[0].intended:
                    return
            rest = tuple(switch for switch in rest if switch not in cure)

    def _for_the_culprits(self) -> Iterator[Plan]:
        """Plans that leave the other methods alone, narrowest first."""
        found = self.found
        if not found.is_minimal:
            return
        for cure in found.cures:
            if all(switch.per_method for switch in cure):
                yield Plan(switches=cure, scope=found.methods)
        for dial in self.vm.dials:
            for index in range(1, len(dial.values) if dial.per_method else 0):
                if dial.setting(index) in found.settings:
                    yield Plan(settings=(dial.setting(index - 1),), scope=found.methods)
        if found.callees:
            yield Plan(not_inlined=found.callees)
        if excluded := self._exclusions():
            yield Plan(excluded=excluded)

    def _exclusions(self) -> Methods:
        """With the culprit excluded, the fault may move to its callee, or to another method."""
        found = self.found
        excluded = found.methods[:1]
        for moves in range(_MOST_MOVES + 1):
            plan = Plan(excluded=excluded)
            if self._works(plan):
                return excluded
            failed = self.trials.tally(plan).last("failed")
            if not failed or moves == _MOST_MOVES:
                break
            known = (*failed.suspects, *found.callees, *found.methods)
            more = tuple(each for each in known if each not in excluded)[:1]
            if not more and not found.cures:  # worth another search only if nothing else helps
                more = self.culprits.among(self.trials.watch(plan), excluded)[:1]
            if not more:
                break
            excluded += more
        return ()
