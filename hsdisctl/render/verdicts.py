"""The words and the JSON for a verdict. In JSON, what the code does not tell is null."""

from collections.abc import Mapping, Sequence

from hsdisctl.analysis.loops.blockers import Blocker
from hsdisctl.analysis.loops.vectors import Vectors
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.model.java.names import is_in_jdk, short_name
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.stack import Stack
from hsdisctl.render import blockers
from hsdisctl.render.text import Fragment, Line, text_of

FACTS = ("Step", "Vectors", "Range checks", "Calls", "Barriers", "Allocations", "Instructions")

_UNKNOWN: Fragment = ("unknown", "warning")
_MOST_NAMES = 3
_MOST_REASONS = 5


def table(
    loops: Sequence[Loop], labels: Mapping[int, str], sources: Sources, every: bool = False
) -> tuple[list[str], list[tuple[Loop, list[Fragment]]]]:
    """The headings, and the cells for each loop. Loops that only serve a main loop are dim.

    Unless `every` loop is wanted, the JIT's own have a row only in a method that has no others.
    """
    shows_jits = every or not any(each.is_from_java for each in loops)
    columns = [name for name in FACTS if name != "Allocations" or any(x.allocations for x in loops)]
    lines = []
    enclosing: list[Loop] = []
    for loop in loops:
        enclosing = [each for each in enclosing if each.depth < loop.depth]
        if not (loop.is_from_java or shows_jits) or (loop.role == "harness" and not every):
            continue
        said = facts(loop)
        name = f"{'  ' * len(enclosing)}{labels.get(loop.address, '')} {loop.role}"
        cells = [(name, "bold"), place(loop.place, sources), *(said[each] for each in columns)]
        if loop.role in ("pre", "post", "builtin", "harness"):
            cells = [(text_of(cell), "dim") for cell in cells]
        lines.append((loop, cells))
        enclosing.append(loop)
    return ["Loop", "Source", *columns], lines


def remarks(verdict: Verdict, labels: Mapping[int, str]) -> list[Line]:
    """What goes under the table, or in its place."""
    if not verdict.is_followed:
        return []
    if all(loop.role == "harness" for loop in verdict.loops):
        return [_without_loops(verdict)]
    named = [(labels.get(loop.address, loop.role), loop) for loop in verdict.loops]
    endless: list[Line] = [
        [(f"{name}: ", "bold"), (_no_exit(x), "warning")] for name, x in named if x.is_endless
    ]
    return [*endless, *_why_scalar(named)]


def _no_exit(loop: Loop) -> str:
    field = loop.awaited and f"`{loop.awaited}` is read once, before it. If it waits for that"
    return f"The loop has no exit. {field or 'If it waits for a'} field, make that volatile."


def _without_loops(verdict: Verdict) -> Line:
    """A call may be what C2 made of a loop."""
    named = {
        "Allocates": [each.type or "an object" for each in verdict.allocations],
        "Calls": _without_packages(verdict.usual_callees or ()),
        "Barriers": verdict.barriers,
    }
    said = [f"{word}: {few(list(dict.fromkeys(names)))}" for word, names in named.items() if names]
    if verdict.loops:
        none = "No loops but the one in which JMH measures"
    else:
        none = "No loops" if verdict.is_decoded else "No loops in what was decoded"
    return [f"{none}. {'. '.join(said)}".rstrip()]


def _why_scalar(named: Sequence[tuple[str, Loop]]) -> list[Line]:
    """Each reason once, with the loops that it holds for."""
    held: dict[Blocker, list[str]] = {}
    for name, loop in named:
        for each in loop.why_scalar:
            held.setdefault(each, []).append(name)
    if not held:
        return []
    lines: list[Line] = [[], [("Why scalar", "bold"), (" (inferred from the code)", "dim")]]
    for each, names in list(held.items())[:_MOST_REASONS]:
        lines.append(["  ", (f"{few(names)}: ", "bold"), blockers.message(each)])
    if len(held) > _MOST_REASONS:
        lines.append([(f"  and {len(held) - _MOST_REASONS} more, which --json gives", "dim")])
    return lines


def as_json(verdict: Verdict) -> dict[str, object]:
    """The keys that a verdict adds to its compilation."""
    return {
        "loops": list(map(loop_json, verdict.loops)) if verdict.is_followed else None,
        "calls": verdict.calls,
        "callees": verdict.usual_callees,
        "barriers": verdict.barriers,
    }


def loop_json(loop: Loop) -> dict[str, object]:
    return {
        "address": hex(loop.address),
        "role": loop.role,
        "depth": loop.depth,
        "source": frames_json(loop.place),
        "step": loop.step,
        "vector_use": loop.vectors.use,
        "vector_bits": loop.vectors.bits,
        "vector_operations": loop.vectors.operations,
        "range_checks": loop.range_checks,
        "calls": loop.calls,
        "callees": _callees(loop),
        "may_skip_calls": None if loop.calls is None else loop.may_skip_calls,
        "no_exit": _no_exit(loop) if loop.is_endless else None,
        "barriers": loop.barriers,
        "allocations": _allocations(loop),
        "why_scalar": list(map(blockers.as_json, loop.why_scalar)),
        "size": len(loop.addresses),
    }


def frames_json(stack: Stack) -> list[dict[str, object]]:
    return [{"method": str(each.method), "line": each.line} for each in stack]


def facts(loop: Loop) -> dict[str, Fragment]:
    checks, made = loop.range_checks, _allocations(loop)
    cells: tuple[Fragment, ...] = (
        str(loop.step or "-"),
        "-" if loop.role == "harness" else _vectors(loop.vectors),
        _UNKNOWN if checks is None else (f"{checks} left", "warning") if checks else "none",
        calls(_callees(loop), loop.may_skip_calls),
        _listed(loop.barriers),
        _UNKNOWN if made is None else (str(made), "warning") if made else "none",
        str(len(loop.addresses)),
    )
    return dict(zip(FACTS, cells, strict=True))


def calls(names: Sequence[str] | None, are_on_a_branch: bool = False) -> Fragment:
    where = " on a branch" * are_on_a_branch
    return _listed(names and [f"{len(names)}{where}: {few(_without_packages(names))}"])


def _callees(loop: Loop) -> Sequence[str] | None:
    return loop.callees or loop.calls


def _allocations(loop: Loop) -> int | None:
    """Where its calls are unknown, so are those that allocate."""
    return loop.allocations or (None if loop.calls is None else 0)


def _without_packages(names: Sequence[str]) -> list[str]:
    """Each once."""
    return list(dict.fromkeys(name.rpartition(".")[2] for name in names))


def caption(loop: Loop) -> str:
    """For the head of the loop in a listing."""
    if loop.role == "strip":
        return "strip loop: polls for a safepoint between runs of its inner loop"
    if loop.role == "harness":
        return "harness loop: JMH calls the benchmark in it"
    return ", ".join([f"{loop.role} loop", *traits(loop)])


def traits(loop: Loop) -> list[str]:
    """Such as `step 16` and `256-bit vectors`. A strip loop does no work, and has none."""
    if loop.role == "strip":
        return []
    parts = []
    if loop.step:
        parts.append(f"step {loop.step}")
    if loop.vectors.bits:
        parts.append(f"{loop.vectors.bits}-bit vectors")
    if loop.vectors.use in ("serial-reduction", "boxed"):
        parts.append("boxed vectors" if loop.vectors.use == "boxed" else "summed lane by lane")
    if loop.range_checks:
        parts.append(f"{loop.range_checks} range check{'s' * (loop.range_checks > 1)}")
    return parts


def place(stack: Stack, sources: Sources) -> str:
    if not stack:
        return "?"
    frame = stack[0]
    if not frame.line:
        return short_name(frame.method)
    return f"{sources.name_of(frame.method.holder)}:{frame.line}"


def whereabouts(stack: Stack, sources: Sources) -> str:
    """Its line and, if that is in the JDK, the program's own line that led there."""
    own = [frame for frame in stack if not is_in_jdk(frame.method.holder)]
    ends = dict.fromkeys((*stack[:1], *own[:1]))
    return " from ".join(place((each,), sources) for each in ends)


def inlining(stack: Stack, sources: Sources) -> str:
    """Where inlined code came in, with the frames between folded away."""
    if len(stack) < 2:
        return ""
    inner, *between, outer = stack
    said = f"{short_name(inner.method)}, inlined at {place((outer,), sources)}"
    if len(between) > 1:
        return f"{said} through {len(between)} methods"
    return f"{said} through {short_name(between[0].method)}" if between else said


def _vectors(vectors: Vectors) -> Fragment:
    width = f"{vectors.bits}-bit" if vectors.bits else "SVE, width unknown"
    match vectors.use:
        case "packed":
            return f"{width} ({few(vectors.operations)})", "good"
        case "serial-reduction":
            return f"{width} ({few(vectors.operations[:1])}), summed lane by lane", "warning"
        case "boxed":
            return "boxed: the Vector API fell back to objects", "bad"
    return "scalar" if vectors.use else _UNKNOWN


def _listed(names: Sequence[str] | None) -> Fragment:
    return _UNKNOWN if names is None else (", ".join(names), "warning") if names else "none"


def few(names: Sequence[str], separator: str = ", ") -> str:
    return separator.join(names[:_MOST_NAMES]) + f"{separator}..." * (len(names) > _MOST_NAMES)
