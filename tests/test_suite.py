"""No test is lost: some nox session runs each one, and none skips where it could run."""

import ast
import json
import os
import subprocess
import sys
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]

COLLECT = """
import json, pytest

class Report:
    def pytest_collection_finish(self, session):
        print(json.dumps({x.nodeid: [y.name for y in x.iter_markers()] for x in session.items}))

options = ["--collect-only", "--assert=plain", "-qqq", "-m", "", "-p", "no:cacheprovider"]
raise SystemExit(pytest.main(options, [Report()]))
"""


def selections(project):
    """The `-m` expression of each nox session that runs pytest on all the tests."""
    settings = tomllib.loads((project / "pyproject.toml").read_text())
    defaults = settings["tool"]["pytest"]["ini_options"]["addopts"]
    for call in ast.walk(ast.parse((project / "noxfile.py").read_text())):
        if isinstance(call, ast.Call) and ast.unparse(call).startswith("session.run('pytest'"):
            given = [each for each in call.args[1:] if ast.unparse(each) != "*session.posargs"]
            if all(isinstance(each, ast.Constant) for each in given):
                words = [*defaults, *(each.value for each in given)]
                if not any(word.startswith(("tests", "-k")) for word in words):
                    yield [words[n + 1] for n, word in enumerate(words) if word == "-m"][-1]


def never_run(project):
    """The files with tests that pytest does not collect, and the tests that no session selects."""
    command = [sys.executable, "-c", COLLECT]
    result = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    markers_of = json.loads(next(x for x in result.stdout.splitlines() if x.startswith("{")))

    sources = (project / "tests").rglob("*.py")
    written = [each for each in sources if b"\ndef test_" in b"\n" + each.read_bytes()]
    lost = {each.relative_to(project).as_posix() for each in written}
    lost -= {test.partition("::")[0] for test in markers_of}
    expressions = list(selections(project))
    for test, markers in markers_of.items():
        has_marker = defaultdict(bool, dict.fromkeys(markers, True))
        if not any(eval(expression, {}, has_marker) for expression in expressions):
            lost.add(test)
    return lost


def test_every_test_is_run_by_some_nox_session():
    assert never_run(PROJECT) == set()


def test_a_lost_test_is_noticed(tmp_path):
    plain = "def test_it(): pass"
    files = {
        "pyproject.toml": '[tool.pytest.ini_options]\naddopts = ["-m", "not lab and not slow"]',
        "noxfile.py": 'session.run("pytest"); session.run("pytest", "-m", "lab")',
        "tests/test_plain.py": plain,
        "tests/test_lab.py": f"import pytest\n@pytest.mark.lab\n{plain}",
        "tests/test_slow.py": f"import pytest\n@pytest.mark.slow\n{plain}",
        "tests/build/test_hidden.py": plain,
        "tests/misnamed.py": plain,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    lost = {"tests/test_slow.py::test_it", "tests/build/test_hidden.py", "tests/misnamed.py"}
    assert never_run(tmp_path) == lost


@pytest.mark.parametrize(("checking", "summary"), [("", "2 skipped"), ("1", "1 failed, 1 xfailed")])
def test_a_needless_skip_fails_when_skips_are_checked(checking, summary, tmp_path):
    (tmp_path / "conftest.py").write_text(
        "from tests.support import kernel\n"
        "from tests.support.kernel import pytest_collection_modifyitems, pytest_configure\n"
        "kernel.refusal = lambda need: 'refused'"
    )
    (tmp_path / "test_two.py").write_text(
        "import pytest\n"
        "pytestmark = pytest.mark.needs('perf')\n"
        "def test_that_could_run(): pass\n"
        "def test_that_is_refused(): raise PermissionError"
    )
    settings = {
        "HSDISCTL_TEST_CHECK_SKIPS": checking,
        "PYTHONPATH": str(PROJECT),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    command = [sys.executable, "-m", "pytest", "-q"]
    result = subprocess.run(
        command, cwd=tmp_path, env=os.environ | settings, capture_output=True, check=False
    )
    assert summary in result.stdout.decode()
