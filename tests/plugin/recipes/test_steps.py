"""The steps of a recipe, their variables, and the folder that they run in."""

import pytest

from hsdisctl.errors import InputError
from hsdisctl.plugin.recipes import workspace as module
from hsdisctl.plugin.recipes.hosts import Host, shells
from hsdisctl.plugin.recipes.steps import Link, RunStep, Write
from hsdisctl.plugin.recipes.variables import Variables, facts_of, holds
from hsdisctl.plugin.recipes.workspace import StepFailedError, Workspace
from hsdisctl.target import Target, parse_target


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path, tmp_path / "log")


def shell(script, **more):
    return RunStep("step", (("sh", "-c", script),), **more)


def test_a_command_runs_in_its_folder_without_the_users_compiler_flags(workspace, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O0")
    monkeypatch.setenv("CFLAGS_OF_MINE", "kept")
    progress = []
    step = shell('echo "[2/5] $CFLAGS,$CFLAGS_OF_MINE,$TMPDIR,$PWD"', folder="a/b")
    step.run(workspace, lambda *count: progress.append(count))
    folder = workspace.folder
    assert workspace.log.read_text().endswith(f"\n[2/5] ,kept,{folder},{folder}/a/b\n")
    assert progress == [(2, 5)]
    assert step.describe(" ".join)[0] == "cd a/b"


@pytest.mark.parametrize(
    ("script", "details", "step"),
    [
        ("seq 10", tuple(map(str, range(3, 11))), "The whole output is in"),
        ("echo a; echo Error: b; echo c", ("Error: b",), "The whole output is in"),
        ("echo No space left", ("No space left",), "The disk is full"),
    ],
)
def test_a_failure_quotes_its_errors_or_else_its_end(script, details, step, workspace):
    with pytest.raises(StepFailedError, match="sh failed with status 3") as caught:
        shell(f"{script}; exit 3").run(workspace, print)
    assert caught.value.details[1:] == details
    assert caught.value.next_step.startswith(step)


@pytest.mark.parametrize("executable", [False, True])
def test_a_file_is_written_and_linked(executable, workspace):
    Write("step", "text", ("a/b/file",), executable).run(workspace, print)
    for folder in ("gone", workspace.folder / "a/b"):
        Link("step", str(folder), "c/link").run(workspace, print)
    file = workspace.folder / "c/link/file"
    assert (file.read_text(), bool(file.stat().st_mode & 0o100)) == ("text", executable)


@pytest.mark.parametrize(("gigabytes", "jobs"), [(0, 1), (3, 3), (64, 8)])
def test_each_job_gets_a_core_and_a_gigabyte(gigabytes, jobs, monkeypatch):
    monkeypatch.setattr(module, "cores", lambda: 8)
    monkeypatch.setattr(module, "_memory_limits", lambda: [gigabytes << 30, 1 << 40])
    assert module.jobs.__wrapped__() == jobs


def test_a_list_is_spread_and_a_fact_is_taken_literally():
    variables = Variables({"work": "${odd}"}, {"dirs": ("a", "${work}"), "none": ()})
    assert variables.words(["-I${dirs}", "-D${none}"]) == ["-Ia", "-I${odd}"]
    assert variables.text("<${dirs}>") == "<a ${odd}>"
    with pytest.raises(InputError, match="not defined for this build"):
        variables.text("${odd}")


@pytest.mark.parametrize(
    ("target", "cross"),
    [("x86_64-linux", "no"), ("arm-linux", "cpu"), ("x86_64-linux-musl", "system")],
)
def test_a_condition_needs_one_pattern_of_every_fact(target, cross):
    facts = facts_of(parse_target(target), parse_target("x86_64-linux"), "zig", False)
    assert holds({"cross": ("other", cross), "os": ("lin*",), "backend": ("source",)}, facts)
    assert not holds({"cross": (cross,), "unheard-of": ("*",)}, facts)


@pytest.mark.parametrize(
    ("name", "path"), [("cygwin", "/cygdrive/d/a b"), ("msys2", "/d/a b"), ("wsl", "/mnt/d/a b")]
)
def test_a_windows_path_in_each_unix_shell(name, path):
    assert (shells()[name].spell(r"D:\a b"), shells()[name].spell(r"a\b")) == (path, "a/b")
    host = Host(parse_target("x86_64-windows"), name)
    assert host.in_shell(["make", "a b"], path)[1:] == ("-lc", f"cd '{path}' && make 'a b'")
    assert (host.shell, host.quote(["x", "a b"])) == (shells()[name], 'x "a b"')


def test_a_host_that_is_not_built_for_compiles_natively():
    facts = facts_of(parse_target("x86_64-linux"), Target("sparc", "linux"), "zig", False)
    assert (facts["host.triple"], "host.cpu.llvm" in facts) == ("native", False)
