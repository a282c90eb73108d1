"""When to look again at what was learnt of a JVM that frees code and unloads classes."""

import time

_TRUSTED_FOR = 1
_WARY_FOR = 5
"""Seconds."""
_RECENT_BATCHES = 200
_MOST_LEARNT = 32 << 20
"""Bytes of our own memory."""


class Freshness:
    """The innermost frame's code is checked in every batch of walks, and its callers less often.

    To mistake a caller, new code would need a call at the very address of the old one's. That
    takes a program that loads and drops copies of a class. So for a while after anything that was
    lately in use has gone, all is checked in every batch.
    """

    def __init__(self) -> None:
        self.batch = 1
        self.trusted_since = 1
        """What was checked in this batch or a later one counts as unchanged."""
        self.learnt = 0
        """About the bytes that it all takes. Whoever keeps something adds its size."""
        self._trust_ends = self._wary_until = 0.0

    def next_batch(self) -> bool:
        """Returns whether all must be checked again."""
        self.batch += 1
        now = time.monotonic()
        if self._wary_until < now < self._trust_ends:
            return False
        self.trusted_since, self._trust_ends = self.batch, now + _TRUSTED_FOR
        return True

    def must_forget(self) -> bool:
        """Whether all must be dropped to make room. What is still in use is soon learnt again."""
        if self.learnt <= _MOST_LEARNT:
            return False
        self.learnt = 0
        return True

    def note_loss(self, last_seen: int) -> None:
        """Something has gone that was in use in that batch."""
        if self.batch - last_seen < _RECENT_BATCHES:
            self.trusted_since, self._wary_until = self.batch, time.monotonic() + _WARY_FOR
