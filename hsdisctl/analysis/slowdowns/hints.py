"""What may be slow, though a profile cannot prove it. A hint has no cost, and is no cause."""

from msgspec import Struct

from hsdisctl.model.jit_state import BranchProfile
from hsdisctl.model.samples import Samples, totals
from hsdisctl.model.stack import Frame

_LEAST_SHARE = 0.2
_LEAST_RUNS = 1000
_LEAST_EACH_WAY = 0.35


class EvenBranch(Struct, frozen=True):
    """A CPU mispredicts it often, unless its ways follow a pattern. The counts do not say which."""

    site: Frame
    taken_share: float


def even_branch(samples: Samples) -> EvenBranch | None:
    """In the hottest method, among the branches that ran nearly as often as any."""
    by_method = totals((x.frames[0].method, n) for x, n in samples.innermost() if x.frames)
    method = next(iter(by_method), None)
    state = samples.jit.of(method) if samples.jit and method else None
    if not state or by_method[state.method] < _LEAST_SHARE * samples.total:
        return None
    least = max(max(map(_runs, state.branches), default=0) / 2, _LEAST_RUNS)
    for branch in state.branches:
        runs = _runs(branch)
        if runs >= least and min(branch.taken, branch.not_taken) >= _LEAST_EACH_WAY * runs:
            site = _with_line(Frame(state.method, branch.bci), samples)
            return EvenBranch(site, branch.taken / runs)
    return None


def _runs(branch: BranchProfile) -> int:
    return branch.taken + branch.not_taken


def _with_line(site: Frame, samples: Samples) -> Frame:
    """The JIT's counts have no lines, but the code that it made from them may."""
    frames = (stack[0] for each in samples.code for stack in each.blob.stacks() if stack)
    return next((x for x in frames if (x.method, x.bci) == (site.method, site.bci)), site)
