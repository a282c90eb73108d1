"""What a user is told when the system refuses a change."""

import errno

import pytest

from hsdisctl.errors import HsdisctlError
from hsdisctl.plugin.install import installer, placement
from hsdisctl.plugin.install.installer import InstallOptions
from hsdisctl.plugin.install.package import Package
from hsdisctl.plugin.install.site import InstallSite
from tests.support.paper_jdk import paper_jdk


@pytest.fixture
def refusing(monkeypatch):
    def refusing(home, number=errno.EACCES):
        def refuse(*_):
            raise OSError(number, "Refused")

        jdk, package = paper_jdk(home=home), Package("file", b"", None, {}, frozenset())
        InstallSite.inside(jdk).state.mkdir(parents=True)
        monkeypatch.setattr(installer.package, "from_file", lambda *_: package)
        monkeypatch.setattr(placement, "placing", refuse)
        monkeypatch.setattr(placement, "remove", refuse)
        return jdk

    return refusing


def test_install_offers_sudo_or_a_folder_of_ones_own(refusing, tmp_path):
    with pytest.raises(HsdisctlError, match="lib cannot be changed: Refused") as caught:
        installer.install(refusing(tmp_path), InstallOptions(file=tmp_path / "file"))
    _, sudo, _, own = caught.value.next_step.splitlines()
    assert sudo.startswith("  sudo ")
    assert sudo.endswith(f" -m hsdisctl install --from {tmp_path}/file {tmp_path}")
    assert own == f"  hsdisctl install --user {tmp_path}"


@pytest.mark.parametrize(
    ("name", "words"), [("jdk", "-m hsdisctl uninstall"), ("Ide.app", "macOS guards Ide.app")]
)
def test_uninstall_offers_only_more_rights(name, words, refusing, tmp_path):
    site = InstallSite.inside(refusing(tmp_path / name))
    assert not installer.uninstall(site, dry_run=True)
    with pytest.raises(HsdisctlError) as caught:
        installer.uninstall(site)
    assert words in caught.value.next_step
    assert "--user" not in caught.value.next_step


def test_a_users_own_folder_gets_no_advice_to_use_sudo(refusing, tmp_path, monkeypatch):
    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path / "home"))
    site = InstallSite.for_user(refusing(tmp_path).target)
    site.state.mkdir(parents=True)
    with pytest.raises(PermissionError, match="Refused"):
        installer.uninstall(site)


def test_a_full_disk_is_not_blamed_on_rights(refusing, tmp_path):
    with pytest.raises(OSError, match="Refused"):
        installer.uninstall(InstallSite.inside(refusing(tmp_path, errno.ENOSPC)))


def test_a_vm_without_a_jit_gets_no_plugin():
    with pytest.raises(HsdisctlError, match="is Zero, which has no JIT"):
        installer.plan_install(paper_jdk(vm="Zero"), InstallOptions())
