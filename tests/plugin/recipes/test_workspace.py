"""What a build's commands are given, and what is kept of their output. None is really run."""

from pathlib import Path

import pytest

from hsdisctl import process
from hsdisctl.plugin.recipes.workspace import StepFailedError, Workspace
from tests.plugin.support import put

UNWANTED = (
    *("CC", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "CPATH", "LDFLAGS", "C_INCLUDE_PATH", "LIBRARY_PATH"),
    *("MAKEFLAGS", "MAKELEVEL", "ZIG_LIB_DIR", "CCC_OVERRIDE_OPTIONS", "SDKROOT", "CL", "_CL_"),
    *("_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"),
)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path, tmp_path / "log")


@pytest.fixture
def failure(workspace, monkeypatch):
    def of(output, timed_out=False):
        monkeypatch.setattr(process, "run", lambda *_, **__: process.Finished(1, output, timed_out))
        with pytest.raises(StepFailedError) as raised:
            workspace.run(["/bin/cc", "a b"], ".")
        return raised.value

    return of


def test_the_users_build_settings_are_dropped_and_scratch_files_stay_inside(workspace, monkeypatch):
    given, fine = {}, process.Finished(0, "", False)
    for name in (*UNWANTED, "LD_LIBRARY_PATH", "TMP"):
        monkeypatch.setenv(name, "the user's")
    monkeypatch.setattr(process, "run", lambda _, env, **__: given.update(env) or fine)
    workspace.run(["cc"], ".")
    assert [name for name, value in given.items() if value == "the user's"] == ["LD_LIBRARY_PATH"]
    assert {given[name] for name in ("TMPDIR", "TEMP", "TMP")} == {str(workspace.folder)}
    caches = {given[f"ZIG_{kind}_CACHE_DIR"] for kind in ("GLOBAL", "LOCAL")}
    assert caches == {str(workspace.folder / "zig-cache")}


def test_the_log_grows_by_each_command_and_its_output(workspace, failure):
    failure("one")
    failure("two")
    assert workspace.log.read_text() == "$ /bin/cc 'a b'\none\n$ /bin/cc 'a b'\ntwo\n"


def test_a_timeout_is_called_so_and_quotes_no_blank_or_endless_line(failure):
    error = failure("a\n  \n" + "b" * 400, timed_out=True)
    assert (error.message, error.details) == ("cc timed out.", ("$ /bin/cc 'a b'", "a", "b" * 300))


def test_each_wording_of_an_error_is_quoted(failure):
    errors = ("ERROR", "undefined a", "a not found", "cannot", "Could not", "no space")
    assert failure("\nfine\n".join(errors)).details[1:] == errors


@pytest.mark.parametrize("output", ["error.NoSpaceLeft", "Disk Quota exceeded"])
def test_each_wording_of_a_full_disk(output, workspace, failure):
    advice = f"The disk is full: free some space under {workspace.folder.parent} and retry."
    assert failure(output).next_step == advice


def test_matches_are_relative_and_sorted_as_text(workspace):
    for name in ("a/x", "b/x", "a-b/x"):
        put(workspace.folder / name)
    assert workspace.matching("*/x") == [Path("a-b/x"), Path("a/x"), Path("b/x")]
