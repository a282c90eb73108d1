"""`python -m tests.sources.core.damage CORE COUNT` reads seeded cuts and corruptions of a core.

It changes the file, and prints how each reading ended. Most of a core is never looked at, so the
damage is aimed at the bytes that reading the whole one takes.
"""

import os
import random
import resource
import signal
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from hsdisctl.asm.answer import answer
from hsdisctl.asm.question import Question, Subject
from hsdisctl.errors import HsdisctlError
from hsdisctl.model.java import names
from hsdisctl.render import core as view
from hsdisctl.render.asm import text
from hsdisctl.render.asm.listing import Detail
from hsdisctl.sources.core.file import CoreFile
from hsdisctl.sources.core.recording import open_recording
from tests.sources.core.made_up import read

MOST_BYTES, MOST_CPU_SECONDS = 1 << 30, 10


def decode(core):
    found = read(core)
    return list(view.lines(found, on_terminal=True, full=True)), view.as_json(found)


def asm(core):
    with open_recording(core, None) as recording:
        question = Question((names.parse("outer"), names.parse("inner")))
        found = answer(question, Subject("process", "core", [recording]))
        return list(text.lines([found], Detail(full=True, why=True)))


def reads_by_caller(core):
    """The tables take nearly all the reads, so each line that reads gets an equal chance."""
    found, original = {}, CoreFile._read

    def noting(self, offset, size):
        frame, callers = sys._getframe(), []
        while (frame := frame.f_back) and len(callers) < 6:
            callers.append((frame.f_code, frame.f_lineno))
        found.setdefault(tuple(callers), []).append((offset, size))
        return original(self, offset, size)

    CoreFile._read = noting
    decode(core)
    asm(core)
    CoreFile._read = original
    return list(found.values())


@contextmanager
def corrupted(file, reads, chance):
    saved = []
    for _ in range(chance.choice((1, 3, 10))):
        offset, size = chance.choice(chance.choice(reads))
        offset += chance.randrange(min(size, chance.choice((64, size))))
        length = chance.choice((1, 2, 4, 8))
        saved.append((offset, os.pread(file, length, offset)))
        os.pwrite(
            file, chance.choice((bytes(length), b"\xff" * length, chance.randbytes(length))), offset
        )
    yield
    for offset, content in reversed(saved):
        os.pwrite(file, content, offset)


def hang(*_):
    raise SystemExit("It hangs.")


def outcome(core):
    signal.setitimer(signal.ITIMER_PROF, MOST_CPU_SECONDS)
    with suppress(HsdisctlError):
        asm(core)
    try:
        decode(core)
    except HsdisctlError:
        return "refused"
    return "answered"


def main(core, count, seed=0):
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    signal.signal(signal.SIGPROF, hang)
    reads, file, cuts = reads_by_caller(core), os.open(core, os.O_RDWR), count // 5
    for number in range(seed, seed + count - cuts):
        with corrupted(file, reads, random.Random(number)):
            print(number, outcome(core), flush=True)
    chance = random.Random(seed)
    ends = (chance.choice(chance.choice(reads))[0] + chance.randrange(64) for _ in range(cuts))
    for end in sorted(ends, reverse=True):
        os.truncate(file, end)
        print("cut", outcome(core), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
