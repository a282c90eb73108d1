"""Parts the crash reports that several containers wrote into one log at the same time."""

from collections import deque
from collections.abc import Iterable

from hsdisctl.listing.crash import banners

_MOST_WAITING = 64 * 1024 * 1024
_RECENT_LINES = 4096


class ReportSorter:
    """The lines of one report pass at once. A report that begins inside it waits for its end.

    A source is what a line's prefix says of who wrote it.
    """

    def __init__(self) -> None:
        self._source = ""
        self._open: list[str] = []
        """What has passed of the report that has not ended."""
        self._waiting: dict[str, list[str]] = {}
        self._recent: deque[str] = deque(maxlen=_RECENT_LINES)

    def must_see(self, text: str) -> bool:
        return bool(self._open) or banners.holds_report(text)

    def note_writers(self, sources: Iterable[str]) -> None:
        """Of lines that it need not see."""
        self._recent.extend(sources)

    def sorted(self, lines: Iterable[tuple[str, str]]) -> str:
        """Takes each line with its source, and gives the text that can pass now."""
        passing: list[str] = []
        for source, bare_line in lines:
            line = f"{bare_line}\n"
            if source not in self._waiting and banners.is_banner(line):
                passing += self._released()
                # A source that wrote nothing before is only a prefix that changes on each line.
                if self._open and source != self._source and source in self._recent:
                    self._waiting[source] = []
                else:
                    self._source, self._open = source, [""]
            self._recent.append(source)
            if source in self._waiting:
                self._waiting[source].append(line)
            else:
                passing.append(line)
                if self._open:
                    self._open.append(line)
        return "".join(passing + self._released())

    def rest(self) -> str:
        return "".join(line for lines in self._waiting.values() for line in lines)

    def _released(self) -> list[str]:
        """The reports that waited for one that has now ended, or has taken too long."""
        released: list[str] = []
        while self._open and (self._has_ended() or self._size() > _MOST_WAITING):
            self._source = next(iter(self._waiting), "")
            self._open = self._waiting.pop(self._source, [])
            released += self._open
        return released

    def _has_ended(self) -> bool:
        text = "".join(self._open)
        last_start = max(banners.report_starts(text), default=0)
        return banners.report_end(text[last_start:]) is not None

    def _size(self) -> int:
        return sum(sum(map(len, lines)) for lines in (self._open, *self._waiting.values()))
