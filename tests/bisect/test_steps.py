"""Each step of the search, on VMs whose faults follow a rule of a line or two."""

from types import SimpleNamespace

import pytest

from hsdisctl.bisect.model import UNCHANGED, Failure, Inlining, Outcome, Setup, Switch, Tunable
from hsdisctl.bisect.search import search
from hsdisctl.bisect.trials import TrialListener, Trials
from hsdisctl.bisect.workarounds import INTERPRETED, QUICK, WITHOUT_TOP
from hsdisctl.model.compilers import C1, C2
from hsdisctl.model.java.method import Method
from tests.bisect.simulated import CALLEES, OTHER, SWITCHES, WRONG, Simulated, method

CULPRIT = method(7)
HANG = Failure("hang")


def vm(rule=lambda setup: None, faults=((CULPRIT,),), **facts):
    """Where `rule` gives an outcome, that takes the place of the usual one."""
    made = Simulated(size=20, faults=faults)
    usual = made.run
    made.run = lambda setup, with_log: rule(setup) or usual(setup, with_log)
    vars(made).update(facts)
    return made


def passing_if(condition):
    return lambda setup: Outcome(None) if condition(setup) else None


def stages(made):
    return list(dict.fromkeys(trial.stage for trial in made.trials.history))


def test_the_stages_of_a_whole_search():
    made = vm(fixes=(SWITCHES[3],), callee=CALLEES[2], stabilisers=lambda flaky: ["-Xbatch"])
    found = made.search(switches=None)
    assert stages(made)[:9] == [
        "Reproducing the failure",
        "Finding the compiler",
        "Making the failure simpler",
        "Finding the method",
        "Finding the inlined callee",
        "Finding the switch",
        "Testing workarounds",
        "Finding other switches",
        "Shortening the command",
    ]
    assert (found.methods, found.callees, found.callers) == ((CULPRIT,), (CALLEES[2],), ())
    assert found.workarounds == [
        Setup(not_inlined=(CALLEES[2],)),
        Setup(excluded=(CULPRIT,)),
        Setup(switches=(SWITCHES[3],)),
    ]
    assert found.reproducer == Setup(
        stabilisers=("-Xbatch",), only=(CULPRIT,), compiler=C2, form="pasted"
    )


def test_a_stabiliser_is_kept_only_if_the_fault_stays():
    made = vm(passing_if(lambda setup: "b" in setup.stabilisers), stabilisers=lambda flaky: "abc")
    assert made.search().reproducer.stabilisers == ("a", "c")
    assert len(made.trials.series(Setup(stabilisers=("a",)))) == 1


def test_a_flaky_fault_must_come_four_times_in_a_row_with_a_stabiliser():
    made = vm(
        lambda setup: Outcome(WRONG) if setup == Setup(stabilisers=("a",)) else None,
        rate=0.7,
        seed=2,
        stabilisers=lambda flaky: "a" if flaky else "",
    )
    made.search()
    assert len(made.trials.series(Setup(stabilisers=("a",)))) == 4


def test_the_programs_own_methods_are_suspected_before_the_jdks():
    library = Method("java.lang.String", "length")
    made = vm(faults=((library,), (CULPRIT,)), compiled=lambda logged, compiler: (library, CULPRIT))
    assert made.search().methods == (CULPRIT,)


def test_no_method_is_blamed_if_it_fails_with_none_compiled():
    found = vm(faults=((),)).search()
    assert (found.verdict, found.methods, found.is_minimal, found.reproducer) == (
        "jit",
        (),
        False,
        None,
    )
    assert found.workarounds == [QUICK]


@pytest.mark.parametrize(("size", "is_minimal"), [(6, True), (7, False)])
def test_up_to_six_methods_are_culprits(size, is_minimal):
    assert vm(faults=(tuple(map(method, range(size))),)).search().is_minimal == is_minimal


def test_the_interpreter_is_offered_only_if_nothing_else_helps():
    assert vm(faults=((),), compiler=C1).search().workarounds == [INTERPRETED]
    found = vm(compiler=C1).search()
    assert (found.compiler, found.workarounds) == (C1, [Setup(excluded=(CULPRIT,))])
    assert vm().search().workarounds == [Setup(excluded=(CULPRIT,)), QUICK]


def test_a_vm_with_one_compiler_is_compared_with_its_interpreter():
    made = vm(lower_compiler=None)
    assert made.search().compiler == C2
    assert {trial.setup.tiers for trial in made.trials.history} == {"all", "none"}


def test_an_interpreter_that_is_too_slow_leaves_the_proof_to_a_workaround():
    def slow(setup):
        return Outcome(HANG) if setup == INTERPRETED else None

    assert vm(slow, compiler=C1).search().verdict == "jit"
    assert vm(slow, compiler=C1, faults=((),)).search().obstacle == "fails-otherwise"


LEVELS = Tunable("level", ("none", "low", "high", "top"), per_method=True)
STEPS = Tunable("step", range(100))


def tuned(level, step):
    """The fault needs at least this level and this many steps."""

    def is_too_low(setup):
        given = dict(setting.split("=") for setting in setup.settings)
        return (
            LEVELS.values.index(given.get("level", "top")) < level
            or int(given.get("step", 999)) < step
        )

    return vm(passing_if(is_too_low), tunables=(LEVELS, STEPS))


@pytest.mark.parametrize(
    ("level", "step", "settings", "lower"),
    [
        (2, 37, ("level=high", "step=37"), "level=low"),
        (1, 0, ("level=low", "step=0"), "level=none"),
        (3, 200, ("level=top",), "level=high"),
        (0, 37, ("level=none",), None),
    ],
)
def test_the_lowest_setting_that_fails_and_the_one_below_as_a_workaround(
    level, step, settings, lower
):
    found = (made := tuned(level, step)).search()
    assert found.settings == found.reproducer.settings == settings
    scoped = [each for each in found.workarounds if each.scope]
    assert scoped == ([Setup(settings=(lower,), scope=(CULPRIT,))] if lower else [])
    assert "Finding the optimisation" in stages(made)


def test_levels_are_tried_one_by_one():
    made = vm(
        passing_if(lambda setup: setup.settings not in ((), ("level=high",))), tunables=(LEVELS,)
    )
    assert made.search().settings == ("level=high",)


def test_two_narrow_workarounds_make_an_exclusion_needless():
    intrinsic = Switch("-intrinsic", per_method=True)
    made = vm(fixes=(intrinsic,), callee=CALLEES[0], switches=lambda *_: [(intrinsic,)])
    assert made.search().workarounds == [
        Setup(switches=(intrinsic,), scope=(CULPRIT,)),
        Setup(not_inlined=(CALLEES[0],)),
        Setup(switches=(intrinsic,)),
    ]


@pytest.mark.parametrize(("count", "is_offered"), [(4, True), (5, False)])
def test_a_fault_is_followed_for_three_moves(count, is_offered):
    methods = tuple(map(method, range(count)))
    found = vm(faults=tuple((each,) for each in methods)).search()
    assert found.workarounds == [Setup(excluded=methods)] * is_offered + [QUICK]


def test_a_method_that_another_crash_names_is_excluded_too():
    made = vm(lambda setup: Outcome(OTHER, (method(1),)) if setup.excluded == (CULPRIT,) else None)
    assert made.search().workarounds[0] == Setup(excluded=(CULPRIT, method(1)))


def test_a_fault_that_moves_is_not_searched_for_again_once_a_switch_helps():
    made = vm(faults=((method(1),), (CULPRIT,)), fixes=(SWITCHES[0],))
    assert made.search().workarounds == [Setup(switches=(SWITCHES[0],))]


@pytest.mark.parametrize(
    ("wanted", "named", "offered"), [(None, 2, 1), (1, 1, 1), (3, 3, 3), (0, 0, 0)]
)
def test_how_many_switches_are_named_and_offered(wanted, named, offered):
    fixes = SWITCHES[2], SWITCHES[9], SWITCHES[40]
    found = vm(fixes=fixes).search(switches=wanted)
    assert found.fixes == [(each,) for each in fixes[:named]]
    assert [each.switches for each in found.workarounds if each.switches] == found.fixes[:offered]


@pytest.mark.parametrize("order", [1, -1])
def test_what_the_vm_intends_is_named_only_alone(order):
    both = (Switch("-meant", intended="It is meant."), SWITCHES[0])[::order]
    assert vm(fixes=both, switches=lambda *_: [both]).search(switches=None).fixes == [both[:1]]


@pytest.mark.parametrize(("false_fixes", "is_found"), [(1, True), (2, False)])
def test_the_search_for_a_switch_ends_after_two_false_ones(false_fixes, is_found):
    made = vm(fixes=(SWITCHES[9],), breaks_otherwise=SWITCHES[:false_fixes])
    assert made.search().fixes == [(SWITCHES[9],)] * is_found


@pytest.mark.parametrize(
    ("passes", "has_own_tuning", "form", "only"),
    [
        (lambda setup: False, True, "bare", (CULPRIT,)),
        (lambda setup: setup.form == "bare", True, "pasted", (CULPRIT,)),
        (
            lambda setup: setup.form != "any" and len(setup.only) == 1,
            False,
            "pasted",
            (CULPRIT, CALLEES[0]),
        ),
        (lambda setup: setup.form != "any", True, "any", (CULPRIT,)),
    ],
)
def test_the_plainest_command_that_still_fails(passes, has_own_tuning, form, only):
    made = vm(passing_if(passes), has_own_tuning=has_own_tuning, callee=CALLEES[0])
    assert made.search().reproducer == Setup(only=only, compiler=C2, form=form)


def test_a_callee_that_fails_alone_has_its_own_callees_searched():
    outer, inner = CALLEES[0], CALLEES[1]
    made = vm(
        passing_if(lambda setup: {outer, inner} & {*setup.not_inlined}),
        faults=((CULPRIT,), (outer,)),
        inlining=lambda logged, compiler, methods: Inlining(
            (outer if CULPRIT in methods else inner,)
        ),
    )
    found = made.search()
    assert (found.callers, found.methods, found.callees) == ((CULPRIT,), (outer,), (inner,))


def test_a_callee_is_found_in_the_culprit_alone_if_the_whole_program_fails_elsewhere():
    made = vm(passing_if(lambda setup: setup.only and CALLEES[4] in setup.not_inlined))
    found = made.search()
    assert found.callees == (CALLEES[4],)
    assert not any(each.not_inlined for each in found.workarounds)


EXPLICIT = (Switch("-ImplicitNullChecks"),)


@pytest.mark.parametrize(
    ("lacks_report", "is_foreign", "helps", "verdict"),
    [
        (True, True, True, "not-jit"),
        (True, True, False, "jit"),
        (True, False, True, "jit"),
        (False, True, True, "jit"),
    ],
)
def test_a_replaced_signal_handler_is_blamed_only_if_doing_without_it_helps(
    lacks_report, is_foreign, helps, verdict
):
    check = Setup(stabilisers=("-Xcheck:jni",), switches=EXPLICIT)
    made = vm(
        lambda setup: (
            Outcome(WRONG, lacks_crash_report=lacks_report) if setup == UNCHANGED else None
        ),
        fixes=EXPLICIT * helps,
        handler_check=lambda: check,
        has_foreign_handler=lambda checked: is_foreign,
    )
    found = made.search()
    assert (found.verdict, found.has_foreign_handler) == (verdict, lacks_report and is_foreign)
    assert len(made.trials.series(check)) == lacks_report
    assert (found.workarounds == [Setup(switches=EXPLICIT)]) == (verdict == "not-jit")
    assert found.fixes == [EXPLICIT] * (verdict == "not-jit")


@pytest.mark.parametrize(
    ("repeat", "compares_output", "runs"), [(1, False, 5), (9, False, 9), (1, True, 7)]
)
def test_a_program_that_never_fails(repeat, compares_output, runs):
    trials = Trials(lambda setup, with_log: Outcome(None), TrialListener(), repeat, jobs=3)
    assert search(trials, None, None, compares_output).verdict == "not-reproduced"
    assert len(trials.history) == runs
    assert len(trials.series(INTERPRETED)) == 2 * compares_output


@pytest.mark.parametrize(("failing", "runs"), [({1, 3, 4, 6}, 6), ({1, 3}, 40)])
def test_a_flaky_faults_rate_is_measured_on_four_failures_or_forty_runs(failing, runs):
    def run(setup, with_log):
        return Outcome(WRONG if len(trials.history) + 1 in failing else None)

    def stop(logged):
        raise KeyboardInterrupt

    trials = Trials(run, TrialListener())
    found = search(trials, SimpleNamespace(learn=stop))
    assert (found.verdict, found.obstacle, len(trials.history)) == (
        "inconclusive",
        "interrupted",
        runs,
    )


@pytest.mark.parametrize(("limits_one_compiler", "runs"), [(True, 1), (False, 2)])
def test_one_pass_without_c2_needs_a_second_witness(limits_one_compiler, runs):
    made = vm(fixes=(SWITCHES[0],), limits_one_compiler=limits_one_compiler)
    made.search()
    assert len(made.trials.series(WITHOUT_TOP)) == runs


@pytest.mark.parametrize(("repeat", "failing", "runs"), [(6, {1}, 24), (11, {1, 3}, 44)])
def test_a_rate_is_measured_on_at_least_four_times_the_repeats(repeat, failing, runs):
    def run(setup, with_log):
        return Outcome(WRONG if len(trials.history) + 1 in failing else None)

    def stop(logged):
        raise KeyboardInterrupt

    search(trials := Trials(run, TrialListener(), repeat), SimpleNamespace(learn=stop))
    assert len(trials.history) == runs


def test_a_first_run_that_fails_has_no_other_beside_it():
    made = vm(noise=1)
    made.search(jobs=3)
    assert [trial.logged for trial in made.trials.series(UNCHANGED).trials] == [False, True]


@pytest.mark.parametrize(("kind", "obstacle"), [("exit", "ends-otherwise"), ("crash", None)])
def test_other_last_words_cast_doubt_only_on_an_exit_status(kind, obstacle):
    found = vm(lambda setup: Outcome(Failure(kind), last_words=setup.tiers)).search()
    assert (found.verdict, found.obstacle) == ("inconclusive" if obstacle else "not-jit", obstacle)


def test_an_interpreter_that_fails_in_another_way_ends_the_search():
    made = vm(lambda setup: Outcome(OTHER) if setup == INTERPRETED else None, compiler=C1)
    assert (made.search().obstacle, made.trials.history[-1].setup) == (
        "fails-otherwise",
        INTERPRETED,
    )


def test_c1_is_not_blamed_for_another_failure():
    made = vm(lambda setup: Outcome(OTHER) if setup == WITHOUT_TOP else None)
    assert made.search().compiler == C2


def test_c1_is_not_blamed_if_it_compiled_nothing():
    made = vm(compiler=C1, compiled=lambda logged, compiler: (CULPRIT,) * (compiler == C2))
    assert made.search().compiler == C2


def test_c1s_culprit_is_sought_without_c2():
    assert vm(compiler=C1).search().reproducer.tiers == "profiling"


def test_a_pass_with_c1_alone_is_a_second_witness():
    made = vm(limits_one_compiler=False)
    assert QUICK in made.search().workarounds
    assert len(made.trials.series(WITHOUT_TOP)) == 1


@pytest.mark.parametrize(("p_value", "verdict"), [(0.0011, "inconclusive"), (0.001, "jit")])
def test_after_an_interrupt_the_jit_is_blamed_only_if_chance_is_ruled_out(p_value, verdict):
    def interrupt(setup):
        if made.trials.stage == "Finding the method":
            made.trials.evidence = SimpleNamespace(p_value=p_value)
            raise KeyboardInterrupt

    made = vm(interrupt)
    found = made.search()
    assert (found.obstacle, found.compiler, found.verdict) == ("interrupted", C2, verdict)


def test_a_replaced_handler_is_not_blamed_without_a_switch_that_does_without_it():
    made = vm(
        lambda setup: Outcome(WRONG, lacks_crash_report=True) if setup == UNCHANGED else None,
        handler_check=lambda: Setup(stabilisers=("-Xcheck:jni",)),
        has_foreign_handler=lambda checked: True,
    )
    assert made.search().verdict == "jit"
    assert stages(made)[1] == "Checking the signal handlers"


def test_a_vm_that_cannot_check_its_signal_handlers_is_searched_as_usual():
    made = vm(lambda setup: Outcome(WRONG, lacks_crash_report=True) if setup == UNCHANGED else None)
    assert made.search().verdict == "jit"
    assert "Checking the signal handlers" not in stages(made)


def test_a_search_that_needs_new_runs_in_each_round_is_given_up_after_eight():
    rounds = []

    def learn(logged):
        rounds.append(logged)
        made.trials.sample(UNCHANGED)

    made = vm(learn=learn)
    found = made.search()
    assert (found.verdict, found.obstacle, len(rounds)) == ("inconclusive", "unsteady", 8)


@pytest.mark.parametrize(
    ("heeded_by", "runs"), [([[C2, C2]], 1), ([[C2, None]], 2), ([[None], [C2]], 1)]
)
def test_a_fix_confirms_c2_if_no_other_compiler_heeds_any_part_of_it(heeded_by, runs):
    fixes = [
        tuple(Switch(f"-{fix}.{part}", compiler=each) for part, each in enumerate(compilers))
        for fix, compilers in enumerate(heeded_by)
    ]
    made = vm(
        passing_if(lambda setup: any({*fix} <= {*setup.switches} for fix in fixes)),
        switches=lambda *_: fixes,
        limits_one_compiler=False,
    )
    assert made.search(switches=2).fixes == fixes
    assert len(made.trials.series(WITHOUT_TOP)) == runs


def test_a_pass_that_held_c1_back_too_is_no_witness_against_c2():
    rule = passing_if(lambda setup: setup.form == "bare")
    made = vm(fixes=SWITCHES[:1], crash_names=(CULPRIT,), rule=rule, has_own_tuning=True)
    made.search()
    assert any(x.result == "passed" and x.setup.only for x in made.trials.history)
    assert len(made.trials.series(WITHOUT_TOP)) == 2
