"""The manual's generated parts: `<!-- generated: NAME -->` takes what the function NAME returns."""

from itertools import groupby

import typer.main

from hsdisctl.cli.app import COMMANDS, create_app
from hsdisctl.explain.lookup import page_ids, page_path
from hsdisctl.jdk import manifest
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.plugin.recipes.recipe import recipe_names
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.render.plugin import manifest as manifest_view
from hsdisctl.target import all_targets, parse_target


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ([str(cell).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def commands():
    group = typer.main.get_command(create_app())
    sections = []
    for name in COMMANDS:
        command = group.commands[name]
        rows = [(f"`{_spelling(each)}`", each.help or "") for each in command.params]
        summary = command.help.partition("\n\n")[0]
        sections += [f"## {name}", summary, table(("Argument", "Meaning"), rows)]
    return "\n\n".join(sections)


def findings():
    titles = {id_: page_path(id_).read_text("utf-8").partition("\n")[0] for id_ in page_ids()}
    rows = [(f"[{id_}]({id_}.md)", title.partition(": ")[2]) for id_, title in titles.items()]
    return table(("Finding", "Meaning"), rows)


def _spelling(parameter):
    if parameter.param_type_name == "argument":
        return parameter.metavar or parameter.name.upper()
    choices = "|".join(map(str, getattr(parameter.type, "choices", ())))
    value = "" if parameter.is_flag else parameter.metavar or choices or parameter.name.upper()
    return f"{', '.join(parameter.opts)} {value}".strip()


def compatibility():
    names = recipe_names()

    def cells(row):
        return [manifest_view.compatibility(row, name) for name in names]

    rows = []
    for shared, alike in groupby(manifest.rows(), cells):
        first, *others = (row.since for row in alike)
        rows.append((f"{first} to {others[-1]}" if others else first, *shared))
    return table(("JDK", *(f"`{name}`" for name in names)), rows)


def recipe_targets():
    def targets(name, host):
        able = BuildRequest(host, manifest.rows()[-1], name, host=Host(host)).able_targets()
        return "all" if len(able) == len(all_targets()) else ", ".join(map(str, able)) or "none"

    hosts = [parse_target(name) for name in ("x86_64-linux", "x86_64-windows", "aarch64-macos")]
    rows = [(f"`{name}`", *(targets(name, host) for host in hosts)) for name in recipe_names()]
    return table(("Recipe", *(f"On {host}" for host in hosts)), rows)
