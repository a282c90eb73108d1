"""With parts of a real report missing, an answer may say less, and never something else."""

import random
import re

import pytest

from hsdisctl.listing import Crash, read_log
from hsdisctl.render.crash import as_json
from tests.explain.crash.support import CASES

FACTS = ("signal", "signal_code", "pc", "si_addr")
FILTERS = ("^#", "^(?!#)", "^[^0]", "=", "^(?![VCJjv] )", "(?i)sig|frame|thread", "^.{0,100}$")


def answer_in(log):
    crash = next((item for item in read_log(log) if isinstance(item, Crash)), None)
    return crash and as_json(crash)


def excerpts(report, count):
    """Cut at any character, without some of its paragraphs, or as grep would leave it."""
    chance = random.Random(23)
    telling = report.partition("P R O C E S S")[0]
    numbers = [found.end() for found in re.finditer(r"(?:=|addr: |address |\+)0x", telling[:5000])]
    for _ in range(count):
        yield report[: chance.randrange(len(telling))]
        if numbers:
            yield report[: chance.choice(numbers) + chance.randrange(1, 14)]
        yield "\n\n".join(part for part in report.split("\n\n") if chance.random() > 0.3)
    for pattern in FILTERS[: count // 2]:
        yield "".join(line for line in report.splitlines(True) if re.search(pattern, line))


def assert_says_no_more(part, whole):
    cause = part["cause"]
    assert cause["is_provisional"] or cause["id"] in (whole["cause"]["id"], "unknown-cause")
    if any("pc is assumed" in remark for remark in part["remarks"]):
        return
    for key in FACTS:
        assert part[key] in (whole[key], None), key
    if part["fault"]:
        assert part["fault"]["text"] == whole["fault"]["text"]
    values = {each["name"]: each["value"] for each in whole["registers"]}
    assert all(each["value"] == values[each["name"]] for each in part["registers"])
    if part["access"] and part["access"]["matches_si_addr"] is not None:
        assert part["access"]["matches_si_addr"] == whole["access"]["matches_si_addr"]


def check(report, count):
    report = re.sub(r"(?s)\[MachCode\].*?\[/MachCode\]", "", report)  # which is slow to decode
    whole = answer_in(report)
    parts = list(filter(None, map(answer_in, excerpts(report, count))))
    assert parts
    for part in parts:
        assert_says_no_more(part, whole)


def test_a_report_of_this_machine(hs_err):
    assert not answer_in(hs_err)["cause"]["is_provisional"]
    check(hs_err, 14)


@pytest.mark.parametrize("report", sorted(CASES.glob("openj9-*[rde].*txt")), ids=lambda x: x.name)
def test_openj9s_reports(report):
    check(report.read_text(), 14)


@pytest.mark.lab
def test_reports_from_elsewhere(corpus):
    for report in sorted(corpus.glob("hs_err/*")):
        check(report.read_text(errors="replace"), 14)


def test_a_summary_says_what_it_lacks(hs_err):
    summary = answer_in(hs_err.partition("---------------")[0])
    assert summary["cause"]["is_provisional"]
    assert "the text lacks: the thread, its frames, `siginfo`" in summary["remarks"][-1]
