"""A profile's time by the user's own methods, by tier and by package. Lists start hottest."""

from collections import defaultdict
from collections.abc import Set
from functools import cache

from msgspec import Struct

from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.samples import Activity, Samples, Weight, totals


class OwnMethod(Struct, frozen=True):
    method: Method
    weight: Weight
    """With all that it calls."""
    nearest_weight: Weight
    """Where it is the innermost of the user's methods: in itself, and in libraries under it."""
    copies: tuple[tuple[Compilation, Weight], ...]
    """The compiled code that holds it in those samples."""


class HotPackage(Struct, frozen=True):
    name: str
    weight: Weight
    """With all that its methods call."""
    own_weight: Weight
    """Where one of them is the innermost Java method."""


def own_methods(samples: Samples, own: Set[str]) -> list[OwnMethod]:
    own_in = {
        each: [frame.method for frame in each.frames if frame.method.holder in own]
        for each, holders in samples.holders.items()
        if not own.isdisjoint(holders)
    }
    inclusive: dict[Method, Weight] = defaultdict(int)
    nearest: dict[Method, list[tuple[Compilation | None, Weight]]] = defaultdict(list)
    for stack in samples.stacks:
        if holding := list(filter(own_in.__contains__, stack.activations)):
            nearest[own_in[holding[0]][0]].append((holding[0].compilation, stack.weight))
            for method in set().union(*map(own_in.__getitem__, holding)):
                inclusive[method] += stack.weight
    found = []
    for method, weight in inclusive.items():
        copies = totals(nearest[method])
        compiled = tuple((each, n) for each, n in copies.items() if each)
        found.append(OwnMethod(method, weight, sum(copies.values()), compiled))
    return sorted(found, key=lambda each: (-each.weight, each.nearest_weight, str(each.method)))


def tiers(samples: Samples) -> dict[int | Activity, Weight]:
    """Java code by its tier, and the rest by what it does. They add up to the whole."""
    return totals((x.activity if x.tier is None else x.tier, n) for x, n in samples.innermost())


def packages(samples: Samples) -> list[HotPackage]:
    """By their own weights."""
    package_of = cache(lambda holder: holder.rpartition(".")[0])
    packages_in = {
        each: tuple(map(package_of, holders)) for each, holders in samples.holders.items()
    }.__getitem__
    inclusive: dict[str, Weight] = defaultdict(int)
    own: dict[str, Weight] = defaultdict(int)
    for stack in samples.stacks:
        if names := list(filter(None, map(packages_in, stack.activations))):
            own[names[0][0]] += stack.weight
            for name in set().union(*names):
                inclusive[name] += stack.weight
    found = (HotPackage(name, weight, own[name]) for name, weight in inclusive.items())
    return sorted(found, key=lambda each: (-each.own_weight, -each.weight, each.name))
