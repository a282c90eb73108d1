"""Programs that fail only when they are compiled."""

from pathlib import Path

from tests.lab.cache import run

HERE = Path(__file__).parent
FAST_THROW = "-XX:-OmitStackTraceInFastThrow"
# Small, quick to start, and with nothing inlined into the caller of the culprit.
FLAGS = ["-Xbatch", "-XX:-TieredCompilation", "-XX:CompileThreshold=1000", "-XX:+UseSerialGC"]


def compile_all(home, folder):
    run(home / "bin/javac", "-d", folder, *HERE.glob("*.java"))
    return folder


def case(home, folder, *names):
    """java's words for the first of these, which are kept apart since they need certain JDKs."""
    run(home / "bin/javac", "-d", folder, *(HERE / f"cases/{name}.java" for name in names))
    return ["-cp", str(folder), names[0]]


def haystack(home, folder, size, culprit):
    """`size` hot methods, of which only `Haystack::m{culprit}` goes wrong. Gives java's words."""
    innocent = "return x * 31 + {number};"
    guilty = "try { return table[x % 9]; } catch (RuntimeException e) { lost |= e.getMessage() == null; return 0; }"  # noqa: E501
    bodies = (guilty if it == culprit else innocent.format(number=it) for it in range(size))
    # Each is warmed up in its turn, so the culprit is not the last to be compiled.
    methods = "\n".join(
        f"static int m{it}(int x) {{ {body} }}"
        f"static void warm{it}() {{ for (int x = 0; x < 3000; x++) m{it}(x); }}"
        for it, body in enumerate(bodies)
    )
    (folder / "Haystack.java").write_text(f"""
        public class Haystack {{
            static int[] table = new int[8];
            static boolean lost;
            {methods}
            public static void main(String[] args) {{
                {" ".join(f"warm{it}();" for it in range(size))}
                System.exit(lost ? 1 : 0);
            }}
        }}""")
    run(home / "bin/javac", "-d", folder, folder / "Haystack.java")
    flags = ["-Xbatch", "-XX:-TieredCompilation", "-XX:CompileThreshold=500"]
    return [*flags, "-XX:-UseOnStackReplacement", "-cp", folder, "Haystack"]
