"""Questions about runs and logs that never happened."""

from pathlib import Path

from hsdisctl.asm.answer import answer
from hsdisctl.asm.question import Question, Subject
from hsdisctl.model.java.names import parse
from hsdisctl.process.user import Ended
from hsdisctl.sources.launched.flags import Flags
from hsdisctl.sources.launched.program import prepare
from hsdisctl.sources.launched.run import Run
from tests.support.made_up import jdk_at


def log_of(*recordings, kind="log"):
    return Subject(kind, "the log", recordings)


def run_of(*recordings, words="Main", status=0, stopped_by=None, altering=(), **facts):
    """Its folder is the current one."""
    program = prepare(words.split(), jdk_at(Path.cwd() / "jdk"), Path.cwd())
    flags, ended = Flags(("-Dours",), altering), Ended(status, stopped_by)
    facts = {"last_output": (), "skipped_tasks": (), "disk_was_full": False} | facts
    run = Run(program, flags, None, ended, recordings, folder=Path.cwd(), **facts)
    return Subject("run", "JDK 21", recordings, run)


def answered(subject, name="Foo::add", **options):
    return answer(Question((parse(name),), **options), subject)
