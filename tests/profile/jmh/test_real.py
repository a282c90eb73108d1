"""Real runs of JMH."""

import json
import re

import pytest

from tests.lab import jmh, jvms

PROGRAMS = jmh.BENCHMARK.parent
QUICK = ("-f", "1", "-wi", "1", "-w", "500ms", "-i", "2", "-r", "500ms")


@pytest.fixture(scope="module")
def class_path(tmp_path_factory):
    sources = (PROGRAMS / name for name in ("PhaseBenchmark.java", "TinyBenchmark.java"))
    return jmh.compiled(jvms.linux_jdk(8), tmp_path_factory.mktemp("benchmarks"), *sources)


@pytest.fixture
def profile(hsdisctl, class_path):
    def profile(*options, version=21, ours=()):
        main = ("-Djmh.ignoreLock=true", "-cp", class_path, "org.openjdk.jmh.Main")
        jdk = ("--jdk", jvms.linux_jdk(version))
        result = hsdisctl("profile", "--json", *jdk, *ours, "--", *main, *options)
        assert "Picked up" not in result.stderr
        return {each["label"]: each for each in json.loads(result.stdout)["benchmarks"]}

    return profile


def ran(benchmark):
    """The methods that tell its phases and parameters apart. A stray sample does not count."""
    own = (each for each in benchmark["own_methods"] if each["share"] >= 0.01)
    names = {each["method"].partition("::")[2] for each in own}
    return names & {"setUp", "warm", "left", "right"}


@pytest.mark.lab
@pytest.mark.needs("sampler")
def test_each_benchmark_has_only_its_measured_iterations(profile):
    found = profile("Phase", *QUICK, "-jvmArgs", "-Xmx64m")
    assert {label: ran(each) for label, each in found.items()} == {
        "PhaseBenchmark.run (side = left)": {"left"},
        "PhaseBenchmark.run (side = right)": {"right"},
    }
    left, right = found.values()
    assert left["score"]["unit"] == "ops/s"
    assert left["inlined"] is not None  # our flags reached a fork that has its own
    assert left["allocated_bytes_per_second"] < 1e5 < right["allocated_bytes_per_second"]


@pytest.mark.heavy
@pytest.mark.needs("sampler")
@pytest.mark.parametrize(
    ("version", "options", "ours"),
    [
        (8, ("-wf", "1"), ()),
        (11, ("-f", "0", "-wi", "0"), ()),
        (17, ("-o", "REPORT", "-t", "2"), ()),
        (25, ("-v", "SILENT", "-bm", "sample"), ("--sampler", "ptrace")),
        (27, ("-bm", "ss", "-bs", "3000"), ()),
    ],
)
def test_however_jmh_is_run(profile, version, options, ours, tmp_path):
    chosen = {x: y for each in (QUICK, options) for x, y in zip(each[::2], each[1::2], strict=True)}
    words = (tmp_path / x if x == "REPORT" else x for pair in chosen.items() for x in pair)
    found = profile("Phase", *words, version=version, ours=ours)
    assert [(ran(x), x["forks"]) for x in found.values()] == [({"left"}, 1), ({"right"}, 1)]
    assert all(x["score"] and "side" in x["label"] for x in found.values()) == ("-v" not in chosen)


@pytest.mark.heavy
@pytest.mark.needs("sampler")
@pytest.mark.parametrize("version", [11, 25])
def test_only_dead_benchmarks_are_called_dead(profile, version):
    found = profile("Tiny", *QUICK, "-jvmArgs", "-Xbatch", version=version)
    reasons = {x.partition(".")[2]: (y["dead_work"] or {}).get("reason") for x, y in found.items()}
    assert reasons == {
        **dict.fromkeys(("empty", "getter", "poll", "asserting", "burning")),
        "dropped": "unused",
        "droppedSum": None if version == 11 else "unused",  # JDK 11 leaves the loop in
        "folded": "constant",
    }


@pytest.mark.heavy
@pytest.mark.parametrize("version", [11, 25])
@pytest.mark.needs("sampler")
def test_the_hottest_region_is_perfasms(version, hsdisctl, host_plugin, tmp_path):
    """Both watch one run of the benchmark, so their addresses are the same."""
    home = jvms.linux_jdk(version)
    command = jmh.perfasm_command(home, tmp_path)
    settings = {"LD_LIBRARY_PATH": host_plugin.parent}
    result = hsdisctl("profile", "--json", "--jdk", home, "--", *command, env=settings)

    region = result.stderr.partition("[Hottest Region 1]")[2].partition("<total for region")[0]
    rows = re.findall(r"(?m)^ *([\d.]+)%[^\n]*?(0x[0-9a-f]{16}):", region)
    theirs = {int(address, 16): float(percent) for percent, address in rows}
    (answer,) = json.loads(result.stdout)["benchmarks"]
    method = answer["methods"][0]
    assert method["method"] in region
    loop = max(method["loops"], key=lambda each: each["share"])
    assert min(theirs) - 256 <= int(loop["address"], 16) <= max(theirs)
    hottest = method["hottest"][0]
    assert int(hottest["instruction"]["address"], 16) in sorted(theirs, key=theirs.get)[-4:]
    assert hottest["cause"] == "fence"
    assert "lab.FenceBenchmark::construct" in [each["method"] for each in answer["inlined"]]
