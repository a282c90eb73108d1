"""Walks over small graphs."""

from hsdisctl.analysis.graphs import components, forward_order, inverted, reach

EDGES = {0: [1, 3], 1: [2], 2: [1, 3], 3: [], 4: [3]}


def test_a_walk_keeps_its_starts_and_stops_at_what_is_not_allowed():
    assert reach([1], EDGES) == {1, 2, 3}
    assert reach([0, 4], EDGES, lambda block: block == 3) == {0, 3, 4}


def test_the_sources_of_a_block_are_the_given_ones_in_order():
    assert inverted([4, 2, 0], EDGES) == {1: [0, 2], 3: [0, 2, 4]}


def test_a_block_comes_after_all_that_lead_to_it():
    assert forward_order([0], EDGES, EDGES) == [0, 1, 2, 3]
    assert forward_order([0], {0, 2, 3}, EDGES) == [0, 3]


def test_each_block_is_in_one_component():
    assert list(components(EDGES, EDGES, inverted(EDGES, EDGES))) == [{4}, {0}, {1, 2}, {3}]
