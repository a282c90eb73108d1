import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from hsdisctl.cli import options, output, profiled
from hsdisctl.cli.inputs import Inputs, refuse_without_run
from hsdisctl.cli.profiled import ProfiledRun
from hsdisctl.cli.steps import StepPrinter
from hsdisctl.errors import InputError
from hsdisctl.listing import Syntax
from hsdisctl.model.java.sources import Sources
from hsdisctl.privacy.arguments import USERS_ARGUMENTS, repeated
from hsdisctl.profile import saved
from hsdisctl.profile.compare import compare
from hsdisctl.profile.model import Profile, ProfileRequest
from hsdisctl.profile.sampler import SamplerName
from hsdisctl.render.profile import comparison, page
from hsdisctl.render.profile import run as run_view
from hsdisctl.sources.saved import PROFILE, RECORDING

EXAMPLES = (
    "hsdisctl profile --pid 4242",
    "hsdisctl profile -- -jar app.jar",
    "hsdisctl profile --delay 20 --duration 30 --html heat.html -- -cp classes Server",
    "hsdisctl profile --vs-flag -XX:+UseParallelGC -- -jar app.jar",
    "hsdisctl profile --pid 4242 --vs-log before",
)

_USUAL_DURATION = 10
_LONGEST = 1_000_000

_sampling = partial(typer.Option, rich_help_panel="Sampling")

_LOG = typer.Option(metavar="DIR", exists=True, help="Read a saved profile.")
_VS_LOG = options.comparing(metavar="DIR", exists=True, help="Compare with a saved profile.")
_SAVE = options.comparing(
    metavar="DIR", file_okay=False, help="Keep the profile there, for --log and --vs-log."
)
_DURATION = _sampling(
    metavar="SECONDS", help="Stop after this long. Default: 10 with --pid, else the whole run."
)
_SAMPLES = _sampling(metavar="N", min=1, help="Stop at this many samples.")
_DELAY = _sampling(metavar="SECONDS", help="Let the program warm up first.")
_SAMPLER = _sampling(help="Default: perf where the kernel allows it.")
_TOP = options.showing(
    metavar="N", min=0, help="Show the loops and instructions of this many methods."
)


def _checked_stacks_file(file: Path | None) -> Path | None:
    """--collapsed takes a value, so it can swallow the name of the program."""
    if file and file.suffix.lower() in (".java", ".jar", ".class"):
        raise InputError(
            f"--collapsed would overwrite {file}.", "Give it a name such as stacks.txt."
        )
    if file:
        options.check_writable(file, "--collapsed")
    return file


def command(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[-- JAVA_ARGS...]", help="What to start: java's arguments, or a whole command."
        ),
    ] = None,
    pid: Annotated[
        int | None, typer.Option("--pid", metavar="PID", help="A JVM that is already running.")
    ] = None,
    log: Annotated[Path | None, _LOG] = None,
    jdk: options.JdkOption = None,
    vs: options.VsOption = None,
    vs_flag: options.VsFlagOption = None,
    vs_log: Annotated[Path | None, _VS_LOG] = None,
    save: Annotated[Path | None, _SAVE] = None,
    overwrite: options.OverwriteOption = False,
    duration: Annotated[float | None, _DURATION] = None,
    samples: Annotated[int | None, _SAMPLES] = None,
    delay: Annotated[float, _DELAY] = 0,
    sampler: Annotated[SamplerName | None, _SAMPLER] = None,
    top: Annotated[int, _TOP] = ProfileRequest().analysed,
    syntax: Annotated[Syntax, options.showing(help="For x86.")] = "att",
    source_path: options.SourcePathOption = None,
    html: options.HtmlOption = None,
    folded: Annotated[
        Path | None,
        options.showing(
            "--collapsed",
            metavar="FILE",
            dir_okay=False,
            callback=_checked_stacks_file,
            help="Write the stacks for other flame graph tools.",
        ),
    ] = None,
    as_json: output.JsonOption = False,
) -> None:
    """Show why a JVM is slow, and where its time goes: by method, loop and instruction.

    It needs no plugin, no flags and no perf program, and loads nothing into the JVM. Ctrl-C shows what it has so far.
    """  # noqa: E501
    inputs = Inputs(tuple(arguments or ()), log, pid, jdk, vs, tuple(vs_flag or ()), vs_log)
    request = ProfileRequest(duration, samples, delay, sampler, top, syntax)
    _check_inputs(inputs, request)
    _check_outputs(inputs, save, overwrite, {"--html": html, "--collapsed": folded})
    if pid is not None and not duration and not samples:
        request = replace(request, duration=_USUAL_DURATION)

    def write(profiles: Sequence[Profile]) -> _View:
        """Separate from `show`, so that the files are written before any second run starts."""
        view = _View(profiles, inputs, source_path or ())
        if save:
            _save(profiles, view.sources, save, overwrite)
        view.write_files(html, folded)
        return view

    def show(view: _View) -> None:
        if as_json:
            output.print_json(view.as_json())
        else:
            view.show(is_brief=bool(html))

    runs = profiled.take(inputs, request, on_slow_end=lambda profiles: show(write(profiles)))
    if run := next(runs, None):
        view = write(run.profiles)
        if other := next(runs, None):
            _show_comparison(run, other, inputs, source_path or (), as_json)
        else:
            show(view)


def _check_inputs(inputs: Inputs, request: ProfileRequest) -> None:
    arguments, duration = inputs.arguments, request.duration
    usage = InputError(
        "profile takes either --pid, or -- and what to run.",
        f"For example: `{EXAMPLES[0]}` or `{EXAMPLES[1]}`. --log reads a saved profile.",
    )
    inputs.validate(usage)
    if arguments and arguments[0].isdecimal():
        raise InputError(
            f"{arguments[0]} is no program.", f"For a running JVM, write --pid {arguments[0]}."
        )
    if inputs.log:
        sampling = ("duration", "samples", "delay", "sampler")
        refuse_without_run("--log", {f"--{x}": getattr(request, x) for x in sampling})
    if not (0 <= request.delay < _LONGEST and (duration is None or 0 < duration < math.inf)):
        raise InputError("--duration and --delay take a positive time.", "Give it in seconds.")


def _check_outputs(
    inputs: Inputs, save: Path | None, overwrite: bool, views: Mapping[str, Path | None]
) -> None:
    if save:
        options.check_writable(save / PROFILE.file_name, "--save")
        if not overwrite:
            PROFILE.require_vacant(save)
    read = [each.resolve() for each in (inputs.log, inputs.vs_log) if each]
    kept = (PROFILE.file_name, RECORDING.file_name)
    for option, file in views.items():
        if file and (file.resolve() in read or file.resolve().name in kept):
            raise InputError(f"{option} would overwrite {file}.", "Give it another name.")


def _save(profiles: Sequence[Profile], sources: Sources, folder: Path, overwrite: bool) -> None:
    if not any(each.samples.total for each in profiles):
        StepPrinter().note("There are no samples, so nothing is saved.")
        return
    if not overwrite:  # another run may have saved there meanwhile
        PROFILE.require_vacant(folder)
    output.say(f"Saved {saved.save(folder, profiles, sources)}", err=True)


class _View:
    """Shows one run."""

    def __init__(
        self, profiles: Sequence[Profile], inputs: Inputs, source_path: Sequence[Path]
    ) -> None:
        self._profiles, profile = profiles, profiles[0]
        given = [*filter(None, [profile.source_file]), *source_path]
        kept = dict(pair for each in profiles for pair in each.jvm.source_checksums.items())
        self.sources = Sources(
            given, profile.jvm.class_path, profile.jvm.home, saved_checksums=kept
        )
        # The program's arguments are the user's, and stay out of what may be passed on.
        launch = [*(["--jdk", inputs.jdk] if inputs.jdk else []), "--"]
        is_running = inputs.pid is not None and profile.ending != "exited"
        self._shareable = ["--pid", str(inputs.pid)] if is_running else [*launch, USERS_ARGUMENTS]
        self._typed = [*launch, *repeated(inputs.arguments)] if inputs.arguments else None

    def write_files(self, html: Path | None, folded: Path | None) -> None:
        if html:
            output.write_page(html, page.render(self._profiles, self.sources, self._shareable))
        if folded:
            output.write_page(folded, run_view.folded(self._profiles))

    def as_json(self, has_next: bool = True) -> dict[str, object]:
        return run_view.as_json(self._profiles, self.sources, self._shareable if has_next else None)

    def show(self, is_brief: bool) -> None:
        target = self._typed or self._shareable
        output.show(run_view.lines(self._profiles, self.sources, target, is_brief))


def _show_comparison(
    run: ProfiledRun,
    other: ProfiledRun,
    inputs: Inputs,
    source_path: Sequence[Path],
    as_json: bool,
) -> None:
    # The saved side is the older one, so a comparison starts from it.
    before, after = (other, run) if inputs.vs_log else (run, other)
    compared = compare(before.profiles, after.profiles)
    view = _View(run.profiles, inputs, source_path)
    if as_json:
        vs = _View(other.profiles, inputs, source_path).as_json(has_next=False)
        output.print_json(view.as_json() | {"vs": vs} | comparison.as_json(compared))
    else:
        output.show(comparison.lines(compared, (before.title, after.title), view.sources))
