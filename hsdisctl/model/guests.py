"""The functions of Truffle's guest languages, such as JavaScript.

To the JVM, the code of each is a compilation of one and the same Java method. Only a name that
Truffle attaches to the code tells them apart.
"""

from hsdisctl.model.java.method import Method
from hsdisctl.patterns import regex

GUEST_ROOT = "*OptimizedCallTarget::profiledPERoot"
"""That Java method, as a pattern for the JVM."""

_TIER = regex(r"#[12]$")


def is_root(method: Method) -> bool:
    return method.name == "profiledPERoot" and method.holder.endswith("OptimizedCallTarget")


def is_truffles(method: Method) -> bool:
    return method.holder.startswith("com.oracle.truffle.") or is_function(method)


def is_function(method: Method) -> bool:
    """A guest's function is a `Method` with no class."""
    return not method.holder


def function_in(method: Method, code_name: str | None) -> Method:
    """What a compilation of `method` is the code of. Truffle names it as in `checksum#2`."""
    return Method("", _TIER.sub("", code_name)) if code_name and is_root(method) else method
