"""`python -m tests.bench [NAME...]` prints the tables in docs/benchmarks.md."""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from tests.bench.timing import Bench, Budget, Comparison
from tests.lab.cache import ROOT

modules = sorted(Path(__file__).parent.glob("bench_*.py"))
on_request = {"bench_llvm", "bench_windows"}  # they build LLVM from nothing
usual = [module.stem.removeprefix("bench_") for module in modules if module.stem not in on_request]
names = sys.argv[1:] or usual

results = []
for name in names:
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary, "home")
        home.mkdir()
        (ROOT / "downloads").mkdir(exist_ok=True)
        (home / "downloads").symlink_to(ROOT / "downloads")
        os.environ["HSDISCTL_HOME"] = str(home)
        module = import_module(f"tests.bench.bench_{name}")
        for result in module.benchmarks(Bench(Path(temporary))):
            print(result.row(), file=sys.stderr, flush=True)
            results.append(result)

for kind in (Comparison, Budget):
    print("", kind.HEADING, *(each.row() for each in results if isinstance(each, kind)), sep="\n")
