"""--with, against the real toolkits on the default index."""

import pytest

from tests.helpers.wizard import install, packages_in, run_in

pytestmark = pytest.mark.real


def test_paddleocr_is_installed_and_imports(tmp_path, real_home, monkeypatch):
    env = tmp_path / "env"
    result = install(env, None, "--device", "cpu", "--with", "paddleocr", env={"PADDLE_WIZARD_HOME": real_home})

    assert (result.summary, result.build) == ((0, "ok", "cpu-verified"), ("3.2.2", "cpu"))
    stages = result.json["selftest"]["stages"]
    assert [stage["status"] for stage in stages if "paddleocr" in stage["id"]] == ["passed"]
    assert packages_in(env)["paddleocr"].startswith("3.")
    monkeypatch.setenv("PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK", "True")
    monkeypatch.setenv("PADDLE_PDX_CACHE_HOME", str(tmp_path / "paddlex"))
    code = "import paddle; from paddleocr import PaddleOCR; print(PaddleOCR.__name__, paddle.ones([3]).sum().item())"
    assert run_in(env, code).endswith("PaddleOCR 3.0")


def test_a_toolkit_that_needs_a_source_build_is_refused_before_any_change(tmp_path, real_home):
    env = tmp_path / "env"
    result = install(env, None, "--device", "cpu", "--with", "paddlenlp", env={"PADDLE_WIZARD_HOME": real_home})

    assert result.summary == (3, "blocked", "build-tools-missing")
    assert "jieba" in result.json["diagnoses"][0]["why"]
    assert not env.exists()
