"""A build's work folder and log, and how commands run there."""

import os
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from hsdisctl import process
from hsdisctl.errors import HsdisctlError
from hsdisctl.progress import Report

_TIME_LIMIT = 4 * 3600
_TELLING_LINE = re.compile(r"error|undefined|not found|cannot|could not|no space", re.IGNORECASE)
# These would make the same inputs give other bytes, or make a build join the caller's `make`.
_UNWANTED_SETTINGS = re.compile(
    r"C(C|XX|PP)?(FLAGS|PATH)?|LDFLAGS|\w+_INCLUDE_PATH|LIBRARY_PATH|MAKE(FLAGS|LEVEL)|ZIG_\w+"
    r"|CCC_OVERRIDE_OPTIONS|SDKROOT|_?JAVA_(TOOL_)?OPTIONS|JDK_JAVA_OPTIONS"
)


class StepFailedError(HsdisctlError):
    pass


@dataclass(frozen=True)
class Workshop:
    folder: Path
    log: Path
    _log_lock: threading.Lock = field(default_factory=threading.Lock)

    def matching(self, pattern: str) -> list[Path]:
        """Relative where the pattern is, so that no build depends on where it ran."""
        if Path(pattern).is_absolute():
            return [Path(pattern)]
        found = (path.relative_to(self.folder) for path in self.folder.glob(pattern))
        return sorted(found, key=Path.as_posix)

    def run(self, command: Sequence[str], folder: str = ".") -> None:
        finished = process.run(
            command, timeout=_TIME_LIMIT, cwd=self.folder / folder, env=self._environment()
        )
        with self._log_lock, self.log.open("a", encoding="utf-8") as log:
            log.write(f"$ {process.quote(command)}\n{finished.output}\n")
        if finished.status != 0:
            raise self._failure(command, finished)

    def run_in_parallel(self, commands: Iterable[Sequence[str]], report: Report) -> None:
        in_parallel([partial(self.run, command) for command in commands], report, cores())

    def _environment(self) -> dict[str, str]:
        kept = {k: v for k, v in os.environ.items() if not _UNWANTED_SETTINGS.fullmatch(k)}
        cache = str(self.folder / "zig-cache")
        return kept | {"ZIG_GLOBAL_CACHE_DIR": cache, "ZIG_LOCAL_CACHE_DIR": cache}

    def _failure(self, command: Sequence[str], finished: process.Finished) -> StepFailedError:
        lines = [line for line in finished.output.splitlines() if line.strip()]
        telling = [line for line in lines if _TELLING_LINE.search(line)] or lines
        outcome = "timed out" if finished.timed_out else f"failed with status {finished.status}"
        next_step = f"The whole output is in {self.log}"
        if re.search(r"no space left|NoSpaceLeft|quota exceeded", finished.output, re.IGNORECASE):
            next_step = f"The disk is full: free some space under {self.folder.parent} and retry."
        return StepFailedError(
            f"{Path(command[0]).name} {outcome}.",
            next_step,
            (f"$ {process.quote(command)}", *(line[:300] for line in telling[-8:])),
        )


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(jobs: Sequence[Callable[[], object]], report: Report, workers: int) -> None:
    """The first failure, or Ctrl-C, ends the other jobs."""
    with ThreadPoolExecutor(workers) as pool:
        try:
            for done, job in enumerate(as_completed([pool.submit(job) for job in jobs]), 1):
                job.result()
                report(done, len(jobs))
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            process.kill_all()
            raise
