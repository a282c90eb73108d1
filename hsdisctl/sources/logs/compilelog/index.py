"""One quick pass over a log: its events are parsed, and of all else only the place is noted."""

import re
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

from hsdisctl import code_page
from hsdisctl.listing.hotspot.headers import unescape
from hsdisctl.model import compilers, guests
from hsdisctl.model.compilers import TOP_TIER, Compilation
from hsdisctl.model.stack import Frame
from hsdisctl.model.task import Bailout
from hsdisctl.patterns import regex
from hsdisctl.sources.logs import spans
from hsdisctl.sources.logs.code import CodeIndex
from hsdisctl.sources.logs.compilelog import elements
from hsdisctl.sources.logs.compilelog.elements import Attributes, method_named
from hsdisctl.sources.logs.spans import Span

# HotSpot escapes every < in text, and starts a line with each tag. An empty group names each kind,
# and stands last, since choices that begin with a plain letter are rejected twice as fast.
_LANDMARK = regex(
    rb"""\n(?: <(?: task\ compile_id='(?P<id>\d+)' (?:.*\ level='(?P<tier>\d)')?   (?P<task>)
                  | task_queued\ compile_id='(?P<queued_id>\d+)' .*                (?P<queued>)
                  | task_done\ success='(?P<success>\d)'                           (?P<task_done>)
                  | failure\                                                       (?P<failure>)
                  | (?:nmethod|make_not_\w+|code_cache_full)\ .*                   (?P<event>)
                  | uncommon_trap\ thread=.* (?:\n<jvms\ .*)*                      (?P<trap>)
                  | thread_logfile\ .*\ filename='(?P<path>.*hs_c\d+_pid\d+\.log)' (?P<thread_file>)
                  | opto_assembly\ compile_id='(?P<opto_id>\d+)'                   (?P<opto>)
                  | /(?:print_nmethod|tty)>                                        (?P<code_end>)
                  | (?:hotspot_log_done|/hotspot_log>)                             (?P<done>) )
      | (?!<) (?: (?P<code> Compiled\ method\ \(.* | Decoding\ compiled\ method\ .* )
                | (?P<complaint> Error\b | Compile\w+:\ An\ error | Terminating\ due | Aborting\ due
                               | \#\ A\ fatal\ error | \#\ There\ is\ insufficient ) ) )""",
    re.VERBOSE,
)


class TaskSpan(Span, gc=False):
    tier: int = 0
    """0 until the whole file is read, if the task does not state it."""
    failed: bool = False
    succeeded: bool | None = None
    """None if its end is not in the log."""


class Index:
    def __init__(self) -> None:
        self.compilations: dict[int, Compilation] = {}
        self.code_bytes: dict[int, int] = {}
        self.tasks: dict[int, TaskSpan] = {}
        self.code = CodeIndex()
        self.opto: dict[int, Span] = {}
        self.traps: Counter[tuple[int, str, str, tuple[Frame, ...]]] = Counter()
        self.discarded: set[int] = set()
        self.bailouts: list[Bailout] = []
        self.thread_files: list[Path] = []
        self.complaint: Span | None = None
        """The first line that reads like an error of the JVM's, such as a crash's banner."""
        self.cache_was_full = False
        self.is_whole = False
        self._ids: set[int] = set()
        """Those that the JVM is seen to have given out."""
        self._queued: dict[int, bytes] = {}
        """The lines that queued a method, for as long as it has no code."""
        self._has_stray_end = False
        """Whether a task ends whose start is not in the log."""
        self._task: TaskSpan | None = None
        self._trap: Attributes | None = None
        self._frames: list[Frame] = []

    def add(self, path: Path) -> None:
        self._task = None
        with path.open("rb") as file:
            for offset, piece in spans.pieces(file, kept_together=b"\n<uncommon_trap thread="):
                events = []
                for found in _LANDMARK.finditer(piece):
                    if found.lastgroup in ("event", "trap"):
                        events.append(found[0][1:])
                    else:
                        self._note(found, Span(path, offset + found.start() + 1))
                self._read_events(events)
        self._settle_tiers()

    @property
    def has_gaps(self) -> bool:
        """Whether compilations were taken out of it. The JVM numbers them from 1, with no gap."""
        ids = self._ids | self.tasks.keys()
        succeeded = {id_ for id_, task in self.tasks.items() if task.succeeded}
        is_unlisted = bool(succeeded - self.compilations.keys())
        return self._has_stray_end or is_unlisted or max(ids, default=0) > len(ids)

    def unfinished(self) -> list[Compilation]:
        """Those that were queued and left no code. A tier that is not stated is the highest."""
        found = []

        def on_queued(_: str, tag: Attributes) -> None:
            with suppress(KeyError, ValueError):
                tier, osr = int(tag.get("level", TOP_TIER)), tag.get("compile_kind") == "osr"
                method = method_named(tag["method"])
                found.append(Compilation(int(tag["compile_id"]), method, "", tier, osr))

        for line in self._queued.values():
            elements.read(line, on_queued)
        return found

    def _settle_tiers(self) -> None:
        """A task leaves out the highest tier in force, which is C1's where C2 is switched off."""
        unstated = {id_: task for id_, task in self.tasks.items() if not task.tier}
        tiers = (self.compilations[id_].tier for id_ in unstated if id_ in self.compilations)
        highest = next(tiers, None) or TOP_TIER
        for task in unstated.values():
            task.tier = highest

    def _note(self, found: re.Match[bytes], here: Span) -> None:
        match found.lastgroup:
            case "task":
                if self._task:
                    self._task.end = here.start
                self._task = TaskSpan(here.path, here.start, tier=int(found["tier"] or 0))
                self.tasks[int(found["id"])] = self._task
            case "queued":
                self._ids.add(int(found["queued_id"]))
                self._queued[int(found["queued_id"])] = found[0][1:]
            case "task_done":
                self._end_task(succeeded=found["success"] == b"1")
            case "failure" if self._task:
                self._task.failed = True
            case "thread_file":
                self.thread_files.append(Path(unescape(code_page.decode(found["path"]))))
            case "code":
                self.code.begin(found["code"], here)
            case "code_end":
                self.code.end(here.start)
            case "opto":
                self.opto[int(found["opto_id"])] = here
            case "complaint" if not self.complaint:
                self.complaint = here
            case "done":
                self.is_whole = True

    def _end_task(self, succeeded: bool) -> None:
        if self._task and self._task.succeeded is None:
            self._task.succeeded = succeeded
        else:
            self._has_stray_end = True

    def _read_events(self, events: list[bytes]) -> None:
        lines = b"\n".join(events)
        if damaged := elements.read(lines, self._on_event):
            # A tag that lacks its end is noticed a line late, so that line gets a second chance.
            for line in lines.split(b"\n")[damaged - 1 :]:
                elements.read(line, self._on_event)
        self._end_trap()

    def _on_event(self, name: str, tag: Attributes) -> None:
        if name != "jvms":
            self._end_trap()
        with suppress(KeyError, ValueError):  # a tag that another thread broke into
            match name:
                case "nmethod" if tag.get("compiler") and tag.get("compile_kind") != "c2n":
                    self._add_compilation(tag)
                case "nmethod":
                    self._ids.add(int(tag["compile_id"]))
                case "make_not_entrant":
                    self.discarded.add(int(tag["compile_id"]))
                case "uncommon_trap" if tag["compile_id"].isdecimal():
                    self._trap = tag
                case "jvms":
                    self._frames.append(Frame(method_named(tag["method"]), int(tag["bci"])))
                case "make_not_compilable" | "make_not_osr_compilable":
                    tier = int(tag["level"]) if "level" in tag else None
                    method = method_named(tag["method"])
                    self.bailouts.append(Bailout(method, tier, tag.get("reason", "")))
                case "code_cache_full":
                    self.cache_was_full = True

    def _add_compilation(self, tag: Attributes) -> None:
        number, compiler = int(tag["compile_id"]), sys.intern(tag["compiler"].lower())
        self.compilations[number] = Compilation(
            number,
            guests.function_in(method_named(tag["method"]), tag.get("jvmci_mirror_name")),
            compiler,
            int(tag.get("level") or compilers.named(compiler).tier or TOP_TIER),
            osr=tag.get("compile_kind") == "osr",
            calls=int(tag.get("iicount", 0)),
            address=int(tag["address"], 16) if "address" in tag else None,
        )
        self._ids.add(number)
        self._queued.pop(number, None)
        if compiler == compilers.C2.name and "stub_offset" in tag:
            self.code_bytes[number] = int(tag["stub_offset"]) - int(tag["insts_offset"])

    def _end_trap(self) -> None:
        if trap := self._trap:
            reason, action = (sys.intern(trap.get(key, "unknown")) for key in ("reason", "action"))
            self.traps[int(trap["compile_id"]), reason, action, tuple(self._frames)] += 1
        self._trap = None
        self._frames.clear()
