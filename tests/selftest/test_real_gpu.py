"""What only a real GPU can show. Run with: python installer/run_tests.py -m gpu"""

import pytest

from paddle_wizard.detect.gpus import detect_gpus
from paddle_wizard.model.progress import Monitor
from paddle_wizard.selftest.driver_kernel import only_card, run_kernel
from tests.helpers.wizard import install

pytestmark = [pytest.mark.gpu, pytest.mark.real]


@pytest.fixture(scope="module")
def gpus():
    found = detect_gpus(Monitor())
    if not (found.gpus and found.driver and not found.driver.problem):
        pytest.skip("needs an NVIDIA GPU with its driver")
    return found.gpus


def test_every_card_adds_correctly_through_the_driver(gpus):
    assert all(gpu.name and gpu.compute_capability for gpu in gpus)
    assert [run_kernel(Monitor(), only_card(index)) for index in range(len(gpus))] == [None] * len(gpus)


def test_paddle_2_is_verified_on_the_placed_libraries(gpus, tmp_path, real_home):
    options = ["--paddle", "2.6.2", "--device", "gpu"]
    result = install(tmp_path / "env", None, *options, env={"PADDLE_WIZARD_HOME": real_home})
    if result.summary == (3, "blocked", "gpu-arch-unsupported"):
        pytest.skip("the one GPU build on the default index has no code for this card")

    assert result.summary == (0, "ok", "gpu-verified")
    assert {stage["status"] for stage in result.json["selftest"]["stages"]} == {"passed"}
    assert result.json["selftest"]["speedup"] > 1
