"""Why a method has no code to show, and the way to get some."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from hsdisctl.asm.capture import Capture
from hsdisctl.asm.jitlog import JitLog, Use
from hsdisctl.asm.pick import compilations_of
from hsdisctl.asm.request import TOP_TIER, Request
from hsdisctl.asm.result import Absence
from hsdisctl.capture import program
from hsdisctl.errors import HsdisctlError
from hsdisctl.java import classes
from hsdisctl.java.classfile import ABSTRACT, NATIVE, Declared
from hsdisctl.java.names import Pattern, is_in_jdk, java_name

_MOST_CLASSES = 60
_MOST_NAMES = 5
_HUGE_METHOD = 8000
"""Bytes. Only a debug build of HotSpot has a flag for it."""
_WARM_UP = "Call it more: C2 takes a method after about 15,000 calls and loop iterations."


class Inquiry:
    def __init__(self, request: Request, run: Capture, logs: Sequence[JitLog]) -> None:
        self._request = request
        self._run = run
        self._logs = logs

    def means_own_method(self, pattern: Pattern) -> bool:
        """Whether the program has such a method, though only one of the JDK's was compiled."""
        own = [name for name in self._own_classes if pattern.matches_class(name)]
        return any(pattern.matches(each.method) for each in self._declared(own))

    def why(self, pattern: Pattern, own_only: bool) -> Absence:
        def is_meant(holder: str) -> bool:
            return pattern.matches_class(holder) and not (own_only and is_in_jdk(holder))

        found = [each.compiled for each in compilations_of(pattern, self._logs)]
        found = [each for each in found if is_meant(each.method.holder)]
        uses = [use for use in self._uses if pattern.matches_name(use.method)]
        uses = [use for use in uses if is_meant(use.method.holder)]
        matching: list[Declared] = []
        if not found:
            holders = sorted(filter(is_meant, self._known), key=lambda x: (is_in_jdk(x), x))
            packages = () if "*" in pattern.holder else ("", "java.lang.", "java.util.")
            declared = self._declared(holders or [each + pattern.holder for each in packages])
            if absence := self._not_declared(pattern, declared, bool(holders), bool(uses)):
                return absence
            matching = [each for each in declared if pattern.matches(each.method)]
        tiers = sorted({each.tier for each in found})
        return (
            self._switched_off(pattern, tiers)
            or self._other_version(pattern, tiers)
            or self._refused(pattern, uses, matching)
            or self._used_otherwise(pattern, [x for x in uses if x.kind != "excluded"], tiers)
            or _not_hot(pattern, tiers, max((each.calls for each in found), default=0))
        )

    def _not_declared(
        self, pattern: Pattern, declared: list[Declared], has_class: bool, is_used: bool
    ) -> Absence | None:
        matching = [each for each in declared if pattern.matches(each.method)]
        for kind, flag in (("abstract", ABSTRACT), ("native", NATIVE)):
            if matching and not is_used and all(each.flags & flag for each in matching):
                message = f"{pattern.typed} is {kind}, so there is no bytecode to compile."
                way_out = f"Name a class that implements it, or every one: '*::{pattern.name}'."
                return Absence(
                    pattern, kind, message, way_out if kind == "abstract" else "Name its caller."
                )
        if matching or (has_class and not declared):
            return None
        if declared:
            near = _near_methods(pattern, declared)
            message = f"There is no method {pattern.typed}."
        else:
            simple = pattern.holder.rpartition(".")[2]
            known = {name: name.replace("$", ".").rpartition(".")[2] for name in self._own_classes}
            close = get_close_matches(simple, set(known.values()), _MOST_NAMES)
            near = [f"{name}::{pattern.name}" for name in known if known[name] in close]
            message = f"No class {pattern.holder} is on the class path, or was compiled."
        way_out = f"Did you mean {_either(near)}?" if near else "Check its spelling and package."
        return Absence(pattern, "no-such-method", message, way_out)

    def _other_version(self, pattern: Pattern, tiers: list[int]) -> Absence | None:
        request = self._request
        if request.osr and (request.tier or TOP_TIER) in tiers:
            message = (
                f"{pattern.typed} has no OSR version: no call of it stayed in a loop for long."
            )
            return Absence(pattern, "no-osr", message, "Leave out --osr.")
        if tiers and request.tier not in (None, TOP_TIER):
            message = (
                f"{pattern.typed} was compiled at tier {_either(map(str, tiers), 'and')} only."
            )
            way_out = "Ask for that tier."
            if self._logs[-1].flag("TieredStopAtLevel") != str(request.tier):
                way_out += f" Or add -XX:TieredStopAtLevel={request.tier} after the --."
            return Absence(pattern, "other-tier", message, way_out)
        return None

    def _switched_off(self, pattern: Pattern, tiers: list[int]) -> Absence | None:
        log = self._logs[-1]
        if log.flag("UseCompiler") == "false":
            message = f"{pattern.typed} was not compiled: the JIT is off."
            return Absence(pattern, "jit-off", message, "Take -Xint out of the JVM's options.")
        tier, limit = self._request.tier or TOP_TIER, int(log.flag("TieredStopAtLevel") or TOP_TIER)
        if log.flag("TieredCompilation") == "false":
            flag = "-XX:-TieredCompilation" if tier < TOP_TIER else None
        else:
            flag = f"-XX:TieredStopAtLevel={limit}" if limit < tier else None
        if not flag:
            return None
        code = "C2" if tier == TOP_TIER else f"tier {tier}"
        message = f"{pattern.typed} has no {code} code: {flag} is set."
        return Absence(pattern, "jit-off", message, f"Take out {flag}." + _lower_tier(tiers))

    def _refused(
        self, pattern: Pattern, uses: list[Use], matching: list[Declared]
    ) -> Absence | None:
        if any(use.kind == "excluded" and pattern.matches(use.method) for use in uses):
            message = f"{pattern.typed} got hot, but the JVM's options exclude it from compilation."
            way_out = (
                "Take out the exclude or compileonly that does it: in -XX:CompileCommand, "
                "-XX:CompileOnly or a file of compiler commands."
            )
            return Absence(pattern, "excluded", message, way_out)
        huge = [java_name(each.method) for each in matching if len(each.code) > _HUGE_METHOD]
        if huge and self._logs[-1].flag("DontCompileHugeMethods") == "true":
            message = (
                f"The JVM compiles no method with over {_HUGE_METHOD:,} bytes of bytecode, "
                f"such as {_either(huge, 'and')}."
            )
            way_out = "Split the method up, or add -XX:-DontCompileHugeMethods after the --."
            return Absence(pattern, "too-big", message, way_out)
        return None

    def _used_otherwise(
        self, pattern: Pattern, uses: list[Use], tiers: list[int]
    ) -> Absence | None:
        name = pattern.typed
        failures = [use for use in uses if use.kind == "failed" and use.tier == TOP_TIER]
        if failures:
            message = f"C2 gave up on {name}: {failures[-1].reason}."
            return Absence(pattern, "failed", message, "Split the method up." + _lower_tier(tiers))
        if 1 in tiers:
            message = f"{name} is trivial: the JVM leaves it at tier 1, and inlines it."
            way_out = (
                "--tier 1 shows that code. For C2's, give --no-inline, and -XX:-TieredCompilation"
                " after the --. Both change the code."
            )
            return Absence(pattern, "trivial", message, way_out)
        best = [use for use in uses if use.kind != "failed" and use.tier == TOP_TIER]
        if not best and not tiers:  # C1 inlines small methods before they are ever compiled alone
            best = [use for use in uses if use.kind != "failed"]
        if not best:
            return None
        callers = list(dict.fromkeys(str(use.caller) for use in reversed(best)))
        callers.sort(key=is_in_jdk)
        way_out = f"Ask for {callers[0]}, which holds its code."
        if all(use.kind == "intrinsic" for use in best):
            message = (
                f"{name} is an intrinsic: the JIT puts its own code into {_either(callers, 'and')}."
            )
            return Absence(pattern, "intrinsic", message, way_out)
        message = (
            f"{name} was inlined into {_either(callers, 'and')}, and has no C2 code of its own."
        )
        way_out += " Or give --no-inline, which compiles it apart and so changes the code."
        return Absence(pattern, "inlined", message, way_out)

    def _declared(self, holders: Sequence[str]) -> list[Declared]:
        if not holders:
            return []
        found = filter(None, map(classes.ClassPath(self._class_path).find, holders))
        own = [each for file in found for each in file.methods]
        return own or classes.in_jdk(holders[:_MOST_CLASSES], self._run.jdk.home)

    @cached_property
    def _uses(self) -> list[Use]:
        return [use for log in self._logs for use in log.uses()]

    @cached_property
    def _known(self) -> set[str]:
        """Classes that exist. The logs name some that are on no path."""
        compiled = (each for log in self._logs for each in log.compilations)
        logged = {each.method.holder for each in compiled}
        return logged.union(self._own_classes, (use.method.holder for use in self._uses))

    @cached_property
    def _own_classes(self) -> list[str]:
        return classes.ClassPath(self._class_path).names

    @cached_property
    def _class_path(self) -> list[Path]:
        run = self._run
        entries = [entry for log in reversed(self._logs) for entry in log.class_path]
        if run.arguments and run.source_file:
            folder = run.folder / "classes"
            if not folder.exists():
                with suppress(HsdisctlError):
                    program.compiled(run.arguments, run.source_file, run.jdk, folder)
            entries.insert(0, folder)
        return list(dict.fromkeys(entries))


def _not_hot(pattern: Pattern, tiers: list[int], calls: int) -> Absence:
    if tiers:
        message = (
            f"{pattern.typed} never got hot enough for C2: "
            f"it reached tier {tiers[-1]} (C1) at call {calls:,}, and stayed there."
        )
    else:
        message = f"{pattern.typed} never got hot: it ran in the interpreter, if it ran at all."
    return Absence(pattern, "never-hot", message, _WARM_UP + _lower_tier(tiers))


def _lower_tier(tiers: list[int]) -> str:
    return f" --tier {tiers[-1]} shows the code that it has." if tiers else ""


def _near_methods(pattern: Pattern, declared: list[Declared]) -> list[str]:
    methods = [each.method for each in declared]
    overloads = [method for method in methods if pattern.matches_name(method)]
    names = {method.name.lower(): method.name for method in methods if method.name != "<clinit>"}
    close = get_close_matches(pattern.name.lower(), names, _MOST_NAMES)
    near = [method for name in close for method in methods if method.name == names[name]]
    own = [method for method in methods if "<" not in method.name and not is_in_jdk(method.holder)]
    return [java_name(method) for method in overloads or near or own]


def _either(names: Iterable[str], word: str = "or") -> str:
    *first, last = shown = list(names)
    if len(shown) > _MOST_NAMES:
        first, last = shown[:_MOST_NAMES], f"{len(shown) - _MOST_NAMES} more"
    return f"{', '.join(first)} {word} {last}" if first else last
