"""Looks for flags under which the whole program passes. Nothing is offered that has not run."""

from collections.abc import Iterator, Sequence

from hsdisctl.bisect import halving
from hsdisctl.bisect.culprits import Culprits
from hsdisctl.bisect.findings import Findings
from hsdisctl.bisect.odds import Bet
from hsdisctl.bisect.plan import Inlining, Methods, Setup, Switches, VmDriver
from hsdisctl.bisect.trials import Trials

WITHOUT_TOP, QUICK, INTERPRETED = (
    Setup(tiers="profiling"),
    Setup(tiers="quick"),
    Setup(tiers="none"),
)
_MOST_FALSE_CURES = 2
_MOST_MOVES = 3
_SWITCH_PASSES = 4
"""One more than other workarounds need, as a search among many switches gives luck many tries."""


class Workarounds:
    def __init__(self, trials: Trials, vm: VmDriver, culprits: Culprits, found: Findings) -> None:
        self.trials, self.vm, self.culprits, self.found = trials, vm, culprits, found

    def find(self, inlining: Inlining, control: Setup | None, switches: int) -> None:
        """`control` passed for want of the guilty compiler. `switches` is how many to find."""
        assert self.trials.fault
        self.trials.stage = "Finding the switch"
        groups = self.vm.switches(self.culprits.compiler, self.trials.fault, inlining)
        self._find_cures(groups, switches)

        self.trials.stage = "Testing workarounds"
        offered = self.found.workarounds
        for plan in self._for_the_culprits():
            if self.trials.clears(plan):
                offered.insert(len(offered) - len(self.found.cures), plan)
        # Each offer costs runs, so a wider one is tried only for want of a better of its kind.
        if control == WITHOUT_TOP and not self.found.cures and self.trials.clears(QUICK):
            offered.append(QUICK)
        if not offered and control and self.trials.clears(INTERPRETED):
            offered.append(INTERPRETED)

    def _find_cures(self, groups: Sequence[Switches], wanted: int) -> None:
        """Many switches go off at once, so one in eighty is found in about five runs."""

        def matter(chosen: Switches, rounds: int = 1) -> bool:
            """Also if they bring another failure: that would hide every cure tried with them."""
            plan = Setup(aids=self.culprits.start.aids, switches=chosen)
            return not self.trials.fails(plan, rounds)

        cures, false_cures = self.found.cures, 0
        for group in groups:
            while group and len(cures) < wanted and false_cures < _MOST_FALSE_CURES:
                # The likeliest group most often holds a cure, so it is halved without asking.
                is_hopeful = group is groups[0] or matter(group)
                cure = halving.checked(group, matter) if is_hopeful else ()
                if not 0 < len(cure) <= halving.MOST_NEEDED:
                    break
                if self.trials.clears(Setup(switches=cure), least=_SWITCH_PASSES):
                    cures.append(cure)
                    self.found.workarounds.append(Setup(switches=cure))
                else:
                    false_cures += 1
                group = tuple(switch for switch in group if switch not in cure)

    def _for_the_culprits(self) -> Iterator[Setup]:
        """Plans that leave the other methods alone, narrowest first."""
        found = self.found
        if not found.is_minimal:
            return
        for cure in found.cures:
            if all(switch.per_method for switch in cure):
                yield Setup(switches=cure, scope=found.methods)
        for dial in self.vm.dials:
            for index in range(1, len(dial.values) if dial.per_method else 0):
                if dial.setting(index) in found.settings:
                    yield Setup(settings=(dial.setting(index - 1),), scope=found.methods)
        if found.callees:
            yield Setup(not_inlined=found.callees)
        if excluded := self._exclusions():
            yield Setup(excluded=excluded)

    def _exclusions(self) -> Methods:
        """With the culprit excluded, the fault may move to its callee, or to another method."""
        found = self.found
        excluded = found.methods[:1]
        for moves in range(_MOST_MOVES + 1):
            plan = Setup(excluded=excluded)
            if self.trials.clears(plan, None if moves else Bet.MAY_PASS):
                return excluded
            tally = self.trials.tally(plan)
            failed = tally.last("failed") or tally.last("other")
            if not failed or moves == _MOST_MOVES:
                break
            is_same = tally.ending == "failed"
            known = failed.suspects + (found.callees + found.methods if is_same else ())
            more = tuple(each for each in known if each not in excluded)[:1]
            if is_same and not (more or found.cures):  # worth a search only if nothing else helps
                more = self.culprits.among(self.trials.watch(plan), excluded)[:1]
            if not more:
                break
            excluded += more
        return ()
