"""Restores the JVM's console output and the program's own log, which our flags redirect.

HotSpot prints code where it prints thread dumps and last words, so all of that goes to our log.
This follows each log as it grows, and passes on what we did not ask for.
"""

import re
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import psutil

from hsdisctl import code_page
from hsdisctl.listing.hotspot.headers import unescape
from hsdisctl.patterns import regex
from hsdisctl.sources.launched.flags import LOG_PREFIX, Flags, logging_flags
from hsdisctl.sources.logs.compilelog.head import FLAG_LINE

Sink = Callable[[bytes], None]

_INTERVAL = 0.1
_CHUNK = 1 << 20
_LEAST_FREE_BYTES = 256 * 1024
_ARGUMENTS = regex(rb"(?s)<args>\r?\n(.*?)</args>")
_LOG_SWITCH = regex(rb"-XX:([+-])(LogCompilation|LogVMOutput) ")
"""Without one of these, a JVM leaves the file that -XX:LogFile names alone."""
_ONLY_FOR_US = rb"print_\w*nmethod|opto_assembly|statistics"
# The start of an element to skip, the end of the console's part, or a line of text.
_OF_INTEREST = regex(rb"\n(?:<(%s)\b.*|(</tty>)|(?!<)(.*)(?=\n))" % _ONLY_FOR_US)
_CODE = regex(rb"\n<(print_\w*nmethod)\b.*")
_BANNER = regex(rb"\d+ compiler directives added|=+ \S+-compiled nmethod =+|=+ Native .*=+")
_PROFILE_RULE, _PROFILE_END = b"-" * 72, b"Total MDO size: "


class Follower:
    def __init__(self, folder: Path, flags: Flags, relay: Sink) -> None:
        self._folder, self._flags, self._relay = folder, flags, relay
        self._logs: dict[Path, _Log] = {}
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self.disk_was_full = False

    def start(self) -> None:
        self._thread.start()

    def finish(self) -> None:
        self._done.set()
        if self._thread.is_alive():
            self._thread.join()

    def _follow(self) -> None:
        while not self._done.wait(_INTERVAL):
            self._catch_up()
        self._catch_up()
        for log in self._logs.values():
            log.close()

    def _catch_up(self) -> None:
        self.disk_was_full |= shutil.disk_usage(self._folder).free < _LEAST_FREE_BYTES
        for path in sorted(self._folder.glob(f"{LOG_PREFIX}*.log")):
            with suppress(OSError):
                self._logs.setdefault(path, _Log(path, self._flags, self._relay)).catch_up()


class _Log:
    def __init__(self, path: Path, flags: Flags, relay: Sink) -> None:
        self._path, self._flags, self._relay = path, flags, relay
        self._readers: list[_Reader] | None = None
        self._copy: BinaryIO | None = None

    def catch_up(self) -> None:
        if self._readers is None:
            with self._path.open("rb") as file:
                head = file.read(_CHUNK)
            if (console := head.find(b"\n<tty>")) < 0:
                return
            found = _ARGUMENTS.search(head)
            self._readers = []
            self._readers += self._readers_for(_unescaped(found[1]) if found else b"", console)
        for reader in self._readers:
            reader.catch_up(self._path)

    def close(self) -> None:
        if self._copy:
            with suppress(OSError):
                self._copy.close()

    def _readers_for(self, arguments: bytes, console: int) -> Iterator["_Reader"]:
        own = self._without_ours(arguments.rstrip(b"\r\n"))
        prints_code = b"-XX:+PrintAssembly " in own or b"CompileCommand=print," in own
        if b"-XX:-DisplayVMOutput " not in own:
            yield _Console(console, self._relay, prints_code, b"-XX:+PrintFlagsFinal " in own)
        if b"+" in {name: sign for sign, name in _LOG_SWITCH.findall(own)}.values():
            names = re.findall(rb"-XX:LogFile=(.*?) (?=-|$)", own)
            path = self._own_log_path(code_page.decode(names[-1]) if names else "hotspot_%p.log")
            self._copy = path.open("wb", buffering=0)
            yield _Copy(self._copy, prints_code)

    def _without_ours(self, arguments: bytes) -> bytes:
        """Removes each of our flags as often as we gave it, so that the program's copy stays."""
        times = arguments.count(code_page.encode(logging_flags(self._path.parent)[-1]))
        for flag in self._flags.all:
            arguments = arguments.replace(code_page.encode(f"{flag} "), b"", times)
        return arguments

    def _own_log_path(self, name: str) -> Path:
        pid = self._path.stem.removeprefix(LOG_PREFIX)
        name = name.replace("%p", pid).replace("%t", time.strftime("%Y-%m-%d_%H-%M-%S"))
        with suppress(psutil.Error, ValueError):
            return Path(psutil.Process(int(pid.removeprefix("pid"))).cwd(), name)
        return Path(name)


class _Reader:
    """Takes whole lines, each with the newline ahead of it, and can skip to an element's end."""

    def __init__(self, offset: int) -> None:
        self._offset = offset
        self._closing = b""
        self._has_ended = False

    def catch_up(self, path: Path) -> None:
        while not self._has_ended:
            with path.open("rb") as file:
                file.seek(self._offset)
                text = file.read(_CHUNK)
            end = text.rfind(b"\n")
            if end <= 0 and len(text) < _CHUNK:
                return
            end = end if end > 0 else len(text) - 1
            at = 0
            while at < end and not self._has_ended:
                at = self._skip(text, at, end) if self._closing else self._take(text, at, end)
            self._offset += end

    def _skip(self, text: bytes, at: int, end: int) -> int:
        if (found := text.find(self._closing, at, end)) < 0:
            return end
        at, self._closing = found + len(self._closing), b""
        return at

    def _take(self, text: bytes, at: int, end: int) -> int:
        raise NotImplementedError


class _Console(_Reader):
    """Relays what the JVM would have printed without our flags."""

    def __init__(self, offset: int, relay: Sink, shows_code: bool, shows_flags: bool) -> None:
        super().__init__(offset)
        self._relay, self._shows_code, self._shows_flags = relay, shows_code, shows_flags
        self._blank_lines = 0
        self._in_profile = False

    def _take(self, text: bytes, at: int, end: int) -> int:
        lines = []
        for found in _OF_INTEREST.finditer(text, at, end + 1):
            element, closed, line = found.groups()
            if closed or (element and not (self._shows_code and b"nmethod" in element)):
                self._has_ended, self._closing = bool(closed), b"</%s>" % (element or b"")
                end = found.end()
                break
            if line is not None:
                lines += self._shown(line.rstrip(b"\r"))
        if lines:
            self._relay(_unescaped(b"\n".join(lines)) + b"\n")
        return end

    def _shown(self, line: bytes) -> list[bytes]:
        if not line:
            self._blank_lines = 1
            return []
        blank, self._blank_lines = [b""] * self._blank_lines, 0
        # From JDK 26 the profile of each method that was printed follows at exit.
        is_ours = self._in_profile or line == _PROFILE_RULE
        self._in_profile = is_ours and not line.startswith(_PROFILE_END)
        is_our_flag = not self._shows_flags and FLAG_LINE.match(line.decode(errors="replace"))
        return [] if is_ours or is_our_flag or _BANNER.fullmatch(line) else [*blank, line]


class _Copy(_Reader):
    """The log that the program's own flags ask for."""

    def __init__(self, file: BinaryIO, has_code: bool) -> None:
        super().__init__(0)
        self._file, self._has_code = file, has_code

    def _take(self, text: bytes, at: int, end: int) -> int:
        found = None if self._has_code else _CODE.search(text, at, end)
        self._file.write(text[at : found.start() if found else end])
        if found:
            self._closing = b"</%s>" % found[1]
        elif text.endswith((b"</hotspot_log>", b"</hotspot_log>\r"), at, end):
            self._file.write(b"\n")
        return found.end() if found else end


def _unescaped(text: bytes) -> bytes:
    return unescape(text.decode("latin-1")).encode("latin-1")
