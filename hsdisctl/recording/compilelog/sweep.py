"""Reads all the tasks of a log that bear on the code which ran at its end."""

from collections.abc import Iterator, Mapping
from functools import partial

from hsdisctl.listing import parallel
from hsdisctl.recording.compilelog.log import CompileLog
from hsdisctl.recording.compilelog.tasks import read_task
from hsdisctl.recording.decisions import Decisions, Missed, Refusal
from hsdisctl.recording.model import TOP_TIER
from hsdisctl.recording.spans import Span

_BATCH = 100
_WORTH_WORKERS = 400
"""Tasks. Fewer are read before other processes would have started."""


def decisions_in(log: CompileLog) -> Decisions:
    index = log.index
    # A method's OSR code matters only until it has other code.
    top = sorted((x for x in log.compilations if x.tier == TOP_TIER), key=lambda x: not x.osr)
    last = {each.method: each.id for each in top}.values()
    wanted = sorted({*last, *(id_ for id_, entry in index.tasks.items() if entry.failed)})
    spans = [index.tasks[id_].span for id_ in wanted if id_ in index.tasks]
    batches = (spans[start : start + _BATCH] for start in range(0, len(spans), _BATCH))
    each_batch = parallel.map_pages if len(spans) > _WORTH_WORKERS else map
    found = [
        each for batch in each_batch(partial(_read, index.code_bytes), batches) for each in batch
    ]
    failures = [each for each in found if isinstance(each, Refusal)]
    return Decisions(
        log.jvm,
        log.compilations,
        [each for each in found if isinstance(each, Missed)],
        [*failures, *index.refusals],
        log.deoptimized,
        index.code_bytes,
        index.cache_was_full,
        log.is_whole,
        has_profile=True,
    )


def _read(code_bytes: Mapping[int, int], spans: list[Span]) -> list[Missed | Refusal]:
    return [each for span in spans for each in _in_task(span, code_bytes)]


def _in_task(span: Span, code_bytes: Mapping[int, int]) -> Iterator[Missed | Refusal]:
    if not (task := read_task(span.read(), code_bytes)):
        return
    if task.has_failed:
        yield Refusal(task.method, task.tier, task.failure or "")
    elif task.failure is None:
        for place, call in task.walk():
            if call.is_made and task.is_hot(call):
                yield Missed(call, place[0], task.method)
