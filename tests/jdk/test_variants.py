"""JDKs whose JVM libraries are mere text, so that their other files have to tell."""

import pytest

from hsdisctl import files
from hsdisctl.jdk import discovery
from hsdisctl.jdk.identify import NotAJdkError, identify

RELEASE = 'OS_NAME="Linux"\nOS_ARCH="aarch64"\n'


def jdk_with(home, variants=("server",), release=RELEASE, library="", config=""):
    contents = {f"lib/{each}/libjvm.so": library for each in variants}
    for name, text in (contents | {"release": release, "lib/jvm.cfg": config}).items():
        files.write(home / name, text.encode())
    return identify(home)


@pytest.mark.parametrize(
    ("config", "order"),
    [("", "server client minimal"), ("-client IGNORE\n-minimal KNOWN\n", "minimal server client")],
)
def test_jvm_cfg_orders_the_variants_and_server_is_the_default(config, order, tmp_path):
    jdk = jdk_with(tmp_path, order.split(), config=config)
    assert [each.parent.name for each in jdk.jvm_libraries] == order.split()


@pytest.mark.parametrize(
    ("libc", "target"), [("gnu", "aarch64-linux"), ("musl", "aarch64-linux-musl")]
)
def test_the_release_file_gives_the_target(libc, target, tmp_path):
    jdk = jdk_with(tmp_path, release=f'{RELEASE}LIBC="{libc}"\nIMPLEMENTOR="N/A"')
    assert (str(jdk.target), jdk.vendor, jdk.java) == (target, None, tmp_path / "bin/java")
    with pytest.raises(NotAJdkError, match="is empty"):
        jdk_with(tmp_path, release="")


@pytest.mark.parametrize(("name", "vm"), [("Zero", "Zero"), ("Server", "HotSpot")])
def test_the_librarys_banner_gives_the_vm_and_the_version(name, vm, tmp_path):
    banner = f"Zero VM\0OpenJDK {name} VM (17.0.9+9) for linux JRE (17.0.9+9), built on today\0"
    jdk = jdk_with(tmp_path, library=banner)
    assert (jdk.vm, jdk.version_text) == (vm, "17.0.9+9")


@pytest.mark.parametrize("is_in_jdk", [False, True])
def test_a_jre_stands_for_the_jdk_around_it(is_in_jdk, tmp_path):
    files.write(tmp_path / "jre/lib/aarch64/server/libjvm.so", b"")
    for folder in (tmp_path, tmp_path / "jre"):
        files.write(folder / "release", RELEASE.encode())
    if is_in_jdk:
        files.write(tmp_path / "bin/java", b"")
    assert identify(tmp_path / "jre").home == (tmp_path if is_in_jdk else tmp_path / "jre")


@pytest.mark.parametrize(("more", "vendor"), [("", ""), ('IMPLEMENTOR="Acme"', "Acme, ")])
def test_a_jdk_is_described_by_what_it_states(more, vendor, tmp_path):
    jdk = jdk_with(tmp_path, release=RELEASE + more)
    assert str(jdk) == f"JDK (no version) ({vendor}aarch64-linux) at {tmp_path}"


def test_the_newest_is_listed_first_and_a_toolchain_needs_its_variable(tmp_path, monkeypatch):
    for version in ("9", "21", "17"):
        jdk_with(tmp_path / version, release=f'{RELEASE}JAVA_VERSION="{version}"')
    homes = ["${user.home}/9", "${env.HOME}/21", "${env.UNSET}${user.home}/17"]
    listed = "".join(f"<jdkHome>{each}</jdkHome>" for each in homes)
    files.write(tmp_path / ".m2/toolchains.xml", f"<toolchains>{listed}</toolchains>".encode())
    monkeypatch.setenv("HOME", str(tmp_path))
    found = [each.jdk.version_text for each in discovery.discover() if "Maven" in each.sources]
    assert found == ["21", "9"]
