"""What the compilers of Kotlin, Scala and Clojure, and the JVM itself, make of a source's names."""

import re
import sys

from hsdisctl.model.java.method import Method
from hsdisctl.patterns import regex

LAMBDAS = ("lambda$*", "*$lambda*", "*$anonfun*")
"""The methods that hold the bodies of lambdas: Java's, Kotlin's and Scala's."""
CLOJURE_ENTRIES = ("invoke*", "doInvoke")
CLOJURE_LAMBDAS = "*fn__*"
REFUSED_LETTER = r"[^\x00-\x7f]" if sys.platform == "win32" else r"[\U00010000-\U0010ffff]"
"""One that HotSpot cannot take in a method pattern. On Windows, any but ASCII."""

_OPERATORS = dict(
    zip(
        "~=<>!%^&|*/+-:\\?@",
        "tilde eq less greater bang percent up amp bar times div plus minus colon bslash qmark at".split(),  # noqa: SIM905, E501
        strict=True,
    )
)
_MUNGED = {
    "?": "QMARK",
    "!": "BANG",
    ">": "GT",
    "<": "LT",
    "=": "EQ",
    "+": "PLUS",
    "'": "SINGLEQUOTE",
}
_HIDDEN = regex(
    r"""(?<=\$\$Lambda) (?:\$(?P<number>\d+))? (?:[/.+](?P<address>0x[0-9a-f]+|\d+))?
      | [/.+](?P<bare_address>0x[0-9a-f]{8,}|(?<=/)\d+)\b""",
    re.VERBOSE,
)
_RUN_TIME_SUFFIX = regex(r"(?<=\$\$Lambda).+|[/.+](?:0x[0-9a-f]+|\d+)$")
_ILLEGAL_IN_FLAG = regex(rf"(?:[^\w$.<>*-]|{REFUSED_LETTER}).*")
_NOT_THE_METHOD = regex(r"\$(?:lambda|\$?anonfun|default|adapted)")


def of_class(name: str) -> tuple[str, ...]:
    """Itself; a Scala object; Kotlin's companion; and a file's own functions in each language."""
    return (name, f"{name}$", f"{name}$Companion", f"{name}Kt", f"{name}$package$")


def of_method(name: str) -> tuple[str, ...]:
    """Kotlin adds a hash for a value class, and the module if it is internal. Scala adds a number
    to a local method, and the types to a specialised one.
    """
    return (name,) if name[0] in "<$" or name.endswith("*") else (name, f"{name}-*", f"{name}$*")


def is_helper(name: str) -> bool:
    """Whether it is a synthetic method that is named after another, as a lambda is."""
    return _NOT_THE_METHOD.search(name) is not None


def in_scala(name: str) -> str:
    """`++` is `$plus$plus`."""
    return "".join(f"${_OPERATORS[each]}" if each in _OPERATORS else each for each in name)


def in_clojure(namespace: str, name: str) -> str:
    """The class of a function."""
    munged = "".join(f"_{_MUNGED[each]}_" if each in _MUNGED else each for each in name)
    return f"{namespace}${munged}".replace("-", "_")


def is_lambda_class(holder: str) -> bool:
    """Whether it is a hidden class that the JVM made to call a lambda's body."""
    return "$$Lambda" in holder


def is_hidden_class(holder: str) -> bool:
    """Whether the JVM names it anew in each run. The name may have lost its numbers."""
    return "LambdaForm$" in holder or is_lambda_class(holder) or stable(holder) != holder


def hidden_numbers(text: str) -> tuple[str | None, str | None]:
    """A hidden class's serial number and address. Which of them a name has depends on the JDK."""
    found = _HIDDEN.search(text)
    return (found["number"], found["address"] or found["bare_address"]) if found else (None, None)


def stable(text: str) -> str:
    """Without the numbers that the JVM adds to the classes that it makes, anew in each run."""
    return _HIDDEN.sub("", text)


def for_flag(method: Method) -> Method:
    """A pattern for CompileCommand that matches every overload, in the next run too.

    A hidden class's name holds its address, and Kotlin's names may hold spaces.
    """
    holder = _RUN_TIME_SUFFIX.sub("*", method.holder)
    return Method(_ILLEGAL_IN_FLAG.sub("*", holder), _ILLEGAL_IN_FLAG.sub("*", method.name))
