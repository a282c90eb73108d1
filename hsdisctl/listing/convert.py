"""A whole log, decoded and put into some output form page by page."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache, partial
from itertools import chain, islice
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.errors import InputError
from hsdisctl.listing import reader
from hsdisctl.listing.crash.fault import Crash
from hsdisctl.listing.hotspot.blocks import Options
from hsdisctl.listing.pages import Page
from hsdisctl.model.code import CodeBlob, Origin, Syntax
from hsdisctl.model.java import names
from hsdisctl.patterns import regex
from hsdisctl.privacy.code import without_output
from hsdisctl.privacy.output import Setting, jvm_lines, setting_of

T = TypeVar("T")
Form = Callable[[list[str | CodeBlob]], T]

_PAGES_HELD_BACK = 8
_TEXT_KEPT = 4 * 1024 * 1024
_OPTO_ASSEMBLY = regex(r"B\d+: #\t")
_LOOKED_FOR = (
    "a crash report (hs_err) with its `Instructions:` section",
    "`[MachCode]` hex or assembly from -XX:+PrintAssembly",
    "an OpenJ9 trace log, from -Xjit with traceFull or traceCG",
    "rows of hex such as `0x00007f3a10c4e5a0: 48 8b 46 10`",
)


class DecodeRequest(Struct, frozen=True):
    arch: str | None = None
    syntax: Syntax = "att"
    methods: tuple[str, ...] = ()
    """If there are any, all else is left out."""
    constants: bool = False
    """Whether to keep the program's values, and the lines that may be its own."""
    is_brief: bool = False
    """Whether a crash report gives only its crash, without its text and code."""


class Converted(Struct, Generic[T], frozen=True):
    body: T
    crash: Crash | None
    cpu: str | None
    has_result: bool
    skipped: frozenset[str]
    """The names of the blocks that were not asked for."""
    text: str
    """The page as it was, if it has no result."""


class NoCodeError(InputError):
    """`text` is how the log begins, which may tell why."""

    def __init__(self, text: str) -> None:
        super().__init__(
            "There is nothing to decode. This looked for:",
            "Give the JVM's own file or output. `hsdisctl asm` runs a program to get its code.",
            _LOOKED_FOR,
        )
        self.text = text


def convert(
    stream: io.BufferedReader, request: DecodeRequest, form: Form[T], in_parallel: bool = False
) -> Iterator[Converted[T]]:
    """Ends with an error if the log has no code; a small log then gives no pages at all."""
    held: list[Converted[T]] = []
    skipped: set[str] = set()
    found, start = False, ""
    convert_page = partial(_convert_page, request=request, form=form)
    unread = reader.read_pages(stream, request.arch)
    # Workers that are forked after the first page find Capstone loaded and the patterns compiled.
    first = map(convert_page, islice(unread, 1))
    pages = chain(first, reader.map_pages(convert_page, unread, in_parallel))
    for number, page in enumerate(pages):
        found = found or page.has_result
        if not found:
            skipped.update(page.skipped)
            start += page.text[: _TEXT_KEPT - len(start)]
        held.append(page)
        if found or number >= _PAGES_HELD_BACK:
            yield from held
            held.clear()
    if not (found or skipped or start.strip()):
        raise InputError(
            "There is nothing to decode: the input is empty.",
            "Check that the JVM or command that should have written it did not fail first.",
        )
    if not found:
        raise _no_such_method(request, skipped) if skipped else NoCodeError(start)


def _convert_page(page: Page, request: DecodeRequest, form: Form[T]) -> Converted[T]:
    skipped: set[str] = set()

    def wanted(origin: Origin) -> bool:
        skipped.add(origin.name)
        return any(matches(pattern, origin) for pattern in request.methods)

    options = Options(request.syntax, wanted if request.methods else None, request.constants)
    found = reader.read_page(page, options)
    items = list(islice(found, 1))
    if not (request.is_brief and items and isinstance(items[0], Crash)):
        items += found
    if not (request.constants or page.is_openj9):  # only the JIT writes to a trace log
        setting = setting_of(page.text, page.is_crash)
        items = [_shown(item, setting) for item in items]
    blocks = [item for item in items if isinstance(item, CodeBlob)]
    crash = next((item for item in items if isinstance(item, Crash)), None)
    if request.methods:
        body, has_result = form([*blocks]), bool(blocks)
    else:
        body = form([item for item in items if not isinstance(item, Crash)])
        has_result = bool(blocks or crash or _OPTO_ASSEMBLY.search(page.text))
    cpu = page.cpu.name if page.cpu else next((block.cpu for block in blocks if block.cpu), None)
    text = "" if has_result or skipped else page.text
    return Converted(body, crash, cpu, has_result, frozenset(skipped), text)


def matches(typed: str, origin: Origin) -> bool:
    """Takes a method in any form that `asm` does, a class alone, or the name of a stub."""
    if origin.method:
        return any(pattern.matches(origin.method) for pattern in _readings(typed))
    wanted, dotted = (re.sub(r"::|[/$]", ".", text) for text in (typed.strip(), origin.name))
    return fnmatchcase(f".{dotted}", f"*.{wanted}") or typed in origin.name.split()


@cache
def _readings(typed: str) -> list[names.Pattern]:
    """`acme.Foo` may be a method of `acme`, or all of a class. What is neither may be a stub."""
    readings = []
    for text in (typed, f"{typed.strip()}::*"):
        with suppress(InputError):
            readings.append(replace(names.parse(text), takes_glue=True))
    return readings


def _shown(item: reader.Item, setting: Setting) -> reader.Item:
    if isinstance(item, str):
        return jvm_lines(item, setting)
    return without_output(item) if isinstance(item, CodeBlob) else item


def _no_such_method(request: DecodeRequest, names: set[str]) -> InputError:
    short = {name.rpartition(".")[2]: name for name in sorted(names) if name}
    near = get_close_matches(request.methods[0], short, n=5, cutoff=0)
    return InputError(
        f"No method in the log matches {' or '.join(request.methods)}."
        + (" The nearest are:" if near else ""),
        "Write a name as Class::method; * stands for anything. Inlined methods have no block.",
        tuple(short[name] for name in near),
    )
