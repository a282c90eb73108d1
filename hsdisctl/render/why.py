"""Why the code is as it is, as lines, as notes on source lines and as JSON."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.analysis.decisions.call_sites import PlacedCall
from hsdisctl.analysis.decisions.escapes import Allocation
from hsdisctl.analysis.decisions.places import bcis_of
from hsdisctl.analysis.decisions.why import Why
from hsdisctl.explain import calls, escapes, problems
from hsdisctl.explain.wording import counted
from hsdisctl.model.java.names import short_name
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.stack import Stack
from hsdisctl.model.task import CallSite, Deoptimization
from hsdisctl.render import method_data, text, verdicts
from hsdisctl.render.text import Fragment, Line

Json = dict[str, object]

MOST_COSTS = 6
_LABELS: dict[str | None, str] = {"removed": "removed", "missing-intrinsic": "no intrinsic"}
_NO_LOG = "unknown, since only a whole compile log records them"
_EXACT = ("ExactI", "ExactL")
_CUT = "the log ends before the compilation does, so some may be missing"


class Note(Struct, frozen=True):
    place: Stack
    label: str
    text: str
    costs: bool


def costs(why: Why, sources: Sources) -> Iterator[Line]:
    """What costs something on the hot path, in a few lines."""
    alike: dict[tuple[str, str, str], list[Note]] = {}
    for each in notes(why, everything=False):
        key = (_where(each.place[:1], why, sources), each.label, each.text)
        alike.setdefault(key, []).append(each)
    found = [
        replace(note, label=f"{note.label} ({len(others) + 1} places)") if others else note
        for note, *others in alike.values()
    ]
    yield from _aligned(found[:MOST_COSTS], why, sources)
    if len(found) > MOST_COSTS:
        yield [(f"and {len(found) - MOST_COSTS} more, which --why shows", "dim")]


def in_full(why: Why, sources: Sources) -> Iterator[Line]:
    yield _heading("Calls", _about_calls(why))
    outermost = min((len(each.place) for each in why.calls or ()), default=0)
    for site in why.calls or ():
        note, indent = _on_call(site, why), "  " * (len(site.place) - outermost + 1)
        where = _where(site.place[:1], why, sources)
        yield [indent, (where, "dim"), "  ", _label(note), "  ", note.text]

    unknown = [
        *([] if why.knows_remaining else [_why_not_found(why)]),
        *([f"the eliminated ones are {_no_decisions(why)}"] if why.calls is None else []),
        *([] if why.is_task_whole else [_CUT]),
    ]
    yield _heading("Allocations and locks", "; ".join(unknown) or "none" * (not why.allocations))
    yield from _aligned([_on_allocation(x, why) for x in why.allocations], why, sources, "  ")

    history = why.history
    if not history:
        said = _NO_LOG if why.compiler.is_hotspot else _no_decisions(why)
    elif history.traps or history.discarded:
        said = f"it {problems.storm(history, why.compiler)}"
    else:
        said = "none" if why.is_log_whole else "none before the log ends, but it is cut short"
    yield _heading("Deoptimisations", said)
    traps = [_on_trap(each, why, history.is_storm) for each in history.traps] if history else []
    yield from _aligned(traps, why, sources, "  ")
    for state in why.states:
        yield from method_data.lines(state, lambda place: _where(place, why, sources))


def _no_decisions(why: Why) -> str:
    if why.compiler.logs_decisions:
        return _NO_LOG
    return f"unknown, since hsdisctl does not read {why.compiler.title}'s own account of them"


def _why_not_found(why: Why) -> str:
    if why.compiler.is_hotspot:
        return "those that remain are unknown without all the code"
    return f"those that remain are unknown, since {why.compiler.title}'s code is not analysed"


def _about_calls(why: Why) -> str:
    if why.calls is None or not why.is_task_whole:
        return _no_decisions(why) if why.calls is None else _CUT
    if why.routines:
        others = "besides those below, it calls" if why.calls else "no Java method, but"
        return f"{others} the JVM's {', '.join(why.routines)}"
    return "" if why.calls else "none" if why.knows_remaining else "no Java method"


def notes(why: Why, everything: bool = True) -> Iterator[Note]:
    """Those that cost most come first. Code that the JIT copied has its note once."""
    history = why.history
    if history and history.is_storm:
        place = history.traps[0].place if history.traps else ()
        said = f"This method {problems.storm(history, why.compiler)} {_overflow(place, why)}"
        yield Note(place, "deoptimised", said.rstrip(), costs=True)
    # What goes wrong within the Java code of a missing intrinsic is beside the point.
    paths = {bcis_of(x.place) for x in why.calls or () if x.finding == "missing-intrinsic"}

    def is_shown(place: Stack, costs: bool) -> bool:
        is_within = any(bcis_of(place[depth:]) in paths for depth in range(1, len(place)))
        return everything or (costs and not is_within)

    sites = (each for each in why.calls or () if is_shown(each.place, _is_costly(each)))
    hottest = sorted(sites, key=lambda each: (not _is_costly(each), -(each.call.count or 0)))
    kept = (each for each in why.allocations if is_shown(each.place, not each.eliminated))
    yield from dict.fromkeys(_on_call(each, why) for each in hottest)
    yield from (_on_allocation(each, why) for each in kept)
    if history and everything:
        yield from (_on_trap(trap, why, is_storm=False) for trap in history.traps)


def as_json(why: Why) -> Json:
    def source(place: Stack) -> list[Json]:
        return [
            {"method": str(each.method), "line": each.line, "bci": each.bci}
            for each in why.places.with_lines(place)
        ]

    def listed(locks: bool) -> list[Json] | None:
        found = (each for each in why.allocations if (each.kind == "lock") == locks)
        known = [_allocation_json(each, why) | {"source": source(each.place)} for each in found]
        is_all = why.calls is not None and why.is_task_whole and why.knows_remaining
        return known if known or is_all else None

    history = why.history
    sites = [_call_json(each, why) | {"source": source(each.place)} for each in why.calls or ()]
    return {
        "call_sites": sites if sites or (why.calls is not None and why.is_task_whole) else None,
        "allocations": listed(locks=False),
        "locks": listed(locks=True),
        "deoptimizations": history
        and [
            {"reason": x.reason, "action": x.action, "source": source(x.place), "count": x.count}
            for x in history.traps
        ],
        "discarded_compilations": history and history.discarded,
        "deoptimization_storm": history and history.is_storm,
        "method_data": [method_data.as_json(each) for each in why.states] or None,
    }


def _call_json(site: PlacedCall, why: Why) -> Json:
    call = site.call
    return {
        "callee": str(call.callee),
        "signature": call.callee.signature,
        "inlined": not call.is_made,
        "finding": site.finding,
        "kind": call.outcome,
        "reason": call.reason,
        "message": calls.about(site, why.flags),
        "next_step": calls.next_step(site) if _is_costly(site) else None,
        "hot": site.is_hot,
        "count": call.count,
        "bytecode_size": call.bytecodes,
        "receivers": [{"type": x.type, "share": round(x.share, 4)} for x in call.receivers],
    }


def _allocation_json(allocation: Allocation, why: Why) -> Json:
    message = escapes.why_kept(allocation, why.flags)
    callee = allocation.call.callee if allocation.call and allocation.kept_by == "call" else None
    cause = {"id": allocation.kept_by, "message": message, "callee": callee and str(callee)}
    return {
        "type": allocation.type,
        "kind": allocation.kind,
        "eliminated": allocation.eliminated,
        "kept_by": cause | {"guessed": allocation.is_guess} if message else None,
    }


def _is_costly(site: PlacedCall) -> bool:
    return site.is_hot and (site.is_made or site.finding == "missing-intrinsic")


def _on_call(site: PlacedCall, why: Why) -> Note:
    call, name = site.call, short_name(site.call.callee)
    if call.is_made or site.finding:
        label = "megamorphic" if call.is_megamorphic and call.receivers else "not inlined"
        label = _LABELS.get(site.finding, label)
        return Note(site.place, label, f"{name}. {calls.about(site, why.flags)}", site.is_hot)
    return Note(site.place, call.outcome, f"{name}{_about_inlined(call)}", costs=False)


def _about_inlined(call: CallSite) -> str:
    size = f" ({call.bytecodes} bytes)" if call.outcome == "inlined" else ""
    return f"{size}; the profile saw {calls.receivers(call)}" if call.receivers else size


def _on_allocation(allocation: Allocation, why: Why) -> Note:
    what, cause = escapes.what(allocation), escapes.why_kept(allocation, why.flags)
    if allocation.eliminated:
        return Note(allocation.place, "eliminated", what, costs=False)
    label = "takes" if allocation.kind == "lock" else "allocates"
    return Note(allocation.place, label, f"{what}. {cause}" if cause else what, costs=True)


def _on_trap(trap: Deoptimization, why: Why, is_storm: bool) -> Note:
    times = counted(trap.count, "time")
    said = f"{times}: {problems.trap_words(trap)} {_overflow(trap.place, why)}".rstrip()
    return Note(trap.place, "deoptimised", said, is_storm)


def _overflow(place: Stack, why: Why) -> str:
    """The intrinsics of Math's exact arithmetic trap for nothing else."""
    here = (x.call for x in why.calls or () if bcis_of(x.place) == bcis_of(place))
    exact = (x.callee for x in here if x.outcome == "intrinsic" and x.reason.endswith(_EXACT))
    return next((f"{short_name(each)} overflows there." for each in exact), "")


def _heading(title: str, remark: str) -> Line:
    return [(title, "bold"), f": {remark}" if remark else ""]


def _label(note: Note) -> Fragment:
    return (note.label, "warning") if note.costs else note.label


def _aligned(found: list[Note], why: Why, sources: Sources, indent: str = "") -> Iterator[Line]:
    rows: list[Line] = [[_where(x.place, why, sources), _label(x), x.text] for x in found]
    return ([indent, *line] for line in text.table((), rows))


def _where(place: Stack, why: Why, sources: Sources) -> str:
    """The innermost line, and the compiled method's own if that is another."""

    def named(stack: Stack) -> str:
        return verdicts.place(stack, sources) + ("" if stack[0].line else f"@{stack[0].bci}")

    ends = (why.places.with_lines(each) for each in (place[:1], place[1:][-1:]) if each)
    return " from ".join(map(named, ends)) or "?"
