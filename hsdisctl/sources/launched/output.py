"""The program's output on its way to the user, and what it tells about the run."""

import re
import threading

from hsdisctl import code_page
from hsdisctl.patterns import regex
from hsdisctl.sources.launched.console import Sink
from hsdisctl.sources.launched.jmh_report import JmhReport

_KEPT = 4096
"""Bytes."""
_ECHO = rb"(?:NOTE: )?Picked up \w+: "
SKIPPED_TASK = regex(rb"(?m)^(?:> Task )?(:\S*(?:[tT]est|[jJ]mh|[rR]un)) (?:UP-TO|FROM-C)")


class Output:
    def __init__(self, relay: Sink, marker: str) -> None:
        """`marker` is a part of the flags that we put in the environment."""
        self._relay = relay
        self._our_echo = re.compile(rb"(?m)%s.*%s.*\n" % (_ECHO, re.escape(marker.encode())))
        self._lock = threading.Lock()
        self._held = self._line = self._tail = b""
        self.jmh = JmhReport()
        self.skipped_tasks: list[str] = []
        """Those that would have run the program, had Gradle not found them up to date."""

    def from_program(self, content: bytes) -> None:
        """A JVM's echo of the flags that we put in its environment is left out."""
        content = self._our_echo.sub(b"", self._held + content)
        echo = re.search(rb"%s.*\Z" % _ECHO, content)
        content, self._held = (content[: echo.start()], echo[0]) if echo else (content, b"")
        lines, _, line = (self._line + content).rpartition(b"\n")
        self._line = line[:_KEPT]
        if b"UP-TO-DATE" in lines or b"FROM-CACHE" in lines:
            self.skipped_tasks += (x.decode(errors="replace") for x in SKIPPED_TASK.findall(lines))
        self.jmh.read(lines)
        self.from_jvm(content)

    def from_jvm(self, content: bytes) -> None:
        with self._lock:
            self._tail = (self._tail + content)[-_KEPT:]
            self._relay(content)

    def finish(self) -> tuple[str, ...]:
        """The last lines."""
        if self._held:
            self.from_jvm(self._held)
        if self._tail and not self._tail.endswith(b"\n"):
            self.from_jvm(b"\n")
        lines = code_page.decode(self._tail, "replace").splitlines()
        return tuple(line for line in lines if line.strip() and "Picked up " not in line)
