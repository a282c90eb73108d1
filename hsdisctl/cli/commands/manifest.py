from hsdisctl.cli import options, output
from hsdisctl.cli.requests import choose_row
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.jdk.manifest import rows
from hsdisctl.render.plugin import manifest as view

EXAMPLES = ("hsdisctl manifest", "hsdisctl manifest --jdk 17")


def command(jdk: options.JdkVersionOption = None, as_json: output.JsonOption = False) -> None:
    """Show what a JDK version needs of a plugin, and which recipes serve it; or every version."""
    row = None if jdk is None else choose_row(jdk, StepPrinter())[0]
    if not as_json:
        output.show(view.row_lines(row) if row else view.manifest_lines())
    elif row:
        output.print_json(view.row_json(row))
    else:
        output.print_json({"jdks": [view.row_json(each) for each in rows()]})
