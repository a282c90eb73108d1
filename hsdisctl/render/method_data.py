"""What the JIT of a running JVM has counted in a method, as lines and as JSON."""

from collections.abc import Callable, Iterator

from hsdisctl.model.java.names import short_name
from hsdisctl.model.jit_state import MethodState, TypeProfile
from hsdisctl.model.stack import Frame, Stack
from hsdisctl.render.text import Line, table

_OF_WARM_UP = "these counts describe the warm-up, since the top tier's code does not count"


def lines(state: MethodState, where: Callable[[Stack], str]) -> Iterator[Line]:
    remark = _OF_WARM_UP if state.has_profile else "the JVM has none, or does not describe it"
    yield [(f"Profile of {short_name(state.method)}", "bold"), f": {remark}"]
    counted = sorted(_counted(state))
    rows = [[where((Frame(state.method, bci),)), kind, words] for bci, kind, words in counted]
    yield from (["  ", *line] for line in table((), rows))
    if state.traps:
        yield ["  Traps: ", ", ".join(f"{reason} {n}" for reason, n in state.traps.items())]
    if state.barred:
        compilers = " and ".join(state.barred)
        yield ["  ", (f"It is marked as not compilable by {compilers}.", "warning")]


def _counted(state: MethodState) -> Iterator[tuple[int, str, str]]:
    for each in state.types:
        if each.classes:
            yield each.bci, "call" if each.is_call else "type test", _classes(each)
    for branch in state.branches:
        yield branch.bci, "branch", f"jumped {branch.taken:,}, went on {branch.not_taken:,}"


def _classes(profile: TypeProfile) -> str:
    rows = (*profile.classes, *[("others", profile.others)] * bool(profile.others))
    return ", ".join(f"{name} {count:,}" for name, count in rows)


def as_json(state: MethodState) -> dict[str, object]:
    types = [
        {"bci": x.bci, "is_call": x.is_call, "classes": dict(x.classes), "others": x.others}
        for x in state.types
        if x.classes
    ]
    branches = [{"bci": x.bci, "taken": x.taken, "not_taken": x.not_taken} for x in state.branches]
    return {
        "method": str(state.method),
        "not_compilable_by": list(state.barred),
        "types": types if state.has_profile else None,
        "branches": branches if state.has_profile else None,
        "traps": dict(state.traps) if state.has_profile else None,
    }
