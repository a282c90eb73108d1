"""One JVM's LogCompilation file. It is searched, not parsed: a killed JVM leaves it unclosed."""

import os
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hsdisctl.asm.request import TOP_TIER
from hsdisctl.java.method import Method
from hsdisctl.listing import Block, Options, Syntax, read_blocks
from hsdisctl.listing.hotspot.headers import unescape
from hsdisctl.listing.hotspot.values import without_values
from hsdisctl.target import cpu_named

_ATTRIBUTE = re.compile(r"(\w+)='([^']*)'")
_NMETHOD = re.compile(r"<nmethod ([^>]*method='[^>]*)>")
_THREAD_FILE = re.compile(r"<thread_logfile thread='\d+' filename='([^']*hs_c\d+_pid\d+\.log)'")
_TAG_LINE = re.compile(r"(?m)^<.*\n")
_TASK_EVENT = re.compile(
    r"<(task|klass|method|parse|intrinsic|failure|make_not_compilable) ([^>]*)>"
)
_ESCAPES = re.compile(r"\\u[0-9a-f]{4}(?:\\u[0-9a-f]{4})*")
_SURROGATE_PAIR = re.compile(rb"\xed[\xa0-\xaf][\x80-\xbf]\xed[\xb0-\xbf][\x80-\xbf]")
_COMPLAINT = re.compile(r"(?m)^(?:Error\b|\w+: An error|# A fatal error|# There is insufficient)")
_FLAG_LINE = re.compile(r"\s*\w+ \w+ +:?= |\s+\w+ +\+= |\[Global flags\]|\s+\{[\w ]+\}")


@dataclass(frozen=True)
class Compiled:
    """A compilation that the log announces."""

    id: int
    method: Method
    compiler: str
    tier: int
    osr: bool
    calls: int
    """How often the method had been called by then."""


@dataclass(frozen=True)
class Use:
    """What one compilation did with a method."""

    kind: str
    """`inlined`, `intrinsic`, `failed` or `excluded`."""
    method: Method
    caller: Method
    tier: int
    reason: str = ""


class JitLog:
    def __init__(self, path: Path) -> None:
        self._text = _read(path)
        self._own_length = len(self._text)

    def collect_threads(self) -> None:
        """Each compiler thread logs to a temporary file, which a killed JVM leaves behind."""
        for name in _THREAD_FILE.findall(self._text):
            with suppress(OSError):
                path = Path(unescape(name))
                self._text += _read(path)
                path.unlink()

    @property
    def started(self) -> int:
        return int(self._first(r"<hotspot_log [^>]*time_ms='(\d+)'") or 0)

    @property
    def release(self) -> str:
        """The JDK's version. The VM's own differs from it on JDK 8."""
        return self._first(r"<info>\n.*? JRE .*?\((\d[\d._]*)") or "?"

    @property
    def command(self) -> str:
        """The main class or jar, and its arguments."""
        return unescape(self._first(r"<command>\n(.*)") or "")

    @property
    def cpu(self) -> str | None:
        return cpu_named(self._first(r"<info>\n.*? for \w+-(\w+) JRE") or "")

    @property
    def class_path(self) -> list[Path]:
        """With the modules on the module path, each of which is a jar or a folder of classes."""
        modules = [module for each in self._paths("jdk.module.path") for module in _modules(each)]
        return [*self._paths("java.class.path"), *modules]

    def flag(self, name: str) -> str | None:
        return self._first(rf" {name} +:?= (\S+)")

    @cached_property
    def compilations(self) -> tuple[Compiled, ...]:
        tags = map(_attributes, _NMETHOD.findall(self._text))
        return tuple(
            Compiled(
                int(tag["compile_id"]),
                _method(tag["method"]),
                tag["compiler"].lower(),
                int(tag.get("level") or (1 if tag["compiler"].lower() == "c1" else TOP_TIER)),
                tag.get("compile_kind") == "osr",
                int(tag.get("iicount", 0)),
            )
            for tag in tags
            if tag.get("compiler") and tag.get("compile_kind") != "c2n"
        )

    def blocks(
        self, ids: Container[int], cpu: str, syntax: Syntax, constants: bool
    ) -> dict[int, Block]:
        """The code of these compilations, by id."""
        options = Options(syntax, wanted=lambda origin: origin.compile_id in ids)
        text = "".join(self._elements("<print_nmethod", "</print_nmethod>"))
        text = text if constants else without_values(text)
        return {block.origin.compile_id or 0: block for block in read_blocks(text, cpu, options)}

    def opto(self, id_: int) -> str | None:
        """C2's own listing. A product build writes the element, but no blocks in it."""
        texts = self._elements(f"<opto_assembly compile_id='{id_}'", "</opto_assembly>")
        return next((text.strip("\n") for text in texts if " B1: " in text), None)

    def why_discarded(self, id_: int) -> str | None:
        """None if the code was still in use at the end."""
        if not self._first(rf"(<make_not_entrant [^>]*compile_id='{id_}')"):
            return None
        trap = rf"<uncommon_trap thread='\d+' reason='(\w+)'[^>]* compile_id='{id_}'"
        reasons = re.findall(trap, self._text)
        return f"it hit a trap ({reasons[-1]})" if reasons else "it was replaced or invalidated"

    def uses(self) -> Iterator[Use]:
        caller, tier = Method("", ""), 0
        classes: dict[str, str] = {}
        methods: dict[str, Method] = {}
        is_root = False
        for name, rest in _TASK_EVENT.findall(self._text):
            tag = _attributes(rest)
            if name == "task":
                caller, tier = _method(tag["method"]), int(tag.get("level", TOP_TIER))
                is_root = True
            elif name == "klass":
                classes[tag["id"]] = _decoded(tag["name"]).replace("/", ".")
            elif name == "method":
                method = Method(classes.get(tag["holder"], ""), _decoded(tag["name"]))
                methods[tag["id"]] = methods["latest"] = method
            elif name == "failure":
                yield Use("failed", caller, caller, tier, unescape(tag.get("reason", "")))
            elif name == "make_not_compilable" and "excluded" in tag.get("reason", ""):
                yield Use("excluded", _method(tag["method"]), _method(tag["method"]), 0)
            elif name == "intrinsic" and "latest" in methods:
                yield Use("intrinsic", methods["latest"], caller, tier)
            elif name == "parse" and tag["method"] in methods:
                if not is_root:
                    yield Use("inlined", methods[tag["method"]], caller, tier)
                is_root = False

    def messages(self) -> list[str]:
        """What the VM would have said on the console about a start that failed, or a crash."""
        found = _COMPLAINT.search(self._text, max(self._text.find("<tty>"), 0), self._own_length)
        if not found:
            return []
        said = self._text[found.start() :].partition("</tty>")[0]
        lines = unescape(_TAG_LINE.sub("", said)).splitlines()
        return [line for line in lines if line.strip("# ") and not _FLAG_LINE.match(line)][:20]

    def _paths(self, property_: str) -> list[Path]:
        entries = unescape(self._first(rf"\n{re.escape(property_)}=(.*)") or "").split(os.pathsep)
        return [Path(entry).absolute() for entry in entries if entry]

    def _first(self, pattern: str) -> str | None:
        found = re.search(pattern, self._text)
        return found[1] if found else None

    def _elements(self, opening: str, closing: str) -> Iterator[str]:
        end = 0
        while (start := self._text.find(opening, end)) >= 0:
            if (end := self._text.find(closing, start)) < 0:
                end = self._own_length
            yield _decoded(_TAG_LINE.sub("", self._text[start:end]))


def _read(path: Path) -> str:
    """The JVM's UTF-8 spells a character above U+FFFF as two surrogates."""

    def joined(pair: re.Match[bytes]) -> bytes:
        halves = pair[0].decode(errors="surrogatepass")
        return halves.encode("utf-16", "surrogatepass").decode("utf-16").encode()

    content = _SURROGATE_PAIR.sub(joined, path.read_bytes())
    return content.replace(b"\r\n", b"\n").decode(errors="replace")


def _decoded(text: str) -> str:
    """HotSpot writes most names in ASCII, with Java's escapes for the rest."""

    def spelled(escapes: re.Match[str]) -> str:
        letters = bytes.fromhex(escapes[0].replace("\\u", "")).decode("utf-16-be", "replace")
        return letters if letters.isprintable() else escapes[0]

    return _ESCAPES.sub(spelled, unescape(text))


def _modules(entry: Path) -> list[Path]:
    if not entry.is_dir() or (entry / "module-info.class").exists():
        return [entry]
    return sorted(entry.glob("*"))


def _attributes(text: str) -> dict[str, str]:
    return dict(_ATTRIBUTE.findall(text))


def _method(text: str) -> Method:
    holder, _, rest = _decoded(text).partition(" ")
    name, _, signature = rest.rpartition(" ")
    return Method(holder.replace("/", "."), name, signature)
