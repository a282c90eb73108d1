"""Why a method has no code to show, and the way to get some."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property

from hsdisctl.analysis.decisions.problems import HUGE_METHOD
from hsdisctl.asm.notes import MOST_NAMES, listed
from hsdisctl.asm.pick import is_noise
from hsdisctl.asm.question import Question, Subject
from hsdisctl.asm.result import Absence
from hsdisctl.explain.problems import fix_for_failure
from hsdisctl.model.compilers import TOP_TIER, Compilation
from hsdisctl.model.java.classfile import ABSTRACT, NATIVE, Declared
from hsdisctl.model.java.names import Pattern, is_in_jdk, java_name, parse, stable
from hsdisctl.sources.logs.compilelog.log import CompileLog

_MOST_CLASSES = 200
_WARM_UP = "Call it more: C2 takes a method after about 15,000 calls and loop iterations."
_ANY = parse("*")
_GRADLE = ("org.gradle.launcher.", "org.gradle.wrapper.", "gradle-")

_Cause = tuple[str, str, str]
"""Its id, the message and the next step."""


def means_own_method(pattern: Pattern, subject: Subject) -> bool:
    """Whether the program has such a method, though only one of the JDK's was compiled."""
    in_source = subject.run.program.source_classes if subject.run else []
    if in_source and not any(map(pattern.matches_class, in_source)):
        return False  # this spares a run of javac
    own = [name for name in subject.classes.names if pattern.matches_class(name)]
    return any(pattern.matches(each.method) for each in _declared_in(own, subject))


class AbsenceDiagnosis:
    """Tries each cause in turn. With `own_only`, the JDK's methods of that name do not count."""

    def __init__(
        self, pattern: Pattern, own_only: bool, question: Question, subject: Subject
    ) -> None:
        self._pattern, self._name, self._own_only = pattern, pattern.typed, own_only
        self._question, self._subject, self._recordings = question, subject, subject.recordings
        self._found = [
            each
            for jvm in self._recordings
            for each in jvm.compilations
            if pattern.matches(each.method) and self._is_meant(each.method.holder)
            if not is_noise(each.method, pattern, jvm)
        ]
        self._uses = [
            use
            for jvm in self._recordings
            for use in jvm.uses(pattern)
            if self._is_meant(use.method.holder) and not is_noise(use.caller, pattern, jvm)
        ]
        self._tiers = sorted({each.tier for each in self._found if each.tier})

    def why(self) -> Absence:
        cause = (
            self._not_recorded()
            or self._not_run()
            or self._not_declared()
            or self._switched_off()
            or self._other_version()
            or self._refused()
            or self._used_otherwise()
            or self._cut_short()
            or self._not_there_now()
            or self._not_hot()
        )
        return Absence(self._name, *cause)

    def _not_recorded(self) -> _Cause | None:
        """The JVM may have had the code, though this source does not."""
        subject = self._subject
        if subject.run and subject.run.program.jdk.vm == "OpenJ9":
            next_step = (
                "Check the name, and call the method more. After the --, -Xjit:count=0 compiles it "
                "at once, and -Xnoaot keeps cached code from taking its place."
            )
            return "not-traced", f"OpenJ9 traced no compilation of {self._name}.", next_step
        if subject.kind != "log":
            return None
        next_step = (
            "Record it with `hsdisctl asm METHOD --save DIR -- JAVA_ARGS`, or give the JVM "
            f"-XX:CompileCommand=print,{'::'.join(self._pattern.for_jvm()[0])}"
        )
        tier = self._question.tier or TOP_TIER
        if any(x.tier == tier and (x.osr or not self._question.osr) for x in self._found):
            message = f"{self._name} was compiled, but {subject.name} does not have its code."
            return "not-printed", message, next_step
        has_compile_log = any(isinstance(each, CompileLog) for each in self._recordings)
        if self._found or self._uses or has_compile_log:
            return None
        has = list(dict.fromkeys(str(stable(each.method)) for each in self._compilations))
        near = get_close_matches(self._name, has, MOST_NAMES, 0.3) if len(has) > MOST_NAMES else has
        if near:
            next_step = f"It has {listed(near)}. {next_step}"
        return "not-printed", f"{subject.name} has no code of {self._name}.", next_step

    def _not_run(self) -> _Cause | None:
        run = self._subject.run
        holders = (each.method.holder for each in self._compilations)
        if not run or self._found or self._uses or any(map(self._pattern.matches_class, holders)):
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
        return "not-run", f"No JVM ran {self._name}: {cause}.", next_step

    def _not_there_now(self) -> _Cause | None:
        if self._subject.kind != "process":
            return None
        message = f"{self._name} has no C2 code now, and no C2 code has a record of inlining it."
        next_step = (
            "A small method can be inlined with no trace, so name its caller. Otherwise it is not "
            f"hot yet, or the JVM has freed its code. {_WARM_UP}"
        )
        return "never-hot", message, next_step + self._lower_tier()

    def _cut_short(self) -> _Cause | None:
        if all(each.coverage.is_whole for each in self._recordings):
            return None
        message = f"The JVM's log was cut short, and has no C2 code of {self._name} so far."
        next_step = (
            "A JVM leaves such a log if it is killed or still runs, or if the file cannot grow. "
            "Let it run longer, and end it with Ctrl-C or a plain kill."
        )
        return "cut-short", message, next_step

    def _not_declared(self) -> _Cause | None:
        declared, matching = self._declared, self._matching
        is_used = any(use.kind != "called" for use in self._uses)
        for kind, flag in (("abstract", ABSTRACT), ("native", NATIVE)):
            if matching and not is_used and all(each.flags & flag for each in matching):
                message = f"{self._name} is {kind}, so there is no bytecode to compile."
                next_step = (
                    f"Name a class that implements it, or every one: '*::{self._pattern.name}'."
                )
                return kind, message, next_step if kind == "abstract" else "Name its caller."
        if self._found or matching or self._uses or (self._holders and not declared):
            return None
        if declared:
            near = _near_methods(self._pattern, declared)
            message = f"There is no method {self._name}."
        else:
            simple = self._pattern.holder.rpartition(".")[2]
            known = {
                name: name.replace("$", ".").rpartition(".")[2]
                for name in self._known
                if not is_in_jdk(name)
            }
            close = get_close_matches(simple, set(known.values()), MOST_NAMES)
            near = [f"{name}::{self._pattern.name}" for name in known if known[name] in close]
            message = f"No class {self._pattern.holder} is on the class path, or was compiled."
        next_step = (
            f"Did you mean {listed(near, 'or')}?" if near else "Check its spelling and package."
        )
        return "no-such-method", message, next_step

    def _other_version(self) -> _Cause | None:
        question = self._question
        if question.osr and (question.tier or TOP_TIER) in self._tiers:
            message = f"{self._name} has no OSR version: no call of it stayed in a loop for long."
            return "no-osr", message, "Leave out --osr."
        if self._tiers and question.tier not in (None, TOP_TIER):
            message = (
                f"{self._name} was compiled at tier {listed(list(map(str, self._tiers)))} only."
            )
            next_step = "Ask for that tier."
            if self._flag("TieredStopAtLevel") != str(question.tier):
                next_step += f" Or add -XX:TieredStopAtLevel={question.tier} after the --."
            return "other-tier", message, next_step
        return None

    def _switched_off(self) -> _Cause | None:
        if self._flag("UseCompiler") == "false":
            message = f"{self._name} was not compiled: the JIT is off."
            return "jit-off", message, "Take -Xint out of the JVM's options."
        tier = self._question.tier or TOP_TIER
        limit = int(self._flag("TieredStopAtLevel") or TOP_TIER)
        if self._flag("TieredCompilation") == "false":
            flag = "-XX:-TieredCompilation" if tier < TOP_TIER else None
        else:
            flag = f"-XX:TieredStopAtLevel={limit}" if limit < tier else None
        if not flag:
            return None
        code = "C2" if tier == TOP_TIER else f"tier {tier}"
        message = f"{self._name} has no {code} code: {flag} is set."
        return "jit-off", message, f"Take out {flag}." + self._lower_tier()

    def _refused(self) -> _Cause | None:
        if any(use.kind == "excluded" and self._pattern.matches(use.method) for use in self._uses):
            message = f"{self._name} got hot, but the JVM's options exclude it from compilation."
            next_step = (
                "Take out the exclude or compileonly that does it: in -XX:CompileCommand, "
                "-XX:CompileOnly or a file of compiler commands."
            )
            return "excluded", message, next_step
        huge = [java_name(each.method) for each in self._matching if len(each.code) > HUGE_METHOD]
        if huge and self._flag("DontCompileHugeMethods") != "false":
            message = (
                f"The JVM compiles no method with over {HUGE_METHOD:,} bytes of bytecode, "
                f"such as {listed(huge)}."
            )
            next_step = "Split the method up, or add -XX:-DontCompileHugeMethods after the --."
            return "too-big", message, next_step
        return None

    def _used_otherwise(self) -> _Cause | None:
        failures = [use for use in self._uses if use.kind == "failed" and use.tier == TOP_TIER]
        if failures:
            message = f"C2 gave up on {self._name}: {failures[-1].reason}."
            fix = fix_for_failure(failures[-1].reason) or "Split the method up."
            return "failed", message, fix + self._lower_tier()
        if 1 in self._tiers:
            message = f"{self._name} is trivial: the JVM leaves it at tier 1, and inlines it."
            next_step = (
                "--tier 1 shows that code. For C2's, give --no-inline, and -XX:-TieredCompilation"
                " after the --. Both change the code."
            )
            return "trivial", message, next_step
        copies = [use for use in self._uses if use.kind in ("inlined", "intrinsic")]
        best = [use for use in copies if use.tier == TOP_TIER]
        if not best and not self._tiers:  # C1 inlines small methods before it compiles them alone
            best = copies
        if not best:
            return None
        callers = list(dict.fromkeys(str(stable(use.caller)) for use in reversed(best)))
        callers.sort(key=is_in_jdk)
        next_step = f"Ask for {callers[0]}, which holds its code."
        if all(use.kind == "intrinsic" for use in best):
            message = (
                f"{self._name} is an intrinsic: the JIT puts its own code into {listed(callers)}."
            )
            return "intrinsic", message, next_step
        message = f"{self._name} was inlined into {listed(callers)}, and has no C2 code of its own."
        if self._subject.run:
            next_step += " Or give --no-inline, which compiles it apart and so changes the code."
        return "inlined", message, next_step

    def _not_hot(self) -> _Cause:
        calls = max((each.calls or 0 for each in self._found), default=0)
        if self._tiers:
            when = f" at call {calls:,}" if calls else ""
            message = (
                f"{self._name} never got hot enough for C2: "
                f"it reached tier {self._tiers[-1]} (C1){when}, and stayed there."
            )
        else:
            message = f"{self._name} never got hot: it ran in the interpreter, if it ran at all."
        if called := [use for use in self._uses if use.kind == "called" and use.tier == TOP_TIER]:
            callers = list(dict.fromkeys(str(stable(use.caller)) for use in called))
            message += f" It was not inlined either: the C2 code of {listed(callers)} calls it."
        return "never-hot", message, _WARM_UP + self._lower_tier()

    def _lower_tier(self) -> str:
        return f" --tier {self._tiers[-1]} shows the code that it has." if self._tiers else ""

    def _is_meant(self, holder: str) -> bool:
        return self._pattern.matches_class(holder) and not (self._own_only and is_in_jdk(holder))

    def _flag(self, name: str) -> str | None:
        return self._recordings[-1].jvm.flags.get(name)

    @cached_property
    def _compilations(self) -> list[Compilation]:
        return [each for recording in self._recordings for each in recording.compilations]

    @cached_property
    def _holders(self) -> list[str]:
        """The classes that the name fits, with the program's own first."""
        return sorted(filter(self._is_meant, self._known), key=lambda x: (is_in_jdk(x), x))

    @cached_property
    def _declared(self) -> list[Declared]:
        """All methods of those classes. If the method was compiled, no class file is read."""
        if self._found:
            return []
        packages = () if "*" in self._pattern.holder else ("", "java.lang.", "java.util.")
        guesses = [each + self._pattern.holder for each in packages]
        return _declared_in(self._holders or guesses, self._subject)

    @property
    def _matching(self) -> list[Declared]:
        return [each for each in self._declared if self._pattern.matches(each.method)]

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


def _declared_in(holders: Sequence[str], subject: Subject) -> list[Declared]:
    files = filter(None, map(subject.classes.find, holders[:_MOST_CLASSES]))
    return [each for file in files for each in file.methods]


def _near_methods(pattern: Pattern, declared: list[Declared]) -> list[str]:
    methods = [each.method for each in declared]
    overloads = [method for method in methods if pattern.matches_name(method)]
    names = {method.name.lower(): method.name for method in methods if method.name != "<clinit>"}
    close = get_close_matches(pattern.name.lower(), names, MOST_NAMES)
    near = [method for name in close for method in methods if method.name == names[name]]
    own = [method for method in methods if "<" not in method.name and not is_in_jdk(method.holder)]
    return [java_name(method) for method in overloads or near or own]
