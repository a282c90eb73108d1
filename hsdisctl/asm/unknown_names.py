"""Why a name leads to no bytecode: it is misspelt, abstract or inherited, or of another JVM."""

from collections.abc import Sequence
from difflib import get_close_matches

from hsdisctl.asm.evidence import Evidence
from hsdisctl.asm.notes import MOST_NAMES, listed
from hsdisctl.asm.question import Subject
from hsdisctl.asm.result import Explanation
from hsdisctl.model import guests
from hsdisctl.model.java.classfile import ABSTRACT, NATIVE, Declared
from hsdisctl.model.java.names import Pattern, in_any_jvm, is_in_jdk, java_name, with_loader


class NameDiagnosis:
    """Each rule gives None if it does not apply."""

    def __init__(self, pattern: Pattern, seen: Evidence, subject: Subject) -> None:
        self._pattern, self._name = pattern, pattern.typed
        self._seen, self._subject = seen, subject
        self._unknown = "not-compiled" if subject.kind == "process" else "not-printed"

    def no_guest_function(self) -> Explanation | None:
        """No class file tells which functions a Truffle language has."""
        methods = self._seen.compiled_methods
        if self._pattern.holder != "*" or self._seen.compilations or self._seen.matching:
            return None
        if not any(map(guests.is_truffles, methods)):
            return None
        has = list(dict.fromkeys(str(each) for each in methods if guests.is_function(each)))
        message = f"No Java method or guest function called {self._name} has code here."
        next_step = "Check the name, and let it run longer: Truffle may take half a minute."
        return self._unknown, message, next_step + (f" It has {listed(has)}." if has else "")

    def other_class(self) -> Explanation | None:
        if not self._pattern.is_of_one_jvm or self._seen.compilations or self._seen.uses:
            return None
        namesakes = filter(in_any_jvm(self._pattern).matches, self._seen.compiled_methods)
        has = list(dict.fromkeys(str(with_loader(each)) for each in namesakes))
        message = (
            f"{self._subject.name} has no code of {self._name}. "
            "The numbers in that name hold in one JVM only."
        )
        next_step = "Without them, the name means each such class."
        return self._unknown, message, next_step + (f" It has {listed(has)}." if has else "")

    def not_declared(self) -> Explanation | None:
        declared, matching = self._seen.declared, self._seen.matching
        is_used = any(use.kind != "called" for use in self._seen.uses)
        for kind, flag in (("abstract", ABSTRACT), ("native", NATIVE)):
            if matching and not is_used and all(each.flags & flag for each in matching):
                message = f"{self._name} is {kind}, so there is no bytecode to compile."
                next_step = (
                    f"Name a class that implements it, or every one: '*::{self._pattern.name}'."
                )
                return kind, message, next_step if kind == "abstract" else "Name its caller."
        if self._seen.compilations or matching or self._seen.uses:
            return None
        if not (self._seen.holders or declared):
            return self._no_such_class()
        if not {each.name for each in self._seen.files}.issuperset(self._seen.holders):
            return None
        if inherited := self._seen.inherited():
            message = f"{self._name} is inherited, and its code goes by the class that declares it."
            return "no-such-method", message, f"Ask for {inherited}."
        near = _near_methods(self._pattern, declared)
        return "no-such-method", f"There is no method {self._name}.", _did_you_mean(near)

    def _no_such_class(self) -> Explanation | None:
        """A log that comes without its class files cannot tell a wrong name from a cold class."""
        subject = self._subject
        is_whole = self._seen.proves_never_compiled
        if subject.kind == "log" and not (is_whole and subject.classes.names):
            return None
        if subject.run and not is_whole and not subject.run.program.arguments:
            return None
        simple = self._pattern.holder.rpartition(".")[2]
        known = {
            name: name.replace("$", ".").rpartition(".")[2]
            for name in self._seen.known_classes
            if not is_in_jdk(name)
        }
        close = get_close_matches(simple, set(known.values()), MOST_NAMES)
        near = [f"{name}::{self._pattern.name}" for name in known if known[name] in close]
        compiled = "was compiled" if is_whole else "has code so far"
        message = f"No class {self._pattern.holder} is on the class path, or {compiled}."
        return "no-such-method", message, _did_you_mean(near)


def _did_you_mean(near: Sequence[str]) -> str:
    return f"Did you mean {listed(near, 'or')}?" if near else "Check its spelling and package."


def _near_methods(pattern: Pattern, declared: list[Declared]) -> list[str]:
    methods = [each.method for each in declared]
    overloads = [method for method in methods if pattern.matches_name(method)]
    names = {method.name.lower(): method.name for method in methods if method.name != "<clinit>"}
    close = get_close_matches(pattern.name.lower(), names, MOST_NAMES)
    near = [method for name in close for method in methods if method.name == names[name]]
    own = [method for method in methods if "<" not in method.name and not is_in_jdk(method.holder)]
    return [java_name(method) for method in overloads or near or own]
