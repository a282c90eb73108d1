"""Real JMH with -prof perfasm, with the plugin and without."""

import json
import re

import pytest

from tests.explain.reports import ids_in
from tests.lab import jmh, jvms
from tests.lab.cache import run

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize("version", [11, 17, 21, 25])
def test_hot_regions_have_arrows_and_the_fence_is_named(hsdisctl, tmp_path, version):
    jdk = jvms.linux_jdk(version)
    report = hsdisctl("run", "--jdk", jdk, "--", *jmh.perfasm_command(jdk, tmp_path)).stdout
    region = report.partition("[Hottest Region 1]")[2].partition("<total for region")[0]
    assert re.search(r"[╭╰][^\n]*0x\w+: +j", region), report
    assert re.search(r"[↘↗][^\n]*0x\w+:", region), report

    answer = json.loads(hsdisctl("explain", "--json", input=report).stdout)
    hottest = answer["regions"][0]["hottest"][0]
    assert hottest["cause"] == "fence", report
    assert "0xc(" in hottest["fence"]["store"]["text"]


@pytest.mark.parametrize("version", [11, 21])
def test_without_the_plugin_explain_says_so(tmp_path, version):
    report = run(*jmh.perfasm_command(jvms.linux_jdk(version), tmp_path))
    assert ids_in(report)[0] == "perfasm-no-plugin"
