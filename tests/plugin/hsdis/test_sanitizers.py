"""A million random buffers under ASan and UBSan, for the decoder of each CPU."""

import tarfile
from pathlib import Path

import pytest

from hsdisctl import paths
from hsdisctl.plugin.recipes.sources import pins
from tests.lab.cache import run
from tests.support.marks import heavy

RISCV = "|".join(f"CS_MODE_RISCV{name}" for name in ("64", "_A", "_C", "_FD", "_V", "_ZBA", "_ZBB"))


@pytest.mark.parametrize(
    ("folder", "arch", "mode"),
    [
        pytest.param("X86", "X86", "CS_MODE_64", marks=pytest.mark.lab),
        heavy("X86", "X86", "CS_MODE_32"),
        heavy("AArch64", "AARCH64", "0"),
        heavy("ARM", "ARM", "CS_MODE_V8"),
        heavy("PowerPC", "PPC", "CS_MODE_64"),
        heavy("SystemZ", "SYSTEMZ", "CS_MODE_BIG_ENDIAN|CS_MODE_SYSTEMZ_Z16"),
        heavy("RISCV", "RISCV", RISCV),
    ],
)
@pytest.mark.usefixtures("host_plugin")  # which fetches Capstone
def test_survives_random_buffers(folder, arch, mode, tmp_path):
    with tarfile.open(pins()["capstone-6"].archives[0].path) as archive:
        archive.extractall(tmp_path, filter="data")
    capstone, plugin = next(tmp_path.glob("*/src")), paths.shipped("recipes/plugin")
    run(
        *("gcc", "-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-w"),
        *(f"-I{capstone}/include", f"-DCAPSTONE_HAS_{folder.upper()}", "-DNDEBUG"),
        *(f"-DARCH=CS_ARCH_{arch}", f"-DMODE=({mode})", "-o", tmp_path / "fuzz"),
        *(plugin / "hsdis.c", plugin / "capstone.c", Path(__file__).with_name("fuzz.c")),
        *capstone.glob("*.c"),
        *capstone.glob(f"arch/{folder}/*.c"),
    )
    assert run(tmp_path / "fuzz", 1_000_000) == "1000000 buffers\n"
