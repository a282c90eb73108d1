"""The search: is the JIT to blame, which compiler, which methods, and what makes it go away."""

from msgspec.structs import replace

from hsdisctl.bisect import statistics
from hsdisctl.bisect.culprits import Culprits
from hsdisctl.bisect.driver import Jit
from hsdisctl.bisect.model import UNCHANGED, Findings, Obstacle, Outcome, Setup
from hsdisctl.bisect.statistics import Expectation
from hsdisctl.bisect.trials import Trials
from hsdisctl.bisect.workarounds import INTERPRETED, QUICK, WITHOUT_TOP, Workarounds

TRIES = 5
"""Runs that must pass before the failure counts as not reproduced."""
_FAILURES_FOR_A_RATE, _RUNS_FOR_A_RATE = 4, 40
_RUNS_FOR_A_RETURN = 20
"""A failure that has come only once in this many runs is given up."""
_STEADY_RUNS = 4
_MOST_CONFIRMATIONS = 100
_MOST_ROUNDS = 8


def search(
    trials: Trials, vm: Jit, switches: int | None = None, compares_output: bool = False
) -> Findings:
    """`switches` is how many to find.

    A late run can show that the fault is flaky, and so that an earlier pass proved nothing. The
    search is therefore repeated until it needs no new run. Most often the second round needs none.
    """
    current = _Round(trials, vm)
    try:
        if compares_output:
            trials.stage = "Checking that the interpreter agrees with itself"
            trials.top_up(INTERPRETED, 1)
            trials.top_up(INTERPRETED, 2)
        for _ in range(_MOST_ROUNDS):
            runs, current = len(trials.history), _Round(trials, vm)
            current.search(switches)
            if len(trials.history) == runs:
                return current.found
    except KeyboardInterrupt:
        found = current.found
        found.obstacle = "interrupted"
        found.methods = found.methods or trials.narrowest
        if found.compiler and trials.evidence.p_value <= statistics.SIGNIFICANCE:
            found.verdict = "jit"
        return found
    return Findings(obstacle="unsteady")


class _Round:
    def __init__(self, trials: Trials, vm: Jit) -> None:
        self.trials, self.vm, self.found = trials, vm, Findings()
        self.unchanged = trials.series(UNCHANGED)

    @property
    def is_flaky(self) -> bool:
        return self.unchanged.count("failed") < len(self.unchanged)

    @property
    def _first_failure(self) -> Outcome:
        return next(it.outcome for it in self.unchanged.trials if it.result == "failed")

    def search(self, switches: int | None) -> None:
        trials, vm, found = self.trials, self.vm, self.found
        if not self._reproduce():
            return
        logged = trials.logged_run(UNCHANGED)
        if not self._measure_rate():
            return
        vm.learn(logged)
        if self._blame_signal_handler():
            return
        control, start = self._blame(logged)
        if not start:
            return
        controls = [control] if control else []
        # The search is long where runs must be repeated, so noise is ruled out before it as well.
        if self.is_flaky and controls and not self._confirm(controls):
            return

        found.compiler = start.compiler
        culprits = Culprits(trials, vm, replace(start, stabilisers=self._stabilisers()))
        inlining = culprits.find(logged, found)
        Workarounds(culprits, found).find(inlining, control, switches)
        if not (safe := found.workarounds or controls):
            self.found = Findings(obstacle="fails-otherwise")
            return
        if found.is_minimal:
            found.reproducer = culprits.reproducer(found)
        if self._confirm(safe):
            found.verdict = "jit"

    def _reproduce(self) -> bool:
        self.trials.stage = "Reproducing the failure"
        tries = max(TRIES, self.trials.least_repeats)
        while not self.trials.fault and len(self.unchanged) < tries:
            self.trials.sample(UNCHANGED, most=tries - len(self.unchanged) if self.unchanged else 1)
        if not self.trials.fault:
            self.found.verdict = "not-reproduced"
        return bool(self.trials.fault)

    def _measure_rate(self) -> bool:
        """False if the same failure never comes again."""
        while self.is_flaky and (failed := self.unchanged.count("failed")) < _FAILURES_FOR_A_RATE:
            most = _RUNS_FOR_A_RATE if failed > 1 else _RUNS_FOR_A_RETURN
            if (left := max(most, 4 * self.trials.least_repeats) - len(self.unchanged)) <= 0:
                break
            self.trials.sample(UNCHANGED, most=min(left, _FAILURES_FOR_A_RATE - failed))
        if self.unchanged.count("failed") < 2:
            self.found.obstacle = "too-rare"
        return not self.found.obstacle

    def _blame_signal_handler(self) -> bool:
        """Compiled code faults on purpose, so it dies if the JVM's handler has been replaced."""
        trials, vm, found = self.trials, self.vm, self.found
        if not (self._first_failure.lacks_crash_report and (check := vm.handler_check())):
            return False
        trials.stage = "Checking the signal handlers"
        trials.top_up(check, 1)
        found.has_foreign_handler = vm.has_foreign_handler(trials.series(check).trials[0].outcome)
        workaround = Setup(switches=check.switches)
        # If it still dies, this may be a real crash, of which only the report was lost.
        if not (found.has_foreign_handler and check.switches and trials.clears(workaround)):
            return False
        found.fixes, found.workarounds = [check.switches], [workaround]
        if self._confirm([workaround]):
            found.verdict = "not-jit"
        return True

    def _blame(self, logged: Outcome) -> tuple[Setup | None, Setup | None]:
        """A control setup that passes without the guilty compiler, and the setup to narrow down.

        The interpreter is tried last, because it can be fifty times slower.
        """
        trials, vm = self.trials, self.vm
        trials.stage = "Finding the compiler"
        with_top = Setup(compiler=vm.top_compiler)
        without_top = trials.judge(WITHOUT_TOP, Expectation.MAY_PASS) if vm.lower_compiler else None
        if without_top == "passed":
            return WITHOUT_TOP, with_top
        without_jit = trials.judge(INTERPRETED, Expectation.MAY_PASS)
        if without_jit == "failed":
            self.found.obstacle = self._doubt_of_same_failure(logged)
            if not self.found.obstacle:
                self.found.verdict = "not-jit"
            return None, None
        other = trials.series(INTERPRETED).last("other")
        is_too_slow = other and other.failure and other.failure.kind == "hang"
        if without_jit == "other" and not is_too_slow:
            self.found.obstacle = "fails-otherwise"
            return None, None
        # If the interpreter is only too slow to tell, a workaround that passes can still do so.
        control = INTERPRETED if without_jit == "passed" else None
        if without_top == "failed" and vm.lower_compiler and vm.compiled(logged, vm.lower_compiler):
            return control, replace(WITHOUT_TOP, compiler=vm.lower_compiler)
        return control, with_top

    def _doubt_of_same_failure(self, logged: Outcome) -> Obstacle | None:
        """A lock file that the first failure left may be what makes every later run fail."""
        first, interpreted = self._first_failure, self.trials.series(INTERPRETED).last("failed")
        assert first.failure
        assert interpreted
        if first.failure.kind == "exit" and first.last_words != interpreted.last_words:
            return "ends-otherwise"
        results = [trial.result for trial in self.trials.history]
        has_passed_since = "passed" in results[results.index("failed") :]
        if first.failure.is_vague and not (has_passed_since or self.vm.got_as_far(first, logged)):
            return "may-end-early"
        return None

    def _stabilisers(self) -> tuple[str, ...]:
        self.trials.stage = "Making the failure simpler"
        kept: tuple[str, ...] = ()
        for option in self.vm.stabilisers(self.is_flaky):
            setup = Setup(stabilisers=(*kept, option))
            self.trials.top_up(setup, _STEADY_RUNS if self.is_flaky else 1)
            series = self.trials.series(setup)
            if series.count("failed") == len(series):
                kept = setup.stabilisers
        return kept

    def _has_second_witness(self) -> bool:
        """Whether it passed in some other run that held back the top compiler and no other."""
        found = self.found
        if QUICK in found.workarounds:
            return True
        if any(all(switch.compiler == found.compiler for switch in fix) for fix in found.fixes):
            return True
        passed = (trial.setup for trial in self.trials.history if trial.result == "passed")
        return self.vm.limits_one_compiler and any(
            it.only is not None and it.form == "any" and not (it.not_inlined or it.excluded)
            for it in passed
        )

    def _confirm(self, safe: list[Setup]) -> bool:
        """Run the unchanged program and the `safe` setups in turn, until chance is ruled out."""
        trials = self.trials
        trials.stage = "Ruling out chance"
        if trials.series(WITHOUT_TOP).result == "passed" and not self._has_second_witness():
            # One pass should not name the compiler.
            trials.judge(WITHOUT_TOP, Expectation.PASSES, rounds=2)
        # The program may have stopped failing since the start, unless a shorter command failed.
        if not self.found.reproducer or self.found.reproducer.form == "any":
            trials.top_up(UNCHANGED, 3)
        most = max(_MOST_CONFIRMATIONS, 10 * trials.least_repeats)
        while True:
            is_unproven = trials.evidence.p_value > statistics.SIGNIFICANCE
            chances = map(trials.chance_of_passing, self.found.workarounds)
            if not is_unproven and max(chances, default=0) <= statistics.MISS_RATE:
                return True
            setup = min(safe, key=lambda each: len(trials.series(each)))
            spent = max(len(self.unchanged), len(trials.series(setup)))
            if spent >= most or any(trials.series(each).count("failed") for each in safe):
                self.found = Findings(obstacle="unsteady")
                return False
            # While the fault is steady, one more failure strengthens every workaround at once.
            lacks_passes = (
                trials.evidence.mostly_expected_failures if is_unproven else self.is_flaky
            )
            if lacks_passes:
                trials.sample(setup, Expectation.PASSES)
            else:
                trials.sample(UNCHANGED, Expectation.FAILS)
