"""Ties processes to their parents, so that not even `kill -9` leaves one behind."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator

_PARENT_POLL_S = 0.2
_REQUESTS_TO_STOP = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def python_command(module: str) -> list[str]:
    """-P keeps the user's folder off the import path."""
    return [sys.executable, "-P", "-m", module]


@contextlib.contextmanager
def process_group() -> Iterator[int]:
    """A group for children that is killed when the block ends, or when this process dies.

    Its leader is a shell that waits for a pipe from here to close. Unlike a thread in the child, it
    also works while a hung driver holds the interpreter's lock. Ctrl-C does not reach the group.
    """
    watch = ["/bin/sh", "-c", "trap '' HUP INT TERM; read -r line; kill -s KILL 0"]
    with subprocess.Popen(watch, stdin=subprocess.PIPE, process_group=0) as leader:
        try:
            yield leader.pid
        finally:
            # macOS refuses to signal a group that holds only dead processes.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(leader.pid, signal.SIGKILL)


def stop_on_signals(first: Callable[[], object] = lambda: None) -> None:
    """Makes any request to stop the same as one Ctrl-C. Later ones must not cut the clean-up short."""
    # nohup and a shell's `&` have their reasons to ignore some.
    heeded = [number for number in _REQUESTS_TO_STOP if signal.getsignal(number) != signal.SIG_IGN]

    def stop(*_: object) -> None:
        for number in heeded:
            signal.signal(number, signal.SIG_IGN)
        first()
        raise KeyboardInterrupt

    for number in heeded:
        signal.signal(number, stop)


def end_with_parent(parent: int) -> None:
    """Makes the parent's death a request to stop."""
    stop_on_signals()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_PARENT_POLL_S)
        # Only a signal to the main thread itself interrupts its wait for a lock.
        signal.pthread_kill(main, signal.SIGTERM)

    main = threading.get_ident()
    threading.Thread(target=watch, daemon=True).start()


def describe_exit(returncode: int) -> str:
    if returncode >= 0:
        return f"ended with status {returncode}"
    return f"was ended by signal {-returncode} ({signal.strsignal(-returncode)})"
