"""The oracle for inlining: what -XX:+PrintInlining says in the same run, read on its own terms."""

import html
import re
import subprocess
from collections import Counter, defaultdict

_HEADER = re.compile(r" *\d+ +(\d+) [ %s!bn]+[1-4] +\S+::\S+ (?:@ \d+ )?\(\d+ bytes\)\s*$")
_DECISION = re.compile(r"( [ s!m]+)@ (\d+) +\S+::(\S+) \((?:\d+ bytes|not loaded)\)(.*)")
_CHANGED = re.compile(r" +callee changed to +\S+::(\S+) \(\d+ bytes\)")
# From JDK 25, a type profile is printed as if the callee had changed to the compiled method.
_PROFILE = re.compile(r"(?: +callee changed to +\S+ \(\d+ bytes\))? +\\-> TypeProfile .*? = \S+")
_SUCCESS = re.compile(r"(?:^|   )(?:inline\b|accessor|force inline|many throws)")


def run_javac(jdk, log, *arguments):
    """With -Xbatch no two compilations print at once."""
    flags = ("+UnlockDiagnosticVMOptions", "+LogCompilation", "+PrintCompilation", "+PrintInlining")
    options = [f"-J-XX:{flag}" for flag in (*flags, "-DisplayVMOutput", f"LogFile={log}")]
    subprocess.run([jdk / "bin/javac", "-J-Xbatch", *options, *arguments], check=True)


def printed(log):
    """By compile id, how often each (bytecode index, callee's name) was inlined."""
    inlined, current, thread = defaultdict(Counter), {}, None
    for line in log.read_text(errors="replace").partition("</tty>")[0].splitlines():
        if writer := re.match(r"<writer thread='(\d+)'", line):
            thread = writer[1]
        elif header := _HEADER.match(line):
            current[thread] = int(header[1])
        elif decision := _DECISION.match(html.unescape(line)):
            _, bci, name, outcomes = decision.groups()
            parts = [name, *_CHANGED.split(_PROFILE.sub("", outcomes))]
            for callee, outcome in zip(parts[::2], parts[1::2], strict=True):
                # JDK 8's C1 says nothing of a success. From 25 a line can hold several decisions.
                times = len(_SUCCESS.findall(outcome)) if outcome.strip() else 1
                inlined[current[thread]] += Counter({(int(bci), callee): times})
    return inlined


def logged(task):
    calls = (call for _, call in task.walk() if call.outcome == "inlined")
    return Counter((call.bci, call.callee.name) for call in calls)
