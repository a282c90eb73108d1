"""Flame graphs: the callers are on top, and a frame is as wide as its share of the samples."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import count

from msgspec import Struct

from hsdisctl.model.compilers import TOP_TIER, Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import told_apart
from hsdisctl.model.samples import Activation, SampledStack, Weight, totals
from hsdisctl.render import html
from hsdisctl.render.html import Html, element
from hsdisctl.render.profile import collapsed

MOST_FRAMES = 5000
"""The narrowest frames beyond this many are left out, to keep the page quick."""

_SLIVER = 0.005
"""Frames that are narrower than this share do not make the graph's window taller."""
_KINDS = {
    "top": "top tier",
    "inlined": "inlined in the top tier",
    "c1": "C1",
    "interpreter": "interpreter",
    "jvm": "JVM",
    "native": "native",
    "unknown": "unknown",
}


class CodeLocation(Struct, frozen=True):
    """Where in a compilation the code of a frame is."""

    compilation: Compilation
    methods: tuple[Method, ...]
    """From the compiled method in to the frame's own."""


class _Step(Struct, frozen=True, cache_hash=True):
    """One frame of one stack."""

    subject: Method | str
    kind: str
    position: CodeLocation | None = None


_Path = tuple[Sequence[_Step], Weight]


class Box(Struct):
    """The samples that have the same frames down to this one."""

    subject: Method | str
    depth: int
    start: Weight
    weight: Weight
    kinds: Mapping[str, Weight]
    positions: Mapping[CodeLocation, Weight]
    """Both begin with the heaviest."""


class Graph(Struct, frozen=True):
    boxes: list[Box]
    """From left to right, with a caller before its callees."""
    weight: Weight
    is_complete: bool


def of_stacks(stacks: Iterable[SampledStack]) -> Graph:
    steps = cache(_steps)
    cut = [_Step(collapsed.CUT, "unknown")]
    return _graph(
        [
            (cut * x.is_cut + [y for each in x.activations[::-1] for y in steps(each)], x.weight)
            for x in stacks
        ]
    )


def of_inlining(stacks: Iterable[SampledStack], compile_id: int | None) -> Graph:
    """The time within one compilation, without the calls that it makes."""
    innermost = totals((each.activations[0], each.weight) for each in stacks)
    return _graph(
        [
            (_steps(each), weight)
            for each, weight in innermost.items()
            if each.compilation and each.compilation.id == compile_id
        ]
    )


def markup(graph: Graph, total: Weight, link: Callable[[Box], str | None], id_: str = "") -> Html:
    """`link` gives the id of a frame's code. The shares are of `total`."""
    names = told_apart(x.subject for x in graph.boxes if isinstance(x.subject, Method))

    def frame(box: Box) -> Html:
        name = box.subject if isinstance(box.subject, str) else names[box.subject]
        kinds = ", ".join(f"{n / box.weight:.0%} {_KINDS[kind]}" for kind, n in box.kinds.items())
        left, width, code = box.start / graph.weight, box.weight / graph.weight, link(box)
        return element(
            "a",
            html.split_name(name)[1],
            class_=next(iter(box.kinds)),
            href=f"#{code}" if code else "",
            style=f"--left:{left:.7f};--width:{width:.7f};--depth:{box.depth}",
            title=f"{name}\n{box.weight / total:.2%} of the samples: {kinds}",
        )

    used = {next(iter(box.kinds)) for box in graph.boxes}
    rows = max(box.depth for box in graph.boxes) + 1
    wide = (box.depth for box in graph.boxes if box.weight >= _SLIVER * graph.weight)
    wide_rows = max(wide, default=0) + 2
    return element(
        "div",
        element(
            "div",
            (element("span", title, class_=kind) for kind, title in _KINDS.items() if kind in used),
            element("label", element("input", type="checkbox"), " A click zooms"),
            element("button", "Zoom out", hidden="hidden"),
            element("output"),
            class_="legend",
        ),
        element(
            "div",
            element("div", map(frame, graph.boxes), class_="frames", style=f"--rows:{rows}"),
            class_="window",
            style=f"--wide-rows:{wide_rows}",
        ),
        class_="flame" + " partial" * (not graph.is_complete),
        id=id_,
    )


def _graph(paths: Sequence[_Path]) -> Graph:
    """It grows at its widest frame, so that the limit takes only the narrowest."""
    boxes: list[Box] = []
    waiting: list[tuple[Weight, int, Box, list[_Path]]] = []
    arrivals = count()

    def offer(paths: Sequence[_Path], depth: int, start: Weight) -> None:
        for box, through in _callees(paths, depth, start):
            heapq.heappush(waiting, (-box.weight, next(arrivals), box, through))

    offer(paths, 0, 0)
    while waiting and len(boxes) < MOST_FRAMES:
        _, _, box, through = heapq.heappop(waiting)
        boxes.append(box)
        offer(through, box.depth + 1, box.start)
    boxes.sort(key=lambda box: (box.start, box.depth))
    return Graph(boxes, sum(weight for _, weight in paths), is_complete=not waiting)


def _callees(
    paths: Sequence[_Path], depth: int, start: Weight
) -> Iterator[tuple[Box, list[_Path]]]:
    """The widest is on the left."""
    through: dict[Method | str, list[_Path]] = defaultdict(list)
    for path in paths:
        if depth < len(path[0]):
            through[path[0][depth].subject].append(path)
    weights = totals((subject, sum(n for _, n in its)) for subject, its in through.items())
    for subject, weight in weights.items():
        steps = totals((path[depth], n) for path, n in through[subject]).items()
        kinds = totals((step.kind, n) for step, n in steps)
        positions = totals((step.position, n) for step, n in steps if step.position)
        yield Box(subject, depth, start, weight, kinds, positions), through[subject]
        start += weight


def _steps(activation: Activation) -> list[_Step]:
    """Outermost first."""
    methods = tuple(frame.method for frame in reversed(activation.frames))
    compilation, kind = activation.compilation, _kind(activation)
    if not methods:
        return [_Step(name, kind) for name in collapsed.names(activation)]
    return [
        _Step(
            method,
            "inlined" if depth and kind == "top" else kind,
            CodeLocation(compilation, methods[: depth + 1]) if compilation else None,
        )
        for depth, method in enumerate(methods)
    ]


def _kind(activation: Activation) -> str:
    if activation.compilation:
        return "top" if activation.tier == TOP_TIER else "c1"
    return activation.activity if activation.activity in _KINDS else "jvm"
