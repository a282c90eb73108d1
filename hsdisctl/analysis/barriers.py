"""The collector's barriers, the fences and the atomic instructions in a piece of code."""

import re
from collections.abc import Collection

from hsdisctl.analysis.cold import COLLECTOR, Cold
from hsdisctl.analysis.flow import ControlFlowGraph

_COLLECTORS = {
    "g1-pre-barrier": "SATB pre-write",
    "g1-post-barrier": "G1 post-write",
    "shenandoah-load-barrier": "Shenandoah load",
    "zgc-load-barrier": "ZGC load",
    "zgc-store-barrier": "ZGC store",
    "card-mark": "card mark",
}
_ORDERING = {"fence": "fence", "ordered-access": "acquire/release", "atomic-update": "atomic"}
_ROUTINES = {
    "g1-pre-barrier": "ref_field_pre|barrier_pre|pre_barrier|wb_pre",
    "g1-post-barrier": "write_barrier_post",
    "shenandoah-load-barrier": "reference_barrier",
    "zgc-load-barrier": "load_barrier",
    "zgc-store-barrier": "store_barrier",
}
"""What each barrier's slow path calls."""
_OWN_ORDERING = {"g1-fence", "entry-barrier"}
"""Idioms that hold a fence of the JVM's own, which is not reported."""


def find_barriers(cfg: ControlFlowGraph, cold: Cold, blocks: Collection[int]) -> tuple[str, ...]:
    """Each kind once. `blocks` include the slow paths."""
    usual = (block for block in blocks if block not in cold.blocks)
    idioms = (cfg.code.idioms.get(index, ()) for index in cfg.indexes_in(usual))
    found = {name for names in idioms if _OWN_ORDERING.isdisjoint(names) for name in names}
    called = " ".join({call.name for call in cfg.calls_in(blocks) if call.kind == "collector"})
    if "shenandoah" in called.lower():  # its barriers all begin as G1's pre-barrier does
        found.discard("g1-pre-barrier")
    found.update(idiom for idiom, names in _ROUTINES.items() if re.search(names, called))
    if "g1-post-barrier" in found:  # Graal has its end in line, which marks a card
        found.discard("card-mark")
    names = [name for idiom, name in (_COLLECTORS | _ORDERING).items() if idiom in found]
    has_collector = called or any(cold.slow_paths.get(x) == COLLECTOR for x in blocks)
    return ("GC", *names) if has_collector and found.isdisjoint(_COLLECTORS) else tuple(names)
