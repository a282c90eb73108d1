"""Reads all the tasks of a log that bear on the code which ran at its end."""

from collections.abc import Iterator, Mapping
from functools import partial

from msgspec import Struct

from hsdisctl.listing.reader import map_pages
from hsdisctl.model.compilers import TOP_TIER
from hsdisctl.model.task import Bailout, MissedCall, Task
from hsdisctl.sources.logs.compilelog.index import Index, TaskSpan
from hsdisctl.sources.logs.compilelog.tasks import read_task

_Found = MissedCall | Bailout | int
"""A number is the id of a task that was read to its end."""

_BATCH = 100
_WORTH_WORKERS = 400
"""Tasks. Fewer are read before other processes would have started."""


class Sweep(Struct, frozen=True):
    missed_calls: list[MissedCall]
    bailouts: list[Bailout]
    unread_tasks: int


def sweep(index: Index) -> Sweep:
    # A method's OSR code matters only until it has other code.
    top = [each for each in index.compilations.values() if each.tier == TOP_TIER]
    top = [each for each in top if each.jit.logs_decisions]
    top.sort(key=lambda each: not each.osr)
    last = {each.method: each.id for each in top}.values()
    wanted = sorted({*last, *(id_ for id_, entry in index.tasks.items() if entry.failed)})
    tasks = [index.tasks[id_] for id_ in wanted if id_ in index.tasks]
    batches = (tasks[start : start + _BATCH] for start in range(0, len(tasks), _BATCH))
    read = map_pages(partial(_read, index.code_bytes), batches, len(tasks) > _WORTH_WORKERS)
    found = [each for batch in read for each in batch]
    return Sweep(
        [each for each in found if isinstance(each, MissedCall)],
        [each for each in found if isinstance(each, Bailout)],
        len(set(last) - {each for each in found if isinstance(each, int)}),
    )


def _read(code_bytes: Mapping[int, int], tasks: list[TaskSpan]) -> list[_Found]:
    read = (read_task(entry.read(), entry.tier, code_bytes) for entry in tasks)
    return [each for task in read if task for each in _in_task(task)]


def _in_task(task: Task) -> Iterator[_Found]:
    if task.is_whole:
        yield task.compilation.id
    if task.has_failed:
        yield Bailout(task.method, task.tier, task.failure or "")
    elif task.failure is None:
        for place, call in task.walk():
            if call.is_made and task.is_hot(call):
                yield MissedCall(call, place[0], task.method)
