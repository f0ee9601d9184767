import pytest

from paddle_wizard.detect import detection
from paddle_wizard.model.errors import Cancelled
from paddle_wizard.model.progress import Monitor

PROBES = {
    "GPU": ("detect_gpus", lambda found: found.gpus),
    "CPU": ("cpu.detect_cpu", lambda found: found.cpu.features),
    "Python": ("detect_pythons", lambda found: found.pythons),
    "disk": ("host.detect_disks", lambda found: found.disks),
    "CUDA toolkit": ("cuda_libraries.detect_toolkits", lambda found: found.cuda_toolkits),
    "cuDNN": ("cuda_libraries.detect_cudnn", lambda found: found.cudnn),
}


@pytest.mark.parametrize("broken", PROBES)
def test_one_failing_probe_does_not_stop_the_others(broken, monkeypatch):
    def fail(*arguments):
        raise RuntimeError("out of order")

    monkeypatch.setattr("paddle_wizard.pythons.python_search._candidates", tuple)
    monkeypatch.setattr(f"paddle_wizard.detect.detection.{PROBES[broken][0]}", fail)
    found = detection.detect_machine(Monitor())
    assert [name for name, (_probe, finding) in PROBES.items() if finding(found) is None] == [broken]
    assert [failure.probe for failure in found.probe_failures if "out of order" in failure.error] == [broken]


def test_cancel_is_not_taken_for_a_failed_probe():
    monitor = Monitor()
    monitor.cancel()
    with pytest.raises(Cancelled):
        detection.detect_machine(monitor)
