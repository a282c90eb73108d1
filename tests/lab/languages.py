"""Other JVM languages and build tools, from Debian and conda-forge."""

import os

from tests.lab import debian, jvms
from tests.lab.cache import run


def joined(*paths):
    return os.pathsep.join(map(str, paths))


def kotlin_classes(jdk, source, folder):
    """The class path that runs it, as for Scala."""
    home = jvms.conda("kotlin", "kotlin", "--no-deps") / "libexec/kotlin"
    run(home / "bin/kotlinc", source, "-d", folder, env=os.environ | {"JAVA_HOME": str(jdk)})
    return joined(folder, home / "lib/kotlin-stdlib.jar")


def scala_classes(source, folder):
    packages = ("scala", "scala-library", "scala-xml", "scala-parser-combinators", "scala-asm")
    root = debian.files("bookworm", "amd64", *packages)
    jars = joined(*(jar for jar in root.rglob("*.jar") if not jar.is_symlink()))
    compiler = ("-cp", jars, "scala.tools.nsc.Main", "-usejavacp")
    run(jvms.linux_jdk(8) / "bin/java", *compiler, "-d", folder, source)
    return joined(folder, root / "usr/share/java/scala-library.jar")


def clojure():
    packages = ("libclojure-java", "libspec-alpha-clojure", "libcore-specs-alpha-clojure")
    return debian.files("bookworm", "amd64", *packages) / "usr/share/java/*"


def gradle():
    return next(jvms.conda("gradle", "gradle", "--no-deps").glob("share/gradle-*/bin/gradle"))
