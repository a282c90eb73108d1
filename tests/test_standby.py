"""What the second process is told. None is really started."""

import sys
from unittest.mock import MagicMock

import pytest

from hsdisctl.process import standby, tree


@pytest.fixture
def started(monkeypatch):
    fake = MagicMock()
    fake.Popen.return_value.__enter__.return_value = fake.child
    fake.Popen.return_value.__exit__.return_value = False
    monkeypatch.setattr(standby, "subprocess", fake)
    monkeypatch.setattr(tree, "subprocess", fake)
    return fake


def test_it_is_told_of_an_orderly_end_even_after_a_failure(started):
    started.child.communicate.side_effect = BrokenPipeError
    with pytest.raises(LookupError), standby.standing_by("a.module", 7):
        raise LookupError
    assert started.Popen.call_args.args == ([sys.executable, "-P", "-m", "a.module", "7"],)
    started.child.communicate.assert_called_once_with(b"\n")


@pytest.mark.parametrize(("scratch", "folder"), [(None, ""), ("/scratch", "/scratch")])
def test_a_guard_knows_the_tree_and_stands_outside_our_session(scratch, folder, started):
    with tree.guarded(tree.ProcessTree(7, 8, "mark"), scratch):
        started.child.communicate.assert_not_called()
    (command,), options = started.Popen.call_args
    assert command[-5:] == ["hsdisctl.process.tree", "7", "8", "mark", folder]
    assert options["start_new_session"]
    started.child.communicate.assert_called_once_with(b"\n")
