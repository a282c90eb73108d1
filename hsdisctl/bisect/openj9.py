"""OpenJ9's side of the search, as its guide to problem determination describes it."""

import html
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PureWindowsPath

from hsdisctl.bisect.driver import EMBEDDED, Driver, JvmRecord, ReportFile
from hsdisctl.bisect.model import Failure, Inlining, Methods, Outcome, Setup, Tunable
from hsdisctl.errors import InputError
from hsdisctl.jdk import xjit
from hsdisctl.model.compilers import OPENJ9, Compiler
from hsdisctl.model.java.method import Method
from hsdisctl.patterns import regex

_NO_AOT = "-Xnoaot"
_OWN_LIMIT = regex(r"limitFile=.*|limit=\{[^}]*\}$|limit=", re.IGNORECASE)
_SIGNATURE = r"(?P<signature>(?P<holder>[^\s(]+)\.(?P<name>[^\s.(]+)\(\S*)"
_COMPILED = regex(rf"^\s*(?:\+ \([^)]*\)|\([^)]*\) Compiling) {_SIGNATURE}", re.MULTILINE)
_INLINED = regex(rf"^#INL: #\d+: .* inlined .* bcsz=\d+ {_SIGNATURE}", re.MULTILINE)
_CRASH = regex(r"Unhandled exception\s.*?Type=(.*?) vmState=", re.DOTALL)
_CRASHED_IN = regex(rf"(?P<role>Method_being_compiled|Compiled_method)={_SIGNATURE}")
_MADE_AT_RUN_TIME = regex(r"(?<=\$\$Lambda).+|/(?:0x)?[0-9A-Fa-f]{16}$")


class OpenJ9(Driver):
    """It has no switches, since its tunables name the pass, and its code is in the trace."""

    top_compiler = OPENJ9
    tunables: Sequence[Tunable] = (
        Tunable(
            "optLevel", ("noOpt", "cold", "warm", "hot", "veryHot", "scorching"), per_method=True
        ),
        Tunable("lastOptIndex", range(-1, 1024)),
        Tunable("lastOptSubIndex", range(8192)),
    )

    def __init__(self, options: Sequence[str] | None) -> None:
        """`options` are the user's own, or None if some other command starts the JVM."""
        self._is_direct = options is not None
        self._own = [] if options is None else xjit.in_force([*xjit.inherited(), *options])
        self._signatures: dict[Method, set[str]] = {}

    def own_options(self, setup: Setup, options: Sequence[str]) -> list[str]:
        """A limit of the user's would add to ours. The rest of their -Xjit is repeated in ours."""
        return [it for it in options if setup.only is None or not it.startswith(xjit.JIT)]

    def flags(self, setup: Setup, folder: Path, with_log: bool = False) -> list[str]:
        if "," in str(folder):
            raise InputError(f"OpenJ9 cannot take the path {folder}.", "Use one with no comma.")
        if setup.tiers == "none":
            return ["-Xint"]
        ours = [option for option in setup.stabilisers if option != _NO_AOT]
        ours += self._limit(setup, folder)
        ours += [f"exclude={_filter(setup.excluded)}"] if setup.excluded else []
        ours += [f"dontInline={_filter(setup.not_inlined)}"] if setup.not_inlined else []
        ours += self._settings(setup, folder if with_log and setup.only else None)
        if with_log:
            ours += ["verbose={compileStart|compileEnd|inlining}", f"vlog={folder / 'vlog'}"]
        flags = [_NO_AOT] if _NO_AOT in setup.stabilisers else []
        if ours:
            flags += [] if self._is_direct else [xjit.MERGE]
            flags.append(xjit.JIT + ",".join([*self._kept(setup, ours), *ours]))
        return flags

    def trial_flags(self, setup: Setup, folder: Path) -> list[str]:
        """The collector's log lists the VM's options, and unlike the JIT's is there with -Xint."""
        record = f"-Xverbosegclog:{folder / 'gc-%pid.xml'}"
        return [record, f"-Xdump:directory={folder}", "-Xdump:system:none"]

    def records(self, folder: Path, flags: Sequence[str]) -> list[JvmRecord]:
        return [_record(log, flags) for log in sorted(folder.glob("gc-*.xml"))]

    def crash(self, folder: Path, output: str) -> tuple[Failure, Methods] | None:
        if not (crash := _CRASH.search(output)):
            return None
        named = _CRASHED_IN.search(output, crash.end())
        suspects: Methods = (self._method(named),) if named else ()
        if named and named["role"] == "Method_being_compiled":
            message = f"crashes the compiler ({crash[1]}) as it compiles {suspects[0]}"
            return Failure("compiler-crash", crash[1], message), suspects
        place = f" in the compiled code of {suspects[0]}" if suspects else ""
        return Failure("crash", crash[1], f"crashes ({crash[1]}){place}"), suspects

    def stabilisers(self, flaky: bool) -> Sequence[str]:
        return (_NO_AOT, "count=0", "disableInlining")

    def compiled(self, logged: Outcome, compiler: Compiler) -> Methods:
        """With those that were only begun, since the compiler may have crashed in one."""
        found = map(self._method, _COMPILED.finditer(_read(logged, "vlog*")))
        return tuple(dict.fromkeys(reversed(list(found))))

    def inlining(self, logged: Outcome, compiler: Compiler, methods: Methods) -> Inlining:
        found = map(self._method, _INLINED.finditer(_read(logged, "vlog*")))
        return Inlining(tuple(dict.fromkeys(reversed(list(found)))))

    def optimisation(self, logged: Outcome, settings: Sequence[str]) -> str | None:
        index = dict(setting.split("=") for setting in settings).get("lastOptIndex")
        found = re.search(rf"<optimization id={index} name=(\w+)", _read(logged, "trace*"))
        return found[1] if found else None

    def report_files(self, failed: Outcome, logged: Outcome | None) -> Iterator[ReportFile]:
        if javacore := _read(failed, "javacore*"):
            about = "The crash report. It holds the command line, the environment and paths."
            yield ReportFile("javacore.txt", javacore.encode(), about)
        if logged and (trace := _read(logged, "trace*")):
            about = "The compiler's trace of the culprit. It holds its bytecode and constants."
            yield ReportFile("trace.log", trace.encode(), about)

    def _method(self, found: re.Match[str]) -> Method:
        holder = _MADE_AT_RUN_TIME.sub("*", found["holder"])
        method = Method(holder.replace("/", "."), found["name"])
        self._signatures.setdefault(method, set()).add(found["signature"])
        return method

    def _limit(self, setup: Setup, folder: Path) -> list[str]:
        if setup.only is None:
            return []
        if setup.form != "any" or not setup.only:
            return [f"limit={_filter(setup.only or (Method('NoSuchClass', 'noSuchMethod'),))}"]
        file = folder / "limit.txt"
        names = (name for method in setup.only for name in self._names_in_next_run(method))
        file.write_text("".join(f"+ (warm) {name} \n" for name in names), "utf-8")
        return [f"limitFile={file}"]

    def _names_in_next_run(self, method: Method) -> list[str]:
        """A hidden class's name holds an address that changes, so it takes a pattern."""
        return [_filter((method,))] if "*" in method.holder else sorted(self._signatures[method])

    def _settings(self, setup: Setup, trace_in: Path | None) -> list[str]:
        """An option set for a method beats the global options, and the last such set wins whole."""

        def trace(name: str) -> list[str]:
            return ["traceFull", f"log={trace_in / name}"] if trace_in else []

        may_have_sets = not self._is_direct or any(map(xjit.OPTION_SET.fullmatch, self._own))
        if not (setup.scope or (setup.settings and may_have_sets)):
            return [*setup.settings, *trace("trace")]
        sets = []
        for number, method in enumerate(setup.scope or setup.only or ()):
            ours = [*setup.settings, *trace(f"trace{number}")]
            options = [*_not_replaced(self._own_set(method), ours), *ours]
            sets.append(f"{_filter((method,))}({','.join(options)})")
        return sets

    def _own_set(self, method: Method) -> list[str]:
        """The options that the user has for this method alone."""
        signatures = self._signatures.get(method, ())
        for found in filter(None, map(xjit.OPTION_SET.fullmatch, reversed(self._own))):
            if any(fnmatchcase(it, part) for it in signatures for part in found[1].split("|")):
                return xjit.split(found[2])
        return []

    def _kept(self, setup: Setup, ours: list[str]) -> list[str]:
        """Only the last -Xjit counts, so it repeats what the user's said and ours does not undo."""
        own = self._own if setup.only is None else [_OWN_LIMIT.sub("", it) for it in self._own]
        return _not_replaced(list(filter(None, own)), ours)


def _not_replaced(own: Sequence[str], ours: Sequence[str]) -> list[str]:
    replaced = {option.partition("=")[0].lower() for option in ours} - {"exclude"}
    return [option for option in own if option.partition("=")[0].lower() not in replaced]


def _record(gc_log: Path, our_flags: Sequence[str]) -> JvmRecord:
    with gc_log.open(encoding="utf-8", errors="replace") as file:
        options = [
            html.unescape(it) for it in re.findall('<vmarg name="(.*?)"', file.read(1 << 20))
        ]
    main = re.search(r"(?m)^-Dsun\.java\.command=(\S+)", "\n".join(options))
    without_main = None if "-Dsun.java.launcher=SUN_STANDARD" in options else EMBEDDED
    modes = list(filter(xjit.ON_OR_OFF.match, options))
    # The log cuts a long option short, and marks that with three dots.
    last_jit = "".join([it.removesuffix("...") for it in modes if it.startswith(xjit.JIT)][-1:])
    ours = "".join(flag for flag in our_flags if flag.startswith(xjit.JIT))
    is_overridden = (
        ours and not (last_jit and ours.startswith(last_jit)) and not xjit.are_merged(options)
    )
    return JvmRecord(
        pid=int(gc_log.stem.removeprefix("gc-")),
        program=PureWindowsPath(main[1]).name if main else without_main,
        overridden="-Xjit" if is_overridden else None,
        may_have_compiled=modes[-1:] != ["-Xint"],
    )


def _filter(methods: Methods) -> str:
    return "{" + "|".join(f"{it.holder.replace('.', '/')}.{it.name}(*" for it in methods) + "}"


def _read(run: Outcome, pattern: str) -> str:
    return "".join(path.read_text("utf-8", "replace") for path in sorted(run.folder.glob(pattern)))
