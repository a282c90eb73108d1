"""A build's plan, its fetched inputs and its result."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from msgspec import to_builtins

from hsdisctl import paths, process
from hsdisctl.plugin.recipes.engine import Built, find
from hsdisctl.plugin.recipes.plan import BuildPlan
from hsdisctl.plugin.recipes.preflight import missing_prerequisites
from hsdisctl.plugin.recipes.recipe import Recipe
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.plugin.recipes.script import Script, SharedStage
from hsdisctl.plugin.recipes.sources import BuildInput
from hsdisctl.plugin.recipes.store import NOTICE_SUFFIX
from hsdisctl.render.text import Line


def plan_json(script: Script) -> dict[str, object]:
    host = script.plan.request.host
    return _common(script.plan) | {
        "host": host.target,
        "steps": [{"name": name, "commands": lines} for name, lines in _commands(script)],
        "missing": to_builtins(missing_prerequisites(script) if host.is_here else []),
    }


def plan_lines(script: Script) -> Iterator[Line]:
    plan, host = script.plan, script.plan.request.host
    if host.is_here and (entry := find(plan)):
        yield [f"Nothing has to be built: {entry.library} is at hand. With --rebuild:"]
    title = f"Plan: {plan.recipe.name} for {plan.request.target} on {host.target}"
    yield [(title, "bold"), f", in {host.place(plan.work)}"]
    for source in plan.sources:
        yield [f"  input: {source} ", (f"(SHA-256 {source.identity})", "dim")]
    for stage in _built_before(script):
        yield [f"  built before: {stage.folder}"]
    if not host.is_here:
        for need in _needs(script):
            yield [f"  needs: {need}"]
    for note in _notes(plan):
        yield [f"  {note}"]
    for number, (name, lines) in enumerate(_commands(script), 1):
        yield [(f"{number}. {name}", "bold")]
        for line in lines:
            yield [f"   {line}"]
    for missing in missing_prerequisites(script) if host.is_here else ():
        yield [("Missing on this machine: ", "warning"), str(missing)]


def built_json(plan: BuildPlan, built: Built, path: Path) -> dict[str, object]:
    return _common(plan) | {
        "path": path,
        "sha256": built.entry.files[path.name],
        "cached": built.cached,
        "bundled": built.bundled,
        "files": [path.with_name(name) for name in built.entry.files],
    }


def built_lines(plan: BuildPlan, built: Built, path: Path) -> Iterator[Line]:
    entry, request = built.entry, plan.request
    yield [(_how_made(built, path), "good"), (str(path), "bold")]
    yield [f"  target   {request.target}"]
    yield [f"  recipe   {plan.recipe.name}: {plan.recipe.summary}"]
    for remark in plan.remarks:
        yield [f"  {remark.label:8} {remark.text}"]
    yield [f"  serves   {served_jdks(plan.recipe)}"]
    if request.jdk:
        yield [f"  JDK      {request.jdk}"]
    if note := source_note(plan):
        yield [f"  source   {note}"]
    if carried := [n for n in entry.files if n != path.name and not n.endswith(NOTICE_SUFFIX)]:
        yield [f"  needs    {', '.join(carried)}, beside it"]
    yield [f"  sha256   {entry.files[path.name]}"]
    if others := _other_recipes(plan):
        yield [f"  others   --recipe {', '.join(others)}"]
    if request.jdk and request.jdk.target == request.target:
        lead, words = "Next: ", [str(request.jdk.home), "--from", str(path)]
    elif request.target != request.host.target:
        lead = f"Next, copy its folder to the {request.target} machine, and run this in it: "
        words = ["--from", path.name]
    else:
        lead, words = "Next, with your JDK's home: ", ["JDK", "--from", str(path)]
    yield [lead, (process.quote(["hsdisctl", "install", *words]), "command")]


def fetched_json(
    request: BuildRequest, inputs: Collection[BuildInput], new: Collection[BuildInput]
) -> dict[str, object]:
    listed = [
        {
            "name": source.name,
            "version": source.pin.version,
            "path": source.archive.path,
            "sha256": source.archive.sha256,
            "cached": source not in new,
        }
        for source in inputs
        if not source.given
    ]
    host, folder = request.host.target, paths.cache_dir() / "downloads"
    return {"recipe": request.recipe, "host": host, "folder": folder, "inputs": listed}


def fetched_lines(
    request: BuildRequest, inputs: Collection[BuildInput], new: Collection[BuildInput]
) -> Iterator[Line]:
    folder = paths.cache_dir() / "downloads"
    yield [
        f"The inputs of {request.recipe} on {request.host.target} are in ",
        (str(folder), "bold"),
    ]
    for source in (each for each in inputs if not each.given):
        state = "fetched" if source in new else "present"
        size = f"{source.archive.path.stat().st_size / 1e6:.1f} MB"
        yield [f"  {state} {size:>9}  {source.archive.file}"]
    version = f" --jdk {request.row.major}" if any(each.follows_jdk for each in inputs) else ""
    command = f"hsdisctl build --recipe {request.recipe}{version} --offline"
    where = "" if request.host.is_here else "copy them to downloads in its HSDISCTL_HOME, and run "
    yield [f"Next: {where}", (command, "command")]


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


def _how_made(built: Built, path: Path) -> str:
    if not built.cached:
        return "Built "
    if path != built.entry.library:
        return f"Copied from {'hsdisctl itself' if built.bundled else 'an earlier build'} to "
    return "Came with hsdisctl: " if built.bundled else "Already built "


def _built_before(script: Script) -> list[SharedStage]:
    is_here = script.plan.request.host.is_here
    return [stage for stage in script.stages if is_here and stage.folder.exists()]


def _commands(script: Script) -> list[tuple[str, Sequence[str]]]:
    """The name and command lines of each step that would run."""
    done, quote = _built_before(script), script.plan.request.host.quote
    steps = [step for stage in script.stages if stage not in done for step in stage.steps]
    return [(step.name, step.describe(quote)) for step in (*steps, *script.steps)]


def _needs(script: Script) -> Iterator[str]:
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
