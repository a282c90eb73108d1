"""What the JVMs and the class files of a subject tell of the methods that one name fits."""

from collections.abc import Callable, Sequence
from functools import cached_property

from hsdisctl.asm.pick import is_noise
from hsdisctl.asm.question import Subject
from hsdisctl.model.compilers import Compiler
from hsdisctl.model.java.classfile import ClassFile, Declared
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import Pattern, in_any_class, is_in_jdk, parse
from hsdisctl.model.recording import Recording, Use

_MOST_CLASSES = 200
_ANY = parse("*")


def means_own_method(pattern: Pattern, subject: Subject) -> bool:
    """Whether the program has such a method, though only one of the JDK's was compiled."""
    in_source = subject.run.program.source_classes if subject.run else []
    if in_source and not any(map(pattern.matches_class, in_source)):
        return False  # this spares a run of javac
    own = [name for name in subject.classes.names if pattern.matches_class(name)]
    files = filter(None, map(subject.classes.find, own[:_MOST_CLASSES]))
    return any(pattern.matches(each.method) for file in files for each in file.methods)


class Evidence:
    """With `own_only`, the JDK's methods of that name do not count."""

    def __init__(self, pattern: Pattern, own_only: bool, subject: Subject) -> None:
        self._pattern, self._own_only = pattern, own_only
        self._subject, self._recordings = subject, subject.recordings
        self.compilations = [
            each
            for jvm in self._recordings
            for each in jvm.compilations
            if pattern.matches(each.method) and self._is_meant(each.method.holder)
            if not is_noise(each.method, pattern, jvm)
        ]
        self.uses = [
            use
            for jvm in self._recordings
            for use in jvm.uses(pattern)
            if self._is_meant(use.method.holder) and not is_noise(use.caller, pattern, jvm)
        ]
        self.tiers = sorted({each.tier for each in self.compilations if each.tier})
        coverages = [each.coverage for each in self._recordings]
        self.is_whole = all(each.is_whole for each in coverages)
        self.has_every_decision = all(each.has_every_decision for each in coverages)
        self.proves_never_compiled = all(each.proves_never_compiled for each in coverages)

    def _is_meant(self, holder: str) -> bool:
        return self._pattern.matches_class(holder) and not (self._own_only and is_in_jdk(holder))

    def flag(self, name: str) -> str | None:
        """Its value, if each JVM that may have run the class has the same."""
        values = {each.jvm.flags.get(name) for each in self._witnesses}
        return values.pop() if len(values) == 1 else None

    @property
    def copies(self) -> list[Use]:
        return [use for use in self.uses if use.kind in ("inlined", "intrinsic")]

    @property
    def top_compiler(self) -> Compiler:
        return self._witnesses[-1].top_compiler

    @property
    def cache_was_full(self) -> bool:
        return any(each.cache_was_full for each in self._witnesses)

    @cached_property
    def _witnesses(self) -> Sequence[Recording]:
        """The last JVM that is seen to have run the class, or else all."""

        def has_class(recording: Recording) -> bool:
            return any(map(self._is_meant, {x.method.holder for x in recording.compilations}))

        return list(filter(has_class, self._recordings))[-1:] or self._recordings

    @cached_property
    def _find_class(self) -> Callable[[str], ClassFile | None]:
        return self._subject.classes_run_by(self._witnesses[0])

    @cached_property
    def compiled_methods(self) -> list[Method]:
        """Whether the name fits them or not."""
        return [each.method for jvm in self._recordings for each in jvm.compilations]

    @cached_property
    def holders(self) -> list[str]:
        """The classes that the name fits, with the program's own first."""
        return sorted(filter(self._is_meant, self.known_classes), key=lambda x: (is_in_jdk(x), x))

    @cached_property
    def files(self) -> list[ClassFile]:
        """Of those classes. If the method was compiled, no class file is read."""
        if self.compilations:
            return []
        packages = () if "*" in self._pattern.holder else ("", "java.lang.", "java.util.")
        holders = self.holders or [each + self._pattern.holder for each in packages]
        return list(filter(None, map(self._find_class, holders[:_MOST_CLASSES])))

    @property
    def declared(self) -> list[Declared]:
        return [each for file in self.files for each in file.methods]

    @property
    def matching(self) -> list[Declared]:
        return [each for each in self.declared if self._pattern.matches(each.method)]

    @cached_property
    def known_classes(self) -> set[str]:
        """Classes that exist. The logs name some that are on no path."""
        compiled = (
            each.method.holder
            for jvm in self._recordings
            for each in jvm.compilations
            if not is_noise(each.method, _ANY, jvm)
        )
        return {*compiled, *self._subject.classes.names}

    def inherited(self) -> Method | None:
        in_any = in_any_class(self._pattern)
        owner = self.files[0] if len(self.files) == 1 else None
        seen = set()
        while owner and owner.superclass and owner.name not in seen:
            seen.add(owner.name)
            owner = self._find_class(owner.superclass)
            for each in owner.methods if owner else ():
                if in_any.matches(each.method) and "<" not in each.method.name:
                    return each.method
        return None
