"""Each run reads the same standard input."""

import os
from types import SimpleNamespace

from hsdisctl.sources.launched import replay


def give_input(monkeypatch, chunks, is_terminal=False):
    input_ = {"isatty": lambda file: is_terminal, "read": lambda file, size: chunks.pop(0)}
    monkeypatch.setattr(replay, "os", SimpleNamespace(**vars(os) | input_))


def test_the_input_is_read_once_up_to_its_first_end(monkeypatch):
    give_input(monkeypatch, chunks := [b"one ", b"two", b"", b"late", b""])
    with replay.Replay() as replayed:
        for _ in range(2):
            with replayed.stdin() as pipe, open(pipe, "rb", closefd=False) as file:
                assert file.read(20) == b"one two"
    assert chunks == [b"late", b""]


def test_a_terminal_is_left_to_the_run(monkeypatch):
    give_input(monkeypatch, [], is_terminal=True)
    with replay.Replay() as replayed, replayed.stdin() as pipe:
        assert pipe is None
