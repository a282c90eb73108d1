"""A JDK as a row of a table, and as JSON."""

from hsdisctl.jdk.model import Jdk

HEADINGS = ("Version", "Vendor", "VM", "Target")


def jdk_cells(jdk: Jdk) -> tuple[str, ...]:
    return (jdk.version_text or "?", jdk.vendor or "-", jdk.vm, str(jdk.target))


def jdk_json(jdk: Jdk) -> dict[str, object]:
    return {
        "home": jdk.home,
        "version": jdk.version_text,
        "major": jdk.version[0] if jdk.version else None,
        "vendor": jdk.vendor,
        "vm": jdk.vm,
        "target": jdk.target,
    }
