"""The collector's barriers, the fences and the atomic instructions in a piece of code."""

from collections.abc import Sequence

from hsdisctl.analysis.cold import COLLECTOR, Cold
from hsdisctl.analysis.flow import Flow

_COLLECTORS = {
    "g1-pre-barrier": "SATB pre-write",
    "g1-post-barrier": "G1 post-write",
    "zgc-load-barrier": "ZGC load",
    "zgc-store-barrier": "ZGC store",
    "card-mark": "card mark",
}
ORDERING = {"fence": "fence", "ordered-access": "acquire/release", "atomic-update": "atomic"}


def find_barriers(flow: Flow, cold: Cold, blocks: Sequence[int]) -> tuple[str, ...]:
    """Each kind once. `blocks` include the slow paths."""
    usual = [block for block in blocks if block not in cold.blocks]
    idioms = [flow.code.idioms.get(row, ()) for row in flow.rows_in(usual)]
    found = {name for names in idioms if "g1-fence" not in names for name in names}
    names = [name for idiom, name in (_COLLECTORS | ORDERING).items() if idiom in found]
    calls_collector = any(call.kind == "collector" for call in flow.calls_in(usual))
    has_collector = calls_collector or any(cold.slow_paths.get(x) == COLLECTOR for x in blocks)
    return ("GC", *names) if has_collector and found.isdisjoint(_COLLECTORS) else tuple(names)
