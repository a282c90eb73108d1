"""Which sampled instructions are shown, and what stands before each."""

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.hot_instructions import hottest
from tests.analysis.loops.support import BASE, CALL, verdict_of

FENCE = "lock addl $0, -0x40(%rsp)"


def hot(listing, *weights):
    by_address = {BASE + 4 * index: weight for index, weight in enumerate(weights)}
    return hottest(verdict_of(listing).blob, by_address)


@pytest.mark.parametrize(
    ("weights", "shown"),
    [([0, 0], []), ([4, 91, 5], [91, 5]), (range(10, 17), [16, 15, 14, 13, 12]), ([1] * 30, [1])],
)
def test_the_hottest_and_up_to_four_more_with_a_twentieth_each(weights, shown):
    assert [each.weight for each in hot("incl %eax | " * 30 + "retq", *weights)] == shown


def test_a_jump_parts_an_instruction_from_its_neighbours():
    listing = """incl %eax | jmp @end | decl %eax | negl %eax ; - Foo::add@3 (line 7) | end: retq"""
    found = hot(listing, 50, 40, 30, 20, 10)
    assert [each.before and each.before.mnemonic for each in found] == [
        *(None, "incl", None, "decl", "negl")
    ]
    here = ("Foo::add@3 (line 7)",)
    assert [each.source for each in found] == [(), (), here, here, ()]
    assert [each.source_is_own for each in found] == [False, False, False, True, False]
    assert [each.is_jump_target for each in found] == [False] * 4 + [True]


@pytest.mark.parametrize(
    ("before", "store", "field"),
    [
        ("movl %eax, 12(%rsi) ;*putfield count | movl %eax, (%rsp)", BASE, "putfield count"),
        ("movl %eax, 16(%rsi) ;*putfield other | movl %eax, 12(%rsi)", BASE + 4, None),
        ("movl %eax, 12(%rsi) | movl 16(%rsi), %eax", BASE, None),
        ("movl %eax, 12(%rsi)" + " | incl %eax" * 3, BASE, None),
        ("movl %eax, 12(%rsi)" + " | incl %eax" * 4, None, None),
    ],
)
def test_the_store_behind_a_fence(before, store, field):
    (found,) = hot(f"{before} | {FENCE} | retq", *[0] * (before.count("|") + 2), 1)
    assert found.cause == "fence"
    assert (found.fence.store and found.fence.store.address, found.fence.field) == (store, field)


@pytest.mark.parametrize(("gap", "before"), [(0, None), (1, "incl"), (15, "incl"), (16, None)])
def test_an_instruction_follows_only_one_that_it_touches(gap, before):
    blob = verdict_of("incl %eax | retq").blob
    first, second = blob.instructions
    blob = replace(blob, instructions=(first, replace(second, address=BASE + gap)))
    found = hottest(blob, {BASE + gap: 1})[-1]
    assert (found.before and found.before.mnemonic) == before


def test_the_position_of_a_safepoint_is_no_other_instructions():
    listing = f"incl %eax | {CALL} ; - Foo::add@3 (line 7) | retq"
    assert [each.source for each in hot(listing, 2, 1)] == [(), ("Foo::add@3 (line 7)",)]


def test_nothing_stands_before_the_first_instruction():
    blob = verdict_of("retq | incl %eax").blob
    first, second = blob.instructions
    blob = replace(blob, instructions=(first, replace(second, address=BASE - 4)))
    assert hottest(blob, {BASE: 1})[0].before is None


def test_a_fence_that_names_its_field_wins_over_the_store():
    store = "movl %eax, 12(%rsi) ;*putfield other ; - Foo::add@1"
    (found,) = hot(f"{store} | {FENCE} ;*putstatic count ; - Foo::add@3 | retq", 0, 0, 1)
    assert (found.fence.field, found.fence.source) == ("putstatic count", ("Foo::add@3",))


def test_a_fence_without_a_field_keeps_its_position_and_only_a_move_is_its_store():
    (found,) = hot(f"addl %eax, 12(%rsi) | {FENCE} ;*iload ; - Foo::add@3 | retq", 0, 0, 1)
    assert (found.fence.store, found.fence.field) == (None, None)
    assert found.fence.source == ("Foo::add@3",)


def test_an_atomic_update_is_a_cause_but_no_fence():
    (found,) = hot("lock cmpxchgl %edx, 12(%rsi) | retq", 0, 1)
    assert (found.cause, found.fence) == ("atomic-update", None)


def test_neither_a_position_nor_a_predecessor_crosses_a_return():
    first, second = hot("retq | incl %eax ; - Foo::add@3 | nop", 2, 1)
    assert (first.source, second.before) == ((), None)
