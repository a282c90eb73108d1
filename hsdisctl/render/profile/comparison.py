"""Two runs' profiles side by side: what changed by more than chance, and what goes with that."""

from collections.abc import Iterator, Sequence

from msgspec import to_builtins

from hsdisctl.analysis.time_changes import Chance, Consumer
from hsdisctl.explain.slowdowns import words_for
from hsdisctl.explain.wording import counted
from hsdisctl.model.java import names
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.sources import Sources
from hsdisctl.profile.compare import (
    CauseChange,
    ExplainedChange,
    LoopChange,
    ProfileComparison,
    RunComparison,
    label_of,
)
from hsdisctl.profile.model import ENOUGH_SAMPLES, Profile
from hsdisctl.render import verdicts
from hsdisctl.render.profile import answer, content
from hsdisctl.render.text import Fragment, Line, Style, notes_of_sides, table, text_of, wrapped

_LOOP_FACTS = ("Vectors", "Range checks", "Calls", "Barriers", "Allocations")
_UNITS = ((1, "s"), (1e-3, "ms"), (1e-6, "us"), (1e-9, "ns"))
_EXAMPLE_SHARE = 0.2
_MOST_FLAGS = 8
_SIGNS: tuple[tuple[str, Style], ...] = (("-", "bad"), ("+", "good"))
_MEASURES = {
    "run": "The times are CPU time, and take it that both runs did the same work.",
    "operation": "The times are CPU time for one operation.",
    "share": "The two sides may have done different amounts of work, so this compares shares.",
}
_ONE_FOR_ANOTHER = "Where one share falls, others rise even if they are no slower."
_ALL_ALIKE = "A slowdown of everything alike would not show."
_SAMPLERS = "The samplers were {} and {}, which may count time in the kernel differently."
_BY_THE_CLOCK = (
    " But the runs lasted about as long, so if the program stops at a set time, the machine's load"
    " may be the only difference."
)

Json = dict[str, object]


def lines(run: RunComparison, titles: Sequence[str], sources: Sources) -> Iterator[Line]:
    """`titles` say where each side came from."""
    for (sign, style), title in zip(_SIGNS, titles, strict=True):
        yield [(f"{sign} {title}", style)]
    for each in sorted(run.pairs, key=lambda pair: pair.same is not False):
        if label := label_of(each.after):
            yield []
            yield [(label, "command")]
        yield from _pair(each, sources)
    yield from [[]] * bool(run.pairs)
    for said in dict.fromkeys(x for each in run.pairs for x in _about_the_runs(each)):
        yield from _dim(said)
    for side, profiles in (("first", run.only_before), ("second", run.only_after)):
        if labels := [label_of(each) or "a program without JMH" for each in profiles]:
            yield []
            yield [f"Only the {side} run has {', '.join(labels)}."]


def _pair(pair: ProfileComparison, sources: Sources) -> Iterator[Line]:
    yield []
    yield [(conclusion(pair), "bold")]
    if pair.changes:
        rows = [row for each in pair.changes for row in _rows(each, pair, sources)]
        yield from ([], *table(["Change", "- first", "+ second", "Where"], rows))
    others = [_cause(each, pair) for each in pair.other_causes]
    others += (said for each in pair.other_loops for said in _loop(each, sources))
    if pair.collectors:
        old, new = (f"{each.name} took {_amount(each.time, pair)}" for each in pair.collectors)
        others.append(f"The garbage collector is another: {old}, and {new}, in its own threads.")
    yield from [[]] * bool(others)
    for said in others:
        yield [said]
    yield []
    for (sign, _), profile in zip(_SIGNS, pair.sides, strict=True):
        yield [(f"{sign} {_sampled(profile)}", "dim")]
    if pair.chance:
        yield from _dim(_smallest(pair, pair.chance))
    if pair.before.sampler != pair.after.sampler:
        yield [("note: ", "warning"), _SAMPLERS.format(pair.before.sampler, pair.after.sampler)]
    yield from notes_of_sides(*(list(content.notes(each)) for each in pair.sides))


def conclusion(pair: ProfileComparison) -> str:
    if not pair.chance:
        return "There is nothing to compare, since a side has no samples."
    before, after = (each.total for each in pair.scaled)
    total = f"from {_amount(before, pair)} to {_amount(after, pair)} ({after / before - 1:+.0%})"
    if pair.has_other_total:
        doubt = _BY_THE_CLOCK * pair.may_run_by_the_clock
        return f"The CPU time {'rose' if after > before else 'fell'} {total}.{doubt}"
    if pair.measure == "share":
        amount, nothing = "share of the CPU time", "No share"
        remark = _ONE_FOR_ANOTHER if pair.changes else _ALL_ALIKE
    else:
        amount, nothing = "CPU time", "Nothing"
        remark = f"The total went {total}, which is within chance."
    if pair.changes:
        places = counted(len(pair.changes), "place")
        return f"The {amount} changed by more than chance in {places}. {remark}"
    if pair.other_loops:
        return f"A hot loop's vectors changed, but no {amount} did by more than chance. {remark}"
    if pair.same is None:
        return f"No change shows, but a side has under {ENOUGH_SAMPLES} samples. {remark}"
    return f"{nothing} changed by more than chance. {remark}"


def _rows(
    change: ExplainedChange, pair: ProfileComparison, sources: Sources
) -> Iterator[list[Fragment]]:
    time = change.time
    gain = time.after - time.before
    yield [
        (f"{'+' if gain > 0 else '-'}{_amount(abs(gain), pair)}", "bad" if gain > 0 else "good"),
        _amount(time.before, pair),
        _amount(time.after, pair),
        (_name(time.consumer, pair), "bold"),
    ]
    for said in _reasons(change, pair, sources):
        yield ["", "", "", f"  {said}"]


def _reasons(change: ExplainedChange, pair: ProfileComparison, sources: Sources) -> Iterator[str]:
    if callee := change.time.callee:
        yield f"Mostly under {_name(callee, pair)}"
    yield from (_cause(each, pair) for each in change.causes)
    if change.tiers:
        yield "Kind of code: " + " -> ".join(map(answer.tier_name, change.tiers))
    for each in change.loops:
        yield from _loop(each, sources)


def _cause(change: CauseChange, pair: ProfileComparison) -> str:
    cause = change.cause
    before, after = (
        "too little to name" if each is None else _amount(each, pair)
        for each in (change.before, change.after)
    )
    return f"{words_for(cause).title}: {before} -> {after} (hsdisctl explain {cause.id})"


def _loop(change: LoopChange, sources: Sources) -> Iterator[str]:
    old, new = verdicts.facts(change.before.loop), verdicts.facts(change.after.loop)
    place = verdicts.place(change.after.loop.place, sources)
    for fact in _LOOP_FACTS:
        if old[fact] != new[fact]:
            yield f"{fact} in the loop at {place}: {text_of(old[fact])} -> {text_of(new[fact])}"


def _name(consumer: Consumer, pair: ProfileComparison) -> str:
    if not isinstance(consumer, Method):
        return content.ACTIVITIES[consumer]
    methods = [x.time.consumer for x in pair.changes if isinstance(x.time.consumer, Method)]
    return names.told_apart([consumer, *methods])[consumer]


def _amount(amount: float, pair: ProfileComparison) -> str:
    if pair.measure == "share":
        return f"{amount:.1%}"
    longer = max(each.total for each in pair.scaled)
    size, unit = next((each for each in _UNITS if longer >= each[0]), _UNITS[-1])
    return f"{amount / size:.{2 if longer < 100 * size else 0}f} {unit}"


def _sampled(profile: Profile) -> str:
    total, score = profile.samples.total, profile.benchmark and profile.benchmark.score
    scored = score and f" JMH's score is {'about ' * score.is_rough}{score.value:g} {score.unit}."
    return (
        f"JDK {profile.jvm.release}: {total:,} samples, for {total * profile.period:.2f} s of CPU"
        f" time in {profile.seconds:.1f} s.{scored or ''}"
    )


def _about_the_runs(pair: ProfileComparison) -> Iterator[str]:
    yield _MEASURES[pair.measure]
    flags = [f"{name}={old}->{new}" for name, (old, new) in pair.other_flags.items()]
    if flags:
        more = f" and {len(flags) - _MOST_FLAGS} more" * (len(flags) > _MOST_FLAGS)
        yield f"Flags that differ: {', '.join(flags[:_MOST_FLAGS])}{more}."


def _dim(said: str) -> Iterator[Line]:
    return ([(line, "dim")] for line in wrapped(said, 0))


def _smallest(pair: ProfileComparison, chance: Chance) -> str:
    total = pair.scaled[0].total
    rises = [
        f"{_amount(amount, pair)} to {_amount(chance.least_above(amount), pair)}"
        for amount in (0, _EXAMPLE_SHARE * total, total)
    ]
    in_total = f", and the total from {rises[2]}" * (pair.measure != "share")
    return (
        "Runs of one program differ too, so a small change cannot be seen. To show, a method had"
        f" to go at least from {rises[0]}, or from {rises[1]}{in_total}."
    )


def as_json(run: RunComparison) -> Json:
    """The keys that a comparison adds."""
    return {
        "same": run.same,
        "comparisons": list(map(_pair_json, run.pairs)),
        "only_before": list(map(label_of, run.only_before)),
        "only_after": list(map(label_of, run.only_after)),
    }


def _pair_json(pair: ProfileComparison) -> Json:
    before, after = (each.total for each in pair.scaled)
    chance = pair.chance
    least_total = chance.least_above(before) if chance and pair.measure != "share" else None
    return {
        "label": label_of(pair.after),
        "same": pair.same,
        "message": conclusion(pair),
        "measure": pair.measure,
        "before": before,
        "after": after,
        "total_changed": pair.has_other_total,
        "smallest_new": chance and chance.least_above(0),
        "smallest_total": least_total,
        "changes": list(map(_change_json, pair.changes)),
        "causes": list(map(_cause_json, pair.other_causes)),
        "loops": list(map(_loop_json, pair.other_loops)),
        "collectors": to_builtins(pair.collectors),
        "flags": pair.other_flags,
    }


def _change_json(change: ExplainedChange) -> Json:
    time = change.time
    method = time.consumer if isinstance(time.consumer, Method) else None
    return {
        "kind": "method" if method else time.consumer,
        "method": method and str(method),
        "signature": method and method.signature,
        "before": time.before,
        "after": time.after,
        "callee": time.callee and str(time.callee),
        "tiers": change.tiers,
        "causes": list(map(_cause_json, change.causes)),
        "loops": list(map(_loop_json, change.loops)),
    }


def _cause_json(change: CauseChange) -> Json:
    return {"id": change.cause.id, "before": change.before, "after": change.after}


def _loop_json(change: LoopChange) -> Json:
    before, after = (verdicts.loop_json(each.loop) for each in (change.before, change.after))
    return {"before": before, "after": after}
