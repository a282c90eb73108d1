"""Why a log holds no machine code, from the flags and messages in it."""

from hsdisctl.errors import InputError
from hsdisctl.explain import glossary, lines
from hsdisctl.explain.glossary import Entry
from hsdisctl.explain.terms import term_in
from hsdisctl.listing.hotspot import headers
from hsdisctl.patterns import regex

_ARGUMENTS = regex(r"<args>\s*([^<]*)</args>")
_PRINTS = regex(r"\+PrintAssembly|CompileCommand=(?:print|option,\S*PrintAssembly)")
_MAY_PRINT = regex(
    r"CompileCommandFile|CompilerDirectivesFile|Flags=|\+Print(?:NMethods|OptoAssembly)"
)
_NO_JIT = regex(r"(?<!\S)-Xint\b(?!.*-X(?:mixed|comp)\b)|-XX:-UseCompiler\b|TieredStopAtLevel=0")
_ECHO = regex(r"(?m)^(?:CompileCommand|CompilerOracle): print ")


def why(log: str) -> InputError | None:
    """The error for a log in which nothing could be decoded, if the log shows the reason."""
    text = headers.unescape(log)
    entries = glossary.most_specific(
        lines.entries_in(text, (*glossary.EVENT_TOPICS, "compilation"))
    )
    reason = next((each for each in entries if each.next_step), None) or from_flags(text)
    if not reason and any(each.id == "print-compilation" for each in entries):
        reason = glossary.entry("assembly-not-requested")
    if not reason:
        return None
    term = term_in(text, reason)
    return InputError(
        f"There is no assembly to decode. {reason.title}. {reason.summary}",
        reason.next_step,
        tuple(filter(None, [term.detail or term.line])),
    )


def from_flags(text: str) -> Entry | None:
    """The reason that a log's arguments, or the JVM's echo of them, give for its having no code."""
    found = _ARGUMENTS.search(text)
    arguments = found[1] if found else ""
    if _NO_JIT.search(arguments):
        return glossary.entry("interpreter-only")
    if _PRINTS.search(arguments) or _ECHO.search(text):
        return glossary.entry("nothing-printed")
    if found and not _MAY_PRINT.search(arguments):
        return glossary.entry("assembly-not-requested")
    return None
