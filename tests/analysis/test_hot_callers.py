"""A profile's time by the user's own methods, by tier and by package."""

from hsdisctl.analysis.hot_callers import own_methods, packages, tiers
from hsdisctl.model.samples import Activation, SampledStack, Samples
from tests.support.made_up import compiled, frame

ONE, TWO, THREE = compiled(1, "App::main"), compiled(2, "App::run", 3), compiled(3, "Lib::get")
NATIVE = Activation("native")


def running(compilation, *names):
    return Activation("compiled" if compilation else "interpreter", compilation, frames(*names))


def frames(*names):
    return tuple(map(frame, names))


def samples_of(*rows):
    """Each is a weight, and then activations from the innermost."""
    return Samples(tuple(SampledStack(tuple(stack), weight) for weight, *stack in rows))


def own(*rows):
    found = own_methods(samples_of(*rows), {"App"})
    return [(each.method.name, each.weight, each.nearest_weight, each.copies) for each in found]


def test_a_librarys_time_goes_to_the_nearest_own_method_and_the_code_that_holds_it():
    inner = running(TWO, "Lib::size", "App::add", "App::run")
    assert own((5, running(THREE, "Lib::get"), inner, running(ONE, "App::main")), (9, NATIVE)) == [
        ("main", 5, 0, ()),
        ("run", 5, 0, ()),
        ("add", 5, 5, ((TWO, 5),)),
    ]


def test_copies_start_hottest_and_the_interpreter_is_none():
    rows = [(n, running(x, "App::add")) for n, x in ((1, ONE), (2, TWO), (4, None))]
    assert own(*rows) == [("add", 7, 7, ((TWO, 2), (ONE, 1)))]


def test_own_methods_start_hottest_then_go_by_name_and_recursion_counts_once():
    a, b, c = (running(None, f"App::{name}") for name in "abc")
    assert own((2, b), (2, a), (3, c, c)) == [("c", 3, 3, ()), ("a", 2, 2, ()), ("b", 2, 2, ())]


def test_the_interpreter_is_tier_0_and_other_code_goes_by_what_it_does():
    samples = samples_of(
        (1, running(None, "App::a")), (2, NATIVE, running(ONE)), (3, running(TWO)), (4, NATIVE)
    )
    assert list(tiers(samples).items()) == [("native", 6), (3, 3), (0, 1)]


def test_a_package_owns_the_samples_of_its_innermost_methods_and_counts_once_in_a_stack():
    samples = samples_of(
        (5, NATIVE, running(ONE, "x.y.A::a", "m.B::b"), running(None, "m.B::c", "top.C::c")),
        (1, running(None, "z.A::a")),
        (1, running(None, "b.A::a")),
        (1, running(None, "top.C::c")),
        (9, NATIVE),
    )
    assert [(each.name, each.own_weight, each.weight) for each in packages(samples)] == [
        ("x.y", 5, 5),
        ("top", 1, 6),
        ("b", 1, 1),
        ("z", 1, 1),
        ("m", 0, 5),
    ]
