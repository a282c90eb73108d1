"""A million random buffers under ASan and UBSan, for LLVM's decoder of each CPU.

The recipe's own commands compile it, but for this machine. GCC supplies the sanitizers' runtimes.
"""

from pathlib import Path

import pytest
from msgspec.structs import replace

from hsdisctl import paths
from hsdisctl.jdk import manifest
from hsdisctl.plugin.recipes.plan import plan_build
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.plugin.recipes.script import write_script
from hsdisctl.plugin.recipes.workspace import Workspace
from hsdisctl.target import host, parse_target
from tests.lab import sources
from tests.lab.cache import run

pytestmark = pytest.mark.heavy

FUZZER = Path(__file__).parents[1] / "plugin/hsdis/fuzz.c"
SANITIZE = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
# The first needs RTTI, and GCC's runtime has no handler for the second.
EXCEPT = "-fno-sanitize=vptr,function"


@pytest.mark.parametrize("cpu", ["x86_64", "aarch64", "arm", "ppc64le", "s390x", "riscv64"])
def test_survives_random_buffers(cpu, built, heavy_home, tmp_path, monkeypatch):
    def plan_for(target):
        built("llvm", str(target))  # for its tables
        given = {"llvm": sources.llvm()}
        return plan_build(BuildRequest(target, manifest.rows()[-1], "llvm", sources=given))

    monkeypatch.setenv("HSDISCTL_HOME", str(heavy_home))
    clang = (*write_script(plan_for(host())).variables.words(["${clang}"]), *SANITIZE, EXCEPT)
    plan = plan_for(parse_target(f"{cpu}-linux"))
    script = write_script(replace(plan, definitions={**plan.definitions, "clang": clang}))

    (tmp_path / "plugin").symlink_to(paths.shipped("recipes/plugin"))
    for step in script.steps:
        if step.name in ("Compile LLVM's disassembler", "Compile the plugin"):
            step.run(Workspace(tmp_path, tmp_path / "log"), lambda done, total: None)
    (plugin,) = tmp_path.glob("*.o")
    assert "__asan_report_load" in run("nm", "--undefined-only", plugin)
    run("gcc", *SANITIZE, FUZZER, plugin, "-o", tmp_path / "fuzz")
    assert run(tmp_path / "fuzz", 1_000_000, timeout=3600) == "1000000 buffers\n"
