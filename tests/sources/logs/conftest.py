import subprocess

import pytest

from tests.asm.support import PROGRAMS

LOGGING = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", "-XX:-DisplayVMOutput")
# main stays in the interpreter, so that each method runs in its own compilation.
CAUSES = (
    "-Xbatch",
    "-XX:CompileCommand=exclude,Causes::main",
    "-XX:CompileCommand=dontinline,Causes::outOfLine",
    "Causes",
)


def compile_causes(jdk, folder):
    subprocess.run([jdk / "bin/javac", "-d", folder, PROGRAMS / "Causes.java"], check=True)
    return folder


def log_of(jdk, classes, log, *flags):
    command = [jdk / "bin/java", *LOGGING, f"-XX:LogFile={log}", *flags, "-cp", classes, *CAUSES]
    subprocess.run(command, check=True, capture_output=True)
    return log


@pytest.fixture(scope="session")
def causes(machine_jdk, tmp_path_factory):
    return compile_causes(machine_jdk, tmp_path_factory.mktemp("causes"))


@pytest.fixture(scope="session")
def causes_log(machine_jdk, causes):
    """A LogCompilation file, with the code of the `escapes` methods as hex."""
    return log_of(machine_jdk, causes, causes / "jit.log", "-XX:CompileCommand=print,Causes::esc*")
