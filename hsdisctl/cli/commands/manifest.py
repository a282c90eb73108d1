from hsdisctl.cli import options, output
from hsdisctl.cli.requests import choose_row
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.render.plugin import manifest as view

EXAMPLES = ("hsdisctl manifest", "hsdisctl manifest --jdk 17")


def command(jdk: options.JdkVersionOption = None, as_json: output.JsonOption = False) -> None:
    """Show what a JDK version needs of a plugin, and which recipes serve it; or every version."""
    if jdk is None:
        view.show_all(as_json)
    else:
        view.show_row(choose_row(jdk, StepPrinter())[0], as_json)
