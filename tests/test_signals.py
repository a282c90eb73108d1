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
