"""Words with which a JVM starts a line. Whatever surrounds one was probably added on the way."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from hsdisctl.patterns import regex

_METHOD = "ed method "
_CRASH = " error has been"
_OTHERS = (
    "[MachCode]",
    "[Hottest Region ",
    "<hotspot_log ",
    "There is insufficient memory",
    "Instructions: (pc=",
    "J9Generic_Signal_Number=",
    "siginfo: si_signo",
)
_LEADS = {
    _METHOD: regex(r"(?:Compil|Decoding compil)\Z"),
    _CRASH: regex(r"An? (?:fatal|unexpected)\Z"),
}
"""The marks that matter most share these endings, so that one search finds several."""
_LOG_LINE = regex(r"""(?x) (?<![ ]) [ ]*+ (?<![^\s"])
    (?: \d++\ +\d++\ [ %s!bn]{5,}+(?:[0-4]\ +)?[\w.$/]++:: | @\ \d++\ +[\w.$/]++::
      | \[[\d.]++s\]\[ | Compile(?:Command|rOracle):\  | JvmtiExport\  | \#\ \{method\}
      | \[\ \[\ \w*Segfault | <(?:writer|task_queued|nmethod)\ \w+=' | <jitlog>
      | n\d++n\ +\S | \d++,\ JB[a-z]
      | (?:\w{8,18}\ [0-9a-f]{8}\ )?\[(?:0x)?[0-9a-fA-F]{8,16}\]\s )""")
"""PrintCompilation, PrintInlining, -Xlog, a replay file, the XML log, and OpenJ9's trace."""
_LONGEST_PASTE = 16 * 1024
_LONGEST_LEAD = 15
_MANY_METHODS = 8


@lru_cache(maxsize=1)  # several steps ask in turn, and most logs pass through them unchanged
def offsets(text: str) -> Sequence[int]:
    """Each search is a pass over the log, so text that is full of methods gets only two."""
    found = [
        lead.start()
        for ending, pattern in _LEADS.items()
        for at in _occurrences(ending, text)
        if (lead := pattern.search(text, max(at - _LONGEST_LEAD, 0), at))
    ]
    if len(found) < _MANY_METHODS:
        found += (at for mark in _OTHERS for at in _occurrences(mark, text))
    return sorted(found)


def log_line(text: str) -> int | None:
    """Where a paste's first line of the JIT's logging begins, with its indentation."""
    found = _LOG_LINE.search(text[:_LONGEST_PASTE])
    return found and found.start()


def are_in(text: str) -> bool:
    return bool(offsets(text)) or log_line(text) is not None


def _occurrences(mark: str, text: str) -> Iterator[int]:
    at = text.find(mark)
    while at >= 0:
        yield at
        at = text.find(mark, at + 1)
