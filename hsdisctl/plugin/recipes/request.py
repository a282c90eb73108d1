"""What a user asks to have built, and with which toolchain that can be done."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from hsdisctl.jdk import manifest
from hsdisctl.jdk.model import Jdk
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.plugin.recipes.recipe import DEFAULT_RECIPE, load_recipe, recipe_names
from hsdisctl.plugin.recipes.variables import applying, facts_of
from hsdisctl.target import Target, all_targets

# What --source can name besides a recipe's inputs.
PREFIX = "prefix"
BOOT_JDK = "boot-jdk"


class BuildRequest(Struct, frozen=True):
    target: Target
    row: manifest.ManifestRow
    recipe: str = DEFAULT_RECIPE
    jdk: Jdk | None = None
    """The JDK that the plugin is for, which may also serve as the boot JDK."""
    sources: Mapping[str, Path] = {}
    offline: bool = False
    host: Host = field(default_factory=Host)
    named_toolchain: str | None = None

    @property
    def toolchain(self) -> str:
        """The recipe's first that can do this, passing over an MSVC that the host lacks."""
        able = self._able_toolchains() or self._toolchains()
        if able[0] == "msvc" and len(able) > 1 and not self.host.msvc(self.target):
            return able[1]
        return able[0]

    def facts(self) -> dict[str, str]:
        return self._facts_with(self.toolchain)

    def for_each_toolchain(self) -> list["BuildRequest"]:
        return [replace(self, named_toolchain=name) for name in self._able_toolchains()] or [self]

    def source_names(self) -> list[str]:
        """What --source can name in this build."""
        recipe = load_recipe(self.recipe)
        names = list(dict.fromkeys(each.name for each in applying(recipe.inputs, self.facts())))
        return names + [BOOT_JDK] * bool(recipe.boot_jdks) + [PREFIX] * bool(recipe.prefix_files)

    def refusal(self) -> str | None:
        """Why the recipe cannot do this."""
        if not load_recipe(self.recipe).serves(self.row):
            return f"JDK {self.row.major} would not load its plugin"
        return None if self._able_toolchains() else self._refusal_of(self._toolchains()[0])

    def able_targets(self) -> list[Target]:
        return [target for target in all_targets() if not replace(self, target=target).refusal()]

    def able_recipes(self) -> list[str]:
        plain = replace(self, sources={}, named_toolchain=None)
        return [name for name in recipe_names() if not replace(plain, recipe=name).refusal()]

    def _toolchains(self) -> list[str]:
        named = self.named_toolchain
        return [named] if named else list(load_recipe(self.recipe).toolchains)

    def _able_toolchains(self) -> list[str]:
        return [name for name in self._toolchains() if not self._refusal_of(name)]

    def _refusal_of(self, toolchain: str) -> str | None:
        recipe = load_recipe(self.recipe)
        if toolchain not in recipe.toolchains:
            return f"its toolchain is {' or '.join(recipe.toolchains)}, not {toolchain!r}"
        return recipe.refusal(self._facts_with(toolchain))

    def _facts_with(self, toolchain: str) -> dict[str, str]:
        return facts_of(self.target, self.host.target, toolchain, PREFIX in self.sources)
