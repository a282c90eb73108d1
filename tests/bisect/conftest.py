import json
import subprocess

import pytest

from tests.bisect import programs


@pytest.fixture(scope="session")
def classes(machine_jdk, tmp_path_factory):
    return programs.compile_all(machine_jdk, tmp_path_factory.mktemp("faults"))


@pytest.fixture
def faults(classes):
    return lambda how, *flags: [*programs.FLAGS, *flags, "-cp", str(classes), "Faults", how]


@pytest.fixture
def user_folder(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "tmp").mkdir()
    return tmp_path / "project"


@pytest.fixture
def bisect(hsdisctl, user_folder, tmp_path):
    """The JSON of one search. It must leave nothing but the report and what the program `makes`."""

    def run(*arguments, status=1, constants=True, makes=(), **options):
        arguments = ("--constants", *arguments) if constants else arguments
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        before = set(user_folder.iterdir())
        options |= {
            "cwd": user_folder,
            "env": {"TMPDIR": tmp_path / "tmp", **options.get("env", {})},
        }
        answer = json.loads(
            hsdisctl("bisect", "--json", *arguments, status=status, **options).stdout
        )
        assert set(user_folder.iterdir()) == before | {user_folder / name for name in makes}
        assert not [it for it in (tmp_path / "tmp").iterdir() if "hsdisctl-bisect-" not in it.name]
        return answer

    return run
