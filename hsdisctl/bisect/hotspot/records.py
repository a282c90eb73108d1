"""The top of a JVM's log, which says what it ran and with which options."""

import re
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from msgspec import Struct

from hsdisctl.bisect.driver import EMBEDDED, JvmRecord
from hsdisctl.bisect.hotspot.switches import Flag, read_flags
from hsdisctl.listing.hotspot.headers import unescape
from hsdisctl.patterns import regex
from hsdisctl.sources.logs.compilelog.head import FLAG_LINE

_HEAD = 1 << 20
_OPTION = regex(r"-XX:[+-]?(\w+)(?:=[!-~]*)?")
"""It stops at a space or a letter outside ASCII, which the log may spell in another way."""
_ADDING_UP = ("CompileCommand", "DisableIntrinsic")
_HELD_BACK = regex(r"^### Excluding |excluded by Compile")
_TAG = regex(r"<print_nmethod.*?</print_nmethod>\n?|<[^>\n]*>\n?", re.DOTALL)


class LogHead(Struct, frozen=True):
    text: str

    @classmethod
    def of(cls, path: Path) -> "LogHead":
        with path.open(encoding="utf-8", errors="replace") as file:
            return cls(file.read(_HEAD))

    @property
    def arguments(self) -> str:
        """From the command line, its files and the variables, in the order in which they apply."""
        return self._first(r"(?s)<args>(.*?)</args>")

    @property
    def release(self) -> int:
        return int(self._first(r"\njava\.vm\.specification\.version=(?:1\.)?(\d+)") or 0)

    @property
    def started(self) -> int:
        return int(self._first(r"<hotspot_log [^>]*time_ms='(\d+)'") or 0)

    @property
    def home(self) -> Path:
        return Path(self._first(r"\njava\.home=(.*)"))

    @property
    def program(self) -> str | None:
        """None for a JVM that ran nothing, as with `java -version`."""
        if main := self._first(r"<command>\n(\S+)"):
            return PureWindowsPath(main).name
        return None if "<launcher>\nSUN_STANDARD" in self.text else EMBEDDED

    def flags(self) -> dict[str, Flag]:
        """Empty unless the JVM was asked to print them."""
        return read_flags(unescape(self.text))

    def record(self, our_flags: Iterable[str]) -> JvmRecord:
        is_interpreted = "interpreted mode" in self._first(r"\njava\.vm\.info=(.*)")
        return JvmRecord(
            pid=int(self._first(r"<hotspot_log [^>]*process='(\d+)'") or 0),
            program=self.program,
            overridden=self._overridden(our_flags),
            may_have_compiled=not is_interpreted or "<task_queued" in self.text,
        )

    def _overridden(self, our_flags: Iterable[str]) -> str | None:
        last = {found[1]: found[0] for found in _OPTION.finditer(self.arguments)}
        for flag in filter(None, map(_OPTION.match, our_flags)):
            if flag[1] not in _ADDING_UP and last.get(flag[1]) != flag[0]:
                return flag[0]
        return None

    def _first(self, pattern: str) -> str:
        found = re.search(pattern, self.text)
        return unescape(found[1]) if found else ""


def vm_output(path: Path) -> str:
    """What the VM printed, without the flags, the code and the exclusions that we asked for."""
    console = path.read_text("utf-8", "replace").partition("<tty>")[2].partition("</tty>")[0]
    lines = unescape(_TAG.sub("", console)).splitlines()
    return "\n".join(
        line for line in lines if not (FLAG_LINE.match(line) or _HELD_BACK.search(line))
    )
