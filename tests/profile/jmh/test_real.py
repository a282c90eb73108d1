"""JMH's perfasm and profile watch one run of a benchmark, so their addresses are the same."""

import json
import re

import pytest

from tests.lab import jmh, jvms

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize("version", [11, 25])
@pytest.mark.needs("sampler")
def test_the_hottest_region_is_perfasms(version, hsdisctl, host_plugin, tmp_path):
    home = jvms.linux_jdk(version)
    command = jmh.perfasm_command(home, tmp_path)
    settings = {"LD_LIBRARY_PATH": host_plugin.parent}
    result = hsdisctl("profile", "--json", "--jdk", home, "--", *command, env=settings)

    region = result.stderr.partition("[Hottest Region 1]")[2].partition("<total for region")[0]
    rows = re.findall(r"(?m)^ *([\d.]+)%[^\n]*?(0x[0-9a-f]{16}):", region)
    theirs = {int(address, 16): float(percent) for percent, address in rows}
    answer = json.loads(result.stdout)
    method = answer["methods"][0]
    assert method["method"] in region
    loop = max(method["loops"], key=lambda each: each["share"])
    assert min(theirs) - 256 <= int(loop["address"], 16) <= max(theirs)
    hottest = method["hottest"][0]
    assert int(hottest["instruction"]["address"], 16) in sorted(theirs, key=theirs.get)[-4:]
    assert hottest["cause"] == "fence"
    assert "lab.FenceBenchmark::construct" in [each["method"] for each in answer["inlined"]]
