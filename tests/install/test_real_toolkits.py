"""Real toolkits and a real project from the default index, with no compiler."""

import subprocess
import sys

import pytest

from paddle_wizard.system.folders import python_in
from tests.helpers.wizard import run_in, wizard

pytestmark = pytest.mark.real
# From the requirements of github.com/jlewyaj/paddleocr-invoice-extractor, which crash as they are under plain pip.
INVOICES = (
    "paddleocr==2.9.1\npaddlepaddle==2.6.2\npymupdf==1.28.0\nopencv-python==4.11.0.86\nnumpy==1.26.4\nopenpyxl==3.1.5"
)


@pytest.fixture
def set_up(tmp_path, real_home):
    def run(*options):
        variables = {"PADDLE_WIZARD_HOME": real_home, "CC": "/bin/false", "CXX": "/bin/false"}
        result = wizard(
            "install",
            "--env",
            tmp_path / "env",
            "--device",
            "cpu",
            "--no-mirrors",
            "--no-models",
            "--yes",
            "--json",
            *options,
            env=variables,
        )
        assert result.summary == (0, "ok", "cpu-verified"), result.json["diagnoses"]
        return {goal["id"]: goal["status"] for goal in result.json["goals"]}

    return run


def test_paddlenlp_computes_now_and_in_a_later_test(set_up, tmp_path):
    assert set_up("--goal", "paddlenlp", "--python", sys.executable) == {"paddlenlp": "passed"}
    assert wizard("test", "--env", tmp_path / "env", "--json").json["goals"][0]["status"] == "passed"


def test_a_real_project_computes_in_a_plain_python(set_up, write, tmp_path):
    assert set_up("-r", write("requirements.txt", INVOICES), "--python", sys.executable)["project"] == "untested"
    code = "import paddle, paddleocr, fitz; print(paddle.ones([3]).sum().item())"
    assert run_in(tmp_path / "env", f"import os; os.environ['NO_ALBUMENTATIONS_UPDATE'] = '1'; {code}").endswith("3.0")


@pytest.mark.slow
@pytest.mark.skipif("not config.getoption('long')", reason="a long run: add --long")
@pytest.mark.parametrize("goal", ["paddledet", "paddleclas", "paddlex"])
def test_the_other_toolkits_compute(set_up, goal):
    assert set_up("--goal", goal) == {goal: "passed"}


def test_an_export_is_rebuilt_by_plain_pip_and_passes(set_up, tmp_path, real_home):
    set_up("--python", sys.executable)
    output, again = tmp_path / "requirements.txt", tmp_path / "again"
    assert (
        wizard(
            "export",
            "--env",
            tmp_path / "env",
            "--output",
            output,
            "--no-mirrors",
            env={"PADDLE_WIZARD_HOME": real_home},
        ).code
        == 0
    )
    subprocess.run([sys.executable, "-m", "venv", again], check=True)
    subprocess.run([python_in(again), "-m", "pip", "install", "-q", "--no-compile", "-r", output], check=True)
    assert wizard("test", "--env", again, "--json").summary == (0, "ok", "cpu-verified")
