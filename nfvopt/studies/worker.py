"""A process that runs one job after another, and is killed at a job's deadline.

It is a plain subprocess on pipes: `multiprocessing` would run the user's script again, and Dask forbids it in a task.
"""

import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, cast

from nfvopt.studies.jobs import Job, Outcome, perform

_PREPARE_SECONDS = 900.0  # for loading and a first compilation, before a job's own deadline starts
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}

# The pipes are moved aside first, so that nothing that a solver prints or reads can touch them. The engine loads
# before any job has come, and the garbage collector is spared its objects.
_WORKER = """
import gc, os, sys
jobs, answers = open(os.dup(0), "rb"), open(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = sys.argv[1:]
gc.disable()
import nfvopt.solvers.reasons
from nfvopt.studies.worker import serve
gc.freeze()
gc.enable()
serve(jobs, answers)
"""

# Kills the worker, and all that it started, on a line of input or when the study's end of the pipe closes. A thread
# in the worker would not do: a solver that hangs in compiled code keeps the interpreter lock.
_GUARD = """
import os, sys
sys.stdin.readline()
try:
    getattr(os, "killpg", os.kill)(int(sys.argv[1]), 9)
except OSError:
    pass
"""


def serve(jobs: IO[bytes], answers: IO[bytes]) -> None:
    """The worker's side. For each job of a batch it answers None once that is prepared, and then the outcome."""
    with suppress(EOFError, BrokenPipeError):
        while True:
            sys.path[:], batch = pickle.load(jobs)  # naming a user's solver may have lengthened the path
            for job in batch:
                _send(answers, perform(job, prepared=lambda: _send(answers, None)))


class Worker:
    """The study's side of one process. Once it is not `alive`, make another."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-u", "-c", _WORKER, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD,
            start_new_session=True,  # Ctrl-C reaches the study alone
        )
        guard = [sys.executable, "-I", "-S", "-c", _GUARD, str(self._process.pid)]
        self._guard = subprocess.Popen(guard, bufsize=0, stdin=subprocess.PIPE, start_new_session=True)
        self._jobs, self._answers = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        self._due = math.inf
        self._stopped = threading.Event()
        self._watchdog = threading.Thread(target=self._watch, daemon=True)
        self._watchdog.start()

    @property
    def alive(self) -> bool:
        return not self._stopped.is_set() and self._process.poll() is None

    def run(self, batch: Sequence[Job]) -> Iterator[Outcome]:
        """The outcomes in order. They end early with that of a job that costs the worker its life."""
        for position, job in enumerate(batch):
            overdue = f"still loading or compiling after {_PREPARE_SECONDS:g} s"
            try:
                self._due = time.monotonic() + _PREPARE_SECONDS
                if not position:
                    _send(self._jobs, (sys.path, batch))
                while (outcome := pickle.load(self._answers)) is None:
                    self._due = time.monotonic() + job.deadline
                    overdue = f"no answer by the deadline of {job.deadline:g} s"
            except (EOFError, OSError, pickle.UnpicklingError):
                yield self._lost(overdue)
                return
            self._due = math.inf
            yield outcome
            if self._stopped.is_set():  # at this job's deadline, just as it answered: the next is not to blame
                return

    def _lost(self, overdue: str) -> Outcome:
        late = time.monotonic() >= self._due
        if not late:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)  # its pipe closes just before its exit status is known
        outcome = Outcome("timeout", overdue) if late else Outcome("crashed", _ending(self._process.returncode))
        self.kill()
        return outcome

    def kill(self) -> None:
        """May be called from any thread. A job under way then returns as crashed."""
        self._stopped.set()

    def close(self) -> None:
        """Kills the process, and waits until it is gone."""
        self.kill()
        self._watchdog.join()
        for pipe in (self._jobs, self._answers):
            with suppress(OSError):
                pipe.close()

    def _watch(self) -> None:
        while not self._stopped.wait(0.05) and time.monotonic() < self._due:
            pass
        self._stopped.set()
        self._guard.communicate(b"\n")
        self._process.kill()
        self._process.wait()


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _ending(status: int | None) -> str:
    if status is not None and status < 0:
        return f"the worker was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"the worker exited with status {status}"
