"""Processes that draw a fleet's plots while its pages are made."""

import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context, parent_process

# Each worker must first import matplotlib, which only many plots repay.
_DEVICES_A_WORKER = 5


@contextmanager
def drawing_workers(devices: int) -> Iterator[Executor | None]:
    # One core is left to the pages, which take as long as the plots.
    count = min((os.cpu_count() or 1) - 1, devices // _DEVICES_A_WORKER - 1)
    if count < 1:
        yield None
        return
    workers = ProcessPoolExecutor(count, get_context("spawn"), _follow_parent)
    try:
        yield workers
    finally:
        workers.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Ctrl-C is the parent's to handle, and a parent that is killed leaves no worker behind."""

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
