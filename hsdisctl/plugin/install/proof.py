"""Shows that an installed plugin works: in the JVM itself, wherever that can run."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from hsdisctl.errors import HsdisctlError
from hsdisctl.jdk.model import Jdk
from hsdisctl.native.loader.results import LoadEffect
from hsdisctl.plugin.probe.observation import ProbeEnding, ProbeResult, observe
from hsdisctl.plugin.probe.prediction import predict
from hsdisctl.plugin.probe.printed import PrintedCode


class Proof(Struct, frozen=True):
    printed: PrintedCode | None
    """What the JVM printed. None if only the files were checked."""
    why_not_run: str = ""


def prove(jdk: Jdk, plugin: Path, settings: Mapping[str, str] | None = None) -> Proof:
    """Raises unless it is `plugin`, and not some other copy, that gives the JDK its assembly."""
    outside = plugin != jdk.plugin_path
    # dyld lets this variable override even a full path, so another copy could take the test.
    seen = observe(jdk, settings if outside else {"DYLD_LIBRARY_PATH": ""})
    if seen.ending is ProbeEnding.CANNOT_RUN:
        if objections := _objections(jdk, plugin, settings):
            raise _refusal(jdk, "could not load it", objections)
        return Proof(None, seen.reason)
    if seen.ending is not ProbeEnding.FINISHED:
        raise _refusal(jdk, "does not survive it", (seen.reason,))
    if not seen.prints_assembly or not _loaded_this(seen, plugin, outside=outside):
        errors = tuple(each.error for each in seen.attempts if each.request == str(plugin))
        evidence = _objections(jdk, plugin, settings) or tuple(filter(None, errors))
        raise _refusal(jdk, "printed no assembly with it", evidence)
    return Proof(seen.printed)


def _loaded_this(seen: ProbeResult, plugin: Path, *, outside: bool) -> bool:
    if seen.loaded is None:
        return True
    loaded = Path(seen.loaded)
    if outside:  # by its bare name or, on macOS, in place of a path that does not exist
        return not (loaded.is_absolute() and loaded.exists())
    # Only the last two names are compared: the JVM may know the rest by 8.3 names.
    return loaded.parts[-2:] == plugin.parts[-2:]


def _objections(jdk: Jdk, plugin: Path, settings: Mapping[str, str] | None) -> tuple[str, ...]:
    load = predict(jdk, settings=settings).process.load(plugin)
    return tuple(each.message for each in load.problems if each.effect is LoadEffect.STOPS_LOAD)


def _refusal(jdk: Jdk, what_happened: str, evidence: tuple[str, ...]) -> HsdisctlError:
    return HsdisctlError(
        f"The install was undone, because {jdk} {what_happened}.",
        "`hsdisctl doctor` examines the JDK, or one library. The default recipe's plugin needs no "
        "other library.",
        evidence,
    )
