"""The programs that asm is tried on, and ways to read its JSON."""

import platform
import subprocess
from pathlib import Path

import msgspec

from hsdisctl.asm.answer import answer
from hsdisctl.asm.question import Question, Subject
from hsdisctl.model.java.names import parse
from hsdisctl.render.asm import as_json
from hsdisctl.sources.live.recording import attach
from hsdisctl.sources.logs.logs import open_recordings

PROGRAMS = Path(__file__).parents[1] / "lab/programs"
OWN_PROGRAMS = Path(__file__).parent / "programs"
FOO = PROGRAMS / "Foo.java"
KERNELS = ("-XX:CompileCommand=dontinline,*::outOfLine", "Kernels")


def compile_programs(jdk, folder):
    folder.mkdir(exist_ok=True)
    names = ("Foo.java", "Kernels.java", "Server.java", "com/acme/Codec.java")
    sources = [*(PROGRAMS / name for name in names), *OWN_PROGRAMS.glob("*.java")]
    subprocess.run([jdk / "bin/javac", "-d", folder, *sources], check=True)
    return folder


def own(answer):
    return [each for each in answer["compilations"] if not each["copy_of"]]


def by_name(answer):
    return {each["method"].rpartition("::")[2]: each for each in own(answer)}


def main_loops(compilation):
    return [loop for loop in compilation["loops"] if loop["role"] == "main"]


def ask(subject, name, **options):
    """`asm --json` without a process of its own."""
    found = answer(Question((parse(name),), **options), subject)
    return msgspec.to_builtins(
        {key: list(as_json.fields([found], False)[key]) for key in ("compilations", "missing")}
    )


def ask_log(path, name, **options):
    with open_recordings(path, platform.machine()) as recordings:
        return ask(Subject("log", path.name, recordings), name, **options)


def ask_jvm(pid, name, **options):
    with attach(pid) as recording:
        return ask(Subject("process", "the process", [recording]), name, **options)
