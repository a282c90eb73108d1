"""A core file: its crash as a report's is shown, or else its threads' stacks."""

import sys
from collections.abc import Iterator, Sequence

from hsdisctl import process
from hsdisctl.explain.crash.groups import grouped
from hsdisctl.explain.wording import counted
from hsdisctl.listing.crash.frames import CrashFrame
from hsdisctl.model.java import names
from hsdisctl.render import crash
from hsdisctl.render.text import Line, wrapped
from hsdisctl.sources.core.postmortem import Postmortem, ThreadAtDump

MOST_FRAMES = 40
MOST_IDS = 8

_STATES = {
    "Java": "running Java code",
    "vm": "running in the JVM",
    "native": "in native code, running or waiting",
    "blocked": "waiting",
}


def lines(found: Postmortem, on_terminal: bool, full: bool) -> Iterator[Line]:
    """Unless `full`, deep stacks are cut and the waiting threads are only counted."""
    most = sys.maxsize if full else MOST_FRAMES
    if found.crash:
        yield from crash.lines(found.crash, on_terminal, most)
    else:
        yield [(_without_crash(found), "bold")]
    # Where no thread runs, as in a deadlock, the waiting ones are the answer.
    shows_all = full or all(each.state == "blocked" for each in found.threads)
    shown = [each for each in found.threads if shows_all or each.state != "blocked"]
    yield from _threads(shown, most)
    yield []
    if hidden := len(found.threads) - len(shown):
        yield [(f"--full shows {counted(hidden, 'waiting thread')} too.", "dim")]
    for note in found.notes:
        text = f"Note: {note}"
        for part in wrapped(text, 0) if on_terminal else [text]:
            yield [(part, "warning")]
    yield [(f"From the core of process {found.pid}: JDK {found.release}, {found.cpu}.", "dim")]
    frame = found.crash and found.crash.report.frame
    if frame and frame.method and frame.compiler:
        jdk = ["--jdk", str(found.jdk)] if found.jdk else []
        asm = ["hsdisctl", "asm", names.java_name(frame.method), "--core", str(found.path), *jdk]
        yield ["Next: ", (process.quote(asm), "command")]


def as_json(found: Postmortem) -> dict[str, object]:
    """With the keys that `decode` gives for a report."""
    crashes, groups = [], []
    if found.crash:
        report = found.crash.report
        stack = _stack_json(report.java_frames, not report.is_stack_cut)
        crashes = [crash.as_json(found.crash) | stack]
        groups = crash.groups_json(grouped([found.crash]))
    return {
        "blocks": [],
        "arch": found.cpu,
        "fault": crashes[0]["fault"] if crashes else None,
        "crashes": crashes,
        "crash_groups": groups,
        "pid": found.pid,
        "jdk": found.release,
        "signal": found.signal and found.signal.name,
        "threads": [
            {"id": x.id, "state": x.state, **_stack_json(x.stack.java_frames, x.stack.is_whole)}
            for x in found.threads
        ],
        "notes": found.notes,
    }


def _without_crash(found: Postmortem) -> str:
    if not (signal := found.signal):
        return "This core shows no crash: it was taken from a running JVM."
    sender = f", which process {signal.sender} sent" if signal.sender else ""
    return f"This core shows no crash in any thread. The JVM was ended by {signal.name}{sender}."


def _threads(threads: Sequence[ThreadAtDump], most: int) -> Iterator[Line]:
    """Threads that do the same are shown once."""
    alike: dict[object, list[ThreadAtDump]] = {}
    for each in threads:
        alike.setdefault((each.state, each.stack.java_frames, each.stack.is_whole), []).append(each)
    for first, *others in alike.values():
        ids = ", ".join(str(each.id) for each in [first, *others][:MOST_IDS])
        more = f" and {left} more" if (left := len(others) + 1 - MOST_IDS) > 0 else ""
        yield []
        yield [(f"Thread{'s' * bool(others)} {ids}{more}", "bold"), f", {_STATES[first.state]}"]
        yield from crash.java_frames("", first.stack.java_frames, most)
        if not first.stack.is_whole:
            yield [" " * crash.MARGIN, ("The stack could not be followed further.", "warning")]


def _stack_json(frames: Sequence[CrashFrame], is_whole: bool) -> dict[str, object]:
    stack = [
        {
            "method": str(each.method),
            "line": each.line,
            "is_near": each.is_near,
            "compiler": each.compiler,
            "tier": each.tier,
            "inlined": each.is_inlined,
        }
        for each in frames
    ]
    return {"java_stack": stack, "is_stack_whole": is_whole}
