"""A LogCompilation file as a Recording."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from hsdisctl import code_page
from hsdisctl.listing import CodeBlob, Syntax
from hsdisctl.listing.hotspot.headers import unescape
from hsdisctl.model.compilers import C1, C2, TOP_TIER, Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import Pattern
from hsdisctl.model.recording import Coverage, Recording, Use
from hsdisctl.model.task import Bailout, Deoptimization, MissedCall, Task
from hsdisctl.patterns import regex
from hsdisctl.sources.logs.code import blob_in
from hsdisctl.sources.logs.compilelog.elements import spelled, text_of
from hsdisctl.sources.logs.compilelog.head import FLAG_LINE, read_jvm
from hsdisctl.sources.logs.compilelog.index import Index
from hsdisctl.sources.logs.compilelog.sweep import Sweep, sweep
from hsdisctl.sources.logs.compilelog.tasks import read_task
from hsdisctl.sources.logs.spans import Span, may_mention

_HEAD = 512 * 1024
"""Bytes. It holds the arguments, the class path and every flag."""
_TAG_LINE = regex(r"(?m)^<.*\n")
_MOST_MESSAGES = 20


class CompileLog(Recording):
    def __init__(self, path: Path, folder: Path | None = None) -> None:
        """`folder` is where the log was found, if `path` is only a clean copy of it."""
        self.path = path
        self.jvm = read_jvm(code_page.decode(Span(path, 0, _HEAD).read(), "replace"))
        self.index = Index()
        self.index.add(path)
        self.thread_files: list[Path] = []
        """Each compiler thread logs to a temporary file, which a killed JVM leaves behind."""
        for named in () if self.index.is_whole else tuple(self.index.thread_files):
            moved = (folder or path.parent) / re.split(r"[\\/]", str(named))[-1]
            if file := next(filter(Path.is_file, (moved, named)), None):
                self.thread_files.append(file)
                self.index.add(file)
        self.index.code.match_addresses(self.index.compilations.values())
        last_traps = {id_: why for id_, why, action, _ in self.index.traps if action != "none"}
        known = self.index.compilations
        for id_ in self.index.discarded & known.keys():
            known[id_] = replace(known[id_], discarded=_why_discarded(last_traps.get(id_)))
        unannounced = self.index.code.adopt_others(known, self.jvm.cpu)
        self.compilations = [*known.values(), *unannounced]
        if unannounced:
            self.compilations.sort(key=lambda each: abs(each.id))
        self.code_bytes, self.cache_was_full = self.index.code_bytes, self.index.cache_was_full
        self.coverage = self._coverage()

    def _read_blob(self, compiled: Compilation, syntax: Syntax, constants: bool) -> CodeBlob | None:
        if not (span := self.index.code.find(compiled)):
            return None
        return blob_in(spelled(text_of(span.read())), compiled, self.jvm.cpu, syntax, constants)

    def has_code(self, compilation: Compilation) -> bool:
        return self.index.code.find(compilation) is not None

    def uses(self, pattern: Pattern) -> Iterator[Use]:
        for bailout in self.index.bailouts:
            if bailout.was_asked_for and pattern.matches(bailout.method):
                yield Use("excluded", bailout.method, bailout.method, None, bailout.tier)
        for each in self.index.unfinished():
            if pattern.matches(each.method):
                yield Use("queued", each.method, each.method, each.id, each.tier)
        yield from self.top_uses(pattern)
        yield from self._uses(pattern, range(TOP_TIER))

    def top_uses(self, pattern: Pattern) -> Iterator[Use]:
        return self._uses(pattern, [TOP_TIER])

    def task(self, compilation: Compilation) -> Task | None:
        """A part of one would pass for all that the compiler decided."""
        task = self.task_numbered(compilation.id) if compilation.jit.logs_decisions else None
        return task if task and task.is_whole else None

    def task_numbered(self, id_: int) -> Task | None:
        """Also for a compilation that failed, or in which the compiler crashed."""
        entry = self.index.tasks.get(id_)
        return read_task(entry.read(), entry.tier, self.index.code_bytes) if entry else None

    @cached_property
    def deoptimized(self) -> Mapping[Method, Sequence[Deoptimization]]:
        found: dict[Method, list[Deoptimization]] = {}
        for (id_, reason, action, place), count in self.index.traps.items():
            if compilation := self.index.compilations.get(id_):
                trap = Deoptimization(id_, reason, action, place, count)
                found.setdefault(compilation.method, []).append(trap)
        return found

    @cached_property
    def missed_calls(self) -> Sequence[MissedCall]:
        return self._sweep.missed_calls

    @cached_property
    def bailouts(self) -> Sequence[Bailout]:
        return [*self._sweep.bailouts, *self.index.bailouts]

    @cached_property
    def unread_tasks(self) -> int:
        return self._sweep.unread_tasks

    def opto(self, compilation: Compilation) -> str | None:
        """A product build writes the element, but no blocks in it."""
        span = self.index.opto.get(compilation.id)
        text = _without_xml(span.read().partition(b"</opto_assembly>")[0]) if span else ""
        return text.strip("\n") if " B1: " in text else None

    def messages(self) -> list[str]:
        if not (span := self.index.complaint):
            return []
        said = Span(span.path, span.start, span.start + _HEAD).read().partition(b"</tty>")[0]
        lines = _without_xml(said).splitlines()
        kept = [line for line in lines if line.strip("# ") and not FLAG_LINE.match(line)]
        return kept[:_MOST_MESSAGES]

    def _coverage(self) -> Coverage:
        index, printed = self.index, sum(map(self.has_code, self.compilations))
        # -XX:+LogVMOutput alone writes the same kind of file, with only what was printed.
        is_logged = bool(index.compilations or index.tasks)
        was_asked = self.jvm.flags.get("LogCompilation") == "true"
        is_from_start = bool(self.jvm.started) and (is_logged or was_asked)
        are_announced = len(index.compilations) == len(self.compilations)
        return Coverage(
            has_every_compilation=is_from_start and are_announced and not index.has_gaps,
            has_every_decision=all(map(self._has_decisions, self.compilations)),
            is_whole=index.is_whole,
            code="none" if not printed else "all" if printed == len(self.compilations) else "some",
            decisions="logged" if is_logged else "none",
            lines=self.jvm.line_coverage,
        )

    def _has_decisions(self, compilation: Compilation) -> bool:
        """Directives may leave out C1's, as those of `asm` do far from the methods asked for."""
        if compilation.jit == C1 and self.jvm.flags.get("CompilerDirectivesFile"):
            return True
        entry = self.index.tasks.get(compilation.id)
        return compilation.jit in (C1, C2) and bool(entry and entry.succeeded)

    @cached_property
    def _sweep(self) -> Sweep:
        return sweep(self.index)

    def _uses(self, pattern: Pattern, tiers: Container[int]) -> Iterator[Use]:
        is_candidate = may_mention(pattern)
        for entry in self.index.tasks.values():
            if entry.tier not in tiers or not is_candidate(content := entry.read()):
                continue
            if task := read_task(content, entry.tier, self.index.code_bytes):
                yield from _uses_in(task, pattern)


def _uses_in(task: Task, pattern: Pattern) -> Iterator[Use]:
    caller, id_, tier = task.method, task.compilation.id, task.tier
    if task.failure is not None:
        if task.has_failed and pattern.matches(caller):
            yield Use("failed", caller, caller, id_, tier, task.failure)
        return
    for _, call in task.walk():
        if pattern.matches(call.callee):
            kind = call.outcome if call.outcome in ("inlined", "intrinsic") else "called"
            yield Use(kind, call.callee, caller, id_, tier, call.reason)


def _why_discarded(trap: str | None) -> str:
    return f"it hit a trap ({trap})" if trap else "it was replaced or invalidated"


def _without_xml(content: bytes) -> str:
    return spelled(unescape(_TAG_LINE.sub("", text_of(content))))
