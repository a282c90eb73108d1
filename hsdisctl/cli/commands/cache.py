from enum import StrEnum
from typing import Annotated

import typer

from hsdisctl import paths
from hsdisctl.cli import options, output
from hsdisctl.errors import InputError
from hsdisctl.plugin.recipes import cache

EXAMPLES = ("hsdisctl cache", "hsdisctl cache --clean --keep downloads", "hsdisctl cache --clean")


class Kept(StrEnum):
    DOWNLOADS = "downloads"
    TOOLS = "tools"
    STORE = "store"


def command(
    clean: Annotated[bool, typer.Option("--clean", help="Delete it. Installs stay.")] = False,
    keep: Annotated[list[Kept] | None, typer.Option(help="Spare this part when cleaning.")] = None,
    dry_run: options.DryRunOption = False,
    as_json: output.JsonOption = False,
) -> None:
    """Show what the cache holds: downloads, unpacked tools, built plugins, work folders, logs."""
    if (keep or dry_run) and not clean:
        raise InputError("--keep and --dry-run go with --clean.", "Add --clean, or leave them out.")
    parts = cache.measure()
    doomed = {part.name: part.size for part in parts if clean and part.name not in (keep or ())}
    if clean and not dry_run:
        cache.clean(doomed)
        parts = cache.measure()
    freed = sum(doomed.values())
    if as_json:
        listed = [{"name": p.name, "entries": len(p.entries), "bytes": p.size} for p in parts]
        output.print_json({"path": paths.cache_dir(), "parts": listed, "freed_bytes": freed})
        return
    rows = [(p.name, str(len(p.entries)), _megabytes(p.size), str(p.folder)) for p in parts]
    output.table(("Part", "Entries", "Size", "Folder"), rows)
    if clean:
        output.say(f"{'Would free' if dry_run else 'Freed'} {_megabytes(freed)}.")


def _megabytes(size: int) -> str:
    return f"{size / 1e6:.1f} MB"
