"""Passes on the signals that were meant for the user's program, each of them once."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from hsdisctl.process.tree import KILL, ProcessTree

_SAME_KEYSTROKE = 0.5
"""Seconds. A wrapper such as `uv run` or `timeout` repeats the signal that its group also got."""
_FROM_OWN_TIMER = -2

if sys.platform == "win32":
    _STOPPING, _FROM_KEYS, _PASSED_ON = {signal.SIGINT}, {signal.SIGINT}, {signal.SIGINT}
else:
    _STOPPING = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    _FROM_KEYS = {signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP}
    _PASSED_ON = _STOPPING | _FROM_KEYS | {signal.SIGCONT}


class Relay:
    def __init__(self, tree: ProcessTree) -> None:
        self._tree = tree
        self._first_stop = 0.0
        self.stopped_by: int | None = None
        """The last signal that asked the program to end."""

    @contextmanager
    def listening(self) -> Iterator[None]:
        """What this process was told to ignore, as by nohup, the program ignores too."""
        heard = {each for each in _PASSED_ON if signal.getsignal(each) != signal.SIG_IGN}
        handlers = {
            each: signal.signal(each, lambda number, _: self._pass_on(number, False))
            for each in heard
            if each.name != "SIGTSTP"
        }
        try:
            with self._told_the_sender(heard):
                yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)

    @contextmanager
    def _told_the_sender(self, heard: set[signal.Signals]) -> Iterator[None]:
        """A handler cannot tell a keystroke, which the program gets too, from a `kill`."""
        if sys.platform != "linux":
            yield
            return
        done = signal.SIGRTMIN

        def listen() -> None:
            while (info := signal.sigwaitinfo({*heard, done})).si_signo != done:
                if info.si_code != _FROM_OWN_TIMER:
                    self._pass_on(info.si_signo, from_kernel=info.si_code > 0)
                if info.si_signo == signal.SIGTSTP:
                    signal.raise_signal(signal.SIGTSTP)
                    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTSTP})
                    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTSTP})

        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {*heard, done})
        listener = threading.Thread(target=listen, daemon=True)
        listener.start()
        try:
            yield
        finally:
            signal.pthread_kill(listener.ident or 0, done)
            listener.join()
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _pass_on(self, number: int, from_kernel: bool) -> None:
        if number in _STOPPING:
            self.stopped_by = number
            self._first_stop = self._first_stop or time.monotonic()
        if number == signal.SIGINT and time.monotonic() > self._first_stop + _SAME_KEYSTROKE:
            self._tree.send(KILL)
        elif sys.platform != "win32" and not (from_kernel and number in _FROM_KEYS):
            self._tree.send(number)
