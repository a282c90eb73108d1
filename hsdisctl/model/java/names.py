"""Method names as Java programmers write them, and as the JVM wants them."""

import glob
import re
from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase, translate
from functools import cached_property
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.errors import InputError
from hsdisctl.model.java import spellings
from hsdisctl.model.java.method import Method
from hsdisctl.patterns import regex

CONSTRUCTOR = "<init>"
JDK_PACKAGES = ("java.", "javax.", "jdk.", "sun.", "com.sun.")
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
_DESCRIPTOR = regex(r"(\[*)(?:([ZBCSIJFD])|L([^;()]+);)")
_GENERICS = regex(r"<(?!init>|clinit>)[^<>]*>")
_NAME = r"[\w$*-]+"
_OPERATOR = r"(?:\w+_)?[~=<>!%^&|/+:\\?@*-]+"
_PATTERN = regex(
    rf"""(?:[\w$.\[\]]+\s+)*?  # modifiers and a return type
        (?:(?P<holder>{_NAME}(?:[./]{_NAME})*) (?:::|[.\#]))?
        (?P<name>{_NAME}|<init>|<clinit>|(?<=::){_OPERATOR}|(?<=::)`[^`]+`)
        \s* (?:\((?P<parameters>[^()]*)\)\S*)?""",
    re.VERBOSE,
)
_CLOJURE = regex(r"(?:\#')?(?P<namespace>[a-z][\w.-]*)/(?P<name>[a-z*_<>+-][\w*?!<>=+'-]*)")
_PARAMETER = regex(
    r"(?:final\s+)?([\w$./]+?)\s*((?:\[\s*\]\s*)*(?:\.\.\.)?)(?:\s*(?<=[\s\]])[\w$]+)?"
)
_GUEST = regex(r"\*::`([^`]*[<\[:@][^`]*)`")
"""A Truffle language's function, whose name may hold what no Java name does."""
_LOADER = regex(r"(?<=[\w$])@([0-9a-f]+)(?=::)")


class Pattern(Struct, frozen=True, dict=True):
    typed: str
    holder: str
    """With dots, and perhaps without its package."""
    name: str
    parameters: tuple[str, ...] | None
    """Java's spelling of each type. None stands for every overload."""
    names: tuple[str, ...]
    """What the method may be called in a class file, most likely first."""
    takes_glue: bool = False
    """Whether the classes that the JVM makes for lambdas count without being named."""
    is_hidden: bool = False
    """Whether it names a class to whose name the JVM adds numbers."""
    hidden_numbers: tuple[str | None, str | None] = (None, None)
    loader: str | None = None
    """With `hidden_numbers`, it picks one of the classes that share a name in one JVM."""

    @property
    def is_of_one_jvm(self) -> bool:
        return bool(self.loader or any(self.hidden_numbers))

    @property
    def is_lambda(self) -> bool:
        return "lambda" in self.name or "fn__" in self.holder

    def matches(self, method: Method) -> bool:
        return self.matches_name(method) and self._takes(method) and self._is_that_class(method)

    def matches_name(self, method: Method) -> bool:
        if not self._name_test.match(method.name):
            return False
        is_meant = self.is_lambda or "*" in self.name or self.name == method.name
        if not is_meant and spellings.is_helper(method.name):
            return False
        return self.matches_class(method.holder)

    def matches_class(self, holder: str) -> bool:
        takes_glue = self.takes_glue or spellings.is_lambda_class(self.holder)
        if spellings.is_lambda_class(holder) and not takes_glue:
            return False
        return self._class_test.match(f".{spellings.stable(holder)}".replace("$", ".")) is not None

    def for_jvm(self, *, only_java: bool = False) -> list[tuple[str, str]]:
        """Class and method patterns that cover this one, within what a JVM can match."""
        *outer, simple = self.holder.split(".")
        # A dot may stand for / or $, so only the last name is safe, or else a lower-case package.
        package = ".".join(takewhile(lambda part: part.islower() and "*" not in part, outer))
        if self.is_hidden:
            holders = [f"*{simple}*"]
        elif simple.strip("*"):
            holders = [f"*{simple}", *([] if only_java else [f"*{simple}$*", f"*{simple}Kt"])]
        else:
            holders = [f"*{outer[-1]}*" if outer and not outer[-1].islower() else f"*{package}*"]
        names = [x for x in self.names if not only_java or x not in self._foreign_names]
        pairs = [(covering(holder), covering(name)) for holder in holders for name in names]
        return list(dict.fromkeys(pairs))

    @cached_property
    def _foreign_names(self) -> tuple[str, ...]:
        return (*spellings.LAMBDAS[1:], *spellings.of_method(self.name)[1:])

    @cached_property
    def _name_test(self) -> re.Pattern[str]:
        return re.compile("|".join(map(translate, self.names)))

    @cached_property
    def _class_test(self) -> re.Pattern[str]:
        holders = spellings.of_class(self.holder)
        return re.compile("|".join(translate(f"*.{each}".replace("$", ".")) for each in holders))

    def _is_that_class(self, method: Method) -> bool:
        if not self.is_of_one_jvm:
            return True
        pairs = zip(self.hidden_numbers, spellings.hidden_numbers(method.holder), strict=True)
        stated = [pair for pair in (*pairs, (self.loader, method.loader)) if all(pair)]
        return bool(stated) and all(wanted == actual for wanted, actual in stated)

    def _takes(self, method: Method) -> bool:
        if self.parameters is None or method.signature is None:
            return True
        actual = parameter_types(method.signature)
        return len(actual) == len(self.parameters) and all(map(_is_type, actual, self.parameters))


def parse(typed: str) -> Pattern:
    if found := _GUEST.fullmatch(typed.strip()):
        return Pattern(typed, "*", found[1], None, (glob.escape(found[1]),))
    text = spellings.stable(_LOADER.sub("", typed.strip()))
    if found := _CLOJURE.fullmatch(text):
        name = spellings.CLOJURE_LAMBDAS if found["name"] == "lambda" else found["name"]
        holder = spellings.in_clojure(found["namespace"], name)
        return Pattern(typed, holder, "invoke*", None, spellings.CLOJURE_ENTRIES)
    while _GENERICS.search(text) and not re.search(rf"::{_OPERATOR}$", text):
        text = _GENERICS.sub("", text)
    found = _PATTERN.fullmatch(text.replace(",(", "("))
    if not found:
        raise _not_a_method(typed)
    holder = (found["holder"] or "*").replace("/", ".")
    names = _names(found["name"], holder)
    name = names[1] if names[0] == CONSTRUCTOR and len(names) > 1 else names[0]
    parameters = None if found["parameters"] is None else _types(found["parameters"], typed)
    loader, numbers = _LOADER.search(typed), spellings.hidden_numbers(typed.partition("(")[0])
    return Pattern(
        typed,
        holder,
        name,
        parameters,
        names,
        is_hidden=any(numbers) or spellings.is_hidden_class(holder),
        hidden_numbers=numbers,
        loader=loader[1] if loader else None,
    )


def in_any_jvm(pattern: Pattern) -> Pattern:
    """Without the numbers that hold in one JVM only, so that it means each class of that name."""
    return replace(pattern, hidden_numbers=(None, None), loader=None)


def in_any_class(pattern: Pattern) -> Pattern:
    return replace(in_any_jvm(pattern), holder="*", is_hidden=False)


def parameter_types(signature: str) -> tuple[str, ...]:
    """`([BLjava/lang/String;)V` has `byte[]` and `java.lang.String`."""
    return tuple(
        (PRIMITIVES.get(primitive) or name.replace("/", ".")) + "[]" * len(dimensions)
        for dimensions, primitive, name in _DESCRIPTOR.findall(signature.partition(")")[0])
    )


def java_type(name: str) -> str:
    """Java's spelling of a class that the JVM calls `java/lang/String` or `[I`."""
    dotted = name.replace("/", ".")
    return next(iter(parameter_types(dotted)), dotted) if name.startswith("[") else dotted


def java_name(method: Method) -> str:
    """`com.acme.Codec::decode(byte[], String)`, which `parse` reads back."""
    if method.signature is None:
        return str(method)
    types = (name.rpartition(".")[2] for name in parameter_types(method.signature))
    return f"{method}({', '.join(types)})"


def stable(method: Method) -> Method:
    """Under a name that is the same in each run."""
    return Method(spellings.stable(method.holder), method.name, method.signature)


def class_identity(method: Method) -> tuple[str, str | None, str | None]:
    """Equal for the methods of one class in one JVM, however a log spells a hidden class."""
    number, address = spellings.hidden_numbers(method.holder)
    return spellings.stable(method.holder), number or address, method.loader


def with_loader(method: Method) -> Method:
    """To be shown as `com.acme.Codec@7f3a1c20::decode`, which `parse` reads back."""
    return replace(method, holder=f"{method.holder}@{method.loader}") if method.loader else method


def short_name(method: Method) -> str:
    return str(Method(method.holder.rpartition(".")[2], method.name))


def told_apart(methods: Iterable[Method]) -> dict[Method, str]:
    """A name for each that `parse` reads back. It has parameters or a class loader only if it
    takes them to tell it from another of these.
    """
    unique = dict.fromkeys(methods)
    loaders = Counter(holder for holder, _ in {(x.holder, x.loader) for x in unique if x.loader})
    shown = {each: with_loader(each) if loaders[each.holder] > 1 else each for each in unique}
    overloads = Counter(name for name, _ in {(str(x), x.signature) for x in shown.values()})
    return {each: java_name(x) if overloads[str(x)] > 1 else str(x) for each, x in shown.items()}


def is_in_jdk(holder: str) -> bool:
    return holder.startswith(JDK_PACKAGES)


def top_level(holder: str) -> str:
    """The outermost class around a nested one or a lambda's."""
    return re.sub(r"(?<=[^.$])\$.*", "", holder)


def _names(name: str, holder: str) -> tuple[str, ...]:
    if name == "new":
        return (CONSTRUCTOR,)
    if name == "lambda":
        return spellings.LAMBDAS
    if name != "*" and re.fullmatch(_OPERATOR, name) and not re.fullmatch(r"\w+\*", name):
        return (spellings.in_scala(name),)
    # `Foo::Foo` means the constructors, and any method that has the name of its class.
    if "*" not in name and name == re.split(r"[.$]", holder)[-1]:
        return CONSTRUCTOR, name
    return spellings.of_method(name.strip("`"))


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
    return fnmatchcase(f".{actual}".replace("$", "."), f"*.{wanted}".replace("$", "."))


def covering(pattern: str) -> str:
    """A JVM takes * only at either end, and not every character: JDK 8 takes no hyphen."""
    pattern = re.sub(rf"{spellings.REFUSED_LETTER}|[\s,'\"#-]", "*", pattern)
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
