"""A profile's stacks in the folded format that flame graph tools read: `outer;inner COUNT`."""

from collections.abc import Iterator
from functools import cache

from hsdisctl.model.samples import Activation, SampledStack, Samples, totals
from hsdisctl.native.mangling import demangled
from hsdisctl.patterns import regex

CUT = "[cut]"
"""Stands for the callers that are not known."""
_ROOTS = {"collector": "[garbage collector]", "compiler": "[JIT compilers]"}
_PARAMETERS = regex(r"\((?:[^()]|\([^()]*\))*\)(?: const)?$")
"""The last parentheses, since a name may have its own, as `operator()` has."""
_BREAKS_FORMAT = regex(r"[;\x00-\x1f\x7f-\x9f\u2028\u2029]")


def lines(samples: Samples, root: str | None = None) -> Iterator[str]:
    """`root` names a frame to put outside all others."""
    folded = cache(_folded)
    roots = [_BREAKS_FORMAT.sub("_", root)] if root else []

    def path(stack: SampledStack) -> str:
        return ";".join([*roots, *[CUT] * stack.is_cut, *map(folded, reversed(stack.activations))])

    weights = totals((path(each), each.weight) for each in samples.stacks)
    return (f"{frames} {weight}\n" for frames, weight in sorted(weights.items()))


def names(activation: Activation) -> list[str]:
    """Those of its frames, outermost first."""
    found = [f"{each.method.holder}.{each.method.name}" for each in reversed(activation.frames)]
    if not found:
        name = activation.function and function_name(activation.function)
        found = [name or f"[{activation.library or activation.activity}]"]
    if activation.activity in _ROOTS:
        return [_ROOTS[activation.activity], *found[: bool(activation.function)]]
    return found


def function_name(symbol: str) -> str:
    """Without C++'s parameters."""
    name = demangled(symbol)
    return _PARAMETERS.sub("", name).rstrip().removesuffix(" const") or name


def _folded(activation: Activation) -> str:
    return ";".join(_BREAKS_FORMAT.sub("_", name) for name in names(activation))
