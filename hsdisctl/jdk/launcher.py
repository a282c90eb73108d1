"""java's command line, read as its launcher reads it."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from hsdisctl import code_page, process
from hsdisctl.patterns import regex

CLASS_PATH = ("-cp", "-classpath", "--class-path")
MODULE_PATH = ("-p", "--module-path")
COMPILER_OPTIONS = (
    "--source",
    *MODULE_PATH,
    "--upgrade-module-path",
    "--add-modules",
    "--add-exports",
    "--add-reads",
    "--patch-module",
    "--limit-modules",
)
TAKE_A_VALUE = (
    *CLASS_PATH,
    *COMPILER_OPTIONS,
    *("--add-opens", "--enable-native-access", "--describe-module", "-d"),
)
OPTION_VARIABLES = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")
"""In the order in which they apply. The command line comes before the last."""

_MODULE = ("-m", "--module")
_VERSION = ("-version", "--version")  # the launcher reads no option after these
_VARIABLE_WORD = regex(r"""(?:"[^"]*"|'[^']*'|[^\s"'])+""")
_VARIABLE_QUOTED = regex(r"""(["'])(.*?)\1""", re.DOTALL)
# In a file, a quote ends with its line, unless a backslash continues it.
_FILE_QUOTED = regex(r"""(["'])((?>(?:\\\n\s*|\\.|(?!\1)[^\\\n])*))\1?""")
_FILE_WORD = regex(rf"""(?:{_FILE_QUOTED.pattern}|[^\s"'#])+(?:\#.*)?|\#.*""")
_FILE_ESCAPE = regex(r"\\(?:\n\s*|(.))")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "f": "\f"}


class JavaArguments(Struct, frozen=True):
    """A flag that is put between `options` and `rest` overrides the options."""

    options: tuple[str, ...]
    """Those that were typed after `-jar` too."""
    rest: tuple[str, ...]
    """From `-jar`, `--module`, `-version`, the main class, or a source or argument file onwards."""

    @property
    def jar(self) -> str | None:
        return self.main if self.rest[:1] == ("-jar",) else None

    @property
    def module(self) -> str | None:
        return self.main if self.rest and _name(self.rest[0]) in _MODULE else None

    @property
    def main(self) -> str | None:
        """The jar, module, class or source file to run."""
        if len(self.rest) < self._main_words or self.rest[0] in _VERSION:
            return None
        return self.rest[self._main_words - 1].removeprefix("--module=")

    @property
    def program_arguments(self) -> tuple[str, ...]:
        return self.rest[self._main_words :]

    @property
    def argument_files(self) -> list[str]:
        """While there is one, only `expanded` can tell the options from the program's arguments."""
        return list(filter(_is_argument_file, (*self.options, *self.rest[: self._main_words])))

    @property
    def source_file(self) -> Path | None:
        if not self.main or self.jar or self.module or self.argument_files:
            return None
        is_source = self.main.endswith(".java") or self.value_of(["--source"])
        return Path(self.main) if is_source else None

    @property
    def class_file(self) -> Path | None:
        """A class's file, given in place of its name."""
        return Path(self.rest[0]) if self.rest and self.rest[0].endswith(".class") else None

    def value_of(self, names: Sequence[str]) -> str | None:
        """The last one counts, whether it is written `name value` or `name=value`."""
        value = None
        for option, following in zip(self.options, (*self.options[1:], None), strict=False):
            if _name(option) in names:
                value = option.partition("=")[2] if "=" in option else following
        return value

    def expanded(self, jdk_java_options: str = "") -> "JavaArguments":
        """As JDK 9 and later see them: after that variable's words, and with the files read.

        This is for looking at. To run it would show the files' secrets in the process list.
        """
        words = [*split_variable(jdk_java_options), *self.options, *self.rest]
        done: list[str] = []
        for at, word in enumerate(words):
            if "--disable-@files" in done or parse(done).main:
                return parse([*done, *words[at:]])
            done += _expansion(word)
        return parse(done)

    @property
    def _main_words(self) -> int:
        return 2 if self.rest and self.rest[0] in ("-jar", *_MODULE) else 1


def is_java(word: str) -> bool:
    name = Path(word).name
    return name == "java" or name.lower() == "java.exe"


def java_arguments(words: Sequence[str]) -> JavaArguments | None:
    """Of what a user typed, who may leave out `java` and `-jar`. None for some other command."""
    first = words[0]
    if is_java(first):
        return parse(words[1:])
    if first.endswith(".jar"):
        return parse(["-jar", *words])
    if first.endswith((".java", ".class")) or Path(f"{first}.class").exists():
        return parse(words)
    is_script = Path(first).name != first and Path(first).is_file()
    return None if is_script or process.find_program(first) else parse(words)


def parse(words: Sequence[str]) -> JavaArguments:
    """`-jar` takes no value. It says what the first word that is no option is."""
    options: list[str] = []
    runs_jar, at = False, 0
    while at < len(words) and words[at].startswith("-"):
        name = _name(words[at])
        if name in (*_MODULE, *_VERSION):
            return JavaArguments(tuple(options), tuple(words[at:]))
        size = 2 if words[at] in TAKE_A_VALUE else 1
        if name == "-jar":
            runs_jar = True
        else:
            runs_jar = runs_jar and name not in (*CLASS_PATH, "--source")  # the last one wins
            options += words[at : at + size]
        at += size
    return JavaArguments(tuple(options), ("-jar", *words[at:]) if runs_jar else tuple(words[at:]))


def split_variable(text: str) -> list[str]:
    """The options in one of `OPTION_VARIABLES`. Quotes group, and a backslash is plain."""
    return [_VARIABLE_QUOTED.sub(r"\2", word) for word in _VARIABLE_WORD.findall(text)]


def _name(option: str) -> str:
    return option.partition("=")[0]


def _is_argument_file(word: str) -> bool:
    return word.startswith("@") and word[1:2] not in ("", "@")


def _expansion(word: str) -> list[str]:
    """Only a regular file is read, since reading a pipe would take its words from java."""
    if not _is_argument_file(word) or not Path(word[1:]).is_file():
        return [word]
    text = Path(word[1:]).read_text(code_page.ENCODING, "surrogateescape")
    words = (found[0] for found in _FILE_WORD.finditer(text))
    # The launcher drops a word that runs into a comment.
    whole = (each for each in words if "#" not in _FILE_QUOTED.sub("", each))
    return [_FILE_QUOTED.sub(_unescaped, each) for each in whole]


def _unescaped(quoted: re.Match[str]) -> str:
    return _FILE_ESCAPE.sub(lambda found: _CONTROLS.get(found[1], found[1] or ""), quoted[2])
