"""The words for why a loop is scalar."""

import pytest

from hsdisctl.analysis.loops.blockers import Blocker
from hsdisctl.render import blockers


@pytest.mark.parametrize(
    ("blocker", "start"),
    [
        (Blocker("not-counted"), "Its trip count is not known"),
        (Blocker("not-counted", "long"), "Its counter is a long"),
        (Blocker("call", subject="Foo::bar"), "It calls Foo::bar,"),
    ],
)
def test_a_variant_picks_its_message(blocker, start):
    assert blockers.message(blocker).startswith(start)


def test_a_blocker_that_is_no_flag_is_only_inferred():
    assert blockers.as_json(Blocker("allocation")) == {
        "id": "allocation",
        "message": "It allocates an object.",
        "inferred": True,
    }
