import re

import pytest

from hsdisctl.patterns import regex


def test_it_matches_as_the_compiled_pattern_does():
    pattern = regex(r"a (\d) # a digit", re.VERBOSE)
    assert [pattern.findall("a1 a2") for _ in range(2)] == [["1", "2"]] * 2
    assert pattern.sub(r"\1", "a1 b2") == "1 b2"


def test_nothing_is_compiled_before_it_is_used():
    broken = regex("(")
    with pytest.raises(re.error):
        broken.match("")
