"""Narrows a fault down to the methods that must be compiled, and what must be inlined in them."""

from functools import partial

from msgspec.structs import replace

from hsdisctl.bisect import halving
from hsdisctl.bisect.driver import Jit
from hsdisctl.bisect.model import UNCHANGED, Findings, Inlining, Methods, Outcome, Setup, Tunable
from hsdisctl.bisect.statistics import Expectation
from hsdisctl.bisect.trials import Trials
from hsdisctl.model.java.names import is_in_jdk

_FEW_VALUES = 8


class Culprits:
    def __init__(self, trials: Trials, vm: Jit, start: Setup) -> None:
        assert start.compiler
        self.trials, self.vm, self.start, self.compiler = trials, vm, start, start.compiler

    def find(self, logged: Outcome, found: Findings) -> Inlining:
        """Fills in `found`, and gives what was inlined into the culprit."""
        self.trials.stage = "Finding the method"
        found.methods = self.among(logged)
        found.is_minimal = 0 < len(found.methods) <= halving.MOST_NEEDED
        if not found.is_minimal:
            return Inlining()
        self._find_settings(found)
        return self._find_callees(found)

    def among(self, logged: Outcome, excluded: Methods = ()) -> Methods:
        """The smallest set of what that run compiled. Empty if no set is enough, or none needed."""

        def fails(methods: Methods, rounds: int = 1) -> bool:
            return self._fails(replace(self.start, only=methods, excluded=excluded), rounds=rounds)

        named = replace(self.start, only=logged.suspects, excluded=excluded)
        if logged.suspects and self._fails(named, Expectation.MAY_FAIL):
            return logged.suspects
        # A program most often fails soon after the bad compilation, and in its own code.
        compiled = self.vm.compiled(logged, self.compiler)
        likeliest = sorted(compiled, key=lambda method: is_in_jdk(method.holder))
        suspects = tuple(dict.fromkeys([*logged.suspects, *likeliest]))
        methods = halving.checked(suspects, fails)
        if methods and methods == suspects[:1]:  # then no run has passed yet
            nothing = replace(self.start, only=(), excluded=excluded)
            if self.trials.judge(nothing, Expectation.PASSES) == "failed":
                return ()
        return methods

    def reproducer(self, found: Findings) -> Setup:
        """The plainest setup that still fails."""
        self.trials.stage = "Shortening the command"
        alone = self._alone(found)
        bare, pasted = replace(alone, form="bare"), replace(alone, form="pasted")
        if self.vm.has_own_tuning and self.trials.fails(bare):
            return bare
        if self.trials.judge(pasted, Expectation.MAY_FAIL) == "failed":
            return pasted
        with_callees = replace(pasted, only=found.methods + found.callees)
        return with_callees if self.trials.fails(with_callees) else alone

    def _find_settings(self, found: Findings) -> None:
        self.trials.stage = "Finding the optimisation"
        for tunable in self.vm.tunables:
            if (index := self._lowest(tunable, self._alone(found))) is None:
                continue
            found.settings += (tunable.setting(index),)
            if index == 0:  # it fails with no optimisation at all, so finer tunables have no say
                break

    def _find_callees(self, found: Findings) -> Inlining:
        """A callee that also fails when it is compiled alone takes the culprit's place."""
        self.trials.stage = "Finding the inlined callee"
        inlining = self._inlining(found)
        callees = self._callees(self._alone(found), inlining)
        if len(callees) == 1 and self._fails(replace(self._alone(found), only=callees)):
            found.callers = tuple(each for each in found.methods if each not in callees)
            found.methods = callees
            inlining = self._inlining(found)
            callees = self._callees(self._alone(found), inlining)
        if callees and self._passes_without_inlining(self._alone(found), callees):
            found.callees = callees
        return inlining

    def _fails(self, setup: Setup, expected: Expectation | None = None, rounds: int = 1) -> bool:
        """A single method is tried with a log, which saves a run if it is the culprit."""
        if len(setup.only or ()) == 1 and not self.trials.series(setup):
            self.trials.sample(setup, expected, with_log=True)
        return self.trials.judge(setup, expected, rounds) == "failed"

    def _alone(self, found: Findings) -> Setup:
        return replace(self.start, only=found.methods, settings=found.settings)

    def _inlining(self, found: Findings) -> Inlining:
        found.logged = self.trials.logged_run(self._alone(found))
        return self.vm.inlining(found.logged, self.compiler, found.methods)

    def _lowest(self, tunable: Tunable, setup: Setup) -> int | None:
        def fails(index: int) -> bool:
            return self.trials.fails(
                replace(setup, settings=(*setup.settings, tunable.setting(index)))
            )

        # Levels are tried one by one, since a higher one may lack a pass that a lower one has.
        if len(tunable.values) <= _FEW_VALUES:
            return next(filter(fails, range(len(tunable.values))), None)
        count = halving.fewest(len(tunable.values), lambda count: fails(count - 1))
        return count and count - 1

    def _callees(self, alone: Setup, inlining: Inlining) -> Methods:
        """Runs of the whole program also test a workaround, so they are used where they can be."""

        def passes(base: Setup, callees: Methods, rounds: int = 1) -> bool:
            return self.trials.judge(replace(base, not_inlined=callees), rounds=rounds) == "passed"

        candidates = tuple(sorted(inlining.callees, key=lambda method: is_in_jdk(method.holder)))
        bases = [alone] if alone.stabilisers or alone.settings else [UNCHANGED, alone]
        if not (base := next((it for it in bases if candidates and passes(it, candidates)), None)):
            return ()
        callees = halving.checked(candidates, partial(passes, base))
        return callees if len(callees) <= halving.MOST_NEEDED else ()

    def _passes_without_inlining(self, alone: Setup, callees: Methods) -> bool:
        """The whole program is tried first, since those runs also test a workaround."""
        setups = (Setup(not_inlined=callees), replace(alone, not_inlined=callees))
        return any(map(self.trials.clears, setups))
