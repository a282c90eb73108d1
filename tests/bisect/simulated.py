"""A VM and a program in a few lines, with a fault whose truth the tests know."""

import random
from dataclasses import dataclass, field
from functools import cache

from hsdisctl.bisect.driver import Jit
from hsdisctl.bisect.model import Failure, Inlining, Outcome, Switch
from hsdisctl.bisect.search import search
from hsdisctl.bisect.trials import TrialListener, Trials
from hsdisctl.model.compilers import C1, C2, Compiler
from hsdisctl.model.java.method import Method

WRONG = Failure("exit", "1")
OTHER = Failure("crash", "SIGFPE")
SWITCHES = tuple(Switch(f"-Optimisation{number}") for number in range(60))
CALLEES = tuple(Method("Helper", f"inlined{number}") for number in range(12))


@cache
def method(number):
    return Method("Program", f"method{number}")


@dataclass
class Simulated(Jit):
    """Fails when all of any one set in `faults` is compiled, unless a fix or a callee is off."""

    size: int = 100
    faults: tuple = ()
    compiler: Compiler = C2
    fixes: tuple = ()
    callee: Method | None = None
    rate: float = 1
    narrowed_rate: float | None = None
    """In its place, once some methods are held back."""
    noise: float = 0
    """How often it fails whatever the flags are."""
    breaks_otherwise: tuple = ()
    """Switches that bring another failure."""
    crash_names: tuple = ()
    interrupt_at: int | None = None
    seed: int = 0
    gets_as_far: bool = True
    setups: list = field(default_factory=list)

    top_compiler, lower_compiler = C2, C1
    limits_one_compiler = True

    def search(self, **options):
        switches = options.pop("switches", max(len(self.fixes), 1))
        self.random = random.Random(self.seed)
        self.trials = Trials(self.run, TrialListener(), **options)
        return search(self.trials, self, switches)

    def run(self, setup, with_log):
        if len(self.setups) == self.interrupt_at:
            raise KeyboardInterrupt
        self.setups.append(setup)
        if set(setup.switches) & set(self.breaks_otherwise):
            return Outcome(OTHER)
        rate = self.rate if setup.only is None else self.narrowed_rate or self.rate
        if self.random.random() < max(self.noise, rate * self.can_fail(setup)):
            return Outcome(WRONG, self.crash_names)
        return Outcome(None)

    def can_fail(self, setup):
        if setup.tiers == "none" or (setup.tiers != "all" and self.compiler == C2):
            return False
        if set(setup.switches) & set(self.fixes) or self.callee in setup.not_inlined:
            return False
        is_limited = setup.only is not None and setup.compiler == self.compiler
        return any(
            all(
                each not in setup.excluded and (not is_limited or each in setup.only)
                for each in fault
            )
            for fault in self.faults
        )

    def stabilisers(self, flaky):
        return ()

    def compiled(self, logged, compiler):
        return tuple(map(method, range(self.size)))

    def got_as_far(self, first, logged):
        return self.gets_as_far

    def inlining(self, logged, compiler, methods):
        return Inlining(CALLEES)

    def switches(self, compiler, fault, inlining):
        return SWITCHES[:15], SWITCHES[15:]
