"""Reading a compile log of javac at work, beside JITWatch."""

import re
import zipfile
from functools import partial

from tests.bench.timing import HSDISCTL, Budget, measure, seconds
from tests.lab import jvms, maven
from tests.lab.cache import run

METHOD = "com.sun.tools.javac.code.Types::isSubtype"
JITWATCH = "com.chrisnewland:jitwatch:1.0.0"  # the only release in Maven, which reads JDK 8's logs


def javac_log(jdk, folder, *packages):
    with zipfile.ZipFile(jdk / "src.zip") as archive:
        archive.extractall(folder, [x for x in archive.namelist() if x.startswith(packages)])
    log = folder / "javac.log"
    flags = ("+UnlockDiagnosticVMOptions", "+LogCompilation", "+TraceClassLoading")
    options = [f"-J-XX:{each}" for each in (*flags, f"LogFile={log}")]
    run(jdk / "bin/javac", "-XDignore.symbol.file", *options, *folder.rglob("*.java"))
    return log


def tenfold(log):
    """Ten times the compilations, each time with other ids and other classes."""
    head, _, rest = log.read_bytes().partition(b"<tty>\n")
    events, _, tasks = rest.rpartition(b"<hotspot_log_done")[0].partition(b"</tty>\n")
    with (path := log.with_name("tenfold.log")).open("wb") as file:
        for opening, part in ((head + b"<tty>\n", events), (b"</tty>\n", tasks)):
            file.write(opening)
            for copy in range(10):
                text = re.sub(rb"compile_id='(\d+)", lambda x, n=copy: b"%s%d" % (x[0], n), part)
                file.write(text.replace(b".javac.", b".javac%d." % copy) if copy else text)
        file.write(b"<hotspot_log_done/>\n</hotspot_log>\n")
    return path


def benchmarks(bench):
    jdk = jvms.linux_jdk(8)
    class_path = f"{maven.jars('jitwatch', JITWATCH)}/*:{jdk / 'lib/tools.jar'}"
    jitwatch = [
        jdk / "bin/java",
        "-cp",
        class_path,
        "org.adoptopenjdk.jitwatch.launch.LaunchHeadless",
    ]
    jobs = {
        "`explain`": (["explain"], "-s"),
        "`asm --log`": (["asm", METHOD, "--tier", "3", "--log"], "-t"),
    }
    for name, packages in {
        "small": ("java/util/regex/",),
        "large": ("java/util/", "java/time/"),
    }.items():
        log = javac_log(jdk, bench.folder / name, *packages)
        for job, (words, option) in jobs.items():
            title = f"{job}, a compile log of {log.stat().st_size >> 20} MB"
            peer = partial(seconds, [*jitwatch, option, log], cwd=bench.folder)
            yield bench.compare(title, [HSDISCTL, *words, log], "JITWatch", peer, goal=0.5, runs=3)
    huge = tenfold(log)
    peak = max(measure([HSDISCTL, *words, huge])[1] for words, _ in jobs.values())
    yield Budget(
        f"Reading a compile log of {huge.stat().st_size >> 20} MB, peak memory", peak, 100, "MB"
    )
