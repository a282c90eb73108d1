"""Which code to have printed: the named methods, what they call, and what may have inlined them.

A JVM must be told before it starts, and printing all of C2's code would slow it by half.
"""

import mmap
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache, partial
from itertools import takewhile
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.model.java import bytecode, classfile
from hsdisctl.model.java.classes import ClassPathEntry
from hsdisctl.model.java.classfile import ClassFile
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import Pattern, covering, is_in_jdk, top_level
from hsdisctl.sources.launched import jmh
from hsdisctl.sources.launched.program import Program

Callers = Literal["near", "all", "none"]
Callees = Callers

_BUDGET = 300_000
"""Bytes of class files whose C2 code is printed. That is about a twentieth of javac."""
_MOST_READ = 1500
_MOST_NAMESAKES = 50
_MOST_CALLED = 25
"""Classes."""
_TAKE_LAMBDAS = ("java.util.stream.*::*", "*::forEach*", "*::foreach*")


class PrintScope(Struct, frozen=True):
    methods: tuple[str, ...]
    """As a JVM matches them, such as `*Codec::decode`."""
    guesses: tuple[str, ...] = ()
    """What they would be called in other languages, where no class file tells."""
    callers: tuple[str, ...] = ()
    callees: tuple[str, ...] = ()
    small_program: tuple[str, ...] = ()
    """All of its classes. It would end before they are compiled, unless it waits for them."""
    is_unknown: bool = False
    """Whether the program's classes can only be told by not being the JDK's or a tool's."""


def scope_of(
    patterns: Sequence[Pattern], program: Program, callers: Callers, callees: Callees = "none"
) -> PrintScope:
    entries = list(_relevant(patterns, program))
    files = {name: entry for entry in reversed(entries) for name in entry.sizes}
    named = {pattern: list(filter(pattern.matches_class, files)) for pattern in patterns}
    pairs = (pair for each in patterns for pair in _spellings(each, named[each], files))
    methods = tuple(dict.fromkeys(map("::".join, pairs)))
    unresolved = (x for x in patterns if not 0 < len(named[x]) <= _MOST_NAMESAKES)
    foreign = (x for x in unresolved if not program.source_file and not is_in_jdk(x.holder))
    pairs = (pair for each in foreign for pair in each.for_jvm())
    scope = PrintScope(methods, tuple(x for x in map("::".join, pairs) if x not in methods))
    if callees == "near" and callers != "all":
        scope = replace(scope, callees=_callees(named, program))
    if callers != "near":
        return replace(scope, callers=("*::*",) if callers == "all" else ())

    near = [each for pattern in patterns for each in _around(pattern)]
    searched = {} if callees == "all" else files  # then all code is printed anyway
    if program.arguments and jmh.is_benchmark(program):
        found = _callers(named, searched, "")
        return replace(scope, callers=(*near, jmh.STUBS, *_families(found)))
    if not program.arguments or program.has_option_file:
        return replace(scope, callers=tuple(near), is_unknown=True)
    main = program.main_class
    own = {
        x: size for e in entries if e.is_folder or main in e.sizes for x, size in e.sizes.items()
    }
    small = [*program.source_classes, *(own if sum(own.values()) <= _BUDGET else [main])]
    found = _callers(named, searched, main) if files.keys() - small else []
    near += _families([name for name in found if name not in small])
    return replace(scope, callers=tuple(near), small_program=_families(small))


def _relevant(patterns: Sequence[Pattern], program: Program) -> Iterator[ClassPathEntry]:
    """Listing every jar of a large application would take longer than all the rest."""
    words = [re.split(r"[.$]", each.holder)[-1].strip("*") for each in patterns]
    words.append(program.main_class.rpartition(".")[2])
    names = [classfile.file_of(word).encode() for word in words if word]
    for number, entry in enumerate(program.likely_classes.entries):
        if entry.is_folder or number == 0 or _holds_any(entry, names):
            yield entry


def _holds_any(jar: ClassPathEntry, names: Sequence[bytes]) -> bool:
    with (
        suppress(OSError, ValueError),
        jar.path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        directory = len(content) * 3 // 4 if len(content) > 1 << 20 else 0  # it comes last
        return any(content.rfind(name, directory) >= 0 for name in names)
    return False


def _spellings(
    pattern: Pattern, holders: Sequence[str], files: dict[str, ClassPathEntry]
) -> list[tuple[str, str]]:
    """Java's, and those of other languages that the class files have."""
    found = (classfile.read(files[x].class_bytes(x) or b"") for x in holders[:_MOST_NAMESAKES])
    meant = [x.method for file in found if file for x in file.methods if pattern.matches(x.method)]
    plain = pattern.for_jvm(only_java=True)
    others = [x for x in meant if not any(_covers(pair, x) for pair in plain)]
    return plain + [pair for pair in pattern.for_jvm() if any(_covers(pair, x) for x in others)]


def _covers(pair: tuple[str, str], method: Method) -> bool:
    return fnmatchcase(method.holder, pair[0]) and fnmatchcase(method.name, pair[1])


def _around(pattern: Pattern) -> Iterator[str]:
    """The rest of its class, which may have no class file to read."""
    for holder, _ in pattern.for_jvm(only_java=True):
        if not holder.endswith("*"):
            yield from (f"{holder}::*", f"{holder}$*::*")
    if pattern.is_lambda:
        yield from _TAKE_LAMBDAS


def _callers(
    named: dict[Pattern, list[str]], files: dict[str, ClassPathEntry], main: str
) -> list[str]:
    """Classes that have the method's name among their constants, then those that use them."""
    holders = [name for names in named.values() for name in names]
    anchors = [name.split(".") for name in (main, *holders[:3])]

    def distance(name: str) -> tuple[bool, int]:
        return not files[name].is_folder, -max(_shared(name.split("."), x) for x in anchors)

    nearest = sorted((name for name in files if ".jmh_generated." not in name), key=distance)
    unseen = {name: files[name].class_bytes(name) or b"" for name in nearest[:_MOST_READ]}
    words = [_constant(each.name) for each in named if re.fullmatch(r"[\w$]+", each.name)]
    uses = [_constant(name) for name in holders[:_MOST_NAMESAKES]]
    chosen, room = [], _BUDGET
    sure = [x for x, text in unseen.items() if _has(text, words) and _has(text, uses)]
    found = sure + [x for x, text in unseen.items() if _has(text, words or uses) and x not in sure]
    while found:
        fitting = []
        for name in found:
            if (size := len(unseen.pop(name))) <= room:
                fitting.append(name)
                room -= size
        chosen += fitting
        uses = [_constant(name) for name in fitting[:_MOST_NAMESAKES]]
        found = [name for name, text in unseen.items() if len(text) <= room and _has(text, uses)]
    return chosen


def _callees(named: dict[Pattern, list[str]], program: Program) -> tuple[str, ...]:
    """The classes that the methods' bytecode leads to, nearest first.

    An abstract method stands for its package, which is where most of its implementations are.
    """
    find = cache(partial(_find_class, list(program.likely_classes.entries)))
    pending = [
        (owner, each)
        for pattern, holders in named.items()
        for owner in filter(None, map(find, holders[:_MOST_CALLED]))
        for each in owner.methods
        if pattern.matches(each.method)
    ]
    seen = {each.method for _, each in pending}
    holders: dict[str, None] = {}
    packages: dict[str, None] = {}
    for owner, declared in pending:
        if len(holders) >= _MOST_CALLED:
            break
        if declared.flags & classfile.ABSTRACT and (package := owner.name.rpartition(".")[0]):
            packages[covering(f"{package}.*") + "::*"] = None
        for code in bytecode.disassemble(owner, declared):
            callee = Method(code.holder, code.member, code.descriptor)
            if code.name.startswith("invoke") and code.holder and callee not in seen:
                seen.add(callee)
                holders[code.holder] = None
                if not is_in_jdk(code.holder) and (file := find(code.holder)):
                    pending += ((file, each) for each in file.methods if each.method == callee)
    return (*_families(list(holders)), *packages)


def _find_class(entries: list[ClassPathEntry], holder: str) -> ClassFile | None:
    """Moves the entry that has it to the front, since the next class is likely to be there too."""
    name = [classfile.file_of(holder).encode()]
    for number, entry in enumerate(entries):
        if (entry.is_folder or _holds_any(entry, name)) and (content := entry.class_bytes(holder)):
            entries.insert(0, entries.pop(number))
            return classfile.read(content)
    return None


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))


def _constant(name: str) -> bytes:
    text = name.replace(".", "/").encode()
    return b"\1" + len(text).to_bytes(2) + text


def _has(content: bytes, constants: Sequence[bytes]) -> bool:
    return any(each in content for each in constants)


def _families(holders: Sequence[str]) -> tuple[str, ...]:
    """With their nested classes and their lambdas."""
    outermost = dict.fromkeys(map(top_level, holders))
    names = [name for name in outermost if re.fullmatch(r"[\w.$]+", name) and covering(name) != "*"]
    classes = dict.fromkeys(covering(each) for name in names for each in (name, f"{name}$*"))
    return tuple(f"{each}::*" for each in classes)
