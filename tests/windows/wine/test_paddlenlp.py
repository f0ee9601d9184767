"""PaddleNLP for Windows, whose source packages are built on Linux."""

import os
from pathlib import PureWindowsPath

from tests.helpers.wizard import wizard
from tests.windows.wine.computer import on_z
from tests.windows.wine.test_setup import CONSOLE, SETUP


def test_a_bundle_from_linux_computes_with_no_network(pc, shared, real_home):
    options = ["--os", "windows", "--python", os.environ["LINUX_PYTHON"], "--goal", "paddlenlp"]
    made = wizard(
        "bundle", "--output", shared / "stick", *options, "--no-mirrors", "--yes", env={"PADDLE_WIZARD_HOME": real_home}
    )
    assert made.code == 0, made.stderr
    assert pc.run(on_z(SETUP), "/S").code == 0

    environment = PureWindowsPath("C:/nlp")
    result = pc.wizard(
        CONSOLE, "install", "--bundle", on_z(shared / "stick"), "--env", environment, "--no-mirrors", "--yes"
    )
    assert (result.code, result.json["goals"][0]["status"]) == (0, "passed"), result.json["diagnoses"]
    assert "2.8" in pc.python(environment, "import paddlenlp; print(paddlenlp.__version__)")
