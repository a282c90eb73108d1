"""What a rule makes of a crash, before the glossary puts it into words."""

from collections.abc import Iterable

from msgspec import Struct

from hsdisctl import process
from hsdisctl.listing.crash.frames import CrashFrame
from hsdisctl.model import compilers
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.spellings import for_flag


class RuleMatch(Struct, frozen=True):
    id: str
    """An entry of glossary/causes.toml."""
    case: str
    values: dict[str, str]
    """For the blanks in that case's sentences."""
    evidence: tuple[str, ...]


def found(
    cause: str, case: str = "general", evidence: Iterable[str | None] = (), **values: object
) -> RuleMatch:
    """Evidence that the report lacks is given as None, and left out."""
    blanks = {name: str(value) for name, value in values.items()}
    return RuleMatch(cause, case, blanks, tuple(filter(None, evidence)))


def compiler_name(compiler: str | None) -> str:
    known = compilers.KNOWN.get(compiler or "")
    return known.description if known else "the JIT"


def name_of(frame: CrashFrame | None) -> str:
    """To follow "in"."""
    if frame and frame.method:
        return str(frame.method)
    if frame and frame.library:
        return frame.library
    return f"the JVM's stub {frame.symbol}" if frame and frame.symbol else "unnamed code"


def exclude_flag(method: Method, compiler: str | None) -> str:
    """As a word for a shell."""
    if not compilers.named(compiler).is_hotspot:
        name = f"{method.holder.replace('.', '/')}.{method.name}{method.signature}"
        return process.quote([f"-Xjit:exclude={{{name}}}"])
    return process.quote([f"-XX:CompileCommand=exclude,{for_flag(method)}"])
