"""Imports are most of a short command's time, so it must not come to load what it does not use."""

import re
from pathlib import Path

import pytest

LOG = Path(__file__).parents[1] / "analysis/loops/logs/27-hex.log"
SLOW = ("psutil", "requests", "rich", "lxml", "filelock", "multiprocessing")
CODE = ("capstone", "hsdisctl.listing")
ANALYSIS = ("hsdisctl.analysis", "hsdisctl.sources")


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        (["--version"], ("msgspec", "hashlib", *CODE)),
        (["explain", "missing-dependency"], ("hashlib", "hsdisctl.plugin", *CODE)),
        (["doctor", "--no-run"], CODE),
        (["decode", LOG], ("hashlib", "hsdisctl.plugin", "elftools")),
    ],
    ids=["version", "explain", "doctor", "decode"],
)
def test_a_short_command_loads_only_its_own_part(arguments, unused, hsdisctl):
    trace = hsdisctl(*arguments, status=None, env={"PYTHONPROFILEIMPORTTIME": 1}).stderr
    imported = set(re.findall(r"(?m)^import time:.*\| +(\S+)$", trace))
    assert "typer" in imported
    assert imported & {*SLOW, *ANALYSIS, *unused} == set()
