"""Puts a method together again that other threads interrupted in HotSpot's XML log.

Whenever another thread writes, HotSpot ends the line and writes `<writer thread='N'/>`. It leaves
no sign of whether that line was complete, so the line on which the thread resumes has to tell.
"""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from hsdisctl.patterns import regex

_LONGEST_WAIT = 4 * 1024 * 1024
_MOST_SWITCHES = 200
"""How far to look for the rest of a method, in characters and in switches."""

_SWITCH = regex(r"(<writer thread='(\d+)'/>[ \t]*\n)")
_SAFEPOINT = "<!-- safepoint while printing -->\n"
_LABEL = r"\[/?(?:Entry|Verified|Constant|Code|Stub|Exception|Deopt|Disas|MachCode|Instructions)"
_RANGE = r"\ [a-z ]+\[0x"
_IN_METHOD = regex(
    rf"(?!\[/)(?: *0x[0-9a-f]{{8}}| +[;#\n]|{_LABEL}|{_RANGE}|Compiled method|Decoding |Code:)"
)
_NEW_LINE = regex(rf" *0x[0-9a-f]{{8,16}}:| +(?:; -|;;|#)|{_LABEL}|{_RANGE}|Code:")
_SOMETHING_ELSE = regex(r"<|Compiled method|Decoding |[=-]{20}| *\d+ +\d+ [ %s!bn]")
_METHOD_END = regex(r"</print_nmethod>\n|\n<nmethod .*\n|\n(?=Decoding |Compiled method|</tty>)")


class _Turn(Struct):
    """What one thread wrote before the next took over."""

    tag: str
    thread: str | None
    text: str

    @property
    def last_line(self) -> int:
        """Its offset, not counting empty lines."""
        return self.text.rfind("\n", 0, len(self.text.rstrip("\n"))) + 1

    @property
    def stops_in_method(self) -> bool:
        return _IN_METHOD.match(self.text, self.last_line) is not None


def by_thread(pieces: Iterable[str]) -> Iterator[str]:
    """`pieces` are runs of whole lines. What interrupted a method comes out below it."""
    held: list[_Turn] = []
    for piece in pieces:
        if not held and "<writer thread='" not in piece:
            yield piece
            continue
        first, *rest = _SWITCH.split(piece.replace(_SAFEPOINT, ""))
        turns = held or [_Turn("", None, "")]
        turns[-1].text += first
        turns += map(_Turn, rest[::3], rest[1::3], rest[2::3])
        can_wait = sum(len(turn.text) for turn in turns) < _LONGEST_WAIT
        settled, held = _regrouped(turns, can_wait)
        if settled:
            yield settled
    if rest_of_log := _regrouped(held, can_wait=False)[0]:
        yield rest_of_log


def _regrouped(turns: list[_Turn], can_wait: bool) -> tuple[str, list[_Turn]]:
    """The text that is settled, and the turns that more input may still change."""
    settled: list[str] = []
    for index, turn in enumerate(turns):
        while turn.stops_in_method:
            later = turns[index + 1 : index + 1 + _MOST_SWITCHES]
            resumed = _resumption(turn, later)
            is_open = resumed is turns[-1] and not _METHOD_END.search(turns[-1].text)
            if can_wait and (is_open or (not resumed and len(later) < _MOST_SWITCHES)):
                cut = turn.last_line
                waiting = [_Turn("", turn.thread, turn.text[cut:]), *turns[index + 1 :]]
                return "".join([*settled, turn.tag, turn.text[:cut]]), waiting
            if not resumed or _SOMETHING_ELSE.match(resumed.text):
                break
            _take_over(turn, resumed)
        settled += turn.tag, turn.text
    return "".join(settled), [_Turn("", turn.thread, "") for turn in turns[-1:]]


def _resumption(turn: _Turn, later: list[_Turn]) -> _Turn | None:
    later = [each for each in later if each.text]
    if turn.thread:
        return next((each for each in later if each.thread == turn.thread), None)
    # An excerpt does not say which thread it starts with.
    others = (each for each in later if each.thread != later[0].thread)
    return next((each for each in others if not _SOMETHING_ELSE.match(each.text)), None)


def _take_over(turn: _Turn, resumed: _Turn) -> None:
    """Moves the rest of the method from the later turn to the earlier."""
    end = _METHOD_END.search(resumed.text)
    cut = end.end() if end else len(resumed.text)
    if not _NEW_LINE.match(resumed.text):
        turn.text = turn.text.removesuffix("\n")
    turn.text, turn.thread = turn.text + resumed.text[:cut], resumed.thread
    resumed.text = resumed.text[cut:]
    if not end:
        resumed.tag = ""
