"""What a replay of the search amounts to."""

from pathlib import Path

import pytest

from tests.plugin.support import candidate, found, not_found, predicted, problem
from tests.support.paper_jdk import paper_jdk


@pytest.mark.parametrize(
    ("outcome", "expected"), [("refused", Path("/b")), ("passed-over", None), ("absent", None)]
)
def test_a_file_that_does_not_load_ends_the_search_only_if_it_is_refused(outcome, expected):
    load = not_found(candidate("/a"), candidate("/b", outcome))
    assert predicted(paper_jdk(), load).last_file == expected


def test_an_entry_point_is_of_no_use_in_a_library_that_does_not_load():
    prediction = predicted(paper_jdk(), found("/a"))
    loads = found("/b"), found("/b", problem("wrong-libc"))
    assert list(map(prediction.is_usable, loads)) == [True, False]
