"""What a user asks to have built, and the facts that a recipe may ask about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from hsdisctl.build.hosts import Host
from hsdisctl.build.recipe import DEFAULT_RECIPE, load_recipe, recipe_names
from hsdisctl.build.variables import applying
from hsdisctl.jdk import manifest
from hsdisctl.jdk.model import Jdk
from hsdisctl.target import Target, all_targets

# What --source can name besides a recipe's inputs.
PREFIX = "prefix"
BOOT_JDK = "boot-jdk"


@dataclass(frozen=True)
class Request:
    target: Target
    row: manifest.Row
    recipe: str = DEFAULT_RECIPE
    jdk: Jdk | None = None
    """The JDK that the plugin is for, which may also serve as the boot JDK."""
    sources: Mapping[str, Path] = field(default_factory=dict)
    offline: bool = False
    host: Host = field(default_factory=Host)

    def facts(self) -> dict[str, str]:
        """What conditions can test. None of it depends on a path."""
        target, host = self.target, self.host.target
        facts = {
            "target": str(target),
            "cpu": target.cpu,
            "system": target.system,
            "os": target.os,
            "triple": target.triple,
            "library": target.plugin_name,
            "host": str(host),
            "host.os": host.os,
            "host.triple": "native",
            "host.exe": ".exe" if host.os == "windows" else "",
            "cross": "no"
            if target == host
            else "cpu"
            if target.system == host.system
            else "system",
            "backend": "prefix" if PREFIX in self.sources else "source",
        }
        facts |= {f"cpu.{tool}": name for tool, name in target.cpu_names.items()}
        if host in all_targets():
            facts["host.triple"] = host.triple
            facts |= {f"host.cpu.{tool}": name for tool, name in host.cpu_names.items()}
        return facts

    def source_names(self) -> list[str]:
        """What --source can name in this build."""
        recipe = load_recipe(self.recipe)
        names = list(dict.fromkeys(each.name for each in applying(recipe.inputs, self.facts())))
        return names + [BOOT_JDK] * ("jdk" in names) + [PREFIX] * bool(recipe.prefix_files)

    def refusal(self) -> str | None:
        """Why the recipe cannot do this."""
        recipe = load_recipe(self.recipe)
        if not recipe.serves(self.row):
            return f"JDK {self.row.major} would not load its plugin"
        return recipe.refusal(self.facts())

    def able_targets(self) -> list[Target]:
        return [target for target in all_targets() if not replace(self, target=target).refusal()]

    def able_recipes(self) -> list[str]:
        asked = (replace(self, recipe=name, sources={}) for name in recipe_names())
        return [each.recipe for each in asked if not each.refusal()]
