"""A position in Java code: a method at a bytecode index, and the frames that called it."""

from msgspec import Struct

from hsdisctl.model.java.method import Method


class Frame(Struct, frozen=True, gc=False, omit_defaults=True):
    method: Method
    bci: int
    """Negative on entering and leaving the method."""
    line: int | None = None
    """None where the source does not tell, as a compile log does not."""

    def __str__(self) -> str:
        """As HotSpot prints it: `com.acme.Foo::add@12 (line 7)`."""
        line = "" if self.line is None else f" (line {self.line})"
        return f"{self.method}@{self.bci}{line}"

    @property
    def in_words(self) -> str:
        """For a sentence: `com.acme.Foo::add (line 7, bytecode 12)`."""
        line = "" if self.line is None else f"line {self.line}, "
        return f"{self.method} ({line}bytecode {self.bci})"


Stack = tuple[Frame, ...]
"""Innermost first. Within one compilation, all but the last were inlined."""
SourceLines = tuple[tuple[str, str, int | None], ...]


def lines_of(stack: Stack) -> SourceLines:
    """Equal for any two positions on one source line."""
    return tuple((frame.method.holder, frame.method.name, frame.line) for frame in stack)
