"""What the stack of JMH's own thread says that JMH is doing."""

from types import SimpleNamespace

import pytest

from hsdisctl.model.java.method import Method
from hsdisctl.model.samples import Activation
from hsdisctl.model.stack import Frame
from hsdisctl.profile.jmh import runner
from hsdisctl.sources.live.memory import TornError
from hsdisctl.sources.live.threads import JavaCall, JavaThread

CALL, OTHER_CALL = b"\xb6\x07\x00", b"\xb6\x07\x01"
BYTECODES = OTHER_CALL + CALL + CALL + OTHER_CALL
RUN = Method("org.openjdk.jmh.runner.BaseRunner", "runBenchmark")
WARMING, MEASURING = "park runIteration @3 @0", "park runIteration @6 @0"
THREADS = [JavaThread(0, id_, "blocked", range(100 * id_, 100 * id_ + 50)) for id_ in (1, 2)]


class Jmh:
    """The JVM and its walker. A stack is text, in which `@3` is the runner at that bytecode."""

    def __init__(self):
        self.stacks = {1: "park", 2: MEASURING}
        self.addresses = {RUN: 8}
        self.walks = []
        self.process = self.names = self.methods = self
        self.runner = runner.JmhRunner(self, self)

    def phase(self):
        return self.runner.phase(THREADS)

    def read(self, address, size):
        assert (address % 100, size) == (10, 40)
        return self.stacks[address // 100].encode()

    def walk_from_call(self, pc, sp, fp, stack):
        self.walks.append(sp // 100)
        frames = (
            Frame(RUN, int(x[1:])) if x[0] == "@" else Frame(Method("x.Y", x), 0)
            for x in stack.decode().split()
        )
        return SimpleNamespace(activations=[Activation("interpreter", stack=(x,)) for x in frames])

    def addresses_of(self, methods):
        return self.addresses

    def at(self, address):
        return SimpleNamespace(body=SimpleNamespace(bytecodes={8: BYTECODES}[address]))


@pytest.fixture
def jmh(monkeypatch):
    monkeypatch.setattr(runner, "last_java_call", lambda _, x: JavaCall(1, x.stack[10], 2))
    return Jmh()


@pytest.mark.parametrize(
    ("stack", "phase"),
    [
        (WARMING, "warm-up"),
        (MEASURING, "measurement"),
        ("park awaitWarmupReady runIteration @6", "between"),
        ("write iterationResult @9", "between"),
        ("@6", "between"),
        ("park runIteration", "between"),
    ],
)
def test_the_second_call_of_run_iteration_measures(jmh, stack, phase):
    jmh.stacks[2] = stack
    assert jmh.phase() == phase


def test_once_it_is_found_only_the_runner_is_walked_and_only_when_it_has_moved(jmh):
    assert [jmh.phase(), jmh.phase()] == ["measurement"] * 2
    jmh.stacks = {1: MEASURING, 2: WARMING}
    assert (jmh.phase(), jmh.runner.thread_id, jmh.walks) == ("warm-up", 2, [1, 2, 2])


def test_a_runner_whose_bytecode_is_unknown_tells_nothing(jmh):
    jmh.addresses = {}
    assert jmh.phase() == "between"


@pytest.mark.parametrize(
    "calls",
    [[None], [JavaCall(1, 110, 2)] * 2, [JavaCall(1, 210, 2), JavaCall(3, 210, 2)], []],
    ids=["in Java", "on another stack", "moved during the copy", "torn"],
)
def test_a_stack_that_cannot_be_trusted_is_not_walked(jmh, monkeypatch, calls):
    def last_java_call(vm, thread):
        if not calls:
            raise TornError
        return calls.pop(0)

    monkeypatch.setattr(runner, "last_java_call", last_java_call)
    assert (jmh.runner.phase(THREADS[1:]), jmh.walks) == ("between", [])
