"""Which classes are the user's own, and not a library's or the JDK's."""

from collections.abc import Collection

from hsdisctl.model.java.classes import ClassPath
from hsdisctl.model.java.classfile import file_of
from hsdisctl.model.java.names import is_in_jdk
from hsdisctl.model.java.spellings import is_lambda_class

_JMH_PACKAGE = ".jmh_generated."
_LAUNCHERS = (
    "org.openjdk.jmh.",
    "org.apache.maven.",
    "org.codehaus.plexus.",
    "org.gradle.",
    "worker.org.gradle.",
    "org.junit.",
    "org.springframework.boot.loader.",
)
"""Their main classes start other people's code."""
_UMBRELLAS = (
    "com.github.",
    "com.google.",
    "io.github.",
    "net.sf.",
    "org.apache.",
    "org.eclipse.",
    "uk.co.",
)
"""Many unrelated projects share each of these."""


def own_classes(holders: Collection[str], class_path: ClassPath, command: str) -> frozenset[str]:
    """Those in a folder of the class path, or in the main class's or a benchmark's project.

    If there are none, all but the JDK's count. The classes made for lambdas never do.
    """
    candidates = {each for each in holders if not is_in_jdk(each) and not is_lambda_class(each)}
    first = next(iter(class_path.entries), None)
    main = command.partition(" ")[0]
    if first and first.manifest and first.path.name in command:  # it was started with -jar
        main = first.main_class
    mains = [main.rpartition("/")[2]] if main and not main.startswith(_LAUNCHERS) else []
    mains += (each.replace(_JMH_PACKAGE, ".") for each in candidates if _JMH_PACKAGE in each)
    projects = tuple({_project(each) for each in mains} - {""})
    folders = [each.path for each in class_path.entries if each.is_folder]

    def is_own(holder: str) -> bool:
        is_near_main = "." not in holder or holder.startswith(projects)
        return is_near_main or any((folder / file_of(holder)).is_file() for folder in folders)

    candidates = {each for each in candidates if _JMH_PACKAGE not in each}
    return frozenset(filter(is_own, candidates)) or frozenset(candidates)


def _project(holder: str) -> str:
    """The start of its package: `com.acme.` for `com.acme.shop.Main`."""
    length = 3 if holder.startswith(_UMBRELLAS) else 2
    return "".join(f"{part}." for part in holder.split(".")[:-1][:length])
