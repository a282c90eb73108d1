"""Method names as Java programmers write them, and as the JVM wants them."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import takewhile

from hsdisctl.errors import InputError
from hsdisctl.java.method import Method

CONSTRUCTOR = "<init>"
PRIMITIVES = {
    "Z": "boolean",
    "B": "byte",
    "C": "char",
    "S": "short",
    "I": "int",
    "J": "long",
    "F": "float",
    "D": "double",
}
_DESCRIPTOR = re.compile(r"(\[*)(?:([ZBCSIJFD])|L([^;()]+);)")
_GENERICS = re.compile(r"<(?!init>|clinit>)[^<>]*>")
_NAME = r"[\w$*-]+"
_PATTERN = re.compile(
    rf"""(?:[\w$.\[\]]+\s+)*?  # modifiers and a return type
        (?:(?P<holder>{_NAME}(?:[./]{_NAME})*) (?:::|[.\#]))?
        (?P<name>{_NAME}|<init>|<clinit>)
        \s* (?:\((?P<parameters>[^()]*)\)\S*)?""",
    re.VERBOSE,
)
_PARAMETER = re.compile(
    r"(?:final\s+)?([\w$./]+?)\s*((?:\[\s*\]\s*)*(?:\.\.\.)?)(?:\s*(?<=[\s\]])[\w$]+)?"
)
_ONLY_BY_NAME = ("com.sun.tools.", "$$Lambda")
"""The compiler that runs a source file, and a lambda's glue, are no part of the program."""
_JDK_PACKAGES = ("java.", "javax.", "jdk.", "sun.", "com.sun.")


@dataclass(frozen=True)
class Pattern:
    typed: str
    holder: str
    """With dots, and perhaps without its package."""
    name: str
    parameters: tuple[str, ...] | None
    """Java's spelling of each type. None stands for every overload."""

    def matches(self, method: Method) -> bool:
        return self.matches_name(method) and self._takes(method)

    def matches_name(self, method: Method) -> bool:
        is_named = any(fnmatchcase(method.name, name) for name in self._names)
        return is_named and self.matches_class(method.holder)

    def matches_class(self, holder: str) -> bool:
        if any(mark in holder and mark not in self.holder for mark in _ONLY_BY_NAME):
            return False
        return _ends_with(holder, self.holder)

    def for_jvm(self) -> list[tuple[str, str]]:
        """Class and method patterns that cover this one, within what a JVM can match."""
        *outer, simple = self.holder.split(".")
        # A dot may stand for / or $, so only the last name is safe, or else a lower-case package.
        package = ".".join(takewhile(lambda part: part.islower() and "*" not in part, outer))
        if simple.strip("*"):
            holder = _covering(f"*{simple}")
        elif outer and not outer[-1].islower():
            holder = _covering(f"*{outer[-1]}*")
        else:
            holder = _covering(f"*{package}*")
        return [(holder, _covering(name)) for name in self._names]

    @cached_property
    def _names(self) -> tuple[str, ...]:
        """`Foo::Foo` means the constructors, and any method that has the name of its class."""
        is_class = "*" not in self.name and self.name == re.split(r"[.$]", self.holder)[-1]
        return (CONSTRUCTOR, self.name) if is_class else (self.name,)

    def _takes(self, method: Method) -> bool:
        if self.parameters is None or method.signature is None:
            return True
        actual = parameter_types(method.signature)
        return len(actual) == len(self.parameters) and all(map(_is_type, actual, self.parameters))


def parse(typed: str) -> Pattern:
    text = typed.strip()
    while _GENERICS.search(text):
        text = _GENERICS.sub("", text)
    found = _PATTERN.fullmatch(text.replace(",(", "("))
    if not found:
        raise _not_a_method(typed)
    holder = (found["holder"] or "*").replace("/", ".")
    name = found["name"]
    if name == "new":
        name = CONSTRUCTOR
    elif name == "lambda":
        name = "lambda$*"
    parameters = found["parameters"]
    return Pattern(typed, holder, name, None if parameters is None else _types(parameters, typed))


def parameter_types(signature: str) -> tuple[str, ...]:
    """`([BLjava/lang/String;)V` has `byte[]` and `java.lang.String`."""
    return tuple(
        (PRIMITIVES.get(primitive) or name.replace("/", ".")) + "[]" * len(dimensions)
        for dimensions, primitive, name in _DESCRIPTOR.findall(signature.partition(")")[0])
    )


def java_name(method: Method) -> str:
    """`com.acme.Codec::decode(byte[], String)`, which `parse` reads back."""
    if method.signature is None:
        return str(method)
    types = (name.rpartition(".")[2] for name in parameter_types(method.signature))
    return f"{method}({', '.join(types)})"


def is_in_jdk(holder: str) -> bool:
    return holder.startswith(_JDK_PACKAGES)


def _types(text: str, typed: str) -> tuple[str, ...]:
    if not _DESCRIPTOR.sub("", text).strip():
        return parameter_types(text)
    types = []
    for parameter in text.split(","):
        found = _PARAMETER.fullmatch(parameter.strip())
        if not found:
            raise _not_a_method(typed)
        dimensions = found[2].count("[") + ("..." in found[2])
        types.append(found[1].replace("/", ".") + "[]" * dimensions)
    return tuple(types)


def _is_type(actual: str, wanted: str) -> bool:
    if actual.count("[") != wanted.count("["):
        return False
    actual, wanted = actual.rstrip("[]"), wanted.rstrip("[]")
    if re.fullmatch(r"[A-Z]\d?", wanted):  # a type variable, which was erased to its bound
        return actual not in PRIMITIVES.values()
    return _ends_with(actual, wanted)


def _ends_with(name: str, pattern: str) -> bool:
    return fnmatchcase(f".{name}".replace("$", "."), f"*.{pattern}".replace("$", "."))


def _covering(pattern: str) -> str:
    """A JVM takes * only at either end of a name, and has its own spelling above U+FFFF."""
    pattern = re.sub(r"[^\0-\uffff]", "*", pattern)
    longest = max(pattern.split("*"), key=len)
    if not longest:
        return "*"
    before, _, after = pattern.partition(longest)
    return "*" * bool(before) + longest + "*" * bool(after)


def _not_a_method(typed: str) -> InputError:
    return InputError(
        f"{typed!r} does not name a method.",
        "Write Foo::add, com.acme.Foo.Inner::new, 'Foo::*' or 'Foo::add(int[], int)'.",
    )
