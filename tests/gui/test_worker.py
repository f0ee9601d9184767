import gc
import threading

from PySide6.QtCore import QObject

from paddle_wizard.gui.worker import Worker
from tests.gui.driving import wait_until


def test_no_garbage_is_collected_on_a_jobs_thread(qtbot):
    collectors, parent = set(), QObject()

    def note(_phase, _info):
        collectors.add(threading.current_thread())

    workers = [Worker(parent), Worker(parent)]
    gc.callbacks.append(note)
    try:
        for worker, count in zip(workers, (10, 200_000), strict=True):
            worker.start(lambda _monitor, count=count: [[] for _number in range(count)], lambda _result: None)
        wait_until(lambda: not any(worker.busy for worker in workers))
    finally:
        gc.callbacks.remove(note)

    assert (collectors - {threading.current_thread()}, gc.isenabled()) == (set(), True)
