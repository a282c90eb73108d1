"""A build's work folder and log, and how commands run there."""

import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import psutil
from msgspec import Struct, field

from hsdisctl import process
from hsdisctl.errors import HsdisctlError
from hsdisctl.patterns import regex
from hsdisctl.progress import OnProgress
from hsdisctl.target import cores

_TIME_LIMIT = 4 * 3600
_MEMORY_PER_JOB = 1 << 30
_ERROR_LINE = regex(r"error|undefined|not found|cannot|could not|no space", re.IGNORECASE)
# These would make the same inputs give other bytes, or make a build join the caller's `make`.
_UNWANTED_SETTINGS = regex(
    r"C(C|XX|PP)?(FLAGS|PATH)?|LDFLAGS|\w+_INCLUDE_PATH|LIBRARY_PATH|MAKE(FLAGS|LEVEL)|ZIG_\w+"
    r"|CCC_OVERRIDE_OPTIONS|SDKROOT|_?CL_?|_?JAVA_(TOOL_)?OPTIONS|JDK_JAVA_OPTIONS"
)


class StepFailedError(HsdisctlError):
    pass


class Workspace(Struct, frozen=True):
    folder: Path
    log: Path
    _log_lock: threading.Lock = field(default_factory=threading.Lock)

    def matching(self, pattern: str) -> list[Path]:
        """Relative where the pattern is, so that no build depends on where it ran."""
        if Path(pattern).is_absolute():
            return [Path(pattern)] if Path(pattern).exists() else []
        found = (path.relative_to(self.folder) for path in self.folder.glob(pattern))
        return sorted(found, key=Path.as_posix)

    def run(
        self, command: Sequence[str], folder: str, on_line: Callable[[str], None] | None = None
    ) -> None:
        cwd, env = self.folder / folder, self._environment()
        finished = process.run(
            command, timeout=_TIME_LIMIT, cwd=cwd, env=env, on_line=on_line, encoding="utf-8"
        )
        with self._log_lock, self.log.open("a", encoding="utf-8") as log:
            log.write(f"$ {process.quote(command)}\n{finished.output}\n")
        if finished.status != 0:
            raise self._failure(command, finished)

    def run_in_parallel(
        self, commands: Iterable[Sequence[str]], report: OnProgress, folder: str = "."
    ) -> None:
        in_parallel([partial(self.run, command, folder) for command in commands], report, jobs())

    def _environment(self) -> dict[str, str]:
        kept = {k: v for k, v in os.environ.items() if not _UNWANTED_SETTINGS.fullmatch(k)}
        caches = ("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR")
        # On Windows configure cannot take a %TEMP% with a space in it.
        temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.folder))
        return kept | dict.fromkeys(caches, str(self.folder / "zig-cache")) | temporary

    def _failure(self, command: Sequence[str], finished: process.Finished) -> StepFailedError:
        lines = [line for line in finished.output.splitlines() if line.strip()]
        errors = [line for line in lines if _ERROR_LINE.search(line)] or lines
        outcome = "timed out" if finished.timed_out else f"failed with status {finished.status}"
        next_step = f"The whole output is in {self.log}"
        if re.search(r"no space left|NoSpaceLeft|quota exceeded", finished.output, re.IGNORECASE):
            next_step = f"The disk is full: free some space under {self.folder.parent} and retry."
        return StepFailedError(
            f"{Path(command[0]).name} {outcome}.",
            next_step,
            (f"$ {process.quote(command)}", *(line[:300] for line in errors[-8:])),
        )


@cache
def jobs() -> int:
    """One for each core, as far as memory goes."""
    return max(1, min(cores(), *(size // _MEMORY_PER_JOB for size in _memory_limits())))


def _memory_limits() -> Iterator[int]:
    with suppress(OSError, ValueError):  # a container's limit, which reads "max" if there is none
        yield int(Path("/sys/fs/cgroup/memory.max").read_text())
    yield psutil.virtual_memory().total


def in_parallel(
    work: Sequence[Callable[[], object]],
    report: OnProgress,
    workers: int,
    stop: Callable[[], None] = process.kill_all,
) -> None:
    """The first failure, or Ctrl-C, calls `stop` to end the rest."""
    with ThreadPoolExecutor(workers) as pool:
        try:
            for done, job in enumerate(as_completed([pool.submit(job) for job in work]), 1):
                job.result()
                report(done, len(work))
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            stop()
            raise
