"""The supervisor's end of a worker: starts it, waits for its answers, and tells how it died."""

import contextlib
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable
from multiprocessing.connection import Pipe, wait
from pathlib import Path
from typing import IO, cast

from clgauge.archive.rows import Row, Status
from clgauge.measure.processes import describe_exit, process_group, python_command

_TICK_S = 0.25
_EXIT_S = 3
_MESSAGE_CHARACTERS = 1000
_SENT_BY_OTHERS = {-signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT, -signal.SIGHUP}


class WorkerRefusal(Exception):
    """The device or the benchmark is not the one that was planned."""


class WorkerLost(Exception):
    def __init__(self, status: Status, reason: str, *, killed_by_others: bool = False) -> None:
        super().__init__(reason)
        self.status, self.killed_by_others = status, killed_by_others


class Worker:
    def __init__(self, job_file: Path, log: Path, on_tick: Callable[[], None]) -> None:
        self._log, self._on_tick = log, on_tick
        self._said = b""
        self._resources = contextlib.ExitStack()
        self._connection, theirs = Pipe()
        self._resources.enter_context(self._connection)
        with theirs:
            self._process = subprocess.Popen(
                [*python_command("clgauge.measure.worker"), job_file, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                process_group=self._resources.enter_context(process_group()),
                # Idle BLAS threads spin, on the very cores that a CPU device is timed on.
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
        self._output = self._resources.enter_context(cast(IO[bytes], self._process.stdout))
        os.set_blocking(self._output.fileno(), False)
        self._ready = False

    def wait_until_ready(self, timeout_s: float) -> None:
        if not self._ready:
            self._answer(timeout_s, "Opening the device")
            self._ready = True

    def build_ahead(self, indices: list[int], timeout_s: float) -> None:
        self._send("build", indices)
        self._answer(timeout_s, "Building")

    def measure(self, index: int, timeout_s: float) -> Row:
        self._send("measure", index)
        return cast(Row, self._answer(timeout_s, "The point"))

    def kill(self, *, wait_for_exit: bool) -> None:
        self._resources.close()
        if wait_for_exit:
            self._wait_for_exit()

    def _send(self, *request: object) -> None:
        self._listen()
        self._said = b""
        with contextlib.suppress(ConnectionError):  # a death is noticed while waiting for the answer
            self._connection.send(request)

    def _answer(self, timeout_s: float, activity: str) -> object:
        deadline = time.monotonic() + timeout_s
        while not self._connection.poll():
            self._listen()
            if self._process.poll() is not None and not self._connection.poll():
                raise self._death()
            if time.monotonic() > deadline:
                reason = f"{activity} did not finish within the timeout of {timeout_s:g} s."
                raise WorkerLost(Status.TIMED_OUT, reason + self._last_words())
            self._on_tick()
            wait([self._connection, self._output.fileno()], _TICK_S)
        try:
            answer = self._connection.recv()
        except (EOFError, OSError):
            raise self._death() from None
        if isinstance(answer, str):
            raise WorkerRefusal(answer)
        return answer

    def _death(self) -> WorkerLost:
        self._wait_for_exit()
        self._listen()
        code = self._process.returncode
        reason = f"The measuring process {'stopped answering' if code is None else describe_exit(code)}"
        reason += "." if self._ready else " while it opened the device."
        if code == -signal.SIGKILL:
            reason += " The host may have run out of memory."
        return WorkerLost(
            Status.CRASHED, reason + self._last_words(), killed_by_others=code in _SENT_BY_OTHERS
        )

    def _wait_for_exit(self) -> None:
        """Not for ever: a process that hangs inside the kernel's driver cannot even be killed."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_S)

    def _listen(self) -> None:
        if said := self._output.read1():  # type: ignore[attr-defined]
            self._said = (self._said + said)[-4 * _MESSAGE_CHARACTERS :]
            with contextlib.suppress(OSError), self._log.open("ab") as log:
                log.write(said)

    def _last_words(self) -> str:
        """What the driver wrote, without the folders: an archive must not tell whose machine it is from."""
        text = self._said.decode(errors="replace")
        for folder in (Path.cwd(), Path.home()):
            text = text.replace(f"{folder}/", "/")
        text = re.sub(r"(?<![\w.:/])/(?:[^\s/]+/)*(?=\S)", "", text).strip()
        return f" Its last words: {text[-_MESSAGE_CHARACTERS:]}" if text else ""
