"""Where control goes after a jump."""

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.code import Code
from hsdisctl.analysis.flow import ControlFlowGraph
from hsdisctl.analysis.verdict import analyse
from hsdisctl.model.code import Section
from hsdisctl.model.recording import Jvm
from tests.analysis.loops.support import BASE, POLL, verdict_of

CALL = "callq 0x7f0000000100 ;{runtime_call load_klass_patching}"


@pytest.mark.parametrize(("back_to", "loops"), [("site", 0), ("top", 1)])
def test_a_jump_that_c1_will_patch_is_no_loop(back_to, loops):
    listing = f"nop | top: incl %ebx | site: jmp @stub | retq | stub: {CALL} | jmp @{back_to}"
    assert len(verdict_of(listing, compiler="c1").loops) == loops


SWITCH = "jmpq *(%r10, %r8, 8)"


def graph(listing, **settings):
    verdict = verdict_of(listing, **settings)
    code = Code(verdict.blob)
    return ControlFlowGraph(code, {code.index_at[at]: x for at, x in verdict.callees.items()})


def test_the_fall_through_comes_first_and_an_edge_counts_once():
    cfg = graph("top: nop | je @top | jne @on | on: hlt | retq")
    assert cfg.successors == {0: [2, 0], 2: [3], 3: [], 4: []}


def test_a_call_within_the_blob_is_no_edge_and_the_last_block_leads_nowhere():
    assert graph("top: je @end | callq @top | end: nop").successors == {0: [1, 2], 1: [2], 2: []}


def test_a_handler_begins_a_block():
    cfg = graph("movl (%rsi), %eax ;implicit exception: dispatches to @fail | nop | fail: retq")
    assert list(cfg.blocks) == [0, 2]


def test_a_straight_run_ends_at_a_branch_that_leaves_the_blob_or_where_it_repeats():
    assert list(graph("jmp @on | on: jne 0x100 | retq").straight_from(0)) == [0, 1]
    assert list(graph("top: jmp @on | on: jmp @top").straight_from(0)) == [0, 1]


def test_a_switch_without_a_table_takes_the_unreached_code_up_to_the_next():
    cfg = graph(f"jmp @one | retq | one: {SWITCH} | hlt | {SWITCH} | retq | retq")
    assert (cfg.successors[2], cfg.successors[4], cfg.guessed) == ([4], [5, 6], {2, 4})


def test_a_table_ends_at_the_first_word_that_is_no_address_in_the_code():
    listing = f"movabsq $0x800, %r10 | {SWITCH} | nop | retq | retq"
    words = {0x800: BASE + 12, 0x808: BASE + 8, 0x810: BASE + 12, 0x818: 7, 0x820: BASE + 16}
    cfg = graph(listing, constants=words)
    assert (cfg.cases, cfg.successors[0]) == ({1: [3, 2, 3]}, [3, 2])


def test_one_missing_table_leaves_all_switches_unknown():
    listing = f"movabsq $0x800, %r10 | {SWITCH} | movabsq $0x900, %r10 | {SWITCH} | retq"
    assert graph(listing, constants={0x800: BASE + 8}).cases == {}


def test_a_loops_header_is_its_first_way_in():
    def header(before):
        (loop,) = graph(f"{before} | one: incl %eax | two: jne @one | retq").loops
        return loop.header

    assert [header("jmp @two"), header("je @two")] == [2, 1]


def test_loops_are_in_the_order_of_their_code():
    cfg = graph("jmp @two | one: jne @one | retq | two: jne @two | jmp @one")
    assert [each.header for each in cfg.loops] == [1, 3]


@pytest.mark.parametrize(("handler", "roots"), [("incl %eax", [0, 1]), ("nop", [0])])
def test_padding_ahead_of_an_unreached_loop_is_no_handler(handler, roots):
    assert graph(f"retq | {handler} | top: {POLL} | jne @top | retq").roots == roots


def test_a_handler_without_a_loop_is_no_root():
    assert graph(f"retq | {POLL} | retq").roots == [0]


def test_the_methods_own_code_lies_between_its_verified_entry_and_its_first_stub():
    blob = verdict_of("nop | incl %eax | retq | nop | nop").blob
    begun = {1: (Section.VERIFIED_ENTRY,), 3: (Section.STUBS,), 4: (Section.DEOPT_HANDLER,)}
    code = tuple(replace(x, sections=begun.get(n, ())) for n, x in enumerate(blob.instructions))
    cold = analyse(replace(blob, instructions=code), Jvm("21")).cold
    assert cold == {BASE: "receiver check", BASE + 12: "stubs", BASE + 16: "stubs"}
