"""Debian 12 has Python 3.11.2, where a possessive repeat of a group can end in the wrong place."""

import re
from pathlib import Path

import hsdisctl

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")


def test_patterns_use_atomic_groups_instead():
    files = sorted(Path(hsdisctl.__file__).parent.rglob("*.py"))
    assert files
    assert [each for each in files if POSSESSIVE_GROUP.search(each.read_text("utf-8"))] == []
