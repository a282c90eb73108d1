"""Plays OpenJ9's `java`, from what its documents say of -Xjit. It is not a real OpenJ9.

Its program has 500 methods. `Vector.distance` is miscompiled from the level `warm` up, by the
second transformation of pass 37. The argument `crash` makes the compiler crash there instead.
"""

import os
import re
import shlex
import sys
from fnmatch import fnmatchcase
from pathlib import Path

LEVELS = ["noopt", "cold", "warm", "hot", "veryhot", "scorching"]
CULPRIT = "com/acme/Vector.distance([F)F"
METHODS = [f"com/acme/Part{number}.work(I)V" for number in range(499)]
METHODS.insert(123, CULPRIT)
KNOWN = "count disableinlining optlevel limit limitfile exclude lastoptindex lastoptsubindex"
KNOWN += " verbose vlog log tracefull"


def split(options):
    return re.findall(r"(?:\{[^}]*\}|\([^)]*\)|[^,])+", options)


def matches(method, expression):
    return any(fnmatchcase(method, part) for part in expression.strip("{}").split("|"))


def settings_for(method, options):
    settings = {}
    for option in options:
        if subset := re.fullmatch(r"(\{.*\})\((.*)\)", option):
            if matches(method, subset[1]):
                settings |= settings_for(method, split(subset[2]))
            continue
        name, _, value = option.partition("=")
        if name.lower() not in KNOWN.split():
            sys.exit(f"<JIT: unrecognized option --> '{option}'>\nError: Could not create the Java")
        settings[name.lower()] = value
    return settings


def is_compiled(method, settings):
    if "limitfile" in settings:
        lines = Path(settings["limitfile"]).read_text().splitlines()
        if not any(line.split()[:1] == ["+"] and method in line.split() for line in lines):
            return False
    return matches(method, settings.get("limit", "*")) and not matches(
        method, settings.get("exclude", "")
    )


def main(arguments):
    given = [word.removeprefix("-Xjit:") for word in arguments if word.startswith("-Xjit:")]
    options = split(",".join(given if "-XX:+MergeCompilerOptions" in arguments else given[-1:]))
    common, own = settings_for("", options), settings_for(CULPRIT, options)
    compiled = [it for it in METHODS if "-Xint" not in arguments and is_compiled(it, common)]
    last = (int(own.get("lastoptindex", 999)), int(own.get("lastoptsubindex", 999)))
    is_wrong = CULPRIT in compiled and last >= (37, 2)
    is_wrong &= LEVELS.index(own.get("optlevel", "hot").lower()) >= LEVELS.index("warm")
    is_wrong &= own.get("count") == "7" or "needs-count" not in arguments
    crashes = is_wrong and "crash" in arguments

    if "vlog" in common:
        done = compiled[: compiled.index(CULPRIT)] if crashes else compiled
        lines = ["#INFO:  JIT", *(f"+ (warm) {it} @ 0x10-0x20 OrdinaryMethod" for it in done)]
        lines += [f"(hot) Compiling {CULPRIT}  OrdinaryMethod"] * crashes
        Path(f"{common['vlog']}.20270102.023000.{os.getpid()}").write_text("\n".join(lines))
    if "tracefull" in own and CULPRIT in compiled:
        passes = f"<optimization id=37 name=localCSE method={CULPRIT}>\nPerforming 37: localCSE\n"
        Path(f"{own['log']}.{os.getpid()}.1").write_text(f"<jitlog>\n=======>{CULPRIT}\n{passes}")
    if crashes:
        folders = [word.partition("=")[2] for word in arguments if "-Xdump:directory=" in word]
        Path(*folders[-1:], "javacore.20270102.txt").write_text("0SECTION TITLE\n")
        print("Unhandled exception\nType=Segmentation error vmState=0x000514ff", file=sys.stderr)
        print(f"Method_being_compiled={CULPRIT}", file=sys.stderr)
    return 255 if crashes else int(is_wrong)


if __name__ == "__main__":
    sys.exit(main([*shlex.split(os.environ.get("JAVA_TOOL_OPTIONS", "")), *sys.argv[1:]]))
