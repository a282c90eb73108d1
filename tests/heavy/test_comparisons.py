"""Comparisons of real compilations: no false alarm on libraries, and no change overlooked."""

import json
import subprocess
from collections import Counter

import pytest

from tests.heavy import library_logs
from tests.lab import jvms
from tests.lab.cache import run

pytestmark = pytest.mark.heavy

ALL = ("*::*", "--callers", "none", "--json")
QUIET = ("-Xbatch", "-Xmx256m", "-XX:CompileCommand=quiet")

CHANGES = [
    # A body with @ for the token, then the token before and after.
    ("d = Math.@(n);", "sin", "exp"),
    ("d = Math.@(n);", "log", "log10"),
    ("d = Math.@(d + n);", "floor", "ceil"),
    ("d = n * @;", "1.5", "1000.25"),
    ("d = (float) n + @;", "2.5f", "2.75f"),
    ("d = (n + 0.5) @ 7.0;", "%", "/"),
    ("for (int i = 0; i < a.length; i++) a[i] *= @;", "2.5f", "0.1f"),
    ("for (int i = 0; i < a.length; i++) a[i] @ 2.5f;", "+=", "-="),
    ("for (int i = @; i < b.length; i++) b[i]++;", "0", "1"),
    ("for (int i = 0; i < b.length; i += @) b[i]++;", "2", "3"),
    ("for (int i = 0; i < b.length; i++) b[i] ^= @;", "77", "78"),
    ("for (int i = 0; i < b.length; i++) b[i] ^= @;", "p", "q"),
    ("for (int i = 0; i < b.length; i++) b[i] = b[i] @ p;", "&", "|"),
    ("int s = 0; for (int v : b) s = s * @ + v; x = s;", "31", "37"),
    ("int s = @; for (int v : b) s += v; x = s;", "0", "1"),
    ("int s = 0; for (int v : b) s = Math.@(s, v); x = s;", "max", "min"),
    ("int s = p, t = q; for (int v : b) { s += v; t ^= s; } x = @; y = s * t;", "s", "t"),
    ("x = (int) ((n * n & @) >>> 4);", "0x7fffffffffffL", "0x7ffffffff000L"),
    ("w = n + @;", "0x7f1200000000L", "0x7f1300000000L"),
    ("w = n ^ @;", "0x123456789abL", "0x123456789acL"),
    ("w = n * @;", "0x9e3779b97f4a7c15L", "0x9e3779b97f4a7c17L"),
    ("w = @;", "10000000000L", "20000000000L"),
    ("w = n @ 3;", ">>", ">>>"),
    ("w = n << @;", "3", "4"),
    ("w = (@) n;", "int", "short"),
    ("w = (@) n;", "char", "short"),
    ("w = n & @;", "-1L", "0xffffffffL"),
    ("w = System.@();", "nanoTime", "currentTimeMillis"),
    ("w = Long.@(n);", "numberOfLeadingZeros", "numberOfTrailingZeros"),
    ("x = p @ q;", "+", "-"),
    ("x = p @ (q | 1);", "/", "%"),
    ("x = p / @;", "7", "9"),
    ("x = @ - q; y = p + r;", "p", "r"),
    ("x = p * @; y = q + r;", "q", "r"),
    ("x = @;", "p", "q"),
    ("@.z = p;", "One", "Two"),
    ("x = b[@];", "1", "2"),
    ("x = b[@ & 7]; y = p + q;", "p", "q"),
    ("x = p @ q ? 5 : 9;", "<", "<="),
    ("x = p @ q ? 5 : 9;", "<", ">="),
    ("if ((p & 3) @ 0) x++; else y++;", "==", "!="),
    ("if ((p & @) == 0) x++;", "4", "8"),
    ("if ((p & 1) == 0 @ (q & 2) == 0) x++;", "&&", "||"),
    ("x = @.outOfLine(p, q);", "One", "Two"),
    ("x = One.outOfLine(p, @); y = q + r;", "q", "r"),
    ("x = One.outOfLine(p, @);", "5", "6"),
    ("o = new @();", "One", "Two"),
    ("o = new @[p & 7];", "int", "float"),
    ("x = some instanceof @ ? p : p + 1;", "Runnable", "Cloneable"),
    ("switch (p & 15) { case @: x++; break; case 5: y++; break; case 9: w++; }", "1", "2"),
]


def program_with(side):
    methods = "".join(
        f"static void f{number}(float[] a, int[] b, long n, int p, int q, int r) "
        f"{{ {body.replace('@', tokens[side])} }}\n"
        for number, (body, *tokens) in enumerate(CHANGES)
    )
    calls = "".join(f"f{n}(a, b, i, i, i * 7 % 9001, i / 3);" for n in range(len(CHANGES)))
    return f"""
        final class One {{ static int z; static int outOfLine(int p, int q) {{ return p; }} }}
        final class Two {{ static int z; static int outOfLine(int p, int q) {{ return q; }} }}
        public class K {{
            static double d; static int x, y; static long w; static Object o, some;
            {methods}
            public static void main(String[] z) {{
                float[] a = new float[200]; int[] b = new int[200];
                Object[] all = {{"", 1, new int[0], new Thread(), 2L}};
                for (int i = 0; i < 8000; i++) {{ some = all[i % 5]; {calls} }}
            }}
        }}"""


def outcomes(done):
    return {
        (each["method"], each["signature"], number): each["same"]
        for number, each in enumerate(json.loads(done.stdout)["differences"])
    }


@pytest.mark.parametrize("version", [17, 21, 25])
def test_no_change_of_one_token_is_called_the_same(hsdisctl, tmp_path, version):
    jdk = jvms.linux_jdk(version)

    def asm(side, *options):
        (tmp_path / "K.java").write_text(program_with(side))
        run(jdk / "bin/javac", "-d", tmp_path / str(side), tmp_path / "K.java")
        flags = ("-XX:CompileCommand=dontinline,*::outOfLine", "-XX:CompileCommand=exclude,K::main")
        program = ("--", *flags, "-cp", tmp_path / str(side), "K")
        return hsdisctl("asm", "K::f*", *ALL[1:], "--jdk", jdk, *options, *program, timeout=600)

    asm(0, "--save", tmp_path / "before")
    unchanged, changed = (outcomes(asm(x, "--vs-log", tmp_path / "before")) for x in (0, 1))
    print(Counter(unchanged.values()), Counter(changed.values()))
    assert len({method for method, *_ in changed}) == len(CHANGES) == 50
    assert [key for key, same in changed.items() if same] == []
    assert [key for key, same in unchanged.items() if same is False] == []
    assert Counter(changed.values())[False] >= 0.7 * len(changed)
    assert Counter(unchanged.values())[True] >= 0.9 * len(unchanged)


@pytest.mark.needs("siblings")
@pytest.mark.parametrize("version", [17, 21, 25])
def test_a_running_jvm_never_differs_from_its_recording(hsdisctl, tmp_path, version):
    jdk, libraries = jvms.linux_jdk(version), library_logs.class_path()
    source = library_logs.PROGRAM.with_name("Collected.java")
    run(jdk / "bin/javac", "-cp", libraries, "-d", tmp_path, source)
    flags = (*QUIET, "-XX:+UseG1GC", "-XX:CompileCommand=exclude,Libraries*::*")
    command = [jdk / "bin/java", *flags, "-cp", f"{tmp_path}:{libraries}", "Collected", "1200", "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as jvm:

        def asm(*options):
            return hsdisctl("asm", *ALL, "--pid", jvm.pid, *options, timeout=900)

        def same_compilations():
            answer = json.loads(asm("--vs-log", tmp_path / "saved").stdout)
            first, second = (
                {(x["method"], x["signature"], x["compile_id"]) for x in side["compilations"]}
                for side in (answer, answer["vs"])
            )
            recompiled = {each[:2] for each in first ^ second}
            pairs = answer["differences"]
            return [x for x in pairs if (x["method"], x["signature"]) not in recompiled]

        jvm.stdout.readline()
        asm("--save", tmp_path / "saved")
        before = same_compilations()
        jvm.stdin.write(b"\n")
        jvm.stdout.readline()
        after = same_compilations()
    for compared in (before, after):
        print(Counter(each["same"] for each in compared))
        assert len(compared) >= 100  # and so over 300 on the three
        assert [(x["method"], x["hunks"][:1]) for x in compared if x["same"] is False] == []
