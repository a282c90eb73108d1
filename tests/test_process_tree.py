"""Which processes belong to a program, and how they are ended. None of them is real."""

import signal
import sys
from contextlib import nullcontext
from itertools import chain, repeat
from types import SimpleNamespace

import psutil
import pytest

from hsdisctl import process
from hsdisctl.process import signals, tree, user
from hsdisctl.process.tree import ProcessTree

US, OUR_GROUP, CHILD = 1, 5, 10
MARKED, OTHER = {"HSDISCTL_RUN": "mark"}, {"HSDISCTL_RUN": "another"}


class Process:
    def __init__(self, system, pid, parent, group, environment, obeys=True):
        self.system, self.pid, self.group = system, pid, group
        self.environment, self.obeys = environment, obeys
        self.state, self.threads = psutil.STATUS_RUNNING, 1
        self.ppid = lambda: parent
        self.status = lambda: self.state
        self.num_threads = lambda: self.threads
        self.is_running = lambda: pid in system.processes
        self.cmdline = lambda: ["java", str(pid)] if environment else []

    def environ(self):
        if self.environment is None:
            raise psutil.AccessDenied
        return self.environment

    def children(self, recursive):
        near = [each for each in self.system.processes.values() if each.ppid() == self.pid]
        return near + [x for each in near if recursive for x in each.children(recursive)]

    def send_signal(self, number):
        self.system.sent.append((self.pid, number.name))
        if number == signal.SIGKILL or (self.obeys and number == signal.SIGCONT):
            del self.system.processes[self.pid]


class System:
    """Stands in for `os` and `time`."""

    def __init__(self):
        self.processes, self.sent, self.now = {}, [], 100.0

    def add(self, pid, *facts, **options):
        self.processes[pid] = Process(self, pid, *facts, **options)
        return self.processes[pid]

    def getpid(self):
        return US

    def getpgrp(self):
        return OUR_GROUP

    def getpgid(self, pid):
        return self.processes[pid].group

    def killpg(self, group, number):
        if number:
            self.sent.append((-group, number.name))
        if all(each.group != group for each in self.processes.values()):
            raise ProcessLookupError

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        if self.now > 110:
            self.processes.clear()


@pytest.fixture
def system(monkeypatch):
    made = System()
    monkeypatch.setattr(tree, "os", made)
    monkeypatch.setattr(tree, "time", made)
    monkeypatch.setattr(psutil, "pids", lambda: list(made.processes))
    monkeypatch.setattr(psutil, "Process", made.processes.__getitem__)
    return made


@pytest.mark.parametrize(("own_group", "group"), [(True, CHILD), (False, OUR_GROUP)])
def test_members_are_the_child_its_offspring_and_the_marked_of_its_group(own_group, group, system):
    system.add(CHILD, US, 99, {})
    system.add(11, CHILD, 99, {})
    system.add(12, 11, 99, {})
    system.add(20, 0, group, MARKED)
    system.add(30, US, group, OTHER)
    system.add(31, 0, 99, MARKED)
    system.add(32, 0, group, None)
    ProcessTree.of(CHILD, MARKED, own_group=own_group).kill()
    killed = [-CHILD] * own_group + [CHILD, 11, 12, 20]
    assert sorted(system.sent) == [(pid, "SIGKILL") for pid in killed]


def test_a_stranger_that_has_the_childs_pid_is_spared(system):
    system.add(CHILD, 0, CHILD, OTHER)
    ProcessTree(CHILD, CHILD, "mark").send(signal.SIGTERM)
    assert system.sent == []


def test_each_newcomer_is_looked_at_until_it_is_known(system):
    system.add(3, 0, 99, MARKED)
    system.add(CHILD, 0, CHILD, OTHER)
    system.add(11, CHILD, 99, OTHER)
    system.add(12, 0, 99, MARKED)
    system.add(13, CHILD, 99, {})
    system.add(20, 0, 99, OTHER)
    system.add(21, 0, 99, None)
    loading = system.add(22, 0, 99, {})
    found = ProcessTree(CHILD, CHILD, "mark", {3})
    assert found.command_lines() == {pid: ("java", str(pid)) for pid in (CHILD, 11, 12)}
    assert found.strangers == {3, 20, 21}
    loading.environment = MARKED
    del system.processes[11]
    found.send(signal.SIGTERM)
    assert sorted(pid for pid, _ in system.sent) == [CHILD, 12, 13, 22]


@pytest.mark.parametrize("empty_reads", [1, 2, 50])
def test_a_member_that_is_loading_its_program_is_still_ended(empty_reads, system):
    reads = chain([{}] * empty_reads, repeat(MARKED))
    system.add(11, 0, 99, MARKED).environ = lambda: next(reads)
    ProcessTree(CHILD, CHILD, "mark", set()).end(1)
    assert system.sent == [(11, "SIGTERM"), (11, "SIGCONT")]


@pytest.mark.parametrize(("state", "seconds"), [("running", 0.2), ("disk-sleep", 0.2), ("idle", 0)])
def test_a_stranger_with_no_environment_is_spared_and_hardly_waited_for(state, seconds, system):
    system.add(11, 0, 99, {}).state = state
    ProcessTree(CHILD, CHILD, "mark", set()).end(1)
    assert (system.sent, system.now) == ([], pytest.approx(100 + seconds, abs=0.01))


@pytest.mark.parametrize(
    ("obeys", "grace", "is_killed", "seconds"),
    [(True, 3, False, 0), (False, 3, True, 3), (False, 0, True, 0), (False, None, False, 10)],
)
def test_it_is_asked_and_woken_and_killed_only_after_its_grace(
    obeys, grace, is_killed, seconds, system
):
    system.add(CHILD, US, CHILD, MARKED, obeys=obeys)
    ProcessTree(CHILD, CHILD, "mark").end(grace)
    kills = [(CHILD, "SIGKILL"), (-CHILD, "SIGKILL")] * is_killed
    assert system.sent == [(CHILD, "SIGTERM"), (CHILD, "SIGCONT"), *kills]
    assert system.now == pytest.approx(100 + seconds, abs=0.03)


def test_an_empty_group_saves_a_search_unless_a_member_has_left_it(system, monkeypatch):
    system.add(11, 0, 99, MARKED)
    ProcessTree(CHILD, CHILD, "mark", set()).end(1)
    assert system.sent == [(11, "SIGTERM"), (11, "SIGCONT")]
    monkeypatch.setattr(psutil, "pids", None)
    ProcessTree(CHILD, CHILD, "mark").end(1)


@pytest.mark.parametrize(("threads", "is_alive"), [(1, False), (2, True)])
def test_a_zombie_lives_while_it_has_other_threads(threads, is_alive, system):
    zombie = system.add(CHILD, US, CHILD, MARKED)
    zombie.state, zombie.threads = psutil.STATUS_ZOMBIE, threads
    ProcessTree(CHILD, CHILD, "mark").send(signal.SIGTERM)
    assert bool(system.sent) is is_alive


@pytest.mark.parametrize(("status", "ours"), [(3, 3), (2**31 - 1,) * 2, (0xC0000005, -0x3FFFFFFB)])
def test_windows_has_no_exec_so_the_status_is_passed_on(status, ours, monkeypatch):
    handled = []
    monkeypatch.setattr(process, "sys", SimpleNamespace(platform="win32", exit=sys.exit))
    monkeypatch.setattr(process, "startable", lambda command, env: command)
    monkeypatch.setattr(process, "subprocess", SimpleNamespace(call=lambda *_, env: status))
    quiet = SimpleNamespace(SIGINT=2, signal=lambda number, _: handled.append(number))
    monkeypatch.setattr(process, "signal", quiet)
    with pytest.raises(SystemExit) as ended:
        process.become(["app"], {})
    assert (ended.value.code, handled) == (ours, [2])


def test_a_command_gets_back_the_signals_that_python_ignores(monkeypatch):
    steps = []
    recording = vars(signal) | {"signal": lambda *call: steps.append(call)}
    monkeypatch.setattr(process, "signal", SimpleNamespace(**recording))
    monkeypatch.setattr(process, "os", SimpleNamespace(execvpe=lambda *call: steps.append(call)))
    process.become(("app", "x"), {"A": "b"})
    assert steps == [
        (signal.SIGPIPE, signal.SIG_DFL),
        (signal.SIGXFSZ, signal.SIG_DFL),
        ("app", ["app", "x"], {"A": "b"}),
    ]


@pytest.mark.parametrize(
    ("name", "code", "passed_on", "suspends"),
    [
        ("SIGINT", 0, True, False),
        ("SIGINT", -1, True, False),
        ("SIGINT", 1, False, False),
        ("SIGTERM", -2, False, False),
        ("SIGTSTP", 0, True, True),
        ("SIGTSTP", 128, False, True),
    ],
)
def test_linux_tells_who_sent_a_signal(name, code, passed_on, suspends, monkeypatch):
    number, sent, steps, handlers = signal.Signals[name], [], [], {}
    waiting = [(signal.SIGRTMIN, 0), (number, code)]

    def wait(heard):
        assert signal.SIGHUP not in heard
        signo, code = waiting.pop()
        return SimpleNamespace(si_signo=signo, si_code=code)

    def handle(number, handler):
        handlers[number.name] = handler
        return "ours"

    fakes = {
        "getsignal": lambda number: signal.SIG_IGN if number == signal.SIGHUP else None,
        "signal": handle,
        "sigwaitinfo": wait,
        "raise_signal": lambda number: steps.append(number.name),
        "pthread_sigmask": lambda how, mask: steps.append(how.name),
        "pthread_kill": lambda thread, number: None,
    }
    monkeypatch.setattr(signals, "signal", SimpleNamespace(**vars(signal) | fakes))
    with signals.Relay(SimpleNamespace(send=sent.append)).listening():
        handlers["SIGQUIT"](signal.SIGQUIT, None)
    assert sorted(sent) == sorted([signal.SIGQUIT, *[number] * passed_on])
    assert steps == [
        "SIG_BLOCK",
        *["SIGTSTP", "SIG_UNBLOCK", "SIG_BLOCK"] * suspends,
        "SIG_SETMASK",
    ]
    assert handlers == dict.fromkeys(["SIGINT", "SIGTERM", "SIGQUIT", "SIGCONT"], "ours")


@pytest.mark.parametrize(
    ("number", "fails", "graces", "ended"),
    [
        (None, False, [], user.Ended(0, None)),
        (15, False, [None], user.Ended(0, "interrupt", 15)),
        (None, True, [30], None),
    ],
)
def test_what_an_attended_program_leaves_is_ended_only_if_it_was_stopped(
    number, fails, graces, ended, monkeypatch
):
    def on_start(pid):
        if fails:
            raise LookupError

    given, started = [], []
    child = SimpleNamespace(pid=CHILD, stdout=None, wait=lambda: 0)
    reader = SimpleNamespace(start=lambda: started.append("start"), join=started.append)
    monkeypatch.setattr(user.subprocess, "Popen", lambda *_, **__: child)
    monkeypatch.setattr(user, "_reader", lambda *_: reader)
    monkeypatch.setattr(user, "_wait", lambda *_: None)
    monkeypatch.setattr(user, "guarded", lambda *_: nullcontext())
    monkeypatch.setattr(ProcessTree, "end", lambda self, grace: given.append(grace))
    relay = SimpleNamespace(listening=nullcontext, stopped_by=number)
    monkeypatch.setattr(user, "Relay", lambda tree: relay)
    with pytest.raises(LookupError) if fails else nullcontext():
        assert user.attend(["app"], {}, print, on_start=on_start) == ended
    assert (given, started) == (graces, ["start"] if fails else ["start", 2])
