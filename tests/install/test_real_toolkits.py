"""--with, against the real toolkits on the default index."""

import pytest

from tests.helpers.wizard import install

pytestmark = pytest.mark.real


def test_a_toolkit_that_needs_a_source_build_is_refused_before_any_change(tmp_path, real_home):
    env = tmp_path / "env"
    result = install(env, None, "--device", "cpu", "--with", "paddlenlp", env={"PADDLE_WIZARD_HOME": real_home})

    assert result.summary == (3, "blocked", "build-tools-missing")
    assert "jieba" in result.json["diagnoses"][0]["why"]
    assert not env.exists()
