"""What `check` found, as lines and as JSON."""

from collections.abc import Iterator

from hsdisctl.asm.notes import listed
from hsdisctl.asm.result import Shown
from hsdisctl.check.model import (
    CheckReport,
    Fact,
    Judgement,
    Observation,
    Property,
    PropertyVerdict,
    outcome_of,
)
from hsdisctl.explain import calls, escapes, problems
from hsdisctl.explain.wording import counted
from hsdisctl.model.java.names import short_name
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.stack import Stack
from hsdisctl.render import blockers, verdicts
from hsdisctl.render.asm import callees
from hsdisctl.render.text import Line, Style, text_of
from hsdisctl.render.why import Json

_MOST_SHOWN = 5
_STYLES: dict[PropertyVerdict, Style] = {"holds": "good", "fails": "bad", "unknown": "warning"}
_HOLDS: dict[Property, str] = {
    "vectorised": "Each innermost loop uses vectors, in {}.",
    "no-allocation": "Nothing is allocated, in {}.",
    "no-range-checks": "No range check is repeated, in {}.",
    "compiled": "All of its usual path has top-tier code, in {}.",
    "inlined": "No compiled caller has a hot call of it left.",
}
_WHOLE_LOG = "Let check run the program, or give it a whole -XX:+LogCompilation file of C2's."
_WORDS: dict[Fact, str] = {
    "no-loop": "Its code has no loop. C2 drops a loop whose result is unused, and unrolls a short "
    "one. If the loop is a caller's, name that.",
    "two-versions": "C2 made a scalar version of this loop beside the vector one, and the code "
    "does not tell which of them runs.",
    "builtin-work": "It has no Java loop. Its work is done by the JVM's own routines, or by "
    "vectors outside a loop, which are not judged.",
    "unplaced-loop": "A loop has no source position, so it may be the method's or its caller's. "
    "Start the JVM with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.",
    "unclear-check": "The code does not tell whether a test here is a range check.",
    "allocation-to-throw": "It allocates {name} on a path that throws or catches, and the profile "
    "saw that path run.",
    "may-allocate": "A path that throws or catches may allocate here, and nothing tells whether it "
    "has run.",
    "may-throw": "A path that throws or catches has a call here, and nothing tells whether it has "
    "run.",
    "trapped": "It took a path that C2 had left out ({name}), and that was never compiled. Use all "
    "kinds of data from the start, or keep it hot for longer.",
    "unnamed-routine": "It calls into the JVM, which does not say what for.",
    "inlined": "It is inlined into {name}.",
    "no-caller": "No caller with top-tier code has a hot call of it. Call it from a hot loop.",
    "no-decisions": f"This source does not tell what each caller did with it. {_WHOLE_LOG}",
    "intrinsic": "In {name} the JIT put its own code in place of it. Name that caller instead.",
    "copy-not-recorded": "The code of {name} was not recorded. Name it, and let check run it.",
    "copies-unknown": f"This source does not tell where else it was inlined. {_WHOLE_LOG}",
    "osr-only": "It has only OSR code, which leaves out all that comes before its loop. Call it "
    "more often, with less data.",
    "not-analysed": "Its code is not decoded in full, or is for a CPU or a JIT without verdicts.",
}
_WITHOUT_CALLER = "Call it from a hot loop, so that C2 compiles it there."


def lines(report: CheckReport) -> Iterator[Line]:
    sources = report.subject.sources
    for judgement in report.judgements:
        outcome, label = outcome_of(judgement), f"  [{judgement.label}]" * bool(judgement.label)
        yield [
            (f"{outcome:8}", _STYLES[outcome]),
            (judgement.name, "bold"),
            f"{label}  --{judgement.property}",
        ]
        deciding = _deciding(judgement, sources)
        for each in deciding[:_MOST_SHOWN]:
            where = _where(each, sources)
            yield ["  ", (f"{where}: " * bool(where), "bold"), _message(each)]
            if way := _way(each.way):
                yield [(f"    in {way}", "dim")]
        if len(deciding) > _MOST_SHOWN:
            yield [(f"  and {len(deciding) - _MOST_SHOWN} more, which --json gives", "dim")]
        if not deciding:
            yield [f"  {_summary(judgement, sources)}"]
    for note in _notes(report):
        yield [("note: ", "warning"), note]


def as_json(report: CheckReport) -> Json:
    run, sources = report.subject.run, report.subject.sources
    return {
        "results": [_result(each, sources) for each in report.judgements],
        "notes": _notes(report),
        "exit_status": run and run.ended.status,
        "stopped_by": run and run.ended.stopped_by,
    }


def _result(judgement: Judgement, sources: Sources) -> Json:
    method = judgement.method
    return {
        "method": str(method) if method else judgement.name,
        "signature": method and method.signature,
        "label": judgement.label or None,
        "property": judgement.property,
        "verdict": outcome_of(judgement),
        "message": _summary(judgement, sources),
        "evidence": [
            {
                "id": each.fact,
                "verdict": each.outcome,
                "message": _message(each),
                "source": verdicts.frames_json(_with_lines(each)),
                "through": [str(piece.method) for piece in each.way],
                "loop": each.loop and verdicts.loop_json(each.loop),
            }
            for each in _distinct(judgement, sources)
        ],
    }


def _notes(report: CheckReport) -> list[str]:
    if not report.unlisted:
        return []
    return [
        f"The class file of {listed(report.unlisted)} is not at hand, so an overload that hardly "
        "ran would be missed. Give the parameters of those that must hold."
    ]


def _distinct(judgement: Judgement, sources: Sources) -> list[Observation]:
    """The same thing is often found in a method's own code and again in each copy."""
    found: dict[tuple[str, str], Observation] = {}
    for each in judgement.observations:
        found.setdefault((_where(each, sources), _message(each)), each)
    return list(found.values())


def _deciding(judgement: Judgement, sources: Sources) -> list[Observation]:
    outcome = outcome_of(judgement)
    return [each for each in _distinct(judgement, sources) if each.outcome == outcome]


def _summary(judgement: Judgement, sources: Sources) -> str:
    if outcome_of(judgement) == "holds":
        read = counted(judgement.compilations, "compilation")
        return _HOLDS[judgement.property].format(read)
    first = _deciding(judgement, sources)[0]
    return ": ".join(filter(None, (_where(first, sources), _message(first))))


def _with_lines(found: Observation) -> Stack:
    if not found.code or all(frame.line for frame in found.place):
        return found.place
    return found.code.why.places.with_lines(found.place)


def _where(found: Observation, sources: Sources) -> str:
    if found.place:
        return verdicts.whereabouts(_with_lines(found), sources)
    return short_name(found.code.method) if found.code else ""


def _way(way: tuple[Shown, ...]) -> str:
    """Empty where it is plain: in the method's own code."""
    if not way or (len(way) == 1 and not way[0].copy_of):
        return ""
    first, *called = (short_name(each.method) for each in way)
    start = f"its copy in {first}" if way[0].copy_of else first
    return ", called from ".join([*reversed(called), start])


def _message(found: Observation) -> str:
    if words := _WORDS.get(found.fact):
        return words.format(name=found.name)
    if absence := found.absence:
        is_small = absence.cause in ("trivial", "inlined")
        return f"{absence.message} {_WITHOUT_CALLER if is_small else absence.next_step}"
    if found.callee:
        return f"It calls {found.callee.name}. {callees.obstacle(found.callee)}"
    if found.fact == "range-check":
        if count := found.loop and found.loop.range_checks:
            return f"The loop keeps {counted(count, 'range check')}."
        return "A range check is left here."
    if loop := found.loop:
        said = text_of(verdicts.facts(loop)["Vectors"])
        return " ".join([f"The loop is {said}.", *map(blockers.message, loop.why_scalar)])
    assert found.code
    why = found.code.why
    if allocation := found.allocation:
        cause = escapes.why_kept(allocation, why.flags) or ""
        if site := found.site:
            callee, reason = short_name(site.call.callee), calls.about(site, why.flags)
            cause = f"It may escape into {callee}, the next call that is not inlined. {reason}"
        return f"It allocates: {escapes.what(allocation)}. {cause}".rstrip()
    if site := found.site:
        is_sure = found.fact == "not-inlined"
        opening = "A call of it is left." if is_sure else "A virtual call may reach it."
        return f"{opening} {calls.about(site, why.flags)}"
    if found.fact == "keeps-trapping" and why.history:
        return f"It {problems.storm(why.history, why.compiler)}"
    return (
        f"The JVM discarded its code, because {found.code.compilation.discarded}, and has not "
        "compiled it again. Keep it hot for longer."
    )
