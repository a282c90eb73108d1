"""Each way of starting a program, with a fault of the JIT, a fault of its own, and none."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.bisect import programs
from tests.lab import jvms, languages, maven
from tests.lab.cache import run

MANUAL = Path(__file__).parents[2] / "docs/bisect.md"
JUNIT = "junit:junit:4.13.2"
SUREFIRE = "<artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version>"
VERDICTS = {"first": "jit", "always": "not-jit", "never": "not-reproduced"}
each_fault = pytest.mark.parametrize("fault", VERDICTS)


def status_for(fault):
    return int(fault != "never")


def script(folder, text):
    (folder / "start.sh").write_text(f"#!/bin/sh\njava -version\n{text}\n")
    (folder / "start.sh").chmod(0o755)
    return ["./start.sh"]


@pytest.mark.lab
@each_fault
@pytest.mark.parametrize("start", ["plain", "jar", "argument-file", "own-jit-options"])
def test_java_and_scripts(start, fault, bisect, faults, classes, machine_jdk, user_folder):
    words = faults(fault)
    if start == "jar":
        run(machine_jdk / "bin/jar", "cfe", user_folder / "app.jar", "Faults", "-C", classes, ".")
        words = [*programs.FLAGS, "-jar", "app.jar", fault]
    elif start == "argument-file":
        (user_folder / "arguments").write_text(shlex.join(words))
        words = ["@arguments"]
    elif start == "own-jit-options":
        own = ["-Xmixed", "-XX:TieredStopAtLevel=4", "-XX:CompileCommand=compileonly,Faults::*"]
        words = script(user_folder, f"exec java {shlex.join([*own, *words])}")
    answer = bisect("--switches", "0", "--", *words, status=status_for(fault))
    assert answer["verdict"] == VERDICTS[fault]
    assert answer["methods"] == (["Faults::first"] if fault == "first" else [])


@pytest.mark.lab
@each_fault
def test_a_script_that_clears_the_environment(fault, bisect, faults, user_folder):
    words = script(user_folder, f'exec env -i "$JAVA_HOME/bin/java" {shlex.join(faults(fault))}')
    error = bisect("--", *words, status=2)["error"]
    assert "no JVM that it started ran a program with hsdisctl's flags" in error["message"]


def example_with(word):
    """The arguments of the manual's example, as it is written."""
    examples = map(shlex.split, re.findall(r"(?m)^hsdisctl bisect (.*)", MANUAL.read_text()))
    return next(words for words in examples if word in words)


@pytest.fixture
def project(user_folder):
    (user_folder / "src/test/java").mkdir(parents=True)
    shutil.copy(programs.HERE / "cases/SumTest.java", user_folder / "src/test/java")
    return user_folder


@pytest.fixture
def search(bisect):
    def search(words, fault, makes, status=None, **env):
        status = status_for(fault) if status is None else status
        options = {"status": status, "makes": makes, "env": {"FAULT": fault, **env}}
        return bisect("--jdk", jvms.linux_jdk(21), *words, timeout=3000, **options)

    return search


@pytest.mark.heavy
@each_fault
def test_maven(fault, search, project):
    settings = (
        f"<plugin>{SUREFIRE}<configuration><argLine>-Xbatch</argLine></configuration></plugin>"
    )
    build = f"<build><plugins>{settings}</plugins></build></project>"
    (project / "pom.xml").write_text(maven.pom(JUNIT).replace("</project>", build))
    # The machine's own Java downloads the plugins, since it knows the machine's certificates.
    run(*maven.command(), "test", "-Dmaven.test.failure.ignore", cwd=project)
    shutil.rmtree(project / "target")
    (project / ".mvn").mkdir()
    (project / ".mvn/maven.config").write_text("\n".join([*maven.command()[1:], "--offline"]))
    (project / ".mvn/jvm.config").write_text("-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    answer = search(example_with("mvn"), fault, ["target"])
    assert answer["verdict"] == VERDICTS[fault]
    assert answer["methods"] == (["SumTest::describe"] if fault == "first" else [])
    reports = project / "target/surefire-reports"
    assert not list(reports.glob("*.dump*"))
    assert ("FAILURE" in (reports / "SumTest.txt").read_text()) == (fault != "never")


@pytest.fixture
def gradle(search, project, tmp_path):
    """The real wrapper would download Gradle, so this one starts the lab's."""
    (project / "gradlew").write_text(f'#!/bin/sh\nexec {languages.gradle()} --offline "$@"\n')
    (project / "gradlew").chmod(0o755)
    (project / "gradle.properties").write_text(
        "org.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    )
    (project / "build.gradle").write_text(f"""
        plugins {{ id 'java' }}
        dependencies {{ testImplementation fileTree('{maven.jars("junit-4", JUNIT)}') }}
        test {{ jvmArgs '-Xbatch' }}
    """)
    home = tmp_path / "gradle"
    return lambda *given, **options: search(
        *given, [".gradle", "build"], GRADLE_USER_HOME=home, **options
    )


def assert_a_plain_run_fails(project, tmp_path):
    env = {"JAVA_HOME": jvms.linux_jdk(21), "GRADLE_USER_HOME": tmp_path / "gradle"}
    command = ["env", *(f"{name}={value}" for name, value in env.items()), "./gradlew"]
    plain = subprocess.run([*command, "--no-daemon", "test"], cwd=project, capture_output=True)
    assert b"SumTest > adds FAILED" in plain.stdout


@pytest.mark.heavy
@each_fault
def test_gradle(fault, gradle, project, tmp_path):
    answer = gradle(example_with("./gradlew"), fault)
    assert answer["verdict"] == VERDICTS[fault]
    assert answer["methods"] == (["SumTest::describe"] if fault == "first" else [])
    if fault == "first":
        assert_a_plain_run_fails(project, tmp_path)


@pytest.mark.heavy
def test_gradle_without_rerun(gradle, project, tmp_path):
    error = gradle(example_with("./gradlew")[:-1], "first", status=2)["error"]
    assert "Gradle took :test for up to date" in error["message"]
    assert "--rerun" in error["next_step"]
    assert_a_plain_run_fails(project, tmp_path)
