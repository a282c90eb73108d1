from hsdisctl.build.fetch import fetch
from hsdisctl.build.plan import plan_build
from hsdisctl.cli import options, output
from hsdisctl.cli.requests import HostOption, build_request, named_host
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.cli.views.fetch import show_fetched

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
    plan = plan_build(build_request(jdk, str(builder.target), recipe, source, builder, progress))
    show_fetched(plan, fetch(plan.sources, progress), as_json)
