"""`build` and `install` beside OpenJDK's own way: unpack, configure, make build-hsdis."""

import os
import shutil
import statistics
from pathlib import Path

from tests.bench.timing import HSDISCTL, Comparison, seconds
from tests.lab import debian, jvms
from tests.lab.cache import run

RUNS = 3
UPSTREAM = "OpenJDK's build"
HEADERS = (
    *("libasound2-dev", "libcups2-dev", "libfontconfig-dev", "libx11-dev", "libxext-dev"),
    *("libxrandr-dev", "libxrender-dev", "libxt-dev", "libxtst-dev", "libxi-dev", "libxfixes-dev"),
)


def benchmarks(bench):
    home = Path(os.environ["HSDISCTL_HOME"])
    archive = debian.source_archive("trixie", "openjdk-21")
    # Unpacked and not installed, so that the JDK recipes' tests still run without them.
    include = debian.files("bookworm", "amd64", *HEADERS, "x11proto-dev") / "usr/include"
    jdk = jvms.copy_jdk(jvms.linux_jdk(21), bench.folder / "jdk")
    run(HSDISCTL, "fetch")

    def upstream():
        source = bench.folder / "source"
        shutil.rmtree(source, ignore_errors=True)
        source.mkdir()
        configure = [f"--with-{name}-include={include}" for name in ("alsa", "cups", "fontconfig")]
        configure += [
            f"--x-includes={include}",
            "--x-libraries=/usr/lib",
            "--with-freetype=bundled",
        ]
        configure += [f"--with-boot-jdk={jvms.linux_jdk(21)}", "--with-hsdis=capstone"]
        steps = (
            ["tar", "-xf", archive, "--strip-components=1"],
            ["bash", "configure", *configure],
            ["make", "build-hsdis"],
        )
        return sum(seconds(step, cwd=source) for step in steps)

    def cold(target):
        for part in ("tools", "store"):
            shutil.rmtree(home / part, ignore_errors=True)
        return seconds([HSDISCTL, "build", "--target", target])

    def round_of_timings():
        windows, linux = cold("aarch64-windows"), cold("x86_64-linux")
        install = seconds([HSDISCTL, "install", jdk])
        run(HSDISCTL, "uninstall", jdk)
        return upstream(), linux, windows, install

    rounds = [round_of_timings() for _ in range(RUNS)]
    official, linux, windows, install = map(statistics.median, zip(*rounds, strict=True))
    yield Comparison("`build`, cold", linux, UPSTREAM, official, 0.5)
    yield Comparison(
        "`build` for Windows ARM64, cold", windows, f"{UPSTREAM} for Linux", official, 0.5
    )
    yield Comparison("`install`, once built", install, UPSTREAM, official, 0.1)
