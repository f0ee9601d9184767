"""Waiting that Cancel can end."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from paddle_wizard.model.progress import Monitor

T = TypeVar("T")

POLL_SECONDS = 0.05


def start(action: Callable[[], T]) -> Future[T]:
    """Run `action` on a thread that may be abandoned, since one that waits on a socket cannot be interrupted."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(action())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def in_background(action: Callable[[], T], monitor: Monitor, watch: Callable[[], None] = lambda: None) -> T:
    """`watch` is called during the wait, and ends it by raising."""
    monitor.check()
    future = start(action)
    while not wait([future], POLL_SECONDS).done:
        monitor.check()
        watch()
    monitor.check()
    return future.result()


def pause(seconds: float, monitor: Monitor) -> None:
    resume = time.monotonic() + seconds
    while (left := resume - time.monotonic()) > 0:
        monitor.check()
        time.sleep(min(left, POLL_SECONDS))
