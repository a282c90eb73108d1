"""Why a method has no code to show, and the way to get some."""

from collections.abc import Iterable
from difflib import get_close_matches

from hsdisctl.analysis.decisions.problems import HUGE_METHOD
from hsdisctl.asm.evidence import Evidence
from hsdisctl.asm.notes import MOST_NAMES, listed
from hsdisctl.asm.question import Question, Subject
from hsdisctl.asm.result import Absence, Explanation
from hsdisctl.asm.unknown_names import NameDiagnosis
from hsdisctl.explain.problems import fix_for_failure
from hsdisctl.model.compilers import TOP_TIER, at_tier
from hsdisctl.model.java.names import Pattern, is_in_jdk, java_name, stable
from hsdisctl.model.recording import Use

_GRADLE = ("org.gradle.launcher.", "org.gradle.wrapper.", "gradle-")


class AbsenceDiagnosis:
    """Tries each cause in turn: first those with evidence of their own, then those that rest on
    what the source lacks. With `own_only`, the JDK's methods of that name do not count.
    """

    def __init__(
        self, pattern: Pattern, own_only: bool, question: Question, subject: Subject
    ) -> None:
        self._pattern, self._name = pattern, pattern.typed
        self._seen = Evidence(pattern, own_only, subject)
        self._names = NameDiagnosis(pattern, self._seen, subject)
        self._question, self._subject, self._recordings = question, subject, subject.recordings
        self._tier, self._top = question.tier or TOP_TIER, self._seen.top_compiler.title
        compiler = self._top if self._tier == TOP_TIER else f"tier {self._tier}"
        self._code = f"{compiler}{' OSR' * question.osr} code"  # such as `tier 3 OSR code`
        self._queued = any(x.kind == "queued" and x.tier == self._tier for x in self._seen.uses)

    def why(self) -> Absence:
        cause = (
            self._not_traced()
            or self._not_printed()
            or self._names.no_guest_function()
            or self._names.other_class()
            or self._not_run()
            or self._names.not_declared()
            or self._switched_off()
            or self._refused()
            or self._not_covered()
            or self._failed()
            or self._other_version()
            or self._used_otherwise()
            or self._cache_full()
            or self._still_queued()
            or self._unexplained()
            or self._not_hot()
        )
        return Absence(self._name, *cause)

    def _not_traced(self) -> Explanation | None:
        if self._seen.top_compiler.is_hotspot:
            return None
        if self._seen.compilations:
            message = f"The trace has no code of {self._name} that is entered in a loop (DLT)."
            return "no-osr", message, "Leave out --osr. Only traceFull marks such code."
        if run := self._subject.run:
            next_step = (
                "Check the name, and call the method more. After the --, -Xjit:count=0 compiles it "
                "at once, and -Xnoaot keeps cached code from taking its place."
            )
            if not run.program.arguments:
                next_step += " A script's own -Xint, or its -Xjit:{...}(...), stops the trace."
            return "not-traced", f"OpenJ9 traced no compilation of {self._name}.", next_step
        next_step = "Trace it with `hsdisctl asm METHOD -- JAVA_ARGS`, or -Xjit:traceFull,log=FILE."
        message = f"{self._subject.name} has no code of {self._name}."
        return "not-traced", message, self._what_it_has() + next_step

    def _not_printed(self) -> Explanation | None:
        osr = self._question.osr
        if not any(x.tier == self._tier and (x.osr or not osr) for x in self._seen.compilations):
            return None
        if self._subject.run:
            holder, name = stable(self._seen.compilations[-1].method).holder, self._pattern.name
            message = f"{self._name} was compiled in a hidden class, which the JVM did not print."
            return "not-printed", message, f"Ask for '{holder}*::{name}', which covers its address."
        if self._subject.kind == "process":
            message = f"The JVM freed the code of {self._name} while it was being read."
            return "not-compiled", message, "Ask again, since it may have new code by now."
        message = f"{self._name} was compiled, but {self._subject.name} does not have its code."
        return "not-printed", message, self._how_to_record()

    def _not_covered(self) -> Explanation | None:
        """The JVM may have had the code, though this source does not. Later causes deny that."""
        subject = self._subject
        if self._seen.proves_never_compiled:
            return None
        if subject.kind == "process":
            return self._cache_full() or self._not_there_now()
        has = self._what_it_has()
        if not self._seen.is_whole:
            message = (
                f"The JVM's log was cut short, and has no {self._code} of {self._name} so far."
            )
            next_step = (
                "A JVM leaves such a log if it is killed or still runs, or if the file cannot "
                "grow. Let it run longer, and end it with Ctrl-C or a plain kill."
            )
            return "cut-short", message, has + next_step
        source = "The JVM's log" if subject.run else subject.name
        message = (
            f"{source} has no {self._code} of {self._name}. It holds only a part of what the JVM "
            "compiled, so whether there was any is unknown."
        )
        return "not-printed", message, has + self._how_to_record()

    def _what_it_has(self) -> str:
        """What comes nearest, as sentences to begin a next step with."""
        if callers := _callers(use for use in self._seen.copies if use.tier == TOP_TIER):
            return f"It was inlined into {listed(callers)}, which you can ask for. "
        if self._seen.tiers:
            return f"It has tier {self._listed_tiers}. "
        if any(each.coverage.has_every_compilation for each in self._recordings):
            return ""
        has = list(dict.fromkeys(str(stable(each)) for each in self._seen.compiled_methods))
        near = get_close_matches(self._name, has, MOST_NAMES, 0.3) if len(has) > MOST_NAMES else has
        return f"It has {listed(near)}. " if near else ""

    def _how_to_record(self) -> str:
        question = self._question
        options = f" --tier {question.tier}" * bool(question.tier) + " --osr" * question.osr
        return (
            f"Record it with `hsdisctl asm METHOD{options} --save DIR -- JAVA_ARGS`, or give the "
            f"JVM -XX:CompileCommand=print,{'::'.join(self._pattern.for_jvm()[0])}"
        )

    def _not_run(self) -> Explanation | None:
        run = self._subject.run
        holders = (each.holder for each in self._seen.compiled_methods)
        if (
            not run
            or self._seen.compilations
            or self._seen.uses
            or any(map(self._pattern.matches_class, holders))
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
        return "not-run", f"No JVM ran {self._name}: {cause}.", next_step

    def _not_there_now(self) -> Explanation:
        message = f"{self._name} has no {self._code} now. Whether it had any before is unknown."
        if self._seen.tiers or self._seen.copies:
            next_step = self._what_it_has() + "The JVM frees code that is replaced or unused."
        else:
            next_step = (
                "A small method can be inlined with no trace, so name its caller. Otherwise it is "
                "not hot yet, or the JVM has freed its code. `hsdisctl profile` shows what runs."
            )
        return "not-compiled", message, next_step

    def _other_version(self) -> Explanation | None:
        question = self._question
        if self._queued or self._seen.cache_was_full:
            return None
        if question.osr and self._tier in self._seen.tiers:
            if others := [each.tier for each in self._seen.compilations if each.osr]:
                message = f"{self._name} has no {self._code}, only that of tier {others[-1]}."
                return "no-osr", message, f"Give --tier {others[-1]}, or leave out --osr."
            message = f"{self._name} has no OSR version: no call of it stayed in a loop for long."
            return "no-osr", message, "Leave out --osr."
        if self._seen.tiers and self._tier != TOP_TIER:
            message = f"{self._name} was compiled at tier {self._listed_tiers} only."
            next_step = "Ask for that tier."
            if self._seen.flag("TieredStopAtLevel") != str(question.tier):
                next_step += f" Or add -XX:TieredStopAtLevel={question.tier} after the --."
            return "other-tier", message, next_step
        return None

    def _switched_off(self) -> Explanation | None:
        if self._seen.flag("UseCompiler") == "false" and not self._seen.cache_was_full:
            message = f"{self._name} was not compiled: the JIT is off."
            return "jit-off", message, "Take -Xint out of the JVM's options."
        tier, limit = self._tier, int(self._seen.flag("TieredStopAtLevel") or TOP_TIER)
        if self._seen.flag("TieredCompilation") == "false":
            flag = "-XX:-TieredCompilation" if tier < TOP_TIER else None
        else:
            flag = f"-XX:TieredStopAtLevel={limit}" if limit < tier else None
        if self._question.osr and self._seen.flag("UseOnStackReplacement") == "false":
            flag = flag or "-XX:-UseOnStackReplacement"
        if not flag:
            return None
        message = f"{self._name} has no {self._code}: {flag} is set."
        return "jit-off", message, f"Take out {flag}." + self._lower_tier()

    def _refused(self) -> Explanation | None:
        if any(
            use.kind == "excluded" and self._pattern.matches(use.method) for use in self._seen.uses
        ):
            message = f"{self._name} got hot, but the JVM's options exclude it from compilation."
            next_step = (
                "Take out the exclude or compileonly that does it: in -XX:CompileCommand, "
                "-XX:CompileOnly or a file of compiler commands."
            )
            return "excluded", message, next_step
        huge = [
            java_name(each.method) for each in self._seen.matching if len(each.code) > HUGE_METHOD
        ]
        if huge and self._seen.flag("DontCompileHugeMethods") != "false":
            message = (
                f"The JVM compiles no method with over {HUGE_METHOD:,} bytes of bytecode, "
                f"such as {listed(huge)}."
            )
            next_step = "Split the method up, or add -XX:-DontCompileHugeMethods after the --."
            return "too-big", message, next_step
        return None

    def _failed(self) -> Explanation | None:
        failures = [
            use for use in self._seen.uses if use.kind == "failed" and use.tier == self._tier
        ]
        if not failures or (self._seen.cache_was_full and "cache" in failures[-1].reason.lower()):
            return None
        compiler = at_tier(self._tier, self._seen.top_compiler)
        message = f"{compiler.title} gave up on {self._name}: {failures[-1].reason}."
        fix = fix_for_failure(failures[-1].reason) or "Split the method up."
        return "failed", message, fix + self._lower_tier()

    def _cache_full(self) -> Explanation | None:
        if not self._seen.cache_was_full:
            return None
        message = f"The code cache ran full, which stops the JIT. {self._name} has no {self._code}."
        return "code-cache-full", message, "Raise -XX:ReservedCodeCacheSize." + self._lower_tier()

    def _still_queued(self) -> Explanation | None:
        if not self._queued:
            return None
        message = (
            f"{self._name} got hot and was queued for the compiler, but the log has no "
            f"{self._code}: the JVM ended first, or dropped the task."
        )
        # With -Xbatch, a compiler that is written in Java waits for its own methods too.
        waiting = "let asm start it" if self._seen.top_compiler.has_snippets else "add -Xbatch"
        next_step = f"Let it run longer, or {waiting}, which makes it wait for the compiler."
        return "not-compiled", message, next_step + self._lower_tier()

    def _unexplained(self) -> Explanation | None:
        """It was not compiled, but something other than its being cold may be why."""
        if not self._seen.has_every_decision:
            message = (
                f"{self._name} has no {self._code} of its own. Whether it was inlined is unknown, "
                "since the log lacks some of the compilers' decisions."
            )
            return "not-compiled", message, f"Name its caller. Or: {self._warm_up()}"
        if self._seen.compilations or self._seen.uses or self._seen.matching:
            return None
        message = (
            f"{self._name} was never compiled. Why is unknown without its class file: it may be "
            f"cold, have over {HUGE_METHOD:,} bytes of bytecode, or not exist."
        )
        next_step = "Check the name. `hsdisctl asm METHOD -- JAVA_ARGS` reads the class files too."
        return "not-compiled", message, next_step

    def _used_otherwise(self) -> Explanation | None:
        # A method that C2 gave up on ends at tier 1 too, so it takes every decision to tell.
        if 1 in self._seen.tiers and self._seen.has_every_decision:
            message = f"{self._name} is trivial: the JVM leaves it at tier 1, and inlines it."
            next_step = (
                f"--tier 1 shows that code. For {self._top}'s, give --no-inline, and "
                "-XX:-TieredCompilation after the --. Both change the code."
            )
            return "trivial", message, next_step
        best = [use for use in self._seen.copies if use.tier == TOP_TIER]
        # C1 inlines small methods before it compiles them alone.
        if not best and not self._seen.tiers:
            best = self._seen.copies
        if not best or self._tier in self._seen.tiers:
            return None
        callers = _callers(best)
        next_step = f"Ask for {callers[0]}, which holds its code."
        if all(use.kind == "intrinsic" for use in best):
            message = (
                f"{self._name} is an intrinsic: the JIT puts its own code into {listed(callers)}."
            )
            return "intrinsic", message, next_step
        lacks = f"has no {self._top} code of its own"
        message = f"{self._name} was inlined into {listed(callers)}, and {lacks}."
        if self._subject.run:
            next_step += " Or give --no-inline, which compiles it apart and so changes the code."
        return "inlined", message, next_step

    def _not_hot(self) -> Explanation:
        calls = max((each.calls or 0 for each in self._seen.compilations), default=0)
        if self._seen.tiers:
            when = f" at call {calls:,}" if calls else ""
            message = (
                f"{self._name} never got hot enough for {self._top}: "
                f"it reached tier {self._seen.tiers[-1]} (C1){when}, and stayed there."
            )
        else:
            message = f"{self._name} never got hot: it ran in the interpreter, if it ran at all."
        if called := [
            use for use in self._seen.uses if use.kind == "called" and use.tier == TOP_TIER
        ]:
            callers = listed(_callers(called))
            message += f" It was not inlined either: the {self._top} code of {callers} calls it."
        return "never-hot", message, self._warm_up()

    def _warm_up(self) -> str:
        threshold = "about 15,000 calls and loop iterations"
        return f"Call it more: {self._top} takes a method after {threshold}.{self._lower_tier()}"

    def _lower_tier(self) -> str:
        if not (self._seen.tiers and self._question.shows_code):
            return ""
        return f" --tier {self._seen.tiers[-1]} shows the code that it has."

    @property
    def _listed_tiers(self) -> str:
        return listed(list(map(str, self._seen.tiers)))


def _callers(uses: Iterable[Use]) -> list[str]:
    """The program's own come first, and of those the last to be compiled."""
    names = [str(stable(use.caller)) for use in uses]
    return sorted(dict.fromkeys(reversed(names)), key=is_in_jdk)
