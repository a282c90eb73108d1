"""Earlier releases of hsdisctl, installed from the repository's own history."""

import sys
from pathlib import Path

from tests.lab.cache import cached, run

CHECKOUT = Path(__file__).parents[2]
RELEASES = ("1bcbec0",)


def command_of(commit):
    def install(folder):
        run(sys.executable, "-m", "venv", folder)
        archive = folder / "source.tar"
        run("git", "-C", CHECKOUT, "archive", "--prefix=hsdisctl/", "--output", archive, commit)
        run(folder / "bin/pip", "install", archive)

    return cached(f"release-{commit}", install) / "bin/hsdisctl"
