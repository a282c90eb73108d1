"""Checks of what the plugin does once it is loaded, and of the prediction itself."""

from collections.abc import Iterator

from hsdisctl.plugin.doctor.case import Case
from hsdisctl.plugin.doctor.findings import Finding, FindingId, Installation, Severity
from hsdisctl.plugin.probe.observation import ProbeEnding


def crash(case: Case) -> Iterator[Finding]:
    seen = case.observation
    if seen and seen.ending is not ProbeEnding.FINISHED:
        verb = "hangs" if seen.ending is ProbeEnding.HUNG else "dies"
        message = f"The JVM {verb} when it is asked to print assembly, and runs when it is not."
        evidence = [f"With the plugin, {seen.reason}."]
        yield case.fixes.finding(FindingId.CRASHES_JVM, "error", message, evidence)


def listing_faults(case: Case) -> Iterator[Finding]:
    seen = case.observation
    printed = seen.printed if seen and seen.prints_assembly else None
    if printed and printed.lost_bytes:
        message = (
            f"The plugin silently dropped {printed.lost_bytes} of the {printed.code_bytes} "
            f"bytes of code ({printed.lost_bytes / printed.code_bytes:.0%}) in a test listing."
        )
        yield case.fixes.finding(FindingId.INCOMPLETE_OUTPUT, "error", message)
    else:
        yield from _known_to_drop(case)
    if printed and printed.relative_branch:
        message = "The plugin prints branch targets as offsets, so no jump can be followed."
        evidence = [f"for example: {printed.relative_branch}"]
        yield case.fixes.finding(FindingId.RELATIVE_TARGETS, "warning", message, evidence)


def unreadable_apx(case: Case) -> Iterator[Finding]:
    environment = case.prediction.machine.environment
    asking = [name for name, value in environment.items() if _turns_on_apx(name, value)]
    if asking and _lacks_apx(case):
        yield case.fixes.finding(
            FindingId.INCOMPLETE_OUTPUT,
            "warning",
            f"{asking[0]} turns on APX instructions, which Capstone cannot read.",
            installation=Installation(recipe="llvm"),
        )


def _lacks_apx(case: Case) -> bool:
    """Whether this JDK could emit APX, and its plugin is built on Capstone."""
    plugin = case.prediction.plugin if case.works else None
    could_emit = case.jdk.row.emits_apx and case.jdk.target.cpu == "x86_64"
    # Linked either way, the file has the name among its strings.
    return bool(plugin and could_emit and b"capstone" in plugin.read_bytes().lower())


def disagreement(case: Case) -> Iterator[Finding]:
    seen, prediction = case.observation, case.prediction
    if seen is None or seen.ending is not ProbeEnding.FINISHED:
        return
    if not case.other_search and seen.prints_assembly == prediction.works:
        return
    outcomes = ("print no assembly", "print assembly")
    message = (
        f"The files say that this JDK should {outcomes[prediction.works]}; "
        f"the JVM, which has the last word, did {outcomes[seen.prints_assembly]}."
    )
    if seen.prints_assembly == prediction.works:
        message = "The JVM's own search, which is shown above, is not the one predicted."
    evidence = [f"JVM: {each.request}: {each.error or 'loaded'}" for each in seen.attempts]
    severity: Severity = "warning" if seen.prints_assembly else "error"
    yield case.fixes.finding(FindingId.PREDICTION_DIFFERS, severity, message, evidence)


def _turns_on_apx(name: str, value: str) -> bool:
    return "JAVA" in name and name.endswith("OPTIONS") and "-XX:+UseAPX" in value


def _known_to_drop(case: Case) -> Iterator[Finding]:
    """Warns of Capstone 4 by name, since the test listing shows its gaps only on AVX-512 CPUs."""
    loaded = case.prediction.loaded if case.works else None
    names = [library.name for _, library in loaded.library.walk()] if loaded else []
    old = [name for name in names if name.endswith(("libcapstone.so.4", "libcapstone.4.dylib"))]
    if old:
        message = f"The plugin uses {old[0]}, which cannot read many vector instructions."
        yield case.fixes.finding(FindingId.INCOMPLETE_OUTPUT, "warning", message)
