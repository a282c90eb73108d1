"""The programs that asm is tried on, and ways to read its JSON."""

import subprocess
from pathlib import Path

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
