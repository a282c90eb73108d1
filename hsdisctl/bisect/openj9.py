"""OpenJ9's side of the search, as its guide to problem determination describes it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hsdisctl.bisect.driver import ReportFile, no_log
from hsdisctl.bisect.model import Failure, Inlining, Methods, Outcome, Setup, Switches, Tunable
from hsdisctl.errors import InputError
from hsdisctl.listing import CodeBlob
from hsdisctl.model.compilers import OPENJ9, Compiler
from hsdisctl.model.java.method import Method

_JIT = "-Xjit:"
_MERGE = "-XX:+MergeCompilerOptions"
_NO_AOT = "-Xnoaot"
_OPTION = re.compile(r"(?:\{[^}]*\}|\([^)]*\)|[^,])+")
_OWN_LIMIT = re.compile(r"limitFile=.*|limit=\{[^}]*\}$|limit=", re.IGNORECASE)
_SIGNATURE = r"(?P<signature>(?P<holder>[^\s(]+)\.(?P<name>[^\s.(]+)\(\S*)"
_COMPILED = re.compile(rf"^\s*(?:\+ \([^)]*\)|\([^)]*\) Compiling) {_SIGNATURE}", re.MULTILINE)
_INLINED = re.compile(rf"^#INL: #\d+: .* inlined .* bcsz=\d+ {_SIGNATURE}", re.MULTILINE)
_CRASH = re.compile(r"Unhandled exception\s.*?Type=(.*?) vmState=", re.DOTALL)
_CRASHED_IN = re.compile(rf"(?P<role>Method_being_compiled|Compiled_method)={_SIGNATURE}")
_MADE_AT_RUN_TIME = re.compile(r"(?<=\$\$Lambda).+|/(?:0x)?[0-9A-Fa-f]{16}$")


class OpenJ9:
    variable_limit = 0
    home: Path | None = None
    top_compiler = OPENJ9
    lower_compiler: Compiler | None = None
    has_own_tuning = False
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
        own = [option.removeprefix(_JIT) for option in options or () if option.startswith(_JIT)]
        self._own = _OPTION.findall(",".join(own if _MERGE in (options or ()) else own[-1:]))
        self._signatures: dict[Method, set[str]] = {}

    def learn(self, logged: Outcome) -> None:
        if not any(logged.folder.glob("vlog*")) and not self._is_direct:
            raise no_log()

    def own_options(self, setup: Setup, options: Sequence[str]) -> list[str]:
        """A limit of the user's would add to ours. The rest of their -Xjit is repeated in ours."""
        return [it for it in options if setup.only is None or not it.startswith(_JIT)]

    def flags(self, setup: Setup, folder: Path, with_log: bool = False) -> list[str]:
        if setup.tiers == "none":
            return ["-Xint"]
        if "," in str(folder):
            raise InputError(f"OpenJ9 cannot take the path {folder}.", "Use one with no comma.")
        ours = [option for option in setup.stabilisers if option != _NO_AOT]
        ours += self._limit(setup, folder)
        ours += [f"exclude={_filter(setup.excluded)}"] if setup.excluded else []
        ours += [f"dontInline={_filter(setup.not_inlined)}"] if setup.not_inlined else []
        if setup.scope:
            ours.append(f"{_filter(setup.scope)}({','.join(setup.settings)})")
        else:
            ours += setup.settings
        if with_log:
            ours += ["verbose={compileStart|compileEnd|inlining}", f"vlog={folder / 'vlog'}"]
            ours += ["traceFull", f"log={folder / 'trace'}"] if setup.only else []
        flags = [_NO_AOT] if _NO_AOT in setup.stabilisers else []
        if ours:
            flags += [] if self._is_direct else [_MERGE]
            flags.append(_JIT + ",".join([*self._kept(setup, ours), *ours]))
        return flags

    def crash_file_flags(self, folder: Path) -> list[str]:
        return [f"-Xdump:directory={folder}", "-Xdump:system:none"]

    def collect(self, folder: Path) -> None:
        pass  # they are all there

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

    def switches(
        self, compiler: Compiler, fault: Failure, inlining: Inlining
    ) -> Sequence[Switches]:
        return ()  # the dials name the pass instead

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

    def code(self, logged: Outcome, compiler: Compiler, methods: Methods) -> Iterator[CodeBlob]:
        return iter(())  # it is in the trace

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
        names = (name for method in setup.only for name in sorted(self._signatures[method]))
        file.write_text("".join(f"+ (warm) {name} \n" for name in names), "utf-8")
        return [f"limitFile={file}"]

    def _kept(self, setup: Setup, ours: list[str]) -> Iterator[str]:
        """Only the last -Xjit counts, so it repeats what the user's said and ours does not undo."""
        replaced = {option.partition("=")[0].lower() for option in ours} - {"exclude"}
        for option in self._own:
            option = option if setup.only is None else _OWN_LIMIT.sub("", option)
            if option and option.partition("=")[0].lower() not in replaced:
                yield option


def _filter(methods: Methods) -> str:
    return "{" + "|".join(f"{it.holder.replace('.', '/')}.{it.name}(*" for it in methods) + "}"


def _read(run: Outcome, pattern: str) -> str:
    return "".join(path.read_text("utf-8", "replace") for path in sorted(run.folder.glob(pattern)))
