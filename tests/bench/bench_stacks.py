"""Call stacks on javac: how many are whole and true, and async-profiler's shares."""

import statistics
import subprocess
import zipfile
from collections import Counter
from contextlib import contextmanager

from hsdisctl.profile import session
from hsdisctl.profile.model import ProfileRequest
from tests.bench.timing import Budget
from tests.lab import jvms, maven
from tests.sources.live.stacks import oracle
from tests.sources.live.support import POSITIONS, SOURCES, compiled

VERSIONS = (8, 17, 21, 25, 27)
SAMPLES = 4000
ASYNC_PROFILER = "tools.profiler:async-profiler:4.1"


def benchmarks(bench):
    classes = compiled(jvms.linux_jdk(21), bench.folder / "classes")
    cut, false = zip(*(on_javac(bench, each, classes) for each in VERSIONS), strict=True)
    yield Budget("Stacks of javac that are cut, on the worst of five JDKs", max(cut), 1, "%")
    yield Budget("Those with a call that the bytecode lacks", max(false), 0.2, "%")
    folded = bench.folder / "peer.txt"
    with javac(bench, 21, classes, *POSITIONS, async_profiler(bench.folder, folded)) as jvm:
        stacks = session.of_process(jvm.pid, ProfileRequest(samples=SAMPLES)).samples.stacks
    name = "The mean gap to async-profiler, in javac's top 100 shares"
    yield Budget(name, mean_gap(stacks, folded), 2, "points")


def on_javac(bench, version, classes):
    """In percent, the stacks that are cut and those that have a false call."""
    with javac(bench, version, classes) as jvm:
        stacks = session.of_process(jvm.pid, ProfileRequest(samples=SAMPLES)).samples.stacks
    home = jvms.linux_jdk(version)
    total = sum(each.weight for each in oracle.of_java_threads(stacks))
    false = oracle.false_calls(stacks, [classes, home / "lib/tools.jar"], home).total()
    return 100 * (1 - oracle.whole_share(stacks)), 100 * false / total


@contextmanager
def javac(bench, version, classes, *flags):
    work = ["-Drounds=1000000", "-cp", classes, "Linger", "javac", "-d", bench.folder, *SOURCES]
    command = [jvms.linux_jdk(version) / "bin/java", "-Xmx256m", *flags, *work]
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as jvm:
        try:
            yield jvm
        finally:
            jvm.terminate()


def async_profiler_jar():
    (jar,) = maven.jars("async-profiler", ASYNC_PROFILER).glob("*.jar")
    return jar


def async_profiler(folder, output):
    """The flag with which it samples user time at our rate, until the JVM ends."""
    library = zipfile.ZipFile(async_profiler_jar()).extract("linux-x64/libasyncProfiler.so", folder)
    return f"-agentpath:{library}=start,event=cpu,alluser,interval=2ms,collapsed,dot,file={output}"


def mean_gap(stacks, folded, root="Linger.main"):
    """In points, with shares of the samples under `root`. The tools spell hidden classes apart."""
    theirs = Counter()
    for line in folded.read_text().splitlines():
        frames, _, count = line.rpartition(" ")
        if root in (names := set(frames.split(";"))):
            theirs.update(dict.fromkeys(names, int(count)))
    below = [x for x in stacks if "::".join(root.rsplit(".", 1)) in oracle.inclusive([x])]
    ours = {name.replace("::", "."): n for name, n in oracle.inclusive(below).most_common()}
    top = [name for name in ours if "$$Lambda" not in name and "LambdaForm" not in name][:100]
    return 100 * statistics.mean(abs(ours[x] / ours[root] - theirs[x] / theirs[root]) for x in top)
