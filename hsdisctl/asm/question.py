"""What the user asked to see, and where it is to be found."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Literal

from msgspec import Struct

from hsdisctl.errors import HsdisctlError
from hsdisctl.listing import Syntax
from hsdisctl.model.java import classes, sources
from hsdisctl.model.java.classes import ClassPath
from hsdisctl.model.java.classfile import ClassFile
from hsdisctl.model.java.names import Pattern
from hsdisctl.model.java.sources import Sources
from hsdisctl.model.recording import Recording
from hsdisctl.sources.launched import program
from hsdisctl.sources.launched.run import Run


class Question(Struct, frozen=True):
    patterns: tuple[Pattern, ...]
    tier: int | None = None
    """None means the top tier, or with `every` any tier."""
    osr: bool = False
    every: bool = False
    """Every compilation, and not only each method's last."""
    copies: bool = True
    """Whether to show a method where it was inlined, too."""
    opto: bool = False
    constants: bool = False
    """Whether to show the run-time values that the code refers to."""
    syntax: Syntax = "att"
    needs_code: bool = False
    """Whether a log's account of a compilation is of no use without its code."""
    needs_classes: bool = False
    """Whether class files are worth compiling the program's source file for."""


class Subject(Struct, frozen=True, dict=True):
    """The JVMs of one run, of one log or of one process."""

    kind: Literal["run", "log", "process"]
    name: str
    recordings: Sequence[Recording]
    run: Run | None = None
    source_path: tuple[Path, ...] = ()

    @property
    def home(self) -> Path | None:
        homes = (each.jvm.home for each in reversed(self.recordings))
        return next(filter(None, homes), self.run.program.jdk.home if self.run else None)

    @cached_property
    def sources(self) -> Sources:
        given = list(self.source_path)
        if self.run:
            launched = self.run.program
            named = (Path(word) for word in launched.words if word.endswith(sources.SUFFIXES))
            given = [*filter(None, [launched.source_file]), *named, *given]
        return Sources(list(dict.fromkeys(given)), self._class_path, self.home)

    @cached_property
    def classes_at_hand(self) -> ClassPath:
        return ClassPath(self._class_path, self.home)

    @cached_property
    def classes(self) -> ClassPath:
        """For a program that ran from its source file, this takes a run of javac."""
        launched = self.run.program if self.run else None
        if not (self.run and launched and launched.arguments and launched.source_file):
            return self.classes_at_hand
        folder = self.run.folder / "classes"
        if not folder.exists():
            with suppress(HsdisctlError):
                program.compiled(launched.arguments, launched.source_file, launched.jdk, folder)
        return ClassPath([folder, *self._class_path], self.home)

    def classes_run_by(self, recording: Recording) -> Callable[[str], ClassFile | None]:
        """Finds class files, but none that has changed since that JVM started."""
        if self.run:
            return self.classes.find
        return cache(partial(self.classes.find_unchanged, since=recording.jvm.started))

    @cached_property
    def _class_path(self) -> list[Path]:
        """A build tool loads the program's classes itself, and a saved recording has no paths."""
        stated = [entry for each in reversed(self.recordings) for entry in each.jvm.class_path]
        is_complete = self.kind == "process" or (self.run and self.run.program.arguments)
        return stated if is_complete else [*classes.built_in(Path.cwd()), *stated]
