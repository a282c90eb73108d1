"""The words for each vectorisation blocker."""

from hsdisctl.analysis.loops.blockers import Blocker

_MESSAGES = {
    ("flag", ""): "{} rules vectors out.",
    ("call", ""): "It calls {}, and a loop with a call in it is never vectorised.",
    ("call", "remainder"): "% on floating-point numbers is a call of {}. Where rounding allows, "
    "x - y * Math.floor(x / y) needs none.",
    ("branch", "call"): "It branches, and one side calls {}. That side may never run, and still "
    "keeps the loop scalar.",
    ("allocation", ""): "It allocates an object.",
    ("barrier", ""): "It has a barrier ({}), which must run for each element in turn.",
    ("not-counted", ""): "Its trip count is not known on entry. That takes an int counter, a "
    "constant step, and a limit that does not change.",
    ("not-counted", "long"): "Its counter is a long. Count in an int.",
    ("indirect-index", ""): "An address depends on a value that the loop loads, as in a[b[i]] or "
    "a[i].field.",
    ("range-check", ""): "A range check stays in it. C2 removes one only where the index is a "
    "multiple of the counter plus a fixed offset.",
    ("branch", "if"): "It branches. Arithmetic, masks, Math.min and Math.max need no branch.",
    ("branch", "exit"): "It may end early, by a break, a return or a throw, or on a path that has "
    "not run yet.",
    ("branch", "select"): "It chooses between two values, which this JDK does not vectorise. "
    "Arithmetic, masks, Math.min and Math.max need no choice.",
    ("dependence", "memory"): "An iteration reads an element that an earlier one has just written.",
    ("dependence", "variable"): "Each iteration needs a value that the one before it computed.",
    ("stride", "computed"): "An index is computed, and does not move by one element at a time.",
    ("stride", "gaps"): "It skips elements, and a vector takes only neighbours.",
    ("stride", "backwards"): "It walks forwards in one place and backwards in another.",
    ("overlap", ""): "It reads and writes at different offsets in arrays that may be the same "
    "one. Use one index for both, or JDK 26, which checks for overlap at run time.",
    ("operation", "division"): "C2 has no vector form of integer division or remainder.",
    ("operation", "sizes"): "It mixes elements of different sizes, which takes a newer JDK.",
    ("operation", "subwords"): "It converts between byte, short or char and another size, which "
    "this JDK does not vectorise. The Vector API can.",
    ("few-iterations", ""): "C2 hardly unrolled it, as when the profile saw only a few iterations. "
    "Warm it up with realistic data.",
    ("large-body", ""): "Its body is too large for C2 to unroll, which it must do first. Split "
    "the loop, or raise -XX:LoopUnrollLimit.",
    ("reduction", "float"): "A floating-point total must take its elements in order. Keep one "
    "total for each lane, in an array or with the Vector API.",
    ("reduction", "fused"): "Its total is a chain of Math.fma, whose steps must run in order. "
    "Keep one total for each lane, with the Vector API.",
    ("reduction", "by hand"): "It is unrolled by hand into several floating-point totals, which "
    "C2 does not pack into one vector. The Vector API can.",
    ("reduction", "any"): "It folds its elements into a total, which JDK 8 never vectorises.",
    ("reduction", "plain"): "It only folds its elements into a total, and this JDK vectorises that "
    "only along with other work.",
}


def message(blocker: Blocker) -> str:
    return _MESSAGES[blocker.id, blocker.variant].format(blocker.subject)


def as_json(blocker: Blocker) -> dict[str, object]:
    return {"id": blocker.id, "message": message(blocker), "inferred": blocker.id != "flag"}
