"""Where the window cannot open, the wizard says what to do and offers the terminal."""

import pytest

from tests.helpers.wizard import install_options, wizard

HEADLESS = dict.fromkeys(["DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"])


@pytest.mark.slow
@pytest.mark.parametrize("display", [None, ":9876"], ids=["no display", "a dead display"])
def test_without_a_display_the_same_steps_run_in_the_terminal(tmp_path, index, display):
    result = wizard(*install_options(tmp_path / "env", index), env={**HEADLESS, "DISPLAY": display}, typed="\n\n")

    assert result.code == 0
    assert "window cannot be opened" in result.stderr
    assert "cpu-verified" in result.stdout


@pytest.mark.slow
def test_a_missing_library_is_named_with_its_package(tmp_path):
    # An empty file that comes first on the search path is as good as no library.
    (tmp_path / "libxcb-cursor.so.0").touch()
    result = wizard("gui", "--no-mirrors", "--json", env={**HEADLESS, "DISPLAY": ":9876", "LD_LIBRARY_PATH": tmp_path})

    assert result.summary == (3, "blocked", "native-library-missing")
    in_terminal, install_it = result.json["diagnoses"][0]["fixes"]
    assert "wizard install --env " in in_terminal
    assert "xcb" in install_it and "cursor" in install_it
