"""The manifest's rows, with the recipes that serve each."""

from collections.abc import Iterable, Iterator

from msgspec.structs import asdict

from hsdisctl import data
from hsdisctl.jdk.manifest import ManifestRow, row_for, rows
from hsdisctl.plugin.recipes.recipe import load_recipe, recipe_names
from hsdisctl.plugin.recipes.sources import Pin, pins
from hsdisctl.render.text import Line, table

_EVIDENCE = {
    "run": "seen in a real JVM",
    "source": "read from its source",
    "inferred": "inferred from the versions around it",
}
_PLACES = {"vm": "VM", "above-vm": "VM/..", "lib": "[lib]", "name": "NAME"}


def manifest_lines() -> Iterator[Line]:
    lines = []
    for row in rows():
        cells = (compatibility(row, name) for name in recipe_names())
        lines.append((row.since, row.evidence, _either(row.boot_jdks), *cells))
    yield from table(("JDK", "Evidence", "Boot JDK", *recipe_names()), lines)
    yield ["`from N` names the JDK source that is built. Details: hsdisctl manifest --jdk N"]


def row_lines(row: ManifestRow) -> Iterator[Line]:
    fields = {
        "entry point": _either(row.entry_points),
        "VM folder": _either(
            data.fill(f, {"arch": "ARCH", "vm": "server"}) for f in row.vm_folders
        ),
        "search order": ", ".join(data.fill(place, _PLACES) for place in row.search_order),
        "on failure": data.fill(row.failure_message, _PLACES) or "says nothing",
        "-Xlog:os": "lists each attempt" if row.logs_attempts else "does not exist",
        "APX code": "with -XX:+UseAPX; Capstone cannot read it" if row.emits_apx else "never",
        "own source": f"builds {', '.join(row.builds) or 'none of the recipes'}",
        "boot JDK": f"{_either(row.boot_jdks)}, for its own source",
    }
    yield [(f"JDK {row.since}", "bold"), f" ({_EVIDENCE[row.evidence]})"]
    for name, text in fields.items():
        yield [(f"  {name:14}", "dim"), text]
    yield [("Recipes that serve it", "bold")]
    for name, pin in _serving(row).items():
        text = "hsdisctl's own plugin"
        if pin:
            boot_jdks = row_for((pin.major,)).boot_jdks
            text = f"the source of JDK {pin.version}, with boot JDK {_either(boot_jdks)}"
        yield [(f"  {name:14}", "command"), text]


def compatibility(row: ManifestRow, recipe: str) -> str:
    serving = _serving(row)
    if recipe not in serving:
        return "no"
    pin = serving[recipe]
    return f"from {pin.major}" if pin else "yes"


def _serving(row: ManifestRow) -> dict[str, Pin | None]:
    """Each recipe that serves the row, with the JDK source that it would build."""
    names = (name for name in recipe_names() if load_recipe(name).serves(row))
    return {name: pins()[row.sources[name]] if name in row.sources else None for name in names}


def row_json(row: ManifestRow) -> dict[str, object]:
    recipes = [
        {"name": name, "jdk_source": pin.version if pin else None}
        for name, pin in _serving(row).items()
    ]
    return asdict(row) | {"recipes": recipes}


def _either(choices: Iterable[object]) -> str:
    return " or ".join(map(str, choices))
