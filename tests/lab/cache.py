"""The lab's cache: each entry is made once, even when several test processes want it."""

import os
import shutil
import subprocess
from pathlib import Path

import platformdirs
from filelock import FileLock

ROOT = Path(os.environ.get("HSDISCTL_LAB") or platformdirs.user_cache_dir("hsdisctl-lab"))


def cached(name, make):
    """The folder `name`, filled in place by `make(folder)`: conda and wine record their paths."""
    folder = ROOT / name
    done = ROOT / f"{name}.done"
    if not done.exists():
        ROOT.mkdir(parents=True, exist_ok=True)
        with FileLock(ROOT / f"{name}.lock"):
            if not done.exists():
                shutil.rmtree(folder, ignore_errors=True)
                make(folder)
                done.touch()
    return folder


def run(*command, timeout=900, **options):
    """Run a set-up command and return its stdout; a failure shows all that it printed."""
    result = subprocess.run(
        [str(part) for part in command],
        capture_output=True,
        text=True,
        errors="replace",
        stdin=subprocess.DEVNULL,
        timeout=timeout,
        check=False,
        **options,
    )
    if result.returncode:
        raise RuntimeError(f"{command} exited {result.returncode}\n{result.stdout}{result.stderr}")
    return result.stdout
