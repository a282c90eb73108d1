"""How many runs `bisect` takes on real bugs: `python -m tests.bench.count_bisect_runs [BUG...]`."""

import json
import statistics
import subprocess
import sys
import tempfile

from tests.bench.timing import HSDISCTL
from tests.lab import bugs


def runs_for(name):
    with tempfile.TemporaryDirectory() as report:
        command = [HSDISCTL, "bisect", "--json", "--jdk", bugs.old_jdk(), "--report", report]
        words = bugs.BUGS[name].words()
        done = subprocess.run(
            [*command, "--", *words], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
        )
    answer = json.loads(done.stdout)
    print(name, *(answer[key] for key in ("verdict", "runs", "methods", "inlined", "switches")))
    return answer["runs"]


if __name__ == "__main__":
    print("median", statistics.median(map(runs_for, sys.argv[1:] or bugs.SOLVABLE)))
