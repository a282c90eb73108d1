"""Reads what a run prints. It comes through pipes, since Java ignores a write to a full disk."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from hsdisctl import code_page
from hsdisctl.patterns import regex
from hsdisctl.sources.launched.output import SKIPPED_TASK

_BLOCK = 1 << 20
_PICKED_UP = regex(r"^(?:NOTE: )?Picked up \w+_OPTIONS: .*\n", re.MULTILINE)
_VM_INFO = regex(
    r"(?:interpreted|mixed|compiled) mode(?:, emulated-client)?"
    r"|^(?:OpenJDK|Java HotSpot).* VM warning: .*\n",
    re.MULTILINE,
)


class OutputReader:
    """One stream of one run. Our own flags, which a program may print, never count as output."""

    def __init__(self, pattern: re.Pattern[str] | None, our_flags: Iterable[str]) -> None:
        self._pattern = pattern
        longest_first = sorted(our_flags, key=len, reverse=True)
        self._our_flags = re.compile("|".join(map(re.escape, longest_first)))
        self._unread = bytearray()
        self._hash = hashlib.sha256()
        self.has_match = False
        self.tail = ""
        """The last megabyte, so that a talkative program fills neither memory nor the disk."""
        self.skipped_tasks: set[str] = set()
        """The Gradle tasks that would have run a program, had they not been up to date."""

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    @property
    def last_line(self) -> str:
        return self._comparable(self.tail[-4096:]).rstrip().rpartition("\n")[2]

    def add(self, content: bytes) -> None:
        self._unread += content
        if len(self._unread) >= _BLOCK:
            self._read(self._unread.rfind(b"\n") + 1 or len(self._unread))

    def close(self) -> None:
        self._read(len(self._unread))

    def _read(self, size: int) -> None:
        block = bytes(self._unread[:size])
        del self._unread[:size]
        self.skipped_tasks.update(it.decode(errors="replace") for it in SKIPPED_TASK.findall(block))
        text = _PICKED_UP.sub("", code_page.decode(block).replace("\r\n", "\n"))
        self.tail = (self.tail + text)[-_BLOCK:]
        if text and self._pattern and self._pattern.search(self._our_flags.sub("", text)):
            self.has_match = True
        self._hash.update(self._comparable(text).encode(errors="surrogateescape"))

    def _comparable(self, text: str) -> str:
        """Without what tells how the JVM was started."""
        if self._our_flags.search(text):
            lines = text.splitlines(keepends=True)
            text = "".join(line for line in lines if not self._our_flags.search(line))
        return _VM_INFO.sub("", text)


def last_lines(output: Path) -> tuple[str, ...]:
    lines = output.read_text("utf-8", "replace").splitlines()
    return tuple(line[:200] for line in lines[-12:] if line.strip())
