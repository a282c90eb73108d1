from hsdisctl.cli import options, output
from hsdisctl.cli.requests import HostOption, build_request, named_host
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.plugin.recipes.fetch import fetch, inputs_for_any_target
from hsdisctl.render.plugin.build import fetched_json, fetched_lines

EXAMPLES = (
    "hsdisctl fetch",
    "hsdisctl fetch --recipe llvm --host x86_64-windows",
    "hsdisctl fetch --recipe jdk-capstone --jdk 25",
)


def command(
    jdk: options.JdkVersionOption = None,
    recipe: options.RecipeOption = None,
    host: HostOption = None,
    source: options.SourceOption = None,
    as_json: output.JsonOption = False,
) -> None:
    """Download and check a recipe's inputs. They serve every target.

    What --source names is left out. To build on another machine, copy the downloads folder there.
    """
    progress = StepPrinter()
    builder = named_host(host)
    request = build_request(jdk, str(builder.target), recipe, source, builder, progress)
    inputs = inputs_for_any_target(request)
    new = fetch(inputs, progress)
    if as_json:
        output.print_json(fetched_json(request, inputs, new))
    else:
        output.show(fetched_lines(request, inputs, new))
