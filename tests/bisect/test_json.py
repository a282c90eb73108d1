"""The figures of a finished search, as scripts get them."""

import pytest

from hsdisctl.bisect.model import Failure, Findings, Outcome, Setup
from hsdisctl.bisect.result import BisectResult, Workaround
from hsdisctl.bisect.trials import Trial, TrialSeries
from hsdisctl.jdk.identify import identify
from hsdisctl.model.compilers import C2
from hsdisctl.model.java.method import Method
from hsdisctl.render.bisect.as_json import fields

CULPRIT = Method("a.Foo", "work")
FAULT = Failure("exit", "3", "exits with status 3")
EXCLUDED = Setup(excluded=(CULPRIT,))
HISTORY = (
    Trial(1, "", Setup(), Outcome(FAULT, seconds=1.23456), "failed", logged=False),
    Trial(2, "", EXCLUDED, Outcome(None, seconds=2), "passed", logged=False),
)


@pytest.fixture
def answer_for(machine_jdk):
    def answer(found, *workarounds):
        result = BisectResult(
            jdk=identify(machine_jdk),
            words=("Main",),
            is_command=False,
            found=found,
            fault=FAULT,
            unchanged=TrialSeries([HISTORY[0]]),
            history=HISTORY,
            repeats=4,
            p_value=0.001,
            without_jit=None,
            last_output=(),
            workarounds=workarounds,
        )
        return fields(result)

    return answer


def test_a_culprit_and_its_workaround_each_have_their_confidence(answer_for):
    found = Findings("jit", compiler=C2, methods=(CULPRIT,), is_minimal=True)
    answer = answer_for(found, Workaround(EXCLUDED, ("-XX:flag",), {}, 8, chance_of_passing=0.25))
    (workaround,) = answer["workarounds"]
    assert (answer["compiler"], answer["methods"]) == ("c2", ["a.Foo::work"])
    assert (answer["confidence"], answer["runs"], answer["repeat"]) == (0.999, 2, 4)
    assert (workaround["confidence"], workaround["runs"]) == (0.75, 8)
    trials = [(each["result"], each["seconds"]) for each in answer["trials"]]
    assert trials == [("failed", 1.235), ("passed", 2)]


def test_a_search_that_did_not_finish_claims_no_confidence(answer_for):
    answer = answer_for(Findings(obstacle="interrupted"))
    assert (answer["verdict"], answer["confidence"]) == ("inconclusive", None)
