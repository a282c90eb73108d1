"""Turns a request into a plan: its inputs, and the store key that they add up to.

That is all that a warm build needs. script.py works out the commands.
"""

import hashlib
import shutil
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hsdisctl import paths
from hsdisctl.errors import InputError
from hsdisctl.plugin.recipes import digests, plain_paths
from hsdisctl.plugin.recipes.recipe import Prerequisite, Recipe, Remark, load_recipe
from hsdisctl.plugin.recipes.request import PREFIX, BuildRequest
from hsdisctl.plugin.recipes.sources import BuildInput, pin_named
from hsdisctl.plugin.recipes.steps import RunStep
from hsdisctl.plugin.recipes.variables import Variables, VariableValue, applying


class BuildPlan(Struct, frozen=True, dict=True):
    request: BuildRequest
    recipe: Recipe
    key: str
    """A hash of all that decides the result."""
    definitions: Mapping[str, VariableValue]
    sources: tuple[BuildInput, ...]
    identities: Mapping[str, str]
    """A SHA-256 for each input."""

    @property
    def name(self) -> str:
        """The name of its store entry and log."""
        return f"{self.recipe.name}-{self.request.target}-{self.key}"

    @cached_property
    def work(self) -> Path:
        """Named by the key alone, since Windows has little room for paths."""
        usual = paths.cache_dir() / "work" / self.key
        if not (self.uses_shell and self.request.host.is_here):
            return usual
        return plain_paths.work_folder(usual)

    @property
    def resumes(self) -> bool:
        """Whether an interrupted build can go on. A work folder outside the cache cannot."""
        return self.recipe.resumes and self.work.name == self.key

    @property
    def uses_shell(self) -> bool:
        steps = applying((*self.recipe.steps, *self.recipe.last_steps), self.request.facts())
        return any(isinstance(step, RunStep) and step.shell for step in steps)

    @property
    def remarks(self) -> list[Remark]:
        facts = self.request.facts()
        fill = Variables(facts, self.definitions).fill
        return [fill(remark) for remark in applying(self.recipe.remarks, facts)]

    @property
    def jdk_source(self) -> BuildInput | None:
        return next((source for source in self.sources if source.follows_jdk), None)

    def folder_of(self, source: BuildInput) -> Path:
        if source.pin.keep:
            return paths.cache_dir() / "tools" / f"{source.name}-{source.identity[:12]}"
        return self.work / source.name


def plan_build(request: BuildRequest) -> BuildPlan:
    recipe = load_recipe(request.recipe)
    _check_served(request)
    _check_given(request)
    facts = request.facts()
    groups = applying(recipe.variables, facts)
    definitions = {name: value for group in groups for name, value in group.set.items()}
    variables = Variables(facts, definitions)
    sources = _sources(recipe, request, variables)

    identities = {source.name: source.identity for source in sources}
    if prefix := request.sources.get(PREFIX):
        installed = (path for each in recipe.prefix_files for path in sorted(prefix.glob(each)))
        identities[PREFIX] = digest([str(prefix), _stamps(installed)])
    programs = _programs(applying(recipe.needs, facts), variables)
    of_stages = [name for stage in applying(recipe.stages, facts) for name in stage.plugin_files]
    own_files = plugin_files([*recipe.plugin_files, *of_stages])
    majors = [source.majors for source in sources]
    key = digest([recipe, facts, identities, majors, own_files, _stamps(programs)])
    return BuildPlan(request, recipe, key[:16], definitions, sources, identities)


def digest(parts: object) -> str:
    text = repr(msgspec.to_builtins(parts))  # not JSON, which refuses undecodable paths
    return hashlib.sha256(text.encode()).hexdigest()


def plugin_files(patterns: Iterable[str]) -> dict[str, str]:
    """The name and SHA-256 of each file in recipes/plugin/ that matches."""
    root = paths.shipped("recipes/plugin")
    found = (path for pattern in patterns for path in root.glob(pattern) if path.is_file())
    return dict(sorted((path.relative_to(root).as_posix(), digests.sha256(path)) for path in found))


def _check_served(request: BuildRequest) -> None:
    if reason := request.refusal():
        raise InputError(
            f"The {request.recipe} recipe cannot build for {request.target} on "
            f"{request.host.target}: {reason}.",
            _workaround(request),
        )


def _workaround(refused: BuildRequest) -> str:
    if not replace(refused, named_toolchain=None).refusal():
        return "Leave out --toolchain."
    others = [name for name in refused.able_recipes() if name != refused.recipe]
    if (alternative := load_recipe(refused.recipe).alternative) in others:
        return f"Use --recipe {alternative}."
    return f"Use --recipe {' or '.join(others)}." if others else "No recipe can."


def _sources(recipe: Recipe, request: BuildRequest, variables: Variables) -> tuple[BuildInput, ...]:
    inputs, row = applying(recipe.inputs, request.facts()), request.row
    sources = []
    for name in dict.fromkeys(each.name for each in inputs):
        entries = [each for each in inputs if each.name == name]
        parts = tuple(variables.words(part for each in entries for part in each.unpack))
        follows_jdk, given = entries[0].pin_from_manifest, request.sources.get(name)
        pin = pin_named((row.sources.get(recipe.name) if follows_jdk else entries[0].pin) or name)
        takes_own = follows_jdk and given and recipe.name in row.builds
        majors = tuple(sorted({pin.major, row.major} if takes_own else {pin.major}))
        sources.append(
            BuildInput(name, pin, request.host.target, parts, given, majors, follows_jdk)
        )
    return tuple(sources)


def _check_given(request: BuildRequest) -> None:
    names = request.source_names()
    for name, path in request.sources.items():
        if name not in names:
            raise InputError(
                f"This build by the {request.recipe} recipe has no input called {name!r}.",
                f"--source takes one of: {', '.join(names)}.",
            )
        if not path.exists():
            raise InputError(f"--source {name}: {path} does not exist.", "Check the path.")


def _programs(needs: Iterable[Prerequisite], variables: Variables) -> list[Path]:
    names = variables.words(need.program for need in needs if need.program)
    return [Path(path) for path in map(shutil.which, names) if path]


def _stamps(found: Iterable[Path]) -> list[tuple[str, int, int]]:
    """Path, size and time: enough to notice an upgrade without hashing a whole compiler."""
    present = ((path, path.stat()) for path in found if path.exists())
    return [(str(path), status.st_size, status.st_mtime_ns) for path, status in present]
