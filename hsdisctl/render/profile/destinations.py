"""Where a method or a frame leads on a profile's page: to its assembly, or else to its source."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

from hsdisctl.analysis.hot_methods import HotCode
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.samples import Samples, Weight, totals
from hsdisctl.model.stack import Frame
from hsdisctl.profile.model import Profile
from hsdisctl.render.asm import panes, source_pane
from hsdisctl.render.layout import Row, lay_out
from hsdisctl.render.profile.flame import Box

_MOST_SOURCES = 100
_LEAST_SHARE = 0.005

_Chain = tuple[Method, ...]
"""A compiled method, and those that were inlined in it, each in the one before."""


class Destinations:
    def __init__(self, profile: Profile, sources: Sources, prefix: str = "") -> None:
        """`prefix` keeps the ids of this profile's sections apart from another's on the page."""
        self.profile, self.sources, self.prefix = profile, sources, prefix
        self.listings = [(x, x.code, lay_out(x.code.verdict)) for x in profile.methods if x.code]
        """The methods that get a section of assembly, with their rows."""
        self._instructions = {
            hot.compilation.id: _hottest_instructions(code, rows, self.of_code(code))
            for hot, code, rows in self.listings
        }
        self._assembly = {
            hot.compilation.method: self.of_code(code) for hot, code, _ in reversed(self.listings)
        }
        blamed = {cause.site.method for cause in profile.causes if cause.site}
        users = {each.method for each in profile.own_methods}
        self.lines = _sampled_lines(profile.samples, sources, blamed, users)
        """For the methods that get a section of source: the weight on each line, with its calls."""
        self._source_ids = {each: f"{prefix}s{number}" for number, each in enumerate(self.lines)}

    def of_code(self, code: HotCode) -> str:
        return f"{self.prefix}c{code.verdict.blob.origin.compile_id}"

    def of_source(self, method: Method) -> str | None:
        return self._source_ids.get(method)

    def of_method(self, method: Method) -> str | None:
        return self._assembly.get(method) or self.of_source(method)

    def of_line(self, site: Frame) -> str | None:
        id_, file = self.of_source(site.method), self.sources.of(site.method.holder)
        is_sampled = Frame(site.method, -1, site.line) in self.lines.get(site.method, {})
        if id_ and site.line and is_sampled and file.line(site.line):
            return source_pane.anchor(id_, site.line)
        return self.of_method(site.method)

    def of_frame(self, box: Box) -> str | None:
        """Its hottest instruction in the code that ran it, if the page has that code."""
        for position in box.positions:
            instructions = self._instructions.get(position.compilation.id, {})
            unsigned = tuple(Method(each.holder, each.name) for each in position.methods)
            # A listing may lack the signatures that tell a sample's overloads apart.
            if found := instructions.get(position.methods) or instructions.get(unsigned):
                return found
        return self.of_method(box.subject) if isinstance(box.subject, Method) else None


def _hottest_instructions(code: HotCode, rows: Sequence[Row], section: str) -> dict[_Chain, str]:
    """For the compiled method, and for each chain of methods that was inlined into it."""
    weights = code.sampled.weights
    best_first = sorted(rows, key=lambda x: (-weights.get(x.instruction.address, 0), bool(x.cold)))
    found: dict[_Chain, str] = {}
    for row in (row for row in best_first if not row.is_padding):
        chain = tuple(frame.method for frame in reversed(row.stack))
        for depth in range(1, len(chain) + 1):
            found.setdefault(chain[:depth], panes.anchor(section, row.instruction.address))
    return found


def _sampled_lines(
    samples: Samples, sources: Sources, *first: Set[Method]
) -> dict[Method, Mapping[Frame, Weight]]:
    """Of the widest methods, and before them of those in `first`.

    A stack counts once for a method, at its innermost line, however often it recurses.
    """
    lines: dict[Method, dict[int | None, Weight]] = defaultdict(lambda: defaultdict(int))
    for stack in samples.stacks:
        outermost_first = (x for each in reversed(stack.activations) for x in each.frames[::-1])
        for method, line in {frame.method: frame.line for frame in outermost_first}.items():
            lines[method][line] += stack.weight
    widest = totals((method, sum(weights.values())) for method, weights in lines.items())
    found: dict[Method, Mapping[Frame, Weight]] = {}
    wide = (method for method, weight in widest.items() if weight >= _LEAST_SHARE * samples.total)
    for method in sorted(wide, key=lambda each: [each not in methods for methods in first]):
        if len(found) == _MOST_SOURCES:
            break
        if any(lines[method]) and sources.of(method.holder).lines:
            found[method] = {Frame(method, -1, line): n for line, n in lines[method].items()}
    return found
