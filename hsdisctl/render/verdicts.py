"""The words and the JSON for a verdict. In JSON, what the code does not tell is null."""

from collections import Counter
from collections.abc import Sequence

from hsdisctl.analysis.loops import Loop
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.java.sources import Sources
from hsdisctl.listing.marks import Stack
from hsdisctl.render.layout import Row
from hsdisctl.render.text import Line, Part, text_of

FACTS = ("Step", "Vectors", "Range checks", "Calls", "Barriers", "Allocations", "Instructions")

_UNKNOWN: Part = ("unknown", "warning")
_MOST_NAMES = 3


def table(
    loops: Sequence[Loop], rows: Sequence[Row], sources: Sources
) -> tuple[list[str], list[tuple[Loop, list[Part]]]]:
    """The headings, and the cells for each loop. Loops that only serve a main loop are dim."""
    labels = {row.instruction.address: row.label for row in rows}
    columns = [name for name in FACTS if name != "Allocations" or any(x.allocations for x in loops)]
    lines = []
    enclosing: list[Loop] = []
    for loop in loops:
        enclosing = [each for each in enclosing if each.depth < loop.depth]
        if not loop.is_from_java and any(each.is_from_java for each in loops):
            continue
        said = facts(loop)
        name = f"{'  ' * len(enclosing)}{labels[loop.address]} {loop.role}"
        cells = [(name, "bold"), place(loop.place, sources), *(said[each] for each in columns)]
        if loop.role in ("pre", "post", "builtin"):
            cells = [(text_of(cell), "dim") for cell in cells]
        lines.append((loop, cells))
        enclosing.append(loop)
    return ["Loop", "Source", *columns], lines


def remarks(verdict: Verdict, rows: Sequence[Row], sources: Sources) -> list[Line]:
    """What goes under the table, or in its place. A call may be what C2 made of a loop."""
    if not verdict.is_followed or verdict.loops:
        return []
    names = list(dict.fromkeys(verdict.calls or ()))
    return [[f"No loops. Calls: {_few(names)}" if names else "No loops."]]


def as_json(verdict: Verdict) -> dict[str, object]:
    """The keys that a verdict adds to its compilation."""
    return {"loops": list(map(loop_json, verdict.loops)), "calls": verdict.calls}


def loop_json(loop: Loop) -> dict[str, object]:
    return {
        "address": hex(loop.address),
        "role": loop.role,
        "depth": loop.depth,
        "source": frames_json(loop.place),
        "step": loop.step,
        "vector_bits": loop.vectors.bits,
        "vector_operations": loop.vectors.operations,
        "range_checks": loop.range_checks,
        "calls": loop.calls,
        "barriers": loop.barriers,
        "allocations": loop.allocations,
        "size": len(loop.addresses),
    }


def frames_json(stack: Stack) -> list[dict[str, object]]:
    return [{"method": f"{each.holder}::{each.name}", "line": each.line} for each in stack]


def facts(loop: Loop) -> dict[str, Part]:
    checks = loop.range_checks
    cells: tuple[Part, ...] = (
        str(loop.step or "-"),
        _vectors(loop),
        _UNKNOWN if checks is None else (f"{checks} left", "warning") if checks else "none",
        calls(loop.calls),
        _listed(loop.barriers),
        (str(loop.allocations), "warning") if loop.allocations else "none",
        str(len(loop.addresses)),
    )
    return dict(zip(FACTS, cells, strict=True))


def calls(names: Sequence[str] | None) -> Part:
    return _listed(names and [f"{len(names)}: {_few(list(Counter(names)))}"])


def caption(loop: Loop) -> str:
    """For the head of the loop in a listing."""
    if loop.role == "strip":
        return "strip loop: polls for a safepoint between runs of its inner loop"
    words = [f"{loop.role} loop"]
    if loop.step:
        words.append(f"step {loop.step}")
    if loop.vectors.bits:
        words.append(f"{loop.vectors.bits}-bit vectors")
    if loop.range_checks:
        words.append(f"{loop.range_checks} range check{'s' * (loop.range_checks > 1)}")
    return ", ".join(words)


def place(stack: Stack, sources: Sources) -> str:
    if not stack:
        return "?"
    frame = stack[0]
    return f"{sources.of(frame.holder).name}:{frame.line}" if frame.line else frame.method


def inlining(stack: Stack, sources: Sources) -> str:
    """Where inlined code came in, with the frames between folded away."""
    if len(stack) < 2:
        return ""
    between = len(stack) - 2
    through = f" through {stack[1].method if between == 1 else f'{between} methods'}" * bool(
        between
    )
    return f"{stack[0].method}, inlined at {place(stack[-1:], sources)}{through}"


def _vectors(loop: Loop) -> Part:
    vectors = loop.vectors
    if vectors.bits is None:
        return (
            (f"SVE, width unknown ({_few(vectors.operations)})", "good")
            if vectors.operations
            else _UNKNOWN
        )
    return (
        (f"{vectors.bits}-bit ({_few(vectors.operations)})", "good") if vectors.bits else "scalar"
    )


def _listed(names: Sequence[str] | None) -> Part:
    return _UNKNOWN if names is None else (", ".join(names), "warning") if names else "none"


def _few(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMES]) + ", ..." * (len(names) > _MOST_NAMES)
