"""Fixtures that keep every test away from the user's JDKs and folders."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.target import host
from tests.lab import jvms
from tests.lab.cache import ROOT
from tests.support import forked
from tests.support.kernel import pytest_collection_modifyitems, pytest_configure  # noqa: F401

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")
# Else each worker parses every module for constants to try, and any edit changes the examples.
providers.is_local_module_file = lambda path: False

CORPUS = Path(__file__).parents[2] / "shared/corpus"


@pytest.fixture(scope="session")
def shared_home(tmp_path_factory, worker_id):
    """One temporary HSDISCTL_HOME for the whole run, so that each plugin is built once."""
    base = tmp_path_factory.getbasetemp()
    home = (base if worker_id == "master" else base.parent) / "hsdisctl-home"
    home.mkdir(exist_ok=True)
    (ROOT / "downloads").mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):  # another worker was first
        (home / "downloads").symlink_to(ROOT / "downloads")
    return home


@pytest.fixture(autouse=True)
def isolated(shared_home, machine_jdk, monkeypatch):
    monkeypatch.setenv("PATH", str(machine_jdk / "bin"), prepend=os.pathsep)
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("HSDISCTL_HOME", str(shared_home))
    for name in ("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "LD_LIBRARY_PATH"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def hsdisctl(shared_home, pytestconfig):
    """Runs the real command. It must exit with `status` (None: any), and never with a traceback.

    The heavy tests start an interpreter each time, so that a command's own imports are tested too.
    """
    may_fork = "not heavy" in pytestconfig.option.markexpr

    def run(*arguments, status=0, env=None, timeout=900, **options):
        words = list(map(str, arguments))
        settings = os.environ | {"HSDISCTL_HOME": shared_home} | (env or {})
        environment = {name: str(value) for name, value in settings.items() if value is not None}
        if may_fork and forked.can_run(environment, options):
            result = forked.run(words, environment, timeout, **options)
        else:
            result = subprocess.run(
                [sys.executable, "-m", "hsdisctl", *words],
                env=environment,
                capture_output=True,
                encoding="utf-8",
                timeout=timeout,
                check=False,
                **options,
            )
        assert "Traceback (most recent" not in result.stderr, result.stderr
        assert status in (None, result.returncode), result.stdout[-3000:] + result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def plugin_for(hsdisctl):
    """The default recipe's plugin for a target, in the store."""

    @cache
    def build(target):
        return Path(json.loads(hsdisctl("build", "--target", target, "--json").stdout)["path"])

    return build


@pytest.fixture(scope="session")
def host_plugin(plugin_for):
    return plugin_for(str(host()))


@pytest.fixture(scope="session")
def machine_jdk(tmp_path_factory):
    """This machine's JDK, less any plugin that it has. Tests share it, so none changes it."""
    home = choose_jdk(None).home
    return jvms.copy_jdk(home, tmp_path_factory.mktemp("machine") / "jdk")


@pytest.fixture
def jdk_copy(machine_jdk, tmp_path):
    return jvms.copy_jdk(machine_jdk, tmp_path / "jdk")


@pytest.fixture(scope="session")
def corpus():
    if not CORPUS.is_dir():
        pytest.skip("the corpus of public logs is not beside this checkout")
    return CORPUS
