"""A plan's steps, with every variable filled in for the host."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl import paths
from hsdisctl.jdk import manifest
from hsdisctl.jdk.discovery import discover
from hsdisctl.jdk.identify import identify
from hsdisctl.jdk.model import Jdk
from hsdisctl.plugin.recipes import unpack, visual_studio
from hsdisctl.plugin.recipes.plan import BuildPlan, digest, plugin_files
from hsdisctl.plugin.recipes.recipe import BuildStage, Prerequisite
from hsdisctl.plugin.recipes.request import BOOT_JDK, PREFIX, BuildRequest
from hsdisctl.plugin.recipes.sources import BuildInput
from hsdisctl.plugin.recipes.steps import RunStep, Step
from hsdisctl.plugin.recipes.variables import Variables, applying
from hsdisctl.plugin.recipes.workspace import jobs
from hsdisctl.target import Target


class BootJdk(Struct, frozen=True):
    """The JDK that the JDK's own configure insists on, although no Java is compiled."""

    source_major: int
    majors: tuple[int, ...]
    home: Path | None
    rejected: Jdk | None = None
    """The one that the user named, if it will not do."""


class SharedStage(Struct, frozen=True):
    name: str
    folder: Path
    """Where its products are kept. If it exists, the steps are not run."""
    steps: tuple[Step, ...]
    plugin_files: tuple[str, ...]


class Script(Struct, frozen=True):
    plan: BuildPlan
    boot_jdk: BootJdk | None
    needs: tuple[Prerequisite, ...]
    stages: tuple[SharedStage, ...]
    steps: tuple[Step, ...]
    variables: Variables


def write_script(plan: BuildPlan) -> Script:
    request, recipe = plan.request, plan.recipe
    host, facts = request.host, request.facts()
    places = {"work": str(host.place(plan.work))}
    places |= {source.name: str(host.place(plan.folder_of(source))) for source in plan.sources}
    if prefix := request.sources.get(PREFIX):
        places[PREFIX] = str(prefix)
    boot_jdk = None
    for need in applying(recipe.boot_jdks, facts):
        boot_jdk = _boot_jdk(request, next(s for s in plan.sources if s.name == need.source))
        places[BOOT_JDK] = str(boot_jdk.home or "BOOT_JDK")
    if facts["toolchain"] == "msvc":
        msvc = host.msvc(request.target) or visual_studio.USUAL
        places |= {"visual-studio": msvc.folder, "visual-studio-year": msvc.year}
        places["python"] = sys.executable if host.is_here else "python"

    stages = []
    for stage in applying(recipe.stages, facts):
        stages.append(_shared(stage, plan, places))
        places[stage.name] = str(host.place(stages[-1].folder))
    variables = _variables(plan, places)
    needs = tuple(map(variables.fill, applying(recipe.needs, facts)))
    steps = _filled((*recipe.steps, *recipe.last_steps), plan, places)
    return Script(plan, boot_jdk, needs, tuple(stages), steps, variables)


def _shared(stage: BuildStage, plan: BuildPlan, places: Mapping[str, str]) -> SharedStage:
    """Its key covers its inputs and earlier stages: its commands name their hashed folders."""
    names = {name: Path(place).name for name, place in places.items()} | {"work": "work"}
    commands = [step.describe(repr) for step in _filled(stage.steps, plan, names)]
    own_files = plugin_files(stage.plugin_files)
    folder = paths.cache_dir() / "tools" / f"{stage.name}-{digest([commands, own_files])[:12]}"
    return SharedStage(stage.name, folder, _filled(stage.steps, plan, places), tuple(own_files))


def _filled(steps: Iterable[Step], plan: BuildPlan, places: Mapping[str, str]) -> tuple[Step, ...]:
    return tuple(_fill(step, plan, places) for step in applying(steps, plan.request.facts()))


def _fill(step: Step, plan: BuildPlan, places: Mapping[str, str]) -> Step:
    host = plan.request.host
    if not (isinstance(step, RunStep) and step.shell and host.shell):
        return _variables(plan, places).fill(step)
    spelt = {name: host.shell.spell(place) for name, place in places.items()}
    step = _variables(plan, spelt).fill(step)
    commands = (host.in_shell(each, f"{spelt['work']}/{step.folder}") for each in step.commands)
    return replace(step, commands=tuple(commands), folder=".")


def _variables(plan: BuildPlan, places: Mapping[str, str]) -> Variables:
    return Variables(plan.request.facts() | {"jobs": str(jobs()), **places}, plan.definitions)


def _boot_jdk(request: BuildRequest, source: BuildInput) -> BootJdk:
    major = unpack.major_of(source)
    majors = manifest.row_for((major,)).boot_jdks

    def will_do(jdk: Jdk) -> bool:
        in_range = bool(jdk.version and jdk.version[0] in majors)
        has_javac = any(jdk.java.parent.glob("javac*"))
        return in_range and has_javac and _runs_on(jdk.target, request.host.target)

    if BOOT_JDK in request.sources:
        named = identify(request.sources[BOOT_JDK])
        if not will_do(named):
            return BootJdk(major, majors, None, rejected=named)
        return BootJdk(major, majors, named.home)
    return BootJdk(major, majors, next((j.home for j in _candidates(request) if will_do(j)), None))


def _runs_on(jdk: Target, host: Target) -> bool:
    return jdk == host or (str(jdk), str(host)) == ("x86_64-windows", "aarch64-windows")


def _candidates(request: BuildRequest) -> Iterator[Jdk]:
    if request.jdk:
        yield request.jdk
    if request.host.is_here:
        yield from (found.jdk for found in discover())
