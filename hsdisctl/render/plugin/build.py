"""A build's plan and its result."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import to_builtins

from hsdisctl import process
from hsdisctl.cli.output import print_json, say
from hsdisctl.plugin.recipes.engine import Built, find
from hsdisctl.plugin.recipes.plan import BuildPlan
from hsdisctl.plugin.recipes.recipe import Recipe
from hsdisctl.plugin.recipes.store import NOTICE_SUFFIX

if TYPE_CHECKING:
    from hsdisctl.plugin.recipes.script import Script


def show_plan(plan: BuildPlan, as_json: bool) -> None:
    from hsdisctl.plugin.recipes.preflight import lacks
    from hsdisctl.plugin.recipes.script import write_script

    script, host = write_script(plan), plan.request.host
    missing = lacks(script) if host.is_here else []
    made = [stage for stage in script.stages if host.is_here and stage.folder.exists()]
    steps = [step for stage in script.stages if stage not in made for step in stage.steps]
    commands = [(step.name, step.describe(host.quote)) for step in (*steps, *script.steps)]
    if as_json:
        described = [{"name": name, "commands": lines} for name, lines in commands]
        details = {
            "host": host.target,
            "steps": described,
            "missing": list(map(to_builtins, missing)),
        }
        print_json(_common(plan) | details)
        return
    if host.is_here and (entry := find(plan)):
        say(f"Nothing has to be built: {entry.library} is at hand. With --rebuild:")
    title = f"Plan: {plan.recipe.name} for {plan.request.target} on {host.target}"
    say((title, "bold"), f", in {host.place(plan.work)}")
    for source in plan.sources:
        say(f"  input: {source} ", (f"(SHA-256 {source.identity})", "dim"))
    for stage in made:
        say(f"  built before: {stage.folder}")
    if not host.is_here:
        for need in _needs(script):
            say(f"  needs: {need}")
    for note in _notes(plan):
        say(f"  {note}")
    for number, (name, lines) in enumerate(commands, 1):
        say((f"{number}. {name}", "bold"))
        for line in lines:
            say(f"   {line}")
    for lack in missing:
        say(("Missing on this machine: ", "warning"), str(lack))


def show_built(plan: BuildPlan, built: Built, path: Path, as_json: bool) -> None:
    entry, request = built.entry, plan.request
    sha256 = entry.files[path.name]
    if as_json:
        result = {"path": path, "sha256": sha256, "cached": built.cached, "bundled": built.bundled}
        print_json(_common(plan) | result | {"files": [path.with_name(n) for n in entry.files]})
        return
    how = (
        "Came with hsdisctl: " if built.bundled else "Already built " if built.cached else "Built "
    )
    say((how, "good"), (str(path), "bold"))
    say(f"  target   {request.target}")
    say(f"  recipe   {plan.recipe.name}: {plan.recipe.summary}")
    for remark in plan.remarks:
        say(f"  {remark.label:8} {remark.text}")
    say(f"  serves   {served_jdks(plan.recipe)}")
    if request.jdk:
        say(f"  JDK      {request.jdk}")
    if note := source_note(plan):
        say(f"  source   {note}")
    if carried := [n for n in entry.files if n != path.name and not n.endswith(NOTICE_SUFFIX)]:
        say(f"  needs    {', '.join(carried)}, beside it")
    say(f"  sha256   {sha256}")
    if others := _other_recipes(plan):
        say(f"  others   --recipe {', '.join(others)}")
    if request.jdk and request.jdk.target == request.target:
        lead, words = "Next: ", [str(request.jdk.home), "--from", str(path)]
    else:
        lead, words = "Next, with your JDK's home: ", ["JDK", "--from", str(path)]
    say(lead, (process.quote(["hsdisctl", "install", *words]), "command"))


def served_jdks(recipe: Recipe) -> str:
    majors = recipe.served_majors()
    return f"JDK {majors[0]} to {majors[-1]}"


def source_note(plan: BuildPlan) -> str | None:
    """Why the source is not that of the JDK which was asked for."""
    source, row = plan.jdk_source, plan.request.row
    if not source or source.pin.major == row.major:
        return None
    used = f"JDK {source.pin.major}'s, whose plugin JDK {row.major} loads"
    if plan.recipe.name not in row.builds:
        return f"{used}: its own cannot build {plan.recipe.name}"
    return None if source.given else f"{used}; --source jdk=PATH builds its own"


def _needs(script: "Script") -> Iterator[str]:
    yield from (need.name for need in script.needs)
    if script.plan.request.toolchain == "msvc":
        yield "Visual Studio with the C++ workload, and Cygwin, MSYS2 or WSL"
    if script.boot_jdk:
        yield f"BOOT_JDK, a JDK {' or '.join(map(str, script.boot_jdk.majors))}"


def _notes(plan: BuildPlan) -> list[str]:
    note = source_note(plan)
    notes = (note and f"source: {note}", plan.recipe.warning, *map(str, plan.remarks))
    return list(filter(None, notes))


def _common(plan: BuildPlan) -> dict[str, object]:
    return {
        "target": plan.request.target,
        "recipe": plan.recipe.name,
        "toolchain": plan.request.toolchain,
        "serves": plan.recipe.served_majors(),
        "other_recipes": _other_recipes(plan),
        "inputs": plan.identities,
        "notes": _notes(plan),
    }


def _other_recipes(plan: BuildPlan) -> list[str]:
    return [name for name in plan.request.able_recipes() if name != plan.recipe.name]
