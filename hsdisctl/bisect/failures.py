"""Tells from a finished run whether it failed, and in which way."""

import re
from pathlib import Path

from hsdisctl.bisect.model import Failure

_BLOCK = 1 << 20
_OUR_FLAGS = re.compile(r"^Picked up \w+_OPTIONS: .*\n", re.MULTILINE)
_UNCAUGHT = re.compile(r'^Exception in thread "main" ([\w.$]+)', re.MULTILINE)
_REFUSED = re.compile(
    r"^(?:Error: (?:Could not (?:create the Java|find or load main|open)|Unable to access jarfile"
    r"|Invalid or corrupt jarfile|LinkageError occurred while loading main|Main method not found)"
    r"|Error occurred during initialization of|no main manifest attribute"
    r"|error: compilation failed|Usage: java )",
    re.MULTILINE,
)


def matching(output: Path, pattern: re.Pattern[str]) -> Failure | None:
    with output.open(encoding="utf-8", errors="replace") as file:
        while block := _OUR_FLAGS.sub("", file.read(_BLOCK) + file.readline(_BLOCK)):
            if pattern.search(block):
                return Failure("match", message=f"prints a match for {pattern.pattern}")
    return None


def cut_to_its_end(output: Path) -> str:
    """Keeps the last megabyte, so that many runs of a talkative program do not fill the disk."""
    with output.open("rb") as file:
        file.seek(max(output.stat().st_size - _BLOCK, 0))
        text = _OUR_FLAGS.sub("", file.read().decode(errors="replace"))
    output.write_bytes(text.encode())
    return text


def last_lines(output: Path) -> tuple[str, ...]:
    lines = output.read_text("utf-8").splitlines()
    return tuple(line[:200] for line in lines[-12:] if line.strip())


def of_exit(status: int, output: str) -> Failure | None:
    if status == 0:
        return None
    if status == 1 and _REFUSED.search(output):
        return Failure("refused", message="does not start")
    if uncaught := _UNCAUGHT.search(output):
        return Failure("exit", f"{status} {uncaught[1]}", f"throws {uncaught[1]}")
    how = f"is killed by signal {-status}" if status < 0 else f"exits with status {status}"
    return Failure("exit", str(status), how)
