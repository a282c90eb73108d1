import gc
import re

import pytest

from hsdisctl.cli.app import create_app
from hsdisctl.patterns import regex


def test_it_matches_as_the_compiled_pattern_does():
    pattern = regex(r"a (\d) # a digit", re.VERBOSE)
    assert [pattern.findall("a1 a2") for _ in range(2)] == [["1", "2"]] * 2
    assert pattern.sub(r"\1", "a1 b2") == "1 b2"


def test_nothing_is_compiled_before_it_is_used():
    broken = regex("(")
    with pytest.raises(re.error):
        broken.match("")


def test_every_pattern_that_a_command_may_use_compiles():
    create_app()
    gc.collect()  # the broken one above
    kind = type(regex(""))
    deferred = [each for each in gc.get_objects() if type(each) is kind]
    assert len([each.pattern for each in deferred]) > 200
