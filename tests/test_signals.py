"""Which signals reach the user's program. No signal is really sent."""

import signal
from types import SimpleNamespace

import pytest

from hsdisctl.process import signals


@pytest.fixture
def sent():
    return []


@pytest.fixture
def relay(sent):
    return signals.Relay(SimpleNamespace(send=sent.append))


@pytest.mark.parametrize(
    ("name", "from_kernel", "is_passed_on", "stops"),
    [
        ("SIGINT", True, False, True),
        ("SIGINT", False, True, True),
        ("SIGTERM", False, True, True),
        ("SIGHUP", True, True, True),
        ("SIGQUIT", True, False, False),
        ("SIGQUIT", False, True, False),
    ],
)
def test_a_keystroke_is_not_repeated(
    name, from_kernel, is_passed_on, stops, relay, sent, monkeypatch
):
    monkeypatch.setattr(signals, "time", SimpleNamespace(monotonic=lambda: 100))
    number = signal.Signals[name]
    relay._pass_on(number, from_kernel)
    assert (sent, relay.stopped_by) == ([number] * is_passed_on, number if stops else None)


@pytest.mark.parametrize(("pause", "expected"), [(0.5, []), (0.6, [signal.SIGKILL])])
def test_a_second_ctrl_c_kills_unless_it_echoes_the_first(
    pause, expected, relay, sent, monkeypatch
):
    for now in (100, 100 + pause):
        monkeypatch.setattr(signals, "time", SimpleNamespace(monotonic=lambda now=now: now))
        relay._pass_on(signal.SIGINT, from_kernel=True)
    assert sent == expected


def test_the_echo_is_timed_from_the_first_stop_and_only_ctrl_c_kills(relay, sent, monkeypatch):
    term, interrupt = signal.SIGTERM, signal.SIGINT
    for now, number in ((100, term), (101, term), (101.1, interrupt)):
        monkeypatch.setattr(signals, "time", SimpleNamespace(monotonic=lambda now=now: now))
        relay._pass_on(number, from_kernel=False)
    assert (sent, relay.stopped_by) == ([term, term, signal.SIGKILL], interrupt)


def test_all_but_an_ignored_signal_and_ctrl_z_get_a_handler(relay, sent, monkeypatch):
    handlers = {}

    def install(number, handler):
        handlers[number.name] = handler
        return "before"

    fake = vars(signal) | {"signal": install, "getsignal": {signal.SIGHUP: signal.SIG_IGN}.get}
    monkeypatch.setattr(signals, "signal", SimpleNamespace(**fake))
    monkeypatch.setattr(signals, "sys", SimpleNamespace(platform="darwin"))
    with relay.listening():
        handlers["SIGQUIT"](signal.SIGQUIT, None)
    assert sent == [signal.SIGQUIT]
    assert handlers == dict.fromkeys(["SIGINT", "SIGTERM", "SIGQUIT", "SIGCONT"], "before")


def test_on_windows_the_console_passes_the_first_ctrl_c_on(relay, sent, monkeypatch):
    monkeypatch.setattr(signals, "time", SimpleNamespace(monotonic=lambda: 100))
    monkeypatch.setattr(signals, "sys", SimpleNamespace(platform="win32"))
    relay._pass_on(signal.SIGINT, from_kernel=False)
    assert (sent, relay.stopped_by) == ([], signal.SIGINT)
