"""A build's plan and its result."""

from pathlib import Path

from hsdisctl import process
from hsdisctl.build.engine import Built
from hsdisctl.build.plan import Plan, recipes_for
from hsdisctl.build.recipe import Recipe
from hsdisctl.cli.output import print_json, say
from hsdisctl.jdk import manifest


def show_plan(plan: Plan, as_json: bool) -> None:
    if as_json:
        steps = [{"name": step.name, "commands": step.describe()} for step in plan.steps]
        inputs = {source.name: source.identity for source in plan.sources}
        print_json(_common(plan) | {"inputs": inputs, "steps": steps, "missing": plan.missing})
        return
    say((f"Plan: {plan.recipe.name} for {plan.request.target}", "bold"), f", in {plan.work}")
    for source in plan.sources:
        say(f"  input: {source} ", (f"(SHA-256 {source.identity})", "dim"))
    for number, step in enumerate(plan.steps, 1):
        say((f"{number}. {step.name}", "bold"))
        for line in step.describe():
            say(f"   {line}")
    if plan.missing:
        say(("Missing on this machine: ", "warning"), ", ".join(plan.missing))


def show_built(plan: Plan, built: Built, path: Path, as_json: bool) -> None:
    sha256 = built.entry.files[path.name]
    request = plan.request
    if as_json:
        result = {"path": path, "sha256": sha256, "cached": built.cached}
        print_json(
            _common(plan) | result | {"files": [path.with_name(n) for n in built.entry.files]}
        )
        return
    say(("Already built " if built.cached else "Built ", "good"), (str(path), "bold"))
    say(f"  target   {request.target}")
    say(f"  recipe   {plan.recipe.name}: {plan.recipe.summary}")
    say(f"  serves   {served_jdks(plan.recipe)}")
    if request.jdk:
        say(f"  JDK      {request.jdk}")
    say(f"  sha256   {sha256}")
    if others := _other_recipes(plan):
        say(f"  others   --recipe {', '.join(others)}")
    say("Next: ", (process.quote(["hsdisctl", "install", "--from", path]), "command"))


def served_jdks(recipe: Recipe) -> str:
    majors = [row.major for row in manifest.rows() if recipe.serves(row)]
    return f"JDK {majors[0]} to {majors[-1]}"


def _common(plan: Plan) -> dict[str, object]:
    majors = dict.fromkeys(row.major for row in manifest.rows() if plan.recipe.serves(row))
    return {
        "target": plan.request.target,
        "recipe": plan.recipe.name,
        "serves": list(majors),
        "other_recipes": _other_recipes(plan),
    }


def _other_recipes(plan: Plan) -> list[str]:
    names = recipes_for(plan.request.target, plan.request.row)
    return [name for name in names if name != plan.recipe.name]
