"""Plays the `java` of OpenJ9 0.60, after the runs of a real one that are kept in openj9_runs/.

`Scale.at` is miscompiled from the level `cold` up, by the first transformation of pass 30. So is
`Inl.at`, once `Inl.pick` is inlined into it. `Sum` is sound. `Hidden NAME` runs one of them as a
hidden class. No run recorded the collector's log, whose form is taken from OpenJ9's source.
"""

import os
import re
import shlex
import sys
from fnmatch import fnmatchcase
from html import escape
from pathlib import Path

LEVELS = ["noopt", "cold", "warm", "hot", "veryhot", "scorching"]
PROGRAMS = {
    "Sum": ["Sum.add([I)I", "Sum.mix(J)J", "Sum.twice(I)I"],
    "Scale": ["Scale.at(I)I"],
    "Inl": ["Inl.pick(I)I", "Inl.at(I)I"],
}
LIBRARY = [f"java/lang/Part{number}.work(I)V" for number in range(40)]
KNOWN = "count disableinlining optlevel limit limitfile exclude dontinline lastoptindex"
KNOWN += " lastoptsubindex verbose vlog log tracefull crashduringcompile disableasynccompilation"
STAMP = f"20270102.023000.{os.getpid()}"


def split(options):
    return re.findall(r"(?:\{[^}]*\}|\([^)]*\)|[^,])+", options)


def matches(method, expression):
    return any(fnmatchcase(method, part) for part in expression.strip("{}").split("|"))


def refuse(option):
    sys.exit(f"<JIT: unrecognized option --> '{option}'>\nError: Could not create the Java Virtual")


class Jit:
    def __init__(self, options):
        self.common, self.sets, self.filters = {}, [], []
        for option in options:
            if found := re.fullmatch(r"(limit=)?(\{[^}]*\})\((.*)\)", option):
                self.sets.append((found[2], self.parsed(split(found[3]))))
                self.filters += [(True, [found[2]])] if found[1] else []
                continue
            name, _, value = option.partition("=")
            if name in ("limit", "exclude"):
                self.filters.append((name == "limit", [value]))
            elif name == "limitFile":
                self.filters.append((True, self.limit_file(value)))
            else:
                self.common |= self.parsed([option], alone=False)
        if "tracefull" in self.common and "log" not in self.common:
            refuse("traceFull")

    @staticmethod
    def parsed(options, alone=True):
        settings = {it.partition("=")[0].lower(): it.partition("=")[2] for it in options}
        for name in settings.keys() - set(KNOWN.split()):
            refuse(name)
        if alone and "tracefull" in settings and "log" not in settings:
            refuse("traceFull")
        return settings

    @staticmethod
    def limit_file(name):
        if not Path(name).is_file():
            refuse(f"limitFile={name}")
        names = re.findall(r"(?m)^\+ \(.*?\) (\S+)", Path(name).read_text())
        return [it if it.startswith("{") else it.replace("[", "[[]") for it in names]

    def settings(self, method):
        """The last option set that matches wins whole, over the common options too."""
        own = [settings for pattern, settings in self.sets if matches(method, pattern)]
        return self.common | (own[-1] if own else {})

    def compiles(self, method):
        """Limits and exclusions add up, and the last that matches decides."""
        deciding = [
            kind for kind, names in self.filters if any(matches(method, it) for it in names)
        ]
        return deciding[-1] if deciding else not any(kind for kind, _ in self.filters)

    def level(self, method):
        return self.settings(method).get("optlevel", "warm")

    def inlines(self, method):
        settings = self.settings(method)
        is_off = "disableinlining" in settings or settings.get("count") == "0"
        is_refused = matches("Inl.pick(I)I", settings.get("dontinline", ""))
        return method.startswith("Inl.at") and not (is_off or is_refused)

    def miscompiles(self, method):
        settings = self.settings(method)
        last = (int(settings.get("lastoptindex", 999)), int(settings.get("lastoptsubindex", 999)))
        has_bug = re.match(r"Scale(/\w+)?\.at", method) and settings.get("count") != "10"
        is_optimised = LEVELS.index(self.level(method).lower()) > 0 and last >= (30, 1)
        return is_optimised and bool(has_bug or self.inlines(method))

    def log(self, method):
        level, settings = self.level(method), self.settings(method)
        lines = [f" ({level}) Compiling {method}  OrdinaryMethod j9m=00007FB678570E50"]
        if self.inlines(method):
            lines.append(
                "#INL: #0: 60e1580d #-1 inlined 60e1580d@4 -> fdbf608e bcsz=5 Inl.pick(I)I"
            )
        if "crashduringcompile" not in settings:
            lines.append(f"+ ({level}) {method} @ 00007F1C32C00058-00007F1C32C00121 OrdinaryMethod")
        if "tracefull" in settings:
            passes = f"<optimization id=30 name=treeSimplification method={method}>"
            trace = f'<compile\n\tmethod="{method}">\n{passes}\nPerforming 30: treeSimplification\n'
            Path(f"{settings['log']}.{STAMP}").write_text(trace)
        return lines


def all_options(arguments):
    def variable(name):
        return shlex.split(os.environ.get(name, ""))

    early = [*variable("JAVA_TOOL_OPTIONS"), *variable("OPENJ9_JAVA_OPTIONS")]
    return [*early, *arguments, *variable("_JAVA_OPTIONS")]


def write_gc_log(options, command):
    properties = [f"-Dsun.java.command={command}"] * bool(command)
    listed = [*options, *properties, "-Dsun.java.launcher=SUN_STANDARD"]
    cut = (escape(it[:127]) + "..." * (len(it) > 127) for it in listed)
    for option in options:
        if option.startswith("-Xverbosegclog:"):
            path = Path(option.partition(":")[2].replace("%pid", str(os.getpid())))
            path.write_text("".join(f'    <vmarg name="{it}" />\n' for it in cut))


def crash(method, options):
    folders = [word.partition("=")[2] for word in options if "-Xdump:directory=" in word]
    for name in (f"javacore.{STAMP}.txt", f"Snap.{STAMP}.trc", f"jitdump.{STAMP}.dmp"):
        Path(*folders[-1:], name).write_text(f"1XHEXCPMODULE  Compiling method: {method}\n")
    print("Assertion failed at OMRCompilation.cpp:942\n#0: libj9jit29.so\n", file=sys.stderr)
    print("Unhandled exception\nType=Unhandled trap vmState=0x00050080", file=sys.stderr)
    print(f"Method_being_compiled={method}", file=sys.stderr)
    return 255


def main(words):
    command = [word for word in words if not word.startswith("-") and word != "."]
    options = all_options([word for word in words if word.startswith("-")])
    given = [word.removeprefix("-Xjit:") for word in options if word.startswith("-Xjit:")]
    jit = Jit(split(",".join(given if "-XX:+MergeCompilerOptions" in options else given[-1:])))
    modes = [word for word in options if re.match("-X(int|jit|aot|noaot)", word)]
    is_on = modes[-1:] != ["-Xint"]
    write_gc_log(options, " ".join(command))
    if "-version" in options:
        print(f"Eclipse OpenJ9 VM (JIT {'enabled' if is_on else 'disabled'})", file=sys.stderr)
        return 0

    methods = PROGRAMS[command[-1]]
    if command[0] == "Hidden":
        methods = [it.replace(".", f"/0x{os.getpid():016x}.") for it in methods]
    everything = [*LIBRARY[:25], *methods, *LIBRARY[25:]]
    compiled = [method for method in everything if is_on and jit.compiles(method)]
    crashing = [it for it in compiled if "crashduringcompile" in jit.settings(it)]
    compiled = compiled[: compiled.index(crashing[0]) + 1] if crashing else compiled
    log = "".join(f"{line}\n" for method in compiled for line in jit.log(method))
    if "vlog" in jit.common:
        log += "+ (AOT load) java/lang/Object.<init>()V @ 00007FC4C2007AA0-00007FC4C2007C45\n"
        log += "! (hot) java/lang/Part0.work(I)V Q_SZ=0 time=8659us compilationInterrupted\n"
        Path(f"{jit.common['vlog']}.{STAMP}").write_text(log)
    elif "verbose" in jit.common:
        print(log, end="", file=sys.stderr)
    if crashing:
        return crash(crashing[0], options)
    if any(map(jit.miscompiles, compiled)):
        sys.exit('Exception in thread "main" java.lang.ArrayIndexOutOfBoundsException')
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
