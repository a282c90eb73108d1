"""The verdicts on what a method calls, each under its call."""

from collections.abc import Iterator

from hsdisctl.asm.following import is_uncounted
from hsdisctl.asm.result import Callee, Shown, WhyNotFollowed
from hsdisctl.explain import calls
from hsdisctl.explain.wording import counted
from hsdisctl.model.java.names import java_name
from hsdisctl.model.java.sources import Sources
from hsdisctl.render import text, verdicts, why
from hsdisctl.render.asm import origin
from hsdisctl.render.layout import labels_of
from hsdisctl.render.text import Line
from hsdisctl.render.why import Json

_INDENT = "  "
_OBSTACLES: dict[WhyNotFollowed, str] = {
    "virtual": "The call is virtual, so its target is not known.",
    "unknown-target": "Neither a compile log nor the code tells where the call goes.",
    "native": "That is a native method, whose code is not the JIT's.",
    "interpreted": "That was never compiled, and runs in the interpreter.",
    "lower-tier": "That never got C2 code, and runs in C1's.",
    "not-compiled": "No C2 code of that was found.",
    "not-recorded": "Its code was not recorded. Add its name to the command.",
    "too-deep": "It is over {depth} deep. --depth follows calls further.",
    "too-many": "Too many methods are called to follow them all. Add its name to the command.",
}


def verdict_lines(shown: Shown, sources: Sources, full: bool, in_full: bool) -> Iterator[Line]:
    """The table of its loops and the reasons, which are all given `in_full`."""
    labels = labels_of(shown.verdict, unfolded=full)
    headings, loops = verdicts.table(shown.verdict.loops, labels, sources)
    if loops:
        yield []
        yield from text.table(headings, [cells for _, cells in loops])
    yield from verdicts.remarks(shown.verdict, labels)
    yield from (why.in_full if in_full else why.costs)(shown.why, sources)


def lines(shown: Shown, sources: Sources, apart: set[int]) -> Iterator[Line]:
    """`apart` has the ids of the verdicts that are shown elsewhere. Those shown here join them."""

    def under(calls: list[Callee]) -> Iterator[Line]:
        distinct = {(x.place[:1], x.name, x.code and x.code.compilation.id): x for x in calls[::-1]}
        for callee in (each for each in calls if each in distinct.values()):
            is_new = callee.code and not callee.is_repeat and id(callee.code.verdict) not in apart
            yield []
            yield _heading(callee, sources, is_apart=not is_new)
            if callee.code and is_new:
                apart.add(id(callee.code.verdict))
                own = verdict_lines(callee.code, sources, full=False, in_full=False)
                deeper = under([each for each in shown.callees if each.caller is callee.code])
                yield from ([_INDENT, *line] if line else line for line in (*own, *deeper))

    return under([each for each in shown.callees if each.depth == 1])


def obstacle(callee: Callee) -> str:
    assert callee.obstacle
    said = _OBSTACLES[callee.obstacle].format(depth=counted(callee.depth - 1, "call"))
    call = callee.site and callee.site.call
    if call and callee.obstacle == "virtual" and call.receivers:
        return f"{said} The profile saw {calls.receivers(call)}."
    if call and callee.obstacle in ("virtual", "interpreted") and is_uncounted(call):
        return f"{said} C2 had seen too few calls to know better: warm up with short inputs first."
    return said


def as_json(callee: Callee) -> Json:
    code = callee.code
    return {
        "method": callee.name,
        "signature": code and code.method.signature,
        "caller": str(callee.caller.method),
        "source": verdicts.frames_json(callee.place),
        "depth": callee.depth,
        "compile_id": code and code.blob.origin.compile_id,
        "loops": code and verdicts.as_json(code.verdict)["loops"],
        "allocations": code and why.as_json(code.why)["allocations"],
        "not_followed": callee.obstacle and {"id": callee.obstacle, "message": obstacle(callee)},
    }


def _heading(callee: Callee, sources: Sources, is_apart: bool) -> Line:
    call = f"{verdicts.place(callee.place, sources)} calls " if callee.place else "It calls "
    if not callee.code:
        return [(f"{call}{callee.name}, which is not followed. {obstacle(callee)}", "dim")]
    name = java_name(callee.code.method)
    after = ", whose verdicts are shown apart" if is_apart else f"  {origin.compiler(callee.code)}"
    return [call, (name, "bold"), after]
