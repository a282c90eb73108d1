"""Graal Community and Truffle's JavaScript, from their Maven jars, as flags for the lab's JDKs."""

from tests.lab import maven

RELEASES = {21: "23.1.8", 25: "25.0.2"}
"""The one that fits each JDK."""


def compiler_flags(version):
    """Graal in place of C2. Add -XX:+EagerJVMCI to wait for it, but never along with -Xbatch."""
    return [*_jvmci(version), "-XX:+UseJVMCICompiler", f"--module-path={_compiler(version)}"]


def truffle_flags(version):
    """C2 for Java, and Graal for JavaScript alone."""
    modules = f"--module-path={javascript(version)}"
    return [*_jvmci(version), modules, "--add-modules=org.graalvm.polyglot"]


def javascript(version):
    """The module path that a program which embeds JavaScript is compiled and run with."""
    release = RELEASES[version]
    return maven.jars(
        f"graal-js-{release}",
        f"org.graalvm.polyglot:polyglot:{release}",
        f"org.graalvm.polyglot:js-community:{release}:pom",
    )


def _compiler(version):
    release = RELEASES[version]
    return maven.jars(f"graal-{release}", f"org.graalvm.compiler:compiler:{release}")


def _jvmci(version):
    jar = _compiler(version) / f"compiler-{RELEASES[version]}.jar"
    return ["-XX:+UnlockExperimentalVMOptions", "-XX:+EnableJVMCI", f"--upgrade-module-path={jar}"]
