"""Runs the manual's examples, as typed, in a folder that has the files that they name."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.generate import ROOT, pages
from tests.docs.snippets import first_line_missing, python_examples, quoted_output, typed_commands
from tests.lab import jvms, libraries, plugins
from tests.lab.cache import ROOT as LAB
from tests.listing import logs
from tests.support.java import print_hashcode

# These are only parsed. Their features have tests of their own.
NOT_RUN = {
    "would change this machine's JDKs": r"install (--all|\d)|uninstall --all|/opt/jdk",
    "takes minutes, or upstream's archives": r"--recipe (llvm|jdk-)(?!.*--dry-run)",
    "is for another machine": r"/mnt/c|--from dist/|--host \S+$|-Xjit|jit\.log\.\d|powershell",
    "needs the user's project or tools": r"mvn|gradle|-cp |\.jar\b|kubectl|report\.txt|\bjq\b| LOG",
    "needs a profile of that project": r"profile --log",
    "needs a running JVM": r"--pid \d+",
    "needs a core": r"core\.\d+",
    "is the test command itself": r"python3 -m venv",
    "has a test of its own": r"Prices\.java",
}
README = ROOT / "README.md"
TUTORIAL = ROOT / "docs/tutorial.md"


def runnable(page):
    text = page.read_text("utf-8") if page != TUTORIAL else ""
    lines = [x for x in typed_commands(text) if not re.search("|".join(NOT_RUN.values()), x)]
    return lines + [shlex.join([sys.executable, "-c", each]) for each in python_examples(text)]


@pytest.fixture
def shell(host_plugin, tmp_path):
    home = tmp_path / "home"
    shutil.copytree(host_plugin.parent, home / "store" / host_plugin.parent.name)
    shutil.copytree(LAB / "downloads", home / "downloads", copy_function=os.symlink)
    shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")

    def run(line, jdk):
        folders = [Path(sys.executable).parent, jdk / "bin", os.environ["PATH"]]
        settings = {"PATH": os.pathsep.join(map(str, folders)), "JAVA_HOME": str(jdk)}
        settings |= {"HSDISCTL_HOME": str(home), "HOME": str(tmp_path)}
        return subprocess.run(
            line,
            shell=True,
            cwd=tmp_path,
            env=os.environ | settings,
            capture_output=True,
            text=True,
            check=False,
        )

    return run


def assert_as_quoted(page, line, result):
    quoted = quoted_output(page.read_text("utf-8")).get(line, ())
    assert first_line_missing(quoted, result.stdout) is None, result.stdout + result.stderr


def test_the_readmes_first_session(shell, jdk_copy):
    doctor, install, *_ = quoted_output(README.read_text("utf-8"))
    for line, status in ((doctor, 1), (install, 0)):
        result = shell(line, jdk_copy)
        assert result.returncode == status, result.stderr
        assert_as_quoted(README, line, result)


@pytest.mark.lab
@pytest.mark.needs("sampler")
def test_the_cause_that_two_pages_quote(shell):
    *_, line = quoted_output(README.read_text("utf-8"))
    result = shell(line, jvms.linux_jdk(21))
    for page in (README, ROOT / "docs/profile.md"):
        assert line in page.read_text("utf-8")
        assert_as_quoted(page, line, result)


@pytest.mark.lab
def test_the_tutorial(shell):
    for line in typed_commands(TUTORIAL.read_text("utf-8")):
        result = shell(line, jvms.linux_jdk(21))
        assert result.returncode == 0, result.stderr
        assert_as_quoted(TUTORIAL, line, result)


@pytest.mark.lab
@pytest.mark.parametrize("page", [page for page in pages() if runnable(page)], ids=lambda p: p.name)
def test_each_page(page, shell, plugin_for, tmp_path):
    jdk = jvms.copy_jdk(jvms.linux_jdk(21), tmp_path / "jdk")
    for version in jvms.LINUX_VERSIONS:
        (tmp_path / ".jdks").mkdir(exist_ok=True)
        (tmp_path / f".jdks/{version}").symlink_to(jvms.linux_jdk(version))
    shutil.copy(Path(jvms.__file__).with_name("programs") / "Foo.java", tmp_path)
    libraries.build(tmp_path / "hsdis-aarch64.dll", "aarch64-windows", exports=[plugins.ENTRY])
    (tmp_path / "hotspot.log").write_text(print_hashcode(jdk))
    logging = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation")
    log = f"-XX:LogFile={tmp_path}/hotspot_pid1234.log"
    subprocess.run([jdk / "bin/java", *logging, log, "-version"], check=True)
    (tmp_path / "hs_err_pid1234.log").write_text(logs.crash_report([jdk / "bin/java"], tmp_path))
    (tmp_path / "crashes").mkdir()
    for name in ("hs_err_pid1.log", "hs_err_pid7.log"):
        shutil.copy(tmp_path / "hs_err_pid1234.log", tmp_path / "crashes" / name)

    if "--target aarch64-windows --output" in page.read_text("utf-8"):  # it need not compile again
        built = plugin_for("aarch64-windows").parent
        shutil.copytree(built, tmp_path / "home/store" / built.name)

    for line in runnable(page):
        result = shell(line, jdk)
        allowed = (0, 1) if "Not ok: not-installed" in result.stdout else (0,)
        assert result.returncode in allowed, f"{line}\n{result.stdout[-2000:]}{result.stderr}"
        assert_as_quoted(page, line, result)
