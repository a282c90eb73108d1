"""What the user asked to see, and where it is to be found."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

from msgspec import Struct

from hsdisctl.errors import HsdisctlError
from hsdisctl.jdk.identify import version_in
from hsdisctl.jdk.manifest import parse_version
from hsdisctl.listing import Syntax
from hsdisctl.model.java import classes, sources
from hsdisctl.model.java.classes import ClassPath
from hsdisctl.model.java.classfile import ClassFile
from hsdisctl.model.java.names import Pattern, is_in_jdk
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
    depth: int = 0
    """How many calls deep to follow the usual path."""
    shows_code: bool = True
    """False where the code is only judged, so that there is no point in offering C1's."""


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
        saved = dict(each for x in self.recordings for each in x.jvm.source_checksums.items())
        return Sources(
            list(dict.fromkeys(given)),
            self._class_path,
            self._same_jdk,
            self.has_loaded_another,
            saved,
        )

    @cached_property
    def classes_at_hand(self) -> ClassPath:
        return ClassPath(self._class_path, self._same_jdk)

    @cached_property
    def classes(self) -> ClassPath:
        """For a program that ran from its source file, this takes a run of javac."""
        run = self.run
        if not (run and (arguments := run.program.arguments) and (file := run.program.source_file)):
            return self.classes_at_hand
        folder = run.folder / "classes"
        if not folder.exists():
            with suppress(HsdisctlError):
                program.compiled(arguments, file, run.program.jdk, folder)
        return ClassPath([folder, *self._class_path], self.home)

    def classes_run_by(self, recording: Recording) -> Callable[[str], ClassFile | None]:
        """Finds class files, but none that may differ from what that JVM loaded."""
        if self.run:
            return self.classes.find

        def find(holder: str) -> ClassFile | None:
            file = self.classes.find_unchanged(holder, since=recording.jvm.started)
            return file if file and recording.has_loaded(file) is not False else None

        return cache(find)

    def classes_to_quote(self, may_compile: bool) -> Callable[[str], ClassFile | None]:
        """Finds class files, but none that is known to differ from what the JVM loaded."""
        found = self.classes if may_compile else self.classes_at_hand
        return lambda holder: None if self.has_loaded_another(holder) else found.find(holder)

    @cached_property
    def has_loaded_another(self) -> Callable[[str], bool]:
        """Whether the class file of this name is known not to be the JVM's class."""

        def differs(holder: str) -> bool:
            if self.kind != "process" or is_in_jdk(holder):
                return False
            file = self.classes_at_hand.find(holder)
            return file is not None and self.recordings[0].has_loaded(file) is False

        return cache(differs)

    @cached_property
    def _same_jdk(self) -> Path | None:
        """`home`, unless another release has been installed there since the log was written."""
        jvm = next((each.jvm for each in reversed(self.recordings) if each.jvm.home), None)
        if self.kind == "log" and jvm and jvm.home and jvm.release:
            there = parse_version(version_in(jvm.home) or "")
            if there and there[:3] != (parse_version(jvm.release) or ())[:3]:
                return None
        return self.home

    @cached_property
    def _class_path(self) -> list[Path]:
        """A build tool loads the program's classes itself, and a saved recording has no paths."""
        stated = [entry for each in reversed(self.recordings) for entry in each.jvm.class_path]
        is_complete = self.kind == "process" or (self.run and self.run.program.arguments)
        return stated if is_complete else [*classes.built_in(Path.cwd()), *stated]
