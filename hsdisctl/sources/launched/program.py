"""The words after `--`: arguments for `java`, or a command that starts JVMs."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl import code_page, process
from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.jdk.choose import selecting, tool
from hsdisctl.jdk.identify import has_compiler
from hsdisctl.jdk.launcher import (
    CLASS_PATH,
    COMPILER_OPTIONS,
    MODULE_PATH,
    OPTION_VARIABLES,
    JavaArguments,
    java_arguments,
    split_variable,
)
from hsdisctl.jdk.model import Jdk
from hsdisctl.jvm_paths import spelled_for_jvm
from hsdisctl.model.java import classes, classfile
from hsdisctl.model.java.classes import ClassPath
from hsdisctl.patterns import regex
from hsdisctl.privacy.arguments import USERS_ARGUMENTS

_ARGUMENT_FILES_SINCE = (9,)
_PATH_OPTIONS = (*CLASS_PATH, *MODULE_PATH)
_MOST_NEIGHBOURS = 50
# A JVM may take a byte of a letter beyond ASCII for a space.
_NEEDS_QUOTES = regex(r"[ ']|[^\0-\x7f]")
_NOT_CODE = regex(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\])\'', re.DOTALL)
_TYPE = r"\b(?:class|interface|enum|record)\s+([\w$]+)"


class Program(Struct, frozen=True, dict=True):
    jdk: Jdk
    words: tuple[str, ...]
    arguments: JavaArguments | None
    """None if the words are some other command."""
    source_file: Path | None

    @property
    def options(self) -> tuple[str, ...]:
        return self.arguments.options if self.arguments else ()

    @property
    def all_options(self) -> list[str]:
        """With those in files, and those that it inherits, in the order in which they apply."""
        first, launchers, last = (split_variable(os.environ.get(x, "")) for x in OPTION_VARIABLES)
        if self._expanded:  # it has JDK_JAVA_OPTIONS already, if this launcher reads that
            return [*first, *self._expanded.options, *last]
        return [*first, *launchers, *last]  # a command may start any JDK

    def has_option(self, pattern: str) -> bool:
        """Whether this regular expression is found in one of `all_options`."""
        return any(re.search(pattern, each) for each in self.all_options)

    @property
    def has_option_file(self) -> bool:
        return bool(self.arguments and self.arguments.argument_files)

    @cached_property
    def class_path(self) -> list[Path]:
        """With the module path. It is empty where only the JVM will know it."""
        given = self._expanded
        if not given or given.argument_files:
            return []
        if given.jar:
            return [Path(given.jar).absolute()]
        modules = given.value_of(MODULE_PATH)
        found = classes.modules_on(classes.expand(modules)) if modules else []
        default = None if self.source_file or given.source_file or given.module else "."
        stated = given.value_of(CLASS_PATH) or os.environ.get("CLASSPATH") or default
        return found + (classes.expand(stated) if stated else [])

    @cached_property
    def likely_classes(self) -> ClassPath:
        is_known = self._expanded and not self._expanded.argument_files
        return ClassPath(self.class_path if is_known else classes.built_in(Path.cwd()))

    @cached_property
    def main_class(self) -> str:
        given = self._expanded
        if not given or not given.main or given.argument_files:
            return ""
        if given.jar:
            return self.likely_classes.entries[0].main_class
        if given.module:
            return given.module.partition("/")[2]
        return "" if self.source_file or given.source_file else given.main.replace("/", ".")

    @cached_property
    def source_classes(self) -> list[str]:
        """Those of the source file, and of the files beside it, which it may use from JDK 22."""
        if not self.source_file:
            return []
        code = _code_in(self.source_file)
        beside = islice(self.source_file.parent.glob("*.java"), _MOST_NEIGHBOURS)
        names = [*re.findall(_TYPE, code), self.source_file.stem, *(x.stem for x in beside)]
        return [_package_of(code) + name for name in names]

    @cached_property
    def _expanded(self) -> JavaArguments | None:
        if not self.arguments or (self.jdk.version and self.jdk.version < _ARGUMENT_FILES_SINCE):
            return self.arguments
        return self.arguments.expanded(os.environ.get("JDK_JAVA_OPTIONS", ""))

    def launch(
        self, flags: Sequence[str], settings: Mapping[str, str] | None = None
    ) -> tuple[list[str], dict[str, str]]:
        """The command and its environment. `flags` come after the program's own, and so win."""
        environment = os.environ | selecting(self.jdk, dict(settings or {}))
        if given := self.arguments:
            return [str(tool(self.jdk, "java")), *given.options, *flags, *given.rest], environment
        add_options(environment, "_JAVA_OPTIONS", flags)
        # A daemon that already runs would not get the flags, and a new one would keep them.
        add_options(environment, "GRADLE_OPTS", ["-Dorg.gradle.daemon=false"])
        return list(self.words), environment


def prepare(words: Sequence[str], jdk: Jdk, folder: Path) -> Program:
    """A source file is compiled into `folder` if this JDK cannot run it as it is."""
    if USERS_ARGUMENTS in words:
        raise InputError(
            f"{USERS_ARGUMENTS} stands for your program's arguments, which may hold secrets.",
            "In its place, write what followed the -- in the command that suggested this one.",
        )
    arguments = java_arguments(words)
    if arguments and arguments.class_file:
        raise _not_a_main_class(arguments.class_file)
    source = arguments.source_file if arguments else None
    if source and not source.is_file():
        raise InputError(f"There is no file {source}.", "Give the path from this folder.")
    if source and not has_compiler(jdk):
        raise InputError(
            f"{jdk} has no compiler, so it cannot run {source}.",
            "Compile it with a full JDK's javac and name the class, or choose that JDK with --jdk.",
        )
    arguments = arguments and _with_paths_for_jvm(arguments)
    if arguments and source and not jdk.row.runs_source_files:
        arguments = compiled(arguments, source, jdk, folder / "classes")
    return Program(jdk, tuple(words), arguments, source)


def as_options(flags: Iterable[str]) -> str:
    """Quoted as a JVM reads them from a variable."""
    return " ".join(f'"{flag}"' if _NEEDS_QUOTES.search(flag) else flag for flag in flags)


def add_options(environment: dict[str, str], variable: str, flags: Sequence[str]) -> None:
    if flags:
        environment[variable] = f"{environment.get(variable, '')} {as_options(flags)}".lstrip()


def compiled(arguments: JavaArguments, source: Path, jdk: Jdk, folder: Path) -> JavaArguments:
    """Does what the source launcher does, but with the classes in `folder`."""
    code = _code_in(source)
    first = re.search(_TYPE, code)
    public = re.search(rf"(?m)^public\s+(?:\w+\s+)*?{_TYPE}", code)
    folder.mkdir()
    # Unlike the launcher, javac wants a file to be named after its public class.
    name = f"{public[1] if public else source.stem}.java"
    file = source if source.name == name else shutil.copyfile(source, folder / name)

    class_path = arguments.value_of(CLASS_PATH) or os.environ.get("CLASSPATH", ".")
    options = ["-encoding", "UTF-8", "-proc:none", "-cp", class_path]
    options += [option for option in arguments.options if option == "--enable-preview"]
    for option in COMPILER_OPTIONS:
        if value := arguments.value_of([option]):
            options += [option, value]
    finished = process.run(
        [tool(jdk, "javac"), *options, "-d", folder, spelled_for_jvm(file)], timeout=300
    )
    if finished.status != 0:
        raise HsdisctlError(
            f"{source} does not compile with {jdk}.",
            "Correct it, or choose another JDK with --jdk.",
            tuple(finished.output.splitlines()[:30]),
        )
    main = _package_of(code) + (first[1] if first else source.stem)
    return replace(
        arguments,
        options=(*arguments.options, "-cp", f"{folder}{os.pathsep}{class_path}"),
        rest=(main, *arguments.rest[1:]),
    )


def _with_paths_for_jvm(given: JavaArguments) -> JavaArguments:
    """The paths that say where the program is. Any other word may be text, and is left alone."""
    options = list(given.options)
    for at, option in enumerate(given.options):
        name, is_joined, value = option.partition("=")
        if name in _PATH_OPTIONS and is_joined:
            options[at] = f"{name}={_paths_for_jvm(value)}"
        elif at and given.options[at - 1] in _PATH_OPTIONS:
            options[at] = _paths_for_jvm(option)
    rest = list(given.rest)
    if given.main and (given.jar or given.source_file):
        rest[rest.index(given.main)] = _paths_for_jvm(given.main)
    return JavaArguments(tuple(options), tuple(rest))


def _paths_for_jvm(paths: str) -> str:
    if code_page.can_spell(paths):
        return paths
    entries = [spelled_for_jvm(Path(entry)) for entry in paths.split(os.pathsep)]
    for entry in entries:
        if not code_page.can_spell(str(entry)) and entry.exists():
            raise InputError(
                f"java cannot open {entry}: the system's code page lacks some of its letters.",
                "Change to that folder and give the path from there, or rename it.",
            )
    return os.pathsep.join(map(str, entries))


def _code_in(source: Path) -> str:
    return _NOT_CODE.sub("", source.read_text("utf-8", errors="replace"))


def _package_of(code: str) -> str:
    """With the dot that follows it."""
    found = re.search(r"\bpackage\s+([\w$.]+)", code)
    return f"{found[1]}." if found else ""


def _not_a_main_class(file: Path) -> InputError:
    found = classfile.read(file.read_bytes()) if file.is_file() else None
    name = found.name if found else file.stem
    root = os.path.normpath(file.parent.joinpath(*[os.pardir] * name.count(".")))
    return InputError(
        f"java takes the name of a class, and not its file, {file}.",
        f"After the --, write: {process.quote(['-cp', root, name])}",
    )
