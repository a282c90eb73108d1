"""What `install` and `uninstall` did, or would do."""

import os
from collections.abc import Iterator

from hsdisctl import process
from hsdisctl.plugin.install.installer import Installed
from hsdisctl.plugin.install.library_path import library_path_line, usual_shell
from hsdisctl.plugin.install.placement import Changes
from hsdisctl.plugin.install.proof import Proof
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.render.text import Line

SAMPLE_METHOD = "String::hashCode"
SAMPLE_PROGRAM = ("-Xcomp", "-XX:-TieredCompilation", "-version")
"""A run that needs no file of the user's, and in which the sample method is compiled."""
SAMPLE_FLAGS = (
    "-XX:+UnlockDiagnosticVMOptions",
    f"-XX:CompileCommand=print,*{SAMPLE_METHOD}",
    *SAMPLE_PROGRAM,
)


def installed_lines(result: Installed, *, dry_run: bool) -> Iterator[Line]:
    yield [(str(result.jdk), "bold")]
    yield from _changes(result.changes, result.site, dry_run)
    if not result.changes:
        yield [f"  already installed: {result.site.plugin}"]
    if result.hidden_by:
        yield [("  hidden: ", "warning"), hidden_notice(result.hidden_by)]
    if result.proof:
        yield from _proof(result.proof, result.origin)
    if result.site.is_for_user and not dry_run:
        yield ["Start programs with `hsdisctl run --`, or put this line in your shell's profile:"]
        yield ["  ", (_environment_line(result), "command")]


def next_step_lines(result: Installed) -> Iterator[Line]:
    jdk = result.jdk
    if result.hidden_by:
        yield ["Next: ", (process.quote(["hsdisctl", "doctor", jdk.home]), "command")]
        return
    if not (result.proof and result.proof.printed):
        command = process.quote(["java", *SAMPLE_FLAGS])
        yield ["Next, where this JDK runs: ", (command, "command")]
        return
    run = ["hsdisctl", "run", "--"] if result.site.is_for_user else []
    asm = ["hsdisctl", "asm", SAMPLE_METHOD, "--jdk", str(jdk.home), "--", *SAMPLE_PROGRAM]
    yield ["Try it, and then with a method and a program of your own."]
    yield ["With java: ", (process.quote([*run, jdk.java, *SAMPLE_FLAGS]), "command")]
    yield ["Next: ", (process.quote(asm), "command")]


def installed_json(result: Installed) -> dict[str, object]:
    proof = result.proof
    return {
        "path": result.site.plugin,
        "origin": result.origin,
        "changed": bool(result.changes),
        "placed": result.changes.placed,
        "displaced": result.changes.displaced,
        "kept": result.changes.kept,
        "proof": ("jvm" if proof.printed else "files") if proof else None,
        "hidden_by": result.hidden_by,
        "env": _environment_line(result) if result.site.is_for_user else None,
    }


def uninstalled_lines(
    title: str, site: InstallSite, changes: Changes, *, dry_run: bool
) -> Iterator[Line]:
    yield [(title, "bold")]
    yield from _changes(changes, site, dry_run)
    if not changes:
        yield ["  nothing of hsdisctl's to remove"]


def uninstalled_json(changes: Changes) -> dict[str, object]:
    lists = {name: getattr(changes, name) for name in ("removed", "restored", "set_beside", "left")}
    return {"changed": bool(changes)} | lists


def hidden_notice(plugin: object) -> str:
    return f"the JDK has its own plugin, which always wins: {plugin} (`hsdisctl doctor` checks it)"


def _changes(changes: Changes, site: InstallSite, dry_run: bool) -> Iterator[Line]:
    lines = (
        ("move aside", "moved aside", changes.displaced, f" (kept in {site.state} for uninstall)"),
        ("place", "placed", changes.placed, ""),
        ("keep", "kept", changes.kept, " (it serves in place of the plugin's own copy)"),
        ("remove", "removed", changes.removed, ""),
        ("restore", "restored", changes.restored, ""),
        ("restore", "restored", changes.set_beside, " (another file has its old name now)"),
        ("leave", "left", changes.left, " (someone replaced it after the install)"),
    )
    for planned, done, paths, remark in lines:
        for path in paths:
            yield [f"  {f'would {planned}' if dry_run else done} {path}", (remark, "dim")]


def _proof(proof: Proof, origin: str) -> Iterator[Line]:
    if (printed := proof.printed) is None:
        yield [("  checked from its files only: ", "warning"), f"not run, as {proof.why_not_run}"]
        return
    yield [
        ("  proved: ", "good"),
        f"the JVM printed {printed.instructions} instructions ({origin})",
    ]
    if printed.lost_bytes or printed.relative_branch:
        yield [("  but its listings have faults: ", "warning"), "`hsdisctl doctor` has the details"]


def _environment_line(result: Installed) -> str:
    target = result.jdk.target
    shell = usual_shell(target, os.environ.get("SHELL", ""))
    return library_path_line(target, result.site.folder, shell)
