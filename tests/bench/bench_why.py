"""Reading a compile log of javac at work, beside one bare pass of an XML parser over it."""

import re
import sys
import zipfile

from tests.bench.timing import HSDISCTL, Comparison, measure
from tests.lab import jvms
from tests.lab.cache import run

BARE_PASS = """
import sys
from xml.parsers import expat
parser = expat.ParserCreate()
parser.StartElementHandler = lambda name, attributes: None
parser.ParseFile(open(sys.argv[1], "rb"))
"""
METHOD = "com.sun.tools.javac.code.Types::isSubtype"


def javac_log(jdk, folder):
    with zipfile.ZipFile(jdk / "lib/src.zip") as archive:
        packages = ("java.base/java/util/", "java.base/java/time/")
        archive.extractall(
            folder, [name for name in archive.namelist() if name.startswith(packages)]
        )
    flags = ("+UnlockDiagnosticVMOptions", "+LogCompilation", f"LogFile={folder / 'javac.log'}")
    options = ("--patch-module", f"java.base={folder / 'java.base'}", "-d", folder / "classes")
    run(jdk / "bin/javac", *(f"-J-XX:{x}" for x in flags), *options, *folder.rglob("*.java"))
    return folder / "javac.log"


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
    log = javac_log(jvms.linux_jdk(21), bench.folder)
    jobs = (
        ("asm --log, one method", ["asm", METHOD, "--log"], 1),
        ("explain", ["explain"], 1.1),
        ("explain --json", ["explain", "--json"], 1.1),
    )
    bare, size = [sys.executable, "-c", BARE_PASS, log], log.stat().st_size >> 20
    for name, words, goal in jobs:
        ours = [HSDISCTL, *words, log]
        yield bench.compare(f"{name}, {size} MB log", ours, "bare expat", bare, goal=goal, runs=5)
    for file in (log, tenfold(log)):
        for name, words, _ in jobs[:2]:
            peak = measure([HSDISCTL, *words, file])[1]
            title = f"{name}, {file.stat().st_size >> 20} MB log: largest process"
            yield Comparison(title, peak, "the limit", 100, 1, "MB")
