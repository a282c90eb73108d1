"""Maven from Debian, with a local repository in the lab's cache."""

import tempfile
from pathlib import Path

from tests.lab import debian
from tests.lab.cache import ROOT, cached, run

REPOSITORY = f"-Dmaven.repo.local={ROOT / 'maven-repository'}"


def command():
    debian.install("maven")
    return ["mvn", "--batch-mode", REPOSITORY]


def pom(*artifacts):
    """A project that depends on these, each given as `group:name:version` or with `:type`."""

    def dependency(group, name, version, kind="jar"):
        return (
            f"<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId>"
            f"<version>{version}</version><type>{kind}</type></dependency>"
        )

    return f"""<project>
        <modelVersion>4.0.0</modelVersion>
        <groupId>lab</groupId><artifactId>lab</artifactId><version>1</version>
        <properties>
            <maven.compiler.source>8</maven.compiler.source>
            <maven.compiler.target>8</maven.compiler.target>
        </properties>
        <dependencies>{"".join(dependency(*it.split(":")) for it in artifacts)}</dependencies>
    </project>"""


def jars(name, *artifacts):
    """A folder with the jars of these artifacts and of all that they depend on."""

    def download(folder):
        with tempfile.TemporaryDirectory() as project:
            Path(project, "pom.xml").write_text(pom(*artifacts))
            copy = ("dependency:copy-dependencies", "-DincludeTypes=jar")
            run(*command(), *copy, f"-DoutputDirectory={folder}", cwd=project)

    return cached(name, download)
