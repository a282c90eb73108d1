"""Turns a request into a plan: the recipe's steps, with every path and input decided."""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from hsdisctl import files, paths
from hsdisctl.build.recipe import DEFAULT_RECIPE, Recipe, load_recipe, recipe_names
from hsdisctl.build.sources import Source, pins
from hsdisctl.build.steps import Step
from hsdisctl.build.variables import Variables, holds
from hsdisctl.errors import InputError
from hsdisctl.jdk import manifest
from hsdisctl.jdk.model import Jdk
from hsdisctl.target import Target, host

_NO_BOOT_JDK = "<boot JDK>"


@dataclass(frozen=True)
class Request:
    target: Target
    row: manifest.Row
    recipe: str = DEFAULT_RECIPE
    jdk: Jdk | None = None
    """The JDK that the plugin is for, which may also serve as the boot JDK."""
    sources: Mapping[str, Path] = field(default_factory=dict)
    offline: bool = False


@dataclass(frozen=True)
class Plan:
    request: Request
    recipe: Recipe
    name: str
    """Of its store entry, work folder and log."""
    sources: tuple[Source, ...]
    steps: tuple[Step, ...]
    result: str
    notices: tuple[str, ...]
    missing: tuple[str, ...]
    """What this machine lacks for it."""

    @property
    def work(self) -> Path:
        return _work_folder(self.name)

    def folder_of(self, source: Source) -> Path:
        return _source_folder(source, self.work)


def plan_build(request: Request) -> Plan:
    recipe = load_recipe(request.recipe)
    _check_served(recipe, request)
    facts = _facts(request.target)
    definitions = {
        name: value
        for group in recipe.variables
        if holds(group.when, facts)
        for name, value in group.set.items()
    }
    sources = _sources(recipe, request, Variables(facts, definitions))
    programs = {name: shutil.which(name) for name in recipe.programs}
    name = f"{recipe.name}-{request.target}-{_key(recipe, facts, sources, programs)}"
    missing = [program for program, path in programs.items() if not path]

    work = _work_folder(name)
    facts |= {"work": str(work), "plugin": str(paths.shipped("recipes/plugin"))}
    facts |= {source.name: str(_source_folder(source, work)) for source in sources}
    if jdk_source := next((source for source in sources if source.name == "jdk"), None):
        majors = manifest.row_for((jdk_source.pin.major,)).boot_jdks
        facts["boot-jdk"] = _boot_jdk(majors, request.jdk)
        if facts["boot-jdk"] == _NO_BOOT_JDK:
            missing.append(f"a boot JDK ({' or '.join(map(str, majors))})")

    variables = Variables(facts, definitions)
    return Plan(
        request=request,
        recipe=recipe,
        name=name,
        sources=sources,
        steps=tuple(variables.fill(step) for step in recipe.steps if holds(step.when, facts)),
        result=variables.text(recipe.result),
        notices=tuple(variables.words(recipe.notices)),
        missing=tuple(missing),
    )


def recipes_for(target: Target, row: manifest.Row) -> list[str]:
    recipes = map(load_recipe, recipe_names())
    return [each.name for each in recipes if target in each.builds_for() and each.serves(row)]


def _check_served(recipe: Recipe, request: Request) -> None:
    if request.target not in recipe.builds_for() or not recipe.serves(request.row):
        others = recipes_for(request.target, request.row)
        raise InputError(
            f"The {recipe.name} recipe cannot build for {request.target} on {host()}.",
            f"Use --recipe {' or '.join(others)}." if others else "No recipe can.",
        )


def _facts(target: Target) -> dict[str, str]:
    return {
        "target": str(target),
        "cpu": target.cpu,
        "system": target.system,
        "os": target.os,
        "triple": target.triple,
        "library": target.plugin_name,
        "host": str(host()),
        "host.exe": ".exe" if host().os == "windows" else "",
    } | {f"cpu.{tool}": name for tool, name in target.cpu_names.items()}


def _sources(recipe: Recipe, request: Request, variables: Variables) -> tuple[Source, ...]:
    for name, path in request.sources.items():
        if name not in recipe.inputs:
            raise InputError(
                f"The {recipe.name} recipe has no input called {name!r}.",
                f"--source takes one of: {', '.join(recipe.inputs)}.",
            )
        if not path.exists():
            raise InputError(f"--source {name}: {path} does not exist.", "Check the path.")
    sources = []
    for name, wanted in recipe.inputs.items():
        pin = pins()[wanted.pin or request.row.sources[recipe.name]]
        source = Source(name, pin, host(), tuple(variables.words(wanted.unpack)))
        sources.append(replace(source, given=request.sources.get(name)))
    return tuple(sources)


def _key(
    recipe: Recipe,
    facts: Mapping[str, str],
    sources: tuple[Source, ...],
    programs: Mapping[str, str | None],
) -> str:
    plugin = sorted(paths.shipped("recipes/plugin").rglob("*.*"))
    inputs = [
        recipe,
        facts,
        [source.identity for source in sources],
        [files.sha256(path) for path in plugin],
        [files.sha256(Path(path)) for path in programs.values() if path],
    ]
    return hashlib.sha256(msgspec.json.encode(inputs)).hexdigest()[:16]


def _boot_jdk(majors: tuple[int, ...], named: Jdk | None) -> str:
    from hsdisctl.jdk.discovery import discover

    for jdk in filter(None, (named, *(found.jdk for found in discover()))):
        has_javac = any(jdk.java.parent.glob("javac*"))
        if jdk.version and jdk.version[0] in majors and jdk.target == host() and has_javac:
            return str(jdk.home)
    return _NO_BOOT_JDK


def _work_folder(name: str) -> Path:
    return paths.cache_dir() / "work" / name


def _source_folder(source: Source, work: Path) -> Path:
    if source.pin.tool:
        return paths.cache_dir() / "tools" / f"{source.name}-{source.identity[:12]}"
    return work / source.name
