"""The engine, on a recipe that copies a ready-made library."""

import re
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from hsdisctl import files
from hsdisctl.errors import HsdisctlError
from hsdisctl.plugin.recipes import engine, runner, store, workspace
from hsdisctl.plugin.recipes.script import write_script
from hsdisctl.target import host
from tests.lab import libraries
from tests.plugin.recipes.conftest import ENTRY
from tests.support.progress import Recorder


def run(shipped, prefix, recorder=None):
    recorder = recorder or Recorder()
    return engine.build(shipped.plan("copy", prefix=prefix), recorder), recorder


def test_a_second_build_comes_from_the_store(shipped, prefix):
    first, second = run(shipped, prefix), run(shipped, prefix)
    assert first[1].steps == ["Make the tool", "First", "Second", "Inspect and store"]
    assert (first[0].cached, second[0].cached, second[1].steps) == (False, True, [])
    assert list(first[0].entry.inputs) == ["prefix"]
    assert not list(shipped.home.glob("work/*"))


def test_a_rebuild_passes_over_the_store(shipped, prefix):
    run(shipped, prefix)
    recorder = Recorder()
    built = engine.build(shipped.plan("copy", prefix=prefix), recorder, rebuild=True)
    assert not built.cached
    assert "Second" in recorder.steps


def test_a_stage_is_kept_until_what_it_reads_changes(shipped, prefix):
    run(shipped, prefix)
    shipped.append("plugin/hsdis.c", "\n")
    assert run(shipped, prefix)[1].steps[0] == "First"
    shipped.append("plugin/hsdis.c", "\n")
    shipped.append("plugin/decoder.h", "\n")
    assert run(shipped, prefix)[1].steps[0] == "Make the tool"


def test_a_file_that_only_a_stage_reads_is_in_the_store_key(shipped, prefix):
    before = shipped.plan("copy", prefix=prefix).name
    shipped.append("plugin/decoder.h", "\n")
    assert shipped.plan("copy", prefix=prefix).name != before


def test_an_interrupted_build_resumes(shipped, prefix):
    with pytest.raises(KeyboardInterrupt):
        run(shipped, prefix, Recorder(interrupt_at="Second"))
    assert not list(shipped.home.glob("store/*"))
    assert run(shipped, prefix)[1].steps == ["Second", "Inspect and store"]


def test_resuming_remakes_a_stage_that_was_cleaned_away(shipped, prefix):
    with pytest.raises(KeyboardInterrupt):
        run(shipped, prefix, Recorder(interrupt_at="First"))
    next(shipped.home.glob("tools/tool-*")).rename(shipped.home / "gone")
    assert run(shipped, prefix)[1].steps[:2] == ["Make the tool", "First"]


def test_a_failed_step_shows_its_command_and_log_and_is_not_resumed(shipped, prefix):
    (prefix / "lib/plugin").unlink()
    with pytest.raises(HsdisctlError, match="Second: cp failed with status 1") as failure:
        run(shipped, prefix)
    assert failure.value.details[0].startswith("$ cp ")
    assert "cannot stat" in failure.value.details[1]
    assert str(next(shipped.home.glob("logs/*"))) in failure.value.next_step
    assert not list(shipped.home.glob("work/*"))


def test_a_library_without_the_entry_point_is_discarded(shipped, prefix):
    libraries.build(prefix / "lib/plugin", exports=["other"])
    with pytest.raises(HsdisctlError, match=f"does not export {ENTRY}"):
        run(shipped, prefix)
    assert not list(shipped.home.glob("store/*"))


def test_libraries_from_the_prefix_travel_with_the_plugin(shipped, prefix, tmp_path):
    libraries.build(prefix / "lib/plugin", exports=[ENTRY], imports={"libdirect.so": ["a"]})
    needs = {"libindirect.so": ["b"], "libsystems.so": ["c"]}
    libraries.build(prefix / "lib/libdirect.so", exports=["a"], imports=needs)
    libraries.build(prefix / "lib/libindirect.so", exports=["b"])
    libraries.build(prefix / "lib/libunused.so", exports=["d"])
    built, recorder = run(shipped, prefix)
    built.entry.copy_to(tmp_path / "out")
    assert sorted(path.name for path in tmp_path.glob("out/lib*")) == [
        "libdirect.so",
        "libindirect.so",
    ]
    assert recorder.notes == ["libsystems.so must be installed wherever this plugin runs."]


SHELL_STEP = """
[[steps]]
do = "link"
name = "Link"
folder = "${prefix}"
to = "installed"

[[steps]]
do = "run"
name = "Unquoted"
shell = true
commands = [["sh", "-c", "test -e $(pwd -P)/installed/lib/plugin && pwd -P"]]
"""


@pytest.mark.parametrize("name", ["a home", "Zoë", "R&D", "long" * 30])
def test_unix_commands_get_a_plain_folder_that_is_then_removed(name, shipped, prefix, monkeypatch):
    shipped.append("build/copy.toml", SHELL_STEP)
    home = prefix.with_name(name)
    monkeypatch.setenv("HSDISCTL_HOME", str(home))
    prefix = prefix.rename(prefix.with_name("a prefix"))
    run(shipped, prefix)
    folder = Path(next(home.glob("logs/*")).read_text().splitlines()[-1])
    assert re.fullmatch(r"[\w/.-]{1,86}", str(folder), re.ASCII)
    assert not folder.exists()
    assert (prefix / "lib/plugin").exists()
    assert list(home.glob("tools/tool-*/made"))


def test_an_interrupted_build_outside_the_cache_leaves_nothing(shipped, prefix, monkeypatch):
    shipped.append("build/copy.toml", SHELL_STEP)
    monkeypatch.setenv("HSDISCTL_HOME", str(prefix.with_name("a home")))
    plan, recorder = shipped.plan("copy", prefix=prefix), Recorder(interrupt_at="Unquoted")
    with pytest.raises(KeyboardInterrupt):
        engine.build(plan, recorder)
    assert (plan.work.exists(), recorder.notes) == (False, [])


def test_ninja_lines_move_the_bar(shipped, prefix):
    script = "print('[1/4] a'); print('[3/4] b')"
    step = f'[[steps]]\ndo = "run"\nname = "N"\ncommands = [["{sys.executable}", "-c", "{script}"]]'
    shipped.append("build/copy.toml", step)
    assert run(shipped, prefix)[1].reports == [(1, 4), (3, 4)]


def test_a_recipes_key_ignores_the_files_of_other_recipes(shipped):
    before = {name: shipped.plan(name).name for name in ("capstone", "llvm")}
    shipped.append("plugin/llvm/decoder/cpu.h", "\n")
    assert shipped.plan("capstone").name == before["capstone"]
    assert shipped.plan("llvm").name != before["llvm"]
    shipped.append("plugin/hsdis.c", "\n")
    assert shipped.plan("capstone").name != before["capstone"]
    assert before["capstone"].startswith(f"capstone-{host()}-")


@pytest.mark.parametrize(("gigabytes", "expected"), [(0, 1), (3, 3), (64, 16)])
def test_jobs_follow_cores_and_memory(gigabytes, expected, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: range(16))
    monkeypatch.setattr(workspace, "_memory_limits", lambda: [gigabytes << 30])
    assert workspace.jobs.__wrapped__() == expected


def while_waiting_for(lock, work, monkeypatch):
    @contextmanager
    def locked(path):
        if path.name == lock:
            work()
        yield

    monkeypatch.setattr(files, "locked", locked)


def test_what_another_process_built_during_the_wait_is_taken(shipped, prefix, monkeypatch):
    plan = shipped.plan("copy", prefix=prefix)
    entry = plan.name, "copy", host(), {host().plugin_name: b"theirs"}, {}
    while_waiting_for(plan.name, lambda: store.add(*entry), monkeypatch)
    built = engine.build(plan)
    assert (built.cached, built.entry.library.read_bytes()) == (True, b"theirs")


def test_a_stage_that_another_build_made_during_the_wait_is_not_run(shipped, prefix, monkeypatch):
    (stage,) = write_script(shipped.plan("copy", prefix=prefix)).stages
    while_waiting_for(
        stage.folder.name, lambda: files.write(stage.folder / "made", b""), monkeypatch
    )
    assert run(shipped, prefix)[1].steps == ["First", "Second", "Inspect and store"]


def test_a_stage_resumes_at_its_own_step(shipped, prefix):
    shipped.append("build/copy.toml", '[[stages.steps]]\ndo = "run"\nname = "More"\ncommands = []')
    with pytest.raises(KeyboardInterrupt):
        run(shipped, prefix, Recorder(interrupt_at="More"))
    assert run(shipped, prefix)[1].steps[:2] == ["More", "First"]


def test_a_result_that_is_no_library_is_discarded_with_the_reason(shipped, prefix):
    (prefix / "lib/plugin").write_text("words")
    with pytest.raises(HsdisctlError, match="that copy built is a text file"):
        run(shipped, prefix)


def test_the_systems_own_libraries_neither_travel_nor_need_a_note(shipped, prefix, monkeypatch):
    recipe = (shipped.root / "recipes/build/copy.toml").read_text()
    shipped.write("build/copy.toml", recipe.replace('/lib"]', '/lib", "/lib", "/usr/lib"]'))
    searched = []
    monkeypatch.setattr(
        runner, "run_time_libraries", lambda _, __, at: searched.extend(at) or ({}, ["libz.so.1"])
    )
    assert (run(shipped, prefix)[1].notes, searched) == ([], [prefix / "lib"])


def test_a_source_that_is_unpacked_already_is_not_fetched(shipped, prefix, monkeypatch):
    shipped.append("build/copy.toml", '[[inputs]]\nname = "zig"\nunpack = []')
    monkeypatch.setattr(runner, "missing_parts", lambda *_: [])
    assert run(shipped, prefix)[1].steps[0] == "Make the tool"
