"""Narrows a fault down to the methods that must be compiled, and what must be inlined in them."""

from msgspec.structs import replace

from hsdisctl.bisect import halving
from hsdisctl.bisect.findings import Findings
from hsdisctl.bisect.odds import Bet
from hsdisctl.bisect.plan import Dial, Inlining, Methods, Outcome, Setup, VmDriver
from hsdisctl.bisect.trials import Trials
from hsdisctl.model.java.names import is_in_jdk

_FEW_VALUES = 8


class Culprits:
    def __init__(self, trials: Trials, vm: VmDriver, start: Setup) -> None:
        assert start.compiler
        self.trials, self.vm, self.start, self.compiler = trials, vm, start, start.compiler

    def find(self, watched: Outcome, found: Findings) -> Inlining:
        self.trials.stage = "Finding the method"
        found.methods = self.among(watched)
        found.is_minimal = 0 < len(found.methods) <= halving.MOST_NEEDED
        if not found.is_minimal:
            return Inlining()

        self.trials.stage = "Finding the optimisation"
        for dial in self.vm.dials:
            if (index := self._lowest(dial, self._alone(found))) is None:
                continue
            found.settings += (dial.setting(index),)
            if index == 0:  # it fails with no optimisation at all, so finer dials have no say
                break

        self.trials.stage = "Finding the inlined callee"
        inlining = self._watch(found)
        callees = self._callees(self._alone(found), inlining)
        if len(callees) == 1 and self._fails(replace(self._alone(found), only=callees)):
            found.callers = tuple(each for each in found.methods if each not in callees)
            found.methods = callees
            inlining = self._watch(found)
            callees = self._callees(self._alone(found), inlining)
        if callees and self._matter(self._alone(found), callees):
            found.callees = callees
        return inlining

    def among(self, watched: Outcome, excluded: Methods = ()) -> Methods:
        """The smallest set of what that run compiled. Empty if no set is enough, or none needed."""

        def fails(methods: Methods, rounds: int = 1) -> bool:
            return self._fails(replace(self.start, only=methods, excluded=excluded), rounds=rounds)

        named = replace(self.start, only=watched.suspects, excluded=excluded)
        if watched.suspects and self._fails(named, Bet.MAY_FAIL):
            return watched.suspects
        # A program most often fails soon after the bad compilation, and in its own code.
        compiled = self.vm.compiled(watched, self.compiler)
        likeliest = sorted(compiled, key=lambda method: is_in_jdk(method.holder))
        suspects = tuple(dict.fromkeys([*watched.suspects, *likeliest]))
        methods = halving.checked(suspects, fails)
        if methods and methods == suspects[:1]:  # then no run has passed yet
            nothing = replace(self.start, only=(), excluded=excluded)
            if self.trials.judge(nothing, Bet.PASSES) == "failed":
                return ()
        return methods

    def reproducer(self, found: Findings) -> Setup:
        """The plainest plan that still fails."""
        self.trials.stage = "Shortening the command"
        alone = self._alone(found)
        bare, pasted = replace(alone, form="bare"), replace(alone, form="pasted")
        if self.vm.has_own_tuning and self.trials.fails(bare):
            return bare
        if self.trials.judge(pasted, Bet.MAY_FAIL) == "failed":
            return pasted
        with_callees = replace(pasted, only=found.methods + found.callees)
        return with_callees if self.trials.fails(with_callees) else alone

    def _fails(self, plan: Setup, bet: Bet | None = None, rounds: int = 1) -> bool:
        """A method that fails alone is the culprit, whose log would otherwise cost one more run."""
        if len(plan.only or ()) == 1 and not self.trials.tally(plan):
            self.trials.sample(plan, bet, watch=True)
        return self.trials.judge(plan, bet, rounds) == "failed"

    def _alone(self, found: Findings) -> Setup:
        return replace(self.start, only=found.methods, settings=found.settings)

    def _watch(self, found: Findings) -> Inlining:
        found.watched = self.trials.watch(self._alone(found))
        return self.vm.inlining(found.watched, self.compiler, found.methods)

    def _lowest(self, dial: Dial, plan: Setup) -> int | None:
        def fails(index: int) -> bool:
            return self.trials.fails(replace(plan, settings=(*plan.settings, dial.setting(index))))

        if len(dial.values) <= _FEW_VALUES:  # a higher level may lack a pass that a lower one has
            return next(filter(fails, range(len(dial.values))), None)
        count = halving.fewest(len(dial.values), lambda count: fails(count - 1))
        return count and count - 1

    def _callees(self, alone: Setup, inlining: Inlining) -> Methods:
        def cures(callees: Methods, rounds: int = 1) -> bool:
            return self.trials.judge(replace(alone, not_inlined=callees), rounds=rounds) == "passed"

        candidates = tuple(sorted(inlining.callees, key=lambda method: is_in_jdk(method.holder)))
        if not (candidates and cures(candidates)):
            return ()
        callees = halving.checked(candidates, cures)
        return callees if len(callees) <= halving.MOST_NEEDED else ()

    def _matter(self, alone: Setup, callees: Methods) -> bool:
        """The whole program comes first, since its runs also test a workaround."""
        plans = (Setup(not_inlined=callees), replace(alone, not_inlined=callees))
        return any(map(self.trials.clears, plans))
