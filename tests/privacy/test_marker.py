"""One program holds a marker in every private place, and no command may show or save it."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.lab.cache import run
from tests.sources.core import dumps

pytestmark = pytest.mark.lab

MARKER, BOXED, NUMBER = "hunter2", "7310584266", 0x5EC2E75EC2E7
IN_REGISTER = MARKER.encode().hex()
ENVIRONMENT = {"API_KEY": MARKER, "_JAVA_OPTIONS": f"-Dstore.password={MARKER}"}
OPTIONS = (f"-Ddb.password={MARKER}", f"-Dnumber={NUMBER}", f"-Dboxed={BOXED}", "-Xbatch")
DIAGNOSTIC = "-XX:+UnlockDiagnosticVMOptions"
PRINT = "-XX:CompileCommand=print,Secretive::mix"
# What the program and its JVM write themselves is passed on, as it is under plain java.
RELAYED = re.compile(
    rf"(?m)^(?:token={MARKER}|(?:Picked up _JAVA_OPTIONS:|Exception in) .*|{MARKER} {MARKER})$"
)
LOGS = ("hex.log", "printed.log", "jit.xml", "crash.log", "abort.log")
CHECKED = ("mix", "poke", "--vectorised", "--no-allocation", "--no-range-checks", "--inlined")
VIEWS = ("--html page.html", "--full --why --bytecode --explain", "--json", "--brief --save saved")


@pytest.fixture(scope="module")
def folder(machine_jdk, host_plugin, tmp_path_factory):
    """With the program's jar, and each kind of log that it can leave."""
    folder = tmp_path_factory.mktemp("secretive")
    run(machine_jdk / "bin/javac", "-d", folder, Path(__file__).with_name("Secretive.java"))
    jar = ("cfe", folder / "app.jar", "Secretive", "-C", folder, "Secretive.class")
    run(machine_jdk / "bin/jar", *jar)

    def java(ending, *flags, **variables):
        command = [machine_jdk / "bin/java", "-XX:-CreateCoredumpOnCrash", DIAGNOSTIC, *flags]
        return subprocess.run(
            [*command, *arguments(folder, ending)],
            env=os.environ | ENVIRONMENT | variables,
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        ).stdout

    (folder / "hex.log").write_text(
        java("end", PRINT, "-XX:+LogCompilation", "-XX:LogFile=jit.xml")
    )
    printed = java("end", PRINT, LD_LIBRARY_PATH=str(host_plugin.parent))
    # The program's lines land between the JVM's, and at the end of them.
    printed = printed.replace("[Stub Code]", f"token={MARKER}\n[Stub Code]")
    (folder / "printed.log").write_text(
        printed.replace("{poll_return}", f"{{poll_return}}{MARKER}")
    )
    java("crash", "-XX:ErrorFile=crash.log")
    java("throw", "-XX:ErrorFile=abort.log", "-XX:AbortVMOnException=IllegalStateException")
    assert all(MARKER in (folder / name).read_text(errors="replace") for name in LOGS)
    return folder


def arguments(folder, ending):
    return ("-jar", *OPTIONS, folder / "app.jar", ending, MARKER)


@pytest.fixture(scope="module")
def running(folder, machine_jdk):
    command = [machine_jdk / "bin/java", *arguments(folder, "wait")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | ENVIRONMENT, **pipes) as jvm:
        assert jvm.stdout.readline() == jvm.stdout.readline()  # the second follows the loop
        yield jvm.pid


@pytest.fixture(scope="module")
def cores(folder, machine_jdk):
    """Of a store that has the marker in a register, a failed check, and a JVM that waits."""
    java, options = [machine_jdk / "bin/java", *dumps.SMALL], {"env": os.environ | ENVIRONMENT}
    abort = [DIAGNOSTIC, "-XX:AbortVMOnException=IllegalStateException"]
    found = {
        ending: dumps.crashed(
            [*java, *flags, *arguments(folder, ending)], folder / ending, **options
        )
        for ending, flags in (("store", []), ("throw", abort))
    }
    (waiting := folder / "wait").mkdir()
    options |= {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": waiting}
    command = [*java, *arguments(folder, "wait")]
    with subprocess.Popen(command, preexec_fn=dumps.allow_cores, **options) as jvm:
        assert jvm.stdout.readline() == jvm.stdout.readline()
        jvm.send_signal(signal.SIGABRT)
        jvm.wait()
    return found | {"wait": next(waiting.glob("*core*"))}


@pytest.fixture
def shown(hsdisctl, tmp_path):
    """Runs a command, checks all that it printed and wrote, and gives its output."""

    def check(*words, status=0):
        result = hsdisctl(*words, env=ENVIRONMENT, cwd=tmp_path, status=status)
        is_relaying = words[0] in ("asm", "check", "profile") and "--" in words
        errors = RELAYED.sub("", result.stderr) if is_relaying else result.stderr
        files = {x: x.read_text(errors="replace") for x in tmp_path.rglob("*") if x.is_file()}
        for place, text in {"stdout": result.stdout, "stderr": errors, **files}.items():
            assert re.findall(f".{{0,80}}(?:{MARKER}|{BOXED}|{IN_REGISTER})", text) == [], place
            may_list_code = words[0] not in ("bisect", "check") and "saved" not in Path(place).parts
            spellings = (str(NUMBER), f"{NUMBER:x}", NUMBER.to_bytes(6, "little").hex())
            assert may_list_code or not any(each in text for each in spellings), place
        return result.stdout

    return check


@pytest.mark.parametrize("log", LOGS)
def test_decode_and_explain(shown, hsdisctl, folder, log):
    for form in ("decode --explain", "decode --json", "explain", "explain --json"):
        assert shown(*form.split(), folder / log)
    assert MARKER in hsdisctl("decode", "--constants", folder / log).stdout


@pytest.mark.parametrize("log", ["printed.log", "jit.xml"])
@pytest.mark.parametrize("view", VIEWS)
def test_asm_on_a_log(shown, folder, log, view):
    assert "Secretive::mix" in shown("asm", "mix", *view.split(), "--log", folder / log)


@pytest.mark.parametrize("view", VIEWS)
def test_asm_on_a_run(shown, folder, view):
    assert "Secretive::mix" in shown("asm", "mix", *view.split(), "--", *arguments(folder, "end"))


def test_asm_shows_constants_when_asked(hsdisctl, folder):
    asked = hsdisctl("asm", "mix", "--full", "--constants", "--log", folder / "jit.xml").stdout
    assert all(each in asked for each in (MARKER, BOXED, f"{NUMBER:x}"))


def test_asm_on_a_program_that_fails(shown, folder):
    error = shown("asm", "mix", "--json", "--", *arguments(folder, "throw"), status=1)
    assert "java.lang.IllegalStateException" in error


@pytest.mark.needs("siblings")
@pytest.mark.parametrize("view", VIEWS)
def test_asm_on_a_running_jvm(shown, running, view):
    assert "Secretive::mix" in shown("asm", "mix", *view.split(), "--pid", running)


@pytest.mark.parametrize("view", ["", "--json"])
def test_check(shown, folder, view):
    for source in (("--log", folder / "jit.xml"), ("--", *arguments(folder, "end"))):
        assert "Secretive::mix" in shown("check", *CHECKED, *view.split(), *source, status=1)


def test_check_on_a_program_that_fails(shown, folder):
    error = shown("check", *CHECKED, "--json", "--", *arguments(folder, "throw"), status=1)
    assert "java.lang.IllegalStateException" in error


@pytest.mark.needs("siblings")
def test_check_on_a_running_jvm(shown, running):
    assert "Secretive::mix" in shown("check", *CHECKED, "--json", "--pid", running, status=1)


@pytest.mark.needs("cores")
@pytest.mark.parametrize("ending", ["store", "throw", "wait"])
def test_decode_on_a_core(shown, cores, ending):
    for form in ("--full", "--json"):
        assert "Secretive::main" in shown("decode", form, cores[ending])


@pytest.mark.needs("cores")
def test_a_cores_register_is_shown_when_asked(shown, hsdisctl, cores):
    assert "withheld" in shown("decode", "--brief", "--syntax", "intel", cores["store"])
    assert IN_REGISTER in hsdisctl("decode", "--constants", cores["store"]).stdout


@pytest.mark.needs("cores")
@pytest.mark.parametrize("view", VIEWS)
def test_asm_on_a_core(shown, cores, view):
    answer = shown("asm", "mix", "poke", *view.split(), "--core", cores["store"])
    assert "The JVM crashed in this code" in answer


@pytest.mark.needs("sampler")
@pytest.mark.parametrize("view", ["", "--json --html page.html"])
def test_profile(shown, folder, view):
    assert "-- JAVA_ARGS..." in shown("profile", *view.split(), "--", *arguments(folder, "spin"))


@pytest.mark.needs("sampler")
def test_profiles_that_are_kept_and_compared(shown, folder, tmp_path):
    run = ("--", *arguments(folder, "spin"))
    compared = shown("profile", "--save", "saved", "--vs-flag", "-XX:+UseSerialGC", *run)
    assert "UseSerialGC=false->true" in compared
    content = (tmp_path / "saved/hsdisctl-profile.json").read_text()
    assert '"withheld":' in content
    assert folder.name not in content
    for view in ("--json --vs-log saved", "--html saved/page.html --collapsed saved/stacks.txt"):
        assert "Secretive::mix" in shown("profile", "--log", "saved", *view.split())


@pytest.mark.parametrize(("ending", "view"), [("throw", ""), ("crash", "--json --report report")])
def test_bisect(shown, folder, ending, view):
    words = ("--switches", 0, *view.split(), "--", *arguments(folder, ending))
    assert shown("bisect", *words, status=None)


def test_the_commands_about_jdks(shown, running):
    for form in ((), ("--json",)):
        assert "app.jar" in shown("list", "--running", *form)
        assert shown("list", *form)
        assert shown("doctor", *form, status=None)
        assert shown("env", *form)
    shown("run", "--", "absent", MARKER, status=127)
