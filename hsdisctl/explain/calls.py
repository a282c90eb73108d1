"""HotSpot's reasons for inlining a call or not, in plain words and with the limit in force."""

from collections.abc import Mapping
from functools import cache

from hsdisctl.analysis.decisions.call_sites import INTRINSIC_FLAGS, PlacedCall
from hsdisctl.explain import glossary
from hsdisctl.explain.glossary import Entry
from hsdisctl.model.task import CallSite

_USUAL = {"FreqInlineSize": "325", "MaxInlineSize": "35", "MaxRecursiveInlineLevel": "1"}
"""Limits that are the same on every JDK for x86-64 and AArch64."""
_LIMITS = {
    "hot-method-too-big": "FreqInlineSize",
    "too-big": "MaxInlineSize",
    "already-compiled-big": "InlineSmallCode",
    "inlining-too-deep": "MaxInlineLevel",
    "inlining-recursive": "MaxRecursiveInlineLevel",
}


def entry_for(call: CallSite) -> Entry | None:
    return _by_reason().get("intrinsic" if call.outcome == "intrinsic" else call.reason)


def about(site: PlacedCall, flags: Mapping[str, str]) -> str:
    """What the code or the calls around it show, and otherwise HotSpot's reason."""
    if site.finding == "removed":
        return "The log has this call, but the code does not: C2 found that it cannot run."
    if site.finding == "missing-intrinsic":
        flag = INTRINSIC_FLAGS[str(site.call.callee)]
        return f"It runs as Java code, since {flag} is off. A flag or the CPU rules it out."
    return glossary.entry(site.finding).summary if site.finding else why(site.call, flags)


def next_step(site: PlacedCall) -> str | None:
    return _advice(glossary.entry(site.finding)) if site.finding else fix_for(site.call)


def why(call: CallSite, flags: Mapping[str, str]) -> str:
    """One or two sentences. A reason that the glossary lacks stays in HotSpot's words."""
    if call.is_megamorphic and call.receivers:
        return f"It reaches too many classes: {receivers(call)}."
    if call.outcome == "virtual" and call.receivers:
        return f"It stays a virtual call, though the profile saw only {receivers(call)}."
    if not (entry := entry_for(call)):
        return f"HotSpot says: {call.reason}." if call.reason else "HotSpot gives no reason."
    if not (flag := _LIMITS.get(entry.id)):
        return entry.summary
    value = flags.get(flag) or _USUAL.get(flag)
    limit = f"{flag} is {value}" if value else f"the limit is {flag}"
    if flag.endswith("Size"):
        size = f"{call.bytecodes} bytes, and "
    else:
        size = f"{call.code_bytes} bytes, and " if flag.endswith("Code") and call.code_bytes else ""
    return f"{entry.summary.removesuffix('.')} ({size}{limit})."


def fix_for(call: CallSite) -> str | None:
    return _advice(entry_for(call) if call.outcome != "virtual" or call.is_megamorphic else None)


def _advice(entry: Entry | None) -> str | None:
    """An entry that has advice gives it in its last paragraph."""
    paragraphs = entry.text.strip().split("\n\n") if entry else []
    return " ".join(paragraphs[-1].split()) if len(paragraphs) > 1 else None


def receivers(call: CallSite) -> str:
    """A profile names two classes at most."""
    named = [f"{each.type.rpartition('.')[2]} {_percent(each.share)}" for each in call.receivers]
    rest = 1 - sum(each.share for each in call.receivers)
    return ", ".join([*named, f"others {rest:.0%}"] if rest >= 0.005 else named)


def _percent(share: float) -> str:
    return f"{share:.0%}" if share > 0.005 else "under 1%"


@cache
def _by_reason() -> dict[str, Entry]:
    return {word: entry for entry in glossary.topic("inlining").values() for word in entry.words}
