"""Changes a site so that, wherever it is interrupted, running again or uninstalling repairs it.

Other people's files are only ever renamed, and are out of the way for as long as a receipt exists.
The receipt names our files, old and new, before any is touched, and each appears in one step.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from msgspec import Struct

from hsdisctl import files
from hsdisctl.plugin.install import receipt
from hsdisctl.plugin.install.package import Package
from hsdisctl.plugin.install.receipt import Placed, Receipt
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.plugin.recipes.store import NOTICE_SUFFIX, mode_for

_UNPROVED = "unproved"


class Changes(Struct, frozen=True):
    placed: tuple[Path, ...] = ()
    displaced: tuple[Path, ...] = ()
    kept: tuple[Path, ...] = ()
    """The user's libraries that serve in place of those that came with the plugin."""
    removed: tuple[Path, ...] = ()
    restored: tuple[Path, ...] = ()
    set_beside: tuple[Path, ...] = ()
    """Displaced files whose place has been taken since, under the names that they now have."""
    left: tuple[Path, ...] = ()
    """Files that were placed, and that someone has replaced since."""

    def __bool__(self) -> bool:
        return any((self.placed, self.displaced, self.removed, self.restored, self.set_beside))


def plan_placement(site: InstallSite, package: Package | None) -> Changes:
    """Without a package, which may not be built yet, only the plugin itself is foreseen."""
    ours = receipt.our_files(site)
    wanted = _wanted(site, package) if package else {site.plugin: b""}
    in_the_way = (path for path in (*site.earlier, *wanted) if path not in ours)
    return Changes(
        placed=tuple(path for path, content in wanted.items() if ours.get(path) != _sha(content)),
        displaced=tuple(path for path in in_the_way if os.path.lexists(path)),
        kept=package.kept if package else (),
        removed=tuple(path for path in ours if package and path not in wanted),
    )


@contextmanager
def placing(site: InstallSite, package: Package) -> Iterator[Changes]:
    """The package is in place within the block. If the block raises, all is as it was."""
    ours = receipt.our_files(site)
    wanted = _wanted(site, package)
    changes = plan_placement(site, package)
    new = tuple(Placed(site.name_of(path), _sha(content)) for path, content in wanted.items())
    old = tuple(Placed(site.name_of(path), sha) for path, sha in ours.items())
    previous = receipt.read(site)

    with ExitStack() as undo:
        undo.callback(_remove_empty_state, site)
        for path in changes.displaced:
            backup = receipt.backup_path(site, path)
            undo.callback(_move_back, backup, path)
            path.rename(backup)
        if changes:
            _remove_partial_files(site)
            _restore_on_undo(undo, receipt.receipt_path(site))
            receipt.write(site, Receipt(receipt.FORMAT, _UNPROVED, old + new, {}))
        for path in changes.placed:
            _restore_on_undo(undo, path)
            files.write(path, wanted[path], mode_for(path.name))
        for path in changes.removed:
            _restore_on_undo(undo, path)
            path.unlink()
        yield changes
        if changes or previous is None or previous.origin == _UNPROVED:
            _remove_partial_files(site)
            receipt.write(site, Receipt(receipt.FORMAT, package.origin, new, dict(package.inputs)))
        undo.pop_all()


def plan_removal(site: InstallSite) -> Changes:
    ours = receipt.our_files(site)
    taken: set[Path] = set()
    restored, set_beside = [], []
    for _, origin in receipt.displaced(site):
        if origin in taken or (os.path.lexists(origin) and origin not in ours):
            names = (origin.with_name(f"{origin.name}.displaced-{n}") for n in count(1))
            set_beside.append(next(p for p in names if p not in taken and not os.path.lexists(p)))
            taken.add(set_beside[-1])
        else:
            restored.append(origin)
            taken.add(origin)
    record = receipt.read(site)
    named = dict.fromkeys(site.path_of(each.path) for each in (record.placed if record else ()))
    return Changes(
        removed=tuple(ours),
        restored=tuple(restored),
        set_beside=tuple(set_beside),
        left=tuple(path for path in named if path and path not in ours and os.path.lexists(path)),
    )


def remove(site: InstallSite) -> Changes:
    changes = plan_removal(site)
    for path in changes.removed:
        path.unlink()
    receipt.receipt_path(site).unlink(missing_ok=True)
    elsewhere = iter(changes.set_beside)
    for backup, origin in list(receipt.displaced(site)):
        origin.parent.mkdir(exist_ok=True)
        backup.rename(next(elsewhere) if os.path.lexists(origin) else origin)
    _remove_partial_files(site)
    _remove_empty_state(site)
    return changes


def _wanted(site: InstallSite, package: Package) -> dict[Path, bytes]:
    """The plugin comes last, so that no JVM meets it before what it needs."""
    wanted = {site.dependency_folder / name: data for name, data in package.dependencies.items()}
    if package.notice:
        wanted[site.plugin.with_name(site.plugin.name + NOTICE_SUFFIX)] = package.notice
    return wanted | {site.plugin: package.plugin}


def _restore_on_undo(undo: ExitStack, path: Path) -> None:
    """`undo` will write the present content again, or delete the file if there is none now."""
    if path.is_file():
        undo.callback(_rewrite, path, path.read_bytes(), path.stat().st_mode & 0o777)
    else:
        undo.callback(files.remove, path)


def _rewrite(path: Path, content: bytes, mode: int) -> None:
    if not path.is_file() or path.read_bytes() != content:  # a full disk allows no needless write
        files.write(path, content, mode)


def _move_back(backup: Path, origin: Path) -> None:
    if os.path.lexists(backup):
        backup.replace(origin)


def _remove_partial_files(site: InstallSite) -> None:
    """Delete what a killed run was still writing."""
    for folder in {site.folder, site.dependency_folder, site.state}:
        for partial in folder.glob(f".*{files.PARTIAL}"):
            files.remove(partial)


def _remove_empty_state(site: InstallSite) -> None:
    for folder in (site.state / "displaced", site.state):
        with suppress(OSError):  # it is still in use, or was never made
            folder.rmdir()


def _sha(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
