"""Why a method has no code to show, and the way to get some."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property

from hsdisctl.analysis.decisions.problems import HUGE_METHOD
from hsdisctl.asm.notes import MOST_NAMES, listed
from hsdisctl.asm.pick import is_noise
from hsdisctl.asm.question import Question, Subject
from hsdisctl.asm.result import Absence
from hsdisctl.model.compilers import TOP_TIER, Compilation
from hsdisctl.model.java.classfile import ABSTRACT, NATIVE, Declared
from hsdisctl.model.java.names import Pattern, is_in_jdk, java_name, parse, stable
from hsdisctl.model.recording import Use
from hsdisctl.sources.logs.compilelog.log import CompileLog

_MOST_CLASSES = 200
_WARM_UP = "Call it more: C2 takes a method after about 15,000 calls and loop iterations."
_ANY = parse("*")
_GRADLE = ("org.gradle.launcher.", "org.gradle.wrapper.", "gradle-")


class AbsenceDiagnosis:
    def __init__(self, question: Question, subject: Subject) -> None:
        self._question, self._subject = question, subject
        self._recordings = subject.recordings

    def means_own_method(self, pattern: Pattern) -> bool:
        """Whether the program has such a method, though only one of the JDK's was compiled."""
        run = self._subject.run
        in_source = run.program.source_classes if run else []
        if in_source and not any(map(pattern.matches_class, in_source)):
            return False  # this spares a run of javac
        own = [name for name in self._subject.classes.names if pattern.matches_class(name)]
        return any(pattern.matches(each.method) for each in self._declared(own))

    def why(self, pattern: Pattern, own_only: bool) -> Absence:
        def is_meant(holder: str) -> bool:
            return pattern.matches_class(holder) and not (own_only and is_in_jdk(holder))

        found: list[Compilation] = []
        uses: list[Use] = []
        for jvm in self._recordings:
            found += (
                each
                for each in jvm.compilations
                if pattern.matches(each.method) and is_meant(each.method.holder)
                if not is_noise(each.method, pattern, jvm)
            )
            uses += (
                use
                for use in jvm.uses(pattern)
                if is_meant(use.method.holder) and not is_noise(use.caller, pattern, jvm)
            )
        if absence := self._not_recorded(pattern, found, uses):
            return absence
        matching: list[Declared] = []
        if not found:
            holders = sorted(filter(is_meant, self._known), key=lambda x: (is_in_jdk(x), x))
            packages = () if "*" in pattern.holder else ("", "java.lang.", "java.util.")
            declared = self._declared(holders or [each + pattern.holder for each in packages])
            matching = [each for each in declared if pattern.matches(each.method)]
            if absence := self._not_run(pattern, uses) or self._not_declared(
                pattern, declared, bool(holders), uses
            ):
                return absence
        tiers = sorted({each.tier for each in found if each.tier})
        return (
            self._switched_off(pattern, tiers)
            or self._other_version(pattern, tiers)
            or self._refused(pattern, uses, matching)
            or self._used_otherwise(pattern, uses, tiers)
            or self._cut_short(pattern)
            or self._not_there_now(pattern, tiers)
            or _not_hot(pattern, tiers, max((each.calls or 0 for each in found), default=0), uses)
        )

    def _not_recorded(
        self, pattern: Pattern, found: list[Compilation], uses: list[Use]
    ) -> Absence | None:
        """The JVM may have had the code, though this source does not."""
        subject, name = self._subject, pattern.typed
        if subject.run and subject.run.program.jdk.vm == "OpenJ9":
            next_step = (
                "Check the name, and call the method more. After the --, -Xjit:count=0 compiles it "
                "at once, and -Xnoaot keeps cached code from taking its place."
            )
            return Absence(
                pattern, "not-traced", f"OpenJ9 traced no compilation of {name}.", next_step
            )
        if subject.kind != "log":
            return None
        next_step = (
            "Record it with `hsdisctl asm METHOD --save DIR -- JAVA_ARGS`, or give the JVM "
            f"-XX:CompileCommand=print,{'::'.join(pattern.for_jvm()[0])}"
        )
        tier = self._question.tier or TOP_TIER
        if any(x.tier == tier and (x.osr or not self._question.osr) for x in found):
            message = f"{name} was compiled, but {subject.name} does not have its code."
            return Absence(pattern, "not-printed", message, next_step)
        if found or uses or any(isinstance(each, CompileLog) for each in self._recordings):
            return None
        has = list(dict.fromkeys(str(stable(each.method)) for each in self._compilations))
        near = get_close_matches(name, has, MOST_NAMES, 0.3) if len(has) > MOST_NAMES else has
        if near:
            next_step = f"It has {listed(near)}. {next_step}"
        return Absence(pattern, "not-printed", f"{subject.name} has no code of {name}.", next_step)

    def _not_run(self, pattern: Pattern, uses: list[Use]) -> Absence | None:
        run = self._subject.run
        if (
            not run
            or uses
            or any(pattern.matches_class(x.method.holder) for x in self._compilations)
        ):
            return None
        commands = [each.jvm.command.partition(" ")[0] for each in self._recordings]
        only_gradle = all(any(name in each for name in _GRADLE) for each in commands)
        if not (run.skipped_tasks or only_gradle):
            return None
        cause = (
            f"Gradle found {listed(run.skipped_tasks)} up to date, and skipped it"
            if run.skipped_tasks
            else "only Gradle itself ran, as it does when each task is up to date"
        )
        next_step = "Add --rerun-tasks, and name a task that runs the program, such as run or test."
        return Absence(pattern, "not-run", f"No JVM ran {pattern.typed}: {cause}.", next_step)

    def _not_there_now(self, pattern: Pattern, tiers: list[int]) -> Absence | None:
        if self._subject.kind != "process":
            return None
        message = f"{pattern.typed} has no C2 code now, and no C2 code has a record of inlining it."
        next_step = (
            "A small method can be inlined with no trace, so name its caller. Otherwise it is not "
            f"hot yet, or the JVM has freed its code. {_WARM_UP}"
        )
        return Absence(pattern, "never-hot", message, next_step + _lower_tier(tiers))

    def _cut_short(self, pattern: Pattern) -> Absence | None:
        if all(each.coverage.is_whole for each in self._recordings):
            return None
        message = f"The JVM's log was cut short, and has no C2 code of {pattern.typed} so far."
        next_step = (
            "A JVM leaves such a log if it is killed or still runs, or if the file cannot grow. "
            "Let it run longer, and end it with Ctrl-C or a plain kill."
        )
        return Absence(pattern, "cut-short", message, next_step)

    def _not_declared(
        self, pattern: Pattern, declared: list[Declared], has_class: bool, uses: list[Use]
    ) -> Absence | None:
        matching = [each for each in declared if pattern.matches(each.method)]
        is_used = any(use.kind != "called" for use in uses)
        for kind, flag in (("abstract", ABSTRACT), ("native", NATIVE)):
            if matching and not is_used and all(each.flags & flag for each in matching):
                message = f"{pattern.typed} is {kind}, so there is no bytecode to compile."
                next_step = f"Name a class that implements it, or every one: '*::{pattern.name}'."
                return Absence(
                    pattern, kind, message, next_step if kind == "abstract" else "Name its caller."
                )
        if matching or uses or (has_class and not declared):
            return None
        if declared:
            near = _near_methods(pattern, declared)
            message = f"There is no method {pattern.typed}."
        else:
            simple = pattern.holder.rpartition(".")[2]
            known = {
                name: name.replace("$", ".").rpartition(".")[2]
                for name in self._known
                if not is_in_jdk(name)
            }
            close = get_close_matches(simple, set(known.values()), MOST_NAMES)
            near = [f"{name}::{pattern.name}" for name in known if known[name] in close]
            message = f"No class {pattern.holder} is on the class path, or was compiled."
        next_step = (
            f"Did you mean {listed(near, 'or')}?" if near else "Check its spelling and package."
        )
        return Absence(pattern, "no-such-method", message, next_step)

    def _other_version(self, pattern: Pattern, tiers: list[int]) -> Absence | None:
        question = self._question
        if question.osr and (question.tier or TOP_TIER) in tiers:
            message = (
                f"{pattern.typed} has no OSR version: no call of it stayed in a loop for long."
            )
            return Absence(pattern, "no-osr", message, "Leave out --osr.")
        if tiers and question.tier not in (None, TOP_TIER):
            message = f"{pattern.typed} was compiled at tier {listed(list(map(str, tiers)))} only."
            next_step = "Ask for that tier."
            if self._flag("TieredStopAtLevel") != str(question.tier):
                next_step += f" Or add -XX:TieredStopAtLevel={question.tier} after the --."
            return Absence(pattern, "other-tier", message, next_step)
        return None

    def _switched_off(self, pattern: Pattern, tiers: list[int]) -> Absence | None:
        if self._flag("UseCompiler") == "false":
            message = f"{pattern.typed} was not compiled: the JIT is off."
            return Absence(pattern, "jit-off", message, "Take -Xint out of the JVM's options.")
        tier, limit = (
            self._question.tier or TOP_TIER,
            int(self._flag("TieredStopAtLevel") or TOP_TIER),
        )
        if self._flag("TieredCompilation") == "false":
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
            next_step = (
                "Take out the exclude or compileonly that does it: in -XX:CompileCommand, "
                "-XX:CompileOnly or a file of compiler commands."
            )
            return Absence(pattern, "excluded", message, next_step)
        huge = [java_name(each.method) for each in matching if len(each.code) > HUGE_METHOD]
        if huge and self._flag("DontCompileHugeMethods") != "false":
            message = (
                f"The JVM compiles no method with over {HUGE_METHOD:,} bytes of bytecode, "
                f"such as {listed(huge)}."
            )
            next_step = "Split the method up, or add -XX:-DontCompileHugeMethods after the --."
            return Absence(pattern, "too-big", message, next_step)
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
            next_step = (
                "--tier 1 shows that code. For C2's, give --no-inline, and -XX:-TieredCompilation"
                " after the --. Both change the code."
            )
            return Absence(pattern, "trivial", message, next_step)
        uses = [use for use in uses if use.kind in ("inlined", "intrinsic")]
        best = [use for use in uses if use.tier == TOP_TIER]
        if not best and not tiers:  # C1 inlines small methods before they are ever compiled alone
            best = uses
        if not best:
            return None
        callers = list(dict.fromkeys(str(stable(use.caller)) for use in reversed(best)))
        callers.sort(key=is_in_jdk)
        next_step = f"Ask for {callers[0]}, which holds its code."
        if all(use.kind == "intrinsic" for use in best):
            message = f"{name} is an intrinsic: the JIT puts its own code into {listed(callers)}."
            return Absence(pattern, "intrinsic", message, next_step)
        message = f"{name} was inlined into {listed(callers)}, and has no C2 code of its own."
        if self._subject.run:
            next_step += " Or give --no-inline, which compiles it apart and so changes the code."
        return Absence(pattern, "inlined", message, next_step)

    def _declared(self, holders: Sequence[str]) -> list[Declared]:
        files = filter(None, map(self._subject.classes.find, holders[:_MOST_CLASSES]))
        return [each for file in files for each in file.methods]

    def _flag(self, name: str) -> str | None:
        return self._recordings[-1].jvm.flags.get(name)

    @cached_property
    def _compilations(self) -> list[Compilation]:
        return [each for recording in self._recordings for each in recording.compilations]

    @cached_property
    def _known(self) -> set[str]:
        """Classes that exist. The logs name some that are on no path."""
        compiled = (
            each.method.holder
            for jvm in self._recordings
            for each in jvm.compilations
            if not is_noise(each.method, _ANY, jvm)
        )
        return {*compiled, *self._subject.classes.names}


def _not_hot(pattern: Pattern, tiers: list[int], calls: int, uses: list[Use]) -> Absence:
    if tiers:
        when = f" at call {calls:,}" if calls else ""
        message = (
            f"{pattern.typed} never got hot enough for C2: "
            f"it reached tier {tiers[-1]} (C1){when}, and stayed there."
        )
    else:
        message = f"{pattern.typed} never got hot: it ran in the interpreter, if it ran at all."
    if called := [use for use in uses if use.kind == "called" and use.tier == TOP_TIER]:
        callers = list(dict.fromkeys(str(stable(use.caller)) for use in called))
        message += f" It was not inlined either: the C2 code of {listed(callers)} calls it."
    return Absence(pattern, "never-hot", message, _WARM_UP + _lower_tier(tiers))


def _lower_tier(tiers: list[int]) -> str:
    return f" --tier {tiers[-1]} shows the code that it has." if tiers else ""


def _near_methods(pattern: Pattern, declared: list[Declared]) -> list[str]:
    methods = [each.method for each in declared]
    overloads = [method for method in methods if pattern.matches_name(method)]
    names = {method.name.lower(): method.name for method in methods if method.name != "<clinit>"}
    close = get_close_matches(pattern.name.lower(), names, MOST_NAMES)
    near = [method for name in close for method in methods if method.name == names[name]]
    own = [method for method in methods if "<" not in method.name and not is_in_jdk(method.holder)]
    return [java_name(method) for method in overloads or near or own]
