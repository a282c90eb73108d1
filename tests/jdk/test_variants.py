"""JDKs whose JVM libraries are mere text, so that their other files have to tell."""

from pathlib import Path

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


@pytest.mark.parametrize("name", ["JAVAW.EXE", "javac"])
def test_only_a_launcher_stands_for_its_jdk(name, tmp_path):
    jdk = jdk_with(tmp_path)
    files.write(tmp_path / "bin" / name, b"")
    assert identify(tmp_path / "bin" / name) == jdk
    with pytest.raises(NotAJdkError, match="holds no JVM library"):
        identify(tmp_path / "release")
    with pytest.raises(NotAJdkError, match="no such file"):
        identify(tmp_path / "bin/java")


def test_a_jvm_library_alone_is_no_jdk(tmp_path):
    jdk_with(tmp_path)
    (tmp_path / "release").unlink()
    with pytest.raises(NotAJdkError, match="holds no JVM library"):
        identify(tmp_path)


def test_a_variant_that_is_a_link_to_another_counts_once(tmp_path):
    jdk = jdk_with(tmp_path)
    (tmp_path / "lib/client").symlink_to("server")
    assert identify(tmp_path) == jdk


def test_the_first_mention_in_jvm_cfg_counts(tmp_path):
    config = "-server IF_SERVER_CLASS\n-client KNOWN\n"
    jdk = jdk_with(tmp_path, ("client", "server"), config=config)
    assert [each.parent.name for each in jdk.jvm_libraries] == ["server", "client"]


def test_a_windows_jdk_without_its_launcher_would_have_an_exe(tmp_path):
    jdk = jdk_with(tmp_path, release='OS_NAME="Windows"\nOS_ARCH="amd64"')
    assert jdk.java == tmp_path / "bin/java.exe"


@pytest.mark.parametrize("key", ["JVM_VARIANT", "SOURCE"])
def test_the_release_file_may_mark_openj9(key, tmp_path):
    assert jdk_with(tmp_path, release=f'{RELEASE}{key}="OpenJ9"').vm == "OpenJ9"


def test_the_version_is_the_release_files_or_else_that_of_the_last_banner(tmp_path):
    library = "".join(f"\0VM JRE ({each}), built on today" for each in ("11", "17"))
    assert jdk_with(tmp_path, library=library).version_text == "17"
    release = f'{RELEASE}JAVA_VERSION="21"'
    assert jdk_with(tmp_path, release=release, library=library).version_text == "21"
    assert jdk_with(tmp_path, library="Zero VM JRE (17), built on today").version_text is None


def test_all_ways_to_a_jdk_are_joined_and_each_source_is_named_once(tmp_path, monkeypatch):
    home = tmp_path / "jdk"
    bare, jdk = jdk_with(tmp_path / "bare"), jdk_with(home, release=f"{RELEASE}JAVA_VERSION=21")
    files.write(home / "bin/java", b"")
    places = [("a", bare.home), ("b", home), ("b", home), ("c", jdk.java), ("d", tmp_path / "no")]
    monkeypatch.setattr(discovery, "_candidates", lambda: places)
    found = [(each.jdk, each.sources) for each in discovery.discover()]
    assert found == [(jdk, ("b", "c")), (bare, ("a",))]


def test_windows_installers_and_the_registry_are_searched(tmp_path, monkeypatch):
    for name in ("Zulu/b", "Zulu/a", "Other/c"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.setenv("ProgramFiles(x86)", str(tmp_path))
    monkeypatch.setattr(discovery, "_registered", lambda keys: [f"{tmp_path}/d"])
    found = [each for each in discovery._candidates() if each[1].startswith(f"{tmp_path}/")]
    installed = [("system", f"{tmp_path}/Zulu/{name}") for name in "ab"]
    assert found == [*installed, ("registry", f"{tmp_path}/d")]


@pytest.mark.parametrize(
    "within",
    ["Home", "Library/lib/jvm", "Library", "libexec/openjdk.jdk/Contents/Home", "jbr"],
)
def test_each_packagers_place_for_the_home(within, tmp_path):
    assert jdk_with(tmp_path / within) == identify(tmp_path)


def test_a_home_behind_a_link_has_its_real_name(tmp_path):
    jdk = jdk_with(tmp_path / "real")
    (tmp_path / "ide").mkdir()
    (tmp_path / "ide/jbr").symlink_to(jdk.home)
    assert identify(tmp_path / "ide") == jdk


def test_a_launcher_alone_is_no_jdk(tmp_path):
    files.write(tmp_path / "bin/java", b"")
    with pytest.raises(NotAJdkError, match="holds no JVM library"):
        identify(tmp_path)


@pytest.mark.parametrize("library", ["bin/server/jvm.dll", "lib/server/libjvm.dylib"])
def test_the_jvm_library_of_each_system(library, tmp_path):
    files.write(tmp_path / library, b"")
    assert jdk_with(tmp_path, variants=()).jvm_library == tmp_path / library


@pytest.mark.parametrize("config", ["lib/jvm.cfg-default", "lib/x/jvm.cfg", "jre/lib/x/jvm.cfg"])
def test_each_place_of_jvm_cfg(config, tmp_path):
    files.write(tmp_path / config, b"-client KNOWN")
    assert jdk_with(tmp_path, ("client", "server")).jvm_library.parent.name == "client"


def test_a_file_that_cannot_be_read_says_nothing(tmp_path, monkeypatch):
    def read_text(path, *arguments, **options):
        if path.name == "jvm.cfg":
            raise PermissionError
        return usual(path, *arguments, **options)

    usual = Path.read_text
    monkeypatch.setattr(Path, "read_text", read_text)
    jdk = jdk_with(tmp_path, ("client", "server"), config="-client KNOWN")
    assert jdk.jvm_library.parent.name == "server"
