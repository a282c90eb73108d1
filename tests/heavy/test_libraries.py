"""Verdicts on hundreds of hot loops in the JDK, Guava, Lucene and other libraries."""

import re
from collections import Counter
from functools import cache

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.diff import diff
from hsdisctl.analysis.verdict import analyse
from hsdisctl.listing import read_blocks
from hsdisctl.model.recording import Jvm
from tests.heavy import library_logs
from tests.heavy.library_logs import AARCH64

pytestmark = pytest.mark.heavy

everywhere = pytest.mark.parametrize("jdk", [8, 17, 21, 25, 27, AARCH64])


@pytest.fixture(scope="module")
def log(plugin_for):
    def path(jdk, kind):
        return library_logs.log(jdk, kind, plugin_for(jdk if jdk == AARCH64 else "x86_64-linux"))

    return path


@pytest.fixture(scope="module")
def verdicts(log):
    """By method, and which of its compilations it is. No run's JVM is said to have a flag off."""

    @cache
    def of(jdk, kind):
        jvm = Jvm("17" if jdk == AARCH64 else str(jdk), flags={"MaxVectorSize": "64"})
        found, seen = {}, Counter()
        for block in read_blocks(log(jdk, kind)):
            if block.origin.compiler == "c2":
                name = str(block.origin.method), block.origin.osr
                seen[name] += 1
                found[name, seen[name]] = analyse(block, jvm)
        return found

    return of


def mains(verdict):
    return [loop for loop in verdict.loops if loop.role == "main"]


def facts(verdict, with_reasons=True):
    """Only some sources name a stub, so calls are counted."""
    return [
        (
            replace(
                x,
                address=0,
                place=(),
                addresses=(),
                slow_addresses=(),
                calls=(),
                callees=(),
                why_scalar=(),
            ),
            len(x.calls or ()),
            [each.id for each in x.why_scalar if with_reasons],
        )
        for x in verdict.loops
    ]


def agree(first, second):
    """A loop that only reads references gets no reasons, but it takes positions to tell that."""
    bytecodes = {each.annotations.bytecode for each in first.blob.instructions}
    lacks_reasons = any(not each.why_scalar for each in mains(first))
    with_reasons = not ("aaload" in bytecodes and lacks_reasons)
    return facts(first, with_reasons) == facts(second, with_reasons)


def pairs(first, second):
    both = [(first[key], second[key]) for key in first.keys() & second.keys()]
    assert len(both) > 0.95 * len(first)
    return both


def is_other_code(first, second):
    """Judged without the diff: by the mnemonics on the usual path."""
    one, other = (
        [x.mnemonic for x in each.blob.instructions if x.address not in idle]
        for each, idle in ((x, x.padding | x.cold.keys()) for x in (first, second))
    )
    return one != other


@everywhere
def test_few_verdicts_are_unknown(verdicts, jdk):
    standard = [each for each in verdicts(jdk, "plugin").values() if not each.blob.origin.osr]
    loops = [loop for each in standard for loop in mains(each)]
    assert len(loops) >= (50 if jdk == AARCH64 else 200)
    unknown = [x for x in loops if None in (x.vectors.use, x.range_checks, x.calls)]
    assert len(unknown) < 0.05 * len(loops)


@everywhere
@pytest.mark.parametrize("kind", ["hex", "again"])
def test_the_same_code_gets_the_same_verdicts_and_compares_as_the_same(verdicts, jdk, kind):
    both = pairs(verdicts(jdk, "plugin"), verdicts(jdk, kind))
    same = [(first, second) for first, second in both if not is_other_code(first, second)]
    assert len(same) > 0.85 * len(both)
    assert [x.blob.origin.name for x, y in same if not agree(x, y)] == []
    assert [x.blob.origin.name for x, y in same if diff(x, y).same is False] == []


@pytest.mark.parametrize("jdk", [17, 21, 25])
def test_two_runs_whose_loops_and_calls_agree_do_not_differ(verdicts, jdk):
    both = pairs(verdicts(jdk, "plugin"), verdicts(jdk, "again"))
    agreeing = [(x, y) for x, y in both if (facts(x), x.calls) == (facts(y), y.calls)]
    assert len(agreeing) >= 300
    assert [x.blob.origin.name for x, y in agreeing if diff(x, y).same is False] == []


@everywhere
def test_without_superword_nothing_is_vectorised(verdicts, jdk):
    def vectorised(kind):
        loops = (x for each in verdicts(jdk, kind).values() for x in each.loops if x.is_from_java)
        return [each for each in loops if each.vectors.use != "none"]

    assert vectorised("plugin")
    assert vectorised("scalar") == []


@everywhere
def test_a_loop_that_can_be_vectorised_is_given_no_obstacle(verdicts, jdk):
    """The flag alone keeps these loops scalar, so any other reason would be a wrong one."""
    blamed, checked = [], 0
    for free, held in pairs(verdicts(jdk, "plugin"), verdicts(jdk, "scalar")):
        places = {x.place for x in mains(free)} - {
            x.place for x in mains(free) if not x.vectors.bits
        }
        loops = [each for each in mains(held) if each.place in places]
        checked += len(loops)
        blamed += [(held.blob.origin.name, x.why_scalar) for x in loops if x.why_scalar]
    assert checked
    assert blamed == []


def test_roles_are_those_in_the_compile_log_of_jdk_8(verdicts, log):
    """Later JDKs do not log roles. C2 may still drop a short loop after it has logged it."""
    trees = {}
    for task in re.findall(
        r"(?s)<task compile_id='\d+'.*?</task>", log(8, "plugin").read_text("latin-1")
    ):
        tree = task.rpartition("<loop_tree>")[2].partition("</loop_tree>")[0]
        trees[int(task.split("'")[1])] = tree
    agree = total = 0
    for verdict in verdicts(8, "plugin").values():
        if loops := [each for each in verdict.loops if each.is_from_java]:
            tree = trees[verdict.blob.origin.compile_id]
            working = tree.count("<loop ") - tree.count("pre_loop") - tree.count("post_loop")
            agree += working == sum(each.role in ("main", "outer") for each in loops)
            total += 1
    assert total > 200
    assert agree >= 0.97 * total
