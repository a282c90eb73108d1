"""A build's plan and its result."""

from dataclasses import asdict
from pathlib import Path

from hsdisctl import process
from hsdisctl.build.engine import Built
from hsdisctl.build.plan import Plan
from hsdisctl.build.recipe import Recipe
from hsdisctl.build.store import NOTICE_SUFFIX
from hsdisctl.cli.output import print_json, say


def show_plan(plan: Plan, as_json: bool) -> None:
    from hsdisctl.build.preflight import lacks
    from hsdisctl.build.script import write_script

    script, host = write_script(plan), plan.request.host
    missing = lacks(script) if host.is_here else []
    made = [stage for stage in script.stages if host.is_here and stage.folder.exists()]
    steps = [step for stage in script.stages if stage not in made for step in stage.steps]
    commands = [(step.name, step.describe(host.quote)) for step in (*steps, *script.steps)]
    if as_json:
        described = [{"name": name, "commands": lines} for name, lines in commands]
        details = {"host": host.target, "steps": described, "missing": list(map(asdict, missing))}
        print_json(_common(plan) | details)
        return
    title = f"Plan: {plan.recipe.name} for {plan.request.target} on {host.target}"
    say((title, "bold"), f", in {host.place(plan.work)}")
    for source in plan.sources:
        say(f"  input: {source} ", (f"(SHA-256 {source.identity})", "dim"))
    for stage in made:
        say(f"  built before: {stage.folder}")
    if not host.is_here:
        for need in script.needs:
            say(f"  needs: {need.name}")
        if script.boot_jdk:
            say(f"  needs: BOOT_JDK, a JDK {' or '.join(map(str, script.boot_jdk.majors))}")
    for note in _notes(plan):
        say(f"  {note}")
    for number, (name, lines) in enumerate(commands, 1):
        say((f"{number}. {name}", "bold"))
        for line in lines:
            say(f"   {line}")
    for lack in missing:
        say(("Missing on this machine: ", "warning"), str(lack))


def show_built(plan: Plan, built: Built, path: Path, as_json: bool) -> None:
    entry, request = built.entry, plan.request
    sha256 = entry.files[path.name]
    if as_json:
        result = {"path": path, "sha256": sha256, "cached": built.cached}
        print_json(_common(plan) | result | {"files": [path.with_name(n) for n in entry.files]})
        return
    say(("Already built " if built.cached else "Built ", "good"), (str(path), "bold"))
    say(f"  target   {request.target}")
    say(f"  recipe   {plan.recipe.name}: {plan.recipe.summary}")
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


def source_note(plan: Plan) -> str | None:
    """Why the source is not that of the JDK which was asked for."""
    source, row = plan.jdk_source, plan.request.row
    if not source or source.pin.major == row.major:
        return None
    used = f"JDK {source.pin.major}'s, whose plugin JDK {row.major} loads"
    if plan.recipe.name not in row.builds:
        return f"{used}: its own cannot build {plan.recipe.name}"
    return None if source.given else f"{used}; --source jdk=PATH builds its own"


def _notes(plan: Plan) -> list[str]:
    note = source_note(plan)
    return list(filter(None, (note and f"source: {note}", plan.recipe.warning)))


def _common(plan: Plan) -> dict[str, object]:
    return {
        "target": plan.request.target,
        "recipe": plan.recipe.name,
        "serves": plan.recipe.served_majors(),
        "other_recipes": _other_recipes(plan),
        "inputs": plan.identities,
        "notes": _notes(plan),
    }


def _other_recipes(plan: Plan) -> list[str]:
    return [name for name in plan.request.able_recipes() if name != plan.recipe.name]
