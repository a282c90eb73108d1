"""The manual's generated parts: `<!-- generated: NAME -->` takes what the function NAME returns."""

from importlib import import_module

import typer.main

from hsdisctl.cli.app import COMMANDS, create_app
from hsdisctl.explain.pages import page_ids, page_path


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
        examples = "\n".join(import_module(f"hsdisctl.cli.commands.{name}").EXAMPLES)
        sections += [f"## {name}", command.help, table(("Argument", "Meaning"), rows)]
        sections.append(f"```sh\n{examples}\n```")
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
