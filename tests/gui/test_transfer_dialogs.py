"""The source switcher, the offline dialogs, and the list of environments."""

import pytest
from PySide6.QtWidgets import QFileDialog

from paddle_wizard.bundles.bundle_format import open_bundle
from paddle_wizard.detect.profile import load_profile
from paddle_wizard.gui.dialogs.bundle_dialog import BundleDialog
from paddle_wizard.gui.dialogs.offline_dialog import OfflineDialog
from paddle_wizard.gui.dialogs.storage_dialog import StorageDialog
from paddle_wizard.gui.source_switcher import SourceSwitcher
from paddle_wizard.install.install_request import Request
from paddle_wizard.model.plan import Choices
from paddle_wizard.model.sources import Sources
from tests.gui.driving import button_named, shown_text, unnamed_controls, wait_until
from tests.helpers.machines import machine
from tests.helpers.wheels import paddle_wheel
from tests.helpers.wizard import install, make_venv, snapshot

DEAD = "http://127.0.0.1:9"


@pytest.fixture
def show(qtbot):
    def show(widget):
        qtbot.addWidget(widget)
        widget.show()
        return widget

    return show


def press(dialog, text):
    wait_until(lambda: not dialog.worker.busy)
    wait_until(lambda: True)
    button_named(dialog, text).click()
    wait_until(lambda: not dialog.worker.busy)
    wait_until(lambda: True)
    assert unnamed_controls(dialog) == []
    return shown_text(dialog)


def test_the_switcher_gives_a_mirror_an_address_or_a_proxy(show):
    given, heard = Sources(mirrors=(f"{DEAD}/a", f"{DEAD}/b")), []
    switcher = show(SourceSwitcher(given))
    switcher.chosen.connect(heard.append)
    chosen = {"index_is_chosen": True, "proxy_is_chosen": True}

    switcher.source.setCurrentIndex(2)
    switcher.proxy.setCurrentIndex(1)
    switcher.go_on.click()
    assert heard.pop() == Sources((f"{DEAD}/b",), mirrors=given.mirrors, proxy="direct", **chosen)

    switcher.source.setCurrentIndex(3)
    switcher.address.setText("<b>nonsense")
    switcher.go_on.click()
    wait_until(lambda: '"<b>nonsense" is neither' in shown_text(switcher), 5)
    assert heard == []

    switcher.address.setText(f" {DEAD}/own/ ")
    switcher.proxy.setCurrentIndex(2)
    switcher.proxy_address.setText("127.0.0.1:7890")
    switcher.go_on.click()
    assert heard == [Sources((f"{DEAD}/own",), proxy="http://127.0.0.1:7890", **chosen)]


@pytest.mark.slow
def test_from_a_profile_to_a_bundle_past_a_dead_index(tmp_path, show, index, this_python, monkeypatch):
    here = machine(pythons=[{"path": this_python.path, "version": this_python.version}])
    offline = show(OfflineDialog(None, Request(tmp_path / "env", Choices(), Sources((DEAD,))), here))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "电脑.json"), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    assert "The profile is saved" in press(offline, "Save this")
    assert load_profile(tmp_path / "电脑.json") == here
    assert "cannot be used as an offline bundle" in press(offline, "Install from")

    offline.make_button.click()
    maker = offline.findChild(BundleDialog)
    maker.profile.setText(f'"{tmp_path / "电脑.json"}"')
    maker.folder.setText(str(tmp_path / "stick"))
    assert "127.0.0.1:9 could not be reached" in press(maker, "Review")
    maker.switcher.source.setCurrentIndex(1)
    maker.switcher.address.setText(index.url)
    assert "4 packages" in press(maker, "Continue with")
    assert not (tmp_path / "stick").exists()
    assert "The bundle is ready" in press(maker, "Make the bundle")
    maker.reject()
    assert open_bundle(tmp_path / "stick").manifest.paddle == "3.2.2"

    heard = []
    offline.bundle_chosen.connect(heard.append)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "stick"))
    press(offline, "Install from")
    assert (heard, offline.isVisible()) == ([tmp_path / "stick"], False)


def test_a_card_that_is_not_known_is_no_reason_for_a_cpu_bundle(tmp_path, show):
    maker = show(BundleDialog(None, Request(tmp_path, Choices(), Sources((DEAD,)))))
    maker.way.setCurrentIndex(1)
    maker.card.setText("my card")
    assert "not recognised" in press(maker, "Review")
    assert not maker.make_button.isVisible()


@pytest.mark.slow
def test_undo_remove_and_clean(tmp_path, show, index):
    index.publish(paddle_wheel("3.0.0"))
    own = make_venv(tmp_path / "a own", index, "paddlepaddle==3.0.0")
    before = snapshot(own)
    install(own, index, "--paddle", "3.2.2")
    install(tmp_path / "b made", index)
    dialog = show(StorageDialog(None))

    assert "goes back to how it was" in press(dialog, "Undo the last")
    assert "The change is undone" in press(dialog, "Undo")
    assert snapshot(own) == before
    press(dialog, "Remove...")
    assert "b made" in press(dialog, "Back to the list")
    press(dialog, "Remove...")
    assert "made no environment" in press(dialog, "Remove")
    assert not (tmp_path / "b made").exists()
    assert "Downloads: 0 B" in press(dialog, "Delete the downloads")

    nothing = show(StorageDialog(None, undo_in=own))
    wait_until(lambda: "nothing to undo" in shown_text(nothing), 30)
