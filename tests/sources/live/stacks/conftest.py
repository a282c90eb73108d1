import time
from types import SimpleNamespace

import pytest

from tests.sources.live.stacks.scene import Scene


@pytest.fixture
def scene():
    return Scene()


@pytest.fixture
def clock(monkeypatch):
    """It moves only when a test sets `now`."""
    clock = SimpleNamespace(now=time.monotonic())
    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    return clock
